//! The Services, Ingresses and routes that lead to a driver.

use firesteel_lifecycle::Need;
use firesteel_objects::json::{self, Object, as_object, items, text};
use firesteel_objects::{Findings, limits, shape};
use firesteel_spark::Conf;
use k8s_openapi::api::core::v1::ServiceSpec;
use k8s_openapi::api::networking::v1::IngressSpec;
use serde_json::{Value, json};

use super::spec::Spec;
use crate::apache::common::check_metadata;
use crate::launch::{Companion, too_many_companions};
use crate::schema::Whole;
use crate::ui_path;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Front {
    Ingress,
    HttpRoute,
    GrpcRoute,
}

/// One entry of `driverServiceIngressList`, `driverHttpRouteList` or `driverGrpcRouteList`.
pub struct Exposure {
    front: Front,
    service_metadata: Value,
    service_spec: Value,
    metadata: Value,
    spec: Value,
    /// The path of the field that holds `spec`.
    field: String,
}

/// Takes the entries out of the spec, reporting what is wrong with them.
pub fn take_all(spec: &mut Spec, findings: &mut Findings) -> Vec<Exposure> {
    let mut all = Vec::new();
    for (index, entry) in spec.driver_service_ingress_list.take().into_iter().flatten().enumerate() {
        let parts = [entry.service_metadata, entry.service_spec, entry.ingress_metadata, entry.ingress_spec];
        all.push(Exposure::checked(Front::Ingress, index, parts, findings));
    }
    for (index, entry) in spec.driver_http_route_list.take().into_iter().flatten().enumerate() {
        let parts = [entry.service_metadata, entry.service_spec, entry.http_route_metadata, entry.http_route_spec];
        all.push(Exposure::checked(Front::HttpRoute, index, parts, findings));
    }
    for (index, entry) in spec.driver_grpc_route_list.take().into_iter().flatten().enumerate() {
        let parts = [entry.service_metadata, entry.service_spec, entry.grpc_route_metadata, entry.grpc_route_spec];
        all.push(Exposure::checked(Front::GrpcRoute, index, parts, findings));
    }
    all
}

impl Exposure {
    fn checked(front: Front, index: usize, parts: [Option<Whole>; 4], findings: &mut Findings) -> Self {
        let (list, stem) = match front {
            Front::Ingress => ("driverServiceIngressList", "ingress"),
            Front::HttpRoute => ("driverHttpRouteList", "httpRoute"),
            Front::GrpcRoute => ("driverGrpcRouteList", "grpcRoute"),
        };
        if 2 * index >= limits::COMPANIONS {
            findings.error(format!("spec.{list}"), too_many_companions());
        }
        let field = |name: &str| format!("spec.{list}[{index}].{name}");
        let [mut service_metadata, mut service_spec, mut metadata, mut spec] =
            parts.map(|part| part.map_or_else(|| json!({}), |whole| whole.0));
        for (metadata, field) in
            [(&mut service_metadata, field("serviceMetadata")), (&mut metadata, field(&format!("{stem}Metadata")))]
        {
            if check_metadata(metadata, &field, findings).name.unwrap_or_default().is_empty() {
                findings.error(format!("{field}.name"), "is required");
            }
        }
        shape::read::<ServiceSpec>(&mut service_spec, &field("serviceSpec"), findings);
        if front == Front::Ingress {
            shape::read::<IngressSpec>(&mut spec, &field("ingressSpec"), findings);
        } else if items(&spec["parentRefs"]).is_empty() {
            findings
                .error(field(&format!("{stem}Spec.parentRefs")), "is required; name the Gateway that serves the route");
        }
        Self { front, service_metadata, service_spec, metadata, spec, field: field(&format!("{stem}Spec")) }
    }

