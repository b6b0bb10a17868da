//! `firesteel migrate-values`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use firesteel_objects::yaml;
use firesteel_takeover::values::{self, Converted, Release, Version};

use crate::files::manifests;
use crate::flags::api::Api;
use crate::terminal::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The values to convert, as `helm get values` prints them; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    file: PathBuf,
    /// The project whose chart the values are for [default: detected from their keys]
    #[arg(long)]
    from: Option<Api>,
    /// The name of the old Helm release, after which Kubeflow's chart names the drivers' service account
    #[arg(long, value_name = "NAME", default_value = "spark-operator")]
    release: String,
    /// The namespace of the old Helm release, which Apache's chart serves unless its values say otherwise
    #[arg(short, long, default_value = "default")]
    namespace: String,
    /// The version of the old release's chart, as `helm list` shows it. Kubeflow's refuses some keys of sparkConf from
    /// 2.5.2 on [default: the newest]
    #[arg(long, value_name = "VERSION")]
    chart_version: Option<Version>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let release = Release {
        chart: arguments.from.map(Into::into),
        name: &arguments.release,
        namespace: &arguments.namespace,
        version: arguments.chart_version,
    };
    let text = manifests::read(&arguments.file).map_err(|problem| anyhow!(problem));
    let converted = text.and_then(|text| values::convert(values::parse(&text)?, &release));
    let Converted { values, left_out, assumptions } =
        converted.with_context(|| arguments.file.display().to_string())?;
    output::print(yaml::write(&[values])?.trim_start_matches("---\n"))?;
    if !left_out.is_empty() {
        output::tell("These have no equivalent, and are left out:");
    }
    left_out.iter().for_each(|(path, reason)| output::tell(format_args!("  {path}: {reason}")));
    assumptions.iter().for_each(|assumption| output::tell(format_args!("Note: {assumption}")));
    Ok(ExitCode::SUCCESS)
}
