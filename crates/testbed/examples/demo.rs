//! Runs Spark's `pi.py` through the operator, then explains a failed job that no longer exists, and leaves nothing behind.

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use firesteel_testbed::{Kube, Node, Operator, Pod, Scratch, is_root, poll, stdout_of};
use http::Method;
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

const CRD: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/sparkapplications.spark.apache.org";
/// Enough for a cluster that must first pull Spark's image.
const PATIENCE: Duration = Duration::from_secs(900);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Runs Spark's pi.py and a job that fails, on a throwaway cluster or on one of yours.
#[derive(Parser)]
#[command(name = "scripts/demo", bin_name = "scripts/demo")]
struct Arguments {
    /// Use this context of your kubeconfig, in a namespace of its own. Needs no root
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The firesteel binary to run
    #[arg(long, value_name = "FILE", env = "FIRESTEEL_BINARY", hide_env = true)]
    binary: PathBuf,
}

struct Demo {
    arguments: Arguments,
    started: Instant,
    namespace: String,
}

fn main() -> ExitCode {
    let namespace = format!("firesteel-demo-{:04x}", fastrand::u16(..));
    let demo = Demo { arguments: Arguments::parse(), started: Instant::now(), namespace };
    let result = catch_interrupts().and_then(|_runtime| demo.run());
    match result {
        _ if INTERRUPTED.load(Ordering::Relaxed) => ExitCode::from(130),
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// The first signal asks for the clean-up; a second ends us at once.
fn catch_interrupts() -> Result<tokio::runtime::Runtime> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let mut signals = runtime.block_on(async { signal(kind) })?;
        runtime.spawn(async move {
            while signals.recv().await.is_some() && !INTERRUPTED.swap(true, Ordering::Relaxed) {
                eprintln!("\nInterrupted; cleaning up.");
            }
            std::process::exit(130);
        });
    }
    Ok(runtime)
}

fn archive_in(scratch: &Scratch) -> PathBuf {
    scratch.path().join("archive")
}

