//! Advice on more memory, for a job that has run out of it.

use firesteel_lifecycle::MemorySetting::{self, *};
use firesteel_lifecycle::words;
use firesteel_spark::{Overhead, PodMemory};

use super::{Advice, Adviser, Saving, Subject, size, weighed};
use crate::Edit;
use crate::sizing::percent;

/// A run that spends this share of its time on garbage, with this share of its heap in use, lacks heap.
const HEAVY_GC: f64 = 0.2;
const FULL_HEAP: f64 = 0.8;
const LEAST_GC_SECONDS: f64 = 10.0;

fn subject(setting: MemorySetting) -> Subject {
    if matches!(setting, DriverHeap | ExecutorHeap) { Subject::Memory } else { Subject::Overhead }
}

impl Adviser<'_> {
    pub(super) fn more_memory(&mut self) {
        self.keep_raised_sizes();
        let (log, totals) = (self.base.log, &self.base.log.totals);
        let is_full = log.evidence.executor.heap as f64 >= FULL_HEAP * log.setup.executor.memory.heap as f64;
        let is_thrashing = is_full && totals.gc_seconds >= LEAST_GC_SECONDS.max(HEAVY_GC * totals.run_seconds);
        let (setting, evidence) = match self.base.ran_out() {
            Some(DriverHeap) => (DriverHeap, "the driver ran out of heap".to_owned()),
            Some(DriverOverhead) => (DriverOverhead, "the driver was killed for passing its memory limit".to_owned()),
            Some(ExecutorHeap) if log.setup.is_local => (DriverHeap, "a task ran out of heap in the driver".to_owned()),
            Some(ExecutorHeap) => (ExecutorHeap, "an executor ran out of heap".to_owned()),
            Some(ExecutorOverhead) => (
                if log.setup.is_local { DriverOverhead } else { ExecutorOverhead },
                "an executor or its Python worker was killed, as the kernel does at the memory limit".to_owned(),
            ),
            None if is_thrashing => {
                let share = percent(totals.gc_seconds, totals.run_seconds);
                (ExecutorHeap, format!("garbage collection took {share} of the tasks' time, with the heap nearly full"))
            }
            _ => return,
        };
        let had = self.plan.role(setting).memory;
        let (noun, from) = match subject(setting) {
            Subject::Memory => ("a heap", had.heap),
            _ if log.setup.has_overhead => ("an overhead", had.overhead()),
            _ => return,
        };
        let to = from.saturating_add(from.div_ceil(2));
        let memory = match subject(setting) {
            Subject::Memory => PodMemory { heap: to, ..had },
            _ => PodMemory { overhead: Overhead::Fixed(to), ..had },
        };
        let whose = if setting.is_of_driver() { "the driver" } else { "each executor" };
        let summary = format!("Give {whose} {noun} of {}, not {}.", size(to), size(from));
        let evidence = vec![evidence, "how much it lacked is not known, so this is half as much again".to_owned()];
        let mut edits = vec![self.editor.edit(setting.key(), size(to))];
        // Kubeflow's limit must stay above the request.
        let limit = if setting.is_of_driver() { DriverLimit } else { ExecutorLimit };
        let raised = self.base.attempt.and_then(|attempt| attempt.raised?.get(limit)).map(u64::from);
        let given = self.editor.given(limit.key()).and_then(|given| firesteel_api::memory_amount::mebibytes(&given));
        let moved = given.max(raised).map(|limit| limit.saturating_add(memory.total() - had.total()));
        edits.extend(moved.map(|mib| self.editor.edit(limit.key(), size(mib))));
        self.give_memory(subject(setting), summary, evidence, edits, (setting, memory));
    }

    /// Each run starts from the manifest's sizes, and so fails before it gets those that work.
    fn keep_raised_sizes(&mut self) {
        let Some((attempt, raised)) = self.base.attempt.and_then(|attempt| Some((attempt, attempt.raised?))) else {
            return;
        };
        let is_given = |setting: MemorySetting, mib: u32| {
            self.editor.given(setting.key()).and_then(|given| super::mebibytes(&given)) >= Some(mib.into())
        };
        let lacking = Vec::from_iter(raised.sizes().filter(|(setting, mib)| !is_given(*setting, *mib)));
        let Some((first, _)) = lacking.first() else { return };
        let died = weighed(self.runs).filter(|run| {
            run.attempt.is_some_and(|it| it.uid == attempt.uid && it.attempt < attempt.attempt && it.ran_out.is_some())
        });
        self.advice.push(Advice {
            subject: subject(*first),
            summary: "Start with the memory that its retries gave it.".to_owned(),
            evidence: vec![format!(
                "attempt {} had {}, after earlier ones ran out",
                attempt.attempt,
                words::raised_sizes(raised)
            )],
            saving: died.fold(Saving::default(), |sum, run| sum + run.log.reserved),
            edits: lacking.iter().map(|(setting, mib)| self.editor.edit(setting.key(), size((*mib).into()))).collect(),
        });
    }

    /// Adds a piece of advice, after which the role of this setting would have this memory.
    pub(super) fn give_memory(
        &mut self,
        subject: Subject,
        summary: String,
        evidence: Vec<String>,
        edits: Vec<Edit>,
        (setting, memory): (MemorySetting, PodMemory),
    ) {
        let mut plan = self.plan;
        plan.role(setting).memory = memory;
        self.give(subject, summary, evidence, edits, plan);
    }
}
