//! The copy of a driver's log: of a pod that is taken away, and of a log past the cap.

use firesteel_testbed::{LogServer, until};
use serde_json::json;

use crate::common::archive::archived_scenario;
use crate::common::either::{Api, Retry, name_of};
use crate::common::user::User;
use crate::{TRACEBACK, start};

#[test]
fn the_log_of_a_driver_that_is_deleted_or_evicted_is_taken_before_it_goes_with_the_container() {
    let (scenario, archive) = archived_scenario();
    let node = LogServer::start(scenario.control_plane);
    for (name, cause) in [("deleted", "deleted"), ("evicted", "disrupted")] {
        let job = Api::Apache.apply(&scenario, name, Retry::Never);
        let driver = start(&node, &job, 0, "first words");
        if name == "deleted" {
            driver.delete();
        } else {
            let about =
                json!({"kind": "Pod", "namespace": scenario.namespace, "name": driver.name(), "uid": driver.uid()});
            let event =
                json!({"metadata": {"name": name}, "involvedObject": about, "type": "Warning", "reason": "Evicted"});
            scenario.kube.create(&scenario.path("events"), &event);
        }
        until("the log is being read", || (node.readers(&driver) > 0).then_some(()));
        node.write(&driver, "last words");
        node.remove(&driver);
        if name == "evicted" {
            driver.set_status(json!({"reason": "Evicted", "message": "The node was low on resource: memory."}));
        }
        driver.exit(143);
        let record = archive.record(&job, 1);
        assert_eq!(
            (&*archive.log(&record), &record["log"]["whole"], &record["cause"]),
            ("first words\nlast words\n", &json!(true), &json!(cause))
        );
    }
}

#[test]
fn a_log_past_the_cap_keeps_its_start_and_its_end_and_one_that_starts_late_is_not_called_whole() {
    let (scenario, archive) = archived_scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let job = Api::Apache.apply(&scenario, "long", Retry::Never);
    let driver = start(&node, &job, 0, TRACEBACK);
    node.fill(&driver, 1 << 30);
    node.exit(&driver, 1);
    let record = archive.record(&job, 1);
    let log = archive.log(&record);
    assert!(log.lines().next().unwrap().contains("line 000000000") && log.ends_with(&format!("{TRACEBACK}\n")));
    assert!((8 << 20..=17 << 20).contains(&log.len()) && log.matches("[firesteel: ").count() == 1);
    assert_eq!(
        (&record["log"]["gap"], &record["log"]["bytes"], &record["lacks"]),
        (&json!("cap"), &json!(log.len()), &json!(["whole-log"]))
    );
    job.reaches("ResourceReleased");
    let shown = user.run(&format!("logs {} --tail 1", name_of(&job)));
    assert!(shown.stdout == "KeyError: 'card-4111'\n" && shown.stderr.contains("not whole"), "{}", shown.stderr);

    let job = Api::Kubeflow.apply(&scenario, "kept", Retry::Never);
    let driver = start(&node, &job, 0, "last words");
    node.fill(&driver, 20 << 20);
    node.exit(&driver, 0);
    assert_eq!(archive.record(&job, 1)["log"]["gap"], "cap");
    let shown = user.run(&format!("logs {} --tail 1", name_of(&job)));
    assert_eq!((&*shown.stdout, &*shown.stderr), ("last words\n", ""), "a pod that is still there has all of its log");

    let job = Api::Apache.apply(&scenario, "rotated", Retry::Never);
    let driver = start(&node, &job, 0, "what is left");
    let mut status = firesteel_testbed::Container::Exited(0).status(driver.spark_container()["name"].as_str().unwrap());
    status["state"]["terminated"]["startedAt"] = json!("2026-01-01T00:00:00Z");
    driver.set_status(json!({"phase": "Succeeded", "containerStatuses": [status]}));
    assert_eq!(archive.record(&job, 1)["log"]["gap"], "rotated");
}

#[test]
fn a_log_that_cannot_be_read_through_keeps_its_end_whether_its_driver_failed_or_was_deleted() {
    let (scenario, archive) = archived_scenario();
    let node = LogServer::start(scenario.control_plane);
    // The first log is read to within its last 2,000 lines.
    for (name, filler) in [("overlapping", 3500), ("long", 500_000), ("deleted", 500_000)] {
        let job = Api::Apache.apply(&scenario, name, Retry::Never);
        let driver = start(&node, &job, 0, TRACEBACK);
        node.fill(&driver, filler * 100);
        node.break_off_after(&driver, 3000);
        if name == "deleted" {
            driver.delete();
            until("the log is being read", || (node.readers(&driver) > 1).then_some(()));
        }
        node.exit(&driver, 1);
        let record = archive.record(&job, 1);
        let log = archive.log(&record);
        assert!(log.ends_with(&format!("{TRACEBACK}\n")), "{name} ends with {:?}", log.lines().last());
        let numbers = Vec::from_iter(log.lines().filter_map(|line| line.split(' ').nth(5)?.parse::<usize>().ok()));
        assert!(numbers[0] == 0 && numbers.is_sorted_by(|one, next| one < next), "{name}");
        assert_eq!((log.matches("[firesteel: ").count(), &record["log"]["gap"]), (1, &json!("interrupted")), "{name}");
    }
}
