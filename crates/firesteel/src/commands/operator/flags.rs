//! The operator's flags. A flag that Kubeflow's operator also has goes by the same name here.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{ArgAction, Command};
use firesteel_api::kubeflow;
use firesteel_client::Client;
use firesteel_objects::time::age;
use firesteel_objects::{Selector, names};
use firesteel_operator::history;
use firesteel_operator::lease::Election;
use firesteel_takeover::event_filter::EventFilter;
use firesteel_takeover::ignored_flags::Ignored;
use jiff::SignedDuration;

use super::logs::LogOptions;
use crate::flags::api::Api;
use crate::flags::archive::ArchiveFlag;
use crate::flags::job_options::JobOptions;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// The address that serves /healthz, /readyz and /metrics; with no host, it listens on every interface
    #[arg(
        long,
        visible_alias = "health-probe-bind-address",
        value_name = "HOST:PORT",
        default_value = "0.0.0.0:19091"
    )]
    pub(super) http_address: String,
    /// The timeout of each request to the API server. Raise it if admission webhooks take longer
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = duration)]
    pub(super) request_timeout: Duration,
    /// How often each watch is reopened. A dead watch is noticed within this time plus 3 s
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration)]
    pub(super) watch_timeout: Duration,
    /// Read settings from this properties file of Apache's operator
    /// [default: /opt/spark-operator/conf/spark-operator.properties, if it exists]
    #[arg(long, value_name = "FILE")]
    pub(super) properties: Option<PathBuf>,
    #[command(flatten)]
    pub(super) logs: LogOptions,
    #[command(flatten)]
    pub(super) scope: ScopeOptions,
    #[command(flatten)]
    pub(super) leadership: LeadershipOptions,
    #[command(flatten)]
    pub(super) metrics: MetricOptions,
    #[command(flatten)]
    pub(super) events: EventOptions,
    #[command(flatten)]
    pub(super) history: HistoryOptions,
    #[command(flatten)]
    pub(super) jobs: JobOptions,
    #[command(flatten)]
    pub(super) ignored: Ignored,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scope")]
pub(super) struct ScopeOptions {
    /// Serve only this API, and leave the other to its own operator [default: both]
    #[arg(long)]
    pub api: Option<Api>,
    /// Serve only these namespaces, separated by commas [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub namespaces: Vec<String>,
    /// Serve only the namespaces that match this label selector, plus those in --namespaces
    #[arg(long, value_name = "SELECTOR")]
    pub namespace_selector: Option<Selector>,
    /// Serve only the applications, clusters, schedules and Connect servers that match this label selector
    #[arg(long, value_name = "SELECTOR")]
    pub selector: Option<Selector>,
    /// A name for this installation, so that it removes only its own finalizers when several share a cluster
    /// [default: derived from --namespace-selector and --selector]
    #[arg(long, value_name = "NAME")]
    pub instance: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Leadership")]
pub(super) struct LeadershipOptions {
    /// Elect a leader with a Lease, so that one replica serves jobs while the others stand by
    #[arg(long, visible_alias = "leader-election")]
    leader_elect: bool,
    /// The name of the leader election Lease
    #[arg(long, value_name = "NAME", default_value = "firesteel")]
    leader_election_lock_name: String,
    /// The namespace of the leader election Lease [default: the pod's, or that of the kubeconfig's context]
    #[arg(long, value_name = "NAME")]
    leader_election_lock_namespace: Option<String>,
    /// How long a standby waits after the leader's last renewal before it takes over
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = duration)]
    leader_election_lease_duration: Duration,
    /// How long the leader may still start writes after it last renewed the Lease
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration)]
    leader_election_renew_deadline: Duration,
    /// How often the leader renews the Lease
    #[arg(long, value_name = "DURATION", default_value = "2s", value_parser = duration)]
    leader_election_retry_period: Duration,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Metrics")]
