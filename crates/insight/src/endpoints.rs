//! Where a job's lead pod serves its UI and Spark Connect.

use firesteel_api::ui_path::BASE_KEY;
use firesteel_objects::Pod;
use firesteel_objects::json::{items, text};
use firesteel_objects::keys::SERVER_ROLE;
use firesteel_spark::{Conf, properties};
use serde_json::Value;

use crate::ui_prefix::UiPrefix;

const CONF_VOLUME: &str = "spark-conf-volume-driver";
const SERVER_CLASS: &str = "org.apache.spark.sql.connect.service.SparkConnectServer";
const SERVER_PLUGIN: &str = "org.apache.spark.sql.connect.SparkConnectPlugin";
/// Unless it is told otherwise, Spark serves HTTPS this far above the UI's port.
const HTTPS_OFFSET: u16 = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Http,
    Https,
    Connect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub protocol: Protocol,
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoints {
    /// Spark Connect if the pod serves that, and otherwise the UI.
    pub main: Endpoint,
    /// The UI of a Connect server, unless it is off.
    pub side: Option<Endpoint>,
    /// The prefix as the settings give it. The UI's own page knows better, since code can set one too.
    pub prefix: UiPrefix,
    /// A page of the UI that is cheap to draw, however large the job.
    pub light_page: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreachable {
    UiIsOff,
    /// This setting does not name a fixed port.
    PortUnknown(&'static str),
}

/// A driver, a master or a Connect server, with the settings that it was started with.
pub struct LeadSettings<'a> {
    pod: &'a Pod,
    container: &'a Value,
    conf: Conf,
}

/// The name of the ConfigMap that holds a driver's settings.
pub fn conf_map_of(pod: &Value) -> Option<&str> {
    items(&pod["spec"]["volumes"]).iter().find(|volume| volume["name"] == CONF_VOLUME)?["configMap"]["name"].as_str()
}

impl<'a> LeadSettings<'a> {
    /// `json` is the whole of `pod`. The spec lacks the site's settings and may have been edited since the launch, so
    /// it only stands in for a `conf_map` that could not be read.
    pub fn new(pod: &'a Pod, json: &'a Value, conf_map: Option<&Value>, spec: &Value) -> Self {
        let containers = items(&json["spec"]["containers"]);
        let container = containers.iter().find(|one| one["name"] == pod.spark_container()).unwrap_or(&Value::Null);
        let of_file = conf_map.and_then(|map| properties::parse(map["data"]["spark.properties"].as_str()?).ok());
        let of_arguments = Vec::from_iter(values_of("--conf", container).filter_map(|pair| pair.split_once('=')));
        let conf = match of_file {
            Some(entries) => Conf::from_iter(entries),
            None if pod.role() == SERVER_ROLE && !of_arguments.is_empty() => Conf::from_iter(of_arguments),
            None => {
                let entries = spec["sparkConf"].as_object().into_iter().flatten();
                entries.map(|(key, value)| (key, value.as_str().map_or(value.to_string(), str::to_owned))).collect()
            }
        };
        Self { pod, container, conf }
    }

    pub fn endpoints(&self) -> Result<Endpoints, Unreachable> {
        let (main, side) = match self.serves_connect() {
            true => {
                let port = self.port("spark.connect.grpc.binding.port")?.unwrap_or(15002);
                (Endpoint { protocol: Protocol::Connect, port }, self.ui().ok())
            }
            false => (self.ui()?, None),
        };
        let base = self.conf.get(BASE_KEY).or_else(|| self.variable("APPLICATION_WEB_PROXY_BASE"));
        let prefix = UiPrefix::new(base.unwrap_or_default(), self.conf.get("spark.ui.proxyRedirectUri"));
        Ok(Endpoints { main, side, prefix, light_page: if self.is_master() { "/" } else { "/executors/" } })
    }

    fn is_master(&self) -> bool {
        self.pod.role() == "master"
    }

    /// The Apache API has no kind for a Connect server, and runs one as an application.
    fn serves_connect(&self) -> bool {
        let mut plugins = self.conf.get("spark.plugins").into_iter().flat_map(|list| list.split(','));
        self.pod.role() == SERVER_ROLE
            || values_of("--class", self.container).next() == Some(SERVER_CLASS)
            || (!self.is_master() && plugins.any(|plugin| plugin.trim() == SERVER_PLUGIN))
    }

    fn ui(&self) -> Result<Endpoint, Unreachable> {
        let (port, [tls_key, tls_port_key]) = if self.is_master() {
            let of_variable = self.variable("SPARK_MASTER_WEBUI_PORT").and_then(fixed_port);
            let port = self.port("spark.master.ui.port")?.or(of_variable).or(self.declared("web"));
            (port.unwrap_or(8080), ["spark.ssl.standalone.enabled", "spark.ssl.standalone.port"])
        } else if self.conf.get("spark.ui.enabled").is_some_and(|value| value.trim().eq_ignore_ascii_case("false")) {
            return Err(Unreachable::UiIsOff);
        } else {
            // A driver's declared port was made from its final settings.
            let declared = self.declared("spark-ui").filter(|_| self.pod.role() != SERVER_ROLE);
            let port = if declared.is_some() { declared } else { self.port("spark.ui.port")? };
            (port.unwrap_or(4040), ["spark.ssl.ui.enabled", "spark.ssl.ui.port"])
        };
        if !self.conf.is_true(if self.conf.contains(tls_key) { tls_key } else { "spark.ssl.enabled" }) {
            return Ok(Endpoint { protocol: Protocol::Http, port });
        }
        let port = self.port(tls_port_key)?.or(port.checked_add(HTTPS_OFFSET));
        Ok(Endpoint { protocol: Protocol::Https, port: port.ok_or(Unreachable::PortUnknown(tls_port_key))? })
    }

    fn port(&self, key: &'static str) -> Result<Option<u16>, Unreachable> {
        self.conf.get(key).map(|value| fixed_port(value).ok_or(Unreachable::PortUnknown(key))).transpose()
    }

    fn declared(&self, name: &str) -> Option<u16> {
        let port = items(&self.container["ports"]).iter().find(|port| port["name"] == name)?;
        port["containerPort"].as_u64()?.try_into().ok()
    }

    fn variable(&self, name: &str) -> Option<&'a str> {
        items(&self.container["env"]).iter().rfind(|one| one["name"] == name)?["value"].as_str()
    }
}

/// With 0, Spark picks any port, and says which only in its log.
fn fixed_port(value: &str) -> Option<u16> {
    value.trim().parse().ok().filter(|port| *port > 0)
}

fn values_of<'a>(flag: &'a str, container: &'a Value) -> impl Iterator<Item = &'a str> {
    items(&container["args"]).windows(2).filter(move |pair| pair[0] == flag).map(|pair| text(&pair[1]))
}
