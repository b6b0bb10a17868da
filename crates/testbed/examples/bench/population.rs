//! Ten thousand jobs at once, and twenty thousand in turn.

use std::time::{Duration, Instant};

use anyhow::Result;
use firesteel_testbed::{Kube, collection_of};
use http::Method;
use serde_json::Value;

use crate::Options;
use crate::api::{Api, Progress};
use crate::report::{self, Results};
use crate::stage::{Contender, EVENTUALLY, NAMESPACE, PODS, Stage, in_parallel, names, text};

pub const APPLICATIONS: usize = 10_000;
const SOAK: usize = 20_000;
const SOAK_BATCH: usize = 250;
const MODEL: &str = "thejobname";

/// Fills a cluster with copies of one job that our operator has run, which is quicker than running each.
fn populate(options: &Options, api: Api, progress: Progress) -> Result<Stage> {
    populate_over(options, api, progress, &[NAMESPACE.to_owned()])
}

/// Like [`populate`], with the copies dealt out to these namespaces.
pub fn populate_over(options: &Options, api: Api, progress: Progress, namespaces: &[String]) -> Result<Stage> {
    let (mut stage, model) = (Stage::new(options, &[api])?, [MODEL.to_owned()]);
    let operator = stage.start(options, &Contender::ours())?;
    stage.run_jobs(api, &model);
    stage.await_quiet();
    if progress == Progress::Settled {
        stage.finish_jobs(&model);
        stage.await_quiet();
    }
    drop(operator);
    stage.stop_watching();
    let kube = &stage.plane.kube;
    let pods = kube.list(PODS).into_iter().map(|mut pod| {
        (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
        pod
    });
    // A driver that has ended has no executors left, and sorts before them.
    let pods = pods.filter(|pod| progress != Progress::Settled || pod["metadata"]["labels"]["spark-role"] == "driver");
    let originals = Vec::from_iter(kube.list(&api.jobs()).into_iter().chain(pods).map(|object| object.to_string()));
    namespaces.iter().filter(|name| *name != NAMESPACE).try_for_each(|name| kube.create_namespace(name))?;
    let copies =
        Vec::from_iter(names("job", options.size(APPLICATIONS) - 1).into_iter().zip(namespaces.iter().cycle()));
    in_parallel(&copies, |(name, namespace)| copy(kube, &originals, name, namespace));
    stage.await_quiet();
    Ok(stage)
}

/// The job's status names its driver's UID, so every status is written after every object.
fn copy(kube: &Kube, originals: &[String], name: &str, namespace: &str) {
    let mut renamed = vec![(MODEL.to_owned(), name.to_owned()), (format!("{NAMESPACE:?}"), format!("{namespace:?}"))];
    let adapted = |original: &str, renamed: &[(String, String)]| -> Value {
        serde_json::from_str(&renamed.iter().fold(original.to_owned(), |text, (old, new)| text.replace(old, new)))
            .unwrap()
    };
    let mut copies = Vec::new();
    for original in originals {
        let mut object = adapted(original, &renamed);
        let (uid, _) = (object["metadata"]["uid"].take(), object["metadata"]["resourceVersion"].take());
        copies.push(kube.create(&collection_of(&object, namespace), &object));
        renamed.push((text(&uid).to_owned(), text(&copies[copies.len() - 1]["metadata"]["uid"]).to_owned()));
    }
    for (original, mut copy) in originals.iter().zip(copies) {
        copy["status"] = adapted(original, &renamed)["status"].take();
        let path = format!("{}/{}/status", collection_of(&copy, namespace), text(&copy["metadata"]["name"]));
        kube.call(Method::PUT, &path, Some(&copy)).unwrap();
    }
}

/// Page by page, and without reading more of a page than its token.
fn list(kube: &Kube, path: &str) {
    let mut token = String::new();
    loop {
        let (_, page) = kube.send(Method::GET, &format!("{path}?limit=500&continue={token}"), None).unwrap();
        match page.split_once("\"continue\":\"").and_then(|(_, rest)| rest.split_once('"')) {
            Some((next, _)) if !next.is_empty() => token = next.to_owned(),
            _ => return,
        }
    }
}

pub fn restart(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let stage = populate(options, api, Progress::Settled)?;
    for _ in 0..options.runs {
        let start = Instant::now();
        std::thread::scope(|scope| {
            drop([api.jobs(), PODS.to_owned()].map(|path| {
                scope.spawn({
                    let kube = &stage.plane.kube;
                    move || list(kube, &path)
                })
            }))
        });
        let (to_list, writes, start) = (start.elapsed(), stage.writes(), Instant::now());
        let operator = stage.start(options, &Contender::ours())?;
        operator.await_ready();
        results.add_ours(report::RESTART_TIME, api, start.elapsed().as_secs_f64());
        results.add_ours(report::RESTART_RATIO, api, start.elapsed().div_duration_f64(to_list));
        std::thread::sleep(Duration::from_secs(2));
        stage.await_quiet();
        results.add_ours(report::RESTART_WRITES, api, stage.writes() - writes);
    }
    Ok(())
}

pub fn memory(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let stage = populate(options, api, Progress::Running)?;
    for _ in 0..options.runs {
        let operator = stage.start(options, &Contender::ours())?;
        operator.await_ready();
        stage.await_quiet();
        results.add_ours(report::FULL_MEMORY, api, operator.process.resident_mebibytes());
    }
    Ok(())
}

/// One operator serves the APIs in turn, and each job is deleted once it has its driver.
pub fn soak(options: &Options, apis: &[Api], results: &mut Results) -> Result<()> {
    let stage = Stage::new(options, apis)?;
    let operator = stage.start(options, &Contender::ours())?;
    let (all, mut samples) = (names("job", options.size(SOAK)), Vec::new());
    for (jobs, api) in all.chunks(options.size(SOAK_BATCH)).zip(apis.iter().cycle()) {
        in_parallel(jobs, |job| drop(stage.submit(*api, job)));
        stage.await_progress(jobs, Progress::Accepted);
        in_parallel(jobs, |job| stage.plane.kube.delete(&format!("{}/{job}", api.jobs())));
        assert!(stage.wait(jobs, EVENTUALLY, |seen| seen.driver_at.is_some() && seen.driver.is_none()), "drivers stay");
        samples.push((operator.process.anonymous_mebibytes(), operator.metric_series() as f64));
        eprintln!("{} batches: {:.1?} MiB and series", samples.len(), samples[samples.len() - 1]);
    }
    let (halfway, last) = (samples[samples.len() / 2], samples[samples.len() - 1]);
    for api in apis {
        results.add_ours(report::SOAK_MEMORY, *api, last.0);
        results.add_ours(report::SOAK_GROWTH, *api, last.0 / halfway.0);
        results.add_ours(report::SOAK_SERIES, *api, last.1 - halfway.1);
    }
    Ok(())
}
