//! Tells the check of a job's pods which field of the spec each piece came from.

use std::borrow::Cow;

use firesteel_objects::Findings;
use serde_json::{Value, json};

use super::draft::{Checked, Draft};
use super::memory_limit;
use super::pods::{Overlay, objects};
use super::spec::Objects;
use crate::kubeflow::conf::given;
use crate::profile::Profile;
use crate::review::{Described, Review, Source, SparkPods};

pub fn check(
    checked: &Checked,
    draft: &Draft,
    profile: Option<&Profile>,
    pod: &Value,
    container: usize,
    review: &mut Review,
    findings: &mut Findings,
) {
    let describe = |field, overlay: &Overlay| Described {
        field,
        template: checked.given_template(overlay.name),
        sources: sources(field, overlay, &checked.spec.volumes),
    };
    let driver = describe("spec.driver", &draft.driver).plan("driver", Cow::Borrowed(pod), container);
    let pods = SparkPods {
        submission: &draft.submission,
        fields: &draft.settings.fields,
        conf_files_hint: "bring conf files in a ConfigMap that spec.sparkConfigMap names, which is mounted at /etc/spark/conf",
        main_field: "spec.mainApplicationFile",
        driver,
        executor: describe("spec.executor", &draft.executor),
        profile,
        memory_limits: memory_limit::of_roles(checked),
    };
    pods.check(review, findings);
}

fn sources(root: &str, overlay: &Overlay, volumes: &Objects) -> Vec<Source> {
    let (role, field) = (overlay.role, |name: &str| format!("{root}.{name}"));
    let list = |given: &Objects| Value::from_iter(objects(given).cloned());
    let (own_ports, exporter_port) = overlay.ports.split_at(role.ports.as_ref().map_or(0, Vec::len));
    let mut sources = vec![
        Source::of_container(&["env"], field("env"), list(&role.env)),
        Source::of_container(&["envFrom"], field("envFrom"), list(&role.env_from)),
        Source::of_container(&["volumeMounts"], field("volumeMounts"), list(&role.volume_mounts)),
        Source::of_container(&["ports"], field("ports"), own_ports),
        Source::of_container(&["ports"], "spec.monitoring.prometheus", exporter_port).derived(),
        Source::of_container(&["securityContext"], field("securityContext"), json!(role.security_context)),
        Source::of_container(&["lifecycle"], field("lifecycle"), json!(role.lifecycle)),
        Source::of_pod(&["spec", "volumes"], "spec.volumes", list(volumes)),
        Source::of_pod(&["spec", "containers"], field("sidecars"), list(&role.sidecars)),
        Source::of_pod(&["spec", "initContainers"], field("initContainers"), list(&role.init_containers)),
        Source::of_pod(&["spec", "tolerations"], field("tolerations"), list(&role.tolerations)),
        Source::of_pod(&["spec", "hostAliases"], field("hostAliases"), list(&role.host_aliases)),
        Source::of_pod(&["spec", "nodeSelector"], field("nodeSelector"), json!(role.node_selector)),
        Source::of_pod(&["spec", "affinity"], field("affinity"), json!(role.affinity)),
        Source::of_pod(&["spec", "dnsConfig"], field("dnsConfig"), json!(role.dns_config)),
        Source::of_pod(&["spec", "securityContext"], field("podSecurityContext"), json!(role.pod_security_context)),
        Source::of_pod(&["spec", "priorityClassName"], field("priorityClassName"), json!(role.priority_class_name)),
    ];
    if let Some((device, count)) = role.gpu.as_ref().and_then(|gpu| given(&gpu.name).zip(gpu.quantity)) {
        let amount = json!({device: count.to_string()});
        sources.push(Source::of_container(&["resources", "limits"], field("gpu"), amount).derived());
    }
    for mounted in &overlay.config_maps {
        sources.push(Source::of_container(&["volumeMounts"], &mounted.field, json!([mounted.mount])).derived());
        sources.push(Source::of_pod(&["spec", "volumes"], &mounted.field, json!([mounted.volume])).derived());
    }
    sources
}