fn check_interrupt() -> Result<()> {
    ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

impl Demo {
    fn say(&self, message: &str) {
        println!("[{:>4} s] {message}", self.started.elapsed().as_secs());
    }

    fn run(&self) -> Result<()> {
        let mut firesteel = Command::new(&self.arguments.binary);
        let crds = stdout_of(Command::new(&self.arguments.binary).arg("crds"), "")?;
        if let Some(context) = &self.arguments.context {
            firesteel.args(["--context", context]);
            return self.run_on_users_cluster(context, firesteel, &crds);
        }
        ensure!(
            is_root(),
            "the throwaway cluster needs root; run `sudo -E env \"PATH=$PATH\" scripts/demo`, or pass --context NAME"
        );
        self.say("Preparing a one-node Kubernetes; the first run downloads it and builds a Spark image");
        let node = Node::start(&crds, &["4.2.0"], |step| self.say(step))?;
        firesteel.env("KUBECONFIG", node.control_plane.operator_kubeconfig());
        let scratch = Scratch::new()?;
        let result = self
            .start_operator(firesteel, &scratch)
            .and_then(|_operator| self.run_jobs(&node.control_plane.kube, &scratch));
        self.say("Removing the cluster");
        result
    }

    fn run_on_users_cluster(&self, context: &str, firesteel: Command, crds: &str) -> Result<()> {
        let advice = || format!("cannot use context {context}; check it with `kubectl --context {context} get nodes`");
        let kube = Kube::connect(None, Some(context)).with_context(advice)?;
        let lacks_crd = kube.call(Method::GET, CRD, None).with_context(advice)?.is_none();
        if lacks_crd {
            self.say("Installing the CRD, for as long as the demo runs");
            // The cluster may have some of the others, and the demo needs none of them.
            let all = serde_saphyr::from_multiple::<serde_json::Value>(crds)?;
            let needed = all.iter().find(|crd| CRD.rsplit('/').next() == crd["metadata"]["name"].as_str());
            kube.install_crds(&needed.context("the binary prints no CRD for applications")?.to_string())?;
        }
        let scratch = Scratch::new()?;
        // The operator outlasts the namespace, since it must let the driver go.
        let operator = self.start_operator(firesteel, &scratch);
        let result = operator
            .as_ref()
            .map_err(|error| anyhow::anyhow!("{error:#}"))
            .and_then(|_| self.run_jobs(&kube, &scratch));

        self.say(&format!("Deleting namespace {}", self.namespace));
        let namespace = format!("/api/v1/namespaces/{}", self.namespace);
        kube.call(Method::DELETE, &namespace, Some(&json!({})))?;
        let is_gone =
            poll(Duration::from_secs(180), || kube.call(Method::GET, &namespace, None).ok()?.is_none().then_some(()));
        is_gone.with_context(|| format!("namespace {} is still being deleted", self.namespace))?;
        if lacks_crd && kube.list("/apis/spark.apache.org/v1/sparkapplications").is_empty() {
            kube.call(Method::DELETE, CRD, Some(&json!({})))?;
        }
        result
    }

    fn start_operator(&self, firesteel: Command, scratch: &Scratch) -> Result<Operator> {
        check_interrupt()?;
        self.say("Starting the operator, with a folder as its archive");
        let flags =
            [format!("--namespaces={}", self.namespace), format!("--archive={}", archive_in(scratch).display())];
        let operator = Operator::start(firesteel, &flags, &scratch.path().join("operator.log"))?;
        operator.await_ready()?;
        Ok(operator)
    }

    fn run_jobs(&self, kube: &Kube, scratch: &Scratch) -> Result<()> {
        self.run_pi(kube)?;
        self.run_failure(kube, scratch)
    }

    fn run_failure(&self, kube: &Kube, scratch: &Scratch) -> Result<()> {
        let namespace = &self.namespace;
        self.say("Applying examples/short-lived.yaml, which fails and is deleted at once by its time to live");
        kube.create_all(namespace, include_str!("../../../examples/short-lived.yaml"))?;
        let path = format!("/apis/spark.apache.org/v1/namespaces/{namespace}/sparkapplications/prices");
        let is_gone =
            || Ok(check_interrupt().and_then(|()| kube.call(Method::GET, &path, None))?.is_none().then_some(()));
        poll(PATIENCE, || -> Option<Result<()>> { Result::transpose(is_gone()) })
            .context("the job did not end in time")??;
        self.say("The job and its pod no longer exist. From the archive alone:");
        let mut why = Command::new(&self.arguments.binary);
        why.env_clear().env("HOME", scratch.path()).env("FIRESTEEL_ARCHIVE", archive_in(scratch));
        println!("\n$ firesteel why prices\n{}", stdout_of(why.args(["why", "prices", "-n", namespace]), "")?);
        Ok(())
    }

    fn run_pi(&self, kube: &Kube) -> Result<()> {
        let namespace = &self.namespace;
        self.say(&format!("Applying examples/pi.yaml in namespace {namespace}"));
        kube.create_namespace(namespace)?;
        kube.create_all(namespace, include_str!("../../../examples/pi.yaml"))?;
        let outcome = self.follow(kube)?;
        let driver = kube.call(Method::GET, &format!("/api/v1/namespaces/{namespace}/pods/pi-0-driver"), None)?;
        let log = driver.map(|driver| Pod::new(kube, driver).log()).unwrap_or_default();
        match log.lines().find(|line| line.starts_with("Pi is roughly")) {
            Some(result) if outcome == "Succeeded" => self.say(&format!("From the driver's log: {result}")),
            _ => bail!("the job ended as {outcome}. The driver's log:\n{log}"),
        }
        Ok(())
    }

    /// Shows each state as it comes, and returns the outcome.
    fn follow(&self, kube: &Kube) -> Result<String> {
        let path = format!("/apis/spark.apache.org/v1/namespaces/{}/sparkapplications/pi", self.namespace);
        let (mut states, mut last_note) = (Vec::<String>::new(), String::new());
        let mut look = || -> Result<Option<String>> {
            check_interrupt()?;
            let status = kube.call(Method::GET, &path, None)?.context("the application was deleted")?["status"].take();
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            while let Some(entry) = status["stateTransitionHistory"].get(states.len().to_string()) {
                let (state, message) = (text(&entry["currentStateSummary"]), text(&entry["message"]));
                self.say(&format!("  {state}: {}", message.lines().next().unwrap_or_default()));
                states.push(state);
            }
            let message = text(&status["currentState"]["message"]);
            if let Some(note) = message.lines().find(|line| line.starts_with("Note: ") && *line != last_note) {
                self.say(&format!("    {note}"));
                last_note = note.to_owned();
            }
            Ok(match &states[..] {
                [.., outcome, last] if last == "TerminatedWithoutReleaseResources" => Some(outcome.clone()),
                _ => None,
            })
        };
        poll(PATIENCE, || look().transpose()).context("the job did not end in time")?
    }
}
