//! What outlives an attempt: its cause in the status, and its record and logs in the archive.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod causes;
#[path = "../common/mod.rs"]
mod common;
mod logs;
mod outages;
mod reading;
mod records;
mod sums;

use firesteel_testbed::{Application, LogServer, Pod};

const TRACEBACK: &str = "Traceback (most recent call last):
  File \"/code/job.py\", line 7, in <module>
KeyError: 'card-4111'";

/// Runs the job's nth driver on the node, with this log.
fn start(node: &LogServer, job: &Application, nth: usize, log: &str) -> Pod {
    let driver = job.driver(nth);
    node.write(node.host(&driver).run(), log);
    job.until("it runs", || matches!(&*job.state(), "RUNNING" | "RunningHealthy").then_some(()));
    driver
}
