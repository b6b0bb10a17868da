//! `firesteel migrate-values`.

mod apache;
mod conversion;
mod kubeflow;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use firesteel_spark::json::Object;
use firesteel_spark::yaml;
use serde_json::Value;

use crate::api_choice::Api;
use crate::output;
use conversion::Conversion;

#[derive(clap::Args)]
pub struct Arguments {
    /// The values, as `helm get values` prints them; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    file: PathBuf,
    /// Whose chart they are for [default: told from their keys]
    #[arg(long)]
    from: Option<Api>,
    /// The name of that release, from which Kubeflow's chart names the drivers' account
    #[arg(long, value_name = "NAME", default_value = "spark-operator")]
    release: String,
    /// The namespace of that release, which Apache's chart serves unless told otherwise
    #[arg(short, long, default_value = "default")]
    namespace: String,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let converted = read(&arguments.file).and_then(|values| convert(values, arguments));
    let (ours, left_out) = converted.with_context(|| arguments.file.display().to_string())?;
    output::print(yaml::write(&[ours])?.trim_start_matches("---\n"))?;
    if !left_out.is_empty() {
        output::tell("These have no equivalent, and are left out:");
    }
    left_out.iter().for_each(|(path, reason)| output::tell(format_args!("  {path}: {reason}")));
    Ok(ExitCode::SUCCESS)
}

fn read(path: &Path) -> Result<Object> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(yaml::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let text = yaml::check_size(bytes.len()).and_then(|()| yaml::decode_text(&bytes));
    let mut documents =
        text.and_then(|text| yaml::documents(without_heading(&text))).map_err(|problem| anyhow!(problem))?;
    match (documents.pop(), documents.is_empty()) {
        (None, _) => Ok(Object::new()),
        (Some(Value::Object(values)), true) => Ok(values),
        _ => bail!("is not one map of values; give what `helm get values RELEASE` prints"),
    }
}

fn without_heading(text: &str) -> &str {
    ["USER-SUPPLIED VALUES:", "COMPUTED VALUES:"].iter().find_map(|heading| text.strip_prefix(heading)).unwrap_or(text)
}

fn convert(values: Object, arguments: &Arguments) -> Result<(Value, Vec<(String, &'static str)>)> {
    let has_any = |keys: &[&str]| keys.iter().any(|key| values.contains_key(*key));
    let from = match (arguments.from, has_any(&apache::TELLING_KEYS), has_any(&kubeflow::TELLING_KEYS)) {
        (Some(api), ..) => api,
        (None, true, false) => Api::Apache,
        (None, false, true) => Api::Kubeflow,
        _ => bail!("its keys do not tell whose chart it is for; give --from apache or --from kubeflow"),
    };
    let mut conversion = Conversion::new(values);
    match from {
        Api::Apache => apache::convert(&mut conversion, &arguments.namespace)?,
        Api::Kubeflow => kubeflow::convert(&mut conversion, &arguments.release)?,
    }
    Ok(conversion.finish())
}
