//! A pod template in a file that `sparkConf` or the site's defaults name.

use firesteel_objects::Findings;
use firesteel_spark::driver;
use serde_json::Value;

use super::conf::Map;
use crate::Context;
use crate::setting_fields::SettingFields;

pub struct TemplateFile {
    /// The name by which findings refer to the pod in the file.
    pub field: String,
    pub pod: Value,
    /// The container that the settings name as Spark's.
    container: Option<String>,
}

pub fn key(role: &str) -> String {
    format!("spark.kubernetes.{role}.podTemplateFile")
}

impl TemplateFile {
    /// Returns `None` if no file is named, or with an error if it cannot be used.
    pub fn read(role: &str, spark_conf: &Map, context: Context, findings: &mut Findings) -> Option<Self> {
        let (key, defaults) = (key(role), &context.settings.site.defaults);
        let own = |key: &str| spark_conf.as_ref()?.get(key).map(String::as_str);
        let location = own(&key).or(defaults.get(&key))?;
        let fields =
            if own(&key).is_some() { SettingFields::default() } else { SettingFields::of_site(context.settings) };
        let mut by_key = Findings::default();
        let content = (context.settings.read_template)(location).map_err(|problem| by_key.error(&key, problem));
        let pod = content.ok().and_then(|content| driver::parse_template(&key, &content, &mut by_key));
        let pod = pod.map(|pod| super::schedule::with_time_of_run(pod, spark_conf));
        fields.report(&by_key, findings);
        let container_key = format!("spark.kubernetes.{role}.podTemplateContainerName");
        let container = own(&container_key).or(defaults.get(&container_key)).map(str::to_owned);
        Some(Self { field: fields.of(&format!("{key}: pod")), pod: pod?, container })
    }

    /// The template with Spark's container first, where this API looks for it.
    pub fn template(&self) -> Value {
        let mut pod = self.pod.clone();
        if let Some(Value::Array(containers)) = pod.pointer_mut("/spec/containers").filter(|_| self.container.is_some())
        {
            containers.sort_by_key(|container| container["name"].as_str() != self.container.as_deref());
        }
        pod
    }
}
