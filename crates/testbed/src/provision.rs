//! Programs, Spark releases and images, fetched on first use and cached.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn programs(group: &str) -> Result<PathBuf> {
    provide("programs", group)
}

/// The folder of a Spark release, for use as `SPARK_HOME`.
pub fn spark(version: &str) -> Result<PathBuf> {
    provide("spark", version)
}

/// The folder of the jars with which a Spark release reads S3.
pub fn s3_connector(spark_version: &str) -> Result<PathBuf> {
    provide("s3-connector", spark_version)
}

pub fn image(name: &str) -> Result<PathBuf> {
    provide("image", name)
}

pub fn proxy_image() -> Result<PathBuf> {
    provide("proxy-image", "oauth2-proxy")
}

/// The path of Chromium's WebDriver.
pub fn browser() -> Result<PathBuf> {
    provide("browser", "chromium")
}

pub fn tool(name: &str) -> Result<PathBuf> {
    provide("tool", name)
}

pub fn library(name: &str) -> Result<PathBuf> {
    provide("library", name)
}

pub fn python_environment(name: &str) -> Result<PathBuf> {
    provide("python", name)
}

fn provide(thing: &str, name: &str) -> Result<PathBuf> {
    let mut command = Command::new("python3");
    command.args(["-B", "-m", "provision", thing, name]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let output =
        command.stderr(Stdio::inherit()).output().context("cannot run python3; install Python 3.10 or later")?;
    ensure!(output.status.success(), "could not set up {thing} {name}; the cause is shown above");
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}
