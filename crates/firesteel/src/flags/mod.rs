//! The flags that several commands share.

pub mod api;
pub mod archive;
pub mod cluster;
pub mod event_logs;
pub mod format;
pub mod job;
pub mod job_options;
pub mod profile_options;
pub mod site_options;
pub mod timeout;
