//! The gauges that name a schedule or a stuck job. Tenants choose those names, so their number is capped.

use std::collections::HashMap;
use std::sync::Arc;

use firesteel_api::{JobApi, JobObject};
use firesteel_lifecycle::{Schedule, Stall};
use jiff::{SignedDuration, Timestamp};
use prometheus::{Error, IntGaugeVec, Opts, Registry};

use super::registry::add;

const MOST_SCHEDULES: usize = 1000;
const MOST_STUCK_JOBS: usize = 100;
/// Every job stalls for a moment, and a series for each would be of no use.
const STUCK_AFTER: SignedDuration = SignedDuration::from_mins(5);

pub(super) struct ByName {
    last_success: IntGaugeVec,
    last_failure: IntGaugeVec,
    success_due: IntGaugeVec,
    stuck_since: IntGaugeVec,
    omitted: IntGaugeVec,
}

impl ByName {
    pub fn new(registry: &Registry) -> Result<Self, Error> {
        let gauges = |name: &str, help: &str, labels: &[&str]| {
            add(registry, IntGaugeVec::new(Opts::new(name, help).namespace("firesteel"), labels))
        };
        let of_schedules =
            |what: &str, help| gauges(&format!("schedule_{what}_timestamp_seconds"), help, &["namespace", "schedule"]);
        Ok(Self {
            last_success: of_schedules("last_success", "When a run of the schedule last succeeded, or 0.")?,
            last_failure: of_schedules("last_failure", "When a run of the schedule last failed, or 0.")?,
            success_due: of_schedules("success_due", "By when the schedule should have its next success.")?,
            stuck_since: gauges(
                "job_stuck_since_timestamp_seconds",
                "Since when a job has been held up.",
                &["namespace", "name", "api", "kind", "stage"],
            )?,
            omitted: gauges("omitted_objects", "Objects that have no series, since the cap is reached.", &["of"])?,
        })
    }

    /// Replaces every series, so that those of a deleted object go with it.
    pub fn fill(&self, jobs: &[(&JobApi, Arc<JobObject>)], now: Timestamp) {
        [&self.last_success, &self.last_failure, &self.success_due, &self.stuck_since].iter().for_each(|it| it.reset());
        let schedules = jobs.iter().filter_map(|(_, object)| Some((&**object, object.job.schedule()?)));
        self.capped(schedules, MOST_SCHEDULES, "schedules").into_iter().for_each(|(_, schedule)| self.show(schedule));

        let stalls = jobs.iter().filter_map(|(api, object)| Some((&**object, (api.resource, object.job.stall()?))));
        let stuck = stalls.filter(|(_, (_, (_, since)))| now.duration_since(*since) >= STUCK_AFTER);
        for (object, (resource, (stall, since))) in self.capped(stuck, MOST_STUCK_JOBS, "stuck_jobs") {
            let stage = match stall {
                Stall::Launch => "launch",
                Stall::Start => "start",
                Stall::Executors => "executors",
                Stall::Stop => "stop",
            };
            let labels = [object.namespace(), object.name(), resource.group(), resource.kind, stage];
            self.stuck_since.with_label_values(&labels).set(since.as_second());
        }
    }

    fn show(&self, schedule: &Schedule) {
        let (labels, status) = ([&*schedule.meta.namespace, &*schedule.meta.name], &schedule.status);
        for (gauge, time) in [(&self.last_success, status.last_success), (&self.last_failure, status.last_failure)] {
            gauge.with_label_values(&labels).set(time.map_or(0, Timestamp::as_second));
        }
        if let Some(due) = schedule.success_due() {
            self.success_due.with_label_values(&labels).set(due.as_second());
        }
    }

    /// Namespaces take turns, each with its oldest object first, so that one tenant cannot crowd the others out.
    fn capped<'a, T>(
        &self,
        all: impl Iterator<Item = (&'a JobObject, T)>,
        cap: usize,
        of: &str,
    ) -> Vec<(&'a JobObject, T)> {
        let mut all = Vec::from_iter(all);
        let omitted = all.len().saturating_sub(cap);
        self.omitted.with_label_values(&[of]).set(i64::try_from(omitted).unwrap_or(i64::MAX));
        if omitted == 0 {
            return all;
        }
        all.sort_by_key(|(object, _)| (object.job.meta().created, object.uid()));
        let mut turns = HashMap::<&str, usize>::new();
        let mut ranked = Vec::from_iter(all.into_iter().map(|(object, rest)| {
            (*turns.entry(object.namespace()).and_modify(|turn| *turn += 1).or_default(), (object, rest))
        }));
        ranked.sort_by_key(|(turn, _)| *turn);
        ranked.into_iter().take(cap).map(|(_, one)| one).collect()
    }
}

#[cfg(test)]
mod tests {
    use firesteel_api::LaunchSettings;
    use firesteel_api::kubeflow::SCHEDULE;
    use prometheus::TextEncoder;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_namespace_with_too_many_schedules_loses_only_its_own_newest() {
        let schedule = |namespace: &str, number: i64| {
            let (name, created) = (format!("s{number}"), Timestamp::from_second(number).unwrap());
            let metadata = json!({"namespace": namespace, "name": name, "uid": name, "creationTimestamp": created});
            let object = json!({"metadata": metadata, "spec": {"schedule": "@daily", "template": {}}}).to_string();
            (&SCHEDULE, Arc::new(SCHEDULE.read(serde_json::from_str(&object).unwrap(), &LaunchSettings::default())))
        };
        let jobs = Vec::from_iter((0..1010).map(|number| schedule("many", number)).chain([schedule("one", 2000)]));
        let registry = Registry::new();
        ByName::new(&registry).unwrap().fill(&jobs, Timestamp::UNIX_EPOCH);
        let text = TextEncoder::new().encode_to_string(&registry.gather()).unwrap();
        assert_eq!(text.matches("last_success_timestamp_seconds{").count(), MOST_SCHEDULES);
        assert_eq!(["\"s2000\"", "\"s998\"", "\"s999\""].map(|name| text.contains(name)), [true, true, false]);
        assert!(text.contains("firesteel_omitted_objects{of=\"schedules\"} 11\n"));
    }
}
