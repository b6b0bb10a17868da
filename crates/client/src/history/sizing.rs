//! Finds a job's latest runs, in the cluster and the archive, and reads their event logs.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use firesteel_api::job_label_value;
use firesteel_insight::attempt::AttemptRecord;
use firesteel_insight::sizing::{JobAttempt, Run, RunSummary, Sizing};
use firesteel_insight::{JobView, Kind};
use firesteel_objects::Shallow;
use firesteel_spark::redact::Redactor;
use firesteel_storage::archive::Query;
use firesteel_storage::event_log::{Location, NotItsLog, Owner};
use futures::TryStreamExt;
use jiff::SignedDuration;
use serde_json::Value;

use super::{History, Subject, Wanted, within};
use crate::jobs::FoundJob;

pub const USUAL_RUNS: usize = 5;
const NAMESPACE: &str = "{{NAMESPACE}}";
const FOLDER_KEY: &str = "spark.eventLog.dir";
const NONE_OF_ITS_OWN: &str =
    "This page has no event log of this run to show. An administrator finds why in the page's log.";
/// A log's start is on its node's clock, and a job's creation on the API server's.
const CLOCK_MARGIN: SignedDuration = SignedDuration::from_mins(2);

pub struct EventLogSearch<'a> {
    /// The folder of all logs, in place of the one that each job names.
    pub folder: Option<&'a str>,
    pub most_runs: usize,
    /// Whoever asks is not whoever's credentials read the logs. No job may then name a folder, and an absent log must
    /// look like another job's.
    pub is_for_others: bool,
    /// Puts into words why a log or the archive could not be read.
    pub describe: &'a (dyn Fn(&str, &anyhow::Error) -> String + Sync),
}

/// The error of a job with no run whose log can be read. Its words are fit for whoever asked.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NothingToSize(String);

/// An attempt, and the folder that its spec names.
type Candidate = (JobAttempt, Option<String>);

/// Opens a folder of event logs, in whose name `{{NAMESPACE}}` stands for a job's namespace, as it does in a profile.
pub fn event_log_folder(folder: &str, namespace: &str) -> Result<Location> {
    Location::new(&folder.replace(NAMESPACE, namespace))
}

fn spec_of(record: &AttemptRecord) -> Value {
    record.spec.as_deref().and_then(|spec| serde_json::from_str(spec).ok()).map_or(Value::Null, |Shallow(spec)| spec)
}

fn candidate(job: &JobView, driver: Option<String>, spec: &Value) -> Option<Candidate> {
    Some((JobAttempt::of(job, driver)?, spec["sparkConf"][FOLDER_KEY].as_str().map(|it| it.trim().to_owned())))
}

fn of_live(job: &FoundJob) -> Option<Candidate> {
    candidate(&job.view, None, &job.json["spec"])
}

fn of_record(record: &AttemptRecord) -> Option<Candidate> {
    candidate(&JobView::of_attempt(&record.summary), record.driver.clone(), &spec_of(record))
}

impl History {
    pub async fn sizing(&mut self, subject: Subject, wanted: &Wanted, search: &EventLogSearch<'_>) -> Result<Sizing> {
        let (job, spec) = match (&subject.live, &subject.record) {
            (Some(live), _) => (live.view.clone(), live.json["spec"].clone()),
            (None, Some(record)) => (JobView::of_attempt(&record.summary), spec_of(record)),
            (None, None) => bail!("the job is not known"),
        };
        ensure!(
            job.kind.is_application() || job.kind == Kind::Schedule,
            NothingToSize(format!(
                "the {} has no runs to weigh; give --event-log the log of a program that used it",
                job.title()
            ))
        );
        let mut candidates = Vec::from_iter(subject.live.iter().filter(|_| !subject.is_past).filter_map(of_live));
        candidates.extend(subject.record.iter().filter_map(of_record));
        if wanted.attempt.is_none() {
            candidates.extend(self.other_runs(&job, wanted, search).await);
        }
        candidates.sort_by_key(|(attempt, _)| Reverse((attempt.started, attempt.attempt)));
        // A job that fixes its application id keeps only its last log.
        let mut ids = HashSet::new();
        candidates.retain(|(attempt, _)| ids.insert(attempt.application_id.clone()));

        let mut runs = Vec::new();
        for (attempt, folder) in candidates.into_iter().take(search.most_runs) {
            let log = self.summary(&attempt, folder.as_deref(), search).await.map_err(|error| {
                let described = (search.describe)("Its event log cannot be read", &error);
                if search.is_for_others && error.is::<NotItsLog>() { NONE_OF_ITS_OWN.to_owned() } else { described }
            });
            runs.push(Run { attempt: Some(attempt), log });
        }
        let sizing = Sizing::new(&runs, job.editor(&spec))
            .ok_or_else(|| NothingToSize(self.why_nothing(&job, &runs, search)))?;
        Ok(Sizing { gaps: std::mem::take(&mut self.gaps), ..sizing.redacted(&Redactor::of(&spec)) })
    }

