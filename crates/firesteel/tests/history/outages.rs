//! A store that hangs or refuses, and the upkeep of one that works.

use firesteel_testbed::{LogServer, S3, until};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::common::archive::{archived_scenario, with_archive};
use crate::common::either::{Api, Retry};
use crate::common::user::User;
use crate::common::{scenario_without_operator, text};
use crate::start;
use crate::sums::record;

#[test]
fn a_store_that_hangs_delays_no_result_lets_a_retry_go_on_and_holds_a_time_to_live_until_it_returns() {
    let (s3, node) = (S3::start(), LogServer::start(crate::common::control_plane()));
    let environment = [s3.environment(), vec![("FIRESTEEL_ARCHIVE", "s3://history/of/jobs".to_owned())]].concat();
    let scenario = scenario_without_operator().with_environment(environment).with_operator(&[]);
    let (user, metric) =
        (User::of(&scenario), |name: &str| scenario.operator().metric(&format!("firesteel_archive_{name}")));
    let expiring = Api::Kubeflow.with_spec(
        Api::Kubeflow.manifest("expiring", Retry::Never),
        json!({}),
        json!({"timeToLiveSeconds": 0}),
    );
    let (expiring, retried) =
        (scenario.apply_manifest(&expiring), Api::Apache.apply(&scenario, "retried", Retry::Failure));
    s3.frozen(|| {
        node.exit(&start(&node, &expiring, 0, "done"), 0);
        node.exit(&start(&node, &retried, 0, "failed"), 1);
        expiring.reaches("COMPLETED");
        retried.entry("Failed");
        // Both results are stored while their drivers are still held for the archive.
        assert!(
            [&expiring, &retried]
                .iter()
                .all(|job| job.driver(0).current().unwrap()["metadata"]["finalizers"].is_array())
        );
        assert!([&expiring, &retried].iter().all(|job| job.event("ArchiveDelayed")["type"] == "Warning"));
        retried.driver(1);
        expiring.driver(0).await_released();
        assert_eq!((expiring.state(), metric("waiting_records")), ("COMPLETED".to_owned(), Some(2.0)));
        assert!(metric("oldest_wait_seconds") > Some(40.0));
    });
    expiring.await_gone();
    until("both are written", || (metric("records_total{result=\"written\"}") == Some(2.0)).then_some(()));
    assert_eq!([user.ok("logs kubeflow-expiring"), user.ok("logs apache-retried --attempt 1")], ["done\n", "failed\n"]);
}

#[test]
fn a_store_that_refuses_is_told_of_once_and_a_restart_within_the_wait_loses_nothing() {
    let (scenario, archive) = archived_scenario();
    let node = LogServer::start(scenario.control_plane);
    until("the folder is made", || archive.0.exists().then_some(()));
    std::fs::write(archive.0.join("logs"), "a file where a folder must be").unwrap();
    let job = Api::Apache.apply(&scenario, "job", Retry::Never);
    node.exit(&start(&node, &job, 0, "done"), 0);
    job.event("ArchiveDelayed");
    until("it has tried again", || {
        scenario.operator().metric("firesteel_archive_errors_total{work=\"write\"}").filter(|count| *count > 1.0)
    });
    assert_eq!(scenario.operator().process.log().matches("cannot write to the archive").count(), 1);
    scenario.kill_operator();
    std::fs::remove_file(archive.0.join("logs")).unwrap();
    scenario.start_operator();
    assert_eq!(archive.log(&archive.record(job.reaches("ResourceReleased"), 1)), "done\n");
}

#[test]
fn finished_days_are_merged_and_only_a_retention_removes_any() {
    let (scenario, archive) = with_archive(scenario_without_operator());
    for (number, days_ago) in [0, 2, 2, 2, 40, 40].into_iter().enumerate() {
        archive.add(&record(number, Timestamp::now() - SignedDuration::from_hours(24 * days_ago)));
    }
    let (before, recent) = (archive.records(), archive.files("records/*/*").remove(1));
    std::fs::write(recent.join("bad.jsonl.gz"), "damaged").unwrap();
    let upkeep = || {
        scenario.start_operator();
        until("the upkeep has run", || {
            scenario.operator().metric("firesteel_archive_upkeeps_total").filter(|count| *count > 0.0)
        });
    };
    upkeep();
    assert!(scenario.operator().process.log().contains("bad.jsonl.gz is skipped"));
    assert_eq!(scenario.operator().metric("firesteel_archive_damaged_files"), Some(1.0));
    std::fs::remove_file(recent.join("bad.jsonl.gz")).unwrap();
    assert_eq!((archive.records(), archive.files("records/*/*/*").len()), (before, 3));

    scenario.add_flags(&["--archive-retention=30d"]);
    upkeep();
    let names = Vec::from_iter(archive.records().iter().map(|record| text(&record["name"]).to_owned()));
    assert_eq!((names.join(" "), archive.files("records/*/*").len()), ("job-0 job-1 job-2 job-3".to_owned(), 2));
}
