//! Files on this machine and in object stores: uploads, the archive and event logs. Nothing here prints.

pub mod archive;
mod code;
pub mod event_log;
mod files;
mod local;
mod stores;

pub use code::{Collector, Program};
pub use files::{Storage, UploadProgress};
pub use local::{MAX_READ_BYTES, read_file, read_properties};
