//! What a job costs: in CPU, in requests, and in status writes while its executors churn.

use std::time::{Duration, Instant};

use anyhow::Result;
use firesteel_testbed::{Call, Container, Proxy, kubeconfig};
use serde_json::json;

use crate::Options;
use crate::api::Api;
use crate::report::{self, Results};
use crate::stage::{Contender, NAMESPACE, PODS, Stage, in_parallel, names, report};

const JOBS: usize = 1000;
const UNRELATED: usize = 1000;
const UNRELATED_BYTES: usize = 20 << 10;
const EXECUTORS: usize = 5000;
const EXECUTORS_AT_ONCE: usize = 250;
const REST: Duration = Duration::from_secs(5);

pub fn of_whole_jobs(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let stage = Stage::new(options, &[api])?;
    let operator = stage.start(options, &Contender::ours())?;
    let cpu_for = |jobs: &[String]| {
        let before = operator.cpu_millis();
        stage.run_jobs(api, jobs);
        stage.finish_jobs(jobs);
        stage.await_quiet();
        operator.cpu_millis() - before
    };
    cpu_for(&names("first", 1));
    let (few, many) = (names("few", options.size(JOBS / 10)), names("many", options.size(JOBS)));
    let (for_few, for_many) = (cpu_for(&few), cpu_for(&many));
    results.add_ours(report::JOB_CPU, api, for_many / many.len() as f64);
    results.add_ours(report::GROWTH, api, for_many / for_few);

    let (cpu, memory) = (operator.cpu_millis(), operator.process.resident_mebibytes());
    in_parallel(&names("unrelated", options.size(UNRELATED)), |name| {
        let (metadata, kube) = (json!({"name": name}), &stage.plane.kube);
        kube.create(PODS, &json!({"metadata": metadata, "spec": {"containers": [{"name": "a", "image": "a"}]}}));
        let config_map = json!({"metadata": metadata, "data": {"a": "a".repeat(UNRELATED_BYTES)}});
        kube.create(&format!("/api/v1/namespaces/{NAMESPACE}/configmaps"), &config_map);
    });
    results.add_ours(report::UNRELATED_CPU, api, operator.cpu_millis() - cpu);
    results.add_ours(report::UNRELATED_MEMORY, api, (operator.process.resident_mebibytes() - memory).max(0.0));
    Ok(())
}

pub fn in_requests(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let stage = Stage::new(options, &[api])?;
    let (proxy, file) = (Proxy::start(&stage.plane.kube), stage.plane.file("kubeconfig-proxy"));
    std::fs::write(&file, kubeconfig(json!({"server": proxy.url}), json!({})))?;
    let operator = stage.start_through(options, &Contender::ours(), &file)?;
    operator.await_ready();
    let counted = |call: &Call| !call.is_watch() && call.resource() != "events";
    let at_rest = || {
        stage.await_quiet();
        let before = proxy.count(|call| !call.is_watch());
        std::thread::sleep(REST);
        proxy.count(|call| !call.is_watch()) - before
    };
    let (first, job) = (proxy.calls().len(), names("job", 1));
    stage.run_jobs(api, &job);
    let while_running = at_rest();
    // Spark removes its executors before it ends. Otherwise the operator would, some seconds later.
    stage.plane.kube.delete(&format!("{PODS}?labelSelector=spark-role%3Dexecutor&gracePeriodSeconds=0"));
    stage.finish_jobs(&job);
    results.add_ours(report::AT_REST, api, (while_running + at_rest()) as f64);

    let calls = Vec::from_iter(proxy.calls().into_iter().skip(first).filter(counted));
    let count = |method: &str| calls.iter().filter(|call| call.method == method).count() as f64;
    let changes = stage.of(&job[0]).status_changes.len() as f64;
    let allowances = [("DELETE", count("POST")), ("PATCH", 1.0), ("PUT", changes), ("GET", 1.0)];
    let made: std::collections::HashSet<_> =
        calls.iter().filter(|call| call.method == "DELETE").map(|call| &call.path).collect();
    let beyond = allowances.map(|(method, allowed)| (count(method) - allowed).max(0.0)).iter().sum::<f64>();
    results.add_ours(report::REQUESTS, api, calls.len() as f64);
    results.add_ours(report::EXTRA_REQUESTS, api, beyond + count("DELETE") - made.len() as f64);
    Ok(())
}

pub fn of_churn(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let stage = Stage::new(options, &[api])?;
    let _operator = stage.start(options, &Contender::ours())?;
    let job = names("job", 1);
    stage.run_jobs(api, &job);
    stage.await_quiet();
    let (driver, start, alive) =
        (stage.driver(&job[0]), Instant::now(), std::sync::Mutex::new(std::collections::VecDeque::new()));
    in_parallel(&Vec::from_iter(2..options.size(EXECUTORS) + 2), |number| {
        let executor = driver.add_executor(*number);
        report(&executor, Container::Running);
        let oldest = {
            let mut alive = alive.lock().unwrap();
            alive.push_back(executor);
            (alive.len() > EXECUTORS_AT_ONCE).then(|| alive.pop_front()).flatten()
        };
        if let Some(oldest) = oldest {
            oldest.delete();
        }
    });
    let writes = stage.of(&job[0]).status_changes.iter().filter(|at| **at >= start).count();
    results.add_ours(report::CHURN, api, writes as f64 / start.elapsed().as_secs_f64());
    Ok(())
}
