//! `firesteel reference`, which prints the pages of `docs/reference` that `scripts/generate` writes.

mod commands;
mod fields;
mod flags;
mod settings;

use std::process::ExitCode;

use anyhow::Result;

use crate::flags::api::Api;
use crate::terminal::output;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Page {
    Commands,
    ApacheFields,
    KubeflowFields,
    Settings,
}

pub fn run(page: Page, command: clap::Command) -> Result<ExitCode> {
    output::print(&match page {
        Page::Commands => commands::page(command),
        Page::ApacheFields => fields::page("Apache", &Api::kinds(Some(Api::Apache))),
        Page::KubeflowFields => fields::page("Kubeflow", &Api::kinds(Some(Api::Kubeflow))),
        Page::Settings => settings::page(),
    })?;
    Ok(ExitCode::SUCCESS)
}
