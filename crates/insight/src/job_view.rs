//! A job as the commands and the page see it. It is read by the same code as in the operator.

use std::collections::BTreeMap;

use firesteel_api::convert::script::ORIGIN;
use firesteel_api::job_label_value;
use firesteel_api::{JobObject, LaunchSettings};
use firesteel_lifecycle::{
    Application, AppliedProfile, Attempt, Entry, Job, Launched, Meta, Note, Phase, RaisedMemory, Reason, Record,
    Schedule, State,
};
use firesteel_objects::{Metadata, RawObject, Shallow};
use firesteel_spark::redact::Redactor;
use jiff::Timestamp;
use serde_json::Value;

use crate::attempt::{AttemptSummary, Outcome};
use crate::status::{self, JobStatus};
use crate::{Editor, Kind, ManifestForm, Timetable};

#[derive(Clone, Debug)]
pub struct JobView {
    pub kind: Kind,
    pub object: JobObject,
    pub labels: BTreeMap<String, String>,
    /// Cuts the spec's secrets out of messages. This is `None` for a routine status, which does not quote the spec.
    secrets: Option<Redactor>,
    /// When anything but the status was last written.
    pub(crate) edited: Timestamp,
    pub(crate) timetable: Option<Box<Timetable>>,
}

impl JobView {
    pub fn read(kind: Kind, object: RawObject) -> Self {
        let (labels, spec) = (object.metadata.labels.clone(), object.spec.clone());
        let edits = object.metadata.managed_fields.iter().filter(|write| write.subresource.is_empty());
        let edited = edits.filter_map(|write| write.time).max().or(object.metadata.creation_timestamp);
        let object = JobObject { spec: None, ..kind.api().read(object, &LaunchSettings::default()) };
        let timetable = object.job.schedule().map(|schedule| Box::new(Timetable::new(schedule, spec.as_deref())));
        let job = Self { kind, object, labels, secrets: None, edited: edited.unwrap_or_default(), timetable };
        let is_routine = job.record().is_some_and(|record| record.note.is_none())
            && job.last_outcome().is_none_or(|outcome| !outcome.state.is_failure());
        let spec = spec.filter(|_| !is_routine).and_then(|spec| serde_json::from_str(spec.get()).ok());
        Self { secrets: spec.map(|Shallow(spec)| Redactor::of(&spec)), ..job }
    }

    pub fn of_value(kind: Kind, object: &Value) -> Self {
        Self::read(kind, serde_json::from_str(&object.to_string()).unwrap_or_default())
    }

    /// The job as it was when an archived attempt had ended, had no other attempt followed.
    pub fn of_attempt(attempt: &AttemptSummary) -> Self {
        let AttemptSummary { namespace, name, uid, labels, ended, .. } = attempt;
        let (created, started) = (attempt.created.or(attempt.started).unwrap_or(*ended), attempt.started);
        let metadata = Metadata {
            namespace: namespace.clone(),
            name: name.clone(),
            uid: uid.clone(),
            labels: labels.clone(),
            creation_timestamp: Some(created),
            ..Metadata::default()
        };
        let state = match attempt.outcome {
            Outcome::Succeeded => State::Succeeded,
            Outcome::Failed | Outcome::Killed => State::Failed,
            _ => State::Suspended,
        };
        let outcome = Entry {
            cause: attempt.cause,
            symptom: attempt.symptom,
            exit_code: attempt.exit_code,
            diagnosis: attempt.diagnosis.clone(),
            executor: attempt.executor.clone(),
            memory_verdict: attempt.memory_verdict.clone(),
            ..Entry::new(1, state, *ended, &attempt.message)
        };
        let history = started.map(|at| Entry::new(0, State::DriverRequested, at, "")).into_iter().chain([outcome]);
        let history =
            history.map(|entry| Entry { profile: attempt.profile.as_deref().map(AppliedProfile::named), ..entry });
        let mut job = Self::read(attempt.kind(), RawObject { metadata, ..RawObject::default() });
        let (id, memory) = (attempt.attempt.saturating_sub(1), attempt.memory.as_deref().copied().unwrap_or_default());
        job.rewind(Attempt { id, memory, ..Attempt::default() }, history.collect(), attempt.application_id.clone());
        job
    }

    /// The job as it was when the attempt of this number had ended, if its status still has that attempt.
    pub fn at_attempt(&self, number: i64) -> Option<Self> {
        let past = self.record()?.previous.as_ref().filter(|past| past.attempt.id.saturating_add(1) == number)?;
        let mut job = self.clone();
        job.rewind(past.attempt, past.history.clone(), None);
        Some(job)
    }

    fn rewind(&mut self, attempt: Attempt, history: Vec<Entry>, app_id: Option<String>) {
        let Some(last) = history.last() else { return };
        let end = Entry::new(last.number.saturating_add(1), State::ResourceReleased, last.at, "");
        let record = Record {
            attempt,
            launched: Launched { app_id, ..Launched::default() },
            earlier: history,
            ..Record::starting_at(end)
        };
        let meta = Meta { is_suspended: false, deletion: None, is_restored: false, ..self.meta().clone() };
        self.object.job = Job::Application(Application { meta, record: Some(record), ..Application::default() });
    }

    /// The number of the attempt that the status describes, counted from 1.
    pub fn attempt(&self) -> Option<i64> {
        Some(self.application()?.record.as_ref()?.attempt.id.saturating_add(1))
    }

    /// The number of the attempt that `why` and `logs` are about. While a retry is awaited, it is the one before.
    pub fn latest_attempt(&self) -> Option<i64> {
        let has_tried = self.record()?.has_tried();
        Some(self.attempt()? - i64::from(!has_tried)).filter(|number| *number > 0)
    }

