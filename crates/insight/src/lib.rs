//! What people want to know about a job: its status, what happened, and why. The caller reads the cluster.
//!
//! A list needs only a [`JobView`] for each job, and shows an [`Overview`]. For one job, the caller gathers
//! [`JobDetails`], and shows the [`Report`] that is made from them.

mod details;
pub mod exception;
mod hints;
mod job_view;
mod kind;
mod overview;
mod pods;
mod report;
mod spec;
mod status;
mod timeline;
mod why;

pub use details::JobDetails;
pub use hints::Hints;
pub use job_view::JobView;
pub use kind::Kind;
pub use overview::{Overview, span};
pub use pods::BriefPod;
pub use report::Report;
pub use status::JobStatus;
pub use timeline::{Step, timeline};
pub use why::{Explanation, WhyCause};
