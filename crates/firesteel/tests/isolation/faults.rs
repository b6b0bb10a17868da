//! A fault of ours in one job's pass. No manifest is known to cause one, so the operator runs in this process,
//! with a kind that misbehaves on request.

use std::collections::HashMap;
use std::sync::{Condvar, LazyLock, Mutex};
use std::time::{Duration, Instant};

use firesteel_api::apache::APPLICATION;
use firesteel_api::measure::InheritedMetrics;
use firesteel_api::{
    ApplicationApi, Context, Form, JobApi, JobEvent, JobObject, Launch, LaunchSettings, NextAttempt, StatusFormat,
};
use firesteel_client::Client;
use firesteel_lifecycle::{Record, Refusal};
use firesteel_objects::{Findings, RawObject, Selector};
use firesteel_operator::lease::Election;
use firesteel_operator::selection::Selection;
use firesteel_operator::{Settings, metrics};
use firesteel_testbed::{Scenario, http_get, until};
use serde_json::{Value, json};
use tokio::runtime::Builder;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::common::{GOOD_RUN, scenario_without_operator};

/// By the step and the job's name, with how often each has struck.
static FAULTS: LazyLock<Mutex<HashMap<(Step, String), usize>>> = LazyLock::new(Mutex::default);
static FIXED: Condvar = Condvar::new();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Read,
    Prepare,
    Store,
}

/// A job whose name starts with `slow` hangs at the step, and any other panics, until this is dropped.
struct Fault((Step, String));

impl Fault {
    fn at(step: Step, name: &str) -> Self {
        FAULTS.lock().unwrap().insert((step, name.to_owned()), 0);
        Self((step, name.to_owned()))
    }

    fn strikes(&self) -> usize {
        FAULTS.lock().unwrap()[&self.0]
    }

    fn await_strike(&self) {
        until("the fault has struck", || (self.strikes() > 0).then_some(()));
    }
}

impl Drop for Fault {
    fn drop(&mut self) {
        FAULTS.lock().unwrap().remove(&self.0);
        FIXED.notify_all();
    }
}

fn pass(step: Step, name: &str) {
    let (mut faults, key) = (FAULTS.lock().unwrap(), (step, name.to_owned()));
    let Some(strikes) = faults.get_mut(&key) else { return };
    *strikes += 1;
    drop(FIXED.wait_while(faults, |faults| name.starts_with("slow") && faults.contains_key(&key)));
    assert!(name.starts_with("slow"), "a fault on request");
}

struct Faulty;

static FAULTY: LazyLock<JobApi> = LazyLock::new(|| JobApi { read, form: Form::Application(&Faulty), ..APPLICATION });

fn read(object: RawObject, settings: &LaunchSettings) -> JobObject {
    pass(Step::Read, &object.metadata.name);
    APPLICATION.read(object, settings)
}

fn real() -> &'static dyn ApplicationApi {
    APPLICATION.application().unwrap()
}

impl ApplicationApi for Faulty {
    fn launch(
        &self,
        context: Context,
        attempt: NextAttempt,
        review: &mut firesteel_api::Review,
        findings: &mut Findings,
    ) -> Result<Launch, Refusal> {
        pass(Step::Prepare, context.object.name());
        real().launch(context, attempt, review, findings)
    }

    fn reruns_on_edit(&self) -> bool {
        real().reruns_on_edit()
    }

    fn inherited_metrics(&self) -> Option<&'static dyn InheritedMetrics> {
        real().inherited_metrics()
    }
}

impl StatusFormat for Faulty {
    fn statuses<'a>(&self, job: &'a JobObject, record: &'a Record) -> Box<dyn Iterator<Item = Value> + Send + 'a> {
        pass(Step::Store, job.name());
        real().statuses(job, record)
    }

    fn state_name(&self, record: &Record) -> &'static str {
        real().state_name(record)
    }

    fn events(&self, before: Option<&Record>, record: &Record) -> Vec<JobEvent> {
        real().events(before, record)
    }
}

