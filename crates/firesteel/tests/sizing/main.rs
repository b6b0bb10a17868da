//! Retries with more memory, and `advise`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../common/mod.rs"]
mod common;
mod jobs;
mod real_logs;
mod retries;

use std::path::Path;

use firesteel_testbed::stdout_of;
use serde_json::Value;

fn advise(log: &Path) -> Value {
    let printed = stdout_of(common::firesteel().args(["advise", "-ojson", "--event-log"]).arg(log), "");
    serde_json::from_str(&printed.unwrap()).unwrap()
}
