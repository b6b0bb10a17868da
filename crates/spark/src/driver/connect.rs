//! A Spark Connect server: a pod that runs a driver in client mode.

use std::collections::BTreeSet;
use std::path::Path;

use firesteel_objects::Findings;
use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use serde_json::{Value, json};

use super::draft::Draft;
use super::secret_settings::SecretSettings;
use super::{
    DEFAULT_CONTAINER, EXECUTOR_TEMPLATE_KEY, POD_NAME_KEY, Submission, conf_map, dependencies, hadoop, resources,
    templates,
};
use crate::script;

/// The server's ports, each with its name, default number and application protocol.
pub const PORTS: [(&str, u16, &str); 4] = [
    ("driver-rpc", 7078, "tcp"),
    ("blockmanager", 7079, "tcp"),
    ("web-ui", 4040, "http"),
    (SERVER_PORT, 15002, "grpc"),
];
const SERVER_PORT: &str = "spark-connect-server";
const TEMPLATE_FOLDER: &str = "/tmp/spark";
const TEMPLATE_FILE: &str = "executor-pod-template.yaml";

const BRACKET_IPV6: &str = "case $POD_IP in *:*) host=[$POD_IP] ;; *) host=$POD_IP ;; esac";
/// The settings follow as separate arguments, so that no shell interprets them.
const START: &str = r#""$SPARK_HOME/sbin/start-connect-server.sh" --conf "spark.driver.host=$host" "$@""#;

pub struct Server {
    pub pod: Value,
    pub config_map: Value,
    /// Where the server listens, in the order of [`PORTS`].
    pub ports: [i32; 4],
}

/// Builds the server. The setting [`POD_NAME_KEY`] names its pod, and the identity's `conf_map_name` its ConfigMap.
pub fn build(submission: &Submission, image: &str, findings: &mut Findings) -> Server {
    let requests = requests(submission, findings);
    let mut draft = Draft::new(submission, findings);
    templates::start_from(&mut draft, submission.driver_template.clone(), "driver");
    json::set(&mut draft.metadata, "name", submission.conf.get(POD_NAME_KEY));
    if draft.container.get("name").is_none_or(|name| name == "") {
        json::set(&mut draft.container, "name", DEFAULT_CONTAINER);
    }
    json::set(&mut draft.container, "image", image);
    fill_in_resources(&mut draft.container, &requests);

    let keys =
        ["spark.driver.port", "spark.driver.blockManager.port", "spark.ui.port", "spark.connect.grpc.binding.port"];
    let ports: [i32; 4] = std::array::from_fn(|index| draft.read.integer(keys[index]).unwrap_or(PORTS[index].1.into()));
    keys.iter().zip(ports).take(2).for_each(|(key, port)| draft.properties.set(*key, port.to_string()));
    draft.properties.set("spark.driver.bindAddress", "0.0.0.0");
    dependencies::give_ivy_a_home(&mut draft);
    let mut config_map = ship_executor_template(&mut draft);
    ship_conf_folders(&mut draft, object_in(as_object(&mut config_map), "data"));
    set_command(&mut draft);
    let probe = json!({"tcpSocket": {"port": ports[3]}, "periodSeconds": 10, "failureThreshold": 3});
    let startup =
        json!({"tcpSocket": {"port": ports[3]}, "periodSeconds": 10, "failureThreshold": 30, "initialDelaySeconds": 5});
    draft.container.entry("startupProbe").or_insert(startup);
    draft.container.entry("readinessProbe").or_insert(probe);
    let mut pod = draft.finish().pod;
    pod["spec"]["containers"].as_array_mut().into_iter().for_each(|containers| containers.rotate_right(1));
    Server { pod, config_map, ports }
}

/// The CPU and memory that Spark would request for such a driver. Each is left out unless the conf sets it.
fn requests(submission: &Submission, findings: &mut Findings) -> Vec<(&'static str, Value)> {
    let mut draft = Draft::new(submission, findings);
    resources::configure(&mut draft, "driver");
    let requested = Value::from(draft.container)["resources"]["requests"].take();
    let settings = [("cpu", "spark.driver.cores"), ("memory", "spark.driver.memory")];
    let given = settings.into_iter().filter(|(_, key)| submission.conf.contains(key));
    given.map(|(name, _)| (name, requested[name].clone())).collect()
}

