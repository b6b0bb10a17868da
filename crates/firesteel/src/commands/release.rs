//! `firesteel release`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use firesteel_client::release::Releaser;
use firesteel_client::{Class, Client, Target};
use firesteel_operator::lease::{Election, Elector};

use crate::flags::api::Api;
use crate::terminal::output;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the operator stays paused after this command ends. That is enough for Helm to remove or replace it.
const PAUSE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Arguments {
    /// Release only in these namespaces, separated by commas [default: all]
    #[arg(short, long, visible_alias = "namespace", value_name = "NAMES", value_delimiter = ',')]
    namespaces: Vec<String>,
    /// Skip these namespaces, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    except: Vec<String>,
    /// Release only the jobs of this API [default: both]
    #[arg(long)]
    api: Option<Api>,
    /// Skip objects that are held by an operator whose --instance is not this name
    #[arg(long, value_name = "NAME")]
    instance: Option<String>,
    /// Also rewrite the statuses that Apache's or Kubeflow's operator would misread. Use this before switching back to
    /// one of them
    #[arg(long)]
    hand_back: bool,
    /// First pause any running operator by taking this Lease. The pause lasts until 30 s after this command ends
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = lease)]
    pause: Option<(String, String)>,
    /// Do not look for Kueue Workloads. Use this if the operator ran without --kueue
    #[arg(long)]
    no_workloads: bool,
    /// Warn instead of failing where permission is denied, as it is in a namespace that was deleted
    #[arg(long)]
    skip_forbidden: bool,
}

fn lease(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('/').map(|(namespace, name)| (namespace.into(), name.into())).ok_or("give it as NAMESPACE/NAME")
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let client = Client::connect(target.config().await?, REQUEST_TIMEOUT).await?;
    let Some((namespace, name)) = arguments.pause.clone() else { return release(arguments, &client).await };
    let election = Election {
        namespace,
        name,
        identity: "firesteel release".to_owned(),
        lease_duration: PAUSE,
        renew_deadline: PAUSE,
        retry_period: PAUSE / 6,
    };
    let mut elector = Elector::new(&client, &election, REQUEST_TIMEOUT);
    output::tell("Waiting for the operator to stand down.");
    elector.seize().await.context("cannot take the Lease")?;
    tokio::select! {
        released = release(arguments, &client) => released,
        () = elector.hold() => bail!("the Lease was lost"),
    }
}

/// Goes on after an error, so that one namespace does not keep the others waiting.
async fn release(arguments: &Arguments, client: &Client) -> Result<ExitCode> {
    let (kinds, instance) = (&Api::kinds(arguments.api), arguments.instance.as_deref());
    let mut scopes = Vec::from_iter(arguments.namespaces.iter().map(|name| Some(name.trim())));
    if scopes.is_empty() {
        scopes.push(None);
    }
    let covers = |namespace: &str| arguments.except.iter().all(|name| name.trim() != namespace);
    let (mut totals, mut status) = ([0; 3], ExitCode::SUCCESS);
    for scope in scopes {
        let releaser = Releaser { client, kinds, instance, takes_unmarked: true, scope, covers: &covers };
        let drivers = releaser.drivers().await;
        let workloads = if arguments.no_workloads { Ok(0) } else { releaser.workloads().await };
        let statuses = if arguments.hand_back { firesteel_takeover::hand_back(&releaser).await } else { Ok(0) };
        for (total, result) in totals.iter_mut().zip([drivers, workloads, statuses]) {
            match result {
                Ok(count) => *total += count,
                Err(error) if error.class == Class::Persistent && arguments.skip_forbidden => {
                    output::tell(format_args!("warning: {error}"));
                }
                Err(error) => {
                    output::tell(format_args!("error: {error}. It is safe to run this again."));
                    status = ExitCode::FAILURE;
                }
            }
        }
    }
    let [drivers, workloads, statuses] = totals;
    let handed_back = arguments.hand_back.then(|| format!(" Applications handed back: {statuses}."));
    let handed_back = handed_back.unwrap_or_default();
    output::print(&format!("Drivers released: {drivers}. Workloads released: {workloads}.{handed_back}\n"))?;
    Ok(status)
}