/// Serves the scenarios' namespaces, with a Lease in the first, until the guard is dropped. Also returns the probes' port.
fn start_operator(scenarios: &[&Scenario]) -> (DropGuard, u16) {
    let namespaces = Vec::from_iter(scenarios.iter().map(|scenario| scenario.namespace.clone()));
    let settings = Settings {
        profiles: None,
        wants_event: std::sync::Arc::new(|_| true),
        archive: None,
        kinds: vec![&FAULTY],
        election: Some(Election {
            namespace: namespaces[0].clone(),
            name: "lease".to_owned(),
            identity: "test".to_owned(),
            lease_duration: Duration::from_secs(90),
            renew_deadline: Duration::from_secs(60),
            retry_period: Duration::from_millis(200),
        }),
        selection: Selection {
            namespaces: tokio::sync::watch::channel(Some(namespaces)).1,
            namespace_selector: Selector::default(),
            job_selector: Selector::default(),
            instance: "test".to_owned(),
            sweeps_at_start: false,
        },
        watch_timeout: Duration::from_secs(30),
        metrics: metrics::Settings {
            are_served: true,
            path: "/metrics".to_owned(),
            prefix: String::new(),
            labels: Vec::new(),
        },
        launch: LaunchSettings::default(),
    };
    let (config, stop) = (kube::Config::new(scenarios[0].proxy.url.parse().unwrap()), CancellationToken::new());
    let steady = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let listener = steady.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let (port, guard) = (listener.local_addr().unwrap().port(), stop.clone().drop_guard());
    std::thread::spawn(move || {
        Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let client = Client::connect(config, Duration::from_secs(60)).await.unwrap();
            firesteel_operator::run(client, settings, steady.handle(), vec![listener], stop).await.unwrap();
        });
    });
    (guard, port)
}

fn run_a_job(scenario: &Scenario, name: &str) {
    let job = scenario.apply(name, json!({}));
    job.running_driver(0).exit(0);
    job.ends_with_history(GOOD_RUN);
}

#[test]
fn a_preparation_that_hangs_holds_up_no_result_and_no_other_namespace() {
    let (scenario, other) = (scenario_without_operator(), scenario_without_operator());
    let _operator = start_operator(&[&scenario, &other]);
    let early = scenario.apply("early", json!({}));
    let driver = early.running_driver(0);
    let fault = Fault::at(Step::Prepare, "slow-to-prepare");
    let slow = scenario.apply("slow-to-prepare", json!({}));
    fault.await_strike();

    driver.exit(0);
    early.ends_with_history(GOOD_RUN);
    run_a_job(&other, "other");
    drop(fault);
    slow.driver(0);
}

#[test]
fn nothing_that_a_pass_does_holds_up_the_lease_or_the_probes() {
    let scenario = scenario_without_operator();
    let (_operator, port) = start_operator(&[&scenario]);
    let fault = Fault::at(Step::Store, "slow-to-store");
    scenario.apply("slow-to-store", json!({}));
    fault.await_strike();
    scenario.proxy.await_more(3, |call| call.is("PUT", "leases"));
    assert_eq!(["/healthz", "/readyz"].map(|path| http_get(port, path).unwrap().0), [200; 2]);
}

#[test]
fn a_panic_stalls_its_job_alone_with_a_warning_and_a_back_off_and_changes_no_outcome() {
    let scenario = scenario_without_operator();
    let _operator = start_operator(&[&scenario]);
    let [storing, reading] = ["storing", "reading"].map(|name| scenario.apply(name, json!({})));
    let drivers = [&storing, &reading].map(|job| job.running_driver(0));
    let start = Instant::now();
    let faults = [(Step::Prepare, "preparing"), (Step::Store, "storing"), (Step::Read, "reading")]
        .map(|(step, name)| Fault::at(step, name));
    let preparing = scenario.apply("preparing", json!({}));
    drivers.iter().for_each(|driver| _ = driver.exit(0));
    for job in [&preparing, &storing, &reading] {
        assert_eq!(job.event("InternalError")["type"], "Warning");
        (0..30).for_each(|number| job.patch(json!({"metadata": {"labels": {"news": number.to_string()}}})));
    }
    run_a_job(&scenario, "healthy");
    // A slow machine only allows more tries.
    assert!(faults[..2].iter().all(|fault| fault.strikes() as u64 <= 2 + start.elapsed().as_secs()));
    assert_eq!(storing.state(), "RunningHealthy");

    drop(faults);
    preparing.running_driver(0).exit(0);
    [preparing, storing, reading].iter().for_each(|job| job.ends_with_history(GOOD_RUN));
}
