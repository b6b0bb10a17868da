//! `--status` and `--kill`.

use crate::common::scenario_without_operator;
use crate::{JOB, NO_WAIT, finish, spark_submit};

#[test]
fn status_and_kill_take_a_name_or_a_glob() {
    let scenario = scenario_without_operator();
    for name in ["etl-1", "etl-2", "other"] {
        assert!(
            finish(
                spark_submit(&scenario)
                    .args(NO_WAIT)
                    .arg(format!("--conf=spark.kubernetes.driver.pod.name={name}"))
                    .args(JOB)
            )
            .0
        );
    }
    let drivers = [0, 1, 2].map(|nth| scenario.driver(nth));
    let executor = drivers[0].bind().run().add_executor(1);
    let ask = |flag: &str, id: &str| {
        finish(spark_submit(&scenario).args([flag, id, "-c", "spark.kubernetes.appKillPodDeletionGracePeriod=7"]))
    };
    let id = |pattern: &str| format!("{}:{pattern}", scenario.namespace);

    let (succeeded, report) = ask("--status", &id("etl-1"));
    assert!(succeeded && report.contains("pod name: etl-1\n") && report.contains("phase: Running"), "{report}");
    assert_eq!(ask("--status", "etl-*").1.matches("pod name: ").count(), 2);
    assert_eq!(ask("--status", &id("nobody")), (false, "Application not found.\n".to_owned()));
    assert!(ask("--status", "a:b:c").1.contains("is not a submission ID"));

    assert!(ask("--kill", &id("etl-*")).0);
    assert_eq!(drivers[0].current().unwrap()["metadata"]["deletionGracePeriodSeconds"], 7);
    assert_eq!([&drivers[1], &drivers[2], &executor].map(|pod| pod.current().is_some()), [false, true, true]);
    assert!(ask("--kill", "other").0 && drivers[2].current().is_none());
    assert_eq!(ask("--kill", "nobody*"), (true, "No applications found.\n".to_owned()));
}