pub(super) struct MetricOptions {
    /// Whether to serve Prometheus metrics
    #[arg(long, value_name = "BOOL", default_value = "true", default_missing_value = "true", num_args = 0..=1, require_equals = true, action = ArgAction::Set)]
    pub enable_metrics: bool,
    /// A second address that serves the same paths as --http-address
    #[arg(long, value_name = "HOST:PORT")]
    pub metrics_bind_address: Option<String>,
    /// A path that serves the metrics, in addition to /metrics
    #[arg(long, value_name = "PATH", default_value = "/metrics")]
    pub metrics_endpoint: String,
    /// A prefix for the names of the Kubeflow-compatible metrics
    #[arg(long, value_name = "TEXT")]
    pub metrics_prefix: Option<String>,
    /// Application labels, or `namespace`, to add as labels to the Kubeflow-compatible metrics, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub metrics_labels: Vec<String>,
    /// The buckets of the Kubeflow-compatible histogram of the time until an application is submitted
    #[arg(long, value_name = "SECONDS", value_delimiter = ',', default_values_t = kubeflow::Settings::default().submit_latency_buckets)]
    metrics_job_submit_latency_buckets: Vec<f64>,
    /// The buckets of the Kubeflow-compatible histogram of the time until an application is RUNNING
    #[arg(long, value_name = "SECONDS", value_delimiter = ',', default_values_t = kubeflow::Settings::default().start_latency_buckets)]
    metrics_job_start_latency_buckets: Vec<f64>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Events")]
pub(super) struct EventOptions {
    /// Whether to write Kubernetes Events about jobs
    #[arg(long, value_name = "BOOL", default_value = "true", default_missing_value = "true", num_args = 0..=1, require_equals = true, action = ArgAction::Set)]
    enable_events: bool,
    /// Write no Event whose whole reason matches one of these regular expressions, separated by commas
    #[arg(long, value_name = "EXPRESSIONS")]
    excluded_event_reasons: Option<String>,
}

impl EventOptions {
    pub fn filter(&self) -> EventFilter {
        EventFilter::new(self.enable_events, self.excluded_event_reasons.as_deref().unwrap_or_default())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "History")]
pub(super) struct HistoryOptions {
    #[command(flatten)]
    archive: ArchiveFlag,
    /// Remove records and logs from the archive once they are this old, such as 90d [default: never]
    #[arg(long, value_name = "AGE", value_parser = retention)]
    archive_retention: Option<SignedDuration>,
}

impl HistoryOptions {
    pub fn settings(&self) -> Result<Option<history::Settings>> {
        let (archive, retention) = (self.archive.open()?, self.archive_retention);
        ensure!(archive.is_some() || retention.is_none(), "--archive-retention needs --archive");
        Ok(archive.map(|archive| history::Settings { archive, retention }))
    }
}

/// A slip such as `90m` for months must not empty the archive.
fn retention(text: &str) -> Result<SignedDuration, &'static str> {
    age(text).filter(|age| age.as_hours() >= 24).ok_or("give at least a day, such as 90d or 52w")
}

/// Lets a variable such as `FIRESTEEL_LOG_LEVEL` stand in for each flag, and each switch take `=false`.
pub fn with_environment(command: Command) -> Command {
    command.mut_args(|mut flag| {
        if matches!(flag.get_action(), ArgAction::SetTrue) {
            flag = flag.action(ArgAction::Set).value_name("BOOL").num_args(0..=1).require_equals(true);
            flag = flag.default_value("false").default_missing_value("true");
        }
        let name = flag.get_long().filter(|_| !flag.is_hide_set()).map(|name| name.replace('-', "_").to_uppercase());
        name.into_iter().fold(flag, |flag, name| flag.env(format!("FIRESTEEL_{name}")).hide_env(true))
    })
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = text.parse::<SignedDuration>().ok().and_then(|duration| Duration::try_from(duration).ok());
    let sensible = Duration::from_secs(1)..=Duration::from_secs(3600);
    parsed.filter(|duration| sensible.contains(duration)).ok_or("give a duration from 1s to 1h, such as 30s")
}

impl ScopeOptions {
    pub fn instance(&self) -> String {
        let [namespaces, jobs] = [&self.namespace_selector, &self.selector].map(|one| one.clone().unwrap_or_default());
        match &self.instance {
            Some(name) => name.clone(),
            None if namespaces.is_empty() && jobs.is_empty() => "default".to_owned(),
            None => format!("{namespaces};{jobs}"),
        }
    }
}

impl LeadershipOptions {
    /// The operator's own namespace, which holds its Lease.
    pub fn namespace<'a>(&'a self, client: &'a Client) -> &'a str {
        self.leader_election_lock_namespace.as_deref().unwrap_or(client.default_namespace())
    }

    pub fn election(&self, client: &Client) -> Result<Option<Election>> {
        if !self.leader_elect {
            return Ok(None);
        }
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "firesteel".to_owned());
        let election = Election {
            namespace: self.namespace(client).to_owned(),
            name: self.leader_election_lock_name.clone(),
            identity: format!("{host}_{:016x}", rand::random::<u64>()),
            lease_duration: self.leader_election_lease_duration,
            renew_deadline: self.leader_election_renew_deadline,
            retry_period: self.leader_election_retry_period,
        };
        ensure!(names::is_subdomain(&election.name), "--leader-election-lock-name must be a valid object name");
        ensure!(
            election.retry_period < election.renew_deadline && election.renew_deadline < election.lease_duration,
            "--leader-election-retry-period must be shorter than --leader-election-renew-deadline, and that shorter \
             than --leader-election-lease-duration"
        );
        Ok(Some(election))
    }
}

impl MetricOptions {
    pub fn set_buckets(&self, settings: &mut kubeflow::Settings) -> Result<()> {
        for (stage, given, buckets) in [
            ("submit", &self.metrics_job_submit_latency_buckets, &mut settings.submit_latency_buckets),
            ("start", &self.metrics_job_start_latency_buckets, &mut settings.start_latency_buckets),
        ] {
            let rises = given.is_sorted_by(|lower, higher| lower < higher);
            ensure!(rises, "--metrics-job-{stage}-latency-buckets: each number must be above the one before");
            buckets.clone_from(given);
        }
        Ok(())
    }
}
