//! Turns the values of Apache's or Kubeflow's Helm chart into ours.

mod apache;
mod conversion;
mod kubeflow;
mod version;

use anyhow::{Result, anyhow, bail};
use firesteel_api::convert::Dialect;
use firesteel_objects::json::Object;
use firesteel_objects::yaml;
use serde_json::Value;

use conversion::Conversion;
pub use conversion::Converted;
pub use version::Version;

/// The Helm release that the values come from.
pub struct Release<'a> {
    /// Whose chart the release uses. With `None`, the keys of the values must tell.
    pub chart: Option<Dialect>,
    pub name: &'a str,
    pub namespace: &'a str,
    /// The chart's version, which its values do not tell.
    pub version: Option<Version>,
}

/// Reads what `helm get values` prints.
pub fn parse(text: &str) -> Result<Object> {
    let mut documents = yaml::documents(without_heading(text)).map_err(|problem| anyhow!(problem))?;
    match (documents.pop(), documents.is_empty()) {
        (None, _) => Ok(Object::new()),
        (Some(Value::Object(values)), true) => Ok(values),
        _ => bail!("is not one map of values; give what `helm get values RELEASE` prints"),
    }
}

fn without_heading(text: &str) -> &str {
    ["USER-SUPPLIED VALUES:", "COMPUTED VALUES:"].iter().find_map(|heading| text.strip_prefix(heading)).unwrap_or(text)
}

pub fn convert(values: Object, release: &Release) -> Result<Converted> {
    let has_any = |keys: &[&str]| keys.iter().any(|key| values.contains_key(*key));
    let from = match (release.chart, has_any(&apache::TELLING_KEYS), has_any(&kubeflow::TELLING_KEYS)) {
        (Some(api), ..) => api,
        (None, true, false) => Dialect::Apache,
        (None, false, true) => Dialect::Kubeflow,
        _ => bail!("its keys do not tell whose chart it is for; give --from apache or --from kubeflow"),
    };
    let mut conversion = Conversion::new(values);
    match from {
        Dialect::Apache => apache::convert(&mut conversion, release.namespace)?,
        Dialect::Kubeflow => kubeflow::convert(&mut conversion, release)?,
    }
    Ok(conversion.finish())
}
