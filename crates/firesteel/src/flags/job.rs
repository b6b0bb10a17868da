//! The flags that say which job or jobs are meant.

use anyhow::Result;
use firesteel_client::Target;
use firesteel_client::history::{History, Wanted};
use firesteel_client::jobs::{FoundJob, JobClient, View};
use firesteel_insight::{Hints, Kind};
use firesteel_objects::Selector;
use jiff::Timestamp;

use super::api::Api;
use super::archive::{ArchiveFlag, moment};
use crate::terminal::output;

/// Shell completion finds the job and namespace arguments by these ids.
pub const JOB_ID: &str = "job";
pub const NAMESPACE_ID: &str = "job_namespace";

#[derive(clap::Args)]
pub struct Place {
    /// The namespace to use [default: that of the kubeconfig's context]
    #[arg(id = NAMESPACE_ID, short = 'n', long = "namespace", value_name = "NAME")]
    pub namespace: Option<String>,
    /// Look only at the jobs of this API [default: both]
    #[arg(long)]
    pub api: Option<Api>,
}

#[derive(clap::Args)]
pub struct OneJob {
    /// The job, as NAME or KIND/NAME; the kinds are application, cluster, schedule and connect
    #[arg(id = JOB_ID, value_name = "NAME")]
    pub name: String,
    #[command(flatten)]
    pub place: Place,
}

/// A job that may be in the cluster or only in the archive, and one of its attempts.
#[derive(clap::Args)]
pub struct OneAttempt {
    #[command(flatten)]
    job: OneJob,
    #[command(flatten)]
    which: WhichAttempt,
}

#[derive(clap::Args)]
pub struct WhichAttempt {
    /// Show this attempt, counted from 1 [default: the latest]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    attempt: Option<i64>,
    /// Of several jobs of this name, choose the one whose UID starts like this [default: the latest]
    #[arg(long, value_name = "UID")]
    uid: Option<String>,
    #[command(flatten)]
    archive: ArchiveFlag,
    /// Search the archive only back to this age or date, such as 7d [default: all of it]
    #[arg(long, value_name = "AGE", value_parser = moment)]
    since: Option<Timestamp>,
}

#[derive(clap::Args)]
pub struct ManyJobs {
    #[command(flatten)]
    pub place: Place,
    /// Show the jobs of every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Show only the jobs that match this label selector, such as team=a
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    pub selector: Option<Selector>,
}

impl Place {
    pub async fn connect(&self, target: &Target) -> Result<JobClient> {
        JobClient::connect(target, self.namespace.as_deref(), self.kinds(), hints(target)).await
    }

    pub async fn history(&self, target: &Target, archive: &ArchiveFlag) -> Result<History> {
        let hints = Hints { archive_flag: archive.for_hints(), ..hints(target) };
        History::open(target, self.namespace.as_deref(), self.kinds(), hints, archive.open()?).await
    }

    pub fn kinds(&self) -> Vec<Kind> {
        let apis = Api::kinds(self.api);
        Kind::ALL.into_iter().filter(|kind| apis.iter().any(|api| api.resource == kind.api().resource)).collect()
    }
}

impl OneAttempt {
    pub async fn open(&self, target: &Target) -> Result<(History, Wanted)> {
        self.which.open(&self.job.name, &self.job.place, target).await
    }
}

impl WhichAttempt {
    pub async fn open(&self, name: &str, place: &Place, target: &Target) -> Result<(History, Wanted)> {
        let Self { attempt, uid, archive, since } = self;
        let wanted = Wanted { name: name.to_owned(), attempt: *attempt, uid: uid.clone(), since: *since };
        Ok((place.history(target, archive).await?, wanted))
    }
}

impl OneJob {
    pub async fn find(&self, target: &Target, is_wanted: fn(Kind) -> bool) -> Result<(JobClient, FoundJob)> {
        let jobs = self.place.connect(target).await?;
        let found = jobs.find(&self.name, is_wanted).await?;
        Ok((jobs, found))
    }
}

impl ManyJobs {
    pub fn view(&self) -> View {
        View { all_namespaces: self.all_namespaces, selector: self.selector.clone() }
    }
}

/// Advice repeats the flags that chose the cluster, so that it can be pasted.
fn hints(target: &Target) -> Hints {
    let kubeconfig = target.kubeconfig.as_ref().map(|file| file.to_string_lossy().into_owned());
    let flags = [("--kubeconfig", &kubeconfig), ("--context", &target.context)].into_iter();
    let quoted = flags.filter_map(|(flag, value)| Some(format!(" {flag} {}", shlex::try_quote(value.as_ref()?).ok()?)));
    Hints { program: output::program(), cluster_flags: quoted.collect(), ..Hints::default() }
}