    /// Makes a route with no rules strip the path that the job serves its UI under, and warns of a rule that leads to
    /// the UI with a path that nothing strips.
    pub fn fit_to_ui(&mut self, conf: &mut Conf, findings: &mut Findings) {
        let ui_port = Value::from(ui_path::port(conf));
        let ports = items(&self.service_spec["ports"]);
        let is_ui = |port: &&Value| {
            let target = port.get("targetPort").unwrap_or(&port["port"]);
            *target == ui_port || *target == "spark-ui"
        };
        // A Service with a selector of its own need not lead to this driver.
        let is_drivers = self.service_spec["selector"].as_object().is_none_or(Object::is_empty);
        let Some(port) = ports.iter().find(is_ui).filter(|_| is_drivers) else { return };
        let base = conf.get(ui_path::BASE_KEY).unwrap_or_default().trim().trim_end_matches('/').to_owned();
        let has_default_rule = items(&self.spec["rules"]).is_empty() && ports.first() == Some(port);
        let warning = match self.front {
            Front::HttpRoute if has_default_rule && base.starts_with('/') => {
                let rule = ui_path::route_rule(&base, text(&self.service_metadata["name"]), &port["port"]);
                json::push(as_object(&mut self.spec), "rules", rule);
                return ui_path::serve_under(&base, conf);
            }
            Front::HttpRoute => self.unstripped_in_route(port).map(|path| {
                let remedy = "add a URLRewrite filter, or leave the rules out and set spark.ui.proxyBase";
                ui_path::loop_warning("the route", path, remedy)
            }),
            Front::Ingress => self.unstripped_in_ingress(port, has_default_rule.then_some(&base)).map(|path| {
                let remedy = "add your controller's annotation for that, or use driverHttpRouteList";
                ui_path::loop_warning("the Ingress", path, remedy)
            }),
            Front::GrpcRoute => None,
        };
        warning.into_iter().for_each(|warning| findings.warn(format!("{}.rules", self.field), warning));
    }

    fn unstripped_in_route(&self, port: &Value) -> Option<&str> {
        let is_ui =
            |backend: &&Value| backend["name"] == self.service_metadata["name"] && backend["port"] == port["port"];
        let may_strip = |filter: &Value| filter["urlRewrite"]["path"].is_object() || filter["type"] == "ExtensionRef";
        let unstripped = items(&self.spec["rules"]).iter().filter(|rule| {
            let backend = items(&rule["backendRefs"]).iter().find(is_ui);
            backend
                .is_some_and(|backend| !items(&rule["filters"]).iter().chain(items(&backend["filters"])).any(may_strip))
        });
        let mut paths = unstripped.flat_map(|rule| items(&rule["matches"])).map(|one| text(&one["path"]["value"]));
        paths.find(|path| ui_path::is_prefix(path))
    }

    /// `base` is the path of the UI's links, if the default rule leads to the UI.
    fn unstripped_in_ingress<'a>(&'a self, port: &Value, base: Option<&'a str>) -> Option<&'a str> {
        let annotations = &self.metadata["annotations"];
        let class = self.spec["ingressClassName"].as_str().or(annotations["kubernetes.io/ingress.class"].as_str());
        if ui_path::may_strip(class, annotations.as_object().into_iter().flat_map(Object::keys)) {
            return None;
        }
        let is_ui = |route: &&Value| {
            let (service, wanted) = (&route["backend"]["service"], &route["backend"]["service"]["port"]);
            let is_its_port =
                wanted["number"] == port["port"] || (wanted["name"].is_string() && wanted["name"] == port["name"]);
            service["name"] == self.service_metadata["name"] && is_its_port
        };
        let routes = items(&self.spec["rules"]).iter().flat_map(|rule| items(&rule["http"]["paths"]));
        routes.filter(is_ui).map(|route| text(&route["path"])).chain(base).find(|path| ui_path::is_prefix(path))
    }

    pub fn companions(mut self, driver_labels: &Value) -> impl Iterator<Item = Companion> {
        if self.service_spec["selector"].as_object().is_none_or(Object::is_empty) {
            json::set(as_object(&mut self.service_spec), "selector", driver_labels.clone());
        }
        if let Some(rule) = self.default_rule().filter(|_| items(&self.spec["rules"]).is_empty()) {
            json::push(as_object(&mut self.spec), "rules", rule);
        }
        let (api_version, kind) = match self.front {
            Front::Ingress => ("networking.k8s.io/v1", "Ingress"),
            Front::HttpRoute => ("gateway.networking.k8s.io/v1", "HTTPRoute"),
            Front::GrpcRoute => ("gateway.networking.k8s.io/v1", "GRPCRoute"),
        };
        let (metadata, spec) = (self.service_metadata, self.service_spec);
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec});
        let front = json!({"apiVersion": api_version, "kind": kind, "metadata": self.metadata, "spec": self.spec});
        [service, front].into_iter().filter_map(|object| Companion::new(object, Need::Optional))
    }

    fn default_rule(&self) -> Option<Value> {
        let (name, port) = (text(&self.service_metadata["name"]), self.service_spec["ports"][0].get("port")?);
        Some(match self.front {
            Front::Ingress => json!({"http": {"paths": [{
                "path": "/",
                "pathType": "ImplementationSpecific",
                "backend": {"service": {"name": name, "port": {"number": port}}},
            }]}}),
            Front::HttpRoute => ui_path::route_rule("", name, port),
            Front::GrpcRoute => json!({"backendRefs": [{"group": "", "kind": "Service", "name": name, "port": port}]}),
        })
    }
}
