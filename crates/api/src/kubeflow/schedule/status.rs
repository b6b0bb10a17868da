//! A schedule's status. Doc comments on `Status` become the CRD's descriptions.

use firesteel_lifecycle::{
    Conventions, Note, Precision, Reason, STREAKS_KEPT, ScheduleStatus, Streak, SucceededTicks, Unserved,
};
use firesteel_objects::json::as_object;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::kubeflow::time_text;
use crate::message::{self, Facts};

const STATES: [(bool, &str); 2] = [(true, "Scheduled"), (false, "FailedValidation")];

/// The schedule's past runs and its next one.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// Scheduled, or FailedValidation if the spec is invalid.
    schedule_state: Option<String>,
    /// What is wrong with the schedule, or what a run that is due is waiting for.
    reason: Option<String>,
    /// When the latest run was started.
    #[schemars(extend("format" = "date-time"))]
    last_run: Option<String>,
    /// The name of the latest run.
    last_run_name: Option<String>,
    /// When the next run is due.
    #[schemars(extend("format" = "date-time"))]
    next_run: Option<String>,
    /// The names of the completed runs that are kept, newest first.
    past_successful_run_names: Option<Vec<String>>,
    /// The names of the failed runs that are kept, newest first.
    past_failed_run_names: Option<Vec<String>>,
}

/// What the CRD has no field for. This is a stored format, in which a default is left out.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScheduleFacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    zone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    precision: Option<Precision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_success: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_failure: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unsuccessful_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "String::is_empty")]
    cron: String,
    /// Each streak's first tick, last tick and renewal. They are in Unix seconds, so that more fit into a message.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    succeeded: Vec<(i64, i64, Option<i64>)>,
}

pub fn state_name(status: &ScheduleStatus) -> Option<&'static str> {
    STATES.iter().find(|(is_valid, _)| Some(*is_valid) == status.is_valid).map(|(_, name)| *name)
}

pub fn write(status: &ScheduleStatus) -> Value {
    let listed = |names: &Vec<String>| (!names.is_empty()).then(|| names.clone());
    let in_seconds = |it: &Streak| (it.first.as_second(), it.last.as_second(), it.renewed.map(Timestamp::as_second));
    let own = ScheduleFacts {
        zone: status.conventions.zone.clone(),
        precision: Some(status.conventions.precision).filter(|precision| *precision != Precision::default()),
        last_success: status.last_success,
        last_failure: status.last_failure,
        unsuccessful_since: status.unsuccessful_since,
        cron: status.succeeded.cron.clone(),
        succeeded: status.succeeded.streaks.iter().map(in_seconds).collect(),
    };
    let schedule = (own != ScheduleFacts::default()).then(|| Box::new(own));
    let (note, starting) = (status.note.as_ref(), status.starting.map(|it| (it.tick, it.version)));
    let facts = Facts { starting, schedule, ..Facts::default() }.with_wait(note);
    let reason = message::join(note.map_or("", |note| &note.text), None, facts);
    let mut status = json!(Status {
        schedule_state: state_name(status).map(str::to_owned),
        reason: Some(reason).filter(|reason| !reason.is_empty()),
        last_run: status.last_run.map(time_text),
        last_run_name: status.last_run_name.clone(),
        next_run: status.next_run.map(time_text),
        past_successful_run_names: listed(&status.successes),
        past_failed_run_names: listed(&status.failures),
    });
    as_object(&mut status).retain(|_, value| !value.is_null());
    status
}

/// Returns `None` if the status has facts that this release cannot read.
pub fn read(status: Status) -> Option<ScheduleStatus> {
    let time = |text: Option<String>| text.and_then(|text| text.parse().ok());
    let message = message::split(&status.reason.unwrap_or_default())?;
    let Facts { wait, wait_symptom, starting, schedule, .. } = message.facts;
    let own = *schedule.unwrap_or_default();
    let streaks = own.succeeded.into_iter().take(STREAKS_KEPT).filter_map(|(first, last, renewed)| {
        let time = |second| Timestamp::from_second(second).ok();
        Some(Streak { first: time(first)?, last: time(last)?, renewed: renewed.and_then(time) })
    });
    Some(ScheduleStatus {
        is_valid: STATES
            .iter()
            .find(|(_, name)| status.schedule_state.as_deref() == Some(name))
            .map(|(is_valid, _)| *is_valid),
        note: (!message.text.is_empty())
            .then(|| Note::new(wait.unwrap_or(Reason::Unknown), wait_symptom, &message.text)),
        starting: starting.map(|(tick, version)| Unserved { tick, version }),
        last_run: time(status.last_run),
        last_run_name: status.last_run_name,
        next_run: time(status.next_run),
        successes: status.past_successful_run_names.unwrap_or_default(),
        failures: status.past_failed_run_names.unwrap_or_default(),
        conventions: Conventions { zone: own.zone, precision: own.precision.unwrap_or_default() },
        last_success: own.last_success,
        last_failure: own.last_failure,
        unsuccessful_since: own.unsuccessful_since,
        succeeded: SucceededTicks { cron: own.cron, streaks: streaks.collect() },
    })
}
