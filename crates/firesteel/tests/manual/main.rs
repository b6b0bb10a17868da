//! The manual and the examples say only what is true of the binary.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../common/mod.rs"]
mod common;
mod manifests;
mod references;
