//! `firesteel suspend` and `firesteel resume`.

use std::process::ExitCode;

use anyhow::Result;
use firesteel_client::Target;
use firesteel_insight::Kind;

use crate::flags::job::OneJob;
use crate::terminal::output;

pub async fn run(job: &OneJob, is_wanted: bool, target: &Target) -> Result<ExitCode> {
    let (jobs, found) = job.find(target, |_| true).await?;
    let has_changed = match found.view.kind {
        Kind::Connect => jobs.set_server_suspended(&found.view, is_wanted).await?,
        _ => jobs.set_suspended(&found.view, is_wanted).await?,
    };
    let state = match (is_wanted, has_changed) {
        (true, true) => "suspended",
        (true, false) => "suspended already",
        (false, true) => "resumed",
        (false, false) => "not suspended",
    };
    output::conclude(format!("The {} is {state}.", found.view.title()))
}
