//! Creates a schedule's runs, and looks at their drivers.

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::launch::{POD, job_label_value};
use firesteel_api::{Application, RawObject};
use firesteel_lifecycle::pod::Pod;
use firesteel_lifecycle::{Outcome, Part, TickHistory, Unserved};
use firesteel_spark::driver::ROLE_LABEL;
use jiff::Timestamp;

use super::Controller;
use super::cached::CachedPart;
use super::effects::Answer;
use super::launch::refused_or;
use super::prepare::Standing;
use crate::cache::Key;
use crate::cluster::{AnyObject, ApiError, Class, Path, Watch, WatchEvent};

/// A watch sends what it has missed at once, and has no way to say that it is done.
const REPLAY_TIME: Duration = Duration::from_secs(1);

impl Controller {
    /// Replays what has happened to the run's name, since a run that was deleted leaves no other trace.
    pub(super) async fn look_up_tick(&self, schedule: &Arc<Application>, asked: Unserved) -> Answer {
        let prepared = self.prepare(schedule, asked.tick.as_second(), Standing::NotQueued).await;
        let run = match prepared.map(|(mut launch, _)| launch.companions.pop()) {
            Ok(Some(run)) => run,
            Ok(None) => return Ok(Outcome::Stale),
            Err(refusal) => return Ok(Outcome::Refused(refusal)),
        };
        let path = Path::collection(run.resource, Some(&schedule.namespace)).named(run.name());
        let action = format!("look for an earlier {}", run.name());
        let (version, present) =
            self.cluster.search(&path, |_| Some(())).await.map_err(|error| error.during(&action))?;
        if !present.is_empty() {
            return Ok(Outcome::Tick(TickHistory::Served(run.name().to_owned())));
        }
        let mut replay =
            Watch::new(self.cluster.clone(), path, REPLAY_TIME, |_: AnyObject| ()).starting_after(asked.version);
        Ok(Outcome::Tick(match replay.next().await {
            WatchEvent::Changed(()) | WatchEvent::Deleted(()) => TickHistory::Served(run.name().to_owned()),
            WatchEvent::Interrupted(error) if error.class == Class::Expired => TickHistory::Expired(version),
            WatchEvent::Interrupted(error) => return Err(error.during(&action)),
            // A bookmark comes only after every event before it, and so does the end of the watch.
            WatchEvent::Current { .. } | WatchEvent::Listed { .. } => TickHistory::Unserved(version),
        }))
    }

    pub(super) async fn look_up_run_drivers(&self, job: &Key, run: &Part) -> Answer {
        let Some(api) = self.api.run_api() else { return Ok(Outcome::RunDrivers(Vec::new())) };
        let selector = format!("{}={},{ROLE_LABEL}=driver", api.job_label(), job_label_value(&run.name));
        let path = Path::collection(POD, Some(&job.namespace)).with("labelSelector", &selector);
        let listed = self.cluster.list_all(&path, |pod: Pod| pod.to_driver(|it| api.resource().is_target_of(it))).await;
        let (_, drivers) = listed.map_err(|error| error.during(&format!("look up the driver of {}", run.name)))?;
        Ok(Outcome::RunDrivers(drivers))
    }

    pub(super) async fn start_run(&self, job: &Key, schedule: &Arc<Application>, tick: Timestamp) -> Answer {
        let launch = match self.prepare(schedule, tick.as_second(), Standing::NotQueued).await {
            Ok((launch, _)) => launch,
            Err(refusal) => return Ok(Outcome::Refused(refusal)),
        };
        let Some(run) = launch.companions.first() else { return Ok(Outcome::Stale) };
        match self.cluster.create::<RawObject>(&Path::collection(run.resource, Some(&job.namespace)), &run.object).await
        {
            Ok(made) => {
                self.world().parts_of_kind(run.resource).learn(CachedPart::sight(self.api, run.resource, &made));
                tracing::info!(
                    namespace = schedule.namespace,
                    name = schedule.name,
                    run = run.name(),
                    "a run is started"
                );
            }
            // The name is the tick's, so the tick has its run.
            Err(error) if error.class == Class::AlreadyExists => drop(self.look_up_parts(job, &[run.resource]).await?),
            Err(error) => {
                let error = error.during(&format!("create {} {}", run.resource.kind, run.name()));
                return refused_or(ApiError { message: self.redact(schedule, None, error.message).await, ..error });
            }
        }
        Ok(Outcome::Started(run.name().to_owned(), self.world().pods_of(job)))
    }
}
