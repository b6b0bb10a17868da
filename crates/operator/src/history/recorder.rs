//! Takes one closed attempt into the archive: waits for its driver and its logs, reads what its tally lacks, and
//! queues its record.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use firesteel_api::JobApi;
use firesteel_client::{Client, Path};
use firesteel_lifecycle::{ClosedAttempt, Ending, Judgement, StopEvents};
use firesteel_objects::resource::POD;
use firesteel_objects::{RawObject, Shallow};
use firesteel_storage::archive::Entry;
use futures::FutureExt;
use futures::future::{OptionFuture, join_all};
use jiff::SignedDuration;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::capture::{Capture, Request};
use super::logs::Source;
use super::queue::{Filing, Place, Queue};
use super::record::Materials;
use super::tally::{PodFacts, Tally};
use crate::cache::Key;
use crate::shared::Shared;

/// A record waits this long for its driver to stop. That is more than the default grace period, and leaves time to
/// write it before the lifecycle gives up waiting.
const LONGEST_GATHERING: Duration = Duration::from_secs(35);

/// What the work on any attempt of one kind needs.
#[derive(Clone)]
pub struct Recorder {
    pub api: &'static JobApi,
    pub client: Client,
    pub shared: Arc<Shared>,
    pub queue: Arc<Queue>,
}

impl Recorder {
    /// Starts to copy a pod's log, if it has one.
    pub fn capture(&self, job: &Key, pod: &PodFacts, is_of_driver: bool, is_left_running: bool) -> Option<Capture> {
        let (client, namespace) = (self.client.clone(), job.namespace.clone());
        let request = Request {
            source: Source { client, namespace, pod: pod.name.clone(), container: pod.log_container.clone()? },
            is_of_driver,
            follows: pod.is_running && !is_left_running,
            is_left_running: pod.is_running && is_left_running,
            started: pod.started,
        };
        Some(Capture::start(request, self.shared.log_turns.clone(), self.queue.log_budget.clone()))
    }

    pub async fn record(
        self,
        job: Key,
        closed: ClosedAttempt,
        tally: watch::Sender<Tally>,
        place: Place,
        filing: Arc<Filing>,
    ) {
        let may_exist = !tally.borrow().was_seen_live;
        let gathered = AssertUnwindSafe(self.gather(&job, closed, tally)).catch_unwind().await;
        match gathered.unwrap_or_else(|_| Err(anyhow::anyhow!("an internal error; please report it"))) {
            Ok(entry) => place.write(entry, may_exist, &filing).await,
            Err(error) => {
                tracing::error!(
                    namespace = &*job.namespace,
                    name = &*job.name,
                    "an attempt is not archived: {error:#}"
                );
                place.abandon(&filing);
            }
        }
    }

    async fn gather(&self, job: &Key, closed: ClosedAttempt, shared: watch::Sender<Tally>) -> anyhow::Result<Entry> {
        let deadline = Instant::now() + LONGEST_GATHERING;
        let mut driver_log = None;
        shared.send_modify(|tally| {
            let pod = tally.driver.as_ref().map(|(_, pod)| pod).filter(|_| tally.driver_gone.is_none());
            driver_log = tally.driver_log.take().or_else(|| self.capture(job, pod?, true, closed.is_left_running));
        });
        // These are read while the job and the pod are still likely to be there.
        let (spec, is_edited) = timeout_at(deadline, self.missing_spec(job, &shared)).await.ok().flatten().unzip();
        let pod = spec.is_none().then(|| timeout_at(deadline, self.driver_pod(job, &shared)));
        let pod = OptionFuture::from(pod).await.and_then(Result::ok).flatten();
        if !closed.is_left_running {
            let _ = timeout_at(deadline, shared.subscribe().wait_for(Tally::driver_is_over)).await;
        }
        let mut tally = shared.send_replace(Tally::default());
        let copies = std::mem::take(&mut tally.executor_logs).into_iter();
        let executor_logs = join_all(copies.map(async |(uid, capture)| Some((uid, capture.finish(deadline).await?))));
        let driver_log = OptionFuture::from(driver_log.map(|it| it.finish(deadline)));
        let (driver_log, executor_logs, ending) = tokio::join!(driver_log, executor_logs, self.judge(job, &tally));
        let materials = Materials {
            api: self.api,
            job: job.clone(),
            attempt: closed.attempt,
            tally,
            spec,
            is_edited: is_edited == Some(true),
            pod,
            ending,
            driver_log: driver_log.flatten(),
            executor_logs: executor_logs.into_iter().flatten().collect(),
            now: self.client.clock().now(),
        };
        let (shared, queue, namespace) = (self.shared.clone(), self.queue.clone(), job.namespace.clone());
        let assemble = move || materials.into_entry(&queue.archive, &shared.settings.given_conf(&namespace));
        self.shared.workers.run(&job.namespace, assemble).await
    }

    /// Reads the spec of a job that the cache holds without one, because it is large or has finished. Says too
    /// whether it has been edited since the launch.
    async fn missing_spec(&self, job: &Key, tally: &watch::Sender<Tally>) -> Option<(Box<RawValue>, bool)> {
        let object = tally.borrow().launched_from.clone().filter(|object| object.spec.is_none())?;
        let path = Path::collection(self.api.resource, Some(&job.namespace)).named(object.name());
        let (_, mut found) = self.client.list_all(&path, |object: RawObject| object).await.ok()?;
        let found = found.pop().filter(|found| found.metadata.uid == object.uid())?;
        Some((found.spec?, found.metadata.generation != object.job.meta().generation))
    }

    /// Reads the driver of a job whose spec is not known, for its labels and its secrets.
    async fn driver_pod(&self, job: &Key, tally: &watch::Sender<Tally>) -> Option<Value> {
        let has_spec = tally.borrow().launched_from.as_ref().is_some_and(|object| object.spec.is_some());
        let (driver, _) = tally.borrow().driver.clone().filter(|_| !has_spec)?;
        let Shallow(pod) = self.client.get(&Path::object(POD, &job.namespace, &driver.name)).await.ok()?;
        Some(pod).filter(|pod| pod["metadata"]["uid"] == *driver.uid)
    }

    /// How the driver ended, for an attempt whose status does not say.
    async fn judge(&self, job: &Key, tally: &Tally) -> Option<Ending> {
        let record = tally.job.as_ref().and_then(|job| job.object.job.record());
        let (driver, _) = tally.driver.as_ref().filter(|_| record.is_none_or(|record| record.outcome().is_none()))?;
        let seen = Vec::from_iter(driver.interruption.iter().chain(record.and_then(|it| it.interruption.as_ref())));
        let evidence = driver.evidence.as_ref()?;
        let judged = |events| match evidence.judge(&seen, SignedDuration::MAX, events) {
            Judgement::Ended(ending) => Some(ending),
            Judgement::Wait(_) | Judgement::ReadEvents => None,
        };
        if let Some(ending) = judged(None) {
            return Some(ending);
        }
        let events = self.client.stop_events(&job.namespace, &driver.uid, evidence).await;
        judged(Some(events.unwrap_or(StopEvents::NoneLeft)))
    }
}
