//! Decides what to advise. A cut is advised only if every run that was weighed shows it to be safe.

mod executors;
mod less_memory;
mod more_memory;
mod partitions;

use std::ops::{Add, Sub};

use firesteel_lifecycle::MemorySetting;
use firesteel_objects::finding::quoted;
use serde::Serialize;

use super::setup::{RoleSetup, Setup};
use super::{JobAttempt, Run, RunSummary, seconds};
use crate::{Edit, Editor, JobStatus, ManifestForm};

/// With less time in tasks than this, a run is mostly its own start.
const LEAST_TASK_SECONDS: f64 = 10.0;

#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    pub subject: Subject,
    pub summary: String,
    pub evidence: Vec<String>,
    /// What each run would save, once this and the pieces before it are applied. A cost is negative.
    pub saving: Saving,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    Executors,
    Cores,
    Memory,
    Overhead,
    Partitions,
}

/// An amount that is reserved or saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Saving {
    pub core_hours: f64,
    pub gib_hours: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Note {
    pub text: String,
    /// The settings that would give the evidence that is missing, each as `KEY=VALUE`.
    pub settings: Vec<&'static str>,
}

/// A run whose log has been read.
#[derive(Clone, Copy)]
pub(super) struct Weighed<'a> {
    pub attempt: Option<&'a JobAttempt>,
    pub log: &'a RunSummary,
}

/// The advice so far, and the size that the job would have with it.
struct Adviser<'a> {
    editor: Editor<'a>,
    runs: &'a [Run],
    base: Weighed<'a>,
    /// The runs that went to their end, with the base among them.
    whole: Vec<Weighed<'a>>,
    plan: Plan,
    advice: Vec<Advice>,
    notes: Vec<Note>,
}

#[derive(Clone, Copy)]
struct Plan {
    driver: RoleSetup,
    executor: RoleSetup,
    executors: u32,
    /// The time for which all executors together would be there, and the driver.
    executor_seconds: f64,
    seconds: f64,
    /// How many times as much data a task may get, since there would be fewer of them.
    task_growth: f64,
}

impl Saving {
    pub(super) fn of_pod(pod: &RoleSetup, seconds: f64) -> Self {
        let hours = seconds / 3600.0;
        Self { core_hours: pod.requested_cores() * hours, gib_hours: pod.memory.total() as f64 / 1024.0 * hours }
    }
}

impl Add for Saving {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { core_hours: self.core_hours + other.core_hours, gib_hours: self.gib_hours + other.gib_hours }
    }
}

impl Sub for Saving {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { core_hours: self.core_hours - other.core_hours, gib_hours: self.gib_hours - other.gib_hours }
    }
}

impl Plan {
    fn reserved(&self) -> Saving {
        Saving::of_pod(&self.driver, self.seconds) + Saving::of_pod(&self.executor, self.executor_seconds)
    }

    fn role(&mut self, setting: MemorySetting) -> &mut RoleSetup {
        if setting.is_of_driver() { &mut self.driver } else { &mut self.executor }
    }
}

impl Weighed<'_> {
    fn is_running(self) -> bool {
        self.attempt.map_or(!self.log.finished, |attempt| attempt.status == JobStatus::Running)
    }

    /// A job's status knows better than its log, which has an end even if the program then failed.
    fn has_succeeded(self) -> bool {
        self.attempt.map_or(!self.log.evidence.has_failed, |attempt| attempt.status == JobStatus::Succeeded)
    }

    fn is_whole(self) -> bool {
        self.log.finished && !self.log.lacks_events && self.has_succeeded()
    }

    fn ran_out(self) -> Option<MemorySetting> {
        self.attempt.and_then(|attempt| attempt.ran_out).or(self.log.evidence.ran_out)
    }
}

fn weighed(runs: &[Run]) -> impl Iterator<Item = Weighed<'_>> {
    runs.iter().filter_map(|run| Some(Weighed { attempt: run.attempt.as_ref(), log: run.log.as_ref().ok()? }))
}

/// The newest run that something can be learned from, or else the newest.
pub(super) fn base(runs: &[Run]) -> Option<Weighed<'_>> {
    weighed(runs).find(|run| run.is_whole() || run.ran_out().is_some()).or(weighed(runs).next())
}

pub(super) fn advise(runs: &[Run], base: Weighed, editor: Editor) -> (Vec<Advice>, Vec<Note>) {
    let RunSummary { setup, evidence, seconds, most_executors, .. } = base.log;
    let plan = Plan {
        driver: setup.driver,
        executor: setup.executor,
        executors: *most_executors,
        executor_seconds: if setup.is_local { 0.0 } else { evidence.executor_seconds },
        seconds: *seconds,
        task_growth: 1.0,
    };
    let whole = weighed(runs).filter(|run| run.is_whole()).collect();
    let mut adviser = Adviser { editor, runs, base, whole, plan, advice: Vec::new(), notes: Vec::new() };
    if let Some(change) = adviser.change_since_run() {
        adviser.note(change, &[]);
        return (adviser.advice, adviser.notes);
    }
    adviser.more_memory();
    match adviser.obstacle() {
        Some(obstacle) => adviser.note(obstacle, &[]),
        None => {
            adviser.partitions();
            adviser.executors();
            adviser.less_memory();
        }
    }
    let counts_executors = adviser.advice.iter().any(|advice| advice.subject == Subject::Executors);
    if counts_executors && editor.spec.is_null() && editor.form != ManifestForm::Flags {
        let elsewhere =
            "If it also counts executors elsewhere, as in instanceConfig or sparkConf, lower them there too.";
        adviser.note(format!("The job's manifest was not read. {elsewhere}"), &[]);
    }
    (adviser.advice, adviser.notes)
}

