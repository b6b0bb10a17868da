//! The settings and the fields of either API that name a job's files.

use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{items, text};
use firesteel_spark::command_line::describe;
use firesteel_spark::conf::list_items;
use firesteel_spark::driver::PYTHON_RUNNER;
use firesteel_spark::{Conf, SparkVersion};
use serde_json::Value;

use super::{Purpose, Relocate};
use crate::convert::Dialect;

/// Each list's purpose, its setting, and its field in Kubeflow's `deps`.
const LISTS: [(Purpose, &str, &str); 4] = [
    (Purpose::Module, "spark.submit.pyFiles", "pyFiles"),
    (Purpose::File, "spark.files", "files"),
    (Purpose::Jar, "spark.jars", "jars"),
    (Purpose::Archive, "spark.archives", "archives"),
];

/// Relocates the files that a command line's settings name.
pub fn relocate_lists(conf: &mut Conf, relocate: Relocate, findings: &mut Findings) {
    for (purpose, key, _) in LISTS {
        let Some(list) = conf.remove(key) else { continue };
        match relocate(purpose, &list) {
            Ok(locations) => conf.add_to_list(key, locations.iter().map(String::as_str)),
            Err(problem) => findings.error(describe(key), problem),
        }
    }
}

/// Relocates the files that an application's manifest names. A field of the wrong type is left for validation.
pub fn relocate(manifest: &mut Value, relocate: Relocate, findings: &mut Findings) {
    let dialect = Dialect::of(manifest);
    let Some(spec) = manifest.get_mut("spec") else { return };
    let mut moved = |field: &str, purpose, list: &str| {
        relocate(purpose, list).map_err(|problem| findings.error(format!("spec.{field}"), problem)).unwrap_or_default()
    };
    if dialect == Dialect::Kubeflow {
        if let Some(Value::String(main)) = spec.get_mut("mainApplicationFile").filter(|main| *main != "") {
            *main = moved("mainApplicationFile", Purpose::Main, main).concat();
        }
        for (purpose, _, name) in LISTS {
            let list = spec.pointer_mut(&format!("/deps/{name}"));
            if let Some(list) = list.filter(|list| list.as_array().is_some_and(|all| all.iter().all(Value::is_string)))
            {
                let field = format!("deps.{name}");
                *list = items(list).iter().flat_map(|item| moved(&field, purpose, text(item))).collect();
            }
        }
    } else {
        let main_field = apache_main_field(spec);
        let fields = [
            ("pyFiles", Purpose::Module),
            ("sparkRFiles", Purpose::File),
            ("files", Purpose::File),
            ("jars", Purpose::Jar),
        ];
        for (field, purpose) in fields {
            let Some(Value::String(list)) = spec.get_mut(field) else { continue };
            let purposes = (main_field == Some(field)).then_some(Purpose::Main).into_iter();
            let each = list_items(list).zip(purposes.chain(std::iter::repeat(purpose)));
            *list = Vec::from_iter(each.flat_map(|(item, purpose)| moved(field, purpose, item))).join(",");
        }
    }
    for (purpose, key, _) in LISTS {
        if let Some(Value::String(list)) = spec.pointer_mut(&format!("/sparkConf/{key}")) {
            *list = moved(&format!("sparkConf[{}]", quoted(key)), purpose, list).join(",");
        }
    }
}

/// The list whose first item is the main file.
fn apache_main_field(spec: &Value) -> Option<&'static str> {
    let mut candidates =
        ["jars", "pyFiles", "sparkRFiles"].into_iter().skip((spec["mainClass"] == PYTHON_RUNNER).into());
    candidates.find(|field| list_items(text(&spec[field])).next().is_some())
}

pub fn spark_version(manifest: &Value) -> SparkVersion {
    let spec = &manifest["spec"];
    SparkVersion::new(spec["sparkVersion"].as_str().unwrap_or(text(&spec["runtimeVersions"]["sparkVersion"])))
}

/// The settings that an application's manifest gives to Spark and to Hadoop.
pub fn settings(manifest: &Value) -> Conf {
    let entries = [("sparkConf", ""), ("hadoopConf", "spark.hadoop.")].into_iter().flat_map(|(field, prefix)| {
        let entries = manifest["spec"][field].as_object().into_iter().flatten();
        entries.filter_map(move |(key, value)| Some((format!("{prefix}{key}"), value.as_str()?)))
    });
    entries.collect()
}
