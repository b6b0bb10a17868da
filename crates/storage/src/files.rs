//! Reads and uploads a job's files, on this disk or in an object store.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use firesteel_api::convert::code::{self, Content};
use firesteel_spark::driver::Upload;
use firesteel_spark::hadoop::Settings;
use firesteel_spark::uri;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::{ObjectStore, ObjectStoreExt};
use sha2::{Digest, Sha256};
use tokio::fs::File;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::Mutex;
use url::{Position, Url};

use crate::code::hexadecimal;
use crate::local::{check_length, read_file};
use crate::stores;

const SILENCE: Duration = Duration::from_secs(30);
/// An older copy is written again, since a bucket's rule may be about to expire it.
const FRESH_SECONDS: i64 = 3600;
pub(crate) const CHUNK_BYTES: usize = 256 << 10;

type Place = (Arc<dyn ObjectStore>, object_store::path::Path);

/// How far a batch of uploads has come.
pub struct UploadProgress<'a> {
    /// The name of the file that is being uploaded.
    pub file: &'a str,
    pub bytes_done: u64,
    pub bytes_in_all: u64,
}

pub struct Storage {
    hadoop: Settings,
    /// The buckets that are open, so that each one's region and credentials are found once.
    stores: Mutex<BTreeMap<String, Arc<dyn ObjectStore>>>,
    /// The destinations of finished uploads.
    uploaded: Vec<String>,
}

impl Storage {
    pub fn new(hadoop: Settings) -> Self {
        Self { hadoop, stores: Mutex::default(), uploaded: Vec::new() }
    }

    pub async fn read(&self, location: &str) -> Result<Vec<u8>, String> {
        let as_file = location.strip_prefix("local:").map(|rest| format!("file:{rest}"));
        match uri::submitter_path(as_file.as_deref().unwrap_or(location)) {
            Some(path) => read_file(Path::new(&path)),
            None => self.download(location).await.map_err(|error| format!("cannot fetch the file: {error:#}")),
        }
    }

    async fn download(&self, location: &str) -> Result<Vec<u8>> {
        if !matches!(uri::scheme(location), Some("http" | "https")) {
            let (store, path) = self.locate(location).await?;
            let found = store.get(&path).await?;
            check_length(found.meta.size)?;
            return Ok(found.bytes().await?.into());
        }
        let response = reqwest::Client::builder().read_timeout(SILENCE).build()?.get(location).send().await;
        let mut response =
            response.and_then(reqwest::Response::error_for_status).map_err(reqwest::Error::without_url)?;
        let mut content = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            content.extend(chunk);
            check_length(content.len() as u64)?;
        }
        Ok(content)
    }

    /// Uploads the files. After an error or a cancellation, call [`Self::remove_uploads`].
    pub async fn upload(&mut self, uploads: &[Upload], report: impl Fn(UploadProgress)) -> Result<()> {
        let mut total = 0;
        for Upload { path, .. } in uploads {
            let way_out = "check the path, or write local:// for a file inside the image";
            let file =
                Path::new(path).metadata().map_err(|error| anyhow!("cannot upload {path}: {error}; {way_out}"))?;
            anyhow::ensure!(file.is_file(), "cannot upload {path}: it is not a file; pack a folder and use --archives");
            total += file.len();
        }
        let mut bytes_done = 0;
        for upload in uploads {
            let advance = |bytes: usize| {
                bytes_done += bytes as u64;
                report(UploadProgress { file: uri::file_name(&upload.path), bytes_done, bytes_in_all: total });
            };
            let copied = async { self.copy(File::open(&upload.path).await?, &upload.destination, None, advance).await };
            if let Err(error) = copied.await {
                bail!("cannot upload {} to spark.kubernetes.file.upload.path: {error}", upload.path);
            }
            self.uploaded.push(upload.destination.clone());
        }
        Ok(())
    }

    /// Whether the file was uploaded a short while ago. Any trouble is left for [`Self::store`] to report.
    pub async fn has(&self, code::Upload { file, destination }: &code::Upload) -> bool {
        let Ok((store, path)) = self.locate(destination).await else { return false };
        let oldest = jiff::Timestamp::now().as_second() - FRESH_SECONDS;
        let found = store.head(&path).await;
        found.is_ok_and(|found| found.size == file.content.size() && found.last_modified.timestamp() > oldest)
    }

    /// Uploads a file under its hash. It is never taken back, since another job may have the same file.
    pub async fn store(
        &self,
        code::Upload { file, destination }: &code::Upload,
        report: impl Fn(UploadProgress),
    ) -> Result<()> {
        let mut bytes_done = 0;
        let advance = |bytes: usize| {
            bytes_done += bytes as u64;
            report(UploadProgress { file: &file.name, bytes_done, bytes_in_all: file.content.size() });
        };
        let copied = async {
            match &file.content {
                Content::Held(bytes) => self.copy(&bytes[..], destination, None, advance).await,
                Content::OnDisk { path, digest, .. } => {
                    self.copy(File::open(path).await?, destination, Some(digest), advance).await
                }
            }
        };
        copied.await.map_err(|error| anyhow!("cannot upload {} to {}: {error}", file.source, code::UPLOAD_PATH_KEY))
    }

    /// Stores nothing if the source does not have the `digest`.
    async fn copy(
        &self,
        mut source: impl AsyncRead + Unpin,
        destination: &str,
        digest: Option<&str>,
        mut advance: impl FnMut(usize),
    ) -> Result<()> {
        let (store, path) = self.locate(destination).await?;
        let mut sink = BufWriter::new(store, path).with_max_concurrency(2);
        let copied = async {
            let (mut chunk, mut hash) = (vec![0; CHUNK_BYTES], digest.map(|_| Sha256::new()));
            while let length @ 1.. = source.read(&mut chunk).await? {
                hash.iter_mut().for_each(|hash| hash.update(&chunk[..length]));
                sink.write_all(&chunk[..length]).await?;
                advance(length);
            }
            anyhow::ensure!(hash.map(hexadecimal).as_deref() == digest, "it has changed meanwhile; run this again");
            Ok(())
        };
        if let Err(error) = copied.await {
            // The parts of an unfinished upload would be stored, and billed, unseen.
            let _ = sink.abort().await;
            return Err(error);
        }
        Ok(sink.shutdown().await?)
    }

    pub async fn remove_uploads(&self, warn: impl Fn(&str)) {
        for destination in &self.uploaded {
            let removed = async {
                let (store, path) = self.locate(destination).await?;
                store.delete(&path).await?;
                if let Some(file) = uri::submitter_path(destination) {
                    std::fs::remove_dir(Path::new(&file).with_file_name(""))?;
                }
                anyhow::Ok(())
            };
            if let Err(error) = removed.await {
                warn(&format!("{destination} is left behind: {error}"));
            }
        }
    }

    async fn locate(&self, location: &str) -> Result<Place> {
        if let Some(path) = uri::submitter_path(location) {
            let path = object_store::path::Path::from_absolute_path(std::path::absolute(path)?)?;
            return Ok((Arc::new(LocalFileSystem::new()), path));
        }
        let url = Url::parse(location).context("it is not a URI")?;
        let store = match self.stores.lock().await.entry(url[..Position::BeforePath].to_owned()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(stores::as_hadoop(&url, &self.hadoop).await?).clone(),
        };
        Ok((store, stores::path_of(&url)?))
    }
}
