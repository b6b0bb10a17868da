//! The checks of a spec that come before anything is built from it.

use firesteel_lifecycle::Policy;
use firesteel_objects::{Findings, shape};
use firesteel_spark::driver::{self, executors};
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::networking::v1::IngressTLS;
use serde::de::DeserializeOwned;

use super::draft::Checked;
use super::policy;
use super::spec::{DRIVER_ONLY, EXECUTOR_ONLY, Mode, Objects, Role, Spec};
use crate::kubeflow::conf::{Sourced, entries};
use crate::schema::Whole;
use crate::{Context, annotations};

/// Reports errors and warnings, and fixes what it can, such as an unquoted number where text belongs.
pub fn check(spec: &mut Spec, context: Context, attempt: i64, findings: &mut Findings) {
    if spec.mode == Some(Mode::Client) {
        findings.error("spec.mode", "client is not supported; use cluster or leave it out");
    }
    policy::check(spec, findings);
    // Only the first attempt checks annotations, so a typo made while a stream runs cannot use up its restarts.
    if attempt == 0 {
        annotations::apply(&context.object.annotations, &mut Policy::default(), findings);
    }
    check_each::<core::Volume>(&mut spec.volumes, "spec.volumes", findings);
    if let Some(options) = &mut spec.spark_ui_options {
        check_each::<IngressTLS>(&mut options.ingress_tls, "spec.sparkUIOptions.ingressTLS", findings);
    }
    for (index, options) in spec.driver_ingress_options.iter_mut().flatten().enumerate() {
        check_each::<IngressTLS>(
            &mut options.ingress_tls,
            &format!("spec.driverIngressOptions[{index}].ingressTLS"),
            findings,
        );
    }
    let given = context.object.parsed_spec();
    for (name, role, foreign) in
        [("driver", &mut spec.driver, &EXECUTOR_ONLY[..]), ("executor", &mut spec.executor, &DRIVER_ONLY)]
    {
        for field in foreign.iter().filter(|field| !given[name][field].is_null()) {
            findings.warn(format!("spec.{name}.{field}"), "has no effect on this role");
        }
        role.iter_mut().for_each(|role| check_role(role, &format!("spec.{name}"), findings));
    }
}

/// Warns of a number of executors that is neither in the spec nor in the site's defaults.
pub fn advise(Checked { spec, executor, .. }: &Checked, settings: &Sourced, context: Context, advice: &mut Findings) {
    const KEY: &str = "spark.executor.instances";
    let is_given = executor.instances.is_some()
        || entries(&spec.spark_conf).any(|(key, _)| key == KEY)
        || context.settings.site.defaults.contains(KEY);
    if !is_given && !executors::are_dynamic(&settings.conf) {
        let message = "is unset, which means 1; set it, since Argo CD and Kueue read the stored value";
        advice.warn("spec.executor.instances", message);
    }
}

fn check_role(role: &mut Role, field: &str, findings: &mut Findings) {
    let at = |name: &str| format!("{field}.{name}");
    if let Some(Whole(template)) = &mut role.template {
        driver::check_template(template, &at("template"), findings);
    }
    check_each::<core::EnvVar>(&mut role.env, &at("env"), findings);
    check_each::<core::EnvFromSource>(&mut role.env_from, &at("envFrom"), findings);
    check_each::<core::VolumeMount>(&mut role.volume_mounts, &at("volumeMounts"), findings);
    check_each::<core::Toleration>(&mut role.tolerations, &at("tolerations"), findings);
    check_each::<core::Container>(&mut role.sidecars, &at("sidecars"), findings);
    check_each::<core::Container>(&mut role.init_containers, &at("initContainers"), findings);
    check_each::<core::HostAlias>(&mut role.host_aliases, &at("hostAliases"), findings);
    check_one::<core::Affinity>(&mut role.affinity, &at("affinity"), findings);
    check_one::<core::PodSecurityContext>(&mut role.pod_security_context, &at("podSecurityContext"), findings);
    check_one::<core::SecurityContext>(&mut role.security_context, &at("securityContext"), findings);
    check_one::<core::PodDNSConfig>(&mut role.dns_config, &at("dnsConfig"), findings);
    check_one::<core::Lifecycle>(&mut role.lifecycle, &at("lifecycle"), findings);
}

fn check_each<T: DeserializeOwned>(list: &mut Objects, field: &str, findings: &mut Findings) {
    for (index, Whole(item)) in list.iter_mut().flatten().enumerate() {
        shape::read::<T>(item, &format!("{field}[{index}]"), findings);
    }
}

fn check_one<T: DeserializeOwned>(object: &mut Option<Whole>, field: &str, findings: &mut Findings) {
    object.iter_mut().for_each(|Whole(object)| _ = shape::read::<T>(object, field, findings));
}
