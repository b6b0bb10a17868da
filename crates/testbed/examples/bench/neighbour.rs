//! A hostile tenant in another namespace: what its objects cost, one at a time and in crowds.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use firesteel_testbed::bulky::{self, Bulky};
use firesteel_testbed::{collection_of, poll};
use http::Method;
use serde_json::Value;

use crate::Options;
use crate::api::Api;
use crate::report::{self, Results, percentile};
use crate::stage::{EVENTUALLY, Running, Stage, names, text};

const HOSTILE: &str = "hostile";
/// Besides the worst that are known.
const SEEDS: usize = 40;
const CROWD: usize = 50;
const STORED: usize = 300;
const USUAL_SAMPLES: usize = 30;
/// Of the objects in a crowd, so that all of them fit in etcd's default quota with their old versions.
const SMALLEST_IN_CROWD: usize = 700 << 10;

fn objects_of(api: Api, options: &Options) -> Vec<Bulky> {
    let seeded = (0..options.size(SEEDS) as u64).map(bulky::generate);
    let is_of_api =
        |one: &Bulky| text(&one.object["apiVersion"]).starts_with("spark.apache.org") == (api == Api::Apache);
    bulky::worst().into_iter().chain(seeded).filter(is_of_api).collect()
}

fn create(stage: &Stage, namespace: &str, object: &Value) -> Result<()> {
    let (code, answer) = stage.plane.kube.send(Method::POST, &collection_of(object, namespace), Some(object))?;
    ensure!(code == 201, "an object was refused: {}", &answer[..answer.len().min(500)]);
    Ok(())
}

/// Returns once the operator has used no CPU and nobody has written for two seconds.
fn await_rest(stage: &Stage, operator: &Running) {
    let mut before = -1.0;
    while std::mem::replace(&mut before, operator.cpu_millis()) != before {
        stage.await_quiet();
    }
}

fn has_backlog(operator: &Running) -> bool {
    operator.metric("firesteel_queue_depth").is_some_and(|depth| depth > 0.0)
}

/// A crowd never comes to rest, since servers whose pod is refused are tried again every 20 s. So this returns
/// once the backlog has reached no new high or low for that long.
fn await_turns(operator: &Running) {
    let (mut longest, mut shortest, mut since) = (0.0, 0.0, Instant::now());
    while since.elapsed() < Duration::from_secs(20) {
        let depth = operator.metric("firesteel_queue_depth").unwrap_or_default();
        if depth > longest || depth < shortest {
            (longest, shortest, since) = (depth.max(longest), depth, Instant::now());
        }
        std::thread::sleep(Duration::from_millis(500));
    }
}

/// Each object has a namespace and a fresh operator to itself, from its creation until nothing more happens.
pub fn one_at_a_time(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let stage = Stage::new(options, &[])?;
    let (mut cpu, mut memory) = (0.0_f64, 0.0_f64);
    for (number, one) in objects_of(api, options).iter().enumerate() {
        let namespace = format!("{HOSTILE}-{number}");
        stage.plane.kube.create_namespace(&namespace)?;
        let operator = stage.start_with(options, &["--namespaces", &namespace])?;
        operator.await_ready();
        let before = (operator.cpu_millis(), operator.process.resident_mebibytes());
        create(&stage, &namespace, &one.object)?;
        await_rest(&stage, &operator);
        let cost = ((operator.cpu_millis() - before.0) / 1000.0, operator.process.peak_mebibytes() - before.1);
        eprintln!("{:.2} s, {:.0} MiB: {}", cost.0, cost.1, one.story);
        (cpu, memory) = (cpu.max(cost.0), memory.max(cost.1));
    }
    results.add_ours(report::HOSTILE_CPU, api, cpu);
    results.add_ours(report::HOSTILE_MEMORY, api, memory);
    Ok(())
}

/// The objects of a crowd arrive while no operator runs, so that it meets all of them at once.
pub fn in_crowds(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let stage = Stage::new(options, &[api])?;
    stage.plane.kube.create_namespace(HOSTILE)?;
    let mut large = objects_of(api, options);
    large.retain(|one| one.object.to_string().len() >= SMALLEST_IN_CROWD);
    let store = |numbers: std::ops::Range<usize>| {
        numbers.into_iter().try_for_each(|number| create(&stage, HOSTILE, &large[number % large.len()].copy(number)))
    };
    let time_to_driver = |job: &String| {
        std::thread::sleep(Duration::from_millis(100));
        let start = Instant::now();
        stage.submit(api, job);
        stage.driver(job);
        (stage.of(job).driver_at.unwrap_or(start) - start).as_secs_f64() * 1000.0
    };
    let start = || -> Result<Running> {
        let operator = stage.start_with(options, &["--leader-elect", "--leader-election-lock-namespace=default"])?;
        let leads = || operator.metric("firesteel_leader").is_some_and(|gauge| gauge > 0.0).then_some(());
        ensure!(poll(EVENTUALLY, leads).is_some(), "it does not lead");
        operator.await_ready();
        Ok(operator)
    };

    let operator = start()?;
    let usual = percentile(&Vec::from_iter(names("usual", USUAL_SAMPLES).iter().map(time_to_driver)), 0.5);
    operator.stop();
    store(0..options.size(CROWD))?;
    let operator = start()?;
    // Jobs are sent for as long as some of the crowd still wait for their turn.
    let mut beside = Vec::new();
    while beside.is_empty() || has_backlog(&operator) {
        beside.push(time_to_driver(&format!("beside-{}", beside.len())));
    }
    eprintln!("{} jobs beside the crowd; usually {usual:.1} ms", beside.len());
    results.add_ours(report::BESIDE_LATENCY, api, percentile(&beside, 0.5) / usual);
    results.add_ours(report::BESIDE_WORST, api, percentile(&beside, 1.0));

    store(options.size(CROWD)..options.size(STORED))?;
    await_turns(&operator);
    let leases_lost = |operator: &Running| operator.process.log().matches("the lease is lost").count() as f64;
    let (peak, lost) = (operator.process.peak_mebibytes(), leases_lost(&operator));
    operator.stop();
    let operator = start()?;
    await_turns(&operator);
    results.add_ours(report::STORED_MEMORY, api, peak.max(operator.process.peak_mebibytes()));
    results.add_ours(report::LEASES_LOST, api, lost + leases_lost(&operator));
    Ok(())
}
