//! Finds, follows, starts and stops jobs, with a user's own credentials.

mod apply;
mod cache;
mod change;
mod code;
mod details;
mod driver_logs;
mod find;
mod follow;
mod rerun;
mod script;
mod suspend_server;
mod trigger;
mod warnings;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use firesteel_insight::{Hints, JobView, Kind};
use firesteel_objects::finding::quoted;
use firesteel_objects::{Shallow, limits, names};
use serde_json::Value;

use crate::client::Client;
use crate::kubeconfig::Target;
use crate::path::Path;
pub use apply::{Start, application_kind};
pub use cache::{JobCache, JobId, LastRun, View};
pub use code::JobCode;
pub use details::Effort;
pub use driver_logs::LogOptions;
pub(crate) use driver_logs::NoPod;
pub(crate) use find::{NoSuchJob, split_name};
pub use follow::Progress;
pub use rerun::{Replacement, rename_copy};
pub use script::{Origin, ScriptStart};
pub use trigger::{BackfillNews, TickRun, Ticks};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// This bounds how long a dead connection goes unnoticed.
pub(crate) const WATCH_TIMEOUT: Duration = Duration::from_secs(20);

/// A client, with the namespace and the kinds in which the user's names are looked for.
#[derive(Clone)]
pub struct JobClient {
    pub client: Client,
    pub namespace: String,
    pub kinds: Vec<Kind>,
    pub hints: Hints,
    pub effort: Effort,
}

/// A job as the API server gave it.
#[derive(Clone)]
pub struct FoundJob {
    pub view: JobView,
    pub json: Value,
}

impl JobClient {
    /// With no namespace, the one in the kubeconfig's context is used.
    pub async fn connect(target: &Target, namespace: Option<&str>, kinds: Vec<Kind>, hints: Hints) -> Result<Self> {
        let client = Client::connect(target.config().await?, REQUEST_TIMEOUT).await?;
        let namespace = namespace.unwrap_or(client.default_namespace()).to_owned();
        check_namespace(&namespace)?;
        Ok(Self { client, namespace, kinds, hints, effort: Effort::default() })
    }

    /// The command line that runs `command` on this job and no other, for use in advice.
    pub fn hint(&self, command: &str, job: &JobView) -> String {
        self.hints.for_job(command, job)
    }
}

impl FoundJob {
    pub fn new(kind: Kind, Shallow(json): Shallow) -> Self {
        Self { view: JobView::of_value(kind, &json), json }
    }

    /// A spec that is nested too deeply was not read whole, so no new job may be made from it.
    fn ensure_within_limits(&self) -> Result<()> {
        let checked = limits::check_json(&self.json["spec"].to_string(), "spec");
        checked.with_context(|| format!("the {} cannot run as it is", self.view.title()))
    }
}

pub fn check_namespace(namespace: &str) -> Result<()> {
    ensure!(names::is_subdomain(namespace), "--namespace: {} cannot be a namespace's name", quoted(namespace));
    Ok(())
}

fn collection_of(job: &JobView) -> Path {
    Path::collection(job.kind.api().resource, Some(job.namespace()))
}

fn path_of(job: &JobView) -> Path {
    collection_of(job).join(job.name())
}
