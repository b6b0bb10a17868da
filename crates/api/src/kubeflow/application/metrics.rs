//! The metrics of upstream's operator. The job counters are derived from the Events.

use firesteel_lifecycle::{Application, ExecutorState, Record, State};
use jiff::Timestamp;

use super::events;
use super::status::shown_state;
use crate::measure::{Family, InheritedMetrics, Kind, Measure};
use crate::settings::LaunchSettings;

const ADDED: &str = "spark_application_count";
const SUBMITTED: &str = "spark_application_submit_count";
const NOT_SUBMITTED: &str = "spark_application_failed_submission_count";
const RUNNING: &str = "spark_application_running_count";
const SUCCEEDED: &str = "spark_application_success_count";
const FAILED: &str = "spark_application_failure_count";
const TIME_TO_SUCCESS: &str = "spark_application_success_execution_time_seconds";
const TIME_TO_FAILURE: &str = "spark_application_failure_execution_time_seconds";
const TIME_TO_SUBMIT: [&str; 2] =
    ["spark_application_submit_latency_seconds", "spark_application_submit_latency_seconds_histogram"];
const TIME_TO_START: [&str; 2] =
    ["spark_application_start_latency_seconds", "spark_application_start_latency_seconds_histogram"];
const EXECUTORS_RUNNING: &str = "spark_executor_running_count";
const EXECUTORS_SUCCEEDED: &str = "spark_executor_success_count";
const EXECUTORS_FAILED: &str = "spark_executor_failure_count";

pub struct Metrics;

impl InheritedMetrics for Metrics {
    fn families(&self, settings: &LaunchSettings) -> Vec<Family> {
        let settings = &settings.kubeflow;
        let (to_submit, to_start) =
            ("From creation to the first driver.", "From creation to the first attempt's RUNNING.");
        let all = [
            (ADDED, "Applications that got their first status.", Kind::Counter),
            (SUBMITTED, "Attempts that got a driver.", Kind::Counter),
            (NOT_SUBMITTED, "Attempts that could get no driver.", Kind::Counter),
            (RUNNING, "Applications that are RUNNING.", Kind::Gauge),
            (SUCCEEDED, "Applications that reached COMPLETED.", Kind::Counter),
            (FAILED, "Applications that reached FAILED.", Kind::Counter),
            (TIME_TO_SUCCESS, "The length of the last attempt of those that completed.", Kind::Summary),
            (TIME_TO_FAILURE, "The length of the last attempt of those that failed.", Kind::Summary),
            (TIME_TO_SUBMIT[0], to_submit, Kind::Summary),
            (TIME_TO_SUBMIT[1], to_submit, Kind::Histogram(settings.submit_latency_buckets.clone())),
            (TIME_TO_START[0], to_start, Kind::Summary),
            (TIME_TO_START[1], to_start, Kind::Histogram(settings.start_latency_buckets.clone())),
            (EXECUTORS_RUNNING, "Executors that a status shows as RUNNING.", Kind::Gauge),
            (EXECUTORS_SUCCEEDED, "Executors that a status came to show as COMPLETED.", Kind::Counter),
            (EXECUTORS_FAILED, "Executors that a status came to show as FAILED.", Kind::Counter),
        ];
        all.into_iter().map(|(name, help, kind)| Family { name, help, kind }).collect()
    }

    fn measures(&self, job: &Application, record: &Record) -> Vec<Measure> {
        let before = job.record.as_ref();
        let seconds = |from: Timestamp, to: Timestamp| to.duration_since(from).as_secs_f64().max(0.0);
        let latency = |names: [&'static str; 2]| {
            let names = names.into_iter().filter(|_| record.attempt.id == 0);
            names.map(|name| (name, seconds(job.meta.created, record.current.at)))
        };
        let submitted = record.history().find(|entry| entry.state == State::DriverRequested);
        let length = submitted.zip(record.outcome()).map(|(first, last)| seconds(first.at, last.at));
        let mut measures = Vec::new();
        for (reason, _) in events::of_job(before, record) {
            match reason {
                "SparkApplicationAdded" => measures.push((ADDED, 1.0)),
                "SparkApplicationSubmitted" => measures.extend(latency(TIME_TO_SUBMIT).chain([(SUBMITTED, 1.0)])),
                "SparkApplicationSubmissionFailed" => measures.push((NOT_SUBMITTED, 1.0)),
                "SparkDriverRunning" => measures.extend(latency(TIME_TO_START)),
                "SparkApplicationCompleted" => {
                    measures.extend([(SUCCEEDED, 1.0)].into_iter().chain(length.map(|time| (TIME_TO_SUCCESS, time))));
                }
                "SparkApplicationFailed" => {
                    measures.extend([(FAILED, 1.0)].into_iter().chain(length.map(|time| (TIME_TO_FAILURE, time))));
                }
                _ => {}
            }
        }
        for (name, state) in
            [(EXECUTORS_SUCCEEDED, ExecutorState::Completed), (EXECUTORS_FAILED, ExecutorState::Failed)]
        {
            measures.push((name, events::executors_entering(state, before, record).count() as f64));
        }
        measures
    }

    fn levels(&self, job: &Application) -> Vec<Measure> {
        let Some(record) = job.record.as_ref().filter(|record| shown_state(record) == "RUNNING") else {
            return Vec::new();
        };
        let executors = record.executors.0.values().filter(|state| **state == ExecutorState::Running);
        vec![(RUNNING, 1.0), (EXECUTORS_RUNNING, executors.count() as f64)]
    }
}
