//! Follows one job through lost connections, and `firesteel wait`.

use std::collections::HashSet;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use firesteel_insight::{Kind, Overview, Standing, Subject, timeline};
use firesteel_operator::cluster::{Class, Path, Watch, WatchEvent};
use firesteel_spark::redact::Redactor;
use jiff::Timestamp;

use super::patience::{Farewell, Patience};
use super::session::{Found, Named, Session, WATCH_TIMEOUT, title};
use super::table::local_time;
use crate::connect::Target;
use crate::output::{self, tell};

pub const EXIT_STATUSES: &str = "Exits 0 if the job succeeded, 1 if it failed or was killed, 2 if that could not be told, \
    124 after --timeout and 130 when interrupted.";
/// An operator gives a new job its status well within this.
const UNSERVED_AFTER: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: Named,
    /// What to wait for
    #[arg(long = "for", value_name = "STAGE", default_value = "end")]
    stage: Stage,
    #[command(flatten)]
    patience: Patience,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Stage {
    /// Its outcome, after any retries
    End,
    /// Spark running, or else the end
    Running,
}

pub async fn wait(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    arguments.patience.attend(async |farewell| await_stage(arguments, target, farewell).await).await
}

async fn await_stage(arguments: &Arguments, target: &Target, farewell: &Farewell) -> Result<ExitCode> {
    let (session, found) = arguments.job.find(target, |kind| kind != Kind::Schedule).await?;
    let (subject, for_end) = (&found.subject, arguments.stage == Stage::End);
    if for_end && !subject.kind.is_application() {
        bail!("the {} has no end to wait for; use --for running", title(subject));
    }
    farewell.name(&session, subject);
    let is_reached = |job: &Subject| job.has_ended() || (!for_end && Standing::of(job) == Standing::Running);
    let last = Follower::quiet(&session).until(&found, is_reached).await?.subject;
    let standing = Standing::of(&last);
    output::print(&format!("{}: {standing}\n", last.application.name))?;
    if matches!(standing, Standing::Failed) {
        tell(format_args!("For the cause: {}", session.hint("why", subject)));
    }
    Ok(exit_code(standing))
}

pub fn exit_code(standing: Standing) -> ExitCode {
    if matches!(standing, Standing::Failed | Standing::Killed) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

pub struct Follower<'a> {
    session: &'a Session,
    /// What has been shown, unless nothing is to be.
    shown: Option<Shown>,
}

#[derive(Default)]
struct Shown {
    steps: HashSet<(i64, u64, &'static str)>,
    note: Option<String>,
}

impl<'a> Follower<'a> {
    pub fn quiet(session: &'a Session) -> Self {
        Self { session, shown: None }
    }

    /// Shows each state as it comes.
    pub fn narrating(session: &'a Session) -> Self {
        Self { session, shown: Some(Shown::default()) }
    }

    /// Sees every version after `start`, so that a job which ends and is deleted at once keeps its outcome.
    pub async fn until(&mut self, first: &Found, is_reached: impl Fn(&Subject) -> bool) -> Result<Found> {
        let start = &first.subject;
        self.shown.iter_mut().for_each(|shown| shown.narrate(first));
        if is_reached(start) {
            return Ok(first.clone());
        }
        let (kind, job) = (start.kind, &start.application);
        let path = Path::collection(kind.api().resource(), Some(&job.namespace)).named(&job.name);
        let read = move |object| Found::new(kind, object);
        let mut watch =
            Watch::new(self.session.cluster.clone(), path, WATCH_TIMEOUT, read).starting_after(job.job.version);
        let (mut is_connected, mut is_unserved) = (true, start.record().is_none() || start.is_superseded());
        let mut patience = std::pin::pin!(tokio::time::sleep(UNSERVED_AFTER));

        loop {
            let event = tokio::select! {
                event = watch.next() => event,
                () = &mut patience, if is_unserved && is_connected => {
                    is_unserved = false;
                    tell(format_args!("No operator has served it yet; see `{}`.", self.session.hint("why", start)));
                    continue;
                }
            };
            let (found, is_gone) = match event {
                WatchEvent::Interrupted(error) if matches!(error.class, Class::Lasting | Class::Refused) => {
                    bail!("cannot follow the {}: {error}", title(start))
                }
                WatchEvent::Interrupted(error) => {
                    if error.class == Class::Passing && std::mem::take(&mut is_connected) {
                        tell(format_args!("warning: {error}; the job goes on, and this keeps trying"));
                    }
                    (None, error.class == Class::NotFound)
                }
                WatchEvent::Current { .. } => (None, false),
                WatchEvent::Listed { mut objects, .. } => {
                    objects.pop().map_or((None, true), |found| (Some(found), false))
                }
                WatchEvent::Changed(found) => (Some(found), false),
                WatchEvent::Deleted(found) => (Some(found), true),
            };
            let is_replaced = found.as_ref().is_some_and(|found| found.subject.job().uid != job.job.uid);
            if let Some(found) = found.filter(|_| !is_replaced) {
                (is_connected, is_unserved) = (true, is_unserved && found.object["status"] == first.object["status"]);
                self.shown.iter_mut().for_each(|shown| shown.narrate(&found));
                if is_reached(&found.subject) {
                    return Ok(found);
                }
            }
            if is_gone || is_replaced {
                bail!("the {} was deleted before its end was seen", title(start));
            }
        }
    }
}

impl Shown {
    fn narrate(&mut self, Found { subject, object }: &Found) {
        let secrets = Redactor::of(&object["spec"]);
        let line = |at: Option<Timestamp>, text: String| {
            tell(format_args!(
                "{} {}",
                local_time(at.unwrap_or_else(Timestamp::now), "%T"),
                secrets.clean(text.trim_end())
            ))
        };
        for step in timeline(subject, &Overview::new(subject, None)) {
            if self.steps.insert((step.attempt, step.number, step.state)) {
                // Kubeflow's status has no time for this one.
                line(step.at.filter(|_| step.state != "RUNNING"), format!("{}  {}", step.state, step.message));
            }
        }
        let note = subject.record().and_then(|record| Some(record.note.as_ref()?.text.clone()));
        if let Some(note) = note.as_ref().filter(|_| note != self.note) {
            line(None, format!("Note: {note}"));
        }
        self.note = note;
    }
}
