//! `firesteel logs`, and the log of `run`.

use std::collections::HashSet;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use firesteel_insight::{Kind, PodView, Subject};
use firesteel_operator::cluster::{AnyObject, Class, Cluster, Watch};
use firesteel_spark::json::{items, text};
use tokio_util::sync::CancellationToken;

use super::follow::Follower;
use super::gather::{self, Tail};
use super::log_stream::Log;
use super::session::{Named, Session, WATCH_TIMEOUT, title};
use crate::connect::Target;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: Named,
    /// Go on until the job ends, waiting for each attempt's driver
    #[arg(short, long)]
    follow: bool,
    /// An executor or worker, by its number or its pod's name
    #[arg(short, long, value_name = "ID")]
    executor: Option<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(Default, clap::Args)]
pub struct Options {
    /// A sidecar or an init container [default: Spark's]
    #[arg(short, long, value_name = "NAME")]
    container: Option<String>,
    /// Start with only the last so many lines
    #[arg(long, value_name = "LINES")]
    tail: Option<usize>,
}

/// Returns whether to go on. `printed` keeps the error that ends it, unless the reader has just had enough.
fn print(lines: &[String], printed: &mut Result<()>) -> bool {
    let is_read = output::print_to_reader(&output::harmless(&(lines.join("\n") + "\n")));
    is_read.map_err(|error| *printed = Err(error)).unwrap_or(false)
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let (session, found) = arguments.job.find(target, |kind| kind != Kind::Schedule).await?;
    let (cluster, subject, options) = (&session.cluster, &found.subject, &arguments.options);
    let is_to_come = subject.kind.is_application() && !subject.has_ended();
    if arguments.follow && arguments.executor.is_none() && is_to_come {
        let ended = CancellationToken::new();
        let job = async {
            Follower::quiet(&session).until(&found, Subject::has_ended).await.inspect(|_| ended.cancel())?;
            std::future::pending().await
        };
        let mut tail = Tail::default();
        return tokio::select! {
            failure = job => failure,
            read = follow_drivers(cluster, subject, options, &ended, &mut tail) => read.map(|_| ExitCode::SUCCESS),
        };
    }
    let pods = gather::pods(cluster, subject, None).await.context("cannot list its pods")?;
    let pod = choose(&session, subject, Vec::from_iter(pods.iter().map(PodView)), arguments.executor.as_deref())?;
    let container = container_of(pod, options)?;
    let why = session.hint("why", subject);
    ensure!(pod.has_log(container), "{container} has not started in {}, so it has no log; see `{why}`", pod.name());
    let mut printed = Ok(());
    let mut log = Log::new(cluster, pod, container, options.tail, |lines: &[String]| print(lines, &mut printed));
    let read = if arguments.follow { log.follow(&CancellationToken::new()).await } else { log.read_once().await };
    read.with_context(|| format!("cannot read the log of {}", pod.name()))?;
    printed.map(|()| ExitCode::SUCCESS)
}

fn choose<'a>(
    session: &Session,
    subject: &Subject,
    pods: Vec<PodView<'a>>,
    executor: Option<&str>,
) -> Result<PodView<'a>> {
    const LISTED: usize = 20;
    let (workers, mut leads): (Vec<_>, Vec<_>) = pods.into_iter().partition(|pod| pod.is_worker());
    if let Some(id) = executor {
        let known = Vec::from_iter(workers.iter().take(LISTED).map(|pod| pod.number())).join(", ");
        let known = if known.is_empty() { "it has none now".to_owned() } else { format!("it has {known}") };
        // One of an earlier attempt may still be there.
        let chosen = workers.into_iter().filter(|pod| pod.number() == id || pod.name() == id);
        let newest = chosen.max_by_key(|pod| text(&pod.0["metadata"]["creationTimestamp"]));
        return newest.with_context(|| format!("the {} has no executor {id}; {known}", title(subject)));
    }
    leads.retain(|pod| !subject.kind.is_application() || pod.is_owned_by(&subject.job().uid));
    match leads.pop() {
        Some(lead) => Ok(lead),
        None if subject.kind == Kind::ApacheApplication && subject.has_ended() => bail!(
            "the driver is gone, and its log with it; spec.applicationTolerations.resourceRetainPolicy keeps the next one"
        ),
        None => bail!("the {} has no pod now; `{}` says why", title(subject), session.hint("why", subject)),
    }
}

fn container_of<'a>(pod: PodView<'a>, options: &'a Options) -> Result<&'a str> {
    let Some(wanted) = &options.container else { return Ok(pod.spark_container()) };
    let all = ["initContainers", "containers"].into_iter().flat_map(|list| items(&pod.0["spec"][list]));
    let names = Vec::from_iter(all.map(|container| text(&container["name"])));
    ensure!(names.contains(&wanted.as_str()), "{} has no container {wanted}; it has {}", pod.name(), names.join(", "));
    Ok(wanted)
}

/// Prints the log of each driver in turn, until the job has `ended`. `tail` keeps the end of the last.
pub async fn follow_drivers(
    cluster: &Cluster,
    subject: &Subject,
    options: &Options,
    ended: &CancellationToken,
    tail: &mut Tail,
) -> Result<()> {
    let path = gather::pods_path(subject, Some("driver"));
    let (mut changes, mut done) = (Watch::new(cluster.clone(), path, WATCH_TIMEOUT, |_: AnyObject| ()), HashSet::new());
    loop {
        let is_last = tokio::select! { _ = changes.next() => false, () = ended.cancelled() => true };
        let drivers = match gather::pods(cluster, subject, Some("driver")).await {
            Err(error) if error.class == Class::Passing && !is_last => continue,
            drivers => drivers.context("cannot find the driver")?,
        };
        for driver in drivers.iter().map(PodView).filter(|driver| driver.is_owned_by(&subject.job().uid)) {
            let container = container_of(driver, options)?;
            if driver.has_log(container) && done.insert(driver.uid().to_owned()) {
                tail.0.clear();
                let mut printed = Ok(());
                let sink = |lines: &[String]| {
                    lines.iter().for_each(|line| tail.push(line));
                    print(lines, &mut printed)
                };
                let mut log = Log::new(cluster, driver, container, options.tail.filter(|_| done.len() == 1), sink);
                match log.follow(ended).await {
                    Ok(()) if log.is_unwanted => return printed,
                    Ok(()) => {}
                    Err(error) if error.class == Class::Lasting => return Err(error).context("cannot read the log"),
                    Err(error) => {
                        output::tell(format_args!("warning: the log of {} may be cut short: {error}", driver.name()))
                    }
                }
            }
        }
        if is_last {
            return Ok(());
        }
    }
}
