//! The Spark and Hadoop configuration that an administrator gives to every job, as a submitter's machine would.

use std::collections::BTreeMap;

use firesteel_objects::Findings;
use firesteel_spark::driver::{self, Host};
use firesteel_spark::{Conf, memory};

/// These settings cannot be defaults: the operator chooses them, or they would give all jobs the same name.
pub(crate) const OWN_TO_EACH_JOB: [&str; 7] = [
    "spark.master",
    "spark.submit.deployMode",
    "spark.app.name",
    "spark.app.id",
    driver::NAMESPACE_KEY,
    driver::POD_NAME_KEY,
    "spark.kubernetes.executor.podNamePrefix",
];

#[derive(Clone)]
pub struct SiteConf {
    /// The default Spark settings. A job's own settings override them.
    pub defaults: Conf,
    pub user: String,
    pub spark_files: BTreeMap<String, String>,
    pub hadoop_files: Option<BTreeMap<String, String>>,
}

impl Default for SiteConf {
    fn default() -> Self {
        Self { defaults: Conf::default(), user: "spark".to_owned(), spark_files: BTreeMap::new(), hadoop_files: None }
    }
}

impl SiteConf {
    /// Takes the entries of `spark-defaults.conf`. Their warnings are reported here once, and not for each job.
    pub fn set_defaults(&mut self, entries: BTreeMap<String, String>, findings: &mut Findings) {
        for (key, value) in entries {
            if !key.starts_with("spark.") {
                findings.warn(key, "is ignored, since it is not a Spark setting");
            } else if OWN_TO_EACH_JOB.contains(&key.as_str()) {
                findings.warn(key, "is ignored, since it is set for each job");
            } else {
                self.defaults.set(key, value.trim());
            }
        }
        memory::normalize(&mut self.defaults, findings);
    }

    /// The submitter's environment for one job. A job that brings its own Hadoop configuration gets none of ours.
    pub(crate) fn host(&self, conf: &Conf, has_hadoop_conf: bool) -> Host {
        let has_hadoop_conf = has_hadoop_conf || conf.contains(driver::HADOOP_CONFIG_MAP_KEY);
        Host {
            user: self.user.clone(),
            spark_conf_files: self.spark_files.clone(),
            hadoop_conf_files: self.hadoop_files.clone().filter(|_| !has_hadoop_conf),
            ..Host::default()
        }
    }
}