    /// The profile of the attempt that [`Self::latest_attempt`] means, or of a service.
    pub fn profile(&self) -> Option<&AppliedProfile> {
        let record = self.record()?;
        let awaits_retry = self.application().is_some() && !record.has_tried();
        let earlier = record.previous.as_ref().filter(|_| awaits_retry).and_then(|past| past.history.first());
        earlier.map_or(record.profile(), |first| first.profile.as_ref()).map(AsRef::as_ref)
    }

    /// What retries have added to the memory of the attempt that the status describes.
    pub fn raised_memory(&self) -> Option<RaisedMemory> {
        self.record().filter(|_| !self.is_superseded())?.attempt.memory.unless_empty()
    }

    /// Where the job's settings are to be changed. For a schedule's run, that is the schedule.
    pub fn editor<'a>(&self, spec: &'a Value) -> Editor<'a> {
        let form = match self.object.annotations.iter().any(|(key, _)| key == ORIGIN) {
            true => ManifestForm::Flags,
            false if self.schedule_label().is_some() => ManifestForm::Of(Kind::Schedule),
            false => ManifestForm::Of(self.kind),
        };
        Editor { form, spec: if self.kind == Kind::Schedule { &spec["template"] } else { spec } }
    }

    /// A message of the job's status, with the spec's secrets cut out.
    pub(crate) fn redacted(&self, message: &str) -> String {
        self.secrets.as_ref().map_or_else(|| message.to_owned(), |secrets| secrets.clean(message))
    }

    /// The label value of the schedule that started the job.
    pub fn schedule_label(&self) -> Option<&String> {
        self.labels.get(Kind::Schedule.api().job_label).filter(|_| self.kind == Kind::KubeflowApplication)
    }

    pub fn meta(&self) -> &Meta {
        self.object.job.meta()
    }

    pub fn namespace(&self) -> &str {
        self.object.namespace()
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }

    /// The kind and the name, as in `application pi`.
    pub fn title(&self) -> String {
        format!("{} {}", self.kind.noun(), self.name())
    }

    pub fn application(&self) -> Option<&Application> {
        self.object.job.application()
    }

    pub fn schedule(&self) -> Option<&Schedule> {
        self.object.job.schedule()
    }

    pub fn record(&self) -> Option<&Record> {
        self.object.job.record()
    }

    /// What the job or, for a schedule, its next run is waiting for.
    pub fn note(&self) -> Option<&Note> {
        self.record().and_then(|record| record.note.as_ref()).or_else(|| self.schedule()?.status.note.as_ref())
    }

    /// The note, unless it only says that a failed attempt's driver is stopping, which would hide the failure.
    pub(crate) fn telling_note(&self) -> Option<&Note> {
        let has_failed = self.last_outcome().is_some_and(|outcome| outcome.state.is_failure());
        self.note().filter(|note| !has_failed || note.reason != Reason::PodsStopping)
    }

    pub fn status(&self) -> JobStatus {
        JobStatus::of(&self.object.job)
    }

    pub fn has_ended(&self) -> bool {
        self.status().has_ended()
    }

    pub fn is_killed(&self) -> bool {
        self.application().is_some_and(|job| job.is_killed)
    }

    /// Whether the job was restored without its status, and so is not run.
    pub fn awaits_status(&self) -> bool {
        self.application().is_some_and(Application::awaits_status)
    }

    pub(crate) fn restart_due(&self) -> Option<Timestamp> {
        self.application()?.restart_due()
    }

    /// Whether the job has ended, and its driver is no longer being stopped.
    pub fn is_at_rest(&self) -> bool {
        self.has_ended() && self.record().is_some_and(|record| record.state().phase() != Phase::Stopping)
    }

    /// Whether the job has an attempt under way that an edit of its spec would leave running.
    pub fn outlasts_edits(&self) -> bool {
        let is_under_way = |record: &Record| matches!(record.state().phase(), Phase::Starting | Phase::Running);
        self.application().is_none_or(|job| job.revision.is_none()) && self.record().is_some_and(is_under_way)
    }

    /// The label selector of the job's pods and parts.
    pub fn selector(&self) -> String {
        format!("{}={}", self.kind.api().job_label, job_label_value(self.name()))
    }

    /// Whether an edit is about to rerun the job, so that its status describes an attempt that is past.
    pub fn is_superseded(&self) -> bool {
        status::is_superseded(&self.object.job)
    }

    /// The outcome of the latest attempt that has ended, unless another attempt has started since.
    pub(crate) fn last_outcome(&self) -> Option<&Entry> {
        let record = self.record().filter(|_| !self.is_superseded())?;
        let earlier = record.previous.iter().flat_map(|previous| &previous.history).chain(&record.earlier);
        match record.state() {
            State::ScheduledToRestart => earlier.rev().find(|entry| entry.state.phase() == Phase::Stopping),
            State::Suspended => None,
            _ => record.outcome(),
        }
    }

    /// The field selector for the Events of the latest attempt's driver.
    pub fn driver_in_events(&self) -> Option<String> {
        let record = self.record()?;
        let earlier = record.previous.iter().filter(|_| record.state() == State::ScheduledToRestart);
        let mut entries = earlier.flat_map(|previous| &previous.history).chain(record.history());
        let by_uid = entries.rfind(|entry| entry.driver_uid.is_some()).and_then(|entry| entry.driver_uid.as_ref());
        let by_name = || Some(format!("involvedObject.name={}", record.launched.driver_name.as_ref()?));
        by_uid.map(|uid| format!("involvedObject.uid={uid}")).or_else(by_name)
    }
}
