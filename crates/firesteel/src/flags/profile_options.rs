//! The flag that names the profiles, and how a command without a cluster learns which one applies.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use firesteel_api::profile::Labels;
use firesteel_objects::Selector;
use firesteel_operator::profiles::ProfileFile;

#[derive(clap::Args)]
pub struct ProfileOptions {
    /// A file of profiles, which give namespaces defaults, enforced conf and maxima. The operator reloads it when it
    /// changes [default: none]
    #[arg(long, value_name = "FILE")]
    profiles: Option<PathBuf>,
}

impl ProfileOptions {
    pub fn open(&self) -> Result<Option<ProfileFile>> {
        self.profiles.as_deref().map(ProfileFile::open).transpose().map_err(|problem| anyhow!("--profiles: {problem}"))
    }
}

/// Reads labels as `kubectl get namespaces --show-labels` prints them.
pub fn labels(text: &str) -> Result<Labels, &'static str> {
    let read = |pair: &str| {
        // A selector has the same rules for keys and values, and other operators that a label has not.
        let (key, value) = pair.split_once('=').filter(|_| pair.parse::<Selector>().is_ok())?;
        (!key.ends_with('!') && !value.contains('=')).then(|| (key.trim().to_owned(), value.trim().to_owned()))
    };
    let pairs = text.split(',').filter(|pair| !pair.trim().is_empty());
    pairs.map(read).collect::<Option<_>>().ok_or("give labels such as team=data,tier=gold, or '' for none")
}
