//! Google Cloud Storage, by the settings of Google's connector 2 and 3, and of Hadoop's own.

use std::sync::Arc;

use anyhow::{Result, ensure};
use firesteel_spark::hadoop::Settings;
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::{ClientOptions, StaticCredentialProvider};
use serde_json::{Value, json};
use url::Url;

use super::settings::{COPY_IT_YOURSELF, Lookup, Setting, proxy_url};
use super::transport::Connector;
use super::{Environment, library_options, token};

const ROOT: &str = "https://storage.googleapis.com";
const KEY_FILE: &str = "auth.service.account.json.keyfile";
const USE_A_KEY_FILE: &str = "remove it, and name a service account's key in fs.gs.auth.service.account.json.keyfile";

struct Google<'a>(&'a Settings);

impl Lookup for Google<'_> {
    fn settings(&self) -> &Settings {
        self.0
    }

    fn keys_for(&self, name: &str) -> Vec<String> {
        vec![format!("fs.gs.{name}"), format!("google.cloud.{name}")]
    }
}

impl Google<'_> {
    fn root(&self) -> Result<String> {
        match self.text("storage.root.url")? {
            Some(root) => Ok(root.url("https")?.as_str().trim_end_matches('/').to_owned()),
            None => {
                self.refuse_variables(&["GOOGLE_BASE_URL"], ROOT, "fs.gs.storage.root.url").map(|()| ROOT.to_owned())
            }
        }
    }

    fn refuse_the_rest(&self, bucket: &str) -> Result<()> {
        let identities = ["delegation.token.binding", "auth.access.token.provider", "auth.access.token.provider.impl"];
        self.refuse(&identities, USE_A_KEY_FILE)?;
        self.refuse(&["encryption.key"], COPY_IT_YOURSELF)?;
        for family in ["auth.impersonation.service.account", "storage.http.headers."] {
            let prefixes = self.keys_for(family);
            let keys = self.0.keys().filter(|key| prefixes.iter().any(|prefix| key.starts_with(prefix)));
            self.0.refuse(&keys.collect::<Vec<_>>(), COPY_IT_YOURSELF)?;
        }
        let paid = self.text("requester.pays.buckets")?;
        let is_paid =
            paid.is_some_and(|paid| firesteel_spark::conf::list_items(&paid.value).any(|name| name == bucket));
        let unpaid: &[&str] = if is_paid { &["DISABLED", "AUTO"] } else { &["DISABLED", "AUTO", "CUSTOM"] };
        for (name, harmless) in [
            ("requester.pays.mode", unpaid),
            ("storage.service.path", &["storage/v1/"]),
            ("universe.domain", &["googleapis.com"]),
        ] {
            if let Some(setting) = self.text(name)?.filter(|setting| !harmless.iter().any(|word| setting.is(word))) {
                return Err(setting.needs_jvm(COPY_IT_YOURSELF));
            }
        }
        Ok(())
    }

    async fn identity(&self, options: &ClientOptions) -> Result<GoogleCloudStorageBuilder> {
        let Some(kind) = self.text("auth.type")? else { return self.untyped_identity(options).await };
        match kind.value.as_str() {
            "SERVICE_ACCOUNT_JSON_KEYFILE" => key_file(&self.required(KEY_FILE, &kind)?),
            "USER_CREDENTIALS" => self.user(&kind, options).await,
            "UNAUTHENTICATED" => Ok(anonymous()),
            "APPLICATION_DEFAULT" => {
                let file = self.0.variable("GOOGLE_APPLICATION_CREDENTIALS").into_iter();
                Ok(file.fold(GoogleCloudStorageBuilder::new(), GoogleCloudStorageBuilder::with_application_credentials))
            }
            "COMPUTE_ENGINE" => {
                let host = self.0.variable("GCE_METADATA_HOST").unwrap_or("metadata.google.internal");
                let value = format!("{host}/computeMetadata/v1/instance/service-accounts/default/token");
                let url = Setting { key: "GCE_METADATA_HOST".to_owned(), value }.url("http")?;
                with_token(&kind, &ClientOptions::new(), move || token::get(&url, &[("metadata-flavor", "Google")]))
                    .await
            }
            _ => Err(kind.needs_jvm("use SERVICE_ACCOUNT_JSON_KEYFILE, APPLICATION_DEFAULT or COMPUTE_ENGINE")),
        }
    }

    /// Connector 2 has no `auth.type`, and goes by which settings are there.
    async fn untyped_identity(&self, options: &ClientOptions) -> Result<GoogleCloudStorageBuilder> {
        let switch = self.text("auth.service.account.enable")?.or(self.text("enable.service.account.auth")?);
        if let Some(off) = switch.filter(|switch| switch.is("false")) {
            let is_anonymous = self.text("auth.client.id")?.is_none() && self.flag("auth.null.enable", false)?;
            return if is_anonymous { Ok(anonymous()) } else { self.user(&off, options).await };
        }
        if let Some(key) = self.text("auth.service.account.private.key")? {
            let email = self.required("auth.service.account.email", &key)?.value;
            let id = self.required("auth.service.account.private.key.id", &key)?.value;
            let pem = key.value.replace("\\n", "\n");
            return service_account(&key, &json!({"client_email": email, "private_key_id": id, "private_key": pem}));
        }
        self.refuse(&["auth.service.account.keyfile", "service.account.auth.keyfile"], USE_A_KEY_FILE)?;
        match self.text(KEY_FILE)? {
            Some(file) => key_file(&file),
            None => Ok(with_variables(&self.0.environment)),
        }
    }

    async fn user(&self, by: &Setting, options: &ClientOptions) -> Result<GoogleCloudStorageBuilder> {
        let [id, secret, refresh] =
            ["auth.client.id", "auth.client.secret", "auth.refresh.token"].map(|name| self.required(name, by));
        let (id, secret, refresh) = (id?.value, secret?.value, refresh?.value);
        let url = match self.text("token.server.url")? {
            Some(server) => server.url("https")?,
            None => Url::parse("https://oauth2.googleapis.com/token")?,
        };
        let request = move || {
            let client = [("client_id", &*id), ("client_secret", &*secret)];
            token::post(&url, &[[("grant_type", "refresh_token"), ("refresh_token", &*refresh)], client].concat())
        };
        with_token(by, options, request).await
    }
}

