//! Prometheus metrics. Only those of `by_name` have a label whose value comes from a user's object.

mod archive;
mod by_name;
mod calls;
mod inherited;
mod profiles;
mod registry;

use std::sync::{Arc, Mutex, PoisonError, Weak};

use firesteel_api::{JobApi, JobObject, LaunchSettings};
use firesteel_lifecycle::{Phase, Record, State};
use jiff::Timestamp;
use prometheus::{
    Gauge, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, TextEncoder,
};

use crate::health::Health;
pub(crate) use archive::ArchiveMetrics;
use by_name::ByName;
pub(crate) use calls::Calls;
use inherited::{Inherited, inherited_metrics};
pub use prometheus::Error;
use registry::add;

const DRIVER_BUCKETS: [f64; 13] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 300.0, 900.0, 3600.0];
const OUTCOMES: [&str; 5] = ["succeeded", "failed", "evicted", "refused", "timed_out"];

pub struct Settings {
    pub are_served: bool,
    /// A path that serves the metrics, in addition to `/metrics`.
    pub path: String,
    /// The prefix for the metrics that are inherited from an API's upstream operator.
    pub prefix: String,
    /// The jobs' labels by which the inherited metrics are split.
    pub labels: Vec<String>,
}

pub(crate) struct Metrics {
    registry: Registry,
    calls: Calls,
    attempts: IntCounterVec,
    time_to_driver: HistogramVec,
    leader: IntGauge,
    terms: IntCounter,
    dropped_events: IntCounter,
    inherited: Inherited,
    /// A scrape locks this while it fills in the gauges from what the controllers hold.
    gauges: Mutex<Gauges>,
}

struct Gauges {
    controllers: Vec<Weak<dyn Source>>,
    jobs: IntGaugeVec,
    blocked: IntGaugeVec,
    queued: IntGaugeVec,
    silence: Gauge,
    by_name: ByName,
}

/// A controller, which is asked for its gauges at each scrape.
pub(crate) trait Source: Send + Sync {
    fn snapshot(&self) -> Snapshot;
}

