//! Reads and uploads files, on this disk or in an object store, with Hadoop's settings for it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use firesteel_spark::driver::Upload;
use firesteel_spark::{Conf, uri};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::MicrosoftAzureBuilder;
use object_store::buffered::BufWriter;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::local::LocalFileSystem;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use url::Url;

use crate::local::{check_length, read_file};

const TIMEOUT: Duration = Duration::from_secs(30);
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
    hadoop: Conf,
    /// The destinations of finished uploads.
    uploaded: Vec<String>,
}

impl Storage {
    pub fn new(hadoop: Conf) -> Self {
        Self { hadoop, uploaded: Vec::new() }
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
            let (store, path) = self.locate(location)?;
            let found = store.get(&path).await?;
            check_length(found.meta.size)?;
            return Ok(found.bytes().await?.into());
        }
        let response = reqwest::Client::builder().timeout(TIMEOUT).build()?.get(location).send().await;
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
        let (store, path) = self.locate(&upload.destination)?;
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
                let (store, path) = self.locate(destination)?;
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

    pub(crate) fn locate(&self, location: &str) -> Result<Place> {
        if let Some(path) = uri::submitter_path(location) {
            let path = object_store::path::Path::from_absolute_path(std::path::absolute(path)?)?;
            return Ok((Arc::new(LocalFileSystem::new()), path));
        }
        let url = Url::parse(location).context("it is not a URI")?;
        let (bucket, retry) = (
            url.host_str().unwrap_or_default(),
            RetryConfig { retry_timeout: TIMEOUT, max_retries: 4, ..RetryConfig::default() },
        );
        let store: Arc<dyn ObjectStore> = match url.scheme() {
            "s3" | "s3a" | "s3n" => Arc::new(self.s3(bucket).with_retry(retry).build()?),
            "gs" => Arc::new(self.google(bucket).with_retry(retry).build()?),
            "abfs" | "abfss" | "wasb" | "wasbs" => {
                Arc::new(self.azure(bucket, url.username()).with_retry(retry).build()?)
            }
            other => bail!(
                "{other}:// needs Hadoop's JVM client; use s3a://, gs://, abfss:// or a shared folder, \
                 or copy the file there yourself"
            ),
        };
        let segments = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
        let segments: Vec<_> = segments.split('/').filter(|segment| !segment.is_empty()).collect();
        Ok((store, object_store::path::Path::parse(segments.join("/"))?))
    }

    fn s3(&self, bucket: &str) -> AmazonS3Builder {
        let setting = |name: &str| {
            let for_bucket = self.hadoop.get(&format!("fs.s3a.bucket.{bucket}.{name}"));
            for_bucket.or(self.hadoop.get(&format!("fs.s3a.{name}"))).map(str::trim).filter(|value| !value.is_empty())
        };
        let mut builder = AmazonS3Builder::new().with_bucket_name(bucket).with_allow_http(true);
        // A session token from the environment would not match access keys that come from the settings.
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
            .filter(|(name, _)| name.starts_with("AWS_"));
        for (key, value) in variables.filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value))) {
            if key != AmazonS3ConfigKey::Token || setting("access.key").is_none() {
                builder = builder.with_config(key, value);
            }
        }
        for (name, key) in [
            ("access.key", AmazonS3ConfigKey::AccessKeyId),
            ("secret.key", AmazonS3ConfigKey::SecretAccessKey),
            ("session.token", AmazonS3ConfigKey::Token),
            ("endpoint.region", AmazonS3ConfigKey::Region),
        ] {
            builder = setting(name).into_iter().fold(builder, |builder, value| builder.with_config(key, value));
        }
        if setting("aws.credentials.provider").is_some_and(|class| class.ends_with("AnonymousAWSCredentialsProvider")) {
            builder = builder.with_skip_signature(true);
        }
        let scheme = if setting("connection.ssl.enabled") == Some("false") { "http" } else { "https" };
        match setting("endpoint") {
            Some(endpoint) if endpoint.contains("://") => builder.with_endpoint(endpoint),
            Some(endpoint) => builder.with_endpoint(format!("{scheme}://{endpoint}")),
            None => builder,
        }
    }

    fn google(&self, bucket: &str) -> GoogleCloudStorageBuilder {
        let builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(bucket);
        let keys = ["fs.gs.auth.service.account.json.keyfile", "google.cloud.auth.service.account.json.keyfile"];
        // The setting often names a path inside the driver's container.
        match keys.into_iter().find_map(|key| self.hadoop.get(key)).filter(|path| Path::new(path).is_file()) {
            Some(path) => builder.with_service_account_path(path),
            None => builder,
        }
    }

    fn azure(&self, host: &str, container: &str) -> MicrosoftAzureBuilder {
        let account = host.split('.').next().unwrap_or_default();
        let builder = MicrosoftAzureBuilder::from_env().with_account(account).with_container_name(container);
        match self.hadoop.get(&format!("fs.azure.account.key.{host}")) {
            Some(key) => builder.with_access_key(key),
            None => builder,
        }
    }
}
