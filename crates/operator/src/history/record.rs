//! Puts an attempt's record together from all that is known of it, and says what it lacks.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_api::{JobApi, annotations};
use firesteel_client::Tail;
use firesteel_insight::attempt::{AttemptRecord, AttemptSummary, FORMAT, FailedExecutor, Lack, Outcome, Warning};
use firesteel_insight::{Kind, log};
use firesteel_lifecycle::{AttemptId, Ending, Entry, MESSAGE_LIMIT, Record, words};
use firesteel_objects::limits;
use firesteel_objects::text::one_line;
use firesteel_spark::Conf;
use firesteel_spark::redact::{BulkRedactor, Redactor};
use firesteel_storage::archive::{self, Archive};
use jiff::Timestamp;
use serde_json::Value;
use serde_json::value::RawValue;

use super::capture::Captured;
use super::logs::TAIL_BYTES;
use super::tally::Tally;
use crate::cache::Key;

/// A larger spec is left out of the record.
pub const SPEC_BYTES: usize = 256 << 10;

pub struct Materials {
    pub api: &'static JobApi,
    pub job: Key,
    pub attempt: AttemptId,
    pub tally: Tally,
    /// The job's spec, if the tally's copy of the job lacks it.
    pub spec: Option<Box<RawValue>>,
    /// That spec has been edited since the launch, so it serves only to recognize secrets.
    pub is_edited: bool,
    /// The driver pod, if there is no spec.
    pub pod: Option<Value>,
    /// How the driver ended, if the job's status does not say.
    pub ending: Option<Ending>,
    pub driver_log: Option<Captured>,
    /// The executors' logs, by UID.
    pub executor_logs: Vec<(String, Captured)>,
    pub now: Timestamp,
}

impl Materials {
    /// `defaults` are the conf of the site and the profiles, whose secrets a message or a log may quote too.
    pub fn into_entry(mut self, archive: &Archive, defaults: &[Conf]) -> anyhow::Result<archive::Entry> {
        let raw = self.spec.as_deref().or(self.tally.launched_from.as_ref().and_then(|object| object.spec.as_deref()));
        let raw = raw.map(RawValue::get).filter(|spec| limits::check_json(spec, "spec").is_ok());
        let (spec, is_small) =
            (raw.and_then(|spec| serde_json::from_str(spec).ok()), raw.is_some_and(|it| it.len() <= SPEC_BYTES));
        let described = spec.as_ref().or(self.pod.as_ref()).unwrap_or(&Value::Null);
        let with_defaults = |own: Redactor| defaults.iter().fold(own, |all, conf| all.and_defaults(conf, described));
        let secrets = with_defaults(Redactor::of(described));

        let mut record = self.record();
        record.summary.message = one_line(&secrets.clean(&record.summary.message), MESSAGE_LIMIT);
        if !record.warnings.is_empty() || !record.failed_executors.is_empty() {
            // These are the cluster's words, which may quote any part of a pod.
            let inputs = with_defaults(Redactor::of_launch(described, None));
            let of_executors = record.failed_executors.iter_mut().map(|failed| &mut failed.message);
            let messages = record.warnings.iter_mut().map(|warning| &mut warning.message).chain(of_executors);
            messages.for_each(|message| *message = one_line(&inputs.clean(message), MESSAGE_LIMIT));
        }
        record.spec = spec.filter(|_| is_small && !self.is_edited).map(|mut spec: Value| {
            secrets.clean_spec(&mut spec);
            spec.to_string()
        });

        let in_logs = self
            .driver_log
            .as_ref()
            .or(self.executor_logs.first().map(|(_, log)| log))
            .and_then(|_| BulkRedactor::new(&secrets));
        let finish = |Captured { copy, gap }| copy.finish(gap, in_logs.as_ref());
        let driver_log = self.driver_log.take().and_then(finish);
        let mut copies = BTreeMap::from_iter(std::mem::take(&mut self.executor_logs));
        let executor_logs = Vec::from_iter(self.tally.failures.iter().map(|pod| finish(copies.remove(&pod.uid)?)));
        record.summary.lacks = self.lacks(&record, driver_log.as_ref().map(|log| log.gap.is_none()));
        archive.entry(record, driver_log, executor_logs)
    }

    /// The job's status, if that is of this attempt.
    fn stored(&self) -> Option<&Record> {
        self.tally.job.as_ref()?.object.job.record().filter(|record| record.attempt.id == self.attempt.id)
    }

