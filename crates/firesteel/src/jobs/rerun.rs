//! `firesteel rerun`: an application that has ended, or was restored without its status, gives way
//! to a new one with its spec.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use firesteel_api::{RESTORE_LABELS, annotations};
use firesteel_insight::{Kind, Standing, Subject};
use firesteel_operator::cluster::{ApiError, Backoff, Class, Path};
use firesteel_spark::driver::POD_NAME_KEY;
use firesteel_spark::json::{self, as_object, object_in, text};
use firesteel_spark::{Shallow, yaml};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::follow::Follower;
use super::session::{Found, Named, Session, path_of, title};
use crate::connect::Target;
use crate::output;
use crate::signals::Signals;

/// For the old object's finalizers, and for a connection that is lost in between.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: Named,
    /// Keep the old job and its result, and give the new one this name
    #[arg(long = "as", value_name = "NAME")]
    new_name: Option<String>,
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let (session, old) = arguments.job.find(target, Kind::is_application).await?;
    let Found { subject, object: mut manifest } = old.clone();
    let (standing, kill) = (Standing::of(&subject), session.hint("kill", &subject));
    let may_rerun = standing.has_ended() || subject.job().awaits_status();
    ensure!(may_rerun, "the {} has not ended: {standing}. Wait for it, or run `{kill}`", title(&subject));
    old.ensure_within_limits()?;
    forget_life(&mut manifest);
    object_in(as_object(&mut manifest), "spec").remove("suspend");
    let new = match &arguments.new_name {
        Some(name) => {
            // The operator keeps only namesakes apart.
            if standing.has_ended() && !subject.is_at_rest() {
                output::tell("Waiting for the old driver to stop.");
                Follower::quiet(&session).until(&old, Subject::is_at_rest).await?;
            }
            for (parent, pod_name) in [("/spec/driver", "podName"), ("/spec/sparkConf", POD_NAME_KEY)] {
                manifest.pointer_mut(parent).map(|parent| as_object(parent).remove(pod_name));
            }
            json::extend(as_object(&mut manifest), "metadata", [("name", name.as_str())]);
            let created = session.cluster.create(&collection_of(&subject), &manifest).await;
            Found::new(subject.kind, created.with_context(|| format!("cannot create {name}"))?)
        }
        None => replace(&session, &subject, &manifest).await?,
    };
    output::print(&format!(
        "The {} runs again. Its log: {}\n",
        title(&new.subject),
        session.hint("logs -f", &new.subject)
    ))?;
    Ok(ExitCode::SUCCESS)
}

/// Takes out of an object all that the cluster added to its manifest.
pub fn forget_life(object: &mut Value) {
    let object = as_object(object);
    object.remove("status");
    let metadata = object_in(object, "metadata");
    let kept = ["name", "generateName", "namespace", "labels", "annotations", "ownerReferences"];
    metadata.retain(|field, _| kept.contains(&field.as_str()));
    metadata.get_mut("annotations").and_then(Value::as_object_mut).map(|all| all.remove(annotations::KILL));
    let labels = metadata.get_mut("labels").and_then(Value::as_object_mut);
    labels.into_iter().for_each(|labels| labels.retain(|key, _| !RESTORE_LABELS.contains(&key.as_str())));
    // To block an owner's deletion takes a right that few users have.
    let owners = metadata.get_mut("ownerReferences").and_then(Value::as_array_mut);
    owners.into_iter().flatten().for_each(|owner| drop(as_object(owner).remove("blockOwnerDeletion")));
}

fn collection_of(subject: &Subject) -> Path {
    Path::collection(subject.kind.api().resource(), Some(&subject.application.namespace))
}

/// If the new one cannot be made once the old is gone, its manifest is printed.
pub async fn replace(session: &Session, old: &Subject, manifest: &Value) -> Result<Found> {
    let (cluster, mut manifest) = (&session.cluster, manifest.clone());
    json::set(as_object(&mut manifest), "apiVersion", old.kind.api().resource().api_version);
    match cluster.create::<IgnoredAny>(&collection_of(old).with("dryRun", "All"), &manifest).await {
        Err(error) if error.class != Class::AlreadyExists => {
            return Err(error).context("the new job would be refused, so the old one is left as it is");
        }
        _ => {}
    }
    let mut signals = Signals::listen(None)?;
    let replacing = async {
        let mut backoff = Backoff::default();
        loop {
            match try_to_replace(session, old, &manifest).await {
                Ok(Some(object)) => return Ok(object),
                Err(error) if error.class != Class::Passing => return Err(anyhow!(error)),
                _ => tokio::time::sleep(backoff.next(Duration::from_millis(100), Duration::from_secs(2))).await,
            }
        }
    };
    let replaced = tokio::select! {
        replaced = replacing => replaced,
        () = tokio::time::sleep(PATIENCE) => Err(anyhow!("the old one has not gone, or the cluster does not answer")),
        () = signals.next() => Err(anyhow!("interrupted")),
    };
    if replaced.is_err() {
        output::print(&yaml::write(&[manifest])?)?;
    }
    let context =
        || format!("cannot replace the {}; in case it is gone, its manifest is on standard output", title(old));
    Ok(Found::new(old.kind, replaced.with_context(context)?))
}

/// Safe to repeat after a lost reply. Nothing, while the old one is still there.
async fn try_to_replace(session: &Session, old: &Subject, manifest: &Value) -> Result<Option<Shallow>, ApiError> {
    let (cluster, path, uid) = (&session.cluster, path_of(old), &old.job().uid);
    match cluster.find::<Shallow>(&path).await? {
        Some(found) if text(&found.0["metadata"]["uid"]) == uid => cluster.remove(&path, uid).await.map(|()| None),
        Some(successor) => Ok(Some(successor)),
        None => cluster.create(&collection_of(old), manifest).await.map(Some),
    }
}
