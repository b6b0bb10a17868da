//! Follows a driver to its end.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use firesteel_api::launch::POD;
use firesteel_lifecycle::pod::{CONTAINER_ANNOTATION, Pod};
use firesteel_lifecycle::{Driver, Ending, Evidence, Judgement, StopEvents, words};
use firesteel_operator::cluster::{Class, Cluster, Path, Watch, WatchEvent};
use firesteel_spark::json::text;
use futures::StreamExt;
use jiff::SignedDuration;
use serde_json::Value;

use super::client::Options;
use super::create::with_retries;
use super::report::Job;
use crate::output::tell;

/// How long the API server may stay out of reach, or keep saying no, before we give up.
const LONGEST_OUTAGE: Duration = Duration::from_secs(15 * 60);
const LONGEST_DENIAL: Duration = Duration::from_secs(30);

/// Returns whether the job succeeded.
pub async fn until_end(cluster: &Cluster, options: &Options, job: &Job, created: &Value) -> Result<bool> {
    let metadata = &created["metadata"];
    let path = Path::collection(POD, Some(text(&metadata["namespace"]))).named(text(&metadata["name"]));
    // Starting from the create replays whatever happened before the watch opens.
    let watch = Watch::new(cluster.clone(), path, options.request_timeout, |pod: Value| pod)
        .starting_after(text(&metadata["resourceVersion"]).parse().unwrap_or_default());
    let events = futures::stream::unfold(watch, async |mut watch| Some((watch.next().await, watch)));
    let mut events = std::pin::pin!(events);
    let mut reports = tokio::time::interval(options.report_interval);
    reports.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let (mut pod, mut driver) = (created.clone(), read(created, job));
    let (mut out_of_touch, mut denied_since) = (None, None);
    let (mut is_gone, mut ended_since) = (false, None);
    loop {
        if is_gone && !driver.has_ended() {
            driver.evidence = Some(Box::new(Evidence::of_missing_pod(driver.interruption.as_ref())));
        }
        let mut pause = Duration::MAX;
        if let Some(evidence) = &driver.evidence {
            let known_for = ended_since.get_or_insert_with(Instant::now).elapsed();
            match judge(cluster, text(&metadata["namespace"]), &driver, evidence, known_for).await {
                Ok(ending) => return Ok(conclude(job, &pod, &ending)),
                Err(wait) => pause = wait,
            }
        }
        let event = tokio::select! {
            // Once the pod is gone, any news of its name is of another.
            Some(event) = events.next(), if !is_gone => event,
            () = tokio::time::sleep(pause) => continue,
            _ = reports.tick() => {
                job.phase(&pod);
                continue;
            }
        };
        let seen;
        (seen, is_gone) = match event {
            WatchEvent::Interrupted(error) => {
                let since = *out_of_touch.get_or_insert_with(|| {
                    tell(format_args!("warning: lost sight of the driver ({error}); trying again"));
                    Instant::now()
                });
                // A server that is starting may deny what it will soon allow.
                let is_denial = !matches!(error.class, Class::Passing | Class::Expired);
                denied_since = is_denial.then(|| denied_since.unwrap_or_else(Instant::now));
                if since.elapsed() > LONGEST_OUTAGE
                    || denied_since.is_some_and(|since| since.elapsed() > LONGEST_DENIAL)
                {
                    bail!(
                        "cannot follow the driver: {error}. It may still be running; see --status {}",
                        job.submission_id
                    );
                }
                continue;
            }
            WatchEvent::Current { .. } => (None, false),
            WatchEvent::Changed(seen) => (Some(seen), false),
            WatchEvent::Deleted(seen) => (Some(seen), true),
            WatchEvent::Listed { objects, .. } => {
                let same_pod = objects.into_iter().find(|listed| listed["metadata"]["uid"] == metadata["uid"]);
                let is_gone = same_pod.is_none();
                (same_pod, is_gone)
            }
        };
        (out_of_touch, denied_since) = (None, None);
        if let Some(seen) = seen {
            let earlier = std::mem::replace(&mut driver, read(&seen, job));
            driver.remember(&earlier);
            if seen["status"] != pod["status"] {
                job.state_changed(&seen);
            }
            driver.obstacle.iter().filter(|_| driver.obstacle != earlier.obstacle).for_each(|note| tell(&note.text));
            pod = seen;
        }
    }
}

fn read(pod: &Value, job: &Job) -> Driver {
    let mut pod: Pod = serde_json::from_str(&pod.to_string()).unwrap_or_default();
    pod.metadata.annotations.insert(CONTAINER_ANNOTATION.to_owned(), job.container.clone());
    pod.to_driver(|_| false)
}

/// The ending, or else how much longer to wait for the kubelet.
async fn judge(
    cluster: &Cluster,
    namespace: &str,
    driver: &Driver,
    evidence: &Evidence,
    known_for: Duration,
) -> Result<Ending, Duration> {
    let (seen, mut events) = (Vec::from_iter(&driver.interruption), None);
    loop {
        match evidence.judge(&seen, known_for.try_into().unwrap_or(SignedDuration::MAX), events) {
            Judgement::Ended(ending) => return Ok(ending),
            Judgement::Wait(wait) => return Err(wait.unsigned_abs().saturating_sub(known_for)),
            Judgement::ReadEvents => {
                let read = with_retries(async || cluster.stop_events(namespace, &driver.uid, evidence).await).await;
                // Spark's own submitter needs no right to events, so many of its users have none.
                events = Some(read.unwrap_or_else(|error| {
                    tell(format_args!("warning: cannot read the driver's events, to see who stopped it: {error}"));
                    StopEvents::NoneLeft
                }));
            }
        }
    }
}

fn conclude(job: &Job, pod: &Value, ending: &Ending) -> bool {
    job.finished(pod);
    let words = words::ending(ending);
    match (ending.is_success(), &ending.stop) {
        (false, Some(_)) => tell(format_args!("error: Spark was stopped while it ran. {words}")),
        (false, None) => tell(format_args!("error: {words}")),
        (true, _) if ending.is_close_call => tell(format_args!("warning: {words}")),
        (true, _) => {}
    }
    ending.is_success()
}
