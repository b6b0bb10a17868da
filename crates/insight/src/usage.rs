//! Adds up what attempts have reserved.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use serde::Serialize;

use crate::attempt::{AttemptSummary, Lack, Outcome};

const SECONDS_AN_HOUR: f64 = 3600.0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grouping {
    Namespace,
    Label(String),
}

impl std::str::FromStr for Grouping {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':') {
            None if text == "namespace" => Ok(Self::Namespace),
            Some(("label", key)) if !key.is_empty() => Ok(Self::Label(key.to_owned())),
            _ => Err("use namespace, or label:KEY as in label:team"),
        }
    }
}

/// All that a sum needs of one attempt.
pub struct Charge {
    group: String,
    job_uid: String,
    has_failed: bool,
    is_partial: bool,
    /// The core-, GiB- and GPU-seconds.
    seconds: [f64; 3],
}

/// One group's sums. `usage -o json` prints its JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UsageRow {
    /// The namespace or the label's value. It is empty for jobs that lack the label.
    pub group: String,
    /// The number of applications, each of which may have had many attempts.
    pub runs: u64,
    pub attempts: u64,
    /// The number of attempts that failed.
    pub failures: u64,
    pub core_hours: f64,
    pub gib_hours: f64,
    pub gpu_hours: f64,
    /// The part of `core_hours` that failed attempts reserved, from 0 to 1. The next is that of `gib_hours`.
    pub failed_core_share: f64,
    pub failed_gib_share: f64,
    /// The number of attempts whose record may lack some of what was reserved.
    pub partial: u64,
}

#[derive(Default)]
pub struct Usage {
    groups: BTreeMap<String, Sums>,
    hasher: RandomState,
}

#[derive(Default)]
struct Sums {
    /// The jobs are told apart by a hash of their UIDs, so that millions fit in memory.
    jobs: HashSet<u64>,
    row: UsageRow,
    seconds: [f64; 3],
    failed_seconds: [f64; 3],
}

impl Charge {
    pub fn new(mut attempt: AttemptSummary, by: &Grouping) -> Self {
        Self {
            has_failed: attempt.outcome == Outcome::Failed,
            is_partial: attempt.lacks.contains(&Lack::Executors) || attempt.lacks.contains(&Lack::Driver),
            seconds: [attempt.core_seconds, attempt.gib_seconds, attempt.gpu_seconds],
            job_uid: attempt.uid,
            group: match by {
                Grouping::Namespace => attempt.namespace,
                Grouping::Label(key) => attempt.labels.remove(key).unwrap_or_default(),
            },
        }
    }
}

impl Usage {
    pub fn add(&mut self, charge: Charge) {
        let sums = self.groups.entry(charge.group).or_default();
        sums.jobs.insert(self.hasher.hash_one(charge.job_uid));
        sums.row.attempts += 1;
        sums.row.failures += u64::from(charge.has_failed);
        sums.row.partial += u64::from(charge.is_partial);
        for ((all, failed), seconds) in sums.seconds.iter_mut().zip(&mut sums.failed_seconds).zip(charge.seconds) {
            *all += seconds;
            *failed += if charge.has_failed { seconds } else { 0.0 };
        }
    }

    /// The group with the most core-hours comes first.
    pub fn into_rows(self) -> Vec<UsageRow> {
        let mut rows = Vec::from_iter(self.groups.into_iter().map(|(group, sums)| {
            let share =
                |at: usize| if sums.seconds[at] > 0.0 { sums.failed_seconds[at] / sums.seconds[at] } else { 0.0 };
            let [core_hours, gib_hours, gpu_hours] = sums.seconds.map(|seconds| rounded(seconds / SECONDS_AN_HOUR));
            let (failed_core_share, failed_gib_share) = (rounded(share(0)), rounded(share(1)));
            let runs = sums.jobs.len() as u64;
            UsageRow { group, runs, core_hours, gib_hours, gpu_hours, failed_core_share, failed_gib_share, ..sums.row }
        }));
        rows.sort_by(|one, other| other.core_hours.total_cmp(&one.core_hours));
        rows
    }
}

/// Rounds to six places, which hides the error of adding and is still finer than a core-second.
fn rounded(number: f64) -> f64 {
    (number * 1e6).round() / 1e6
}
