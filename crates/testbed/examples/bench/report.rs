//! The samples, their medians and spreads, and how they stand to the targets.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::api::Api;
use crate::chart;

pub const OURS: &str = "firesteel";
pub const BARE: &str = "bare client";

pub const RATE: &str = "Drivers created a second, in a burst";
pub const IDLE_LATENCY: &str = "Creation to driver pod, idle, ms";
pub const RESULT_DELAY: &str = "Driver's end to stored result in the burst, 99th percentile, ms";
pub const RESULT_SHARE: &str = "End to stored result, as a share of the burst";
pub const EARLY_EVENTS: &str = "Share of the burst's events that are written before the burst ends";
pub const SUBMISSION_CPU: &str = "CPU for a submission, ms";
pub const IDLE_MEMORY: &str = "Memory, idle, MiB";
pub const JOB_CPU: &str = "CPU for a whole job, ms";
pub const GROWTH: &str = "CPU for ten times the jobs, as a multiple";
pub const UNRELATED_CPU: &str = "CPU for unrelated pods and ConfigMaps, ms";
pub const UNRELATED_MEMORY: &str = "Memory for unrelated pods and ConfigMaps, MiB";
pub const REQUESTS: &str = "Requests for a whole job";
pub const EXTRA_REQUESTS: &str = "Requests beyond the budget";
pub const AT_REST: &str = "Requests at rest";
pub const CHURN: &str = "Status writes a second under churn";
pub const FULL_MEMORY: &str = "Memory with 10,000 running jobs, MiB";
pub const RESTART_TIME: &str = "Restart until ready, s";
pub const RESTART_RATIO: &str = "Restart until ready, as a multiple of the time to list";
pub const RESTART_WRITES: &str = "Writes after a restart";
pub const PAGE_START: &str = "Start of the shared page until it has 10,000 running jobs, s";
pub const PAGE_FIRST_VIEW: &str = "A first view of it beside 50 visitors, from the login form, s";
pub const PAGE_CROWD: &str = "The longest wait for the list when all 50 arrive at once, s";
pub const PAGE_MEMORY: &str = "The page's most memory, MiB";
pub const PAGE_CPU: &str = "The page's CPU with 50 visitors and 10 changes a second, in cores";
pub const PAGE_WATCHES: &str = "Watches that 50 visitors add";
pub const PAGE_WITHDRAWAL: &str = "From the withdrawal of a right until an open list is empty, s";
pub const PAGE_KEYSTROKE: &str = "A keystroke in the page's filter, with 10,000 jobs, ms";
pub const HOSTILE_CPU: &str = "CPU for the worst of the hostile objects, s";
pub const HOSTILE_MEMORY: &str = "Memory for the worst of the hostile objects, MiB";
pub const BESIDE_LATENCY: &str = "Creation to driver beside 50 hostile objects, as a multiple of the usual time";
pub const BESIDE_WORST: &str = "The longest creation to driver beside them, ms";
pub const STORED_MEMORY: &str = "Most memory with 300 hostile objects stored, MiB";
pub const LEASES_LOST: &str = "Leases lost in the hostile trials";
pub const SOAK_MEMORY: &str = "Heap and stacks after the soak, MiB";
pub const SOAK_GROWTH: &str = "Memory after the soak, as a multiple of that halfway";
pub const SOAK_SERIES: &str = "Metric series gained in the soak's second half";
pub const ARCHIVE_RATE: &str = "Drivers a second with an archive, as a multiple of those without";
pub const ARCHIVED_JOB_CPU: &str = "CPU for a whole job with an archive, apart from its log, ms";
pub const LONG_LOG_MEMORY: &str = "Memory that archiving a log of 1 GB adds, MiB";
pub const USAGE_TIME: &str = "`usage` over 150,000 attempts, s";
pub const USAGE_RATIO: &str = "That, as a multiple of DuckDB's time";
pub const USAGE_MEMORY: &str = "Memory for `usage` over 150,000 attempts, MiB";
pub const USAGE_GROWTH: &str = "CPU for `usage` over ten times the attempts, as a multiple";

