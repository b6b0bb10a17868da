//! A job's size on its page.

use std::os::unix::fs::symlink;

use firesteel_testbed::{ModelRun, ModelStage, Scenario, SharedPage};
use serde_json::{Value, json};

use super::{Page, await_words, section};
use crate::common::user::User;
use crate::common::{kubeflow, scenario};

const MARKUP: &str = "<b>save</b> with wJalrXUtnFEMI at";

fn oversized(driver: &Value) -> ModelRun {
    let skewed = ModelStage { task_millis: [vec![20_000; 5], vec![400_000]].concat(), ..ModelStage::of(0, 0) };
    let stages = vec![ModelStage::of(64, 4), ModelStage::of(6, 90), skewed];
    ModelRun::new(8, 4, "8g", stages).peaking_at([1200, 1450, 0]).of_driver(driver)
}

#[test]
fn a_private_page_reads_the_log_where_the_job_says_and_shows_it_with_pictures() {
    let scenario = scenario();
    let (user, folder) = (User::of(&scenario), scenario.scratch.path().join("events"));
    let conf = json!({"spark.eventLog.dir": folder, "spark.hadoop.fs.s3a.secret.key": "wJalrXUtnFEMI"});
    let job = scenario
        .apply_manifest(&kubeflow::application("roomy", json!({"sparkConf": conf, "executor": {"instances": 8}})));
    let (driver, page, size) = (job.running_driver(0), Page::start(&user), section("Size"));
    let browser = page.open(&format!("/job/kubeflow/application/{}/roomy", scenario.namespace));
    await_words(&browser, &size, &["has no event log of"]);

    let run = oversized(&driver.object);
    scenario.scratch.write(&format!("events/{}", run.id), run.log().replace("save at", MARKUP));
    driver.exit(0);
    let words = [
        "Give each executor",
        "spec.executor.memory: 2g",
        "Saves",
        "1.2 GiB of 8.0 GiB",
        "unknown, of 1.0 GiB",
        "20× skewed",
    ];
    await_words(&browser, &size, &[&words[..], &["<b>save</b> with [redacted] at"]].concat());
    let picture = browser.evaluate(&format!("document.querySelector({:?}).ariaLabel", size + " [role=img]"));
    assert_eq!(picture, "In its busiest 8.0s, it averaged 23 running tasks. It had up to 8 executors with 32 slots.");
    browser.assert_readable("size");
}

/// The page's folder is `events` in the team's scratch folder. `reader` may read the team's logs.
pub fn a_shared_page_shows_only_a_jobs_own_log_from_its_own_folder(page: &SharedPage, team: &Scenario, reader: &str) {
    let conf = json!({"spark.eventLog.dir": team.scratch.path().join("elsewhere")});
    let job = team.apply_manifest(&kubeflow::application("quartz-size", json!({"sparkConf": conf})));
    let (run, route) = (
        oversized(&job.running_driver(0).object),
        format!("/api/jobs/kubeflow/application/{}/quartz-size/sizing", team.namespace),
    );
    team.scratch.write(&format!("elsewhere/{}", run.id), run.log());
    let (absent, file) = (page.get(reader, &route), format!("events/{}", run.id));
    assert_eq!(absent.status, 404);
    for anothers in [
        run.clone().with_conf(json!({"spark.kubernetes.namespace": "other"})).log(),
        run.clone().with_conf(json!({"spark.kubernetes.driver.pod.name": "other"})).log(),
        run.clone().with_conf(json!({"spark.kubernetes.namespace": null})).log(),
        ModelRun { started: run.started - 3_600_000, ..run.clone() }.log(),
        "root:x:0:0".to_owned(),
    ] {
        team.scratch.write(&file, anothers);
        assert_eq!(page.get(reader, &route).body, absent.body);
    }
    let (events, log) = (team.scratch.path().join("events"), run.log());
    let (start, rest) = log.split_at(log.find(r#"{"Event":"SparkListenerStageSubmitted""#).unwrap());
    let (rolling, tasks) =
        (format!("eventlog_v2_{}", run.id), || page.get(reader, &route).json()["totals"]["tasks"].take());
    std::fs::remove_file(events.join(&run.id)).unwrap();
    symlink(team.scratch.path().join("elsewhere").join(&run.id), events.join(&run.id)).unwrap();
    assert_eq!(page.get(reader, &route).body, absent.body);
    team.scratch.write(&format!("events/{rolling}/events_1_{}", run.id), start);
    let second = events.join(rolling).join(format!("events_2_{}", run.id));
    symlink(team.scratch.write("elsewhere/anothers", rest), &second).unwrap();
    assert_eq!(tasks(), 0);
    std::fs::rename(team.scratch.path().join("elsewhere/anothers"), &second).unwrap();
    assert_eq!(page.get(reader, &route).body, absent.body, "nothing shows whose a second file is");
    std::fs::remove_file(second).unwrap();
    team.scratch.write(&format!("events/eventlog_v2_{0}/events_1_{0}", run.id), &log);
    assert_eq!(tasks(), 76);
    let without_logs = page.get(&page.add_visitor("half", &["half"]), &route);
    assert!(without_logs.status == 403 && without_logs.body.contains("pods/log"), "{without_logs:?}");
}
