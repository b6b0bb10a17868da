//! Converts a `spark-submit` command line into a manifest.

use firesteel_objects::finding::quoted;
use firesteel_objects::{Findings, json, names, yaml};
use firesteel_spark::command_line::{Action, Flags, PATH_LIST_KEYS};
use firesteel_spark::conf::list_items;
use firesteel_spark::driver::{self, Language, Submission};
use firesteel_spark::{Conf, SparkVersion, uri};
use serde_json::{Value, json};

use super::{Converted, Dialect, Portable, fields, write};

/// The prefixes of the settings that only configure `spark-submit` itself, whose work the operator takes over.
const OF_THE_SUBMITTER: [&str; 4] = [
    "spark.kubernetes.authenticate.submission.",
    "spark.kubernetes.submission.",
    "spark.kubernetes.context",
    "spark.kubernetes.file.upload.path",
];

pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<String, String>;

/// Converts a command line. `conf` holds every setting from the flags and their properties files.
pub fn command(
    flags: &Flags,
    mut conf: Conf,
    version: Option<&str>,
    read_template: ReadFile,
    to: Dialect,
    mut findings: Findings,
) -> Converted {
    let namespace = conf.remove(driver::NAMESPACE_KEY);
    let Some(portable) = portable(flags, conf, version, read_template, &mut findings) else {
        return Converted { objects: Vec::new(), findings };
    };
    let (conf, main) = (&portable.submission.conf, flags.main_resource.as_deref().unwrap_or_default());
    let listed = PATH_LIST_KEYS.into_iter().flat_map(|key| list_items(conf.get(key).unwrap_or_default()));
    for location in listed.chain([main]).filter(|location| uri::submitter_path(location).is_some()) {
        let message =
            "is not uploaded, and now means a path in the driver's container; put it in the image or on storage";
        findings.warn(quoted(location), message);
    }
    let stem = uri::file_name(main).split('.').next().unwrap_or_default();
    let class = flags.main_class.as_deref().and_then(|class| class.rsplit('.').next());
    let name = names::slug(conf.get("spark.app.name").or(class).unwrap_or(stem)).trim_matches('-').to_owned();
    let metadata = fields(json!({"name": names::subdomain(&name), "namespace": namespace}));
    write(portable, json::into_object(metadata), to, findings)
}

/// The job that a command line asks for, if it names something to run.
pub(super) fn portable(
    flags: &Flags,
    mut conf: Conf,
    version: Option<&str>,
    read_template: ReadFile,
    findings: &mut Findings,
) -> Option<Portable> {
    let Some(main) = flags.main_resource.as_deref().filter(|_| flags.action == Action::Submit) else {
        findings.error("main resource", "is missing; name a jar, a Python file or an R file after the options");
        return None;
    };
    drop_submitter_settings(flags, &mut conf, findings);
    let language = match main.rsplit_once('.') {
        Some((_, "py")) => Language::Python,
        Some((_, "R" | "r")) => Language::R,
        _ => Language::Jvm,
    };
    let [driver_template, executor_template] = [driver::DRIVER_TEMPLATE_KEY, driver::EXECUTOR_TEMPLATE_KEY]
        .map(|key| inline_template(key, &mut conf, read_template, findings));
    let submission = Submission {
        version: spark_version(version, &conf, findings),
        main_resource: Some(main.to_owned()).filter(|main| main != uri::NO_RESOURCE),
        main_class: flags.main_class.clone().filter(|_| language == Language::Jvm),
        arguments: flags.arguments.clone(),
        proxy_user: flags.proxy_user.clone(),
        language,
        conf,
        driver_template,
        executor_template,
        ..Submission::default()
    };
    Some(Portable { submission, ..Portable::default() })
}

fn drop_submitter_settings(flags: &Flags, conf: &mut Conf, findings: &mut Findings) {
    if let Some(master) = conf.remove("spark.master").filter(|master| !master.starts_with("k8s://")) {
        findings
            .warn("--master", format!("{} is left out; the job runs where its manifest is applied", quoted(&master)));
    }
    if conf.remove("spark.submit.deployMode").is_some_and(|mode| mode != "cluster") {
        findings.warn("--deploy-mode", "is left out; the driver runs in a pod of its own");
    }
    let is_submitters = |key: &str| OF_THE_SUBMITTER.iter().any(|prefix| key.starts_with(prefix));
    for (key, _) in conf.iter().filter(|(key, _)| is_submitters(key)) {
        findings.warn(key, "is left out, since only spark-submit reads it");
    }
    conf.retain(|key| !is_submitters(key));
    let total_cores = flags.total_executor_cores.as_ref().map(|_| "--total-executor-cores");
    for flag in flags.ignored.iter().map(String::as_str).chain(total_cores) {
        findings.warn(flag, "is left out, since it has no effect on Kubernetes");
    }
}

fn spark_version(given: Option<&str>, conf: &Conf, findings: &mut Findings) -> SparkVersion {
    let image = conf.get("spark.kubernetes.driver.container.image").or(conf.get("spark.kubernetes.container.image"));
    let tag =
        image.and_then(|image| image.split('@').next()?.rsplit_once(':')).map(|(_, tag)| tag.trim_start_matches('v'));
    let is_release = |text: &&str| {
        text.starts_with(['2', '3', '4']) && text.split('.').filter_map(|it| it.parse::<u8>().ok()).count() == 3
    };
    let known = given.or(tag.and_then(|tag| tag.split('-').next()).filter(is_release));
    let version = known.map(SparkVersion::new).unwrap_or_default();
    if known.is_none() {
        findings.warn(
            "--spark-version",
            format!("is not given, and the image's tag does not tell, so it is {}", version.as_str()),
        );
    }
    version
}

fn inline_template(key: &str, conf: &mut Conf, read: ReadFile, findings: &mut Findings) -> Option<Value> {
    let path = uri::submitter_path(conf.get(key)?)?;
    let documents = read(&path).and_then(|text| yaml::template_documents(&text));
    let pod =
        documents.map_err(|problem| findings.warn(key, format!("is not put into the manifest: {path} {problem}")));
    let pod = pod.ok()?.into_iter().next()?;
    conf.remove(key);
    Some(fields(json!({"metadata": pod["metadata"], "spec": pod["spec"]})))
}
