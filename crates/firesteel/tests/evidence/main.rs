//! No wrong result, second run or leak, in either API: the real operator against a real API server,
//! with the test playing the kubelet.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../common/mod.rs"]
mod common;
mod endings;
mod labels;
mod leaks;
mod reruns;
mod restores;
mod ticks;
