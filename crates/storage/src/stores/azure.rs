//! Azure Storage, by the settings of Hadoop's ABFS and WASB connectors. Both are served through the Blob API.

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use firesteel_spark::hadoop::Settings;
use object_store::ClientOptions;
use object_store::azure::{AzureConfigKey, AzureCredential, AzureCredentialProvider, MicrosoftAzureBuilder, split_sas};
use url::{Position, Url};

use super::settings::{COPY_IT_YOURSELF, Lookup, Setting};
use super::transport::Connector;
use super::{Environment, library_options, token};

const RESOURCE: &str = "https://storage.azure.com/";
const SCOPE: &str = "https://storage.azure.com/.default";
const ENDPOINT_VARIABLES: [&str; 4] =
    ["AZURE_STORAGE_ENDPOINT", "AZURE_ENDPOINT", "AZURE_STORAGE_USE_EMULATOR", "AZURE_USE_FABRIC_ENDPOINT"];
const USE_A_KEY: &str = "give the account's key, a fixed SAS token or OAuth client credentials";

struct Account<'a> {
    settings: &'a Settings,
    url: &'a Url,
}

/// Who uploads.
enum Identity {
    Key(Setting),
    Sas(Setting),
    /// The setting names the provider's class.
    OAuth(Setting),
    /// The settings name nobody.
    Environment,
}

impl Lookup for Account<'_> {
    fn settings(&self) -> &Settings {
        self.settings
    }

    fn keys_for(&self, name: &str) -> Vec<String> {
        let (key, host) = (format!("fs.azure.{name}"), self.host());
        // Only what ABFS reads as a password can be set for one container.
        let is_password = name.starts_with("account.oauth2.") || name == "sas.fixed.token";
        let for_container = is_password.then(|| format!("{key}.{}.{host}", self.url.username()));
        for_container.into_iter().chain([format!("{key}.{host}"), key]).collect()
    }
}

