//! Spark's own History Server, as the judge of what an event log holds.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{Process, Scratch, free_port, http_get, poll, provision};

const PATIENCE: Duration = Duration::from_secs(300);

pub struct HistoryServer {
    pub process: Process,
    port: u16,
    _scratch: Scratch,
}

impl HistoryServer {
    /// Serves the logs in `folder`, and returns once it lists this many attempts. `options` are for its JVM.
    pub fn start(version: &str, folder: &Path, attempts: usize, options: &str) -> Result<Self> {
        let (home, scratch, port) = (provision::spark(version)?, Scratch::new()?, free_port());
        let folder = folder.canonicalize()?;
        let settings =
            format!("-Dspark.history.fs.logDirectory=file:{} -Dspark.history.ui.port={port}", folder.display());
        let mut command = Command::new(home.join("bin/spark-class"));
        command.env_clear().env("PATH", "/usr/bin:/bin").env("SPARK_HOME", &home).env("SPARK_LOCAL_IP", "127.0.0.1");
        command.env("JAVA_HOME", provision::programs("java")?.join("lib/jvm"));
        command.env("SPARK_HISTORY_OPTS", format!("{settings} {options}")).current_dir(scratch.path());
        command.arg("org.apache.spark.deploy.history.HistoryServer");
        let server =
            Self { process: Process::start(&mut command, &scratch.path().join("log"))?, port, _scratch: scratch };
        let count =
            |listed: Value| Some(listed.as_array()?.iter().flat_map(|it| it["attempts"].as_array()).flatten().count());
        poll(PATIENCE, || (count(server.try_get("")?)? == attempts).then_some(()))
            .with_context(|| format!("the History Server did not list every log:\n{}", server.process.log_tail()))?;
        Ok(server)
    }

    /// `path` is below `/api/v1/applications`.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.try_get(path).unwrap_or_else(|| panic!("no answer to {path}:\n{}", self.process.log_tail()))
    }

    fn try_get(&self, path: &str) -> Option<Value> {
        let (_, response) =
            http_get(self.port, &format!("/api/v1/applications{path}")).filter(|(code, _)| *code == 200)?;
        serde_json::from_str(response.split_once("\r\n\r\n")?.1).ok()
    }
}
