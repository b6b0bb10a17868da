//! `sparkoperator.k8s.io`: SparkApplication, ScheduledSparkApplication and SparkConnect.

pub(crate) mod account;
mod application;
mod conf;
mod connect;
mod definition;
mod schedule;
mod settings;
mod template_file;

pub(crate) use application::portable;
pub use application::{APPLICATION, handed_back};
pub use connect::{CONNECT, server_pod_name};
pub use firesteel_lifecycle::Precision;
pub use schedule::{SCHEDULE, Trigger, UnknownZone, read_run};
pub(crate) use schedule::{ScheduleFacts, warn_of_placeholders};
pub use settings::Settings;

pub const GROUP: &str = "sparkoperator.k8s.io";
const EVENT_SOURCE: &str = "spark-application-controller";

const APP_LABEL: &str = "sparkoperator.k8s.io/app-name";
const SUBMISSION_LABEL: &str = "sparkoperator.k8s.io/submission-id";
const LAUNCHED_LABEL: &str = "sparkoperator.k8s.io/launched-by-spark-operator";
const CREATED_LABEL: &str = "sparkoperator.k8s.io/created-by-spark-operator";

/// Formats a time as Kubernetes does, in whole seconds.
fn time_text(time: jiff::Timestamp) -> String {
    format!("{time:.0}")
}
