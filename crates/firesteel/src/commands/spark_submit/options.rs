//! The settings that steer the submitter itself, and its connection to the cluster.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use firesteel_client::{Client, Target};
use firesteel_spark::conf::Reader;
use firesteel_spark::driver::NAMESPACE_KEY;
use firesteel_spark::{Conf, command_line};
use kube::Config;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

const AUTHENTICATE: &str = "spark.kubernetes.authenticate.submission";

pub struct Options {
    request_timeout: Duration,
    pub report_interval: Duration,
    pub waits: bool,
    pub namespace: Option<String>,
    pub kill_grace_period: Option<Duration>,
    connect_timeout: Duration,
    context: Option<String>,
    trusts_any_certificate: bool,
}

impl Options {
    pub fn read(read: &mut Reader) -> Self {
        let mut timeout = |key: &str| {
            let millis = read.integer(key).and_then(|millis| u64::try_from(millis).ok()).filter(|millis| *millis > 0);
            Duration::from_millis(millis.unwrap_or(10_000))
        };
        let (second, millisecond) = (Duration::from_secs(1), Duration::from_millis(1));
        Self {
            request_timeout: timeout("spark.kubernetes.submission.requestTimeout"),
            connect_timeout: timeout("spark.kubernetes.submission.connectionTimeout"),
            report_interval: read
                .duration("spark.kubernetes.report.interval", millisecond)
                .unwrap_or(second)
                .max(millisecond),
            waits: read.flag("spark.kubernetes.submission.waitAppCompletion").unwrap_or(true),
            namespace: read.text(NAMESPACE_KEY),
            kill_grace_period: read.duration("spark.kubernetes.appKillPodDeletionGracePeriod", second),
            context: read.text("spark.kubernetes.context").filter(|context| !context.is_empty()),
            trusts_any_certificate: read.flag("spark.kubernetes.trust.certificates").unwrap_or(false),
        }
    }

    /// As in Spark, the kubeconfig supplies credentials and `spark.master` the address.
    pub async fn connect(&self, conf: &Conf, mut target: Target) -> Result<Client> {
        let address = command_line::api_server_url(conf)?;
        let url = address.parse().with_context(|| format!("spark.master: {address:?} is not an address"))?;
        target.context = target.context.or(self.context.clone());
        let mut config = target.find().await?.unwrap_or_else(|| Config::new(Default::default()));
        config.cluster_url = url;
        config.connect_timeout = Some(self.connect_timeout);
        config.accept_invalid_certs |= self.trusts_any_certificate;
        override_credentials(&mut config, conf)?;
        Ok(Client::connect(config, self.request_timeout).await?)
    }
}

fn override_credentials(config: &mut Config, conf: &Conf) -> Result<()> {
    let setting = |name: &str| conf.get(&format!("{AUTHENTICATE}.{name}"));
    let read = |name: &str| {
        let read = |path| std::fs::read(path).with_context(|| format!("{AUTHENTICATE}.{name}: cannot read {path}"));
        setting(name).map(read).transpose()
    };
    let both_tokens = setting("oauthToken").is_some() && setting("oauthTokenFile").is_some();
    ensure!(!both_tokens, "{AUTHENTICATE}.oauthToken cannot be combined with oauthTokenFile; keep one");
    let from_file = read("oauthTokenFile")?.map(|token| String::from_utf8_lossy(&token).trim().to_owned());
    if let Some(token) = from_file.or(setting("oauthToken").map(str::to_owned)) {
        // A client certificate from the kubeconfig would outrank the token that was asked for.
        config.auth_info = kube::config::AuthInfo { token: Some(token.into()), ..Default::default() };
    }
    if let Some(pem) = read("caCertFile")? {
        let certificates: Vec<_> = CertificateDer::pem_slice_iter(&pem).flatten().map(|der| der.to_vec()).collect();
        ensure!(!certificates.is_empty(), "{AUTHENTICATE}.caCertFile: the file holds no PEM certificate");
        (config.root_cert, config.root_cert_file) = (Some(certificates), None);
    }
    let identity = &mut config.auth_info;
    if let Some(path) = setting("clientCertFile") {
        (identity.client_certificate, identity.client_certificate_data) = (Some(path.to_owned()), None);
    }
    if let Some(path) = setting("clientKeyFile") {
        (identity.client_key, identity.client_key_data) = (Some(path.to_owned()), None);
    }
    Ok(())
}
