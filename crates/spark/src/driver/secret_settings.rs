//! Settings whose values come from Secrets.
//!
//! The kubelet fills them into variables, and a script in the pod adds those to a properties file in memory. They are
//! never arguments, which Spark's own entry point traces into the log.

use std::collections::BTreeMap;

use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use firesteel_objects::limits;
use regex_lite::RegexBuilder;
use serde_json::{Value, json};

use super::conf_map;
use super::draft::Draft;
use super::secret_refusals::{self, DRIVER_VARIABLES, EXECUTOR_VARIABLES};
use crate::script;
use crate::secret_reference::{self, Piece, Reference};

/// The name of the init container, and of the volume that it writes to.
pub const NAME: &str = "firesteel-secrets";
pub const FOLDER: &str = "/opt/spark/secret-conf";
/// The script adds the Secrets' values to these patterns.
const PATTERN_KEYS: [&str; 3] =
    ["spark.redaction.regex", "spark.redaction.string.regex", "spark.sql.redaction.string.regex"];
const PATTERN_BYTES: usize = 64 << 10;

/// The settings that refer to Secrets, each in pieces.
#[derive(Default)]
pub struct SecretSettings<'a>(BTreeMap<&'a str, Vec<Piece<'a>>>);

impl<'a> SecretSettings<'a> {
    /// Takes them out of the driver's properties.
    pub fn take(draft: &mut Draft<'a>) -> Self {
        let (conf, mut settings) = (draft.conf(), BTreeMap::new());
        for (key, value) in conf.iter().filter(|(_, value)| value.contains(secret_reference::START)) {
            // Spark trims the values that it reads from a file.
            let pieces = match secret_reference::pieces(value.trim_matches([' ', '\t'])) {
                Ok(pieces) => pieces,
                Err(problem) => {
                    draft.error(key, problem);
                    continue;
                }
            };
            if secret_reference::references(value).next().is_none() {
                draft.properties.set(key, join(&pieces, str::to_owned, |_| String::new()));
                continue;
            }
            draft.properties.remove(key);
            let whole = Reference::whole(value).filter(|_| !secret_refusals::is_shown_variable(key));
            match (whole, key.strip_prefix(EXECUTOR_VARIABLES)) {
                (Some(Reference { name, key }), Some(variable)) => {
                    let own = format!("spark.kubernetes.executor.secretKeyRef.{variable}");
                    draft.properties.set(own, format!("{name}:{key}"));
                }
                (Some(_), None) if key.starts_with(DRIVER_VARIABLES) => {}
                _ => match secret_refusals::refusal(key, conf) {
                    Some(problem) => draft.error(key, problem),
                    None => drop(settings.insert(key, pieces)),
                },
            }
        }
        let has_secrets = !settings.is_empty() || secret_refusals::driver_variables(conf).next().is_some();
        if has_secrets { Self(settings).checked(draft) } else { Self::default() }
    }

