//! What people want to know of a job: how it stands, what happened, and why. Callers do the reading.

mod dossier;
pub mod exception;
mod kind;
mod overview;
mod pods;
mod report;
mod subject;
mod timeline;
mod why;

pub use dossier::Dossier;
pub use kind::Kind;
pub use overview::{Overview, Standing, span};
pub use pods::{BriefPod, PodView, WirePod};
pub use report::Report;
pub use subject::Subject;
pub use timeline::{Step, timeline};
pub use why::Explanation;