    fn record(&self) -> AttemptRecord {
        let (tally, stored) = (&self.tally, self.stored());
        let (object, driver) = (tally.job.as_ref().map(|job| &job.object), tally.driver.as_ref());
        let (outcome, mut end) = Outcome::judge(stored, self.ending.as_ref(), self.now);
        if end.diagnosis.is_none() {
            self.diagnose(&mut end);
        }
        let of_pod = || serde_json::from_value(self.pod.as_ref()?["metadata"]["labels"].clone()).ok();
        let labels: BTreeMap<String, String> =
            tally.job.as_ref().map(|job| (*job.labels).clone()).or_else(of_pod).unwrap_or_default();
        let owner = driver.and_then(|(driver, _)| driver.owner.as_ref());
        let tick = object.and_then(|object| object.annotations.iter().find(|(key, _)| key == annotations::TICK));
        let [core_seconds, gib_seconds, gpu_seconds] =
            tally.reserved(self.now).map(|it| (it * 1000.0).round() / 1000.0);
        let kind = Kind::of(self.api);
        let summary = AttemptSummary {
            format: FORMAT,
            api: kind.map(Kind::api_name).unwrap_or_default().to_owned(),
            namespace: self.job.namespace.to_string(),
            name: one_line(object.map(|it| it.name()).or(owner.map(|it| &*it.name)).unwrap_or(&self.job.name), 253),
            uid: one_line(&self.attempt.job_uid, 253),
            attempt: self.attempt.id.saturating_add(1),
            schedule: kind.and_then(Kind::schedule_label).and_then(|key| labels.get(key)).cloned(),
            tick: tick.and_then(|(_, tick)| tick.parse().ok()),
            application_id: driver
                .and_then(|(it, _)| it.app_id.clone())
                .or(stored.and_then(|it| it.launched.app_id.clone())),
            profile: (driver.and_then(|(it, _)| it.profile.as_ref()).or(stored.and_then(Record::profile)))
                .map(|profile| profile.name.clone()),
            created: object.map(|object| object.job.meta().created),
            started: driver
                .map(|(driver, _)| driver.created)
                .or(stored.and_then(Record::request).map(|entry| entry.at)),
            running: driver.and_then(|(_, pod)| pod.started),
            // A node's clock may be far off, and a tenant can write a status.
            ended: driver.and_then(|(_, pod)| pod.finished).unwrap_or(end.at).min(self.now),
            outcome,
            cause: end.cause,
            symptom: end.symptom,
            exit_code: end.exit_code,
            diagnosis: end.diagnosis,
            executor: end.executor,
            memory: stored.and_then(|record| record.attempt.memory.unless_empty()).map(Box::new),
            memory_verdict: end.memory_verdict.filter(|verdict| verdict.ran_out.is_some()),
            message: end.message,
            core_seconds,
            gib_seconds,
            gpu_seconds,
            lacks: BTreeSet::new(),
            labels,
        };
        let failed = tally.failures.iter().filter_map(|pod| {
            let failure = pod.failure.as_ref()?;
            let (executor, message) = (failure.executor.clone(), words::executor_failure(failure));
            Some(FailedExecutor { pod: pod.name.clone(), executor, message, log: None })
        });
        AttemptRecord {
            summary,
            driver: driver
                .map(|(driver, _)| driver.name.clone())
                .or(stored.and_then(|it| it.launched.driver_name.clone())),
            node: driver.map(|(_, pod)| pod.node.clone()).filter(|node| !node.is_empty()),
            warnings: Vec::<Warning>::clone(&tally.warnings),
            executor_failures: tally.failure_count,
            failed_executors: failed.collect(),
            ..AttemptRecord::default()
        }
    }

    /// The record does not wait for the diagnosis in the status, since its own copy of the log shows the same.
    fn diagnose(&self, end: &mut Entry) {
        let Some((log, cause)) = self.driver_log.as_ref().zip(end.cause.filter(|cause| cause.shows_in_log())) else {
            return;
        };
        let lines = Vec::from(Tail::from(&log.copy.tail(TAIL_BYTES)[..]).0);
        if let Some(diagnosis) = log::diagnose(&lines, cause, end.exit_code) {
            end.message = words::diagnosed(&end.message, &diagnosis, end.executor.as_deref());
            end.diagnosis = Some(Box::new(diagnosis));
        }
    }

    /// `log_is_whole` is `None` if there is no copy of the log.
    fn lacks(&self, record: &AttemptRecord, log_is_whole: Option<bool>) -> BTreeSet<Lack> {
        let tally = &self.tally;
        let had_driver = tally.driver.is_some() || self.stored().is_none_or(|stored| stored.request().is_some());
        let had_log = had_driver && tally.driver.as_ref().is_none_or(|(_, pod)| pod.log_container.is_some());
        let lacks = [
            (Lack::Job, tally.job.is_none()),
            (Lack::Spec, record.spec.is_none()),
            (Lack::Driver, had_driver && tally.driver.is_none()),
            (Lack::Executors, had_log && !tally.is_complete),
            (Lack::Warnings, tally.lacks_warnings || !tally.is_complete),
            (Lack::Log, had_log && log_is_whole.is_none()),
            (Lack::WholeLog, had_log && log_is_whole != Some(true)),
        ];
        lacks.into_iter().filter_map(|(lack, applies)| applies.then_some(lack)).collect()
    }
}
