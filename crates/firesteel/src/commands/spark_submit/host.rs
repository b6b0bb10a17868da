//! What a submission takes from this machine: variables, conf folders and named files.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use firesteel_objects::Findings;
use firesteel_spark::command_line::{Flags, PATH_LIST_KEYS, PropertiesFiles};
use firesteel_spark::conf::{Reader, list_items};
use firesteel_spark::driver::{FILE_KEYS, Host, is_shipped_conf_file};
use firesteel_spark::{Conf, SparkVersion, hadoop, uri};
use firesteel_storage::{MAX_READ_BYTES, Storage, read_properties};

use crate::files::conf_folder::text_files;

pub type Environment = BTreeMap<String, String>;

pub fn environment() -> Environment {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    variables.collect()
}

fn conf_folder(environment: &Environment) -> Option<PathBuf> {
    let folder = |name: &str| environment.get(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    folder("SPARK_CONF_DIR").or_else(|| Some(folder("SPARK_HOME")?.join("conf")))
}

pub fn properties_files(flags: &Flags, environment: &Environment) -> Result<PropertiesFiles> {
    let wants_defaults = flags.properties_file.is_none() || flags.load_spark_defaults;
    let defaults = conf_folder(environment).map(|folder| folder.join("spark-defaults.conf"));
    let named = flags.extra_properties_files.iter().rev().chain(&flags.properties_file).map(PathBuf::from);
    named.chain(defaults.filter(|path| wants_defaults && path.is_file())).map(|path| read_properties(&path)).collect()
}

/// This machine's user, variables and conf folders.
pub fn machine(environment: Environment, proxy_user: Option<&String>, findings: &mut Findings) -> Host {
    let spark_conf_files = conf_folder(&environment).map(|folder| text_files(&folder, is_shipped_conf_file, findings));
    let spark_conf_files = spark_conf_files.unwrap_or_default();
    if spark_conf_files.contains_key("spark-env.sh") {
        findings.warn("spark-env.sh", "is sent to the driver but not run here; export what the submission needs");
    }
    let hadoop_conf_files =
        environment.get("HADOOP_CONF_DIR").map(|folder| text_files(Path::new(folder), |_| true, findings));
    let user = user(&environment, proxy_user);
    Host { has_no_ticket: false, user, environment, files: BTreeMap::new(), spark_conf_files, hadoop_conf_files }
}

/// The machine, with the files that the settings name.
pub async fn survey(
    flags: &Flags,
    conf: &Conf,
    environment: Environment,
    version: &SparkVersion,
    findings: &mut Findings,
) -> Host {
    let mut host = machine(environment, flags.proxy_user.as_ref(), findings);
    let storage = Storage::new(hadoop::Settings::new(conf, &host, version.rules()));
    for key in FILE_KEYS {
        let location = Reader { conf, environment: &host.environment, rules: version.rules(), findings }.text(key);
        if let Some(location) = location {
            host.files.insert(key.to_owned(), storage.read(&location).await);
        }
    }
    host
}

/// The user that Hadoop takes the job to run as.
fn user(environment: &Environment, proxy_user: Option<&String>) -> String {
    let given = environment.get("SPARK_USER").or(proxy_user).or(environment.get("HADOOP_USER_NAME")).cloned();
    given.or_else(|| whoami::username().ok()).or(environment.get("USER").cloned()).unwrap_or_else(|| "spark".to_owned())
}

/// Expands the glob patterns that name local files. The driver expands the others.
pub fn expand_globs(conf: &mut Conf, findings: &mut Findings) {
    for key in PATH_LIST_KEYS {
        let Some(list) = conf.get(key) else { continue };
        let mut expanded = Vec::new();
        for location in list_items(list) {
            match matching_files(location) {
                Some(files) if files.is_empty() => {
                    findings.warn(key, format!("{location} matches no file, and is left out"))
                }
                Some(files) => expanded.extend(files),
                None => expanded.push(location.to_owned()),
            }
        }
        conf.set(key, expanded.join(","));
    }
}

/// The local files that a glob pattern matches, or `None` if the location is neither a local pattern nor a local
/// folder.
fn matching_files(location: &str) -> Option<Vec<String>> {
    let pattern = uri::submitter_path(location).filter(|path| !Path::new(path).is_file())?;
    let paths =
        glob::glob(&pattern).ok().filter(|_| pattern.contains(['*', '?', '[']) || Path::new(&pattern).is_dir())?;
    let alias = uri::split_fragment(location).1;
    Some(
        paths
            .flatten()
            .filter(|path| path.is_file())
            .map(|path| uri::file_uri(&path.to_string_lossy()) + alias)
            .collect(),
    )
}

/// The class that a jar's manifest names. A remote jar is left for the driver to open.
pub fn main_class(jar: &str, findings: &mut Findings) -> Option<String> {
    if uri::scheme(jar).is_some_and(|scheme| !matches!(scheme, "file" | "local")) {
        return None;
    }
    let class = uri::submitter_path(jar).and_then(|path| {
        let mut archive = zip::ZipArchive::new(std::fs::File::open(path).ok()?).ok()?;
        let mut manifest = String::new();
        archive.by_name("META-INF/MANIFEST.MF").ok()?.take(MAX_READ_BYTES).read_to_string(&mut manifest).ok()?;
        // In a jar's manifest, a long value continues on lines that start with a space.
        let unfolded = manifest.replace("\r\n", "\n").replace("\n ", "");
        unfolded.lines().find_map(|line| line.strip_prefix("Main-Class:")).map(|class| class.trim().to_owned())
    });
    if class.is_none() {
        findings.error("--class", format!("is required, since no Main-Class can be read from {jar}"));
    }
    class
}
