//! Watches, caches, the work queue, the carrying out of effects, leadership and metrics.

pub mod cache;
pub mod cluster;
mod controller;
mod events;
mod health;
mod http;
pub mod lease;
pub mod metrics;
pub mod queue;
pub mod release;
pub mod selection;
pub mod templates;
mod term;

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::{JobApi, LaunchSettings};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use cluster::Cluster;
use health::Health;
use lease::{Election, Elector};
use metrics::Metrics;
use selection::Selection;

/// How long a stop waits for the calls in flight, and again for the events in the queue.
const STOP_GRACE: Duration = Duration::from_secs(3);

pub struct Settings {
    pub kinds: Vec<&'static dyn JobApi>,
    pub selection: Selection,
    /// Unset where there is one replica.
    pub election: Option<Election>,
    /// How long one watch request lasts, which bounds how long a dead one goes unnoticed.
    pub watch_timeout: Duration,
    pub metrics: metrics::Settings,
    pub launch: LaunchSettings,
}

/// What lasts as long as the process.
struct Shared {
    settings: Settings,
    health: Health,
    metrics: Metrics,
}

/// Serves every kind, whenever it may lead, until `stop` is cancelled.
pub async fn run(
    cluster: Cluster,
    settings: Settings,
    listeners: Vec<TcpListener>,
    stop: CancellationToken,
) -> Result<(), metrics::Error> {
    let (health, metrics) = (Health::new(settings.watch_timeout), Metrics::new(&settings)?);
    let cluster = cluster.measured_by(metrics.calls());
    let shared = Arc::new(Shared { settings, health, metrics });
    listeners.into_iter().for_each(|listener| drop(tokio::spawn(http::serve(shared.clone(), listener))));
    let Some(election) = &shared.settings.election else {
        term::lead(&cluster, &shared, &stop).await;
        return Ok(());
    };
    let mut elector = Elector::new(&cluster, election, shared.settings.watch_timeout);
    while let Some(fence) = stop.run_until_cancelled(elector.acquire(&shared.health)).await {
        let fenced = cluster.behind(fence.clone());
        tokio::select! {
            biased;
            () = elector.keep(&fence, &shared.health) => fence.close(),
            () = term::lead(&fenced, &shared, &stop) => {
                fence.close();
                elector.resign().await;
            }
        }
    }
    Ok(())
}
