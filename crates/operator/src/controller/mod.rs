//! Serves one job API: watches feed the caches, changes wake jobs, and each job gets passes.

mod answer;
mod attempts;
mod cached;
mod claim;
mod companions;
mod context;
mod drivers;
mod effects;
mod history;
mod informer;
mod job;
mod launch;
mod parts;
pub mod pod_events;
mod pod_warnings;
mod pods;
mod prepare;
mod profile;
mod quota;
mod reconcile;
mod resize;
mod runs;
mod state;
mod status;
pub mod unlabelled;
mod warning_cache;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use firesteel_api::{Form, JobApi};
use firesteel_client::Client;
use firesteel_objects::Resource;
use futures::future::OptionFuture;
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::cache::{Key, Scope};
use crate::events::Events;
use crate::history::Recorder;
use crate::metrics::{Snapshot, Source};
use crate::namespaces::Namespaces;
use crate::queue::Lane;
use crate::selection;
use crate::settings::Settings;
use crate::shared::{STOP_GRACE, Shared};
use attempts::Attempts;
use state::ControllerState;

/// Deadlines are wall-clock times, so no timer runs longer than this without a fresh look.
const LONGEST_SLEEP: Duration = Duration::from_secs(600);

pub struct Controller {
    /// Work in the background wakes its job through this, if the controller still exists by then.
    own: Weak<Self>,
    api: &'static JobApi,
    client: Client,
    shared: Arc<Shared>,
    events: Events,
    state: Mutex<ControllerState>,
    has_work: Notify,
    /// This is cancelled once any of the controller's watches has seen an object. That starts the deferred watches.
    is_in_use: CancellationToken,
    /// Cancelling this ends every kind's controller. Unless the term is over, new ones then start from empty caches.
    round: CancellationToken,
}

impl Controller {
    pub fn new(
        api: &'static JobApi,
        client: Client,
        shared: Arc<Shared>,
        events: Events,
        round: CancellationToken,
    ) -> Arc<Self> {
        let (state, has_work, is_in_use) = Default::default();
        let controller = Arc::new_cyclic(|own| Self {
            own: own.clone(),
            api,
            client,
            shared,
            events,
            state,
            has_work,
            is_in_use,
            round,
        });
        if let Some(queue) = controller.shared.archive.clone().filter(|_| controller.settings().archives(api)) {
            let (client, shared) = (controller.client.clone(), controller.shared.clone());
            controller.state().attempts = Attempts::recorded_by(Recorder { api, client, shared, queue });
        }
        controller.shared.metrics.include(Arc::<Self>::downgrade(&controller));
        controller
    }

    fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    fn state(&self) -> MutexGuard<'_, ControllerState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn queues_jobs(&self) -> bool {
        self.settings().launch.kueue && self.api.is_queueable
    }

    /// The kinds of a service's parts, other than pods, or the kind of a schedule's runs.
    fn part_kinds(&self) -> &'static [Resource] {
        match self.api.form {
            Form::Application(_) => &[],
            Form::Service(service) => service.part_kinds(),
            Form::Schedule(schedule) => std::slice::from_ref(&schedule.run_api().resource),
        }
    }

    /// Selects the objects with the job's label.
    fn selector_of(&self, job: &Key) -> String {
        format!("{}={}", self.api.job_label, job.name)
    }

    /// Registers the watches with the probes before it returns. The future then runs the controller.
    pub fn start(
        self: Arc<Self>,
        scopes: &[Scope],
        mut namespaces: watch::Receiver<Namespaces>,
    ) -> impl Future<Output = ()> + use<> {
        self.state().note_namespaces_and_wake(namespaces.borrow_and_update().clone());
        let started: Vec<_> = scopes.iter().flat_map(|scope| self.informers(scope)).collect();
        async move {
            let mut informers = JoinSet::from_iter(started);
            let passes = self.dispatch(namespaces).await;
            informers.shutdown().await;
            let _ = tokio::time::timeout(STOP_GRACE, passes.join_all()).await;
        }
    }

    /// Starts passes until the round ends, and returns those that are still under way.
    async fn dispatch(self: &Arc<Self>, mut namespaces: watch::Receiver<Namespaces>) -> JoinSet<()> {
        let (mut passes, mut jobs_by_task) = (JoinSet::new(), HashMap::new());
        let mut profiles = self.settings().profiles.as_ref().map(|file| file.subscribe());
        loop {
            let next_timer = {
                let mut state = self.state();
                while let Some(job) = state.start_pass() {
                    let task = passes.spawn(self.clone().reconcile(job.clone()));
                    jobs_by_task.insert(task.id(), job);
                }
                state.queue.next_timer().unwrap_or_else(|| Instant::now() + LONGEST_SLEEP)
            };
            tokio::select! {
                () = self.round.cancelled() => return passes,
                () = self.has_work.notified() => {}
                () = selection::changed(&mut namespaces) => self.state().note_namespaces_and_wake(namespaces.borrow().clone()),
                Some(()) = OptionFuture::from(profiles.as_mut().map(selection::changed)) => self.state().wake_queued(),
                () = tokio::time::sleep_until(next_timer.into()) => {}
                Some(ended) = passes.join_next_with_id() => {
                    let task = ended.as_ref().map_or_else(tokio::task::JoinError::id, |(task, ())| *task);
                    let Some(job) = jobs_by_task.remove(&task) else { continue };
                    let mut state = self.state();
                    if state.queue.has_backlog() {
                        self.events.give_way();
                    }
                    state.queue.finish(&job);
                }
            }
        }
    }
}

impl Source for Controller {
    fn snapshot(&self) -> Snapshot {
        let state = self.state();
        let served = state.jobs.values().filter(|cached| state.serves(cached));
        Snapshot {
            api: self.api,
            jobs: served.map(|cached| cached.object.clone()).collect(),
            blocked: state.blocked.len(),
            queued: [("results", state.queue.depth(Lane::Results)), ("launches", state.queue.depth(Lane::Launches))],
        }
    }
}
