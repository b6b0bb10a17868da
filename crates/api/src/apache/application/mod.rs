//! SparkApplication.

mod exposure;
mod policy;
pub(crate) mod portable;
mod prepare;
mod spec;
mod submission;

use firesteel_lifecycle::Form;

use super::Kind;
use crate::resource;
use crate::schema::structural;

pub static APPLICATION: Kind = Kind {
    resource: resource("spark.apache.org/v1", "SparkApplication", "sparkapplications"),
    form: Form::Driven,
    short_name: "sparkapp",
    description: "A Spark job, run in cluster mode and followed to its end.",
    job_label: "spark.operator/spark-app-name",
    finalizer: "sparkapplications.spark.apache.org/finalizer",
    spec_schema: structural::<spec::Spec>,
    policy: policy::read_live,
    prepare: prepare::launch,
};