async fn with_token(
    by: &Setting,
    options: &ClientOptions,
    request: impl Fn() -> Result<object_store::client::HttpRequest> + Send + Sync + 'static,
) -> Result<GoogleCloudStorageBuilder> {
    let token = token::bearer(by, options, |bearer| GcpCredential { bearer }, request).await?;
    Ok(GoogleCloudStorageBuilder::new().with_credentials(token))
}

fn anonymous() -> GoogleCloudStorageBuilder {
    // With no credentials at all, the library would read the user's default ones.
    let none = StaticCredentialProvider::new(GcpCredential { bearer: String::new() });
    GoogleCloudStorageBuilder::new().with_credentials(Arc::new(none)).with_skip_signature(true)
}

fn key_file(file: &Setting) -> Result<GoogleCloudStorageBuilder> {
    service_account(file, &serde_json::from_str(&file.file()?).unwrap_or_default())
}

fn service_account(by: &Setting, key: &Value) -> Result<GoogleCloudStorageBuilder> {
    let builder = GoogleCloudStorageBuilder::new().with_service_account_key(key.to_string());
    // The library's own error names no setting, and may quote the key.
    let is_valid = builder.clone().with_bucket_name("trial").with_http_connector(Connector).build().is_ok();
    ensure!(is_valid, by.error("it is not a service account's key; give it as Google's console saves it"));
    Ok(builder)
}

fn with_variables(environment: &Environment) -> GoogleCloudStorageBuilder {
    let file = environment.get("SERVICE_ACCOUNT").map(|path| (GoogleConfigKey::ServiceAccount, path.clone()));
    let options = file.into_iter().chain(library_options(environment, "GOOGLE_"));
    options.fold(GoogleCloudStorageBuilder::new(), |builder, (key, value)| builder.with_config(key, value))
}

pub async fn as_hadoop(url: &Url, settings: &Settings) -> Result<GoogleCloudStorageBuilder> {
    let (google, bucket) = (Google(settings), url.host_str().unwrap_or_default());
    google.refuse_the_rest(bucket)?;
    let root = google.root()?;
    let proxy = google.text("proxy.address")?.map(|address| proxy_url(&google, address.url("http")?)).transpose()?;
    let options = proxy.iter().fold(ClientOptions::new(), |options, proxy| options.with_proxy_url(proxy.as_str()));
    let builder = proxy.into_iter().fold(google.identity(&options).await?, GoogleCloudStorageBuilder::with_proxy_url);
    let plain = GoogleConfigKey::Client(object_store::ClientConfigKey::AllowHttp);
    let builder = builder.with_config(plain, root.starts_with("http:").to_string());
    Ok(builder.with_base_url(&root).with_bucket_name(bucket).with_http_connector(Connector))
}

pub fn from_environment(url: &Url, environment: &Environment) -> GoogleCloudStorageBuilder {
    with_variables(environment).with_bucket_name(url.host_str().unwrap_or_default()).with_http_connector(Connector)
}

#[cfg(test)]
mod tests {
    use super::super::settings::for_test;
    use super::*;

    #[test]
    fn only_the_setting_moves_the_store() {
        let root = |conf, environment| Google(&for_test(conf, environment)).root().map_err(|error| error.to_string());
        assert_eq!(root("", "").as_deref(), Ok(ROOT));
        assert_eq!(
            root("fs.gs.storage.root.url=https://a.test/", "GOOGLE_BASE_URL=b").as_deref(),
            Ok("https://a.test")
        );
        assert!(root("", "GOOGLE_BASE_URL=b").unwrap_err().starts_with("GOOGLE_BASE_URL: "));
    }
}
