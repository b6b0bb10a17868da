//! Creates a schedule's runs, and looks at their drivers.

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::job_label_value;
use firesteel_api::{Form, JobApi, JobObject};
use firesteel_client::{ApiError, Class, Path, Watch, WatchEvent};
use firesteel_lifecycle::{Driver, Failure, Part, StartedRun, TickHistory, Unserved, words};
use firesteel_objects::json::text;
use firesteel_objects::keys::ROLE_LABEL;
use firesteel_objects::resource::POD;
use firesteel_objects::{AnyObject, Pod, RawObject};
use jiff::Timestamp;
use serde_json::Value;

use super::Controller;
use super::answer::{Answer, refused_or};
use super::cached::CachedPart;
use crate::cache::Key;

/// How long to wait for a replay. A watch sends past events at once, but has no way to say that it is done.
const REPLAY_TIME: Duration = Duration::from_secs(1);

impl Controller {
    /// Finds out whether a tick has had its run. It replays the watch events for the run's name, since a run that was
    /// deleted leaves no other trace.
    pub(super) async fn look_up_tick(&self, schedule: &Arc<JobObject>, asked: Unserved) -> Answer<TickHistory> {
        let (name, _) = self.prepare_run(schedule, asked.tick).await?;
        let path = Path::collection(self.run_api()?.resource, Some(schedule.namespace())).named(&name);
        let action = format!("look for an earlier {name}");
        let (version, present) =
            self.client.search(&path, |_| Some(())).await.map_err(|error| error.during(&action))?;
        if !present.is_empty() {
            return Ok(TickHistory::Served(name));
        }
        let mut replay =
            Watch::new(self.client.clone(), path, REPLAY_TIME, |_: AnyObject| ()).starting_after(asked.version);
        match replay.next().await {
            WatchEvent::Changed(()) | WatchEvent::Deleted(()) => Ok(TickHistory::Served(name)),
            WatchEvent::Interrupted(error) if error.class == Class::Expired => Ok(TickHistory::Expired(version)),
            WatchEvent::Interrupted(error) => Err(error.during(&action).into()),
            // A bookmark comes only after every event before it, and so does the end of the watch.
            WatchEvent::Current { .. } | WatchEvent::Listed { .. } => Ok(TickHistory::Unserved(version)),
        }
    }

    pub(super) async fn look_up_run_drivers(&self, job: &Key, run: &Part) -> Answer<Vec<Driver>> {
        let api = self.run_api()?;
        let selector = format!("{}={},{ROLE_LABEL}=driver", api.job_label, job_label_value(&run.name));
        let path = Path::collection(POD, Some(&job.namespace)).with("labelSelector", &selector);
        let observe = |pod: Pod| Driver::observe(&pod, |owner| api.resource.is_target_of(owner));
        let listed = self.client.list_all(&path, observe).await;
        Ok(listed.map_err(|error| error.during(&format!("look up the driver of {}", run.name)))?.1)
    }

    pub(super) async fn start_run(&self, job: &Key, schedule: &Arc<JobObject>, tick: Timestamp) -> Answer<StartedRun> {
        let (kind, (name, run)) = (self.run_api()?.resource, self.prepare_run(schedule, tick).await?);
        match self.client.create::<RawObject>(&Path::collection(kind, Some(&job.namespace)), &run).await {
            Ok(made) => {
                self.state().parts_of_kind(kind).learn(CachedPart::observe(self.api, kind, &made));
                tracing::info!(
                    namespace = schedule.namespace(),
                    name = schedule.name(),
                    run = name,
                    "a run is started"
                );
                let now = self.client.clock().now();
                if let Some(missed) = schedule.job.schedule().and_then(|it| words::ticks_missed(it, tick, now)) {
                    self.publish(schedule, "TicksMissed", true, &missed);
                }
            }
            // The name is derived from the tick, so this tick already has its run.
            Err(error) if error.class == Class::AlreadyExists => drop(self.look_up_parts(job, &[kind]).await?),
            Err(error) => {
                let error = error.during(&format!("create {} {name}", kind.kind));
                return Err(refused_or(ApiError {
                    message: self.redact(schedule, None, error.message).await,
                    ..error
                }));
            }
        }
        Ok(StartedRun { name, pods: self.state().pods_of(job) })
    }

    /// Returns the run's name, and the run.
    async fn prepare_run(&self, schedule: &Arc<JobObject>, tick: Timestamp) -> Answer<(String, Value)> {
        let (run, _) = self.prepare(schedule, None, move |schedule, findings| schedule.run(tick, findings)).await?;
        Ok((text(&run["metadata"]["name"]).to_owned(), run))
    }

    fn run_api(&self) -> Answer<&'static JobApi> {
        let Form::Schedule(schedule) = self.api.form else { return Err(Failure::Stale.into()) };
        Ok(schedule.run_api())
    }
}
