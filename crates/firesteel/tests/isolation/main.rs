//! No tenant, restore, credential or slow reader can stop it: the real operator and commands against a real
//! API server, with the test playing the kubelet.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cluster;
#[path = "../common/mod.rs"]
mod common;
mod credentials;
mod faults;
mod limits;
mod readers;
mod secrets;
