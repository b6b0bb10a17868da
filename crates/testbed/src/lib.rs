//! Real clusters, a scripted kubelet and a fault proxy, for tests, the demo and benchmarks.
//!
//! Every call here blocks, so that a scenario reads from top to bottom. Start at [`Scenario`].

mod application;
mod browser;
pub mod bulky;
pub mod chart;
mod control_plane;
mod history_server;
mod kube;
mod kubelet;
mod ledger;
mod log_server;
mod model_run;
mod namespaces;
mod node;
mod openid;
mod operator;
mod port_server;
mod process;
pub mod provision;
mod proxy;
mod s3;
mod scenario;
mod shared_page;
mod stops;
pub mod tls;
mod wait;
mod web;
mod webhook;
mod workload;

use std::path::PathBuf;
use std::sync::LazyLock;

pub use application::Application;
pub use browser::Browser;
pub use control_plane::{ControlPlane, kubeconfig};
pub use history_server::HistoryServer;
pub use kube::{Kube, collection_of, merge};
pub use kubelet::{Container, Pod};
pub use log_server::LogServer;
pub use model_run::{ModelRun, ModelStage};
pub use node::Node;
pub use openid::OpenIdProvider;
pub use operator::{Operator, Replica};
pub use port_server::PortServer;
pub use process::{Process, Scratch, free_port, http_get, stdout_of};
pub use proxy::{Call, Fault, Proxy};
pub use s3::S3;
pub use scenario::Scenario;
pub use shared_page::SharedPage;
pub use stops::Stop;
pub use wait::{poll, until, until_within};
pub use web::{Reply, fetch};
pub use workload::Workload;

static RUNTIME: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap());

/// Says that a test is skipped, bypassing the harness's capture of output. With `FIRESTEEL_SKIP_NOTHING` set, the test
/// fails instead.
pub fn skip(reason: &str) {
    assert!(std::env::var_os("FIRESTEEL_SKIP_NOTHING").is_none(), "this test may not be skipped, but {reason}");
    let line = format!("SKIPPED {}: {reason}\n", std::thread::current().name().unwrap_or("a test"));
    std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
}

/// A path among the upstream projects' published CRDs and examples. Without them, this reports a skip and returns
/// `None`.
pub fn upstream_fixture(path: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("UPSTREAM_FIXTURES").map(PathBuf::from);
    if folder.is_none() {
        skip("UPSTREAM_FIXTURES is not set");
    }
    Some(folder?.join(path))
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
