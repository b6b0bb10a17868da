//! Where a case meets one of the differences that `docs/reference/spark-submit.md` lists.

use serde_json::{Value, json};

use crate::case::Case;

/// Spark 4.2 and later open each jar of an R job to look for R packages, and crash on one that is
/// not on the submitter's disk.
pub fn only_spark_refuses(case: &Case) -> bool {
    let is_r = case.input.main.as_ref().is_some_and(|main| main[0].ends_with(".R"));
    let has_remote_jars =
        case.input.conf.get("spark.jars").and_then(Option::as_ref).is_some_and(|jars| jars.contains("://"));
    is_r && has_remote_jars && case.version >= "4.2"
}

/// Spark 3.5 reads `defaultMode: 0440` in a template as decimal, unlike later releases and kubectl.
pub fn with_octal_modes(case: &Case, mut sparks: Value) -> Value {
    let volumes = sparks.pointer_mut("/objects/pods/0/spec/volumes").and_then(Value::as_array_mut);
    let modes = volumes.into_iter().flatten().filter_map(|volume| volume.pointer_mut("/secret/defaultMode"));
    modes.filter(|mode| case.version.starts_with("3.") && **mode == 440).for_each(|mode| *mode = json!(0o440));
    sparks
}