/// What one controller holds at a moment.
pub(crate) struct Snapshot {
    pub api: &'static JobApi,
    pub jobs: Vec<Arc<JobObject>>,
    pub blocked: usize,
    /// How many jobs wait in each lane of the queue.
    pub queued: [(&'static str, usize); 2],
}

/// Shows this replica as the leader until it is dropped.
pub(crate) struct Leading(IntGauge);

impl Drop for Leading {
    fn drop(&mut self) {
        self.0.set(0);
    }
}

impl Metrics {
    pub fn new(settings: &Settings, kinds: &[&JobApi], launch: &LaunchSettings) -> Result<Self, Error> {
        let registry = Registry::new();
        let opts = |name: &str, help: &str| Opts::new(name, help).namespace("firesteel");
        let counters = |name, help, labels: &[&str]| add(&registry, IntCounterVec::new(opts(name, help), labels));
        let gauges = |name, help, labels: &[&str]| add(&registry, IntGaugeVec::new(opts(name, help), labels));
        let histograms = |name, help, labels: &[&str], buckets: &[f64]| {
            add(&registry, HistogramVec::new(HistogramOpts::from(opts(name, help)).buckets(buckets.to_vec()), labels))
        };
        let build = gauges("build_info", "Always 1.", &["version"])?;
        build.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1);
        #[cfg(target_os = "linux")]
        registry.register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))?;
        let silence = opts("watch_silence_seconds", "Since the quietest watch heard from the API server.");
        let gauges = Gauges {
            controllers: Vec::new(),
            jobs: gauges("jobs", "Objects that are served, by the state shown.", &["api", "kind", "state"])?,
            blocked: gauges("blocked_jobs", "Objects held up by a persistent error.", &["api", "kind"])?,
            queued: gauges("queue_depth", "Objects that wait for their turn.", &["api", "kind", "lane"])?,
            silence: add(&registry, Gauge::with_opts(silence))?,
            by_name: ByName::new(&registry)?,
        };
        let to_driver = "From an application's creation to its first driver.";
        let metrics = Self {
            attempts: counters("attempts_total", "Attempts that have ended.", &["api", "outcome"])?,
            time_to_driver: histograms("time_to_driver_seconds", to_driver, &["api", "held"], &DRIVER_BUCKETS)?,
            leader: add(&registry, IntGauge::with_opts(opts("leader", "1 while this replica serves jobs.")))?,
            terms: add(
                &registry,
                IntCounter::with_opts(opts("leader_terms_total", "How often this replica began to serve jobs.")),
            )?,
            dropped_events: add(&registry, IntCounter::with_opts(opts("events_dropped_total", "Events not written.")))?,
            inherited: Inherited::new(&settings.prefix, &settings.labels, kinds, launch)?,
            gauges: Mutex::new(gauges),
            calls: Calls::new(&registry, kinds, launch)?,
            registry,
        };
        // These series are created at 0, since one that first appears at 1 would show no increase.
        for api in kinds.iter().filter(|api| api.application().is_some()).map(|api| api.resource.group()) {
            OUTCOMES.iter().for_each(|outcome| drop(metrics.attempts.with_label_values(&[api, outcome])));
            ["true", "false"].iter().for_each(|held| drop(metrics.time_to_driver.with_label_values(&[api, held])));
        }
        Ok(metrics)
    }

    pub fn add_archive(&self) -> Result<ArchiveMetrics, Error> {
        ArchiveMetrics::new(&self.registry)
    }

    pub fn calls(&self) -> Calls {
        self.calls.clone()
    }

    pub fn dropped_events(&self) -> IntCounter {
        self.dropped_events.clone()
    }

    pub fn lead(&self) -> Leading {
        self.leader.set(1);
        self.terms.inc();
        Leading(self.leader.clone())
    }

    pub fn include(&self, controller: Weak<dyn Source>) {
        let controllers = &mut self.gauges.lock().unwrap_or_else(PoisonError::into_inner).controllers;
        controllers.retain(|known| known.strong_count() > 0);
        controllers.push(controller);
    }

    /// Counts what is new in `record`, compared with the record that `object` has. `created` is the best known time of
    /// the application's creation.
    pub fn count(&self, api: &JobApi, object: &JobObject, record: &Record, created: Timestamp) {
        let (Some(job), group) = (object.job.application(), api.resource.group()) else { return };
        if let Some(metrics) = inherited_metrics(api) {
            self.inherited.add(object, metrics.measures(job, record));
        }
        let known = job.record.as_ref().map(|before| before.current.number);
        for entry in record.history().filter(|entry| Some(entry.number) > known) {
            if entry.state == State::DriverRequested && record.attempt.id == 0 {
                let is_held = job.meta.request.is_some() || job.meta.generation > 1;
                let seconds = entry.at.duration_since(created).as_secs_f64().max(0.0);
                self.time_to_driver.with_label_values(&[group, &is_held.to_string()]).observe(seconds);
            } else if entry.state.phase() == Phase::Stopping {
                let outcome = match entry.state {
                    State::Succeeded => OUTCOMES[0],
                    State::DriverEvicted => OUTCOMES[2],
                    State::SchedulingFailure => OUTCOMES[3],
                    State::Failed => OUTCOMES[1],
                    _ => OUTCOMES[4],
                };
                self.attempts.with_label_values(&[group, outcome]).inc();
            }
        }
    }

    pub fn render(&self, health: &Health) -> Result<String, Error> {
        let gauges = self.gauges.lock().unwrap_or_else(PoisonError::into_inner);
        [&gauges.jobs, &gauges.blocked, &gauges.queued].iter().for_each(|family| family.reset());
        self.inherited.reset_gauges();
        gauges.silence.set(health.longest_silence().as_secs_f64());
        let size = |count: usize| i64::try_from(count).unwrap_or(i64::MAX);
        let mut all = Vec::new();
        for controller in gauges.controllers.iter().filter_map(Weak::upgrade) {
            let Snapshot { api, jobs, blocked, queued } = controller.snapshot();
            let (group, kind) = (api.resource.group(), api.resource.kind);
            for job in &jobs {
                gauges.jobs.with_label_values(&[group, kind, api.state_name(job).unwrap_or("New")]).inc();
                if let Some((job_metrics, application)) = inherited_metrics(api).zip(job.job.application()) {
                    self.inherited.add(job, job_metrics.levels(application));
                }
            }
            gauges.blocked.with_label_values(&[group, kind]).set(size(blocked));
            for (lane, count) in queued {
                gauges.queued.with_label_values(&[group, kind, lane]).set(size(count));
            }
            all.extend(jobs.into_iter().map(|job| (api, job)));
        }
        gauges.by_name.fill(&all, Timestamp::now());
        TextEncoder::new().encode_to_string(&[self.registry.gather(), self.inherited.gather()].concat())
    }
}
