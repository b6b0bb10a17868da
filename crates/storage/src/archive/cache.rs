//! What lets one server read the archive for many people at once.

use std::sync::Arc;

use moka::future::Cache;
use object_store::path::Path;
use object_store::{Error, ObjectMeta};
use tokio::sync::Semaphore;

use super::Archive;
use super::lines::Content;

/// Today's records are a file each, which would otherwise cost a request each for every visitor.
const CACHED_BYTES: u64 = 24 << 20;
/// About what the cache spends on a file besides its content.
const ENTRY_BYTES: usize = 512;
/// Files of so many MiB are read at once. A small one counts as 1.
const MIB_AT_ONCE: u32 = 24;

pub(super) struct FileCache {
    /// A record may be replaced by a richer one, so its size and its time belong to the key.
    files: Cache<(Path, u64, i64), Arc<[u8]>>,
    turns: Semaphore,
}

impl Archive {
    /// Keeps the files of records that it has read, and bounds the memory of all readers together.
    pub fn with_cache(self) -> Self {
        let weight = |_: &_, bytes: &Arc<[u8]>| u32::try_from(bytes.len() + ENTRY_BYTES).unwrap_or(u32::MAX);
        let files = Cache::builder().max_capacity(CACHED_BYTES).weigher(weight).build();
        Self { cache: Some(Arc::new(FileCache { files, turns: Semaphore::new(MIB_AT_ONCE as usize) })), ..self }
    }

    /// Like [`Self::read_lines`], for a file as a listing has shown it.
    pub(super) async fn read_listed<T: Send + 'static>(
        &self,
        file: &ObjectMeta,
        pick: impl Fn(&str) -> Result<Option<T>, String> + Send + 'static,
    ) -> Result<Content<T>, Error> {
        let Some(cache) = &self.cache else { return self.read_lines(&file.location, pick).await };
        let _turn = cache.turns.acquire_many((file.size >> 20).clamp(1, MIB_AT_ONCE.into()) as u32).await;
        let key = (file.location.clone(), file.size, file.last_modified.timestamp_micros());
        let bytes = match cache.files.get(&key).await {
            Some(bytes) => bytes,
            None => match self.fetch(&file.location).await? {
                Ok(bytes) => cache.files.entry(key).or_insert(bytes.as_ref().into()).await.into_value(),
                Err(absence) => return Ok(absence),
            },
        };
        self.parse_lines(&file.location, bytes, pick).await
    }
}
