//! Chooses between a pod's log and its copy in the archive, and reads the copy.

use std::collections::VecDeque;
use std::io::{BufRead, Read};

use anyhow::{Context, Result, bail, ensure};
use firesteel_insight::attempt::{ArchivedLog, AttemptRecord, AttemptSummary};
use firesteel_insight::{JobDetails, Kind, Overview};
use firesteel_objects::{Pod, Shallow};
use firesteel_spark::redact::Redactor;
use firesteel_storage::archive::Archive;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{History, Subject, Wanted};
use crate::jobs::{FoundJob, JobClient, LogOptions, NoPod};
use crate::log::{LONGEST_LINE, Log, LogSink};

const LINES_AT_ONCE: usize = 256;

/// Where a log is to be read from. A pod that has ended may have lost its log, so there may be a copy as well.
pub struct LogSource<'a> {
    pub pod: Option<(&'a JobClient, Pod)>,
    pub copy: Option<PastLog<'a>>,
}

/// A log in the archive.
pub struct PastLog<'a> {
    archive: &'a Archive,
    attempt: &'a AttemptSummary,
    log: &'a ArchivedLog,
}

impl LogSource<'_> {
    /// A whole copy comes first once the pod has ended, since the kubelet may have removed or rotated the pod's own.
    pub async fn read(self, follows: bool, options: &LogOptions, sink: &mut impl LogSink) -> Result<()> {
        let Self { pod, copy } = self;
        let may_have_more = |pod: &Pod, copy: &PastLog| {
            let has_its_log = pod.metadata.deletion_timestamp.is_none() && pod.status.report.reason != "Evicted";
            pod.spark_state().running.is_some() || (has_its_log && !copy.log.whole)
        };
        if let Some((jobs, pod)) = pod.filter(|(_, pod)| copy.as_ref().is_none_or(|copy| may_have_more(pod, copy))) {
            let mut log = Log::new(&jobs.client, &pod, options.container_in(&pod)?, options.tail, sink);
            let read = if follows { log.follow(&CancellationToken::new()).await } else { log.read_once().await };
            if read.is_ok() || copy.is_none() || log.has_delivered {
                return read.with_context(|| format!("cannot read the log of {}", pod.name()));
            }
        }
        copy.context("there is no log")?.read(options.tail, sink).await
    }
}

impl<'a> PastLog<'a> {
    pub(super) fn new(archive: &'a Archive, attempt: &'a AttemptSummary, log: &'a ArchivedLog) -> Self {
        Self { archive, attempt, log }
    }

    /// With a `tail`, only so many of the last lines are passed on.
    pub async fn read(&self, tail: Option<usize>, sink: &mut impl LogSink) -> Result<()> {
        let mut reader = self.archive.log(self.attempt, self.log).await?;
        let (mut line, mut lines) = (Vec::new(), VecDeque::new());
        let damaged = || format!("{}/{} is damaged", self.archive.location(), self.log.path);
        while (&mut reader).take(LONGEST_LINE as u64).read_until(b'\n', &mut line).with_context(damaged)? > 0 {
            lines.push_back(String::from_utf8_lossy(&line).trim_end_matches(['\n', '\r']).to_owned());
            line.clear();
            // Unpacking a long log must not hold up a server's other work.
            tokio::task::consume_budget().await;
            match tail {
                Some(tail) => drop(lines.drain(..lines.len().saturating_sub(tail))),
                None if lines.len() < LINES_AT_ONCE => {}
                None if sink.take(&Vec::from(std::mem::take(&mut lines))) => {}
                None => return Ok(()),
            }
        }
        if !lines.is_empty() {
            sink.take(lines.make_contiguous());
        }
        self.log.gap.iter().for_each(|gap| sink.warn(&format!("this log is not whole: {}", gap.in_words())));
        Ok(())
    }
}

impl Subject {
    /// The job in the cluster, unless an earlier attempt is wanted.
    pub fn present(&self) -> Option<&FoundJob> {
        self.live.as_ref().filter(|_| !self.is_past)
    }

    /// What cuts the secrets out of the wanted attempt's logs. The archive's copies have lost most of them already.
    pub fn secrets(&self) -> Redactor {
        let of_record = || serde_json::from_str(self.record.as_ref()?.spec.as_deref()?).ok().map(|Shallow(spec)| spec);
        Redactor::of(&self.live.as_ref().map(|live| live.json["spec"].clone()).or_else(of_record).unwrap_or_default())
    }