/// Each measure of ours, with the most that it may be.
const LIMITS: [(&str, Option<f64>); 42] = [
    (RATE, None),
    (IDLE_LATENCY, None),
    (RESULT_DELAY, None),
    (RESULT_SHARE, Some(0.1)),
    (EARLY_EVENTS, None),
    (SUBMISSION_CPU, Some(3.0)),
    (JOB_CPU, Some(10.0)),
    (GROWTH, Some(12.0)),
    // One step of the clock, and a few pages.
    (UNRELATED_CPU, Some(10.0)),
    (UNRELATED_MEMORY, Some(0.5)),
    (REQUESTS, None),
    (EXTRA_REQUESTS, Some(0.0)),
    (AT_REST, Some(0.0)),
    (CHURN, Some(1.0)),
    (IDLE_MEMORY, Some(25.0)),
    (FULL_MEMORY, Some(120.0)),
    (RESTART_TIME, None),
    (RESTART_RATIO, Some(2.0)),
    (RESTART_WRITES, Some(0.0)),
    (PAGE_START, None),
    (PAGE_FIRST_VIEW, Some(1.0)),
    (PAGE_CROWD, None),
    (PAGE_MEMORY, Some(150.0)),
    (PAGE_CPU, None),
    (PAGE_WATCHES, Some(0.0)),
    (PAGE_WITHDRAWAL, Some(60.0)),
    (PAGE_KEYSTROKE, None),
    (HOSTILE_CPU, Some(0.5)),
    (HOSTILE_MEMORY, Some(64.0)),
    (BESIDE_LATENCY, Some(2.0)),
    (BESIDE_WORST, None),
    (STORED_MEMORY, Some(256.0)),
    (LEASES_LOST, Some(0.0)),
    (SOAK_MEMORY, None),
    (SOAK_GROWTH, Some(1.05)),
    (SOAK_SERIES, Some(0.0)),
    (ARCHIVED_JOB_CPU, Some(15.0)),
    (LONG_LOG_MEMORY, Some(32.0)),
    (USAGE_TIME, None),
    (USAGE_RATIO, Some(2.0)),
    (USAGE_MEMORY, Some(100.0)),
    (USAGE_GROWTH, Some(12.0)),
];

/// By measure, API and contender.
type Samples = BTreeMap<String, BTreeMap<String, BTreeMap<String, Vec<f64>>>>;

#[derive(Default)]
pub struct Results(Samples);

/// By the nearest rank.
pub fn percentile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() as f64 * share).ceil() as usize).clamp(1, sorted.len()) - 1]
}

/// To three figures.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap()
}

impl Results {
    pub fn add(&mut self, measure: &str, api: Api, who: &str, value: f64) {
        eprintln!("{api:?} API, {who}: {measure}: {}", rounded(value));
        let of_api = self.0.entry(measure.to_owned()).or_default().entry(format!("{api:?}")).or_default();
        of_api.entry(who.to_owned()).or_default().push(rounded(value));
    }

    pub fn add_ours(&mut self, measure: &str, api: Api, value: f64) {
        self.add(measure, api, OURS, value);
    }

    pub fn load(file: &Path) -> Result<Self> {
        Ok(Self(if file.exists() { serde_json::from_slice(&std::fs::read(file)?)? } else { Samples::new() }))
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        let mut all = Self::load(file)?;
        self.0.iter().for_each(|(measure, by_api)| all.0.entry(measure.clone()).or_default().extend(by_api.clone()));
        let lines = all.0.iter().map(|(measure, by_api)| format!("  {measure:?}: {}", serde_json::json!(by_api)));
        std::fs::write(file, format!("{{\n{}\n}}\n", Vec::from_iter(lines).join(",\n")))?;
        Ok(std::fs::write(file.with_extension("svg"), chart::draw(&all))?)
    }

    /// The bare client first, then ours.
    pub fn contenders(&self, measure: &str, api: Api) -> Vec<(&str, &[f64])> {
        let all = self.0.get(measure).and_then(|by_api| by_api.get(&format!("{api:?}"))).into_iter().flatten();
        let mut all = Vec::from_iter(all.map(|(who, samples)| (who.as_str(), samples.as_slice())));
        all.sort_by_key(|(who, _)| (*who != BARE, *who != OURS));
        all
    }

