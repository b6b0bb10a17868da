//! Talking to the API server, and finding, following and acting on jobs. Nothing here prints.
//!
//! [`Client`] makes single calls and lists, and [`Watch`] follows a collection. The commands and the web page work
//! through [`jobs::JobClient`].

mod backoff;
mod client;
mod clock;
mod connection;
mod credentials;
pub mod drivers;
mod dry_run;
mod error;
mod fence;
pub mod forward;
pub mod history;
pub mod jobs;
mod kubeconfig;
mod list;
mod log;
mod pace;
mod path;
mod plugin;
pub mod release;
mod reviews;
mod trust;
mod verbs;
mod watch;

pub use backoff::Backoff;
pub use client::{Client, Observer};
pub use clock::Clock;
pub use dry_run::DryRun;
pub use error::{ApiError, Class};
pub use fence::Fence;
pub use kubeconfig::Target;
pub use log::{Log, LogSink, Tail};
pub use pace::Pace;
pub use path::Path;
pub use reviews::{Action, Identity};
pub use verbs::Patch;
pub use watch::{Watch, WatchEvent};
