//! Builds a schedule's runs, for the operator and for `trigger` alike, and reads them back.

use firesteel_lifecycle::{Cron, Hold, Part, Precision, Reason, Run, Schedule};
use firesteel_objects::json::{self, as_object, object_in};
use firesteel_objects::{Findings, RawObject, names};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::{RESOURCE, SCHEDULE, SCHEDULE_LABEL, Spec, placeholders};
use crate::annotations::{self, BACKFILL, TICK, TRIGGERED};
use crate::kubeflow::{application, time_text};
use crate::stamp::owner_reference;
use crate::{JobObject, LaunchSettings, common, job_label_value, part, raw};

/// A schedule as its operator reads it, whatever the zone and the settings of this machine.
pub struct Trigger {
    pub schedule: Schedule,
    /// The zone of the schedule's ticks.
    pub zone: Result<TimeZone, UnknownZone>,
    object: JobObject,
    template: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownZone {
    /// The spec names something that is no zone.
    Invalid,
    /// The zone is the operator's, and no operator has stored it.
    NotStored,
    /// The zone is the operator's, and has no name that this machine knows.
    Nameless,
}

impl Trigger {
    /// Returns `None` if the schedule has no template.
    pub fn read(schedule: &Value) -> Option<Self> {
        let (template, text) = (schedule["spec"].get("template")?.clone(), schedule.to_string());
        let read = |settings: &LaunchSettings| Some(SCHEDULE.read(serde_json::from_str(&text).ok()?, settings));
        let mut settings = LaunchSettings::default();
        let status = read(&settings)?.job.schedule()?.status.clone();
        let default_zone = status.conventions.zone.as_deref().map_or(Ok(TimeZone::UTC), Cron::zone);
        settings.kubeflow.zone = default_zone.clone().unwrap_or(TimeZone::UTC);
        let object = read(&settings)?;
        let schedule = object.job.schedule()?.clone();
        // Another operator stores no zone, which reads as UTC. Its next tick shows if that is wrong.
        let is_stored = status.is_valid.is_some()
            && schedule.cron.as_ref().ok().zip(status.next_run).is_none_or(|(cron, next)| cron.has_tick(next));
        let spec: Spec = common::read_spec(&object, &mut Findings::default()).unwrap_or_default();
        let zone = match spec.zone_name() {
            Some(name) => Cron::zone(name).map_err(|_| UnknownZone::Invalid),
            None if default_zone.is_ok() && !is_stored => Err(UnknownZone::NotStored),
            None => default_zone.map_err(|_| UnknownZone::Nameless),
        };
        Some(Self { schedule, zone, object, template })
    }

    /// Builds a run outside the timetable, which is told the present time. It takes the place of no tick's run.
    pub fn run_now(&self, now: Timestamp) -> Result<Value, UnknownZone> {
        // The variable alone is right in any zone, since it has its offset.
        let fallback =
            |unknown| if placeholders::are_used_in(&self.template) { Err(unknown) } else { Ok(TimeZone::UTC) };
        let mut run = self.by_hand(now, &self.zone.clone().or_else(fallback)?);
        let metadata = object_in(as_object(&mut run), "metadata");
        metadata.remove("name");
        json::set(metadata, "generateName", format!("{}-manual-", names::stem(self.object.name(), 40)));
        object_in(metadata, "annotations").remove(TICK);
        Ok(run)
    }

    /// Builds the run for a tick, under the name that the operator would give it.
    pub fn run_at(&self, tick: Timestamp, zone: &TimeZone, hold: Option<Hold>) -> Value {
        let mut run = self.by_hand(tick, zone);
        let marks = hold.map(|hold| (BACKFILL, annotations::hold_text(hold)));
        json::extend(object_in(as_object(&mut run), "metadata"), "annotations", marks);
        run
    }

    fn by_hand(&self, time: Timestamp, zone: &TimeZone) -> Value {
        let mut run =
            build(&self.object, self.template.clone(), time, zone, self.schedule.status.conventions.precision);
        json::extend(object_in(as_object(&mut run), "metadata"), "annotations", [(TRIGGERED, "true")]);
        // Setting `blockOwnerDeletion` takes a permission that few users have.
        run.pointer_mut("/metadata/ownerReferences/0").map(|owner| as_object(owner).remove("blockOwnerDeletion"));
        run
    }
}

/// Builds the run for a tick. The name comes from the tick, so a repeated request cannot create a second run.
pub fn build(schedule: &JobObject, mut spec: Value, tick: Timestamp, zone: &TimeZone, precision: Precision) -> Value {
    placeholders::fill(&mut spec, tick, zone);
    let mut owner = owner_reference(&SCHEDULE, schedule);
    as_object(&mut owner).remove("controller");
    let name = names::subdomain(&format!("{}-{}", schedule.name(), precision.count(tick.as_second())));
    let mut metadata =
        json::into_object(json!({"name": name, "namespace": schedule.namespace(), "ownerReferences": [owner]}));
    let label = (SCHEDULE_LABEL.to_owned(), job_label_value(schedule.name()));
    json::extend(&mut metadata, "labels", schedule.labels.iter().cloned().chain([label]));
    let inherited = schedule.annotations.iter().filter(|(key, _)| ![TRIGGERED, BACKFILL].contains(&key.as_str()));
    json::extend(&mut metadata, "annotations", inherited.cloned().chain([(TICK.to_owned(), time_text(tick))]));
    let kind = application::RESOURCE;
    let mut run = json::into_object(json!({"apiVersion": kind.api_version, "kind": kind.kind}));
    json::set(&mut run, "spec", spec);
    json::set(&mut run, "metadata", metadata);
    run.into()
}

/// Reads a run as its schedule sees it.
pub fn read_run(run: &RawObject) -> Part {
    Part { run: Some(read(run)), ..part::read(RESOURCE, application::RESOURCE, &run.metadata) }
}

pub fn read(RawObject { metadata, status, .. }: &RawObject) -> Run {
    // The status stores whole seconds, and must read back as it was written.
    let time = |text: &str| Timestamp::from_second(text.parse::<Timestamp>().ok()?.as_second()).ok();
    let (state, wait) = status.as_deref().and_then(application::stored_state).unwrap_or_default();
    let succeeded = matches!(&*state, "COMPLETED" | "FAILED").then(|| state == "COMPLETED");
    let stored_end = || time(serde_json::from_str(raw::field(status.as_deref()?, &["terminationTime"])?.get()).ok()?);
    Run {
        tick: metadata.annotations.get(TICK).and_then(|tick| time(tick)),
        is_triggered: metadata.annotations.contains_key(TRIGGERED),
        hold: metadata.annotations.get(BACKFILL).and_then(|hold| annotations::hold(hold)),
        is_succeeding: state == "SUCCEEDING",
        succeeded,
        ended: succeeded.and_then(|_| stored_end().or(metadata.creation_timestamp)),
        is_restored: metadata.is_restored(),
        awaits_status: wait == Some(Reason::Restored),
    }
}
