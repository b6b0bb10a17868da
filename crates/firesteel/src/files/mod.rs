//! The files that commands read on the user's machine.

pub mod check;
pub mod conf_folder;
pub mod manifests;
pub mod profiles;
