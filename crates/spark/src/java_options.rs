//! The options that Spark refuses to pass to a JVM. It says so only once the driver runs.

use firesteel_objects::Findings;

use crate::conf::Conf;
use crate::version::SparkVersion;

pub fn check(conf: &Conf, version: &SparkVersion, findings: &mut Findings) {
    let executors_defaults = version.is_at_least(4, 2).then_some("spark.executor.defaultJavaOptions");
    let of_executors = ["spark.executor.extraJavaOptions"].into_iter().chain(executors_defaults).flat_map(|key| {
        [(key, "-Xmx", "set the executors' memory"), (key, "-Dspark", "put Spark's settings in sparkConf")]
    });
    // The launcher looks for these letters anywhere in the driver's options.
    for (key, option, way_out) in
        of_executors.chain([("spark.driver.extraJavaOptions", "Xmx", "set the driver's memory")])
    {
        if conf.get(key).is_some_and(|options| options.contains(option)) {
            findings.error(key, format!("has {option}, which Spark refuses; {way_out} instead"));
        }
    }
}
