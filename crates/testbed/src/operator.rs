//! The real binary, running as the operator.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::{Process, Proxy, free_port, http_get, poll};

pub struct Operator {
    pub process: Process,
    port: u16,
}

/// An additional operator, with its own proxy to the API server.
pub struct Replica {
    pub operator: Operator,
    pub proxy: Proxy,
}

impl Operator {
    /// `command` is the binary, with whatever flags or variables point it to its cluster.
    pub fn start(mut command: Command, flags: &[String], log: &Path) -> Result<Self> {
        let port = free_port();
        command.args(["operator", "--http-address", &format!("127.0.0.1:{port}")]).args(flags);
        Ok(Self { process: Process::start(&mut command, log)?, port })
    }

    /// Gets `path` from the operator, and returns the status code and the response.
    pub fn probe(&self, path: &str) -> Option<(u16, String)> {
        http_get(self.port, path)
    }

    pub fn await_ready(&self) -> Result<()> {
        let ready = poll(crate::wait::PATIENCE, || self.probe("/readyz").filter(|(status, _)| *status == 200));
        anyhow::ensure!(ready.is_some(), "the operator did not become ready:\n{}", self.process.log_tail());
        Ok(())
    }

    pub fn metrics(&self) -> String {
        let (_, response) = self.probe("/metrics").expect("an answer");
        response.split_once("\r\n\r\n").unwrap().1.to_owned()
    }

    /// The sum of the series whose lines start with `series`, if there are any.
    pub fn metric(&self, series: &str) -> Option<f64> {
        let metrics = self.metrics();
        let is_whole = |rest: &&str| !series.ends_with(char::is_alphanumeric) || rest.starts_with([' ', '{']);
        let lines = metrics.lines().filter_map(|line| line.strip_prefix(series)).filter(is_whole);
        lines.map(|rest| rest.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).reduce(|sum, value| sum + value)
    }
}
