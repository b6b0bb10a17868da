//! The read-only page of all jobs, and the JSON routes behind it.

mod routes;
mod rows;

use std::sync::Arc;

use firesteel_client::jobs::{JobCache, JobClient, View};
use tokio::net::TcpListener;
use tokio::sync::watch;

use routes::Site;
use rows::Rows;

/// Serves until the listener fails.
pub async fn serve(listener: TcpListener, jobs: JobClient, view: View) -> std::io::Result<()> {
    let (writer, rows) = watch::channel(Rows::new());
    let site = Site { jobs: jobs.clone(), all_namespaces: view.all_namespaces, rows };
    tokio::select! {
        served = axum::serve(listener, routes::router(Arc::new(site))) => served,
        () = keep_rows_current(&jobs, &view, writer) => Ok(()),
    }
}

async fn keep_rows_current(jobs: &JobClient, view: &View, rows: watch::Sender<Rows>) {
    let mut cache = JobCache::open(jobs, view).await;
    let mut changed = Vec::from_iter(cache.ids().cloned());
    loop {
        rows.send_if_modified(|rows| rows.update(&cache, changed));
        changed = cache.changes().await;
    }
}
