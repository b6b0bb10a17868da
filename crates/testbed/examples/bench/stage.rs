//! A fresh control plane with one operator, in which the benchmark plays the users and the kubelet.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::Result;
use firesteel_testbed::{Container, ControlPlane, Pod, Process, free_port, http_get, poll, stdout_of};
use http::Method;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use crate::Options;
use crate::api::{Api, Progress};

pub const NAMESPACE: &str = "bench";
pub const PODS: &str = "/api/v1/namespaces/bench/pods";
/// How many calls each client of the benchmark has in flight.
pub const WIDTH: usize = 16;
/// For what must happen, however long it takes.
pub const EVENTUALLY: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Contender {
    pub name: String,
    /// Unset for ours, with its default settings.
    pub command: Option<String>,
}

impl Contender {
    pub fn ours() -> Self {
        Self { name: "firesteel".to_owned(), command: None }
    }
}

pub struct Running {
    pub process: Process,
    port: u16,
}

/// What the benchmark's own watches have seen of a job, and when.
#[derive(Clone, Default)]
pub struct Seen {
    pub driver_at: Option<Instant>,
    /// Without its spec's bulk, and only while it exists.
    pub driver: Option<Value>,
    pub progress: Option<Progress>,
    pub result_at: Option<Instant>,
    pub status_changes: Vec<Instant>,
    status_hash: u64,
}

pub struct Stage {
    watches: Vec<AbortOnDropHandle<()>>,
    seen: Arc<Mutex<HashMap<String, Seen>>>,
    pub plane: ControlPlane,
}

/// Runs `each` on every item, [`WIDTH`] at a time.
pub fn in_parallel<T: Sync>(items: &[T], each: impl Fn(&T) + Sync) {
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..WIDTH {
            scope.spawn(|| std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed))).for_each(&each));
        }
    });
}

pub fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{prefix}-{number:05}")).collect()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Stage {
    /// It watches the jobs of `apis`.
    pub fn new(options: &Options, apis: &[Api]) -> Result<Self> {
        let plane = ControlPlane::start(&stdout_of(Command::new(&options.firesteel).arg("crds"), "")?)?;
        plane.kube.create_namespace(NAMESPACE)?;
        let (seen, mut watches) = (Arc::<Mutex<HashMap<String, Seen>>>::default(), Vec::new());
        for &api in apis {
            let (of_jobs, of_drivers) = (seen.clone(), seen.clone());
            watches.push(plane.kube.watch(&api.jobs(), move |_, job| {
                let mut all = of_jobs.lock().unwrap();
                all.entry(text(&job["metadata"]["name"]).to_owned()).or_default().take_status(api, &job["status"]);
            }));
            let drivers = format!("{PODS}?labelSelector=spark-role%3Ddriver,{}", api.job_label());
            watches.push(plane.kube.watch(&drivers, move |event, pod| {
                let mut all = of_drivers.lock().unwrap();
                let seen = all.entry(text(&pod["metadata"]["labels"][api.job_label()]).to_owned()).or_default();
                seen.driver_at.get_or_insert_with(Instant::now);
                let (metadata, container) = (&pod["metadata"], json!({"name": pod["spec"]["containers"][0]["name"]}));
                let metadata = json!({"namespace": NAMESPACE, "name": metadata["name"], "uid": metadata["uid"], "labels": metadata["labels"]});
                seen.driver = (event != "DELETED").then(|| json!({"metadata": metadata, "spec": {"containers": [container]}}));
            }));
        }
        Ok(Self { watches, seen, plane })
    }

    /// As the cluster's administrator, like every client here.
    pub fn start(&self, options: &Options, contender: &Contender) -> Result<Running> {
        self.start_through(options, contender, &self.plane.kubeconfig())
    }

    pub fn start_through(&self, options: &Options, contender: &Contender, kubeconfig: &Path) -> Result<Running> {
        self.spawn(options, contender, kubeconfig, &[])
    }

    /// Ours, with these flags.
    pub fn start_with(&self, options: &Options, flags: &[&str]) -> Result<Running> {
        self.spawn(options, &Contender::ours(), &self.plane.kubeconfig(), flags)
    }

    fn spawn(&self, options: &Options, contender: &Contender, kubeconfig: &Path, flags: &[&str]) -> Result<Running> {
        let port = free_port();
        let mut command = Command::new(if contender.command.is_some() { Path::new("sh") } else { &options.firesteel });
        match &contender.command {
            Some(line) => command.args(["-c", &format!("exec {line}")]),
            None => command.env_clear().args(["operator", &format!("--http-address=127.0.0.1:{port}")]).args(flags),
        };
        command.env("KUBECONFIG", kubeconfig).env("NAMESPACE", NAMESPACE);
        Ok(Running { process: Process::start(&mut command, &self.plane.file("operator.log"))?, port })
    }

    pub fn stop_watching(&mut self) {
        self.watches.clear();
    }

    fn seen(&self) -> MutexGuard<'_, HashMap<String, Seen>> {
        self.seen.lock().unwrap()
    }

    pub fn of(&self, job: &str) -> Seen {
        self.seen().get(job).cloned().unwrap_or_default()
    }

    /// Whether it came to hold for all of them in time.
    pub fn wait(&self, jobs: &[String], patience: Duration, holds: impl Fn(&Seen) -> bool) -> bool {
        let mut left = jobs.iter().peekable();
        let all_hold = || {
            let seen = self.seen();
            while left.next_if(|job| seen.get(*job).is_some_and(&holds)).is_some() {}
            left.peek().is_none().then_some(())
        };
        poll(patience, all_hold).is_some()
    }

    #[track_caller]
    pub fn await_progress(&self, jobs: &[String], progress: Progress) {
        assert!(self.wait(jobs, EVENTUALLY, |seen| seen.progress >= Some(progress)), "not all are {progress:?}");
    }

    pub fn submit(&self, api: Api, job: &str) -> Value {
        self.plane.kube.create(&api.jobs(), &api.manifest(job))
    }

    pub fn driver(&self, job: &String) -> Pod {
        assert!(self.wait(std::slice::from_ref(job), EVENTUALLY, |seen| seen.driver.is_some()), "{job} has no driver");
        Pod::new(&self.plane.kube, self.of(job).driver.unwrap())
    }

    /// Takes jobs as far as running, with one executor each.
    pub fn run_jobs(&self, api: Api, jobs: &[String]) {
        in_parallel(jobs, |job| drop(self.submit(api, job)));
        self.await_progress(jobs, Progress::Accepted);
        in_parallel(jobs, |job| {
            let driver = self.driver(job);
            report(&driver, Container::Running);
            report(&driver.add_executor(1), Container::Running);
        });
        self.await_progress(jobs, Progress::Running);
    }

    pub fn finish_jobs(&self, jobs: &[String]) {
        in_parallel(jobs, |job| report(&self.driver(job), Container::Exited(0)));
        self.await_progress(jobs, Progress::Settled);
    }

    /// The API server's own count, of anyone's, without the Leases that it keeps for itself.
    pub fn writes(&self) -> f64 {
        self.count_writes(|line| !line.contains("\"leases\""))
    }

    pub fn event_writes(&self) -> f64 {
        self.count_writes(|line| line.contains("\"events\""))
    }

    fn count_writes(&self, is_counted: fn(&str) -> bool) -> f64 {
        let metrics = self.plane.kube.send(Method::GET, "/metrics", None).unwrap().1;
        let is_write = |line: &&str| {
            let verbs = ["POST", "PUT", "PATCH", "APPLY", "DELETE"];
            line.starts_with("apiserver_request_total{")
                && verbs.iter().any(|verb| line.contains(&format!("verb=\"{verb}\"")))
                && is_counted(line)
        };
        metrics.lines().filter(is_write).map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    /// Returns once nobody has written for two seconds.
    pub fn await_quiet(&self) {
        let mut before = -1.0;
        while std::mem::replace(&mut before, self.writes()) != before {
            std::thread::sleep(Duration::from_secs(2));
        }
    }
}

