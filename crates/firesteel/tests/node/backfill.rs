//! A schedule's past ticks.

use firesteel_testbed::merge;
use serde_json::json;

use crate::common::kubeflow::schedule;
use crate::common::user::User;
use crate::kubeflow::python_spec;
use crate::{config_map, on_node};

#[test]
fn three_days_across_a_change_of_the_clocks_print_each_date_once() {
    const BACKFILL: &str = "trigger daily --from 2025-03-29 --to 2025-03-31";
    on_node(|scenario| {
        scenario.create(&config_map("code", json!({"job.py": include_str!("jobs/prints_its_date.py")})));
        let mut template = python_spec("job.py");
        let dates = json!({"arguments": ["{{SCHEDULED_DATE}}"], "sparkConf": {"spark.day": "{{SCHEDULED_DATE}}"}});
        merge(&mut template, dates);
        merge(&mut template, json!({"driver": {"memory": "512m"}, "executor": {"memory": "512m"}}));
        // The clocks of Paris skipped 02:30 on the second day.
        let spec = json!({"schedule": "30 2 * * *", "timeZone": "Europe/Paris", "suspend": true, "template": template});
        scenario.apply_manifest(&schedule("daily", spec));
        let user = User::of(scenario);
        assert_eq!(user.ok(BACKFILL), "daily: 3 ticks: 3 succeeded.\n");
        assert_eq!(user.ok(BACKFILL), "daily: 3 ticks: 3 had succeeded before.\n");

        let logs = String::from_iter((0..scenario.driver_count()).map(|nth| scenario.driver(nth).log()));
        let is_printed = |line: &&str| line.starts_with("the date is") || line.starts_with("an executor has");
        let mut printed = Vec::from_iter(logs.lines().filter(is_printed));
        printed.sort_unstable();
        assert_eq!(
            printed,
            [
                "an executor has 2025-03-30T03:30:00+02:00 and the conf 2025-03-30",
                "the date is 2025-03-29 and the time 2025-03-29T02:30:00+01:00",
                "the date is 2025-03-30 and the time 2025-03-30T03:30:00+02:00",
                "the date is 2025-03-31 and the time 2025-03-31T02:30:00+02:00",
            ]
        );
    });
}
