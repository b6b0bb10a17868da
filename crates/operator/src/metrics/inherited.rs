//! The metrics that keep the names which they have in an API's upstream operator.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use firesteel_api::measure::{Family, InheritedMetrics, Kind, Measure};
use firesteel_api::{JobApi, JobObject, LaunchSettings};
use prometheus::proto::{Counter, Histogram, Metric, MetricFamily, MetricType, Summary};
use prometheus::{CounterVec, Error, GaugeVec, HistogramOpts, HistogramVec, Opts, Registry};

use super::registry::add;

/// The most combinations of label values to keep. Tenants choose their jobs' labels, so any further ones all count as
/// [`OVERFLOW`].
const MOST_LABEL_SETS: usize = 500;
const OVERFLOW: &str = "Other";

pub struct Inherited {
    registry: Registry,
    /// The `prometheus` crate has no summaries, so they are kept as histograms and converted at each scrape.
    summaries: Registry,
    families: HashMap<&'static str, Series>,
    labels: Vec<String>,
    label_sets: Mutex<LabelSets>,
}

#[derive(Default)]
struct LabelSets {
    known: HashSet<Vec<String>>,
    /// Those that no scrape has shown yet.
    new: HashSet<Vec<String>>,
}

enum Series {
    Counter(CounterVec),
    Gauge(GaugeVec),
    Histogram(HistogramVec),
}

pub fn inherited_metrics(api: &JobApi) -> Option<&'static dyn InheritedMetrics> {
    api.application()?.inherited_metrics()
}

fn metric_name(text: &str) -> String {
    text.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}

impl Inherited {
    pub fn new(prefix: &str, labels: &[String], kinds: &[&JobApi], launch: &LaunchSettings) -> Result<Self, Error> {
        let (registry, summaries, mut families) = (Registry::new(), Registry::new(), HashMap::new());
        let labels = Vec::from_iter(labels.iter().map(|label| metric_name(label)));
        let names = Vec::from_iter(labels.iter().map(String::as_str));
        for Family { name, help, kind } in
            kinds.iter().filter_map(|api| inherited_metrics(api)).flat_map(|metrics| metrics.families(launch))
        {
            let opts = Opts::new(prefix.replace('-', "_") + name, help);
            let histogram = |buckets| HistogramVec::new(HistogramOpts::from(opts.clone()).buckets(buckets), &names);
            let series = match kind {
                Kind::Counter => Series::Counter(add(&registry, CounterVec::new(opts, &names))?),
                Kind::Gauge => Series::Gauge(add(&registry, GaugeVec::new(opts, &names))?),
                Kind::Summary => Series::Histogram(add(&summaries, histogram(vec![0.0]))?),
                Kind::Histogram(buckets) => Series::Histogram(add(&registry, histogram(buckets))?),
            };
            families.insert(name, series);
        }
        let inherited = Self { registry, summaries, families, labels, label_sets: Mutex::default() };
        let unknown = vec!["Unknown".to_owned(); inherited.labels.len()];
        inherited.families.values().try_for_each(|series| series.begin(&unknown))?;
        inherited.label_sets().known.insert(unknown);
        Ok(inherited)
    }

    pub fn add(&self, job: &JobObject, measures: Vec<Measure>) {
        let Some(labels) = measures.first().map(|_| self.labels_of(job)) else { return };
        for (name, value) in measures {
            match self.families.get(name) {
                Some(Series::Counter(counters)) => counters.with_label_values(&labels).inc_by(value),
                Some(Series::Gauge(gauges)) => gauges.with_label_values(&labels).add(value),
                Some(Series::Histogram(histograms)) => histograms.with_label_values(&labels).observe(value),
                None => {}
            }
        }
    }

    pub fn reset_gauges(&self) {
        let label_sets = self.label_sets();
        for series in self.families.values() {
            if let Series::Gauge(gauges) = series {
                label_sets.known.iter().for_each(|labels| gauges.with_label_values(labels).set(0.0));
            }
        }
    }

    /// A job brings its label values along with its first counts, so their series cannot exist beforehand. They show 0
    /// in their first scrape instead, or `increase()` would miss those counts.
    pub fn gather(&self) -> Vec<MetricFamily> {
        let mut label_sets = self.label_sets();
        let (mut plain, mut summaries) = (self.registry.gather(), self.summaries.gather());
        let new = std::mem::take(&mut label_sets.new);
        drop(label_sets);
        let metrics = plain.iter_mut().chain(&mut summaries).flat_map(MetricFamily::mut_metric);
        metrics.filter(|metric| !new.is_empty() && new.contains(&self.values_in(metric))).for_each(zero_counts);
        for family in &mut summaries {
            family.set_field_type(MetricType::SUMMARY);
            for metric in family.mut_metric() {
                let mut summary = Summary::default();
                summary.set_sample_count(metric.get_histogram().get_sample_count());
                summary.set_sample_sum(metric.get_histogram().get_sample_sum());
                metric.set_summary(summary);
            }
        }
        [plain, summaries].concat()
    }

    fn label_sets(&self) -> MutexGuard<'_, LabelSets> {
        self.label_sets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A gathered metric's label values, in our order. The library sorts them by name.
    fn values_in(&self, metric: &Metric) -> Vec<String> {
        let pairs = self.labels.iter().filter_map(|name| metric.get_label().iter().find(|pair| pair.name() == name));
        pairs.map(|pair| pair.value().to_owned()).collect()
    }

    fn labels_of(&self, job: &JobObject) -> Vec<String> {
        let value = |label: &String| match job.labels.iter().find(|(key, _)| metric_name(key) == *label) {
            Some((_, value)) => value.clone(),
            None if label == "namespace" => job.namespace().to_owned(),
            None => "Unknown".to_owned(),
        };
        let (mut values, mut label_sets) = (Vec::from_iter(self.labels.iter().map(value)), self.label_sets());
        if label_sets.known.len() >= MOST_LABEL_SETS && !label_sets.known.contains(&values) {
            values = vec![OVERFLOW.to_owned(); self.labels.len()];
        }
        if label_sets.known.insert(values.clone()) {
            // Only the values differ from those that were checked at the start, so this cannot fail.
            self.families.values().for_each(|series| drop(series.begin(&values)));
            label_sets.new.insert(values.clone());
        }
        values
    }
}

fn zero_counts(metric: &mut Metric) {
    let (mut buckets, mut histogram) = (metric.get_histogram().get_bucket().to_vec(), Histogram::default());
    buckets.iter_mut().for_each(|bucket| bucket.set_cumulative_count(0));
    histogram.set_bucket(buckets);
    metric.set_histogram(histogram);
    metric.set_counter(Counter::default());
}

impl Series {
    /// Creates the series with these labels. That also makes the library check buckets and label names now, instead of
    /// panicking on them later.
    fn begin(&self, labels: &[String]) -> Result<(), Error> {
        match self {
            Self::Counter(counters) => counters.get_metric_with_label_values(labels).map(drop),
            Self::Gauge(gauges) => gauges.get_metric_with_label_values(labels).map(drop),
            Self::Histogram(histograms) => histograms.get_metric_with_label_values(labels).map(drop),
        }
    }
}
