//! The Services, Ingresses and routes that lead to a driver.

use firesteel_lifecycle::Need;
use firesteel_objects::json::{self, Object, as_object, items, text};
use firesteel_objects::{Findings, limits, shape};
use k8s_openapi::api::core::v1::ServiceSpec;
use k8s_openapi::api::networking::v1::IngressSpec;
use serde_json::{Value, json};

use super::spec::Spec;
use crate::apache::common::check_metadata;
use crate::launch::{Companion, too_many_companions};
use crate::schema::Whole;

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
        Self { front, service_metadata, service_spec, metadata, spec }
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
        let backends = json!([{"group": "", "kind": "Service", "name": name, "port": port}]);
        Some(match self.front {
            Front::Ingress => json!({"http": {"paths": [{
                "path": "/",
                "pathType": "ImplementationSpecific",
                "backend": {"service": {"name": name, "port": {"number": port}}},
            }]}}),
            Front::HttpRoute => {
                json!({"matches": [{"path": {"type": "PathPrefix", "value": "/"}}], "backendRefs": backends})
            }
            Front::GrpcRoute => json!({"backendRefs": backends}),
        })
    }
}
