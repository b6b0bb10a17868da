//! `firesteel kill`, `suspend`, `resume` and `trigger`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use firesteel_api::{RawObject, annotations, kubeflow};
use firesteel_insight::{Kind, Standing, Subject};
use firesteel_lifecycle::Overlap;
use firesteel_operator::cluster::{Patch, Path};
use serde_json::{Value, json};

use super::follow::Follower;
use super::session::{Found, Named, Session, path_of, title};
use crate::connect::Target;
use crate::output;

const KILL_PATIENCE: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct TriggerArguments {
    #[command(flatten)]
    schedule: Named,
    /// Also beside a run that has not ended, whatever concurrencyPolicy says
    #[arg(long)]
    force: bool,
}

fn done(message: String) -> Result<ExitCode> {
    output::print(&(message + "\n")).map(|()| ExitCode::SUCCESS)
}

async fn patch(session: &Session, subject: &Subject, mut patch: Value) -> Result<Found> {
    patch["metadata"]["uid"] = subject.job().uid.as_str().into();
    let patched = session.cluster.patch(&path_of(subject), Patch::Merge, &patch).await;
    Ok(Found::new(subject.kind, patched.with_context(|| format!("cannot change the {}", title(subject)))?))
}

pub async fn kill(job: &Named, target: &Target) -> Result<ExitCode> {
    let (session, mut found) = job.find(target, Kind::is_application).await?;
    let (name, standing) = (title(&found.subject), Standing::of(&found.subject));
    if standing.has_ended() {
        return done(format!("The {name} has ended already: {standing}."));
    }
    // The mark names a generation, so it is set again if an edit slips in.
    for _ in 0..3 {
        let mark = json!({annotations::KILL: found.subject.job().generation.to_string()});
        found = patch(&session, &found.subject, json!({"metadata": {"annotations": mark}})).await?;
        if found.subject.job().is_killed {
            break;
        }
    }
    let (subject, mut follower) = (&found.subject, Follower::quiet(&session));
    let ending = follower.until(&found, Subject::has_ended);
    let Ok(ended) = tokio::time::timeout(KILL_PATIENCE, ending).await else {
        let job = &subject.application;
        bail!(
            "the {name} is marked to be killed, but no firesteel operator has acted on that yet. To stop it \
             regardless: kubectl delete {} {} -n {}",
            subject.kind.full_name(),
            job.name,
            job.namespace
        );
    };
    done(match Standing::of(&ended?.subject) {
        Standing::Killed => format!("The {name} is killed, and any driver of it is being stopped."),
        standing => format!("The {name} will not run again. Its last attempt had ended: {standing}."),
    })
}

pub async fn set_suspended(job: &Named, is_wanted: bool, target: &Target) -> Result<ExitCode> {
    let (session, Found { subject, .. }) = job.find(target, |kind| kind != Kind::Connect).await?;
    let (name, standing) = (title(&subject), Standing::of(&subject));
    if subject.kind.is_application() && standing.has_ended() {
        bail!("the {name} has ended: {standing}. `{}` runs it again", session.hint("rerun", &subject));
    }
    if subject.job().is_suspended == is_wanted {
        return done(format!("The {name} is {}.", if is_wanted { "suspended already" } else { "not suspended" }));
    }
    let patched = patch(&session, &subject, json!({"spec": {"suspend": is_wanted}})).await?.subject;
    ensure!(
        patched.job().is_suspended == is_wanted,
        "the installed CRD has no spec.suspend, so nothing changed; apply what `{} crds` prints",
        output::program()
    );
    done(format!("The {name} is {}.", if is_wanted { "suspended" } else { "resumed" }))
}

pub async fn trigger(arguments: &TriggerArguments, target: &Target) -> Result<ExitCode> {
    let (session, found) = arguments.schedule.find(target, |kind| kind == Kind::Schedule).await?;
    found.ensure_within_limits()?;
    let Found { subject, object } = found;
    let kind = Kind::KubeflowApplication;
    let runs = Path::collection(kind.api().resource(), Some(&session.namespace));
    let overlap = subject.job().schedule.as_ref().map(|schedule| schedule.overlap).unwrap_or_default();
    if overlap != Overlap::Allow && !arguments.force {
        let own = runs.clone().with("labelSelector", &subject.selector());
        let listed = session.cluster.list_all(&own, |run: RawObject| Subject::read(kind, run)).await;
        if let Some(run) = listed.context("cannot list its runs")?.1.iter().find(|run| !run.is_at_rest()) {
            let name = &run.application.name;
            bail!(
                "its run {name} has not ended, and concurrencyPolicy is {overlap:?}; wait, kill that run, or pass --force"
            );
        }
    }
    let run =
        kubeflow::manual_run(&object).ok_or_else(|| anyhow!("spec.template is required; give the spec of a run"))?;
    let run = Found::new(kind, session.cluster.create(&runs, &run).await.context("cannot create the run")?).subject;
    output::tell(format_args!(
        "A run of the {} is created. Its log: {}",
        title(&subject),
        session.hint("logs -f", &run)
    ));
    done(run.application.name)
}
