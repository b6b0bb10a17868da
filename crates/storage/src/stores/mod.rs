//! Opens object stores: for a job's files as Hadoop would, and for the archive and event logs by the environment alone.
//!
//! A Hadoop setting that changes an upload's place, identity or protection is honoured, or refused by its name.

mod azure;
mod google;
mod s3;
mod settings;
mod token;
mod transport;

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use firesteel_spark::hadoop::Settings;
use firesteel_spark::uri;
use object_store::path::Path;
use object_store::{ObjectStore, RetryConfig};
use url::Url;

use settings::{COPY_IT_YOURSELF, Lookup};

type Environment = BTreeMap<String, String>;

const SCHEMES: [&str; 8] = ["s3", "s3a", "s3n", "gs", "abfs", "abfss", "wasb", "wasbs"];
/// One part may take minutes on a slow link, and still deserves another try.
const UPLOAD_RETRY_TIME: Duration = Duration::from_secs(600);
/// The operator keeps trying by itself, and a command should soon say that the store is down.
const ARCHIVE_RETRY_TIME: Duration = Duration::from_secs(30);

pub async fn as_hadoop(url: &Url, settings: &Settings) -> Result<Arc<dyn ObjectStore>> {
    let retry = retry_for(UPLOAD_RETRY_TIME);
    Ok(match url.scheme() {
        "s3" | "s3a" | "s3n" => {
            check(url, settings, &["S3AFileSystem"])?;
            Arc::new(s3::as_hadoop(url, settings).await?.with_retry(retry).build()?)
        }
        "gs" => {
            check(url, settings, &["GoogleHadoopFileSystem"])?;
            Arc::new(google::as_hadoop(url, settings).await?.with_retry(retry).build()?)
        }
        "abfs" | "abfss" | "wasb" | "wasbs" => {
            let abfs = ["AzureBlobFileSystem", "SecureAzureBlobFileSystem"];
            check(url, settings, &[abfs, ["NativeAzureFileSystem", "NativeAzureFileSystem$Secure"]].concat())?;
            Arc::new(azure::as_hadoop(url, settings).await?.with_retry(retry).build()?)
        }
        other => bail!(
            "{other}:// needs Hadoop's JVM client; use s3a://, gs://, abfss:// or a shared folder, \
             or copy the file there yourself"
        ),
    })
}

/// Refuses what no store can honour. `connectors` are the classes whose behaviour is known.
fn check(url: &Url, settings: &Settings, connectors: &[&str]) -> Result<()> {
    settings.check().map_err(|problem| anyhow!(problem))?;
    ensure!(url.host_str().is_some_and(|host| !host.is_empty()), "it names no bucket");
    ensure!(url.password().is_none(), "the URL holds a password, which Hadoop does not take; put it in the settings");
    if let Some(class) = settings.text(&format!("fs.{}.impl", url.scheme()))?
        && !connectors.iter().any(|known| class.value.rsplit('.').next() == Some(known))
    {
        return Err(class.needs_jvm(COPY_IT_YOURSELF));
    }
    settings.refuse(&["hadoop.security.credential.provider.path"], settings::WITHOUT_KEY_STORE)
}

pub fn environment() -> Environment {
    std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
}

/// The path that a location means, unless it is in an object store.
pub fn on_this_machine(location: &str) -> Option<String> {
    let is_url = location.contains("://") || location.starts_with("file:");
    if is_url { uri::submitter_path(location) } else { Some(location.to_owned()) }
}

/// Opens the store of a URL with credentials from the environment, and makes no request.
pub fn open(location: &str, environment: &Environment) -> Result<(Arc<dyn ObjectStore>, Path)> {
    ensure!(
        uri::scheme(location).is_some_and(|scheme| SCHEMES.contains(&scheme)),
        "give a folder, s3://BUCKET/PATH, gs://BUCKET/PATH or abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH"
    );
    let url = Url::parse(location).context("it is not a URL")?;
    ensure!(url.host_str().is_some_and(|host| !host.is_empty()), "it names no bucket");
    ensure!(
        url.password().is_none() && url.query().is_none(),
        "it has a password or a query; put credentials in the environment, where nobody else sees them"
    );
    Ok((from_environment(&url, environment)?, path_of(&url)?))
}

fn from_environment(url: &Url, environment: &Environment) -> Result<Arc<dyn ObjectStore>> {
    let retry = retry_for(ARCHIVE_RETRY_TIME);
    Ok(match url.scheme() {
        "s3" | "s3a" | "s3n" => Arc::new(s3::from_environment(url, environment).with_retry(retry).build()?),
        "gs" => Arc::new(google::from_environment(url, environment).with_retry(retry).build()?),
        _ => Arc::new(azure::from_environment(url, environment).with_retry(retry).build()?),
    })
}

pub fn path_of(url: &Url) -> Result<Path> {
    let segments = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
    let segments: Vec<_> = segments.split('/').filter(|segment| !segment.is_empty()).collect();
    Ok(Path::parse(segments.join("/"))?)
}

fn retry_for(retry_timeout: Duration) -> RetryConfig {
    RetryConfig { retry_timeout, max_retries: 4, ..RetryConfig::default() }
}

/// The variables with this prefix that the store's library knows, as its keys.
fn library_options<Key: FromStr>(environment: &Environment, prefix: &str) -> Vec<(Key, String)> {
    let variables = environment.iter().filter(|(name, _)| name.starts_with(prefix));
    variables.filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value.clone()))).collect()
}
