//! Who uploads: the first of S3A's credential providers that has credentials.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use firesteel_objects::finding::quoted;
use firesteel_spark::conf::list_items;
use futures::FutureExt;
use futures::future::BoxFuture;
use object_store::aws::{AmazonS3Builder, AwsCredential, AwsCredentialProvider};
use object_store::client::{HttpClient, HttpConnector};
use object_store::{ClientOptions, RetryConfig};

use super::Bucket;
use super::profile::Profiles;
use super::sts::Role;
use crate::stores::settings::{Lookup, Setting};
use crate::stores::token::{self, Renewed};
use crate::stores::transport::Connector;

const PROVIDERS: &str = "aws.credentials.provider";
const ROLE_PROVIDERS: &str = "assumed.role.credentials.provider";
/// Profiles may name each other as their source in a loop.
const MAX_ROLES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Provider {
    Temporary,
    Simple,
    Variables,
    WebIdentity,
    SdkProfile,
    HadoopProfile,
    Container,
    Instance,
    AssumedRole,
    Anonymous,
}

use Provider::*;

/// What a class tries, in order. Version 1 of AWS's SDK has other names for the same providers.
fn providers_of(class: &str) -> Option<&'static [Provider]> {
    let packages = ["org.apache.hadoop.fs.s3a.", "software.amazon.awssdk.auth.credentials.", "com.amazonaws.auth."];
    let name = packages.into_iter().find_map(|package| class.strip_prefix(package))?;
    Some(match name {
        "TemporaryAWSCredentialsProvider" => &[Temporary],
        "SimpleAWSCredentialsProvider" => &[Simple],
        "EnvironmentVariableCredentialsProvider" => &[Variables],
        "WebIdentityTokenCredentialsProvider" | "WebIdentityTokenFileCredentialsProvider" => &[WebIdentity],
        "ProfileCredentialsProvider" | "profile.ProfileCredentialsProvider" => &[SdkProfile],
        "auth.ProfileAWSCredentialsProvider" => &[HadoopProfile],
        "ContainerCredentialsProvider" => &[Container],
        "InstanceProfileCredentialsProvider" if class.starts_with("software.") => &[Instance],
        "InstanceProfileCredentialsProvider"
        | "auth.IAMInstanceCredentialsProvider"
        | "EC2ContainerCredentialsProviderWrapper" => &[Container, Instance],
        "DefaultCredentialsProvider" | "DefaultAWSCredentialsProviderChain" => {
            &[Variables, WebIdentity, SdkProfile, Container, Instance]
        }
        "auth.AssumedRoleCredentialProvider" => &[AssumedRole],
        "AnonymousAWSCredentialsProvider" | "AnonymousCredentialsProvider" | "AnonymousAWSCredentials" => &[Anonymous],
        _ => return None,
    })
}

/// A provider's credentials, or why the next one gets its turn. An error around this ends the search.
type Answer = Result<AwsCredential, String>;

#[derive(Clone)]
struct Search {
    bucket: Arc<Bucket>,
    client: HttpClient,
}

/// Returns nothing for anonymous access.
pub async fn find(bucket: Arc<Bucket>, client: HttpClient) -> Result<Option<AwsCredentialProvider>> {
    let search = Search { bucket, client };

    let Some((provider, first)) = search.first(PROVIDERS, &[Temporary, Simple, Variables, Container, Instance]).await?
    else {
        return Ok(None);
    };
    // Only the chosen provider is asked again, so that the identity cannot change midway.
    let renew = move || {
        let search = search.clone();
        async move { search.ask(provider).await?.map_err(anyhow::Error::msg) }.boxed()
    };
    Ok(Some(Arc::new(Renewed::new(first, renew))))
}

impl Search {
    /// Goes through the list in the setting `name`, or else through `usual`.
    async fn first(&self, name: &str, usual: &'static [Provider]) -> Result<Option<(Provider, AwsCredential)>> {
        let (list, mapping) = (self.bucket.text(name)?, self.bucket.text("aws.credentials.provider.mapping")?);
        let key = list.as_ref().map_or_else(|| format!("fs.s3a.{name}"), |list| list.key.clone());
        let mapping = mapping.as_ref().map(Setting::pairs).transpose()?.unwrap_or_default();
        let classes: Vec<_> = match &list {
            None => vec![Ok(usual)],
            Some(list) => list_items(&list.value)
                .map(|class| mapping.iter().find(|(alias, _)| *alias == class).map_or(class, |(_, class)| class))
                .map(|class| providers_of(class).ok_or_else(|| quoted(class).to_string()))
                .collect(),
        };
        let mut reasons = Vec::new();
        for class in classes {
            let way_out = "list a provider of Hadoop or of AWS's SDK before it, or copy the file to the store yourself";
            let providers =
                class.map_err(|class| anyhow::anyhow!("{key}: {class} needs Hadoop's JVM client; {way_out}"))?;
            for &provider in providers {
                ensure!(
                    provider != AssumedRole || name == PROVIDERS,
                    "{key}: a role cannot assume itself; list another provider"
                );
                if provider == Anonymous {
                    return Ok(None);
                }
                match self.ask(provider).await? {
                    Ok(credential) => return Ok(Some((provider, credential))),
                    Err(reason) => reasons.push(reason),
                }
            }
        }
        bail!(
            "{key}: no provider has credentials ({}); give keys, or list the provider that has them, such as \
             software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider for a profile or a web identity",
            reasons.join("; ")
        )
    }

