//! Looks for jobs in the cluster, and then in the archive. Either will do alone.

mod attempts;
mod details;
mod list;
mod logs;
mod sizing;

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use firesteel_insight::attempt::{AttemptRecord, AttemptSummary};
use firesteel_insight::{Hints, JobView, Kind};
use firesteel_objects::finding::quoted;
use firesteel_storage::archive::Archive;
use jiff::Timestamp;

use crate::jobs::{FoundJob, JobClient, NoSuchJob, check_namespace, split_name};
use crate::kubeconfig::Target;
pub use attempts::NoSuchAttempt;
pub use logs::LogSource;
use logs::PastLog;
pub use sizing::{EventLogSearch, NothingToSize, USUAL_RUNS, event_log_folder};

/// Where to look.
pub struct History {
    /// This is `None` if there is an archive and no cluster can be reached.
    pub cluster: Option<JobClient>,
    pub archive: Option<Archive>,
    pub namespace: String,
    pub kinds: Vec<Kind>,
    pub hints: Hints,
    /// What could not be read so far, and why.
    pub gaps: Vec<String>,
    /// How long one search of the archive may take.
    pub patience: Duration,
}

/// Which job is meant, and which of its attempts.
#[derive(Clone, Default)]
pub struct Wanted {
    /// NAME or KIND/NAME.
    pub name: String,
    /// The attempt's number, counted from 1. With none, the latest is meant.
    pub attempt: Option<i64>,
    /// The start of the job's UID.
    pub uid: Option<String>,
    /// How far back the archive is searched.
    pub since: Option<Timestamp>,
}

/// What has been found of a job.
#[derive(Default)]
pub struct Subject {
    /// The job in the cluster.
    pub live: Option<FoundJob>,
    /// The record of the wanted attempt.
    record: Option<AttemptRecord>,
    /// The job as it was at an earlier attempt that its status still has, if the archive does not.
    earlier: Option<JobView>,
    /// The wanted attempt is not the one that the job in the cluster is at.
    is_past: bool,
    attempts: Vec<AttemptSummary>,
    namesakes: Vec<AttemptSummary>,
}

impl History {
    /// With no namespace, the kubeconfig's is used, or else `default`.
    pub async fn open(
        target: &Target,
        namespace: Option<&str>,
        kinds: Vec<Kind>,
        hints: Hints,
        archive: Option<Archive>,
    ) -> Result<Self> {
        namespace.into_iter().try_for_each(check_namespace)?;
        let (mut cluster, mut gaps) = (None, Vec::new());
        // Someone with an archive and no kubeconfig means the archive alone, and needs no warning.
        if archive.is_none() || target.find().await?.is_some() {
            match JobClient::connect(target, namespace, kinds.clone(), hints.clone()).await {
                Ok(connected) => cluster = Some(connected),
                Err(error) if archive.is_some() => gaps.push(archive_alone(&error)),
                Err(error) => return Err(error),
            }
        }
        let namespace = cluster.as_ref().map(|jobs| &*jobs.namespace).or(namespace).unwrap_or("default").to_owned();
        Ok(Self { cluster, archive, namespace, kinds, hints, gaps, patience: Duration::MAX })
    }

    /// Looks where this client does.
    pub fn of(cluster: JobClient, archive: Option<Archive>) -> Self {
        let (namespace, kinds, hints) = (cluster.namespace.clone(), cluster.kinds.clone(), cluster.hints.clone());
        Self { cluster: Some(cluster), archive, namespace, kinds, hints, gaps: Vec::new(), patience: Duration::MAX }
    }

    /// Like [`Self::find`], for a caller that knows the job's kind and has looked in the cluster already.
    pub async fn subject(&mut self, kind: Kind, live: Option<FoundJob>, wanted: &Wanted) -> Result<Option<Subject>> {
        match live {
            Some(live) => self.of_live(live, wanted).await.map(Some),
            None => self.of_gone(&wanted.name, &[kind], wanted).await,
        }
    }

    pub async fn find(&mut self, wanted: &Wanted) -> Result<Subject> {
        let (kinds, name) = split_name(&wanted.name, &self.kinds, &self.namespace, &self.hints)?;
        let found = match &self.cluster {
            Some(cluster) => cluster.find(&wanted.name, |_| true).await.map(Some),
            None => Ok(None),
        };
        let mut absence = None;
        let live = match found {
            Ok(found) => found.filter(|job| wanted.uid.as_ref().is_none_or(|uid| job.view.meta().uid.starts_with(uid))),
            Err(error) if error.is::<NoSuchJob>() => absence.replace(error).and(None),
            Err(error) if self.archive.is_some() && error.is::<crate::ApiError>() => {
                self.gaps.push(archive_alone(&error));
                self.cluster.take().and(None)
            }
            Err(error) => return Err(error),
        };
        if let Some(live) = live {
            return self.of_live(live, wanted).await;
        }
        if let Some(subject) = self.of_gone(name, &kinds, wanted).await? {
            return Ok(subject);
        }
        if kinds.contains(&Kind::Schedule)
            && wanted.uid.is_none()
            && let Some(subject) = self.of_gone_schedule(name, wanted).await?
        {
            return Ok(subject);
        }
        let uid = wanted.uid.as_ref().map(|uid| format!(" whose UID starts with {}", quoted(uid))).unwrap_or_default();
        let absence = absence
            .map_or(format!("the namespace {} has no job named {name}{uid}.", self.namespace), |it| it.to_string());
        let troubles = String::from_iter(self.gaps.iter().map(|gap| format!(" {gap}")));
        match &self.archive {
            None => bail!("{absence} If it has been deleted, give --archive the operator's archive."),
            Some(archive) => bail!(
                "{absence} Nor has the archive {}{}; `{}` shows what it has.{troubles}",
                archive.location(),
                wanted.since.map(|since| format!(", since {since:.0}")).unwrap_or_default(),
                self.hints.looking("list -A --since 7d"),
            ),
        }
    }
}

async fn within<T>(patience: Duration, read: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| Err(anyhow!("the archive gave no answer within {patience:?}"));
    tokio::time::timeout(patience, read).await.unwrap_or_else(late)
}

pub fn archive_alone(error: &dyn std::fmt::Display) -> String {
    format!("The cluster could not be read, so this is from the archive alone: {error:#}")
}
