//! `firesteel run`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use firesteel_api::resource;
use firesteel_insight::{Kind, Report, Standing, Subject};
use firesteel_operator::cluster::{ApiError, Class, Patch, Path};
use firesteel_spark::Shallow;
use firesteel_spark::json::{self, as_object, items, object_in, text};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::follow::{Follower, exit_code};
use super::gather::{self, Tail};
use super::patience::{Farewell, Patience};
use super::session::{Found, Place, Session, path_of, title};
use super::table::Palette;
use super::{inspect, logs, rerun};
use crate::connect::Target;
use crate::manifests;
use crate::output::{self, tell};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file with one SparkApplication and whatever it needs, such as a ConfigMap; - is standard input
    #[arg(short, long = "filename", value_name = "FILE", required = true)]
    filenames: Vec<PathBuf>,
    /// If a job of that name has ended, replace it
    #[arg(long)]
    rerun: bool,
    /// Show the states, but not the log
    #[arg(long)]
    no_logs: bool,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    patience: Patience,
}

fn application_kind(document: &Value) -> Option<Kind> {
    let describes =
        |kind: &Kind| kind.api().resource().describes(text(&document["apiVersion"]), text(&document["kind"]));
    Kind::ALL.into_iter().filter(|kind| kind.is_application()).find(describes)
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let mut documents = Vec::new();
    for path in manifests::expand_folders(arguments.filenames.iter().cloned()) {
        documents.extend(manifests::objects_in(&path)?);
    }
    let (mut jobs, others): (Vec<_>, Vec<_>) = documents.into_iter().partition(|one| application_kind(one).is_some());
    let count = jobs.len();
    let Some((kind, manifest)) = jobs.pop().filter(|_| count == 1).and_then(|job| Some((application_kind(&job)?, job)))
    else {
        bail!("run follows exactly one SparkApplication, and the input has {count}; use kubectl apply for it")
    };
    let work = async |farewell: &Farewell| {
        let mut session = Session::open(&arguments.place, target).await?;
        let job = start(arguments, &mut session, kind, manifest, &others, farewell).await?;
        farewell.name(&session, &job.subject);
        follow(arguments, &session, &job).await
    };
    arguments.patience.attend(work).await
}

async fn start(
    arguments: &Arguments,
    session: &mut Session,
    kind: Kind,
    mut manifest: Value,
    others: &[Value],
    farewell: &Farewell,
) -> Result<Found> {
    if let Some(own) = manifest["metadata"]["namespace"].as_str().filter(|own| !own.is_empty()) {
        let given = arguments.place.namespace.as_deref().unwrap_or(own);
        ensure!(given == own, "metadata.namespace is {own}, but --namespace is {given}; leave one out");
        session.namespace = own.to_owned();
    }
    // Those of an object that was read from a cluster are of its old life.
    let is_written = manifest["metadata"]["uid"].is_null();
    let finalizers = manifest["metadata"].get("finalizers").filter(|_| is_written).cloned();
    rerun::forget_life(&mut manifest);
    json::extend(as_object(&mut manifest), "metadata", finalizers.map(|all| ("finalizers", all)));

    // A dry run finds what is wrong before anything is changed.
    let foreseen = Found::new(kind, apply(session, &manifest, true).await?);
    let existing = session.cluster.find(&path_of(&foreseen.subject)).await.context("cannot look for the job")?;
    let existing = existing.map(|object| Found::new(kind, object));
    if let Some(old) = existing.as_ref().filter(|old| old.object["spec"] != foreseen.object["spec"])
        && old.subject.outlasts_edits()
    {
        bail!(
            "the {} runs with another spec, and its driver would not get this one. \
             Wait for its end or run `{}`, and then pass --rerun",
            title(&old.subject),
            session.hint("kill", &old.subject)
        );
    }
    let ended = existing.map(|old| old.subject).filter(|old| old.has_ended() || old.job().awaits_status());
    if let Some(old) = ended.as_ref().filter(|_| !arguments.rerun) {
        let (name, standing) = (title(old), Standing::of(old));
        let past = if standing.has_ended() { format!("has ended: {standing}") } else { "was restored".to_owned() };
        bail!("the {name} exists and {past}. Pass --rerun to replace it, or give it another name");
    }
    let rerun = if ended.is_some() { ", and the old one may be gone" } else { "" };
    farewell.set(format!("The {} may or may not have been created{rerun}.", title(&foreseen.subject)));
    for other in others {
        apply(session, other, false).await?;
    }
    match ended {
        Some(old) => rerun::replace(session, &old, &manifest).await,
        None => Ok(Found::new(kind, apply(session, &manifest, false).await?)),
    }
}

