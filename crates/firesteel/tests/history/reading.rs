//! The commands look in the cluster and then in the archive.

use firesteel_testbed::{Fault, LogServer, merge, stdout_of};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::common::archive::archived_scenario;
use crate::common::either::{APIS, Api, Retry, name_of};
use crate::common::user::User;
use crate::common::{firesteel, kubeflow, text};
use crate::{TRACEBACK, start};

fn column(list: &Value, key: &str) -> Vec<Value> {
    list["items"].as_array().unwrap().iter().map(|job| job[key].clone()).collect()
}

#[test]
fn every_attempt_is_explained_while_its_job_runs_and_once_it_is_gone_and_with_no_cluster() {
    let (scenario, archive) = archived_scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    for api in APIS {
        let job = api.apply(&scenario, "job", Retry::Failure);
        let name = name_of(&job);
        node.exit(&start(&node, &job, 0, TRACEBACK), 1);
        let driver = start(&node, &job, 1, "second");
        user.learns(name, "running", &[]);
        let why = user.learns(
            &format!("{name} --attempt 1"),
            "exception",
            &["KeyError: 'card-4111'", "attempt 1, from the archive"],
        );
        let advised = why
            .split('`')
            .nth(1)
            .unwrap()
            .strip_prefix("firesteel ")
            .unwrap()
            .replace(&format!(" -n {}", scenario.namespace), "");
        assert_eq!(
            [user.ok(&advised), user.ok(&format!("logs {name} --attempt 2"))],
            [format!("{TRACEBACK}\n"), "second\n".to_owned()]
        );
        node.exit(&driver, 0);
        archive.record(&job, 2);
        job.delete("Background");
        job.await_gone();

        user.learns(name, "succeeded", &["attempt 2, from the archive"]);
        let status = user.ok(&format!("status {name}"));
        assert!(
            ["KeyError at job.py:7", "core-seconds", "Application id:"].iter().all(|words| status.contains(words)),
            "{status}"
        );
        user.is_refused(&format!("logs {name} --attempt 3"), "choose among: 1, 2");
        user.is_refused(&format!("logs {name} -e 1"), "no log of executor 1");
    }
    let alone = |line: &str| {
        let mut command = firesteel();
        stdout_of(command.args(line.split(' ')).args(["-n", &scenario.namespace, "--archive"]).arg(&archive.0), "")
            .unwrap()
    };
    assert!(
        alone("why apache-job --attempt 1").contains(&format!("--archive {} --attempt 1 --uid", archive.0.display()))
    );
    assert_eq!((alone("logs kubeflow-job"), alone("list --no-headers").lines().count()), ("second\n".to_owned(), 2));
    user.proxy.intercept(|_| Some(Fault::Status(500)));
    assert!(user.ok("why apache-job").contains("from the archive alone"));
    assert!(user.run("list --since 1h").stderr.contains("from the archive alone"));
    user.proxy.heal();
    user.is_refused("why typo", "Nor has the archive");
    user.is_refused("why typo --archive /no/such/folder", "/no/such/folder does not exist");
}

#[test]
fn namesakes_are_told_apart_and_the_list_reaches_back_by_status_and_label() {
    let (scenario, archive) = archived_scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let uids = [("a", 1), ("b", 0), ("c", 1)].map(|(team, code)| {
        let manifest =
            kubeflow::with_metadata(Api::Apache.manifest("job", Retry::Never), json!({"labels": {"team": team}}));
        let job = scenario.apply_manifest(&manifest);
        let second = jiff::Timestamp::now().as_second();
        let driver = start(&node, &job, 0, team);
        job.until("the next second", || (jiff::Timestamp::now().as_second() > second).then_some(()));
        node.exit(&driver, code);
        archive.record(job.reaches("ResourceReleased"), 1);
        if team != "c" {
            job.delete("Background");
        }
        job.uid
    });
    let list = user.json("list --since 1h");
    assert_eq!(
        (column(&list, "uid"), column(&list, "archived")),
        (uids.iter().map(|it| json!(it)).collect(), [true, true, false].map(Value::from).into())
    );
    assert_eq!(column(&user.json("list --since 1h --status failed -l team!=c"), "uid"), [json!(uids[0])]);
    assert_eq!(
        [user.json("list"), user.json("list --since 2100-01-01")].map(|list| column(&list, "uid").len()),
        [1, 0]
    );
    assert!(user.ok("list --since 7d").contains(&format!("{}   archive", &uids[1][..8])));

    assert_eq!(
        [user.ok("logs apache-job"), user.ok(&format!("logs apache-job --uid {}", &uids[0][..8]))],
        ["c\n", "a\n"]
    );
    assert!(uids[..2].iter().all(|uid| user.ok("why apache-job").contains(&format!("--uid {}", &uid[..8]))));
    scenario.kube.delete(&scenario.path("sparkapplications"));
    let gone = user.run("logs apache-job");
    assert!(gone.stdout == "c\n" && gone.stderr.contains("Several jobs have had this name"), "{}", gone.stderr);

    let (mut earlier, then) = (archive.records().remove(0), jiff::Timestamp::now() - SignedDuration::from_hours(72));
    merge(&mut earlier, json!({"uid": "0123abcd-old", "created": then, "ended": then}));
    archive.add(&earlier);
    assert!(user.ok("why apache-job").contains("--uid 0123abcd"));
}

#[test]
fn a_schedule_is_explained_by_runs_that_their_time_to_live_has_removed() {
    let (scenario, archive) = archived_scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let spec = json!({"schedule": "0 0 1 1 *", "template": {"timeToLiveSeconds": 0}});
    let schedule = scenario.apply_manifest(&kubeflow::schedule("nightly", spec));
    schedule.reaches("Scheduled");
    user.ok("trigger nightly");
    let driver = scenario.driver(0);
    node.write(node.host(&driver).run(), TRACEBACK);
    node.exit(&driver, 1);
    driver.await_gone();
    let run = text(&archive.records()[0]["name"]).to_owned();
    user.learns("nightly", "runs-failed", &[&format!("Its last run, {run}, failed"), "KeyError: 'card-4111'"]);
    assert_eq!(user.ok("logs nightly"), format!("{TRACEBACK}\n"));
    // A run that was started by hand is not on the schedule's record, as that of a tick is.
    let status = json!({"status": {"lastRunName": run, "lastRun": archive.records()[0]["created"]}});
    scenario.kube.patch(&format!("{}/status", schedule.path), &status);
    for list in ["list --kind schedule", "list --since 1d --kind schedule"] {
        schedule.until(list, || (column(&user.json(list), "status") == ["Failing"]).then_some(()));
    }
    schedule.delete("Background");
    schedule.await_gone();
    user.learns("nightly", "exception", &[&format!("This is its last, {run}")]);
}
