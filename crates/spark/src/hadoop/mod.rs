//! Hadoop's settings as Spark's submitter sees them.

mod secrets;
mod site;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::BTreeMap;

use crate::conf::Conf;
use crate::driver::Host;
use crate::version::Rules;
use site::Site;

/// Texts by name: the files of a folder, or the variables of a process.
type Texts = BTreeMap<String, String>;

/// An old name and its new one are one setting, so a later source overrides either by either.
const RENAMED: [(&str, &str); 2] = [
    ("fs.s3a.server-side-encryption-algorithm", "fs.s3a.encryption.algorithm"),
    ("fs.s3a.server-side-encryption.key", "fs.s3a.encryption.key"),
];

/// `core-site.xml`, overridden by the `spark.hadoop.*` settings, as they are written.
pub fn settings(conf: &Conf, hadoop_conf_files: Option<&Texts>) -> Conf {
    let mut site = Site::default();
    site.load("core-site.xml", hadoop_conf_files.as_slice());
    site.values.iter().chain(conf.under("spark.hadoop.")).collect()
}

/// What Spark's submitter gives to Hadoop's file systems. It holds secrets, so it has no `Debug`.
#[derive(Clone)]
pub struct Settings {
    values: Conf,
    /// Why a file of settings could not be read whole.
    problem: Option<String>,
    pub environment: Texts,
    pub user: String,
    pub rules: Rules,
}

impl Settings {
    /// Each source overrides the ones before it, in the order of Spark's `SparkHadoopUtil`.
    pub fn new(conf: &Conf, host: &Host, rules: Rules) -> Self {
        // Hadoop finds its files on the class path, where Spark's conf folder comes first.
        let folders: Vec<_> = std::iter::once(&host.spark_conf_files).chain(&host.hadoop_conf_files).collect();
        let (mut site, mut hive) = (Site::default(), Site::default());
        site.load("core-site.xml", &folders);
        site.load("hdfs-site.xml", &folders);
        hive.load("hive-site.xml", &folders);
        let mut values = site.values;
        let copied: Conf = copied_variables(&host.environment, rules).collect();
        let others = values.iter().chain(copied.iter()).chain(hive.values.iter()).collect();
        for source in [copied, hive.values, secrets::for_this_machine(conf, &others)] {
            for (_, new) in RENAMED.into_iter().filter(|(old, _)| source.contains(old)) {
                values.remove(new);
            }
            source.iter().for_each(|(key, value)| values.set(key, value));
        }
        Self {
            values,
            problem: site.problem.or(hive.problem),
            environment: host.environment.clone(),
            user: host.user.clone(),
            rules,
        }
    }

    /// Fails if a file could not be read whole, since any setting may then be missing.
    pub fn check(&self) -> Result<(), String> {
        self.problem.clone().map_or(Ok(()), Err)
    }

    /// The value with its `${…}` references filled in, and trimmed.
    pub fn get(&self, key: &str) -> Result<Option<String>, String> {
        let Some(value) = self.values.get(key) else { return Ok(None) };
        let value = variables::substitute(value, &self.values, &self.environment);
        value.map(|value| Some(value.trim().to_owned())).map_err(|problem| format!("{key}: {problem}"))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(|(key, _)| key)
    }

    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// The settings with a bucket's own in place of the general ones, as S3A sees them.
    pub fn for_bucket(&self, bucket: &str) -> Self {
        let mut settings = self.clone();
        for (name, value) in self.values.under(&format!("fs.s3a.bucket.{bucket}.")) {
            if name != "impl" && !name.starts_with("bucket.") {
                settings.values.set(format!("fs.s3a.{name}"), value);
            }
        }
        settings
    }
}

/// Spark copies AWS's variables into the settings, but only if both keys are there.
fn copied_variables(environment: &Texts, rules: Rules) -> impl Iterator<Item = (&str, &str)> {
    let copies = [
        ("fs.s3a.access.key", "AWS_ACCESS_KEY_ID"),
        ("fs.s3a.secret.key", "AWS_SECRET_ACCESS_KEY"),
        ("fs.s3a.session.token", "AWS_SESSION_TOKEN"),
    ];
    let has_keys = copies[..2].iter().all(|(_, name)| environment.contains_key(*name));
    let endpoint = (rules >= Rules::V4_0).then_some(("fs.s3a.endpoint", "AWS_ENDPOINT_URL"));
    let copies = copies.into_iter().chain(endpoint).filter(move |_| has_keys);
    copies.filter_map(|(key, name)| Some((key, environment.get(name)?.as_str())))
}
