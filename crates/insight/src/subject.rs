//! A job, read as the operator reads it.

use std::collections::BTreeMap;

use firesteel_api::launch::job_label_value;
use firesteel_api::{Application, LaunchSettings, RawObject};
use firesteel_lifecycle::{Entry, Job, Note, Phase, Record, State};
use firesteel_spark::Shallow;
use firesteel_spark::redact::Redactor;
use serde_json::Value;

use crate::{Kind, Standing};

#[derive(Clone, Debug)]
pub struct Subject {
    pub kind: Kind,
    pub application: Application,
    pub labels: BTreeMap<String, String>,
    /// Set if its status may quote its spec, which a routine one does not.
    pub(crate) secrets: Option<Redactor>,
}

impl Subject {
    pub fn read(kind: Kind, object: RawObject) -> Self {
        let (labels, spec) = (object.metadata.labels.clone(), object.spec.clone());
        let application = Application { spec: None, ..kind.api().read(object, &LaunchSettings::default()) };
        let subject = Self { kind, application, labels, secrets: None };
        let is_routine = subject.record().is_some_and(|record| record.note.is_none())
            && subject.last_outcome().is_none_or(|outcome| !outcome.state.is_failure());
        let spec = spec.filter(|_| !is_routine).and_then(|spec| serde_json::from_str(spec.get()).ok());
        Self { secrets: spec.map(|Shallow(spec)| Redactor::of(&spec)), ..subject }
    }

    pub fn of_value(kind: Kind, object: &Value) -> Self {
        Self::read(kind, serde_json::from_str(&object.to_string()).unwrap_or_default())
    }

    pub fn job(&self) -> &Job {
        &self.application.job
    }

    pub fn record(&self) -> Option<&Record> {
        self.job().record.as_ref()
    }

    /// What it or, for a schedule, its next run is waiting for.
    pub fn note(&self) -> Option<&Note> {
        let of_schedule = || self.job().schedule.as_ref()?.logbook.note.as_ref();
        self.record().and_then(|record| record.note.as_ref()).or_else(of_schedule)
    }

    pub fn has_ended(&self) -> bool {
        Standing::of(self).has_ended()
    }

    /// Whether it has ended, and no driver of it is still being stopped.
    pub fn is_at_rest(&self) -> bool {
        self.has_ended() && self.record().is_some_and(|record| record.state().phase() != Phase::Stopping)
    }

    /// Whether it has an attempt under way that an edit of its spec would leave running.
    pub fn outlasts_edits(&self) -> bool {
        let is_under_way = |record: &Record| matches!(record.state().phase(), Phase::Starting | Phase::Running);
        self.job().revision.is_none() && self.record().is_some_and(is_under_way)
    }

    /// Selects its pods and parts.
    pub fn selector(&self) -> String {
        format!("{}={}", self.kind.api().job_label(), job_label_value(&self.application.name))
    }

    /// Whether an edit is about to run it again, so that its status tells of a run that is past.
    pub fn is_superseded(&self) -> bool {
        let job = self.job();
        !job.is_suspended && self.record().is_some_and(|record| job.is_edited_since(&record.launched))
    }

    /// How its latest attempt that has ended did, unless another has started since.
    pub(crate) fn last_outcome(&self) -> Option<&Entry> {
        let record = self.record().filter(|_| !self.is_superseded())?;
        let earlier = record.previous.iter().flat_map(|previous| &previous.history).chain(&record.earlier);
        match record.state() {
            State::ScheduledToRestart => earlier.rev().find(|entry| entry.state.phase() == Phase::Stopping),
            State::Suspended => None,
            _ => record.outcome(),
        }
    }

    /// The driver that its latest attempt had, by the field that selects its events.
    pub fn driver_in_events(&self) -> Option<String> {
        let record = self.record()?;
        let earlier = record.previous.iter().filter(|_| record.state() == State::ScheduledToRestart);
        let mut entries = earlier.flat_map(|previous| &previous.history).chain(record.history());
        let by_uid = entries.rfind(|entry| entry.driver_uid.is_some()).and_then(|entry| entry.driver_uid.as_ref());
        let by_name = || Some(format!("involvedObject.name={}", record.launched.driver_name.as_ref()?));
        by_uid.map(|uid| format!("involvedObject.uid={uid}")).or_else(by_name)
    }
}
