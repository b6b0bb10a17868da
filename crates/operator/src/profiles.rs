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
            let mut readings = Readings::default();
            while let Some(file) = file.upgrade() {
                if let Some(content) = readings.steady(read(&file.path)) {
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

/// The file's bytes, or why they cannot be read.
type Content = Result<Vec<u8>, String>;

#[derive(Default)]
struct Readings {
    last: Option<Content>,
    is_judged: bool,
}

impl Readings {
    /// Returns a content once, when it is read for the second time in a row, since half a file may be a valid one.
    fn steady(&mut self, content: Content) -> Option<Content> {
        if self.last.as_ref() != Some(&content) {
            *self = Self { last: Some(content), is_judged: false };
            return None;
        }
        (!std::mem::replace(&mut self.is_judged, true)).then_some(content)
    }
}

fn read(path: &Path) -> Content {
    let mut content = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut content));
    read.map(|_| content).map_err(|error| format!("cannot be read: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_being_written_is_not_taken() {
        const WHOLE: &str = "profiles:\n- name: p\n  namespaces: [a]\n  maxima:\n    job:\n      executors: 50";
        let half = &WHOLE[..WHOLE.len() - 1];
        assert!(Profiles::parse(half.as_bytes()).is_ok());
        let mut readings = Readings::default();
        let taken = ["", half, WHOLE, WHOLE, WHOLE, half, WHOLE, WHOLE].map(|text| readings.steady(Ok(text.into())));
        let whole = || Some(Ok(WHOLE.into()));
        assert_eq!(taken, [None, None, None, whole(), None, None, None, whole()]);
    }
}