impl Account<'_> {
    fn host(&self) -> &str {
        &self.url[Position::BeforeHost..Position::AfterPort]
    }

    fn is_wasb(&self) -> bool {
        self.url.scheme().starts_with("wasb")
    }

    fn endpoint(&self) -> Result<String> {
        // WASB takes `wasb://` for plain HTTP, but the same account answers over TLS.
        let is_plain = self.url.scheme() == "abfs" && !self.flag("always.use.https", true)?;
        let scheme = if is_plain { "http" } else { "https" };
        if let Some(endpoint) = self.text("abfs.endpoint")?.filter(|it| it.value.contains(':') && !self.is_wasb()) {
            ensure!(!endpoint.value.contains('/'), endpoint.error("it is not an address; write HOST:PORT"));
            return Ok(format!("{}{}", endpoint.url(scheme)?, account_name(self.url)));
        }
        let endpoint = blob_endpoint(self.url, scheme);
        self.refuse_variables(&ENDPOINT_VARIABLES, &endpoint, "fs.azure.abfs.endpoint")?;
        Ok(endpoint)
    }

    fn wasb_identity(&self) -> Result<Identity> {
        self.refuse(&["secure.mode", "authorization"], USE_A_KEY)?;
        if let Some(emulator) = self.text("storage.emulator.account.name")?.filter(|name| name.is(self.host())) {
            return Err(emulator.needs_jvm("use abfs:// with fs.azure.abfs.endpoint"));
        }
        let (container, host) = (self.url.username(), self.host());
        if let Some(sas) = self.settings.text(&format!("fs.azure.sas.{container}.{host}"))? {
            return Ok(Identity::Sas(sas));
        }
        refuse_key_provider(self.settings.text(&format!("fs.azure.account.keyprovider.{host}"))?)?;
        Ok(self.settings.text(&format!("fs.azure.account.key.{host}"))?.map_or(Identity::Environment, Identity::Key))
    }

    fn abfs_identity(&self) -> Result<Identity> {
        self.refuse(&["enable.delegation.token"], USE_A_KEY)?;
        let Some(kind) = self.text("account.auth.type")?.filter(|kind| kind.value != "SharedKey") else {
            refuse_key_provider(self.text("account.keyprovider")?)?;
            let unused = self.text("account.oauth.provider.type")?.or(self.text("sas.fixed.token")?);
            return match (self.text("account.key")?, unused) {
                (Some(key), _) => Ok(Identity::Key(key)),
                (None, Some(unused)) => {
                    Err(unused.error("it has no effect; set fs.azure.account.auth.type to OAuth or SAS"))
                }
                (None, None) => Ok(Identity::Environment),
            };
        };
        // A general class counts only for accounts of the general type.
        let is_general = self.settings.text("fs.azure.account.auth.type")?.is_some_and(|it| it.value == kind.value);
        let class = |name| anyhow::Ok(self.text(name)?.filter(|class| is_general || class.key.ends_with(self.host())));
        match kind.value.as_str() {
            "OAuth" => class("account.oauth.provider.type")?.map(Identity::OAuth).ok_or_else(|| {
                kind.error(format_args!("it needs fs.azure.account.oauth.provider.type.{}; set that too", self.host()))
            }),
            "SAS" => match class("sas.token.provider.type")? {
                Some(class) => Err(class.needs_jvm("remove it, and give the token as fs.azure.sas.fixed.token")),
                None => Ok(Identity::Sas(self.required("sas.fixed.token", &kind)?)),
            },
            _ => Err(kind.is_not("SharedKey, OAuth or SAS; use one of those")),
        }
    }

    async fn oauth(&self, class: &Setting) -> Result<AzureCredentialProvider> {
        let required = |name: &str| self.required(&format!("account.oauth2.{name}"), class);
        let or_default = |name: &str, default: &str| {
            let unset = || Setting { key: format!("fs.azure.account.oauth2.{name}"), value: default.to_owned() };
            anyhow::Ok(self.text(&format!("account.oauth2.{name}"))?.unwrap_or_else(unset))
        };
        let authority = or_default("msi.authority", "https://login.microsoftonline.com")?;
        let of_tenant = |tenant: &str| format!("{}/{tenant}", authority.value.trim_end_matches('/'));
        let request: Box<dyn Fn() -> Result<_> + Send + Sync> =
            match class.value.strip_prefix("org.apache.hadoop.fs.azurebfs.oauth2.") {
                Some("ClientCredsTokenProvider") => {
                    let (url, id) = (required("client.endpoint")?.url("https")?, required("client.id")?);
                    let secret = required("client.secret")?;
                    Box::new(move || client_grant(&url, &id, &[("client_secret", &secret.value)]))
                }
                Some("WorkloadIdentityTokenProvider") => {
                    let value = format!("{}/oauth2/v2.0/token", of_tenant(&required("msi.tenant")?.value));
                    let (url, id) = (Setting { value, ..authority.clone() }.url("https")?, required("client.id")?);
                    let file = or_default("token.file", "/var/run/secrets/azure/tokens/azure-identity-token")?;
                    let kind = ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
                    Box::new(move || client_grant(&url, &id, &[kind, ("client_assertion", file.file()?.trim())]))
                }
                Some("MsiTokenProvider") => {
                    let endpoint = or_default("msi.endpoint", "http://169.254.169.254/metadata/identity/oauth2/token")?;
                    let (mut url, tenant) = (endpoint.url("http")?, or_default("msi.tenant", "")?.value);
                    let tenant = (!tenant.is_empty()).then(|| ("authority", of_tenant(&tenant)));
                    let id = self.text("account.oauth2.client.id")?.map(|id| ("client_id", id.value));
                    let fixed = [("api-version", "2018-02-01"), ("resource", RESOURCE)];
                    url.query_pairs_mut().extend_pairs(fixed).extend_pairs(tenant).extend_pairs(id);
                    Box::new(move || token::get(&url, &[("metadata", "true")]))
                }
                _ => {
                    let way_out = "use ClientCredsTokenProvider, WorkloadIdentityTokenProvider or MsiTokenProvider";
                    return Err(class.needs_jvm(way_out));
                }
            };
        Ok(token::bearer(class, &ClientOptions::new(), AzureCredential::BearerToken, request).await?)
    }

    /// The customer's own encryption key, after refusing the protections that cannot be given.
    fn encryption_key(&self) -> Result<Option<String>> {
        self.refuse(&["encryption.context.provider.type"], COPY_IT_YOURSELF)?;
        // The Blob API takes no umask, and lets the owning group read.
        let allows_that = |umask: &Setting| u32::from_str_radix(&umask.value, 8).is_ok_and(|bits| bits & 0o640 == 0);
        if let Some(umask) = self.settings.text("fs.permissions.umask-mode")?.filter(|umask| !allows_that(umask)) {
            return Err(umask.needs_jvm("set it to 027, or copy the file to the store yourself and give its URL"));
        }
        let key = format!("fs.azure.encryption.encoded.client-provided-key.{}", self.host());
        let Some(key) = self.settings.text(&key)? else { return Ok(None) };
        let is_valid = BASE64_STANDARD.decode(&key.value).is_ok_and(|bytes| bytes.len() == 32);
        ensure!(is_valid, key.error("it is not a key of 32 bytes in base64"));
        Ok(Some(key.value))
    }
}

fn refuse_key_provider(class: Option<Setting>) -> Result<()> {
    let other = class.filter(|class| !class.value.ends_with(".SimpleKeyProvider"));
    other.map_or(Ok(()), |class| Err(class.needs_jvm("remove it, and give the key itself, such as by ${env.NAME}")))
}

fn client_grant(url: &Url, id: &Setting, proof: &[(&str, &str)]) -> Result<object_store::client::HttpRequest> {
    let audience = if url.path().contains("/oauth2/v2.0/") { ("scope", SCOPE) } else { ("resource", RESOURCE) };
    token::post(url, &[&[audience, ("grant_type", "client_credentials"), ("client_id", &id.value)], proof].concat())
}

fn account_name(url: &Url) -> &str {
    url.host_str().and_then(|host| host.split('.').next()).unwrap_or_default()
}

