//! The read-only page of all jobs, and the JSON routes behind it.
//!
//! `live` keeps one set of `rows` for all visitors. `access` says who is asking and what they may see, and each module
//! of `answers` serves one route.

mod access;
mod answers;
mod assets;
mod filter;
mod live;
mod problem;
mod routes;
mod rows;
mod site;

use std::sync::Arc;

use axum::serve::ListenerExt;
use tokio::net::TcpListener;

pub use access::{Login, Oidc, Secret};
pub use site::Scope;
use site::Site;

pub struct Page(Arc<Site>);

impl Page {
    /// Fails if the login's settings cannot be used. It makes no request yet.
    pub fn new(scope: Scope, login: Login) -> anyhow::Result<Self> {
        Ok(Self(Arc::new(Site::new(scope, login)?)))
    }

    /// Serves until the listener fails. It needs a runtime with several threads, since redacting a log blocks one.
    pub async fn serve(self, listener: TcpListener) -> std::io::Result<()> {
        let _upkeep = (live::start(&self.0), self.0.gate.start());
        // An answer's head and its body are written apart, and must not wait for each other's acknowledgement.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        axum::serve(listener, routes::router(self.0)).await
    }
}
