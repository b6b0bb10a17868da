//! `firesteel ui`.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use firesteel_client::Target;
use firesteel_client::forward::is_loopback;
use firesteel_client::jobs::check_namespace;
use firesteel_web::{Login, Oidc, Page, Scope, Secret};
use tokio::net::TcpListener;

use super::operator::logs;
use crate::flags::archive::ArchiveFlag;
use crate::flags::event_logs::EventLogFolder;
use crate::flags::job::{ManyJobs, NAMESPACE_ID};
use crate::terminal::output;
use crate::terminal::signals::Signals;

/// One thread goes on serving while another redacts a log. More would only cost memory.
const THREADS: usize = 2;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    jobs: ManyJobs,
    /// Show the jobs of these namespaces, separated by commas; the page needs rights in them alone
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with_all = ["all_namespaces", NAMESPACE_ID])]
    namespaces: Vec<String>,
    /// The IP address to listen on; any but a loopback address needs --oidc-issuer-url
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    address: IpAddr,
    /// The port to listen on; 0 picks a free one
    #[arg(short, long, default_value = "8040")]
    port: u16,
    #[command(flatten)]
    archive: ArchiveFlag,
    /// The address of a Spark History Server, to link each attempt's page there
    #[arg(long, value_name = "URL", env = "FIRESTEEL_HISTORY_URL", hide_env_values = true)]
    history_url: Option<String>,
    #[command(flatten)]
    event_logs: EventLogFolder,
    #[command(flatten)]
    oidc: OidcFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sharing the page")]
#[group(requires_all = ["oidc_issuer_url", "oidc_client_id"])]
struct OidcFlags {
    /// Share the page with those who bring an ID token of this OpenID provider or a Kubernetes token. RBAC then decides
    /// what each of them sees
    #[arg(long, value_name = "URL")]
    oidc_issuer_url: Option<String>,
    /// The client that ID tokens must be issued to
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    oidc_client_id: Option<String>,
    /// The authorities by which the provider is trusted [default: the system's]
    #[arg(long, value_name = "FILE")]
    oidc_ca_file: Option<PathBuf>,
    /// The claim that names the user. Set this and the next four as the API server has them [default: sub]
    #[arg(long, value_name = "CLAIM")]
    oidc_username_claim: Option<String>,
    /// What is put before the user's name, or - for nothing [default: the issuer and #, or nothing before an email]
    #[arg(long, value_name = "PREFIX", allow_hyphen_values = true)]
    oidc_username_prefix: Option<String>,
    /// The claim that lists the user's groups [default: groups are not read]
    #[arg(long, value_name = "CLAIM")]
    oidc_groups_claim: Option<String>,
    /// What is put before each group's name
    #[arg(long, value_name = "PREFIX")]
    oidc_groups_prefix: Option<String>,
    /// A claim that a token must have, with this value; may be repeated
    #[arg(long, value_name = "CLAIM=VALUE", value_parser = required_claim)]
    oidc_required_claim: Vec<(String, String)>,
}

fn required_claim(text: &str) -> Result<(String, String), &'static str> {
    let (claim, value) = text.split_once('=').ok_or("give CLAIM=VALUE, as in hd=example.com")?;
    Ok((claim.to_owned(), value.to_owned()))
}

impl OidcFlags {
    fn settings(&self) -> Result<Option<Oidc>> {
        let Some((issuer_url, client_id)) = self.oidc_issuer_url.clone().zip(self.oidc_client_id.clone()) else {
            return Ok(None);
        };
        let read = |file: &PathBuf| {
            std::fs::read(file).with_context(|| format!("--oidc-ca-file: cannot read {}", file.display()))
        };
        Ok(Some(Oidc {
            issuer_url,
            client_id,
            authorities: self.oidc_ca_file.as_ref().map(read).transpose()?,
            username_claim: self.oidc_username_claim.clone().unwrap_or_else(|| "sub".to_owned()),
            username_prefix: self.oidc_username_prefix.clone(),
            groups_claim: self.oidc_groups_claim.clone(),
            groups_prefix: self.oidc_groups_prefix.clone().unwrap_or_default(),
            required_claims: self.oidc_required_claim.clone(),
        }))
    }
}

pub fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(THREADS).enable_all().build()?;
    let result = runtime.block_on(async {
        let mut signals = Signals::listen(None)?;
        tokio::select! { served = serve(arguments, target) => served, () = signals.next() => Ok(()) }
    });
    runtime.shutdown_background();
    result.map(|()| ExitCode::SUCCESS)
}

async fn serve(arguments: &Arguments, target: &Target) -> Result<()> {
    let (Arguments { address, port, .. }, oidc) = (arguments, arguments.oidc.settings()?);
    ensure!(
        is_loopback(&SocketAddr::new(*address, *port).to_string()) || oidc.is_some(),
        "--address: beyond 127.0.0.1 and ::1, the page must be able to tell who is asking; give --oidc-issuer-url and \
         --oidc-client-id, or use the chart's ui.enabled"
    );
    let _log = oidc.is_some().then(|| logs::start(&logs::LogOptions::default()));
    let login = oidc.map_or_else(|| Login::Private(Secret::random()), Login::Shared);
    let query = match &login {
        Login::Private(secret) => format!("?token={}", secret.text()),
        Login::Shared(_) => String::new(),
    };
    let page = Page::new(scope(arguments, target).await?, login)?;
    let listener = TcpListener::bind((*address, *port)).await;
    let listener =
        listener.with_context(|| format!("cannot listen on port {port} of {address}; choose another --port"))?;
    output::print(&format!("Serving http://{}/{query} until Ctrl-C.\n", listener.local_addr()?))?;
    page.serve(listener).await.context("the page's server stopped")
}

async fn scope(arguments: &Arguments, target: &Target) -> Result<Scope> {
    let (archive, mut jobs) = (arguments.archive.open()?, arguments.jobs.place.connect(target).await?);
    jobs.hints.archive_flag = arguments.archive.for_hints();
    let mut listed = arguments.namespaces.clone();
    listed.iter().try_for_each(|namespace| check_namespace(namespace))?;
    listed.sort();
    listed.dedup();
    listed.extend(listed.is_empty().then(|| jobs.namespace.clone()));
    let history_url = arguments.history_url.clone().filter(|url| !url.is_empty());
    let (namespaces, selector) = ((!arguments.jobs.all_namespaces).then_some(listed), arguments.jobs.selector.clone());
    let event_logs = arguments.event_logs.checked()?.map(str::to_owned);
    Ok(Scope { jobs, namespaces, selector, archive, history_url, event_logs })
}
