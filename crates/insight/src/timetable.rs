//! When a schedule runs, as people read it.

use firesteel_lifecycle::{Cron, Schedule};
use firesteel_objects::text::one_line;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// An invalid spec may hold any text.
const TEXT_LIMIT: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timetable {
    pub cron: String,
    /// The zone in which `cron` is read, or `None` if that is the operator's and has no name.
    pub time_zone: Option<String>,
    pub next_run: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    schedule: String,
    time_zone: Option<String>,
}

impl Timetable {
    pub(crate) fn new(schedule: &Schedule, spec: Option<&RawValue>) -> Self {
        let spec: Spec = spec.and_then(|spec| serde_json::from_str(spec.get()).ok()).unwrap_or_default();
        let of_field = spec.time_zone.as_deref().filter(|name| !["", "Local"].contains(name));
        let of_operator = schedule.status.conventions.zone.as_deref().unwrap_or("UTC");
        let zone = Cron::zone_named_in(&spec.schedule).or(of_field).unwrap_or(of_operator);
        Self {
            cron: one_line(&spec.schedule, TEXT_LIMIT),
            time_zone: Some(one_line(zone, TEXT_LIMIT)).filter(|name| !name.is_empty()),
            next_run: schedule.status.next_run.filter(|_| !schedule.meta.is_suspended),
        }
    }
}