/// The URL's own host names the cloud.
fn blob_endpoint(url: &Url, scheme: &str) -> String {
    format!("{scheme}://{}", url[Position::BeforeHost..Position::AfterPort].replacen(".dfs.", ".blob.", 1))
}

fn with_variables(builder: MicrosoftAzureBuilder, environment: &Environment) -> MicrosoftAzureBuilder {
    let identity = environment.get("IDENTITY_ENDPOINT").map(|url| (AzureConfigKey::MsiEndpoint, url.clone()));
    let options = library_options(environment, "AZURE_").into_iter().chain(identity);
    options.fold(builder, |builder, (key, value)| builder.with_config(key, value))
}

fn for_container(builder: MicrosoftAzureBuilder, url: &Url) -> MicrosoftAzureBuilder {
    builder.with_account(account_name(url)).with_container_name(url.username()).with_http_connector(Connector)
}

pub async fn as_hadoop(url: &Url, settings: &Settings) -> Result<MicrosoftAzureBuilder> {
    let account = Account { settings, url };
    ensure!(
        !url.username().is_empty() && account.host().contains('.'),
        "it names no container, or only part of the host; write abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH"
    );
    let (endpoint, builder) = (account.endpoint()?, MicrosoftAzureBuilder::new());
    let (identity, encryption_key) = match account.is_wasb() {
        true => (account.wasb_identity()?, None),
        false => (account.abfs_identity()?, account.encryption_key()?),
    };
    let builder = match identity {
        Identity::Key(key) => {
            ensure!(BASE64_STANDARD.decode(&key.value).is_ok(), key.error("it is not base64; copy the key whole"));
            builder.with_access_key(key.value)
        }
        Identity::Sas(sas) => builder.with_sas_authorization(
            split_sas(&sas.value).map_err(|_| sas.error("it is not a SAS token, such as sv=…&sig=…"))?,
        ),
        Identity::OAuth(class) => builder.with_credentials(account.oauth(&class).await?),
        Identity::Environment => {
            let mut environment = settings.environment.clone();
            // The driver could not read a file under a key that only this machine's environment has.
            environment.retain(|name, _| !name.ends_with("_ENCRYPTION_KEY"));
            with_variables(builder, &environment).with_use_emulator(false)
        }
    };
    let builder = encryption_key.into_iter().fold(builder, MicrosoftAzureBuilder::with_encryption_key);
    Ok(for_container(builder, url).with_allow_http(endpoint.starts_with("http:")).with_endpoint(endpoint))
}

pub fn from_environment(url: &Url, environment: &Environment) -> MicrosoftAzureBuilder {
    let mut builder = MicrosoftAzureBuilder::new();
    // A bare account is one of the public cloud, which is the library's default.
    if url.host_str().is_some_and(|host| host.contains('.')) {
        builder = builder.with_endpoint(blob_endpoint(url, "https"));
    }
    for_container(with_variables(builder, environment), url)
}

#[cfg(test)]
mod tests {
    use super::super::settings::for_test;
    use super::*;

    #[tokio::test]
    async fn the_host_of_the_url_names_the_cloud() {
        for (location, endpoint) in [
            ("abfss://c@a.dfs.core.windows.net/x", "https://a.blob.core.windows.net"),
            ("abfs://c@a.dfs.core.chinacloudapi.cn/x", "https://a.blob.core.chinacloudapi.cn"),
            ("wasbs://c@a.blob.core.usgovcloudapi.net/x", "https://a.blob.core.usgovcloudapi.net"),
            ("abfss://c@onelake.dfs.fabric.microsoft.com/x", "https://onelake.blob.fabric.microsoft.com"),
        ] {
            let url = location.parse().unwrap();
            for builder in
                [as_hadoop(&url, &for_test("", "")).await.unwrap(), from_environment(&url, &Environment::new())]
            {
                assert_eq!(builder.get_config_value(&AzureConfigKey::Endpoint).as_deref(), Some(endpoint));
            }
        }
    }

    #[test]
    fn wasb_takes_the_containers_sas_token_before_the_accounts_key() {
        let chosen = |location: &str| {
            let settings = for_test("fs.azure.account.key.a.blob.test=key fs.azure.sas.c.a.blob.test=sig=1", "");
            match (Account { settings: &settings, url: &location.parse().unwrap() }).wasb_identity().unwrap() {
                Identity::Key(setting) | Identity::Sas(setting) => Some(setting.value),
                _ => None,
            }
        };
        let all = ["wasbs://c@a.blob.test", "wasbs://d@a.blob.test", "wasbs://c@b.blob.test"].map(chosen);
        assert_eq!(all, [Some("sig=1".to_owned()), Some("key".to_owned()), None]);
    }

    #[test]
    fn a_variable_that_moves_the_account_is_refused() {
        let (settings, url) =
            (for_test("", "AZURE_STORAGE_ENDPOINT=http://other.test"), "abfss://c@a.dfs.test".parse().unwrap());
        let error = Account { settings: &settings, url: &url }.endpoint().unwrap_err();
        assert!(error.to_string().starts_with("AZURE_STORAGE_ENDPOINT: "), "{error}");
    }
}
