//! S3 and the stores that copy it, by the settings of Hadoop's S3A connector.

mod address;
mod credentials;
mod profile;
mod protection;
mod signer;
mod sts;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use firesteel_spark::hadoop::Settings;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::client::HttpConnector;
use object_store::{ClientConfigKey, ClientOptions};
use url::Url;

use super::settings::{COPY_IT_YOURSELF, Lookup, Setting, WITHOUT_KEY_STORE, proxy_url};
use super::transport::Connector;
use super::{Environment, library_options};

/// The settings for one bucket.
struct Bucket {
    name: String,
    settings: Settings,
}

impl Lookup for Bucket {
    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn keys_for(&self, name: &str) -> Vec<String> {
        let own = format!("fs.s3a.bucket.{}", self.name);
        // What S3A reads as a password has a third, longer form.
        let is_password = ["access.key", "secret.key", "session.token", "proxy.username", "proxy.password"]
            .contains(&name)
            || name.contains("encryption");
        let long = is_password.then(|| format!("{own}.fs.s3a.{name}"));
        long.into_iter().chain([format!("{own}.{name}"), format!("fs.s3a.{name}")]).collect()
    }
}

impl Bucket {
    fn new(name: &str, settings: &Settings) -> Self {
        Self { name: name.to_owned(), settings: settings.for_bucket(name) }
    }

    fn refuse_the_rest(&self) -> Result<()> {
        self.refuse(&["security.credential.provider.path"], WITHOUT_KEY_STORE)?;
        let identities = ["delegation.token.binding", "access.grants.enabled", "http.signer.enabled", "proxy.domain"];
        self.refuse(&identities, COPY_IT_YOURSELF)?;
        self.refuse(
            &["accesspoint.arn", "accesspoint.required"],
            "remove it, and name the access point's alias as the bucket",
        )?;
        let signers: &[&str] = &["AWS4SignerType", "AWSS3V4SignerType", "AWS4UnsignedPayloadSignerType"];
        for (name, usual) in [
            ("signing-algorithm", signers),
            ("s3.signing-algorithm", signers),
            ("sts.signing-algorithm", signers),
            ("s3.client.factory.impl", &["org.apache.hadoop.fs.s3a.DefaultS3ClientFactory"]),
        ] {
            if let Some(other) = self.text(name)?.filter(|setting| !usual.contains(&setting.value.as_str())) {
                return Err(other.needs_jvm(COPY_IT_YOURSELF));
            }
        }
        let is_express = self.name.ends_with("--x-s3");
        ensure!(
            !is_express,
            "{} is an S3 Express bucket, which needs Hadoop's JVM client; use another bucket",
            self.name
        );
        Ok(())
    }

    fn client_options(&self) -> Result<ClientOptions> {
        let mut options = ClientOptions::new().with_allow_http(true);
        if let Some(timeout) = self.duration("connection.timeout", Duration::from_millis(1))? {
            options = options.with_timeout(timeout);
        }
        if let Some(timeout) = self.duration("connection.establish.timeout", Duration::from_millis(1))? {
            options = options.with_connect_timeout(timeout);
        }
        let Some(host) = self.text("proxy.host")? else { return Ok(options) };
        let mut url = host.url(if self.flag("proxy.ssl.enabled", false)? { "https" } else { "http" })?;
        if let Some(port) = self.text("proxy.port")?.filter(|port| !port.value.starts_with('-')) {
            let set = port.value.parse().ok().and_then(|number| url.set_port(Some(number)).ok());
            set.ok_or_else(|| port.is_not("a port's number"))?;
        }
        Ok(options.with_proxy_url(proxy_url(self, url)?))
    }

    /// A bare number counts in `unit`. Zero, which means no limit, reads as unset.
    fn duration(&self, name: &str, unit: Duration) -> Result<Option<Duration>> {
        let Some(setting) = self.text(name)? else { return Ok(None) };
        let with_unit = || {
            let span = setting.value.to_lowercase().parse::<jiff::Span>().ok()?;
            span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
        };
        let duration = setting.value.parse().ok().and_then(|count| unit.checked_mul(count)).or_else(with_unit);
        let duration = duration.ok_or_else(|| setting.is_not("a duration such as 30s or 15m"))?;
        // The longest that a session lasts is also long enough for any timeout.
        Ok(Some(duration.min(Duration::from_secs(12 * 3600))).filter(|duration| !duration.is_zero()))
    }

    /// The headers of `client.SERVICE.custom.headers`.
    fn custom_headers(&self, service: &str) -> Result<http::HeaderMap> {
        let mut headers = http::HeaderMap::new();
        let Some(setting) = self.text(&format!("client.{service}.custom.headers"))? else { return Ok(headers) };
        for (name, values) in setting.pairs()? {
            let name: http::HeaderName = name.parse().map_err(|_| setting.error("a header's name is not valid"))?;
            for value in values.split(';').map(str::trim).filter(|value| !value.is_empty()) {
                headers.append(&name, Setting { value: value.to_owned(), ..setting.clone() }.header()?);
            }
        }
        Ok(headers)
    }
}

pub async fn as_hadoop(url: &Url, settings: &Settings) -> Result<AmazonS3Builder> {
    let bucket = Arc::new(Bucket::new(url.host_str().unwrap_or_default(), settings));
    bucket.refuse_the_rest()?;
    let (address, client) = (address::Address::of(&bucket)?, Connector.connect(&bucket.client_options()?)?);
    // The library only builds the requests. The signer addresses and signs them, since the region may yet change.
    let builder = AmazonS3Builder::new()
        .with_bucket_name(&bucket.name)
        .with_endpoint(address.url(&address.region)?)
        .with_virtual_hosted_style_request(true)
        .with_skip_signature(true)
        .with_disable_bulk_delete(true);
    let (builder, headers) = protection::apply(&bucket, builder)?;
    let credentials = credentials::find(bucket, client.clone()).await?;
    Ok(builder.with_http_connector(signer::Signer::new(client, address, credentials, headers)))
}

pub fn from_environment(url: &Url, environment: &Environment) -> AmazonS3Builder {
    let plain = (AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp), "true".to_owned());
    let options = std::iter::once(plain).chain(library_options(environment, "AWS_"));
    let builder = options.fold(AmazonS3Builder::new(), |builder, (key, value)| builder.with_config(key, value));
    builder.with_bucket_name(url.host_str().unwrap_or_default()).with_http_connector(Connector)
}