    fn samples(&self, measure: &str, api: Api, who: &str) -> Option<&[f64]> {
        self.contenders(measure, api).into_iter().find_map(|(name, samples)| (name == who).then_some(samples))
    }

    /// Ours to theirs, run by run.
    fn ratios(&self, measure: &str, api: Api, who: &str) -> Option<Vec<f64>> {
        let pairs = self.samples(measure, api, OURS)?.iter().zip(self.samples(measure, api, who)?);
        Some(pairs.map(|(ours, theirs)| rounded(ours / theirs)).collect())
    }

    fn best_other(&self, api: Api) -> Option<&str> {
        let others = self.contenders(RATE, api).into_iter().filter(|(who, _)| ![OURS, BARE].contains(who));
        others.max_by(|a, b| percentile(a.1, 0.5).total_cmp(&percentile(b.1, 0.5))).map(|(who, _)| who)
    }

    /// Returns whether every target that was measured is met.
    pub fn print(&self) -> bool {
        println!("| Median (least to most) | Apache API | Kubeflow API | Target |\n|---|---|---|---|");
        let mut all_met = true;
        let mut row =
            |name: &str, target: &str, of: &dyn Fn(Api) -> Option<Vec<f64>>, meets: &dyn Fn(Api, f64) -> bool| {
                let cells = Api::ALL.map(|api| {
                    let samples = of(api)?;
                    let is_met = meets(api, percentile(&samples, 0.5));
                    all_met &= is_met;
                    Some(summary(&samples) + if is_met { "" } else { ", **missed**" })
                });
                if cells.iter().any(Option::is_some) {
                    println!("| {name} | {} | {target} |", cells.map(Option::unwrap_or_default).join(" | "));
                }
            };
        for (measure, limit) in LIMITS {
            let target = limit.map(|limit| if limit == 0.0 { "0".to_owned() } else { format!("at most {limit}") });
            let meets = |_, median| limit.is_none_or(|limit| median <= limit);
            row(
                measure,
                &target.unwrap_or_default(),
                &|api| self.samples(measure, api, OURS).map(<[_]>::to_vec),
                &meets,
            );
            if measure == RATE {
                row(
                    "Drivers a second, as a multiple of the bare client's",
                    "at least 0.8",
                    &|api| self.ratios(RATE, api, BARE),
                    &|_, ratio| ratio >= 0.8,
                );
                let meets = |api, ratio| api == Api::Apache || ratio >= 100.0;
                let of = |api| self.ratios(RATE, api, self.best_other(api)?);
                row(
                    "Drivers a second, as a multiple of the other operator's best",
                    "at least 100 for Kubeflow",
                    &of,
                    &meets,
                );
                let of = |api| self.samples(ARCHIVE_RATE, api, OURS).map(<[_]>::to_vec);
                row(ARCHIVE_RATE, "at least 0.9", &of, &|_, ratio| ratio >= 0.9);
            } else if measure == IDLE_LATENCY {
                row(
                    "Creation to driver pod, as a multiple of the bare client's",
                    "at most 2",
                    &|api| self.ratios(measure, api, BARE),
                    &|_, ratio| ratio <= 2.0,
                );
            }
        }
        self.print_contenders();
        all_met
    }

    fn print_contenders(&self) {
        let columns = [RATE, IDLE_LATENCY, RESULT_DELAY, SUBMISSION_CPU, IDLE_MEMORY];
        println!("\n| API | Who | {} |\n|---|---|{}", columns.join(" | "), "---|".repeat(columns.len()));
        for api in Api::ALL {
            for (who, _) in self.contenders(RATE, api) {
                let cells = columns.map(|measure| self.samples(measure, api, who).map(summary).unwrap_or_default());
                println!("| {api:?} | {who} | {} |", cells.join(" | "));
            }
        }
    }
}

fn summary(samples: &[f64]) -> String {
    let [least, median, most] = [0.0, 0.5, 1.0].map(|share| percentile(samples, share));
    if least == most { median.to_string() } else { format!("{median} ({least} to {most})") }
}
