//! What a log shows of memory: samples of its use, and the deaths that its lack caused.

use firesteel_lifecycle::{MemorySetting, Symptom};
use firesteel_spark::event_log::MemoryPeaks;

use crate::log::{is_out_of_heap, is_worker_kill, signs};
use crate::sizing::PodSize;
use crate::sizing::setup::RoleSetup;
use crate::sizing::summary::{Evidence, Samples};

/// The phrases of YARN and of Spark's own cluster for an executor that died for memory, beside those of Kubernetes.
const OTHER_LOSSES: [(&str, Symptom); 4] = [
    ("exceeding memory limits", Symptom::OutOfMemory),
    ("exceeding physical memory", Symptom::OutOfMemory),
    ("code 52", Symptom::OutOfHeap),
    ("OutOfMemoryError", Symptom::OutOfHeap),
];
/// Whatever died with one of these may have lacked memory, though nothing says so for sure.
const SUSPECT: [&str; 5] = ["MemoryError", "code 137", "status: 137", "heartbeat timed out", "Python worker exited"];

impl Evidence {
    /// Takes in one reading, which stands for `weight` samples. Returns whether it is a sample at all.
    pub(super) fn sample(&mut self, is_of_driver: bool, peaks: &MemoryPeaks, weight: f64) -> bool {
        let samples = if is_of_driver { &mut self.driver } else { &mut self.executor };
        let mib = |bytes: i64| bytes.max(0).unsigned_abs().div_ceil(1 << 20);
        let (jvm, workers) = (mib(peaks.jvm_resident), mib(peaks.python_resident) + mib(peaks.other_resident));
        samples.of_heap += if peaks.heap > 0 { weight } else { 0.0 };
        samples.of_processes += if jvm > 0 { weight } else { 0.0 };
        for (peak, now) in [
            (&mut samples.heap, mib(peaks.heap)),
            (&mut samples.unified, mib(peaks.unified)),
            (&mut samples.direct, mib(peaks.direct)),
            (&mut samples.beside_heap, jvm.saturating_sub(mib(peaks.heap))),
            (&mut samples.workers, workers),
            (&mut samples.processes, jvm + workers),
        ] {
            *peak = now.max(*peak);
        }
        peaks.heap > 0
    }

    /// Takes in why a task failed or an executor went.
    pub(super) fn note_loss(&mut self, exception: Option<&str>, words: &str) {
        let of_words = signs::LOSSES.iter().chain(&OTHER_LOSSES).find(|(phrase, _)| words.contains(phrase));
        let symptom = match exception {
            Some(class) if is_out_of_heap(class, words) => Some(Symptom::OutOfHeap),
            Some(_) => is_worker_kill(|phrase| words.contains(phrase)).then_some(Symptom::WorkerCrash),
            None => of_words.map(|(_, symptom)| *symptom),
        };
        let ran_out = symptom.and_then(MemorySetting::of_executors);
        self.ran_out = ran_out.or(self.ran_out);
        self.may_have_run_out |= ran_out.is_some() || symptom == Some(Symptom::Signal);
        exception.into_iter().chain([words]).for_each(|text| self.note_trouble(text));
    }

    /// Takes in a text about a failure, whose cause may be anywhere in it.
    pub(super) fn note_trouble(&mut self, text: &str) {
        self.may_have_run_out |= SUSPECT.iter().any(|phrase| text.contains(phrase));
    }
}

impl Samples {
    pub fn beside(&self, setup: &RoleSetup) -> PodSize {
        PodSize {
            cores: setup.cores,
            heap_mib: setup.memory.heap,
            overhead_mib: setup.memory.overhead(),
            memory_mib: setup.memory.total(),
            peak_heap_mib: Some(self.heap).filter(|peak| *peak > 0),
            peak_process_mib: Some(self.processes).filter(|peak| *peak > 0),
        }
    }
}