    fn checked(self, draft: &mut Draft<'a>) -> Self {
        for key in secret_refusals::expanding(draft.conf(), self.0.keys().copied()) {
            if let Some(problem) = secret_refusals::refusal(key, draft.conf()) {
                draft.error(
                    key,
                    format!("takes in a setting or a variable that has a Secret's value, but it {problem}"),
                );
            }
        }
        if let Some((key, _)) = self.references().nth(limits::POD_LIST_ITEMS) {
            let limit = limits::POD_LIST_ITEMS;
            draft.error(key, format!("is past the limit of {limit} references to Secrets; mount some as files"));
            return Self::default();
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn references(&self) -> impl Iterator<Item = (&'a str, Reference<'a>)> {
        self.0.iter().flat_map(|(key, pieces)| {
            pieces.iter().filter_map(move |piece| match piece {
                Piece::Secret(reference) => Some((*key, *reference)),
                Piece::Text(_) => None,
            })
        })
    }

    /// The script's variables. `escape` keeps the kubelet from expanding the text around the references.
    fn variables(&self, draft: &Draft, escape: impl Fn(&str) -> String) -> Vec<Value> {
        let (mut names, mut variables) = (BTreeMap::new(), Vec::new());
        for (_, reference) in self.references() {
            let name = format!("FIRESTEEL_SECRET_{}", names.len());
            names.entry(reference).or_insert_with(|| {
                variables.push(reference.variable(&name));
                name
            });
        }
        for (index, (key, pieces)) in self.0.iter().enumerate() {
            let value = join(pieces, &escape, |it| format!("$({})", names.get(&it).map_or("", String::as_str)));
            variables.push(json!({"name": format!("FIRESTEEL_SETTING_{index}"), "value": format!("{key}={value}")}));
        }
        // Java's error for a bad pattern quotes all of it, so values are added only to one that is known to be good.
        let is_good = |pattern: &str| {
            pattern.len() <= PATTERN_BYTES
                && !["(?P", "(?R", "${", "**", "+*", "?*"].iter().any(|syntax| pattern.contains(syntax))
                && RegexBuilder::new(pattern).size_limit(PATTERN_BYTES).build().is_ok()
        };
        let good = Vec::from_iter(PATTERN_KEYS.into_iter().filter(|key| draft.conf().get(key).is_some_and(is_good)));
        variables
            .extend((!good.is_empty()).then(|| json!({"name": "FIRESTEEL_GOOD_PATTERNS", "value": good.join(" ")})));
        variables
    }

    /// Gives a driver the init container that writes its properties file.
    pub fn add_init_container(&self, draft: &mut Draft) {
        if self.is_empty() {
            return;
        }
        let [given, complete] = [conf_map::MOUNT_PATH, FOLDER].map(|it| format!("{it}/{}", conf_map::PROPERTIES_FILE));
        let mut arguments = draft.container.get_mut("args").and_then(Value::as_array_mut).into_iter().flatten();
        arguments.find(|argument| **argument == *given).into_iter().for_each(|file| *file = complete.as_str().into());
        add_folder(draft);
        let mut container = json::into_object(json!({
            "name": NAME,
            "command": ["bash", "-c", script::secret_settings("\"$@\""), NAME],
            "args": [FOLDER, given],
            "env": self.variables(draft, |text| text.replace('$', "$$")),
            "volumeMounts": [
                {"name": conf_map::VOLUME, "mountPath": conf_map::MOUNT_PATH},
                {"name": NAME, "mountPath": FOLDER},
            ],
        }));
        follow(&mut container, &draft.container);
        // It comes first, so that no sidecar's requests are added to its own.
        let others = draft.spec.remove("initContainers").unwrap_or_default();
        let containers = [container.into()].into_iter().chain(items(&others).iter().cloned());
        json::set(&mut draft.spec, "initContainers", Value::from_iter(containers));
    }

    /// Gives a server what it needs to write its own properties file, and returns the lines of shell that do so.
    pub fn add_to_server(&self, draft: &mut Draft, escape: impl Fn(&str) -> String) -> String {
        // A driver's variables from Secrets come first, so that the template's own can refer to them.
        let given = draft.container.remove("env").unwrap_or_default();
        let is_new = |name: &str| items(&given).iter().all(|variable| variable["name"] != name);
        let new = secret_refusals::driver_variables(draft.conf()).filter(|(name, _)| is_new(name));
        let variables = new.map(|(name, reference)| reference.variable(name)).chain(items(&given).iter().cloned());
        json::set(&mut draft.container, "env", Value::from_iter(variables));
        if self.is_empty() {
            return String::new();
        }
        let mut variables = self.variables(draft, &escape);
        // The script adds to these, and an argument would override its file.
        for (index, key) in PATTERN_KEYS.into_iter().chain(["spark.driver.extraJavaOptions"]).enumerate() {
            let setting = draft.properties.remove(key).map(|value| escape(&format!("{key}={value}")));
            variables.extend(setting.map(|value| json!({"name": format!("FIRESTEEL_PLAIN_{index}"), "value": value})));
        }
        variables.into_iter().for_each(|variable| json::push(&mut draft.container, "env", variable));
        add_folder(draft);
        // With a properties file, Spark no longer reads its defaults by itself.
        let write = script::secret_settings(&format!("{FOLDER} \"$SPARK_CONF_DIR/spark-defaults.conf\""));
        format!("{write}\nset -- --properties-file {FOLDER}/{} \"$@\"", conf_map::PROPERTIES_FILE)
    }
}

fn join(pieces: &[Piece], text: impl Fn(&str) -> String, secret: impl Fn(Reference) -> String) -> String {
    let piece = |piece: &Piece| match *piece {
        Piece::Text(plain) => text(plain),
        Piece::Secret(reference) => secret(reference),
    };
    pieces.iter().map(piece).collect()
}

fn add_folder(draft: &mut Draft) {
    draft.add_volume(json!({"name": NAME, "emptyDir": {"medium": "Memory"}}), json!({"mountPath": FOLDER}));
    // A value with a space at one end reaches the JVM as an option, which it decodes by the locale.
    let variables = draft.container.get("env").map(items).unwrap_or_default();
    if !variables.iter().any(|variable| matches!(text(&variable["name"]), "LC_ALL" | "LC_CTYPE")) {
        draft.add_env("LC_CTYPE", "C.UTF-8");
    }
}

/// Brings the init container, if the driver has one, in line with later changes to Spark's container.
pub fn follow_spark(pod: &mut Value, spark: &str) {
    let spec = &mut pod["spec"];
    if spec["initContainers"][0]["name"] == NAME
        && let Some(Value::Object(spark)) = items(&spec["containers"]).iter().find(|it| it["name"] == spark).cloned()
    {
        follow(as_object(&mut spec["initContainers"][0]), &spark);
    }
}

/// Makes the init container pass every policy that Spark's passes, and leave the pod's size and QoS class as they are.
fn follow(container: &mut Object, spark: &Object) {
    for field in ["image", "imagePullPolicy", "securityContext"] {
        container.remove(field);
        container.extend(spark.get(field).map(|value| (field.to_owned(), value.clone())));
    }
    let (resources, of_spark) = (object_in(container, "resources"), spark.get("resources").unwrap_or_default());
    for kind in ["requests", "limits"] {
        let amounts = ["cpu", "memory", "ephemeral-storage"].into_iter();
        json::extend(resources, kind, amounts.filter_map(|name| Some((name, of_spark[kind].get(name)?.clone()))));
    }
    // The job's own defaults may have a pattern for redaction, which must be added to and not replaced.
    let list = |field: &str| spark.get(field).map(items).unwrap_or_default();
    let folder = list("env").iter().rfind(|it| it["name"] == "SPARK_CONF_DIR").map_or("", |it| text(&it["value"]));
    let mount = list("volumeMounts").iter().find(|it| it["mountPath"] == folder && folder != conf_map::MOUNT_PATH);
    if let Some(mount) = mount.filter(|_| list("args").contains(&"--load-spark-defaults".into())) {
        json::push(container, "volumeMounts", mount.clone());
        let files = [
            format!("{folder}/spark-defaults.conf"),
            format!("{}/{}", conf_map::MOUNT_PATH, conf_map::PROPERTIES_FILE),
        ];
        json::set(container, "args", json!([FOLDER, files[0], files[1]]));
    }
}
