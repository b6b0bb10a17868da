//! `firesteel crds`.

use std::process::ExitCode;

use anyhow::Result;
use firesteel_api::JobApi;
use firesteel_objects::yaml;

use crate::flags::api::Api;
use crate::terminal::output;

pub fn run(only: Option<Api>) -> Result<ExitCode> {
    output::print(&yaml::write(&Vec::from_iter(Api::kinds(only).into_iter().map(JobApi::definition)))?)?;
    Ok(ExitCode::SUCCESS)
}
