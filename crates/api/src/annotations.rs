//! firesteel's own options for a job. They are annotations so that they also work with upstream's CRDs.

use firesteel_lifecycle::{Hold, LONGEST_HOLD, Policy};
use firesteel_objects::finding::{closest, quoted};
use firesteel_objects::{Findings, Metadata};
use jiff::SignedDuration;

use crate::convert::script::ORIGIN;
use crate::fallbacks::FALLBACKS;
use crate::{memory_amount, suspend_annotation};

pub const PREFIX: &str = "firesteel.dev/";
const DISRUPTION_RETRIES: &str = "firesteel.dev/disruption-retries";
pub const SIDECAR_GRACE_PERIOD: &str = "firesteel.dev/sidecar-grace-period";
const MEMORY_RETRIES: &str = "firesteel.dev/memory-retries";
pub(crate) const MAX_MEMORY: &str = "firesteel.dev/max-memory";
const START_DEADLINE: &str = "firesteel.dev/start-deadline";
const RUN_DEADLINE: &str = "firesteel.dev/run-deadline";
/// Kills a job. The value is `true`, or else the one generation to kill, so that a later edit can run.
pub const KILL: &str = "firesteel.dev/kill";
/// A schedule puts this on each of its runs. The value is the time at which the run was due.
pub const TICK: &str = "firesteel.dev/tick";
/// `trigger` puts this on the runs that it starts, so that the timetable does not take it for its own.
pub const TRIGGERED: &str = "firesteel.dev/triggered";
/// This keeps a run until its back-fill is complete. The value is a [`Hold`], as [`hold_text`] writes it.
pub const BACKFILL: &str = "firesteel.dev/backfill";
const FORCED: &str = " forced";
/// A run shows its final state for at least this long, so that its schedule sees the outcome.
const FINAL_STATE_OF_A_RUN: SignedDuration = SignedDuration::from_secs(3);

pub(crate) fn ours(job: &Metadata) -> Vec<(String, String)> {
    let ours = job.annotations.iter().filter(|(key, _)| key.starts_with(PREFIX));
    ours.map(|(key, value)| (key.clone(), value.clone())).collect()
}

pub(crate) fn is_killed(job: &Metadata) -> bool {
    job.annotations.get(KILL).is_some_and(|mark| mark == "true" || mark.parse() == Ok(job.generation))
}

pub fn apply(annotations: &[(String, String)], policy: &mut Policy, findings: &mut Findings) {
    for (key, value) in annotations {
        let field = format!("metadata.annotations[{}]", quoted(key));
        let mut refuse = |expected: &str| findings.error(&field, format!("{} is not {expected}", quoted(value)));
        match key.as_str() {
            DISRUPTION_RETRIES => match value.trim().parse::<u32>() {
                Ok(budget) => policy.restart.disruption_budget = budget.into(),
                Err(_) => refuse("a whole number of retries, such as \"3\""),
            },
            MEMORY_RETRIES => match value.trim().parse() {
                Ok(budget) => (policy.restart.memory.budget, policy.restart.memory.is_own) = (budget, true),
                Err(_) => refuse("a whole number of retries, such as \"2\""),
            },
            MAX_MEMORY => {
                let mib = memory_amount::mebibytes(value).and_then(|mib| u32::try_from(mib).ok());
                // A ceiling that cannot be read must not become no ceiling.
                policy.restart.memory.max_mib = mib.or(Some(0));
                if mib.is_none_or(|mib| mib == 0) {
                    refuse("an amount of memory with its unit, such as 16g");
                }
            }
            SIDECAR_GRACE_PERIOD => match duration(value) {
                Some(grace) => policy.sidecar_grace = Some(grace),
                None => refuse("a duration, such as 30s or 2m"),
            },
            START_DEADLINE | RUN_DEADLINE => {
                match duration(value).map(|limit| Some(limit).filter(|limit| !limit.is_zero())) {
                    Some(limit) if key == RUN_DEADLINE => policy.timeouts.run = limit,
                    Some(limit) => policy.timeouts.driver_start = limit,
                    None => refuse("a duration, such as 10m or 2h, or 0 for no deadline"),
                }
            }
            KILL if value != "true" && value.parse::<i64>().is_err() => refuse("\"true\" or a generation"),
            FALLBACKS if value != "true" => refuse("\"true\""),
            TICK | TRIGGERED => policy.final_state_shown_for = Some(FINAL_STATE_OF_A_RUN),
            BACKFILL if hold(value).is_some() => {
                policy.time_to_live = policy.time_to_live.map(|time| time.max(LONGEST_HOLD));
            }
            KILL | BACKFILL | ORIGIN | FALLBACKS => {}
            suspend_annotation::KEY => findings.warn(field, suspend_annotation::MISUSE),
            _ => {
                let known = [
                    DISRUPTION_RETRIES,
                    MEMORY_RETRIES,
                    MAX_MEMORY,
                    SIDECAR_GRACE_PERIOD,
                    START_DEADLINE,
                    RUN_DEADLINE,
                    KILL,
                ]
                .map(|known| &known[PREFIX.len()..]);
                let hint = closest(key.trim_start_matches(PREFIX), known);
                let hint = hint.map(|known| format!("; did you mean {PREFIX}{known}?")).unwrap_or_default();
                findings.warn(field, format!("unknown annotation{hint}"));
            }
        }
    }
}

pub fn hold_text(hold: Hold) -> String {
    format!("{}/{}{}", hold.from, hold.to, if hold.is_forced { FORCED } else { "" })
}

pub fn hold(text: &str) -> Option<Hold> {
    let (from, to) = text.strip_suffix(FORCED).unwrap_or(text).split_once('/')?;
    Some(Hold { from: from.parse().ok()?, to: to.parse().ok()?, is_forced: text.ends_with(FORCED) })
}

/// Parses a duration that is not negative, such as `2m`. A bare number counts seconds.
pub fn duration(text: &str) -> Option<SignedDuration> {
    let text = text.trim();
    let parsed = text.parse().map(SignedDuration::from_secs).or_else(|_| text.parse::<SignedDuration>());
    parsed.ok().filter(|duration| !duration.is_negative())
}
