//! `firesteel kill`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use firesteel_client::Target;
use firesteel_insight::{JobStatus, JobView, Kind};

use crate::flags::job::OneJob;
use crate::terminal::{output, progress};

/// A running operator acts on the kill annotation well within this time.
const TIMEOUT: Duration = Duration::from_secs(20);

pub async fn run(job: &OneJob, target: &Target) -> Result<ExitCode> {
    let (jobs, found) = job.find(target, Kind::is_application).await?;
    let name = found.view.title();
    if found.view.has_ended() {
        return output::conclude(format!("The {name} has ended already: {}.", found.view.status()));
    }
    let marked = jobs.mark_killed(found).await?;
    let ending = progress::wait_quietly(&jobs, &marked, JobView::has_ended);
    let Ok(ended) = tokio::time::timeout(TIMEOUT, ending).await else {
        let job = &marked.view;
        let delete =
            jobs.hints.kubectl(&format!("delete {} {} -n {}", job.kind.full_name(), job.name(), job.namespace()));
        bail!(
            "the {name} is marked to be killed, but no firesteel operator has acted on that yet. To stop it \
             regardless: {delete}"
        );
    };
    output::conclude(match ended?.view.status() {
        JobStatus::Killed => format!("The {name} is killed, and any driver of it is being stopped."),
        status => format!("The {name} will not run again. Its last attempt had ended: {status}."),
    })
}
