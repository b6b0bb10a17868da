//! `firesteel operator`.

mod flags;
pub mod logs;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::FromArgMatches;
use firesteel_client::{Client, Pace, Target};
use firesteel_operator::selection::Selection;
use firesteel_operator::{Settings, metrics};
use firesteel_takeover::dynamic_config::{self, Initial, Live};
use firesteel_takeover::namespaces;
use firesteel_takeover::properties::{self, Settled};
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::flags::api::Api;
pub use flags::{Arguments, with_environment};

/// `words` are the whole command line, which a properties file may add to.
pub fn run(words: Vec<OsString>, command: fn() -> clap::Command, target: &Target) -> Result<ExitCode> {
    let parse =
        |words: &[OsString]| Ok(command().try_get_matches_from(words)?.remove_subcommand().unwrap_or_default().1);
    let settled = properties::settle(words, parse)?;
    let arguments = Arguments::from_arg_matches(&settled.flags)?;
    let _log = logs::start(&arguments.logs);
    // One thread keeps up with an API server. A second would spend most of its time being woken.
    let (mut builder, pace) = (tokio::runtime::Builder::new_current_thread(), Pace::default());
    let heeded = pace.clone();
    let runtime = builder.enable_all().on_thread_park(move || std::thread::sleep(heeded.pause())).build()?;
    let steady = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let served = runtime.block_on(serve(arguments, settled, target, pace, steady.handle()));
    // A worker may still be preparing a job that no longer matters.
    runtime.shutdown_background();
    served.map(|()| ExitCode::SUCCESS)
}

async fn serve(
    mut arguments: Arguments,
    Settled { file, namespaces: of_file, warnings, .. }: Settled,
    target: &Target,
    pace: Pace,
    steady: &Handle,
) -> Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let stop = CancellationToken::new();
    let stopper = stop.clone();
    tokio::spawn(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        stopper.cancel();
    });
    arguments.jobs.site.inherit_environment();
    let (mut launch, findings) = arguments.jobs.settings()?;
    let profiles = arguments.jobs.profiles.open()?.map(Arc::new);
    arguments.metrics.set_buckets(&mut launch.kubeflow)?;
    let warnings = warnings.into_iter().chain(arguments.ignored.warnings());
    warnings.chain(findings).for_each(|warning| tracing::warn!("{warning}"));
    let listed = namespaces::parse(arguments.scope.namespaces.iter().map(String::as_str)).context("--namespaces")?;
    let archive = arguments.history.settings()?;
    let client = tokio::select! {
        client = Client::connect(target.config().await?, arguments.request_timeout) => client?.paced_by(pace),
        () = stop.cancelled() => return Ok(()),
    };
    let home = arguments.leadership.namespace(&client);
    let follows_namespaces = of_file.is_some();
    let initial =
        Initial { namespaces: of_file.unwrap_or(listed), follows_namespaces, events: arguments.events.filter() };
    let Live { namespaces, events } = dynamic_config::follow(initial, file, &client, home, arguments.watch_timeout);
    let settings = Settings {
        kinds: Api::kinds(arguments.scope.api),
        selection: Selection {
            sweeps_at_start: follows_namespaces && arguments.scope.instance.is_some(),
            namespaces,
            instance: arguments.scope.instance(),
            namespace_selector: arguments.scope.namespace_selector.clone().unwrap_or_default(),
            job_selector: arguments.scope.selector.clone().unwrap_or_default(),
        },
        election: arguments.leadership.election(&client)?,
        watch_timeout: arguments.watch_timeout,
        metrics: metrics::Settings {
            are_served: arguments.metrics.enable_metrics,
            path: arguments.metrics.metrics_endpoint.clone(),
            prefix: arguments.metrics.metrics_prefix.clone().unwrap_or_default(),
            labels: arguments.metrics.metrics_labels.iter().filter(|label| !label.is_empty()).cloned().collect(),
        },
        wants_event: Arc::new(move |reason| events.borrow().lets_through(reason)),
        launch,
        profiles,
        archive,
    };
    let listeners = listen(&arguments, steady).await?;
    let http_address = listeners.first().and_then(|listener| listener.local_addr().ok()).map(|at| at.to_string());
    tracing::info!(version = env!("CARGO_PKG_VERSION"), cluster = client.address(), http_address, "starting");

    let served = firesteel_operator::run(client, settings, steady, listeners, stop).await;
    served.context("cannot set up the metrics; check --metrics-prefix and --metrics-labels")?;
    tracing::info!("stopped");
    Ok(())
}

async fn listen(arguments: &Arguments, steady: &Handle) -> Result<Vec<TcpListener>> {
    let second = arguments.metrics.metrics_bind_address.as_ref().filter(|second| **second != arguments.http_address);
    let wanted = [("--http-address", Some(&arguments.http_address)), ("--metrics-bind-address", second)];
    let mut listeners = Vec::new();
    // Kubeflow's flags take 0 for no address.
    for (flag, address) in wanted.into_iter().filter_map(|(flag, at)| Some((flag, at.filter(|at| *at != "0")?))) {
        let bound = match address.strip_prefix(':') {
            // Listen on both IP families, or on IPv4 alone if the machine has no IPv6.
            Some(port) => match TcpListener::bind(format!("[::]:{port}")).await {
                Err(_) => TcpListener::bind(format!("0.0.0.0:{port}")).await,
                bound => bound,
            },
            None => TcpListener::bind(address).await,
        };
        let bound = bound.with_context(|| format!("cannot listen on {address}; choose another {flag}"))?.into_std()?;
        let _entered = steady.enter();
        listeners.push(TcpListener::from_std(bound)?);
    }
    Ok(listeners)
}
