//! Reads and uploads a job's files, on this disk or in an object store.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use firesteel_spark::driver::Upload;
use firesteel_spark::hadoop::Settings;
use firesteel_spark::uri;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::Mutex;
use url::{Position, Url};

use crate::local::{check_length, read_file};
use crate::stores;

const SILENCE: Duration = Duration::from_secs(30);
const CHUNK_BYTES: usize = 256 << 10;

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
            if let Err(error) = self.upload_one(upload, advance).await {
                bail!("cannot upload {} to spark.kubernetes.file.upload.path: {error}", upload.path);
            }
            self.uploaded.push(upload.destination.clone());
        }
        Ok(())
    }

    async fn upload_one(&self, upload: &Upload, mut advance: impl FnMut(usize)) -> Result<()> {
        let (store, path) = self.locate(&upload.destination).await?;
        let mut source = tokio::fs::File::open(&upload.path).await?;
        let mut sink = BufWriter::new(store, path).with_max_concurrency(2);
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            let copied = async {
                let length = source.read(&mut chunk).await?;
                sink.write_all(&chunk[..length]).await.map(|()| length)
            };
            match copied.await {
                Ok(0) => return Ok(sink.shutdown().await?),
                Ok(length) => advance(length),
                Err(error) => {
                    // The parts of an unfinished upload would be stored, and billed, unseen.
                    let _ = sink.abort().await;
                    return Err(error.into());
                }
            }
        }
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
