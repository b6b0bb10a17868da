//! Follows a driver to its end.

use std::time::{Duration, Instant};

use firesteel_lifecycle::{Driver, Ending, Evidence, Judgement, StopEvents};
use firesteel_objects::Pod;
use firesteel_objects::keys::CONTAINER_ANNOTATION;
use firesteel_objects::resource::POD;
use futures::StreamExt;
use jiff::SignedDuration;
use serde_json::value::RawValue;

use crate::backoff::with_retries;
use crate::client::Client;
use crate::error::{ApiError, Class};
use crate::path::Path;
use crate::watch::{Watch, WatchEvent};

/// How long the API server may stay unreachable before we give up.
const LONGEST_OUTAGE: Duration = Duration::from_secs(15 * 60);
/// How long the API server may keep refusing the watch before we give up.
const LONGEST_DENIAL: Duration = Duration::from_secs(30);

/// What happens while a driver is followed.
pub enum Progress<'a> {
    /// The pod's status has changed.
    Changed(&'a Pod),
    /// The report interval has passed. This is the pod as it was last seen.
    Tick(&'a Pod),
    /// The pod cannot start, for this reason.
    Blocked(&'a str),
    Warning(String),
}

/// Returns the pod as it was last seen, and how it ended. `container` is the one that runs Spark.
pub async fn follow(
    client: &Client,
    created: &Pod,
    container: &str,
    report_interval: Duration,
    report: impl Fn(Progress),
) -> Result<(Pod, Ending), ApiError> {
    let metadata = &created.metadata;
    let path = Path::collection(POD, Some(&metadata.namespace)).named(&metadata.name);
    // A watch from the created pod's version replays whatever happened before the watch opened.
    let watch = Watch::new(client.clone(), path, client.deadline, |pod: Pod| pod).starting_after(metadata.version());
    let mut events = std::pin::pin!(watch.into_stream());
    let mut reports = tokio::time::interval(report_interval);
    reports.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let (mut pod, mut driver) = (created.clone(), observe(created, container));
    let (mut out_of_touch, mut denied_since) = (None, None);
    let (mut is_gone, mut ended_since) = (false, None);
    loop {
        if is_gone && !driver.has_ended() {
            driver.evidence = Some(Box::new(Evidence::of_missing_pod(driver.interruption.as_ref())));
        }
        let mut pause = Duration::MAX;
        if let Some(evidence) = &driver.evidence {
            let known_for = ended_since.get_or_insert_with(Instant::now).elapsed();
            match judge(client, &metadata.namespace, &driver, evidence, known_for, &report).await {
                Ok(ending) => return Ok((pod, ending)),
                Err(wait) => pause = wait,
            }
        }
        let event = tokio::select! {
            // Once the pod is gone, any event for its name is about another pod.
            Some(event) = events.next(), if !is_gone => event,
            () = tokio::time::sleep(pause) => continue,
            _ = reports.tick() => {
                report(Progress::Tick(&pod));
                continue;
            }
        };
        let seen;
        (seen, is_gone) = match event {
            WatchEvent::Interrupted(error) => {
                let since = *out_of_touch.get_or_insert_with(|| {
                    report(Progress::Warning(format!("lost sight of the driver ({error}); trying again")));
                    Instant::now()
                });
                // A server that is starting may deny what it will soon allow.
                let is_denial = !matches!(error.class, Class::Transient | Class::Expired);
                denied_since = is_denial.then(|| denied_since.unwrap_or_else(Instant::now));
                if since.elapsed() > LONGEST_OUTAGE
                    || denied_since.is_some_and(|since| since.elapsed() > LONGEST_DENIAL)
                {
                    return Err(error);
                }
                continue;
            }
            WatchEvent::Current { .. } => (None, false),
            WatchEvent::Changed(seen) => (Some(seen), false),
            WatchEvent::Deleted(seen) => (Some(seen), true),
            WatchEvent::Listed { objects, .. } => {
                let same_pod = objects.into_iter().find(|listed| listed.metadata.uid == metadata.uid);
                let is_gone = same_pod.is_none();
                (same_pod, is_gone)
            }
        };
        (out_of_touch, denied_since) = (None, None);
        if let Some(seen) = seen {
            let earlier = std::mem::replace(&mut driver, observe(&seen, container));
            driver.remember(&earlier);
            if seen.raw_status.as_deref().map(RawValue::get) != pod.raw_status.as_deref().map(RawValue::get) {
                report(Progress::Changed(&seen));
            }
            if let Some(note) = driver.obstacle.as_ref().filter(|_| driver.obstacle != earlier.obstacle) {
                report(Progress::Blocked(&note.text));
            }
            pod = seen;
        }
    }
}

fn observe(pod: &Pod, container: &str) -> Driver {
    let mut pod = pod.clone();
    pod.metadata.annotations.insert(CONTAINER_ANNOTATION.to_owned(), container.to_owned());
    Driver::observe(&pod, |_| false)
}

/// Returns how the driver ended, or as `Err` how much longer to wait for the kubelet.
async fn judge(
    client: &Client,
    namespace: &str,
    driver: &Driver,
    evidence: &Evidence,
    known_for: Duration,
    report: &impl Fn(Progress),
) -> Result<Ending, Duration> {
    let (seen, mut events) = (Vec::from_iter(&driver.interruption), None);
    loop {
        match evidence.judge(&seen, known_for.try_into().unwrap_or(SignedDuration::MAX), events) {
            Judgement::Ended(ending) => return Ok(ending),
            Judgement::Wait(wait) => return Err(wait.unsigned_abs().saturating_sub(known_for)),
            Judgement::ReadEvents => {
                let read = with_retries(async || client.stop_events(namespace, &driver.uid, evidence).await).await;
                // Spark's own spark-submit needs no permission to read events, so many of its users have none.
                events = Some(read.unwrap_or_else(|error| {
                    report(Progress::Warning(format!(
                        "cannot read the driver's events, to see who stopped it: {error}"
                    )));
                    StopEvents::NoneLeft
                }));
            }
        }
    }
}
