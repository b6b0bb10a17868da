//! The flags by which an administrator gives every job a user and conf folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use firesteel_api::SiteConf;
use firesteel_objects::Findings;
use firesteel_spark::driver::is_shipped_conf_file;
use firesteel_storage::read_properties;

use crate::files::conf_folder::text_files;

/// A ConfigMap holds 1 MiB, and a job's own settings share one with Spark's folder.
const MAX_FOLDER_BYTES: usize = 768 << 10;

#[derive(clap::Args)]
pub struct SiteOptions {
    /// A Spark conf folder for all jobs. Its spark-defaults.conf sets their defaults, and each driver gets its other
    /// files [default: the operator's SPARK_CONF_DIR]
    #[arg(long, value_name = "FOLDER")]
    spark_conf_dir: Option<PathBuf>,
    /// A Hadoop conf folder for jobs that have none of their own [default: the operator's HADOOP_CONF_DIR]
    #[arg(long, value_name = "FOLDER")]
    hadoop_conf_dir: Option<PathBuf>,
    /// The SPARK_USER for drivers whose job sets no proxy user [default: the operator's SPARK_USER, else spark]
    #[arg(long, value_name = "NAME")]
    spark_user: Option<String>,
}

impl SiteOptions {
    /// Fills in unset flags from the environment variables that spark-submit and the other operators read.
    pub fn inherit_environment(&mut self) {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let folder = |name: &str| variable(name).map(PathBuf::from).filter(|folder| folder.is_dir());
        self.spark_conf_dir = self.spark_conf_dir.take().or_else(|| folder("SPARK_CONF_DIR"));
        self.hadoop_conf_dir = self.hadoop_conf_dir.take().or_else(|| folder("HADOOP_CONF_DIR"));
        self.spark_user = self.spark_user.take().or_else(|| variable("SPARK_USER"));
    }

    /// Reads the conf folders, and returns their contents with any warnings.
    pub fn read(&self) -> Result<(SiteConf, Vec<String>)> {
        let (mut site, mut of_files, mut warnings) = (SiteConf::default(), Findings::default(), Vec::new());
        site.user = self.spark_user.clone().filter(|user| !user.is_empty()).unwrap_or(site.user);
        if let Some(folder) = &self.hadoop_conf_dir {
            site.hadoop_files = Some(files_of("--hadoop-conf-dir", folder, |_| true, &mut of_files)?);
        }
        if let Some(folder) = &self.spark_conf_dir {
            site.spark_files = files_of("--spark-conf-dir", folder, is_shipped_conf_file, &mut of_files)?;
            let (path, mut findings) = (folder.join("spark-defaults.conf"), Findings::default());
            if path.exists() {
                site.set_defaults(read_properties(&path)?, &mut findings);
            }
            ensure!(!findings.has_errors(), "{}: {}", path.display(), findings.error_summary());
            warnings.extend(findings.iter().map(|finding| format!("{}: {finding}", path.display())));
        }
        warnings.extend(of_files.iter().map(ToString::to_string));
        Ok((site, warnings))
    }
}

/// Reads a conf folder. What a ConfigMap cannot hold is caught here, or the API server would refuse it for every job.
fn files_of(
    flag: &str,
    folder: &Path,
    is_wanted: fn(&str) -> bool,
    findings: &mut Findings,
) -> Result<BTreeMap<String, String>> {
    let shown = folder.display();
    ensure!(folder.read_dir().is_ok(), "{flag}: {shown} is not a folder that can be read");
    let mut files = text_files(folder, is_wanted, findings);
    files.retain(|name, _| {
        let is_key = !name.starts_with("..") && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        if !is_key {
            findings.warn(format!("{shown}/{name}"), "is left out, since a ConfigMap cannot hold a file of that name");
        }
        is_key
    });
    let bytes: usize = files.iter().map(|(name, content)| name.len() + content.len()).sum();
    ensure!(bytes <= MAX_FOLDER_BYTES, "{flag}: the files of {shown} exceed the limit of 768 KiB; take some out");
    Ok(files)
}