    /// The wanted attempt's job, if that has gone from the cluster and others of its name were found.
    pub fn among_namesakes(&self) -> Option<&AttemptSummary> {
        Some(&self.record.as_ref()?.summary).filter(|_| self.live.is_none() && !self.namesakes.is_empty())
    }
}

impl History {
    /// The latest run of a schedule that has got as far as a driver, or else its latest of all.
    pub async fn last_run(&mut self, schedule: &FoundJob, since: Option<Timestamp>) -> Result<(String, Subject)> {
        let mut runs = Vec::new();
        if let Some(cluster) = &self.cluster {
            let live = cluster.runs(&schedule.view).await.context("cannot list its runs")?;
            runs.extend(live.iter().map(|run| Overview::new(&run.view, None)));
        }
        runs.extend(self.archived_runs(&schedule.view, since).await?.iter().map(Overview::of_attempt));
        let last = runs.iter().max_by_key(|run| (run.running_since.or(run.ended).is_some(), run.created));
        let why = self.hints.for_job("why", &schedule.view);
        let last =
            last.with_context(|| format!("the {} has no run to show; `{why}` says why", schedule.view.title()))?;
        Ok((last.name.clone(), self.find(&Wanted::run(last)).await?))
    }

    /// The log of the driver, or else of the executor of this number or name.
    pub async fn log_source<'a>(
        &'a self,
        subject: &'a Subject,
        executor: Option<&str>,
        options: &LogOptions,
    ) -> Result<LogSource<'a>> {
        let copy = subject.record.as_ref().zip(self.archive.as_ref()).filter(|_| options.container.is_none());
        let copy =
            copy.and_then(|(record, archive)| Some(PastLog::new(archive, &record.summary, log_in(record, executor)?)));
        if let Some((live, cluster)) = subject.present().zip(self.cluster.as_ref()) {
            let job = &live.view;
            match cluster.choose_pod(job, executor).await {
                Ok(pod) => {
                    let (container, name, why) = (options.container_in(&pod)?, pod.name(), cluster.hint("why", job));
                    ensure!(
                        pod.has_log(container),
                        "{container} has not started in {name}, so it has no log; see `{why}`"
                    );
                    return Ok(LogSource { pod: Some((cluster, pod)), copy });
                }
                Err(_) if copy.is_some() => {}
                Err(error) if !error.is::<NoPod>() || executor.is_some() || !job.kind.is_application() => {
                    return Err(error);
                }
                Err(error) if job.latest_attempt().is_none() || Overview::new(job, None).driver_created.is_none() => {
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        if copy.is_none() {
            ensure!(options.container.is_none(), "--container: the pod is gone, and only Spark's own log is archived");
            bail!(self.no_log(subject, executor));
        }
        Ok(LogSource { pod: None, copy })
    }

    fn no_log(&self, subject: &Subject, executor: Option<&str>) -> String {
        let troubles = String::from_iter(self.gaps.iter().map(|gap| format!(" {gap}")));
        match (&subject.record, executor) {
            (Some(record), Some(id)) => {
                let kept = record.failed_executors.iter().filter(|failed| failed.log.is_some());
                let kept = Vec::from_iter(kept.map(|failed| &*failed.pod)).join(", ");
                let kept = if kept.is_empty() { "none".to_owned() } else { kept };
                format!("the archive has no log of executor {id}; it keeps a few failed executors' logs, here: {kept}")
            }
            (Some(record), None) if record.summary.running.is_none() && record.summary.lacks.is_empty() => {
                format!(
                    "Spark never started in attempt {}, so it has no log: {}",
                    record.summary.attempt, record.summary.message
                )
            }
            _ => {
                let kind = subject.live.as_ref().map_or(Kind::KubeflowApplication, |live| live.view.kind);
                let json = subject.live.as_ref().map(|live| live.json.clone()).unwrap_or_default();
                let mut details =
                    JobDetails { is_past: subject.is_past, ..JobDetails::new(kind, json, Timestamp::now()) };
                details.archived.is_known = self.archive.is_some();
                format!("the pod is gone, and its log with it. {}{troubles}", details.way_to_keep_logs())
            }
        }
    }
}

fn log_in<'a>(record: &'a AttemptRecord, executor: Option<&str>) -> Option<&'a ArchivedLog> {
    let Some(id) = executor else { return record.log.as_ref() };
    let mut failed = record.failed_executors.iter();
    failed.find(|failed| failed.pod == id || failed.executor.id.is_some_and(|own| own.to_string() == id))?.log.as_ref()
}
