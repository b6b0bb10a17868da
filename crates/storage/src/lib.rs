//! Files on this machine and in object stores: uploads, and the archive. Nothing here prints.

pub mod archive;
mod local;
mod stores;

pub use local::{MAX_READ_BYTES, read_file, read_properties};
pub use stores::{Storage, UploadProgress};
