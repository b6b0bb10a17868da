//! Reads the file of profiles. Whatever is not understood is an error, since a slip would lift a limit unnoticed.

use std::collections::BTreeMap;

use firesteel_lifecycle::Policy;
use firesteel_objects::finding::{closest, quoted};
use firesteel_objects::text::decode_text;
use firesteel_objects::validation::{self, Place, Problem, Step};
use firesteel_objects::{Findings, Selector, names, quantity, shape, yaml};
use firesteel_spark::conf::Reader;
use firesteel_spark::{Conf, SparkVersion, driver, memory};
use serde::Deserialize;
use serde_json::{Value, json};

use super::conf::ROLES;
use super::maxima::is_in_bytes;
use super::{Entry, Maxima, Maximum, NAMESPACE_PLACEHOLDER, Profile, Profiles, Spot, covers};
use crate::site_conf::OWN_TO_EACH_JOB;
use crate::{annotations, memory_amount};

/// A ConfigMap holds no more than this.
pub const MAX_BYTES: usize = 1 << 20;
/// Each profile is compared with those before it.
const MOST_PROFILES: usize = 1000;
const MOST_NAMESPACES: usize = 5000;
const ERRORS_SHOWN: usize = 10;
/// The annotations that can be defaults, without their prefix.
const DEFAULTABLE: [&str; 6] =
    ["disruption-retries", "max-memory", "memory-retries", "run-deadline", "sidecar-grace-period", "start-deadline"];
/// A default annotation is stored in a status message, which has little room.
const ANNOTATION_BYTES: usize = 10;
/// The operator and Spark find a job's pods by the labels that start with these.
const OWN_LABELS: [&str; 8] = [
    "spark.operator/",
    "sparkoperator.k8s.io/",
    annotations::PREFIX,
    "spark-role",
    "spark-app-",
    "spark-exec-",
    "spark-version",
    "kueue.x-k8s.io/",
];
/// These settings carry a job's own code or pod template.
const NOT_TO_ENFORCE: [&str; 8] = [
    "spark.jars",
    "spark.files",
    "spark.archives",
    "spark.submit.pyFiles",
    driver::DRIVER_TEMPLATE_KEY,
    driver::EXECUTOR_TEMPLATE_KEY,
    "spark.kubernetes.driver.podTemplateContainerName",
    "spark.kubernetes.executor.podTemplateContainerName",
];

type Texts = BTreeMap<String, String>;

