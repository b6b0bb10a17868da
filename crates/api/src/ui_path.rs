//! Spark's UI under a path. The UI serves only its own paths, and answers any other with a redirect that leads back to
//! it. So whatever stands in front must strip the prefix.

use firesteel_objects::finding::quoted;
use firesteel_spark::Conf;
use serde_json::{Value, json};

pub const BASE_KEY: &str = "spark.ui.proxyBase";
/// The first segments of the UI's own paths, which need no stripping.
const OWN_PATHS: [&str; 14] = [
    "jobs",
    "stages",
    "storage",
    "environment",
    "executors",
    "logs",
    "static",
    "api",
    "metrics",
    "SQL",
    "StreamingQuery",
    "streaming",
    "connect",
    "sqlserver",
];
/// An Ingress has no field for stripping, so each controller has an annotation. Its name has one of these words.
const STRIPPING_WORDS: [&str; 6] = ["rewrite", "strip", "middlewares", "transforms", "backend-path-prefix", "snippet"];

/// The port on which the driver serves the UI.
pub fn port(conf: &Conf) -> i32 {
    conf.get("spark.ui.port").and_then(|port| port.trim().parse().ok()).unwrap_or(4040)
}

/// Makes the UI write `path` before its links and its redirects.
pub fn serve_under(path: &str, conf: &mut Conf) {
    conf.set_if_missing(BASE_KEY, path);
    conf.set_if_missing("spark.ui.proxyRedirectUri", "/");
}

/// Whether the UI has no page at `path`. The first segment ends where a controller's wildcard or expression begins.
pub fn is_prefix(path: &str) -> bool {
    let first = path.trim_start_matches('/').split(['/', '(', '*', '?']).next().unwrap_or_default();
    !first.trim_matches('.').is_empty() && !OWN_PATHS.contains(&first)
}

/// An Ingress with no class is assumed to be for nginx, as Kubeflow's operator assumes of every Ingress.
pub fn is_nginx(class: Option<&str>) -> bool {
    class.is_none_or(|class| class.contains("nginx"))
}

/// Whether an Ingress with annotations of these names may strip a prefix.
pub fn may_strip<'a>(class: Option<&str>, annotations: impl Iterator<Item = &'a String>) -> bool {
    let mut heeded = annotations.filter(|name| is_nginx(class) || !name.starts_with("nginx."));
    heeded.any(|name| STRIPPING_WORDS.iter().any(|word| name.contains(word)))
}

/// The warning for a `front`, such as "the Ingress", that passes the prefix on.
pub fn loop_warning(front: &str, path: &str, remedy: &str) -> String {
    format!("{front} does not strip {}, so Spark's UI will redirect in a loop; {remedy}", quoted(path))
}

/// An HTTPRoute's rule that leads `path` to the root of a Service. An empty `path` is the root.
pub fn route_rule(path: &str, service: &str, port: &Value) -> Value {
    let mut rule = json!({
        "matches": [{"path": {"type": "PathPrefix", "value": if path.is_empty() { "/" } else { path }}}],
        "backendRefs": [{"group": "", "kind": "Service", "name": service, "port": port}],
    });
    if !path.is_empty() {
        let rewrite = json!({"path": {"type": "ReplacePrefixMatch", "replacePrefixMatch": "/"}});
        rule["filters"] = json!([{"type": "URLRewrite", "urlRewrite": rewrite}]);
    }
    rule
}
