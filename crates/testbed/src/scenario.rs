//! One test's namespace, with an operator of its own behind a fault proxy.

use std::cell::{Ref, RefCell};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::control_plane::kubeconfig;
use crate::kube::collection_of;
use crate::ledger::Ledger;
use crate::{Application, ControlPlane, Kube, Operator, Pod, Proxy, Replica, Scratch, chart, merge, provision, until};

/// One test's setup. Dropping it fails the test if any job ever had two drivers at once.
pub struct Scenario<'a> {
    pub control_plane: &'a ControlPlane,
    pub kube: Kube,
    pub namespace: String,
    pub proxy: Proxy,
    /// How long its applications wait for a condition.
    pub patience: Duration,
    binary: PathBuf,
    flags: RefCell<Vec<String>>,
    environment: Vec<(&'static str, String)>,
    operator: RefCell<Option<Operator>>,
    pub(crate) ledger: Ledger,
    pub scratch: Scratch,
}

impl<'a> Scenario<'a> {
    /// Starts no operator yet, but grants it the rights that the chart gives for this namespace and Kueue.
    pub fn new(control_plane: &'a ControlPlane, binary: &Path) -> Self {
        let scenario = Self::without_rights(control_plane, binary);
        chart::grant_own_namespace(&scenario.kube, &scenario.namespace).unwrap();
        scenario
    }

    /// Gives the operator the rights of a release with these values in the scenario's namespace.
    pub fn grant(&self, values: Value) {
        chart::grant(&self.kube, &self.namespace, values).unwrap();
    }

    pub fn without_rights(control_plane: &'a ControlPlane, binary: &Path) -> Self {
        static SCENARIOS: AtomicUsize = AtomicUsize::new(0);
        let (kube, namespace) =
            (control_plane.kube.clone(), format!("test-{}", SCENARIOS.fetch_add(1, Ordering::Relaxed)));
        kube.create_namespace(&namespace).unwrap();
        Self {
            proxy: Proxy::start(&kube),
            ledger: Ledger::open(&kube, &namespace),
            patience: crate::wait::PATIENCE,
            binary: binary.to_owned(),
            flags: RefCell::new(vec!["--namespaces".to_owned(), namespace.clone()]),
            environment: Vec::new(),
            operator: RefCell::new(None),
            scratch: Scratch::new().unwrap(),
            control_plane,
            kube,
            namespace,
        }
    }

    /// Adds flags for every later start of the operator.
    pub fn add_flags(&self, flags: &[&str]) {
        self.flags.borrow_mut().extend(flags.iter().map(|flag| (*flag).to_owned()));
    }

    pub fn with_operator(self, flags: &[&str]) -> Self {
        self.add_flags(flags);
        self.start_operator();
        self
    }

    /// Gives every later run of the binary these variables.
    pub fn with_environment(mut self, variables: Vec<(&'static str, String)>) -> Self {
        self.environment.extend(variables);
        self
    }

    /// Sets the binary's clock this many seconds ahead of the cluster's.
    pub fn with_skew(mut self, seconds: i64) -> Self {
        self.environment = vec![
            ("LD_PRELOAD", provision::library("libfaketime").unwrap().display().to_string()),
            ("FAKETIME", format!("{seconds:+}")),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".to_owned()),
        ];
        self
    }

    pub fn start_operator(&self) {
        self.spawn_operator(&self.operator_user());
        self.operator().await_ready().unwrap();
    }

    pub fn operator_user(&self) -> String {
        chart::account(&self.namespace)
    }

    /// Starts another operator with only these flags, and does not wait for it to be ready.
    pub fn spawn_replica(&self, flags: &[&str]) -> Replica {
        let (proxy, flags) = (Proxy::start(&self.kube), Vec::from_iter(flags.iter().map(|flag| (*flag).to_owned())));
        let log = self.scratch.path().join(format!("replica-{}.log", proxy.port()));
        Replica { operator: Operator::start(self.command(&proxy, &self.operator_user()), &flags, &log).unwrap(), proxy }
    }

    /// A command for the binary, which acts as `user` and connects through `proxy`.
    pub fn command(&self, proxy: &Proxy, user: &str) -> Command {
        let config = kubeconfig(json!({"server": proxy.url}), json!({"as": user}));
        let mut command = Command::new(&self.binary);
        command.env_clear().env("KUBECONFIG", self.scratch.write(&format!("kubeconfig-{}", proxy.port()), config));
        command.envs(self.environment.clone());
        command
    }

    /// Starts the operator as `user`, in place of any that runs, and does not wait for it to be ready.
    pub fn spawn_operator(&self, user: &str) {
        self.kill_operator();
        let command = self.command(&self.proxy, user);
        let operator = Operator::start(command, &self.flags.borrow(), &self.scratch.path().join("operator.log"));
        self.operator.replace(Some(operator.unwrap()));
    }

    /// Kills the operator with SIGKILL.
    pub fn kill_operator(&self) {
        self.operator.take();
    }

    pub fn take_operator(&self) -> Operator {
        self.operator.take().expect("a running operator")
    }

    pub fn operator(&self) -> Ref<'_, Operator> {
        Ref::map(self.operator.borrow(), |operator| operator.as_ref().expect("a running operator"))
    }