#[derive(Deserialize)]
struct File {
    profiles: Option<Vec<Given>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Given {
    name: String,
    namespaces: Vec<String>,
    namespace_selector: Option<String>,
    defaults: Defaults,
    enforced: Enforced,
    maxima: GivenMaxima,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Defaults {
    spark_conf: Texts,
    annotations: Texts,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Enforced {
    spark_conf: Texts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GivenMaxima {
    pod: Texts,
    job: Texts,
}

impl Profiles {
    /// The error is one line, which names each field that is wrong and shows no line of the file.
    pub fn parse(content: &[u8]) -> Result<Self, String> {
        if content.len() > MAX_BYTES {
            return Err(
                "is larger than the limit of 1 MiB; select namespaces by label, or share parts by anchors".into()
            );
        }
        let (text, findings) = (decode_text(content)?, &mut Findings::default());
        let mut document = match <[Value; 1]>::try_from(yaml::settings::<Value>(&text)?) {
            Ok([document @ Value::Object(_)]) => document,
            Err(several) if several.len() > 1 => return Err("has several documents; list all profiles in one".into()),
            _ => return Err("has no key `profiles`; for no profiles, write `profiles: []`".into()),
        };
        check_scalars(&mut document, "", findings);
        if shape::read::<File>(&mut document, "", findings).is_some_and(|file| file.profiles.is_none()) {
            findings.error("profiles", "is required; for no profiles, write `profiles: []`");
        }
        summarize(findings)?;
        // The second reading takes each value as it is written, so that 022 does not become 18, nor 1.10 become 1.1.
        let given = yaml::settings::<File>(&text)?.pop().and_then(|file| file.profiles).unwrap_or_default();
        if given.len() > MOST_PROFILES || given.iter().map(|one| one.namespaces.len()).sum::<usize>() > MOST_NAMESPACES
        {
            let limits = format!("{MOST_PROFILES} profiles or {MOST_NAMESPACES} namespaces");
            return Err(format!("has more than the limit of {limits}; select namespaces by label"));
        }
        let mut profiles = Self::default();
        for (index, given) in given.into_iter().enumerate() {
            let field = format!("profiles[{index}]");
            let entry = given.read(&field, findings);
            profiles.check_place(&entry, &field, findings);
            profiles.0.push(entry);
        }
        summarize(findings).map(|()| profiles)
    }

    /// Reports a profile that those before it keep from applying as it is written.
    fn check_place(&self, entry: &Entry, field: &str, findings: &mut Findings) {
        if self.0.iter().any(|earlier| earlier.profile.name == entry.profile.name) {
            findings.error(format!("{field}.name"), "is that of an earlier profile; choose another");
        }
        let patterns = entry.namespaces.iter().map(|pattern| (pattern.as_str(), "namespaces"));
        for (pattern, key) in patterns.chain(entry.selector.as_ref().map(|_| ("*", "namespaceSelector"))) {
            let takes_it = |earlier: &&Entry| earlier.namespaces.iter().any(|wider| covers(wider, pattern));
            if let Some(earlier) = self.0.iter().find(takes_it) {
                let problem = format!("never applies, since {} comes first", earlier.profile.title());
                let subject = if key == "namespaces" { quoted(pattern) } else { "it".to_owned() };
                findings.error(format!("{field}.{key}"), format!("{subject} {problem}; put this profile before it"));
            }
        }
    }
}

fn summarize(findings: &Findings) -> Result<(), String> {
    let mut shown = Vec::from_iter(findings.iter().take(ERRORS_SHOWN).map(ToString::to_string));
    shown.extend(findings.iter().nth(ERRORS_SHOWN).map(|_| "and more".to_owned()));
    if shown.is_empty() { Ok(()) } else { Err(shown.join("; ")) }
}

/// Makes text of numbers and booleans, and reports each key with no value, which is how a file that is cut off ends.
fn check_scalars(value: &mut Value, field: &str, findings: &mut Findings) {
    let mut check = |step, value: &mut Value| check_scalars(value, &Place::below(field, &[step]), findings);
    match value {
        Value::Object(entries) => entries.iter_mut().for_each(|(key, value)| check(Step::Key(key), value)),
        Value::Array(items) => items.iter_mut().enumerate().for_each(|(index, item)| check(Step::Index(index), item)),
        Value::Bool(_) | Value::Number(_) => *value = value.to_string().into(),
        Value::Null => findings.error(field, "has no value; give it one, or remove it"),
        Value::String(_) => {}
    }
}

impl Given {
    fn read(self, field: &str, findings: &mut Findings) -> Entry {
        if self.name.is_empty() || !names::is_label_value(&self.name) {
            findings.error(format!("{field}.name"), "must be 1 to 63 letters, digits, dashes, dots and underscores");
        }
        for pattern in self.namespaces.iter().filter(|pattern| !is_pattern(pattern)) {
            let way_out = "write a namespace's name, the start of names followed by *, or \"*\" for all";
            findings.error(format!("{field}.namespaces"), format!("{} matches nothing; {way_out}", quoted(pattern)));
        }
        if self.namespaces.is_empty() && self.namespace_selector.is_none() {
            findings.error(field, "applies to nothing; set namespaceSelector, or namespaces, with \"*\" for all");
        }
        let selector = self.namespace_selector.and_then(|text| {
            let empty = || "is empty; for all namespaces, write namespaces: [\"*\"]".to_owned();
            let parsed = text.parse::<Selector>().and_then(|it| if it.is_empty() { Err(empty()) } else { Ok(it) });
            parsed.map_err(|problem| findings.error(format!("{field}.namespaceSelector"), problem)).ok()
        });
        let enforced_field = format!("{field}.enforced.sparkConf");
        for key in self.enforced.spark_conf.keys() {
            let mut refuse = |problem: &str| findings.error(format!("{enforced_field}[{}]", quoted(key)), problem);
            if NOT_TO_ENFORCE.contains(&key.as_str()) {
                refuse("cannot be enforced, since it carries each job's own files; make it a default");
            } else if self.defaults.spark_conf.contains_key(key) {
                refuse("is a default too; keep one");
            }
        }
        let profile = Profile {
            name: self.name,
            defaults: conf(self.defaults.spark_conf, &format!("{field}.defaults.sparkConf"), findings),
            annotations: default_annotations(self.defaults.annotations, field, findings),
            enforced: conf(self.enforced.spark_conf, &enforced_field, findings),
            maxima: self.maxima.read(&format!("{field}.maxima"), findings),
        };
        Entry { namespaces: self.namespaces, selector, profile }
    }
}

fn is_pattern(pattern: &str) -> bool {
    let name = pattern.strip_suffix('*').map_or(pattern.to_owned(), |start| format!("{start}x"));
    names::is_subdomain(&name) && !name.contains('.') && name.len() <= names::LABEL_LENGTH
}

fn conf(entries: Texts, field: &str, findings: &mut Findings) -> Conf {
    let (mut conf, mut by_key) = (Conf::from_iter(entries), Findings::default());
    for (key, value) in conf.iter() {
        let label = key.strip_prefix("spark.kubernetes.").and_then(|setting| setting.split_once(".label."));
        if !key.starts_with("spark.") || key.contains(|c: char| c.is_whitespace() || c == '=') {
            by_key.error(key, "is not a Spark setting, which starts with spark. and has no space or =");
        } else if OWN_TO_EACH_JOB.contains(&key)
            || key == "spark.driver.host"
            || label.is_some_and(|(_, name)| OWN_LABELS.iter().any(|own| name.starts_with(own)))
        {
            by_key.error(key, "is set for each job; remove it");
        } else if misspells_placeholder(key) || misspells_placeholder(value) {
            by_key
                .error(key, format!("has a placeholder that is not filled in; did you mean {NAMESPACE_PLACEHOLDER}?"));
        }
    }
    memory::normalize(&mut conf, &mut by_key);
    check_sizing(&conf, &mut by_key);
    check_names(&conf, &mut by_key);
    by_key.errors().for_each(|it| findings.error(format!("{field}[{}]", quoted(&it.field)), &it.message));
    conf
}

fn misspells_placeholder(text: &str) -> bool {
    let mut names = text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
    names.any(|name| name != "NAMESPACE" && closest(name.trim(), ["NAMESPACE", "$appNamespace"]).is_some())
}

/// Checks the numbers that every job is sized by, since a bad one would fail them all.
fn check_sizing(conf: &Conf, by_key: &mut Findings) {
    let (environment, rules) = (&BTreeMap::new(), SparkVersion::default().rules());
    let mut read = Reader { conf, environment, rules, findings: by_key };
    for (key, value) in conf.iter().filter(|(_, value)| !value.contains("${")) {
        match key.strip_prefix("spark.").and_then(|setting| setting.rsplit_once('.')) {
            Some(("driver" | "executor", "cores" | "instances"))
            | Some(("dynamicAllocation", "initialExecutors" | "minExecutors" | "maxExecutors")) => {
                _ = read.integer(key)
            }
            Some(("dynamicAllocation", "enabled")) => _ = read.flag(key),
            Some(("driver" | "executor" | "kubernetes", "memoryOverheadFactor")) => _ = read.fraction(key),
            Some((scope, "cores")) if scope.starts_with("kubernetes.") && quantity::parse(value).is_none() => {
                read.findings.error(key, "is not an amount of CPU; use a number such as 2, 0.5 or 500m");
            }
            _ => {}
        }
    }
}

/// Checks what becomes a label, a node selector or an account, for the same reason.
fn check_names(conf: &Conf, by_key: &mut Findings) {
    let fill = |text: &str| text.replace(NAMESPACE_PLACEHOLDER, "team");
    for (key, value) in conf.iter().map(|(key, value)| (key, fill(value))).filter(|(_, it)| !it.contains('{')) {
        match ROLES.into_iter().find_map(|role| Spot::of(key, role)) {
            Some(Spot::Label(name) | Spot::NodeSelector(name)) => {
                let labelled = json!({"metadata": {"labels": {fill(name): value}}});
                for violation in validation::of_metadata(&labelled) {
                    if let Problem::Invalid(message) = violation.problem {
                        by_key.error(key, message);
                    }
                }
            }
            Some(Spot::Account) if !names::is_subdomain(&value) => {
                by_key.error(key, "is not an account's name; use lower-case letters, digits, dashes and dots");
            }
            _ => {}
        }
    }
}

fn default_annotations(given: Texts, profile: &str, findings: &mut Findings) -> Texts {
    let mut kept = Texts::new();
    for (key, value) in given {
        let (field, value) = (format!("{profile}.defaults.annotations[{}]", quoted(&key)), value.trim().to_owned());
        let Some(name) = key.strip_prefix(annotations::PREFIX).filter(|name| DEFAULTABLE.contains(name)) else {
            let way_out = match closest(key.rsplit('/').next().unwrap_or_default(), DEFAULTABLE) {
                Some(known) => format!("did you mean {}{known}?", annotations::PREFIX),
                None if key.starts_with(annotations::PREFIX) => format!("only {} can", DEFAULTABLE.join(", ")),
                None => "to annotate pods, put spark.kubernetes.driver.annotation.NAME in sparkConf".to_owned(),
            };
            findings.error(field, format!("cannot be a default; {way_out}"));
            continue;
        };
        let mut of_value = Findings::default();
        annotations::apply(&[(key.clone(), value.clone())], &mut Policy::default(), &mut of_value);
        of_value.iter().for_each(|finding| findings.error(&field, &finding.message));
        if value.len() > ANNOTATION_BYTES {
            let problem = format!("is longer than the limit of {ANNOTATION_BYTES} characters");
            findings
                .error(field, format!("{problem}; write it as {}", if name == "max-memory" { "16g" } else { "1h30m" }));
        }
        kept.insert(name.to_owned(), value);
    }
    kept
}

impl GivenMaxima {
    fn read(mut self, field: &str, findings: &mut Findings) -> Maxima {
        let executors = self.job.remove("executors").and_then(|count| {
            let problem = format!("{} is not a whole number of executors", quoted(&count));
            count.trim().parse().map_err(|_| findings.error(format!("{field}.job.executors"), problem)).ok()
        });
        let [pod, job] = [("pod", self.pod), ("job", self.job)].map(|(scope, given)| {
            let read = given.into_iter().filter_map(|(resource, text)| {
                let field = Place::below(field, &[Step::Key(scope), Step::Key(&resource)]);
                let thousandths = maximum(&resource, &text).map_err(|problem| findings.error(field, problem)).ok()?;
                Some((resource, Maximum { thousandths, text: text.trim().to_owned() }))
            });
            read.collect()
        });
        Maxima { pod, job, executors }
    }
}

fn maximum(resource: &str, text: &str) -> Result<u128, String> {
    let is_device = resource
        .split_once('/')
        .is_some_and(|(domain, name)| names::is_subdomain(domain) && !name.is_empty() && names::is_label_value(name));
    if is_in_bytes(resource) {
        // A bare 32 would be bytes, which nobody means.
        let amount = memory_amount::parse(text).filter(|amount| *amount == 0 || *amount >= 1000 << 20);
        amount.ok_or_else(|| format!("{} is not an amount of memory; use one such as 32g or 1.5Ti", quoted(text)))
    } else if resource == "cpu" || is_device {
        let is_plain = text.trim().trim_end_matches('m').parse::<f64>().is_ok();
        let amount = quantity::parse(text).filter(|_| is_plain);
        amount.ok_or_else(|| format!("{} is not an amount; use a number such as 8 or 0.5", quoted(text)))
    } else {
        Err(match closest(resource, ["cpu", "cores", "memory", "ephemeral-storage", "executors"]) {
            Some("executors") if resource == "executors" => "is a maximum of a job; move it there".to_owned(),
            Some(known) => format!("unknown resource; did you mean {}?", if known == "cores" { "cpu" } else { known }),
            None => {
                "unknown resource; use cpu, memory, ephemeral-storage or a device such as nvidia.com/gpu".to_owned()
            }
        })
    }
}