impl Adviser<'_> {
    fn setup(&self) -> &Setup {
        &self.base.log.setup
    }

    /// Why nothing at all can be cut.
    fn obstacle(&self) -> Option<String> {
        let (run, log) = (self.base, self.base.log);
        let reason = match () {
            () if !log.finished && run.attempt.is_none() => {
                "the log has no end, so the run goes on or was cut short".to_owned()
            }
            () if run.is_running() => "the run has not ended, and its largest stage may be still to come".to_owned(),
            () if !run.has_succeeded() => {
                "the run did not succeed, so it does not show all that the job needs".to_owned()
            }
            () if !log.finished => "the log was cut short, as when a program ends without stopping Spark".to_owned(),
            () if log.lacks_events => {
                "the log lacks events. One of its files is missing, a History Server has compacted it, or \
                 spark.scheduler.listenerbus.eventqueue.capacity is too low"
                    .to_owned()
            }
            () if log.totals.task_seconds < LEAST_TASK_SECONDS => format!(
                "its tasks ran for {} in all, and it takes {}",
                seconds(log.totals.task_seconds),
                seconds(LEAST_TASK_SECONDS)
            ),
            () if log.evidence.has_other_profiles => "it has executors of several resource profiles".to_owned(),
            () if weighed(self.runs).any(|run| run.log.evidence.is_streaming) => {
                "it is a stream, whose state may grow and whose batches must keep their pace".to_owned()
            }
            () => return None,
        };
        Some(format!("There is too little evidence to advise a smaller size: {reason}."))
    }

    /// Says so if the manifest is not what the base ran with, since an edit could then do the opposite of what it says.
    fn change_since_run(&self) -> Option<String> {
        let raised = self.base.attempt.and_then(|attempt| attempt.raised).unwrap_or_default();
        self.setup().sizes.iter().find_map(|(key, had)| {
            let given = self.editor.given(key).filter(|given| !is_same(key, given, had))?;
            let is_raised = raised.sizes().any(|(setting, mib)| {
                setting.key() == *key && mebibytes(&given).is_some_and(|given| given < mib.into())
            });
            (!is_raised).then(|| format!(
                "There is no advice, since {} is {} and the run had {}. If you have changed it, run the job again. If \
                 the job's code or its profile sets it, take it out of the manifest.",
                self.editor.edit(key, "").field,
                quoted(&given),
                quoted(had),
            ))
        })
    }

    /// Why the job must keep all the memory that it has, if it must.
    fn memory_veto(&self) -> Option<&'static str> {
        let of_status = |it: &JobAttempt| it.ran_out.is_some() || it.may_have_run_out || it.raised.is_some();
        // A log does not record what killed its driver.
        let is_unexplained = |run: Weighed| run.attempt.is_none() && !(run.log.finished && run.has_succeeded());
        let ran_out = self.runs.iter().filter_map(|run| run.attempt.as_ref()).any(of_status)
            || weighed(self.runs).any(|run| run.log.evidence.may_have_run_out || is_unexplained(run));
        let spilled = weighed(self.runs).any(|run| run.log.has_spilled());
        ran_out.then_some("ran out of memory, or may have").or(spilled.then_some("spilled to disk"))
    }

    fn has_volume_in_memory(&self) -> bool {
        self.setup().has_scratch_in_memory || self.editor.has_volume_in_memory()
    }

    /// How the evidence says which runs it is of.
    fn over_runs(count: usize) -> String {
        if count > 1 { format!(", over {count} runs") } else { String::new() }
    }

    /// Adds a piece of advice, after which the job would have the size of `plan`.
    fn give(&mut self, subject: Subject, summary: String, evidence: Vec<String>, edits: Vec<Edit>, plan: Plan) {
        let saving = self.plan.reserved() - plan.reserved();
        self.advice.push(Advice { subject, summary, evidence, saving, edits });
        self.plan = plan;
    }

    fn note(&mut self, text: impl Into<String>, settings: &[&'static str]) {
        self.notes.push(Note { text: text.into(), settings: settings.to_vec() });
    }
}

fn mebibytes(text: &str) -> Option<u64> {
    use firesteel_spark::size::{MIB, parse, without_iec_suffix};
    parse(without_iec_suffix(text).as_deref().unwrap_or(text), MIB).ok().map(|bytes| bytes.div_ceil(MIB))
}

fn is_same(key: &str, one: &str, other: &str) -> bool {
    let is_same_size = key.contains("memory") && mebibytes(one).is_some() && mebibytes(one) == mebibytes(other);
    one.trim() == other.trim() || is_same_size
}

/// A size in Spark's notation.
fn size(mib: u64) -> String {
    if mib.is_multiple_of(1024) { format!("{}g", mib / 1024) } else { format!("{mib}m") }
}
