//! Spark's precedence: flags, then `--conf`, then properties files, then the environment.

use std::collections::BTreeMap;

use firesteel_objects::finding::quoted;
use firesteel_objects::{Finding, Findings};

use super::flags::{Flags, describe};
use crate::conf::{Conf, list_items};
use crate::driver::{Language, PYTHON_RUNNER, R_RUNNER};
use crate::version::Rules;
use crate::{size, uri};

pub const PATH_LIST_KEYS: [&str; 4] = ["spark.jars", "spark.files", "spark.archives", "spark.submit.pyFiles"];

const FROM_ENVIRONMENT: [(&str, &str); 6] = [
    ("MASTER", "spark.master"),
    ("SPARK_REMOTE", "spark.remote"),
    ("DEPLOY_MODE", "spark.submit.deployMode"),
    ("SPARK_DRIVER_MEMORY", "spark.driver.memory"),
    ("SPARK_EXECUTOR_MEMORY", "spark.executor.memory"),
    ("SPARK_EXECUTOR_CORES", "spark.executor.cores"),
];
const FORMER_KEYS: [(&str, &str); 2] =
    [("spark.yarn.keytab", "spark.kerberos.keytab"), ("spark.yarn.principal", "spark.kerberos.principal")];

/// Parsed properties files. An earlier file wins over a later one.
pub type PropertiesFiles = Vec<BTreeMap<String, String>>;

pub fn settings(
    flags: &Flags,
    files: &PropertiesFiles,
    environment: &BTreeMap<String, String>,
    findings: &mut Findings,
) -> Conf {
    // Spark trims what it reads from a file, except for line ends.
    let is_padding = |c: char| c <= ' ' && !matches!(c, '\r' | '\n');
    let from_files = files.iter().flatten().map(|(key, value)| (key.as_str(), value.trim_matches(is_padding)));
    let mut conf = flags.named.clone();
    for (key, value) in flags.conf.iter().chain(from_files) {
        if key.starts_with("spark.") {
            conf.set_if_missing(key, value);
        } else {
            findings.warn(quoted(key), "is ignored, since Spark's settings start with `spark.`");
        }
    }
    for (former, key) in FORMER_KEYS {
        if let Some(value) = conf.get(former).map(str::to_owned) {
            conf.set_if_missing(key, value);
        }
    }
    for (variable, key) in FROM_ENVIRONMENT {
        if let Some(value) = environment.get(variable) {
            conf.set_if_missing(key, value);
        }
    }
    conf
}

/// The API server that `spark.master` names.
pub fn api_server_url(conf: &Conf) -> Result<String, Finding> {
    const EXAMPLE: &str = "such as k8s://https://127.0.0.1:6443";
    let refuse = |message: String| Err(Finding::error(describe("spark.master"), message));
    if conf.contains("spark.remote") {
        let message = "Spark Connect clients are not supported; unset it, or use Spark's own spark-submit";
        return Err(Finding::error(describe("spark.remote"), message));
    }
    let Some(master) = conf.get("spark.master") else {
        return refuse(format!("is required; give the address of a Kubernetes cluster, {EXAMPLE}"));
    };
    let Some(address) = master.strip_prefix("k8s://") else {
        let way_out = format!("give a k8s:// address {EXAMPLE}, or use Spark's own spark-submit");
        return refuse(format!("{} is not Kubernetes; {way_out}", quoted(master)));
    };
    match address.split_once("://") {
        None => Ok(format!("https://{address}")),
        Some(("https" | "http", _)) => Ok(address.to_owned()),
        Some(_) => refuse(format!("{} must use https or http, {EXAMPLE}", quoted(master))),
    }
}

/// What a command line asks to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Application {
    pub language: Language,
    pub main_resource: String,
    pub main_class: Option<String>,
}