    /// Applies a small JVM job, with `spec` merged into it.
    pub fn apply(&self, name: &str, spec: Value) -> Application<'_> {
        self.apply_with(name, json!({"spec": spec}))
    }

    pub fn apply_with(&self, name: &str, patch: Value) -> Application<'_> {
        let mut manifest = Self::manifest(name);
        merge(&mut manifest, patch);
        self.apply_manifest(&manifest)
    }

    /// Applies a cluster of one worker, with `patch` merged into it.
    pub fn apply_cluster(&self, name: &str, patch: Value) -> Application<'_> {
        let mut manifest = json!({
            "apiVersion": "spark.apache.org/v1",
            "kind": "SparkCluster",
            "metadata": {"name": name},
            "spec": {
                "runtimeVersions": {"sparkVersion": "4.2.0"},
                "clusterTolerations": {"instanceConfig": {"initWorkers": 1, "minWorkers": 1, "maxWorkers": 1}},
            },
        });
        merge(&mut manifest, patch);
        self.apply_manifest(&manifest)
    }

    pub fn apply_manifest(&self, manifest: &Value) -> Application<'_> {
        self.application(&self.create(manifest))
    }

    /// Wraps an object that already exists.
    pub fn application(&self, object: &Value) -> Application<'_> {
        let metadata = &object["metadata"];
        let path = format!("{}/{}", collection_of(object, &self.namespace), metadata["name"].as_str().unwrap());
        Application { scenario: self, path, uid: metadata["uid"].as_str().unwrap().to_owned() }
    }

    pub fn manifest(name: &str) -> Value {
        json!({
            "apiVersion": "spark.apache.org/v1",
            "kind": "SparkApplication",
            "metadata": {"name": name},
            "spec": {
                "runtimeVersions": {"sparkVersion": "4.2.0"},
                "mainClass": "org.apache.spark.examples.SparkPi",
                "jars": "local:///opt/spark/examples/jars/spark-examples.jar",
                "sparkConf": {
                    "spark.kubernetes.container.image": "apache/spark:{{SPARK_VERSION}}",
                    "spark.kubernetes.authenticate.driver.serviceAccountName": "spark",
                },
            },
        })
    }

    /// Returns once a further job has run its course, by when the operator has had every chance to
    /// react to what came before. This is how a test waits for something not to happen.
    pub fn settle(&self) {
        static PROBES: AtomicUsize = AtomicUsize::new(0);
        let probe = self.apply(&format!("probe-{}", PROBES.fetch_add(1, Ordering::Relaxed)), json!({}));
        probe.driver(0).exit(0);
        probe.event("ResourceReleased");
    }

    /// The path of `plural` or `plural/name` in the scenario's namespace.
    pub fn path(&self, object: &str) -> String {
        let group = match object.split(['/', '?']).next().unwrap() {
            "sparkapplications" | "sparkclusters" => "apis/spark.apache.org/v1",
            "statefulsets" => "apis/apps/v1",
            "horizontalpodautoscalers" => "apis/autoscaling/v2",
            "poddisruptionbudgets" => "apis/policy/v1",
            "workloads" => "apis/kueue.x-k8s.io/v1beta2",
            "networkpolicies" | "ingresses" => "apis/networking.k8s.io/v1",
            "httproutes" | "grpcroutes" => "apis/gateway.networking.k8s.io/v1",
            "podgroups" => "apis/scheduling.volcano.sh/v1beta1",
            _ => "api/v1",
        };
        format!("/{group}/namespaces/{}/{object}", self.namespace)
    }

    pub fn get(&self, object: &str) -> Option<Value> {
        self.kube.get(&self.path(object))
    }

    pub fn list(&self, plural: &str) -> Vec<Value> {
        self.kube.list(&self.path(plural))
    }

    #[track_caller]
    pub fn create(&self, object: &Value) -> Value {
        self.kube.create(&collection_of(object, &self.namespace), object)
    }

    /// The nth driver of the namespace, whoever made it.
    #[track_caller]
    pub fn driver(&self, nth: usize) -> Pod {
        Pod::new(&self.kube, until("the driver exists", || self.ledger.drivers().into_iter().nth(nth)))
    }

    pub fn driver_count(&self) -> usize {
        self.ledger.drivers().len()
    }

    /// Asserts that a job had two drivers at once, and forgets it. This is for tests that cause that on purpose.
    pub fn forgive_overlap(&self) {
        self.ledger.drivers();
        assert!(!self.ledger.take_overlaps().is_empty(), "no overlap was seen");
    }
}

impl Drop for Scenario<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.ledger.take_overlaps(), [""; 0], "these jobs had two drivers at once");
        } else if let Some(operator) = self.operator.get_mut() {
            eprintln!("The operator's log ends:\n{}", operator.process.log_tail());
        }
    }
}
