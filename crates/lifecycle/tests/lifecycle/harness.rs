//! Steps the model by hand, for tables of exact decisions.

use firesteel_lifecycle::{
    Cause, End, Ending, ExecutorFailure, History, LostExecutor, Policy, Record, RestartPolicy, RestartWhen, Workload,
};
use jiff::SignedDuration;

use crate::cluster::Cluster;
use crate::job::{Form, ModelJob};
use crate::operator::{self, Fault, Operator};
use crate::pods::{ModelPod, Spark};
use crate::{kubeflow, queue};

pub struct Harness {
    pub cluster: Cluster,
    pub operator: Operator,
    /// While this is set, the watches deliver nothing.
    pub is_lagging: bool,
}

pub fn seconds(count: i64) -> SignedDuration {
    SignedDuration::from_secs(count)
}

pub fn restarting(when: RestartWhen) -> Policy {
    Policy {
        restart: RestartPolicy { when, limit: 3, backoff: seconds(10), ..RestartPolicy::default() },
        ..Policy::default()
    }
}

/// An ending for an executor that has failed.
pub fn failure() -> Box<ExecutorFailure> {
    let (cause, end) = (Cause::PodFailed, End::PodFailed);
    let ending = Ending { cause, end, stop: None, failure: None, is_eviction: false, is_close_call: false };
    Box::new(ExecutorFailure { executor: LostExecutor::default(), ending })
}

impl Harness {
    pub fn new(policy: Policy) -> Self {
        let mut cluster = Cluster::default();
        cluster.create_job(policy);
        Self { operator: Operator::start(&cluster), cluster, is_lagging: false }
    }

    /// A job with a queue label, under an operator that queues jobs.
    pub fn queued(form: Form, policy: Policy) -> Self {
        let mut harness = Self::new(policy);
        harness.cluster.has_kueue = true;
        harness.job(|job| {
            job.form = form;
            queue::set_queue(job, true);
        });
        harness.crash();
        harness
    }

    pub fn of_kubeflow(spec: serde_json::Value) -> Self {
        let mut harness = Self::new(kubeflow::policy(spec));
        harness.job(|job| job.revision = Some(0)).crash();
        harness
    }

    pub fn launched(policy: Policy) -> Self {
        let mut harness = Self::new(policy);
        assert_eq!(harness.run(), "Launch DriverRequested");
        harness
    }

    pub fn running(policy: Policy) -> Self {
        let mut harness = Self::launched(policy);
        assert_eq!(harness.spark(Spark::Ready), "RunningHealthy");
        harness
    }

    /// Lets the operator work until it rests, and returns its effects. A status write goes by the
    /// name of its state.
    pub fn run(&mut self) -> String {
        self.run_with(&[])
    }

    /// Each of `faults` strikes every effect of that name, which is then marked with `!`.
    pub fn run_with(&mut self, faults: &[(&str, Fault)]) -> String {
        if !self.is_lagging {
            self.operator.catch_up(&self.cluster);
        }
        self.operator.is_woken |= self.operator.wants_retry;
        let mut names = Vec::new();
        while let Some(effect) = self.operator.next_effect(self.cluster.now) {
            let name = operator::name(&effect);
            let fault = faults.iter().find(|(struck, _)| *struck == name).map(|(_, fault)| *fault);
            names.push(if fault.is_some() { name + "!" } else { name });
            assert!(names.len() < 50, "the operator does not rest: {names:?}");
            self.operator.perform(&mut self.cluster, effect, fault);
        }
        names.join(" ")
    }

    pub fn wait(&mut self, count: i64) -> String {
        self.cluster.now += seconds(count);
        self.run()
    }

    /// Restarts the operator with this set-up.
    pub fn keeping(mut self, history: History) -> Self {
        self.cluster.archive.history = history;
        self.crash();
        self
    }

    /// Lets every log be read and every record be written, as far as the kubelet and the store allow.
    pub fn finish_background(&mut self) -> String {
        while self.operator.finish_background(&mut self.cluster) {}
        self.run()
    }

    pub fn crash(&mut self) -> &mut Self {
        self.operator = Operator::start(&self.cluster);
        self
    }

    /// Changes the newest pod.
    pub fn pod(&mut self, change: impl FnOnce(&mut ModelPod)) -> &mut Self {
        let uid = self.cluster.pods.last().expect("a pod").uid.clone();
        self.cluster.change_pod(&uid, change);
        self
    }

    pub fn spark(&mut self, spark: Spark) -> String {
        self.pod(|pod| pod.spark = spark).run()
    }

    /// Makes Spark exit, with no report of that from the kubelet.
    pub fn exit_unreported(&mut self, code: i32) -> &mut Self {
        let now = self.cluster.now;
        self.pod(|pod| pod.truth.exit = Some((code, now)))
    }

    pub fn cause(&self) -> Option<Cause> {
        self.record().outcome()?.cause
    }

    pub fn delete_pod(&mut self, force: bool) -> &mut Self {
        let now = self.cluster.now;
        self.pod(|pod| pod.delete(now, force))
    }

    pub fn job(&mut self, change: impl FnOnce(&mut ModelJob)) -> &mut Self {
        self.cluster.change_job(change);
        self
    }

    pub fn edit(&mut self) -> &mut Self {
        self.cluster.edit_job(|_| {});
        self
    }

    pub fn suspend(&mut self, is_suspended: bool) -> &mut Self {
        self.cluster.edit_job(|job| job.is_suspended = is_suspended);
        self
    }

    pub fn workload(&mut self, change: impl FnOnce(&mut Workload)) -> &mut Self {
        self.cluster.change_workload(change);
        self
    }

    pub fn admit(&mut self) -> &mut Self {
        assert!(self.cluster.admit());
        self
    }

    pub fn evict(&mut self) -> &mut Self {
        self.cluster.evict();
        self
    }

    pub fn start_executors(&mut self) -> &mut Self {
        self.cluster.start_executors();
        self
    }

    pub fn stop_executors(&mut self) -> &mut Self {
        self.cluster.stop_executors();
        self
    }

    pub fn executors(&mut self, ready: u32) -> String {
        self.cluster.executors.ready = ready;
        self.run()
    }

    pub fn record(&self) -> &Record {
        self.cluster.job.as_ref().unwrap().record.as_ref().unwrap()
    }

    pub fn note(&self) -> &str {
        self.record().note.as_ref().map_or("", |note| &note.text)
    }

    pub fn history(&self) -> String {
        self.record().history().map(|entry| format!("{:?}", entry.state)).collect::<Vec<_>>().join(" ")
    }
}