    fn ask(&self, provider: Provider) -> BoxFuture<'_, Result<Answer>> {
        let (bucket, variable) = (&*self.bucket, |name| self.bucket.variable_named(name));
        let passing = |result: Result<AwsCredential>| Ok(result.map_err(|error| error.to_string()));
        Box::pin(async move {
            match provider {
                Temporary => {
                    let (id, token) = (bucket.text("access.key")?, bucket.text("session.token")?);
                    // Spark copies the environment's token, which no other key would match.
                    let is_copied = |setting: &Option<Setting>, name| {
                        setting.as_ref().map(|it| &*it.value) == bucket.settings.variable(name)
                    };
                    let is_stray = is_copied(&token, "AWS_SESSION_TOKEN")
                        && variable("AWS_ACCESS_KEY_ID").is_some()
                        && !is_copied(&id, "AWS_ACCESS_KEY_ID");
                    match token.filter(|_| !is_stray) {
                        None => Ok(Err("fs.s3a.session.token is unset".to_owned())),
                        token => keys(id, bucket.text("secret.key")?, token, "the session token has no keys"),
                    }
                }
                Simple => {
                    let (id, secret) = (bucket.text("access.key")?, bucket.text("secret.key")?);
                    keys(id, secret, None, "fs.s3a.access.key or fs.s3a.secret.key is unset")
                }
                Variables => keys(
                    variable("AWS_ACCESS_KEY_ID"),
                    variable("AWS_SECRET_ACCESS_KEY"),
                    variable("AWS_SESSION_TOKEN"),
                    "AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY is unset",
                ),
                WebIdentity => match variable("AWS_ROLE_ARN").zip(variable("AWS_WEB_IDENTITY_TOKEN_FILE")) {
                    Some((arn, file)) => passing(self.web_identity(arn, variable("AWS_ROLE_SESSION_NAME"), file).await),
                    None => Ok(Err("AWS_ROLE_ARN or AWS_WEB_IDENTITY_TOKEN_FILE is unset".to_owned())),
                },
                SdkProfile | HadoopProfile => {
                    let read = if provider == SdkProfile { Profiles::of_sdk } else { Profiles::of_hadoop };
                    let (profiles, name) = read(bucket)?;
                    self.profile(&profiles, &name, 0).await
                }
                Container => passing(self.container().await),
                Instance => passing(self.instance().await),
                AssumedRole => self.assumed_role().await.map(Ok),
                Anonymous => Ok(Err("it is anonymous".to_owned())),
            }
        })
    }

    async fn assumed_role(&self) -> Result<AwsCredential> {
        let bucket = &*self.bucket;
        let arn = bucket
            .text("assumed.role.arn")?
            .context("fs.s3a.assumed.role.arn: AssumedRoleCredentialProvider needs it; set it")?;
        let duration = bucket.duration("assumed.role.session.duration", Duration::from_secs(1))?;
        let mut details = vec![("DurationSeconds", duration.map_or(1800, |duration| duration.as_secs()).to_string())];
        for (parameter, name) in [("ExternalId", "assumed.role.external.id"), ("Policy", "assumed.role.policy")] {
            details.extend(bucket.text(name)?.map(|setting| (parameter, setting.value)));
        }
        let caller = self.first(ROLE_PROVIDERS, &[Simple]).await?;
        let (_, caller) =
            caller.with_context(|| format!("fs.s3a.{ROLE_PROVIDERS}: a role needs a caller; list one with keys"))?;
        let role = Role { arn, session: bucket.text("assumed.role.session.name")?, details, is_hadoops: true };
        role.assume(bucket, &self.client, Some(&caller)).await
    }

    async fn web_identity(&self, arn: Setting, session: Option<Setting>, file: Setting) -> Result<AwsCredential> {
        let details = vec![("WebIdentityToken", file.file()?.trim().to_owned())];
        Role { arn, session, details, is_hadoops: false }.assume(&self.bucket, &self.client, None).await
    }

    async fn profile(&self, profiles: &Profiles, name: &str, depth: usize) -> Result<Answer> {
        let get = |property| profiles.get(name, property);
        let (arn, session) = (get("role_arn"), get("role_session_name"));
        if let Some((arn, file)) = arn.clone().zip(get("web_identity_token_file")) {
            return self.web_identity(arn, session, file).await.map(Ok);
        }
        let program = get("credential_process").filter(|_| arn.is_none());
        if let Some(other) = ["sso_session", "sso_start_url", "login_session"].into_iter().find_map(get).or(program) {
            return Err(other.needs_jvm(
                "export the keys with `aws configure export-credentials --format env`, and list \
                 EnvironmentVariableCredentialsProvider or DefaultCredentialsProvider",
            ));
        }
        let Some(arn) = arn else {
            let none = format!("the AWS profile {name} has no keys");
            return keys(get("aws_access_key_id"), get("aws_secret_access_key"), get("aws_session_token"), &none);
        };
        ensure!(depth < MAX_ROLES, arn.error("its source_profile leads round in a loop; name a profile with keys"));
        let caller = match (get("source_profile"), get("credential_source")) {
            (Some(source), None) => Box::pin(self.profile(profiles, &source.value, depth + 1)).await?,
            (None, Some(source)) if source.is("Environment") => self.ask(Variables).await?,
            (None, Some(source)) if source.is("EcsContainer") => self.ask(Container).await?,
            (None, Some(source)) if source.is("Ec2InstanceMetadata") => self.ask(Instance).await?,
            _ => return Err(arn.error("it needs either a source_profile or a known credential_source")),
        };
        let caller = caller.map_err(|reason| arn.error(format_args!("cannot assume the role: {reason}")))?;
        let details = get("external_id").map(|id| ("ExternalId", id.value)).into_iter().collect();
        Role { arn, session, details, is_hadoops: false }
            .assume(&self.bucket, &self.client, Some(&caller))
            .await
            .map(Ok)
    }

    async fn container(&self) -> Result<AwsCredential> {
        let variable = |name: &str| self.bucket.variable_named(&format!("AWS_CONTAINER_{name}"));
        let relative = variable("CREDENTIALS_RELATIVE_URI")
            .map(|path| Setting { value: format!("169.254.170.2{}", path.value), ..path });
        let url =
            relative.or(variable("CREDENTIALS_FULL_URI")).context("no container's role is offered")?.url("http")?;
        let proof = match variable("AUTHORIZATION_TOKEN") {
            Some(token) => Some(token.value),
            None => variable("AUTHORIZATION_TOKEN_FILE").map(|file| file.file()).transpose()?,
        };
        let request = token::get(&url, proof.as_ref().map(|proof| ("authorization", proof.trim())).as_slice())?;
        // The service is on this machine, so S3's proxy is not used.
        let answer = token::ask(&Connector.connect(&ClientOptions::new().with_allow_http(true))?, request).await?;
        let answer: serde_json::Value = serde_json::from_slice(&answer).unwrap_or_default();
        let field = |name| answer[name].as_str().filter(|text| token::is_printable(text)).map(str::to_owned);
        let (key_id, secret_key) =
            field("AccessKeyId").zip(field("SecretAccessKey")).context("the container's role has no keys")?;
        Ok(AwsCredential { key_id, secret_key, token: field("Token") })
    }

    async fn instance(&self) -> Result<AwsCredential> {
        let is_off = self.bucket.variable_named("AWS_EC2_METADATA_DISABLED").is_some_and(|switch| switch.is("true"));
        ensure!(!is_off, "AWS_EC2_METADATA_DISABLED is set");
        let mut builder = AmazonS3Builder::new().with_bucket_name(&self.bucket.name).with_http_connector(Connector);
        if let Some(endpoint) = self.bucket.variable_named("AWS_EC2_METADATA_SERVICE_ENDPOINT") {
            builder = builder.with_metadata_endpoint(endpoint.url("http")?.as_str().trim_end_matches('/'));
        }
        // Away from EC2 nothing answers, and the user should soon hear so.
        let store = builder
            .with_imdsv1_fallback()
            .with_retry(RetryConfig { max_retries: 1, ..RetryConfig::default() })
            .build()?;
        let found = store.credentials().get_credential().await.ok().context("this machine has no role")?;
        Ok(AwsCredential {
            key_id: found.key_id.clone(),
            secret_key: found.secret_key.clone(),
            token: found.token.clone(),
        })
    }
}

fn keys(id: Option<Setting>, secret: Option<Setting>, token: Option<Setting>, otherwise: &str) -> Result<Answer> {
    let Some((id, secret)) = id.zip(secret) else { return Ok(Err(otherwise.to_owned())) };
    for in_header in token.iter().chain([&id]) {
        in_header.header()?;
    }
    Ok(Ok(AwsCredential { key_id: id.value, secret_key: secret.value, token: token.map(|token| token.value) }))
}
