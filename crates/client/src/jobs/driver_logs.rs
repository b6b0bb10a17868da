//! Chooses the pod and the container whose log is wanted, and follows an application's drivers one after another.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use firesteel_insight::JobView;
use firesteel_objects::{AnyObject, Pod};
use tokio_util::sync::CancellationToken;

use super::details::pods_path;
use super::{JobClient, WATCH_TIMEOUT};
use crate::error::Class;
use crate::log::{Log, LogSink};
use crate::watch::Watch;

/// The error of a job that does not have the wanted pod.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct NoPod(String);

#[derive(Default)]
pub struct LogOptions {
    /// The container whose log is read. If this is unset, it is Spark's.
    pub container: Option<String>,
    /// If this is set, the log starts this many lines before its current end.
    pub tail: Option<usize>,
}

impl LogOptions {
    pub fn container_in<'a>(&'a self, pod: &'a Pod) -> Result<&'a str> {
        let Some(wanted) = &self.container else { return Ok(pod.spark_container()) };
        let names = Vec::from_iter(pod.spec.all_containers().map(|container| &*container.name));
        ensure!(
            names.contains(&wanted.as_str()),
            "{} has no container {wanted}; it has {}",
            pod.name(),
            names.join(", ")
        );
        Ok(wanted)
    }
}

impl JobClient {
    /// The job's driver, master or server, or else the executor or worker of this number or name.
    pub async fn choose_pod(&self, job: &JobView, executor: Option<&str>) -> Result<Pod> {
        const LISTED: usize = 20;
        let pods = self.pods(job, None).await.context("cannot list its pods")?;
        let (workers, mut leads): (Vec<_>, Vec<_>) = pods.into_iter().partition(Pod::is_worker);
        if let Some(id) = executor {
            let known = Vec::from_iter(workers.iter().take(LISTED).map(Pod::number)).join(", ");
            let known = if known.is_empty() { "it has none now".to_owned() } else { format!("it has {known}") };
            // An executor of an earlier attempt may still be there.
            let chosen = workers.into_iter().filter(|pod| pod.number() == id || pod.name() == id);
            let newest = chosen.max_by_key(|pod| pod.metadata.creation_timestamp);
            let (title, noun) = (job.title(), job.kind.worker_noun());
            return newest.ok_or_else(|| NoPod(format!("the {title} has no {noun} {id}; {known}")).into());
        }
        leads.retain(|pod| !job.kind.is_application() || pod.metadata.is_owned_by(&job.meta().uid));
        match leads.pop() {
            Some(lead) => Ok(lead),
            None => bail!(NoPod(format!("the {} has no pod now; `{}` says why", job.title(), self.hint("why", job)))),
        }
    }

    /// Gives `sink` the log of each driver in turn, until the job has `ended` or `sink` wants no more.
    pub async fn follow_drivers(
        &self,
        job: &JobView,
        options: &LogOptions,
        ended: &CancellationToken,
        sink: &mut impl LogSink,
    ) -> Result<()> {
        let mut changes =
            Watch::new(self.client.clone(), pods_path(job, Some("driver")), WATCH_TIMEOUT, |_: AnyObject| ());
        let mut done = HashSet::new();
        loop {
            let is_last = tokio::select! { _ = changes.next() => false, () = ended.cancelled() => true };
            let drivers = match self.pods(job, Some("driver")).await {
                Err(error) if error.class == Class::Transient && !is_last => continue,
                drivers => drivers.context("cannot find the driver")?,
            };
            for driver in drivers.iter().filter(|driver| driver.metadata.is_owned_by(&job.meta().uid)) {
                let container = options.container_in(driver)?;
                if !driver.has_log(container) || done.contains(&driver.metadata.uid) {
                    continue;
                }
                let tail = options.tail.filter(|_| done.is_empty());
                done.insert(driver.metadata.uid.clone());
                sink.begin_driver();
                let mut log = Log::new(&self.client, driver, container, tail, sink);
                match log.follow(ended).await {
                    Ok(()) if log.is_unwanted => return Ok(()),
                    Ok(()) => {}
                    Err(error) if error.class == Class::Persistent => return Err(error).context("cannot read the log"),
                    Err(error) => sink.warn(&format!("the log of {} may be cut short: {error}", driver.name())),
                }
            }
            if is_last {
                return Ok(());
            }
        }
    }
}
