//! The metrics of calls to the API server.

use std::time::Duration;

use firesteel_api::launch::COMPANION_KINDS;
use firesteel_api::{JobApi, LaunchSettings};
use firesteel_client::{Class, Observer};
use firesteel_objects::resource::{AUTOSCALER, EVENT, LEASE, NAMESPACE, POD, STATEFUL_SET};
use prometheus::{Error, HistogramOpts, HistogramVec, IntCounterVec, Opts, Registry};

use super::registry::add;

const BUCKETS: [f64; 9] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 15.0];
const VERBS: [&str; 6] = ["GET", "WATCH", "POST", "PUT", "PATCH", "DELETE"];
const CLASSES: [&str; 5] = ["passing", "lasting", "refused", "not_found", "conflict"];
/// A call that asks which kinds a group has is for no resource.
const DISCOVERY: &str = "";
const FOR_KUEUE: [&str; 4] = ["workloads", "resourceflavors", "workloadpriorityclasses", "priorityclasses"];

#[derive(Clone)]
pub(crate) struct Calls {
    made: IntCounterVec,
    failed: IntCounterVec,
    duration: HistogramVec,
}

impl Calls {
    pub(super) fn new(registry: &Registry, kinds: &[&JobApi], launch: &LaunchSettings) -> Result<Self, Error> {
        let opts = |name: &str, help: &str| Opts::new(name, help).namespace("firesteel").subsystem("api");
        let counters = |name, help, labels: &[&str]| add(registry, IntCounterVec::new(opts(name, help), labels));
        let duration = HistogramOpts::from(opts("request_duration_seconds", "How long calls took."));
        let calls = Self {
            made: counters("requests_total", "Calls to the API server.", &["verb", "resource"])?,
            failed: counters("errors_total", "Calls that did not succeed.", &["verb", "resource", "class"])?,
            duration: add(registry, HistogramVec::new(duration.buckets(BUCKETS.to_vec()), &["verb"]))?,
        };
        let of_jobs = kinds.iter().map(|api| api.resource).chain(COMPANION_KINDS);
        let resources = of_jobs.chain([POD, EVENT, NAMESPACE, LEASE, STATEFUL_SET, AUTOSCALER]).map(|it| it.plural);
        for resource in resources.chain([DISCOVERY]).chain(FOR_KUEUE.into_iter().filter(|_| launch.kueue)) {
            VERBS.iter().for_each(|verb| calls.begin(verb, resource));
        }
        Ok(calls)
    }

    /// Creates a call's series at 0, since one that first appears at 1 would show no increase.
    fn begin(&self, verb: &str, resource: &str) {
        self.made.with_label_values(&[verb, resource]);
        self.duration.with_label_values(&[verb]);
        CLASSES.iter().for_each(|class| drop(self.failed.with_label_values(&[verb, resource, class])));
    }
}

impl Observer for Calls {
    fn count(&self, verb: &str, resource: &str, duration: Duration, error: Option<Class>) {
        self.made.with_label_values(&[verb, resource]).inc();
        self.duration.with_label_values(&[verb]).observe(duration.as_secs_f64());
        let [passing, lasting, refused, not_found, conflict] = CLASSES;
        let class = match error {
            None => return,
            Some(Class::Transient) => passing,
            Some(Class::Persistent) => lasting,
            Some(Class::Refused | Class::NamespaceTerminating) => refused,
            Some(Class::NotFound) => not_found,
            Some(Class::AlreadyExists | Class::Conflict | Class::Expired) => conflict,
        };
        self.failed.with_label_values(&[verb, resource, class]).inc();
    }
}
