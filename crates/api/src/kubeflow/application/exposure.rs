//! The Services, and the Ingresses or routes, through which people reach a driver.

use std::collections::BTreeMap;

use firesteel_objects::finding::quoted;
use firesteel_objects::keys::ROLE_LABEL;
use firesteel_objects::{Findings, json, names};
use firesteel_spark::Conf;
use md5::{Digest, Md5};
use serde_json::{Value, json};

use super::pods::objects;
use super::spec::{Exposure, Spec};
use super::status::{DriverInfo, Summary};
use crate::job_label_value;
use crate::kubeflow::APP_LABEL;
use crate::kubeflow::conf::{entries, given};
use crate::{Context, CreatedCompanion, ui_path};

const REWRITE_ANNOTATION: &str = "nginx.ingress.kubernetes.io/rewrite-target";

struct Url {
    whole: String,
    host: String,
    /// The path has no trailing slash, so it is empty for the root.
    path: String,
}

pub struct Exposer<'a> {
    pub context: Context<'a>,
    pub app_id: &'a str,
    pub objects: Vec<Value>,
    pub info: DriverInfo,
}

impl Exposer<'_> {
    pub fn expose_ui(&mut self, spec: &Spec, conf: &mut Conf, findings: &mut Findings) {
        const FIELD: &str = "spec.sparkUIOptions";
        let (settings, defaults) = (&self.context.settings.kubeflow, Exposure::default());
        let is_off = conf.get("spark.ui.enabled").is_some_and(|enabled| enabled.trim().eq_ignore_ascii_case("false"));
        if !settings.ui_service || is_off {
            if spec.spark_ui_options.is_some() {
                findings.warn(FIELD, "has no effect, since Spark's UI or the operator's --enable-ui-service is off");
            }
            return;
        }
        let options = spec.spark_ui_options.as_ref().unwrap_or(&defaults);
        let target = ui_path::port(conf);
        let (service, port) = (self.name("ui-svc"), options.service_port.unwrap_or(target));
        self.add_service(&service, options, "spark-driver-ui-port", port, target);
        let format = given(&options.ingress_url_format).or(settings.ingress_url_format.as_deref());
        if let Some(url) = self.url(format, options, FIELD, findings) {
            let name = self.name("ui-ingress");
            if !self.add_front(&name, options, &url, (&service, port), FIELD, findings) {
                let remedy = "give each job a host of its own, or the operator an --ingress-gateway";
                let warning = ui_path::loop_warning("an Ingress of this class", &url.path, remedy);
                findings.warn(format!("{FIELD}.ingressURLFormat"), warning);
            }
            if !url.path.is_empty() {
                ui_path::serve_under(&url.path, conf);
            }
            (self.info.ingress_name, self.info.ingress_address) = (Some(name), Some(url.whole));
        }
        (self.info.service_name, self.info.port) = (Some(service), Some(port));
    }

    pub fn expose_ports(&mut self, spec: &Spec, findings: &mut Findings) {
        for (index, options) in spec.driver_ingress_options.iter().flatten().enumerate() {
            let field = format!("spec.driverIngressOptions[{index}]");
            let Some(port) = options.service_port else {
                findings.error(format!("{field}.servicePort"), "is required; give the driver's port");
                continue;
            };
            let service = self.name(&format!("driver-{port}"));
            self.add_service(&service, options, &format!("driver-ing-{port}"), port, port);
            if let Some(url) = self.url(given(&options.ingress_url_format), options, &field, findings) {
                // What listens on such a port may well expect the whole path, so there is no warning.
                self.add_front(&self.name(&format!("ing-{port}")), options, &url, (&service, port), &field, findings);
            }
        }
    }

    /// Names a Service or an Ingress. A long name is shortened as upstream does it, and an invalid one is then fixed.
    fn name(&self, suffix: &str) -> String {
        let job = self.context.object.name();
        let mut name = format!("{job}-{suffix}");
        if name.len() > names::LABEL_LENGTH {
            let hash: String = Md5::digest(&name).iter().take(4).map(|byte| format!("{byte:02x}")).collect();
            name = format!(
                "{}-{hash}-{suffix}",
                String::from_iter(job.chars().take(53usize.saturating_sub(suffix.len())))
            );
        }
        names::service(&name)
    }

    fn url(&self, format: Option<&str>, options: &Exposure, field: &str, findings: &mut Findings) -> Option<Url> {
        let Some(format) = format else {
            for (name, is_set) in [
                ("ingressAnnotations", options.ingress_annotations.is_some()),
                ("ingressTLS", options.ingress_tls.is_some()),
            ] {
                if is_set {
                    findings.warn(
                        format!("{field}.{name}"),
                        "has no effect, since there is no URL format and so no Ingress",
                    );
                }
            }
            return None;
        };
        let object = self.context.object;
        let mut pieces = format.trim().split("{{");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for (placeholder, rest) in pieces.map(|piece| piece.split_once("}}").unwrap_or((piece, ""))) {
            filled += match placeholder.trim() {
                "$appName" => object.name(),
                "$appNamespace" => object.namespace(),
                "$appId" => self.app_id,
                unknown => {
                    let message = format!(
                        "the URL format has {}, but only $appName, $appNamespace and $appId are known",
                        quoted(unknown)
                    );
                    findings.warn(format!("{field}.ingressURLFormat"), format!("{message}; there is no Ingress"));
                    return None;
                }
            };
            filled += rest;
        }
        let (scheme, rest) = filled.split_once("://").unwrap_or(("http", &filled));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let host = authority.split(':').next().unwrap_or_default().to_owned();
        Some(Url { whole: format!("{scheme}://{rest}"), host, path: path.trim_end_matches('/').to_owned() })
    }

    fn add_service(&mut self, name: &str, options: &Exposure, port_name: &str, port: i32, target: i32) {
        let mut metadata = json::into_object(json!({"name": name}));
        for (field, map) in [("labels", &options.service_labels), ("annotations", &options.service_annotations)] {
            json::extend(&mut metadata, field, entries(map).map(|(key, value)| (key, value.as_str())));
        }
        let spec = json!({
            "type": given(&options.service_type).unwrap_or("ClusterIP"),
            "selector": {APP_LABEL: job_label_value(self.context.object.name()), ROLE_LABEL: "driver"},
            "ports": [{"name": given(&options.service_port_name).unwrap_or(port_name), "port": port, "targetPort": target}],
        });
        self.objects.push(json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}));
    }

    /// Adds an Ingress, or a route in its place. Returns whether requests reach the Service without the URL's path.
    fn add_front(
        &mut self,
        name: &str,
        options: &Exposure,
        url: &Url,
        (service, port): (&str, i32),
        field: &str,
        findings: &mut Findings,
    ) -> bool {
        let Some(gateway) = &self.context.settings.kubeflow.ingress_gateway else {
            return self.add_ingress(name, options, url, service, port);
        };
        if objects(&options.ingress_tls).next().is_some() {
            findings.warn(format!("{field}.ingressTLS"), "has no effect, since the operator's Gateway ends TLS");
        }
        let mut spec =
            json!({"parentRefs": [gateway], "rules": [ui_path::route_rule(&url.path, service, &port.into())]});
        if !url.host.is_empty() {
            spec["hostnames"] = json!([url.host]);
        }
        let metadata = json!({"name": name, "annotations": self.annotations(options)});
        self.objects.push(
            json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": metadata, "spec": spec}),
        );
        true
    }

    fn annotations(&self, options: &Exposure) -> BTreeMap<String, String> {
        let own = options.ingress_annotations.as_ref().filter(|own| !own.is_empty());
        own.unwrap_or(&self.context.settings.kubeflow.ingress_annotations).clone()
    }

    fn add_ingress(&mut self, name: &str, options: &Exposure, url: &Url, service: &str, port: i32) -> bool {
        let (settings, mut annotations) = (&self.context.settings.kubeflow, self.annotations(options));
        let class = settings.ingress_class.as_ref().or(annotations.get("kubernetes.io/ingress.class"));
        let class = class.map(String::as_str);
        let is_nginx = ui_path::is_nginx(class);
        let strips = url.path.is_empty() || is_nginx || ui_path::may_strip(class, annotations.keys());
        let (path, path_type) = match (&*url.path, is_nginx) {
            ("", _) => ("/".to_owned(), "ImplementationSpecific"),
            (path, false) => (path.to_owned(), "Prefix"),
            (path, true) => {
                annotations.entry(REWRITE_ANNOTATION.to_owned()).or_insert("/$2".to_owned());
                (format!("{path}(/|$)(.*)"), "ImplementationSpecific")
            }
        };
        let route = json!({"path": path, "pathType": path_type, "backend": {"service": {"name": service, "port": {"number": port}}}});
        let mut spec = json::into_object(json!({"rules": [{"host": url.host, "http": {"paths": [route]}}]}));
        spec.extend(settings.ingress_class.as_deref().map(|class| ("ingressClassName".to_owned(), class.into())));
        let own_tls: Vec<_> = objects(&options.ingress_tls).cloned().collect();
        for entry in if own_tls.is_empty() { &settings.ingress_tls } else { &own_tls } {
            json::push(&mut spec, "tls", entry.clone());
        }
        let metadata = json!({"name": name, "annotations": annotations});
        self.objects
            .push(json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": metadata, "spec": spec}));
        strips
    }
}

/// Adds the UI Service's address to the summary, and removes any Service, Ingress or route that was not created.
pub fn complete_summary(planned: Value, made: &[CreatedCompanion]) -> Value {
    let mut summary: Summary = serde_json::from_value(planned).unwrap_or_default();
    let info = &mut summary.driver_info;
    let find = |kind: &str, name: &Option<String>| {
        made.iter().find(|one| one.resource.kind == kind && Some(&one.name) == name.as_ref())
    };
    if find("Ingress", &info.ingress_name).or(find("HTTPRoute", &info.ingress_name)).is_none() {
        (info.ingress_name, info.ingress_address) = (None, None);
    }
    match find("Service", &info.service_name).and_then(|service| service.address.as_ref()).zip(info.port) {
        Some((host, port)) if host.contains(':') => info.address = Some(format!("[{host}]:{port}")),
        Some((host, port)) => info.address = Some(format!("{host}:{port}")),
        None => (info.service_name, info.port) = (None, None),
    }
    json!(summary)
}
