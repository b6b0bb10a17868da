//! `firesteel render`.

use std::process::ExitCode;

use anyhow::Result;
use firesteel_objects::json::{as_object, object_in};
use firesteel_objects::yaml;
use serde_json::{Value, json};

use super::validate::Input;
use crate::flags::format::ManifestFormat;
use crate::terminal::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: ManifestFormat,
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut objects = Vec::new();
    let tally =
        arguments.input.check(|checked| objects.extend(checked.objects.into_iter().map(without_unknown_owner)))?;
    tally.report.lines().for_each(output::tell);
    if tally.checked == 0 {
        output::tell(format_args!("warning: nothing to render; documents of other kinds: {}", tally.skipped));
    }
    // After an error nothing is printed, since a partial set of objects would be worse than none.
    if tally.errors == 0 {
        output::print(&match arguments.output {
            ManifestFormat::Yaml => yaml::write(&objects)?,
            ManifestFormat::Json => format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": objects})),
        })?;
    }
    Ok(tally.exit_code())
}

/// A manifest that has not been applied has no UID to refer to.
fn without_unknown_owner(mut object: Value) -> Value {
    if object["metadata"]["ownerReferences"][0]["uid"] == "" {
        object_in(as_object(&mut object), "metadata").remove("ownerReferences");
    }
    object
}