/// Adds each of `requests` for which the template gives no request or limit of its own.
fn fill_in_resources(container: &mut Object, requests: &[(&str, Value)]) {
    for (name, amount) in requests {
        let resources = object_in(container, "resources");
        if resources.values().all(|amounts| amounts.get(name).is_none()) {
            json::extend(resources, "requests", [(name, amount.clone())]);
            json::extend(resources, "limits", (*name == "memory").then(|| (name, amount.clone())));
        }
    }
}

fn ship_executor_template(draft: &mut Draft) -> Value {
    let name = &draft.submission.identity.conf_map_name;
    let template = draft.submission.executor_template.clone();
    if template.is_some() {
        draft.properties.set(EXECUTOR_TEMPLATE_KEY, format!("{TEMPLATE_FOLDER}/{TEMPLATE_FILE}"));
    }
    let mount =
        json!({"mountPath": format!("{TEMPLATE_FOLDER}/{TEMPLATE_FILE}"), "subPath": TEMPLATE_FILE, "readOnly": true});
    draft.add_volume(json!({"name": "spark-conf", "configMap": {"name": name}}), mount);
    let file = templates::as_pod_file(template.unwrap_or_default());
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {TEMPLATE_FILE: file}})
}

/// Mounts Spark's and Hadoop's conf folders from the server's one ConfigMap. A folder that the pod template already
/// provides is skipped.
fn ship_conf_folders(draft: &mut Draft, data: &mut Object) {
    let (host, name) = (&draft.submission.host, &draft.submission.identity.conf_map_name);
    for (tool, variable, path, files) in [
        ("spark", "SPARK_CONF_DIR", conf_map::MOUNT_PATH, Some(&host.spark_conf_files)),
        ("hadoop", "HADOOP_CONF_DIR", hadoop::MOUNT_PATH, host.hadoop_conf_files.as_ref()),
    ] {
        let listed = |list: &str| draft.container.get(list).map(items).unwrap_or_default();
        let is_provided = listed("env").iter().any(|one| one["name"] == variable)
            || listed("volumeMounts").iter().any(|one| Path::new(text(&one["mountPath"])).starts_with(path));
        let Some(files) = files.filter(|files| !files.is_empty() && !is_provided) else { continue };
        data.extend(files.iter().map(|(file, content)| (format!("{tool}.{file}"), content.as_str().into())));
        let items = Vec::from_iter(files.keys().map(|file| json!({"key": format!("{tool}.{file}"), "path": file})));
        let volume = json!({"name": format!("{tool}-conf-folder"), "configMap": {"name": name, "items": items}});
        draft.add_volume(volume, json!({"mountPath": path}));
        draft.add_env(variable, path);
    }
}

fn set_command(draft: &mut Draft) {
    let pod_ip = json!({"fieldRef": {"apiVersion": "v1", "fieldPath": "status.podIP"}});
    json::push(&mut draft.container, "env", json!({"name": "POD_IP", "valueFrom": pod_ip}));
    draft.add_env("SPARK_NO_DAEMONIZE", "true");
    let variables = draft.container.get("env").map(items).unwrap_or_default();
    let variables = BTreeSet::from_iter(variables.iter().map(|one| text(&one["name"]).to_owned()));
    let may_have_any = draft.container.contains_key("envFrom");
    let is_defined = |name: &str| may_have_any || variables.contains(name);
    let secrets = SecretSettings::take(draft).add_to_server(draft, |text| escaped(text, is_defined));
    let prelude = format!("{BRACKET_IPV6}\n{secrets}");
    let settings = draft
        .properties
        .iter()
        .flat_map(|(key, value)| ["--conf".to_owned(), escaped(&format!("{key}={value}"), is_defined)]);
    let arguments: Vec<_> =
        [script::server(&prelude, START), "connect-server".to_owned()].into_iter().chain(settings).collect();
    let has_locale = draft.container.get("env").is_some_and(|all| items(all).iter().any(|one| one["name"] == "LC_ALL"));
    if !has_locale && !arguments.iter().all(|argument| argument.is_ascii()) {
        draft.add_env("LC_ALL", "C.UTF-8");
    }
    json::set(&mut draft.container, "command", json!(["bash", "-c"]));
    json::set(&mut draft.container, "args", arguments);
}

/// Doubles each `$`, since Kubernetes reads `$$` as one. A `$(NAME)` of a defined variable is left for Kubernetes to
/// expand.
fn escaped(text: &str, is_defined: impl Fn(&str) -> bool) -> String {
    let mut pieces = text.split('$');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| {
        let name = piece.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        done + if name.is_some_and(|(name, _)| is_defined(name)) { "$" } else { "$$" } + piece
    })
}