/// One write, as a kubelet makes it.
pub fn report(pod: &Pod, state: Container) {
    let (phase, ready) = if matches!(state, Container::Running) { ("Running", "True") } else { ("Succeeded", "False") };
    let now = format!("{:.0}", jiff::Timestamp::now());
    let conditions = [("PodScheduled", "True"), ("Initialized", "True"), ("ContainersReady", ready), ("Ready", ready)];
    let conditions =
        conditions.map(|(kind, status)| json!({"type": kind, "status": status, "lastTransitionTime": now}));
    let container = state.status(text(&pod.spark_container()["name"]));
    pod.set_status(
        json!({"phase": phase, "startTime": now, "conditions": conditions, "containerStatuses": [container]}),
    );
}

impl Seen {
    fn take_status(&mut self, api: Api, status: &Value) {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(status);
        if !status.is_null() && std::mem::replace(&mut self.status_hash, hash) != hash {
            self.status_changes.push(Instant::now());
        }
        self.progress = api.progress(status);
        if self.progress >= Some(Progress::HasResult) {
            self.result_at.get_or_insert_with(Instant::now);
        }
    }
}

impl Running {
    /// For ours.
    pub fn await_ready(&self) {
        let start = Instant::now();
        while http_get(self.port, "/readyz").is_none_or(|(status, _)| status != 200) {
            assert!(start.elapsed() < EVENTUALLY, "it is not ready:\n{}", self.process.log_tail());
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn metric_series(&self) -> usize {
        let (_, metrics) = http_get(self.port, "/metrics").unwrap();
        metrics.lines().filter(|line| line.starts_with("firesteel_") || line.starts_with("spark_")).count()
    }

    /// The sum of a metric's series.
    pub fn metric(&self, name: &str) -> Option<f64> {
        let (_, metrics) = http_get(self.port, "/metrics")?;
        let series =
            metrics.lines().filter(|line| line.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', '{'])));
        series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).reduce(|sum, value| sum + value)
    }

    /// Cleanly, so that it gives up its Lease.
    pub fn stop(mut self) {
        self.process.terminate();
        self.process.await_exit();
    }

    pub fn cpu_millis(&self) -> f64 {
        self.process.cpu_time().as_secs_f64() * 1000.0
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process.kill_group();
    }
}
