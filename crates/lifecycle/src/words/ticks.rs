//! What is said of a schedule's ticks that wait for a back-fill, or need one.

use jiff::Timestamp;

use crate::cron::Cron;
use crate::note::Note;
use crate::part::Part;
use crate::schedule::Schedule;

pub(crate) fn run_after_backfill(tick: Timestamp, run: &Part) -> Note {
    super::run_waits(
        tick,
        &format!("{} to end. That is a back-fill's run, and the back-fill gives way after it", run.name),
    )
}

/// Says which later ticks a run that starts late leaves without a run of their own, if it leaves any.
pub fn ticks_missed(schedule: &Schedule, tick: Timestamp, now: Timestamp) -> Option<String> {
    let cron = schedule.cron.as_ref().ok().filter(|cron| matches!(cron, Cron::Calendar(_)))?;
    let first = cron.next_after(tick).filter(|first| *first <= now)?;
    let (name, namespace) = (&schedule.meta.name, &schedule.meta.namespace);
    let now = Timestamp::from_second(now.as_second()).ok()?;
    Some(format!(
        "The run due at {tick} started late, and the ticks since then get no run. To run them too, use \
         `firesteel trigger {name} -n {namespace} --from {first} --to {now}`."
    ))
}
