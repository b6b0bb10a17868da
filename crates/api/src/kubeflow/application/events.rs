//! The Events that upstream's operator emits, one for each change that the status shows.

use firesteel_lifecycle::{End, ExecutorState, Record};

use super::status::{error_text, shown_state};
use crate::{JobEvent, memory_retry};

pub fn between(before: Option<&Record>, record: &Record) -> Vec<JobEvent> {
    let message = Some(error_text(record)).filter(|text| !text.is_empty()).unwrap_or(record.current.message.clone());
    let of_job = of_job(before, record).map(|(reason, is_warning)| {
        let message = if reason.ends_with("Added") || message.is_empty() {
            format!("The application is {}.", shown_state(record))
        } else {
            message.clone()
        };
        JobEvent { reason, is_warning, is_routine: false, is_amendment: false, message }
    });
    let published = before.filter(|before| record.adds_diagnosis_to(before)).into_iter().flat_map(reasons);
    let amended = published.map(|(reason, is_warning)| JobEvent {
        reason,
        is_warning,
        is_routine: false,
        is_amendment: true,
        message: message.clone(),
    });
    amended.chain(of_job).chain(memory_retry::event(before, record)).chain(of_executors(before, record)).collect()
}

/// The reasons of the Events about the job itself, each with whether it is a Warning.
pub fn of_job(before: Option<&Record>, record: &Record) -> impl Iterator<Item = (&'static str, bool)> {
    let place = |record: &Record| (shown_state(record), record.launches_and_drivers().0);
    let added = before.is_none().then_some(("SparkApplicationAdded", false));
    added.into_iter().chain(reasons(record).into_iter().filter(move |_| before.map(place) != Some(place(record))))
}

pub fn executors_entering<'a>(
    state: ExecutorState,
    before: Option<&Record>,
    record: &'a Record,
) -> impl Iterator<Item = &'a str> {
    let is_news = move |name: &str| before.is_none_or(|before| before.executors.0.get(name) != Some(&state));
    record.executors.0.iter().filter(move |(name, now)| **now == state && is_news(name)).map(|(name, _)| &**name)
}

fn reasons(record: &Record) -> Vec<(&'static str, bool)> {
    let has_failed = record.outcome().is_some();
    let end = record.outcome().and_then(|outcome| Some(&outcome.ending.as_ref()?.end));
    vec![match shown_state(record) {
        "SUBMITTED" if record.launched.driver_name.is_some() => {
            return vec![("SparkApplicationSubmitted", false), ("SparkDriverPending", false)];
        }
        "RUNNING" => ("SparkDriverRunning", false),
        "SUCCEEDING" => ("SparkDriverCompleted", false),
        "COMPLETED" => ("SparkApplicationCompleted", false),
        "FAILING" if matches!(end, Some(End::Unreported | End::Missing)) => ("SparkDriverNotFound", true),
        "FAILING" => ("SparkDriverFailed", true),
        "FAILED" => ("SparkApplicationFailed", true),
        "SUBMISSION_FAILED" if has_failed => ("SparkApplicationSubmissionFailed", true),
        "PENDING_RERUN" => ("SparkApplicationPendingRerun", true),
        "SUSPENDING" => ("SparkApplicationSuspending", true),
        "SUSPENDED" => ("SparkApplicationSuspended", true),
        "RESUMING" => ("SparkApplicationResuming", true),
        _ => return Vec::new(),
    }]
}

/// Executors that changed together share an event.
fn of_executors(before: Option<&Record>, record: &Record) -> impl Iterator<Item = JobEvent> {
    let kinds = [
        (ExecutorState::Pending, "SparkExecutorPending", "is pending"),
        (ExecutorState::Running, "SparkExecutorRunning", "is running"),
        (ExecutorState::Completed, "SparkExecutorCompleted", "has completed"),
        (ExecutorState::Failed, "SparkExecutorFailed", "has failed"),
    ];
    kinds.into_iter().filter_map(move |(state, reason, words)| {
        let mut names = executors_entering(state, before, record);
        let first = names.next()?;
        let others = Some(names.count()).filter(|count| *count > 0).map(|count| format!(", like {count} more"));
        let message = format!("Executor {first} {words}{}.", others.unwrap_or_default());
        Some(JobEvent {
            reason,
            is_warning: state == ExecutorState::Failed,
            is_routine: true,
            is_amendment: false,
            message,
        })
    })
}
