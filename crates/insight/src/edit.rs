//! A change of one of Spark's settings, in the terms of the manifest or the command line that has to make it.

use firesteel_objects::quantity;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Kind;

/// Where a job's settings are written down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ManifestForm {
    Of(Kind),
    /// The job has no manifest, as with `run SCRIPT` or `spark-submit`.
    Flags,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edit {
    /// Spark's key, unless the field is the operator's own.
    pub setting: Option<&'static str>,
    pub value: String,
    /// The field of the manifest, or the flag.
    pub field: String,
    /// The steps from the top of the manifest to the field. A flag has none.
    #[serde(skip)]
    path: Vec<&'static str>,
}

/// The settings that Kubeflow's applications have a field for, which wins over `sparkConf`.
const KUBEFLOW_FIELDS: [(&str, &str, &str); 15] = [
    ("spark.driver.memory", "driver", "memory"),
    ("spark.driver.memoryOverhead", "driver", "memoryOverhead"),
    ("spec.driver.memoryLimit", "driver", "memoryLimit"),
    ("spark.driver.cores", "driver", "cores"),
    ("spark.kubernetes.driver.request.cores", "driver", "coreRequest"),
    ("spark.executor.memory", "executor", "memory"),
    ("spark.executor.memoryOverhead", "executor", "memoryOverhead"),
    ("spec.executor.memoryLimit", "executor", "memoryLimit"),
    ("spark.executor.cores", "executor", "cores"),
    ("spark.kubernetes.executor.request.cores", "executor", "coreRequest"),
    ("spark.kubernetes.executor.limit.cores", "executor", "coreLimit"),
    ("spark.executor.instances", "executor", "instances"),
    ("spark.dynamicAllocation.minExecutors", "dynamicAllocation", "minExecutors"),
    ("spark.dynamicAllocation.initialExecutors", "dynamicAllocation", "initialExecutors"),
    ("spark.dynamicAllocation.maxExecutors", "dynamicAllocation", "maxExecutors"),
];

/// Reads and edits the settings of one manifest.
#[derive(Clone, Copy)]
pub struct Editor<'a> {
    pub form: ManifestForm,
    /// The spec of one application, which for a schedule is its template. It is null if it is not known.
    pub spec: &'a Value,
}

impl Editor<'_> {
    /// Where the spec has a setting, or would best get it, below its root.
    fn place(self, setting: &'static str) -> [&'static str; 2] {
        let has_fields = matches!(self.form, ManifestForm::Of(Kind::KubeflowApplication | Kind::Schedule));
        let field = KUBEFLOW_FIELDS.into_iter().find(|(key, ..)| has_fields && *key == setting);
        let is_in_conf = |(_, map, name): &(&str, &str, &str)| {
            // The bounds of dynamic allocation count only beside the field that turns it on.
            let is_idle = *map == "dynamicAllocation" && self.spec.is_object() && self.spec[map]["enabled"] != true;
            self.spec[map][name].is_null() && (is_idle || !self.spec["sparkConf"][setting].is_null())
        };
        field.filter(|field| !is_in_conf(field)).map_or(["sparkConf", setting], |(_, map, name)| [map, name])
    }

    /// The value that the spec gives a setting.
    pub fn given(self, setting: &'static str) -> Option<String> {
        let [map, name] = self.place(setting);
        match &self.spec[map][name] {
            Value::Null => None,
            Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
            other => Some(other.to_string()),
        }
    }

    pub fn edit(self, setting: &'static str, value: impl ToString) -> Edit {
        self.edit_at(&self.place(setting), Some(setting), value.to_string())
    }

    fn edit_at(self, place: &[&'static str], setting: Option<&'static str>, value: String) -> Edit {
        let ManifestForm::Of(kind) = self.form else {
            return Edit { setting, value, field: format!("--conf {}", setting.unwrap_or_default()), path: Vec::new() };
        };
        let root: &[&str] = if kind == Kind::Schedule { &["spec", "template"] } else { &["spec"] };
        let path = [root, place].concat();
        let steps = path.iter().map(|step| if step.contains('.') { format!("[{step:?}]") } else { format!(".{step}") });
        Edit { setting, value, field: String::from_iter(steps).split_off(1), path }
    }

    /// Lowers the numbers of executors that an Apache job waits for, since it would otherwise time out.
    pub fn thresholds_at_most(self, executors: u32) -> Vec<Edit> {
        let places = ["initExecutors", "minExecutors", "maxExecutors"]
            .map(|name| ["applicationTolerations", "instanceConfig", name]);
        let is_above =
            |[outer, inner, name]: &[&str; 3]| self.spec[outer][inner][name].as_u64() > Some(executors.into());
        let above = places.into_iter().filter(is_above).filter(|_| self.form != ManifestForm::Flags);
        above.map(|place| self.edit_at(&place, None, executors.to_string())).collect()
    }

    pub fn has_volume_in_memory(self) -> bool {
        self.spec.to_string().contains(r#""medium":"Memory""#)
    }

    /// The smallest limit in bytes that the spec puts on any pod's disk.
    pub fn smallest_disk(self) -> Option<u64> {
        fn smallest(key: &str, value: &Value) -> Option<u128> {
            match value {
                Value::Object(fields) => fields.iter().filter_map(|(key, value)| smallest(key, value)).min(),
                Value::Array(items) => items.iter().filter_map(|item| smallest(key, item)).min(),
                _ => quantity::of_json(value).filter(|_| ["sizeLimit", "ephemeral-storage"].contains(&key)),
            }
        }
        u64::try_from(smallest("", self.spec)? / 1000).ok()
    }
}

impl Edit {
    /// The value as the field takes it. Outside `sparkConf`, the counts are numbers.
    fn typed_value(&self) -> Value {
        let is_count = |name: &&str| ["cores", "instances"].contains(name) || name.ends_with("Executors");
        let is_number = !self.path.contains(&"sparkConf") && self.path.last().is_some_and(is_count);
        self.value.parse::<u32>().ok().filter(|_| is_number).map_or_else(|| json!(self.value), Value::from)
    }

    /// The line to write and where, as part of a sentence.
    pub fn in_words(&self) -> String {
        match self.path.split_last() {
            Some((name, map)) => format!("put `{name}: {}` under {}", self.typed_value(), map.join(".")),
            None => format!("give `{}`", self.in_short()),
        }
    }

    /// The field with its value, or the whole flag.
    pub fn in_short(&self) -> String {
        format!("{}{}{}", self.field, if self.path.is_empty() { "=" } else { ": " }, self.value)
    }

    /// A JSON merge patch of the manifest or, for flags, a map of settings.
    pub fn patch(edits: &[&Self]) -> Value {
        let mut patch = json!({});
        for edit in edits {
            let path = if edit.path.is_empty() { edit.setting.as_slice() } else { &edit.path };
            *path.iter().fold(&mut patch, |object, step| &mut object[*step]) = edit.typed_value();
        }
        patch
    }
}