    /// A schedule's runs, or the earlier attempts and jobs of an application's name.
    async fn other_runs(&mut self, job: &JobView, wanted: &Wanted, search: &EventLogSearch<'_>) -> Vec<Candidate> {
        let name = wanted.name.rsplit('/').next().unwrap_or_default();
        // The archive stands in for a schedule that is gone with its last run.
        let is_schedule = job.kind == Kind::Schedule || job.name() != name;
        let mut found = Vec::new();
        if let Some(cluster) = self.cluster.as_ref().filter(|_| job.kind == Kind::Schedule) {
            match cluster.runs(job).await {
                Ok(runs) => found.extend(runs.iter().filter_map(of_live)),
                Err(error) => self.gaps.push((search.describe)("Its runs cannot be listed", &error.into())),
            }
        }
        let query = Query {
            since: wanted.since,
            schedule: is_schedule.then(|| job_label_value(name)),
            names: (!is_schedule).then(|| name.to_owned()).into_iter().collect(),
            ..Query::in_namespace(&self.namespace)
        };
        let kind = if is_schedule { Kind::OF_RUNS } else { job.kind };
        let uid = wanted.uid.as_ref().filter(|_| !is_schedule).map(|_| job.meta().uid.clone());
        match within(self.patience, self.archived_candidates(query, kind, uid, search.most_runs)).await {
            Ok(archived) => found.extend(archived),
            Err(error) => self.gaps.push((search.describe)("Its earlier runs cannot be read from the archive", &error)),
        }
        found
    }

    async fn archived_candidates(
        &self,
        query: Query,
        kind: Kind,
        uid: Option<String>,
        enough: usize,
    ) -> Result<Vec<Candidate>> {
        let Some(archive) = &self.archive else { return Ok(Vec::new()) };
        let (mut days, mut found) = (archive.records(query, |_| true).await?, Vec::new());
        while found.len() < enough
            && let Some(mut day) = days.try_next().await?
        {
            day.items.retain(|it| it.summary.kind() == kind && uid.as_ref().is_none_or(|uid| it.summary.uid == *uid));
            day.items.sort_by_key(|record| Reverse(record.summary.ended));
            found.extend(day.items.iter().filter_map(of_record).take(enough));
        }
        Ok(found)
    }

    async fn summary(
        &self,
        attempt: &JobAttempt,
        own_folder: Option<&str>,
        search: &EventLogSearch<'_>,
    ) -> Result<RunSummary> {
        let folder = match (search.folder, own_folder.filter(|_| !search.is_for_others)) {
            (Some(folder), _) => event_log_folder(folder, &self.namespace).context("--event-log-dir")?,
            (None, Some(folder)) => Location::named_by_job(folder).context(FOLDER_KEY)?,
            (None, None) => bail!("its spec has no {FOLDER_KEY}"),
        };
        let owner = Owner {
            namespace: self.namespace.clone(),
            driver: attempt.driver.clone().context("its driver's name is not known")?,
            earliest: search
                .is_for_others
                .then(|| attempt.created.checked_sub(CLOCK_MARGIN).unwrap_or(attempt.created)),
        };
        let folder = if search.is_for_others { folder.without_links() } else { folder };
        let log = folder.log_of(&attempt.application_id).await.map_err(|error| NotItsLog(format!("{error:#}")))?;
        // Only the first file says whose a log is, and a tenant may have put its own before another's.
        let is_of_all_teams = search.is_for_others && !search.folder.is_some_and(|it| it.contains(NAMESPACE));
        ensure!(
            !(is_of_all_teams && log.has_several_files()),
            NotItsLog(format!("it has several files, which are read only if --event-log-dir has {NAMESPACE} in it"))
        );
        log.summary(Some(owner)).await
    }

    fn why_nothing(&self, job: &JobView, runs: &[Run], search: &EventLogSearch) -> String {
        let gaps = String::from_iter(self.gaps.iter().map(|gap| format!(" {gap}")));
        let Some(Err(problem)) = runs.first().map(|run| &run.log) else {
            let earlier = if self.archive.is_none() { " Earlier runs are known only with --archive." } else { "" };
            return format!(
                "no run of the {} with a driver is known, so there is no event log to read.{earlier}{gaps}",
                job.title()
            );
        };
        let elsewhere = match search.is_for_others {
            true => "",
            false => " If a profile or the site sets the folder, or it has another name here, give --event-log-dir.",
        };
        format!(
            "no event log of the {} could be read. {problem} A job writes one if spark.eventLog.enabled is true, to \
             {FOLDER_KEY}, and a store may show it only once the run has ended.{elsewhere}{gaps}",
            job.title()
        )
    }
}
