//! The settings whose values cannot come from a Secret, since Spark would show them or they shape the pods.

use std::collections::{BTreeMap, BTreeSet};

use crate::conf::Conf;
use crate::secret_reference::Reference;

pub const DRIVER_VARIABLES: &str = "spark.kubernetes.driverEnv.";
pub const EXECUTOR_VARIABLES: &str = "spark.executorEnv.";

const IN_PODS: &str = "Spark would copy it into a pod's spec";
const IN_LOG: &str = "Spark would show it in its log and its UI";
const AS_OWN: &str = "have the job's code read a setting or a variable of its own";
const AS_FILE: &str = "mount the Secret, and have the job read the file";
const WRITTEN_OUT: &str = "write the value out";

/// Why this setting cannot have a Secret's value, and what to do instead.
pub fn refusal(key: &str, conf: &Conf) -> Option<String> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| key.starts_with(prefix));
    let is_port = key.ends_with(".port") || key.starts_with("spark.port.");
    // Executors are not told the passwords of the UI's keys, but they need those for RPC before they can ask.
    let is_for_rpc = key.starts_with("spark.ssl.rpc.") || conf.is_true("spark.ssl.rpc.enabled");
    let is_uis_password = key.contains("Password") && !is_for_rpc;
    let (cause, way_out) = if is_shown_variable(key) {
        ("Java or Spark would show this variable in the log or the UI", AS_OWN)
    } else if starts(&[DRIVER_VARIABLES, EXECUTOR_VARIABLES]) {
        (IN_PODS, "make the reference the whole value, and build the rest around it in the job's code")
    } else if key.ends_with("JavaOptions") && starts(&["spark.driver.", "spark.executor."]) {
        ("Spark would put it on a command line", AS_OWN)
    } else if key == "spark.authenticate.secret" {
        (IN_PODS, "mount the Secret in the driver and the executors, and set spark.authenticate.secret.file")
    } else if starts(&["spark.auth", "spark.rpc", "spark.network"]) || (starts(&["spark.ssl"]) && !is_uis_password) {
        (IN_PODS, AS_FILE)
    } else if is_port {
        (IN_PODS, "write the port out, or give the setting a name that does not end in .port")
    } else if starts(&["spark.kubernetes.", "spark.driver.", "spark.executor.", "spark.memory.offHeap."])
        || starts(&["spark.dynamicAllocation.", "spark.streaming.dynamicAllocation.", "spark.decommission."])
        || starts(&["spark.pyspark.", "spark.local.dir", "spark.ui.enabled", "spark.ui.proxy"])
    {
        ("the pods are built from it", WRITTEN_OUT)
    } else if starts(&["spark.jars"]) {
        (IN_LOG, "mount a Secret with Ivy's settings and credentials, and name it in spark.jars.ivySettings")
    } else if starts(&["spark.app.", "spark.submit.", "spark.kerberos.", "spark.redaction.", "spark.sql.redaction."])
        || ["spark.master", "spark.files", "spark.archives", "spark.eventLog.dir", "spark.checkpoint.dir"]
            .contains(&key)
        || ["spark.sql.warehouse.dir", "spark.hadoop.fs.defaultFS"].contains(&key)
    {
        (IN_LOG, "write it out, and give any credentials in settings of their own")
    } else if !key.starts_with("spark.") {
        ("Spark ignores a setting whose name does not start with spark.", "rename it")
    } else if !key.bytes().all(|byte| byte.is_ascii_graphic() && !b"=\\$".contains(&byte)) {
        ("its name has a space, an =, a $, a backslash or a character beyond ASCII", "rename it")
    } else {
        return None;
    };
    Some(format!("cannot come from a Secret, since {cause}; {way_out}"))
}

/// The driver's variables that come from Secrets.
pub fn driver_variables(conf: &Conf) -> impl Iterator<Item = (&str, Reference<'_>)> {
    conf.under(DRIVER_VARIABLES).filter_map(|(name, value)| Some((name, Reference::whole(value)?)))
}

/// Whether the setting gives a variable with Java's options, or one of the details that the UI has of an executor.
pub fn is_shown_variable(key: &str) -> bool {
    key.strip_prefix(DRIVER_VARIABLES).or(key.strip_prefix(EXECUTOR_VARIABLES)).is_some_and(|name| {
        ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "SPARK_SUBMIT_OPTS"].contains(&name)
            || ["SPARK_JAVA_OPT_", "SPARK_LOG_URL_", "SPARK_EXECUTOR_ATTRIBUTE_"].iter().any(|it| name.starts_with(it))
    })
}

/// The settings into which Spark would expand a Secret's value, directly or through others. They name one of
/// `secret_keys`, as in `${spark.key}`, or a driver's variable that has such a value, as in `${env:NAME}`.
pub fn expanding<'a>(conf: &'a Conf, secret_keys: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (key, value) in conf.iter() {
        for (name, _) in value.split("${").skip(1).filter_map(|rest| rest.split_once('}')) {
            users.entry(name.strip_prefix("system:").unwrap_or(name)).or_default().push(key);
        }
    }
    let (mut found, mut next) = (BTreeSet::new(), Vec::from_iter(secret_keys));
    for (name, _) in driver_variables(conf) {
        next.extend(users.get_key_value(&*format!("env:{name}")).map(|(source, _)| *source));
    }
    while let Some(key) = next.pop() {
        next.extend(users.remove(key).into_iter().flatten().filter(|user| found.insert(*user)));
    }
    found
}
