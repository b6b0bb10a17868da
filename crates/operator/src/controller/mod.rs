//! Serves one job API: watches feed the caches, changes wake jobs, and each job gets passes.

mod cached;
mod claim;
mod companions;
mod complaints;
mod drivers;
mod effects;
mod feed;
mod launch;
mod parts;
mod prepare;
mod quota;
mod reconcile;
mod runs;
mod status;
pub mod unlabelled;
mod world;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use firesteel_api::JobApi;
use firesteel_lifecycle::Form;
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::cache::Scope;
use crate::cluster::Cluster;
use crate::events::Events;
use crate::metrics::Snapshot;
use crate::queue::Lane;
use crate::selection::{self, Namespaces};
use crate::{STOP_GRACE, Settings, Shared};
use world::World;

/// Deadlines are wall-clock times, so no timer runs longer than this without a fresh look.
const LONGEST_SLEEP: Duration = Duration::from_secs(600);

pub struct Controller {
    api: &'static dyn JobApi,
    cluster: Cluster,
    shared: Arc<Shared>,
    events: Events,
    world: Mutex<World>,
    has_work: Notify,
    /// Cancelled once any object of this kind's has been seen.
    is_in_use: CancellationToken,
    /// Ends every kind's controller. Unless the term is over, new ones then start from empty caches.
    round: CancellationToken,
}

impl Controller {
    pub fn new(
        api: &'static dyn JobApi,
        cluster: Cluster,
        shared: Arc<Shared>,
        events: Events,
        round: CancellationToken,
    ) -> Arc<Self> {
        let (world, has_work, is_in_use) = Default::default();
        let controller = Arc::new(Self { api, cluster, shared, events, world, has_work, is_in_use, round });
        controller.shared.metrics.include(&controller);
        controller
    }

    pub fn snapshot(&self) -> Snapshot {
        let world = self.world();
        let served = world.jobs.values().filter(|cached| world.serves(cached));
        Snapshot {
            api: self.api,
            jobs: served.map(|cached| cached.application.clone()).collect(),
            blocked: world.blocked.len(),
            queued: [("results", world.queue.depth(Lane::Results)), ("launches", world.queue.depth(Lane::Launches))],
        }
    }

    fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn queues_jobs(&self) -> bool {
        self.settings().launch.kueue && self.api.form() != Form::Recurring && self.api.server_role().is_none()
    }

    /// Every watch is known to the probes by the time that this returns.
    pub fn start(
        self: Arc<Self>,
        scopes: &[Scope],
        mut namespaces: watch::Receiver<Namespaces>,
    ) -> impl Future<Output = ()> + use<> {
        self.world().set_namespaces(namespaces.borrow_and_update().clone());
        let started: Vec<_> = scopes.iter().flat_map(|scope| self.feeds(scope)).collect();
        async move {
            let mut feeds = JoinSet::from_iter(started);
            let passes = self.dispatch(namespaces).await;
            feeds.shutdown().await;
            let _ = tokio::time::timeout(STOP_GRACE, passes.join_all()).await;
        }
    }

    /// Returns the passes that were still under way when told to stop.
    async fn dispatch(self: &Arc<Self>, mut namespaces: watch::Receiver<Namespaces>) -> JoinSet<()> {
        let (mut passes, mut jobs_by_task) = (JoinSet::new(), HashMap::new());
        loop {
            let next_timer = {
                let mut world = self.world();
                while let Some(job) = world.start_pass() {
                    let task = passes.spawn(self.clone().reconcile(job.clone()));
                    jobs_by_task.insert(task.id(), job);
                }
                world.queue.next_timer().unwrap_or_else(|| Instant::now() + LONGEST_SLEEP)
            };
            tokio::select! {
                () = self.round.cancelled() => return passes,
                () = self.has_work.notified() => {}
                () = selection::changed(&mut namespaces) => self.world().set_namespaces(namespaces.borrow().clone()),
                () = tokio::time::sleep_until(next_timer.into()) => {}
                Some(ended) = passes.join_next_with_id() => {
                    let task = ended.as_ref().map_or_else(tokio::task::JoinError::id, |(task, ())| *task);
                    let Some(job) = jobs_by_task.remove(&task) else { continue };
                    let mut world = self.world();
                    if world.queue.has_backlog() {
                        self.events.give_way();
                    }
                    world.queue.finish(&job);
                }
            }
        }
    }
}