async fn follow(arguments: &Arguments, session: &Session, job: &Found) -> Result<ExitCode> {
    let subject = &job.subject;
    let what = if subject.record().is_some() { "exists already, and is updated" } else { "is created" };
    tell(format_args!("The {} {what} in the namespace {}.", title(subject), session.namespace));
    let (ended, mut tail) = (CancellationToken::new(), Tail::default());
    let states =
        async { Follower::narrating(session).until(job, Subject::has_ended).await.inspect(|_| ended.cancel()) };
    let log = async {
        let (cluster, options) = (&session.cluster, logs::Options::default());
        if !arguments.no_logs
            && let Err(error) = logs::follow_drivers(cluster, subject, &options, &ended, &mut tail).await
        {
            tell(format_args!("warning: {error:#}"));
        }
        Ok(())
    };
    let (last, ()) = tokio::try_join!(states, log)?;
    conclude(session, last, tail).await
}

async fn conclude(session: &Session, last: Found, tail: Tail) -> Result<ExitCode> {
    let standing = Standing::of(&last.subject);
    if standing == Standing::Failed {
        let mut dossier = gather::dossier(&session.cluster, last.subject.kind, last.object).await;
        // The driver is often gone by now, or going, which is no part of the cause.
        dossier.log = Some(Vec::from(tail.0)).filter(|lines| !lines.is_empty()).or(dossier.log);
        let mut report = Report::new(&dossier);
        report.why.retain(|explanation| explanation.cause != "driver-terminating");
        report.gaps.retain(|_| dossier.log.is_none());
        output::tell_painted(&format!("\n{}", inspect::explain(&report, Palette::of(&std::io::stderr()))));
    } else {
        tell(format_args!("{}: {standing}", last.subject.application.name));
    }
    Ok(exit_code(standing))
}

/// Server-side. An object with only a `generateName` is created.
async fn apply(session: &Session, object: &Value, is_dry: bool) -> Result<Shallow> {
    let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
    let applied = async {
        let (collection, mut object) = (collection_of(session, object).await?, object.clone());
        let metadata = object_in(as_object(&mut object), "metadata");
        if metadata.get("namespace").is_some_and(|own| text(own).is_empty()) {
            json::set(metadata, "namespace", session.namespace.as_str());
        }
        let path = if name.is_empty() { collection } else { collection.join(name) }.with("fieldValidation", "Strict");
        let path = if is_dry { path.with("dryRun", "All") } else { path };
        match name.is_empty() {
            true => session.cluster.create(&path, &object).await,
            false => session.cluster.patch(&path, Patch::Apply, &object).await,
        }
    };
    let advice = |error: ApiError| match error.message.contains("typed patch object") {
        true => anyhow!("{error}. `validate` names each field that is wrong"),
        false => error.into(),
    };
    applied.await.map_err(advice).with_context(|| format!("cannot apply the {kind} {name}"))
}

async fn collection_of(session: &Session, object: &Value) -> Result<Path, ApiError> {
    let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
    let served = session.cluster.find::<Value>(&Path::group(api_version)).await?.unwrap_or_default();
    let is_it = |one: &&Value| one["kind"] == kind && !text(&one["name"]).contains('/');
    let unknown =
        || ApiError::new(Class::NotFound, format!("the cluster has no {kind} in {api_version}; install its CRD"));
    let found = items(&served["resources"]).iter().find(is_it).ok_or_else(unknown)?;
    let own = Some(text(&object["metadata"]["namespace"])).filter(|own| !own.is_empty());
    let namespace = own.or(Some(&session.namespace)).filter(|_| found["namespaced"] == true);
    // A few words, once a command.
    let keep = |word: &str| &*word.to_owned().leak();
    Ok(Path::collection(resource(keep(api_version), keep(kind), keep(text(&found["name"]))), namespace))
}
