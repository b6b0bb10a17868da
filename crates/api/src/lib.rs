//! The custom resources, and their translation to and from the lifecycle's model of a job.
//!
//! There is one folder for each API, and in it one for each kind. [`JobApi`] is all that other crates know of a kind.

pub mod annotations;
pub mod apache;
mod common;
pub mod convert;
mod fallbacks;
mod job_api;
pub mod kubeflow;
pub mod kueue;
mod label;
pub mod launch;
pub mod measure;
pub mod memory_amount;
mod memory_retry;
mod message;
mod object;
pub mod part;
pub mod part_write;
mod prepare;
pub mod profile;
mod raw;
mod review;
mod schema;
mod setting_fields;
mod settings;
mod site_conf;
pub mod stamp;
pub mod suspend_annotation;
pub mod ui_path;

pub use common::{RESTORE_LABELS, STATUS_LIMIT};
pub use job_api::{
    ApplicationApi, Context, Form, JobApi, JobEvent, NextAttempt, ScheduleApi, ServiceApi, StatusFormat, Topology,
};
pub use label::job_label_value;
pub use launch::{Companion, CreatedCompanion, Launch};
pub use object::JobObject;
pub use part::{Parts, WantedPart};
pub use review::{PlannedPod, Review};
pub use settings::{LaunchSettings, ReadTemplate};
pub use site_conf::SiteConf;

pub static JOB_APIS: [&JobApi; 5] =
    [&apache::APPLICATION, &apache::CLUSTER, &kubeflow::APPLICATION, &kubeflow::SCHEDULE, &kubeflow::CONNECT];
