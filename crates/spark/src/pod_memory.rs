//! How Spark adds up the memory of its container in a driver or an executor.

use crate::conf::Reader;
use crate::driver::Language;
use crate::version::Rules;
use crate::{memory, size};

pub(crate) const SHARED_FACTOR_KEY: &str = "spark.kubernetes.memoryOverheadFactor";
const NON_JVM_OVERHEAD_FACTOR: f64 = 0.4;

/// All sizes are in mebibytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PodMemory {
    pub heap: u64,
    pub overhead: Overhead,
    pub off_heap: u64,
    /// The limit of an executor's Python workers, which is 0 if they have none.
    pub python: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overhead {
    Fixed(u64),
    /// It grows and shrinks with the heap.
    Share {
        factor: f64,
        minimum: Option<u64>,
    },
}

impl Default for Overhead {
    fn default() -> Self {
        Self::Fixed(0)
    }
}

impl PodMemory {
    /// `role` is `driver` or `executor`, as in Spark's keys. `language` decides the overhead, and `is_python` whether
    /// executors get room for Python.
    pub fn read(read: &mut Reader, role: &str, language: Language, is_python: bool) -> Self {
        let key = |name: &str| format!("spark.{role}.{name}");
        let (shared_factor, own_factor) = (shared_factor(read, language), read.fraction(&key("memoryOverheadFactor")));
        if own_factor.is_some_and(|factor| factor <= 0.0) {
            read.findings.error(key("memoryOverheadFactor"), "must be above zero");
        }
        let heap = read.mebibytes(&key("memory")).unwrap_or(size::DEFAULT_HEAP_MIB);
        let minimum = (read.rules >= Rules::V4_0).then(|| read.mebibytes(&key("minMemoryOverhead"))).flatten();
        let fixed = read.mebibytes(&key("memoryOverhead")).or_else(|| read.mebibytes(&memory::old_overhead_key(role)));
        let share = Overhead::Share { factor: own_factor.unwrap_or(shared_factor), minimum };
        let jvm = Self { heap, overhead: fixed.map_or(share, Overhead::Fixed), off_heap: 0, python: 0 };
        if role == "driver" {
            return jvm;
        }
        let uses_off_heap = read.flag("spark.memory.offHeap.enabled") == Some(true);
        let off_heap = read.mebibytes_counting_in("spark.memory.offHeap.size", 1).filter(|_| uses_off_heap);
        let python = read.mebibytes("spark.executor.pyspark.memory");
        Self { off_heap: off_heap.unwrap_or(0), python: python.filter(|_| is_python).unwrap_or(0), ..jvm }
    }

    pub fn overhead(&self) -> u64 {
        match self.overhead {
            Overhead::Fixed(overhead) => overhead,
            Overhead::Share { factor, minimum } => size::overhead(self.heap, factor, minimum),
        }
    }

    /// The container's request, and its limit.
    pub fn total(&self) -> u64 {
        self.heap + self.overhead() + self.off_heap + self.python
    }
}

pub(crate) fn shared_factor(read: &mut Reader, language: Language) -> f64 {
    let of_language = if language == Language::Jvm { size::JVM_OVERHEAD_FACTOR } else { NON_JVM_OVERHEAD_FACTOR };
    read.fraction(SHARED_FACTOR_KEY).unwrap_or(of_language)
}
