//! The flag that says where Spark's event logs are.

use anyhow::{Context, Result};
use firesteel_client::history::event_log_folder;

#[derive(clap::Args)]
pub struct EventLogFolder {
    /// The folder or URL of the jobs' event logs, in which {{NAMESPACE}} is filled in. Its credentials come from the
    /// environment [default: each job's own spark.eventLog.dir, but never on a shared page]
    #[arg(long, value_name = "URL", env = "FIRESTEEL_EVENT_LOG_DIR", hide_env_values = true)]
    event_log_dir: Option<String>,
}

impl EventLogFolder {
    /// An empty variable counts as unset.
    pub fn checked(&self) -> Result<Option<&str>> {
        let folder = self.event_log_dir.as_deref().filter(|folder| !folder.is_empty());
        folder.map(|folder| event_log_folder(folder, "default")).transpose().context("--event-log-dir")?;
        Ok(folder)
    }
}
