//! The flags that name the archive, and say how far back to look in it.

use anyhow::{Context, Result};
use firesteel_objects::time;
use firesteel_storage::archive::Archive;
use jiff::Timestamp;

#[derive(clap::Args)]
pub struct ArchiveFlag {
    /// The archive of past attempts: a folder, or an s3://, gs:// or abfss:// URL. Its credentials come from the
    /// environment
    #[arg(long, value_name = "URL", env = "FIRESTEEL_ARCHIVE", hide_env_values = true)]
    archive: Option<String>,
}

impl ArchiveFlag {
    /// An empty variable counts as unset.
    pub fn location(&self) -> Option<&str> {
        self.archive.as_deref().filter(|location| !location.is_empty())
    }

    pub fn open(&self) -> Result<Option<Archive>> {
        self.location().map(Archive::open).transpose().context("--archive")
    }

    /// The flag as advice must repeat it, which it need not if the environment has the same value.
    pub fn for_hints(&self) -> String {
        let given = self.location().filter(|it| std::env::var("FIRESTEEL_ARCHIVE").ok().as_deref() != Some(it));
        given.and_then(|location| Some(format!(" --archive {}", shlex::try_quote(location).ok()?))).unwrap_or_default()
    }
}

pub fn moment(text: &str) -> Result<Timestamp, &'static str> {
    time::moment(text, Timestamp::now())
}
