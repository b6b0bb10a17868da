//! What people want to know about a job: its status, what happened, and why. The caller reads the cluster.
//!
//! A list needs only a [`JobView`] for each job, and shows an [`Overview`]. For one job, the caller gathers
//! [`JobDetails`], and shows the [`Report`] that is made from them.

pub mod attempt;
mod attention;
mod details;
mod edit;
pub mod endpoints;
mod gap;
mod hints;
mod job_view;
mod kind;
mod lag;
pub mod log;
mod outcome;
mod overview;
mod pods;
mod report;
pub mod sizing;
mod spec;
mod status;
mod timeline;
mod timetable;
pub mod ui_prefix;
pub mod usage;
mod why;

pub use attention::{Attention, Concerns, Observed, Obstacles};
pub use details::{Archived, JobDetails, Runs};
pub use edit::{Edit, Editor, ManifestForm};
pub use gap::{Gap, Section};
pub use hints::Hints;
pub use job_view::JobView;
pub use kind::Kind;
pub use overview::{Overview, failed_in_a_row, span, without_outdated_failures};
pub use pods::{BriefPod, BriefSet};
pub use report::{AttemptLine, Report};
pub use status::JobStatus;
pub use timeline::{Step, timeline};
pub use timetable::Timetable;
pub use why::{Explanation, WhyCause};