/// Checks a submission as `spark-submit` does, and completes its settings.
pub fn application(
    flags: &Flags,
    conf: &mut Conf,
    rules: Rules,
    working_directory: &str,
    findings: &mut Findings,
) -> Option<Application> {
    check(flags, conf, rules, findings);
    let Some(given) = flags.main_resource.as_deref() else {
        findings.error("main resource", "is missing; name a jar, a Python file or an R file after the options");
        return None;
    };
    if matches!(given, "spark-shell" | "pyspark-shell" | "sparkr-shell") {
        findings.error(given, "a shell runs in client mode only; use Spark's own launcher");
    }
    let main_resource = uri::resolve(given, working_directory);
    let (language, main_class) = match given.rsplit_once('.') {
        Some((_, "py")) => (Language::Python, Some(PYTHON_RUNNER.to_owned())),
        Some((_, "R" | "r")) => (Language::R, Some(R_RUNNER.to_owned())),
        _ => (Language::Jvm, flags.main_class.clone()),
    };
    conf.set_if_missing("spark.app.name", flags.main_class.as_deref().unwrap_or(uri::file_name(&main_resource)));
    conf.set_if_missing("spark.submit.pyFiles", "");
    if language == Language::Jvm {
        conf.set_if_missing("spark.jars", "");
    }
    if conf.remove("spark.driver.host").is_some() {
        findings.warn("spark.driver.host", "is ignored, since the driver's address comes from its Service");
    }
    for key in PATH_LIST_KEYS {
        let listed = list_items(conf.get(key).unwrap_or_default()).map(|item| uri::resolve(item, working_directory));
        let is_main_jar = key == "spark.jars" && language == Language::Jvm && given != uri::NO_RESOURCE;
        let locations: Vec<_> = listed.chain(is_main_jar.then(|| main_resource.clone())).collect();
        if conf.contains(key) || !locations.is_empty() {
            conf.set(key, locations.join(","));
        }
    }
    Some(Application { language, main_resource, main_class })
}

fn check(flags: &Flags, conf: &mut Conf, rules: Rules, findings: &mut Findings) {
    match api_server_url(conf) {
        Ok(url) => conf.set("spark.master", format!("k8s://{url}")),
        Err(finding) => findings.add(finding),
    }
    if conf.get("spark.submit.deployMode") != Some("cluster") {
        let message = "must be cluster: client mode runs the driver here, in a JVM; pass --deploy-mode cluster";
        findings.error(describe("spark.submit.deployMode"), message);
    }
    check_sizes(flags, conf, rules, findings);
    if flags.proxy_user.is_some() && conf.contains("spark.kerberos.principal") {
        findings.error("--proxy-user", "cannot be combined with --principal; keep one");
    }
    let total_cores = flags.total_executor_cores.as_ref().map(|_| "--total-executor-cores");
    for flag in flags.ignored.iter().map(String::as_str).chain(total_cores) {
        findings.warn(flag, "has no effect on Kubernetes");
    }
}

/// Checks the amounts of memory, cores and executors.
pub fn check_sizes(flags: &Flags, conf: &Conf, rules: Rules, findings: &mut Findings) {
    for key in ["spark.driver.memory", "spark.executor.memory"] {
        match conf.get(key).map(|text| size::parse_under(rules, text, 1)) {
            Some(Err(problem)) => findings.error(describe(key), problem),
            Some(Ok(0)) => findings.error(describe(key), "must be above zero"),
            _ => {}
        }
    }
    let is_dynamic = conf.is_true("spark.dynamicAllocation.enabled");
    let counts = [
        ("spark.driver.cores", conf.get("spark.driver.cores")),
        ("spark.executor.cores", conf.get("spark.executor.cores")),
        ("spark.executor.instances", conf.get("spark.executor.instances").filter(|_| !is_dynamic)),
        ("spark.cores.max", flags.total_executor_cores.as_deref().or(conf.get("spark.cores.max"))),
    ];
    for (key, text) in counts {
        if let Some(text) = text.filter(|text| !text.parse::<i32>().is_ok_and(|count| count > 0)) {
            findings.error(describe(key), format!("{} is not a whole number above zero", quoted(text)));
        }
    }
}
