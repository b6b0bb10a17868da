//! The file of profiles, which is read again while the operator runs.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use firesteel_api::profile::{MAX_BYTES, Profiles};
use firesteel_spark::Conf;
use prometheus::IntGauge;
use tokio::sync::watch;

/// The file is polled, since a watch on it would miss a ConfigMap's swap of the link above it.
const POLL: Duration = Duration::from_secs(1);
/// Attempts that began under an earlier version may still print its secrets, so this many are remembered.
const VERSIONS_KEPT: usize = 8;

pub struct ProfileFile {
    path: PathBuf,
    in_force: watch::Sender<InForce>,
}

#[derive(Clone)]
pub(crate) struct InForce {
    pub profiles: Arc<Profiles>,
    /// This starts at 1, and rises with each change.
    pub revision: u64,
    earlier: Vec<Arc<Profiles>>,
}

impl ProfileFile {
    pub fn open(path: &Path) -> Result<Self, String> {
        let profiles = read(path).and_then(|content| Profiles::parse(&content));
        let profiles = Arc::new(profiles.map_err(|problem| format!("{}: {problem}", path.display()))?);
        let in_force = watch::Sender::new(InForce { profiles, revision: 1, earlier: Vec::new() });
        Ok(Self { path: path.to_owned(), in_force })
    }

    pub fn profiles(&self) -> Arc<Profiles> {
        self.in_force.borrow().profiles.clone()
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<InForce> {
        self.in_force.subscribe()
    }

    pub(crate) fn revision(&self) -> u64 {
        self.in_force.borrow().revision
    }

    /// All conf that the namespace's jobs may have been given lately.
    pub(crate) fn possible_conf(&self, namespace: &str) -> Vec<Conf> {
        let InForce { profiles, earlier, .. } = self.in_force.borrow().clone();
        earlier.iter().chain([&profiles]).flat_map(|profiles| profiles.possible_conf(namespace)).collect()
    }

    /// Follows the file for as long as it is in use. That takes a thread, since a file system may hang.
    pub(crate) fn follow(self: &Arc<Self>, is_valid: IntGauge) {
        let file = Arc::downgrade(self);
        is_valid.set(1);
        std::thread::spawn(move || {
            let (mut seen, mut is_judged) = (None, false);
            while let Some(file) = file.upgrade() {
                // Only what has stayed the same for a whole pause counts, since half a file may be a valid one.
                let content = read(&file.path);
                if seen.as_ref() != Some(&content) {
                    (seen, is_judged) = (Some(content), false);
                } else if !std::mem::replace(&mut is_judged, true) {
                    file.take(content.and_then(|content| Profiles::parse(&content)), &is_valid);
                }
                drop(file);
                std::thread::sleep(POLL);
            }
        });
    }

    fn take(&self, read: Result<Profiles, String>, is_valid: &IntGauge) {
        let file = self.path.display().to_string();
        let profiles = match read {
            Ok(profiles) => Arc::new(profiles),
            Err(problem) => {
                is_valid.set(0);
                return tracing::error!(
                    file,
                    problem,
                    "the profiles are refused, and the last good ones stay in force"
                );
            }
        };
        let is_new = self.in_force.send_if_modified(|in_force| {
            if in_force.profiles == profiles {
                return false;
            }
            in_force.earlier.insert(0, std::mem::replace(&mut in_force.profiles, profiles));
            in_force.earlier.truncate(VERSIONS_KEPT);
            in_force.revision += 1;
            true
        });
        if is_new || is_valid.get() == 0 {
            is_valid.set(1);
            tracing::info!(file, revision = self.revision(), "the profiles are reloaded");
        }
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    let mut content = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut content));
    read.map(|_| content).map_err(|error| format!("cannot be read: {error}"))
}
