//! The archive: a record and the logs of every attempt, as plain files in a folder or an object store.
//!
//! `layout` names the files. The operator uses `write` and `tidy`, and the commands use `read`.

mod cache;
mod layout;
mod lines;
mod log;
mod read;
mod tidy;
mod write;

use std::collections::BTreeMap;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use object_store::path::Path;

use crate::stores;
pub use lines::Damage;
pub use log::{LogBudget, LogCopy, LogFile, LogLimits};
pub use read::{Day, Query};
pub use tidy::Tidied;
pub use write::Entry;

#[derive(Clone)]
pub struct Archive {
    store: Arc<dyn ObjectStore>,
    root: Path,
    /// The archive as the user named it.
    location: Arc<str>,
    /// The archive's folder, if it is on this machine.
    folder: Option<PathBuf>,
    cache: Option<Arc<cache::FileCache>>,
    /// In these namespaces, readers skip the jobs that were created before this time.
    earliest: Arc<HashMap<String, Timestamp>>,
}

impl Archive {
    /// Takes a folder or a URL, with credentials from the environment. It makes no request yet.
    pub fn open(location: &str) -> Result<Self> {
        Self::open_with(location, &stores::environment())
    }

    /// Like [`Self::open`], with these variables as the environment.
    pub fn open_with(location: &str, environment: &BTreeMap<String, String>) -> Result<Self> {
        if let Some(folder) = stores::on_this_machine(location) {
            let folder = std::path::absolute(folder).context("it is no folder's path")?;
            // The store takes no `..`, and a folder that exists can say where that leads.
            let folder = folder.canonicalize().unwrap_or(folder);
            let store = Arc::new(LocalFileSystem::new().with_fsync(true));
            let root = Path::from_absolute_path(&folder).context("it is no folder's path")?;
            return Ok(Self { folder: Some(folder), ..Self::in_store(store, root, location) });
        }
        let (store, root) = stores::open(location, environment)?;
        Ok(Self::in_store(store, root, location))
    }

    pub fn in_store(store: Arc<dyn ObjectStore>, root: Path, location: &str) -> Self {
        Self {
            store,
            root,
            location: location.trim_end_matches('/').into(),
            folder: None,
            cache: None,
            earliest: Arc::default(),
        }
    }

    /// The same archive without the jobs that these namespaces had before these times.
    pub fn starting_at(&self, earliest: HashMap<String, Timestamp>) -> Self {
        Self { earliest: Arc::new(earliest), ..self.clone() }
    }

    pub fn location(&self) -> &str {
        &self.location
    }

    /// A file's name as the user would write it.
    fn name_of(&self, file: &Path) -> String {
        format!("{}/{}", self.location, self.below_root(file))
    }

    fn below_root(&self, file: &Path) -> String {
        Path::from_iter(file.prefix_match(&self.root).into_iter().flatten()).to_string()
    }
}
