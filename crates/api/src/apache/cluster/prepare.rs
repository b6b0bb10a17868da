//! Builds the parts of a SparkCluster.

use firesteel_lifecycle::Refusal;
use firesteel_objects::json::{self, as_object, object_in};
use firesteel_objects::{Finding, Findings, shape};
use firesteel_spark::standalone::{self, Objects, Standalone, Template, Templates, Workers};
use firesteel_spark::{Conf, PodSet, driver};
use k8s_openapi::api::apps::v1::StatefulSetSpec;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscalerSpec;
use k8s_openapi::api::core::v1::ServiceSpec;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::pod_checks;
use super::scrapers;
use super::spec::{InstanceConfig, Spec};
use crate::Context;
use crate::apache::common::{
    OPERATOR_LABEL, check_metadata, check_versions, forbid_privilege_escalation, spark_version,
};
use crate::common::{force_setting, read_spec, warn_of_annotations};
use crate::job_label_value;
use crate::kueue::{Request, drop_claims};
use crate::part::Parts;
use crate::profile::Count;
use crate::review::{Measured, Review};
use crate::schema::Whole;

const COUNTS: &str = "spec.clusterTolerations.instanceConfig";

pub fn parts(context: Context, review: &mut Review, findings: &mut Findings) -> Result<Parts, Refusal> {
    let Some(spec) = read_spec(context.object, findings) else {
        return Err(Refusal::InvalidSpec(findings.error_summary()));
    };
    let mut conf_findings = Findings::default();
    let mut cluster = describe(spec, context, &mut conf_findings, findings);
    let (fewest, count) = cluster.workers.range();
    if let Some(granted) = context.admission.grant().and_then(|grant| grant.count("worker")) {
        cluster.workers = cluster.workers.capped(granted);
    }
    let Objects { services, mut master, mut workers, others } =
        standalone::build(&cluster, &mut conf_findings, findings);
    for finding in conf_findings.iter() {
        findings.add(Finding { field: format!("spec.sparkConf[{:?}]", finding.field), ..finding.clone() });
    }
    let master_pod = finish_set(context, "master", &mut master, findings);
    let worker_pod = finish_set(context, "worker", &mut workers, findings);
    let plans = [("master", &master, &cluster.master), ("worker", &workers, &cluster.worker)]
        .map(|(role, set, given)| pod_checks::plan(role, set, given, &cluster.namespace));
    if let Some(profile) = &context.settings.profile {
        let [master, worker] = plans.each_ref().map(|plan| Measured { plan, sizing: None, memory_limit: None });
        let field = format!("{COUNTS}.{}", if fewest < count { "maxWorkers" } else { "initWorkers" });
        review.check_maxima(profile, &master, Some((&worker, Count { most: Some(count), field })), findings);
    }
    plans.into_iter().for_each(|plan| review.check(plan, findings));
    let sets = [PodSet::single("master", master_pod), PodSet { role: "worker", count, fewest, pod: worker_pod }];
    let request = context.admission.is_needed().then(|| Request::new(context.api, context.object, &sets, findings));
    if findings.has_errors() {
        return Err(Refusal::InvalidSpec(findings.error_summary()));
    }
    let objects = services.into_iter().chain([master, workers]).chain(others);
    let mut parts = Parts::new(objects, request.flatten());
    parts.stamp(context, (OPERATOR_LABEL, &context.settings.operator_name));
    Ok(parts)
}

/// Completes a StatefulSet's pod template and applies Kueue's grant to it. Returns the pod as it was before the grant,
/// which is what the Workload asks for.
fn finish_set(context: Context, role: &str, set: &mut Value, findings: &mut Findings) -> Value {
    let set = as_object(set);
    let mut pod = object_in(set, "spec").remove("template").unwrap_or_default();
    forbid_privilege_escalation(&mut pod);
    if context.admission.is_needed() {
        drop_claims(object_in(set, "metadata"), &format!("spec.{role}Spec.statefulSetMetadata"), findings);
        let field = format!("spec.{role}Spec.statefulSetSpec.template.metadata");
        drop_claims(object_in(as_object(&mut pod), "metadata"), &field, findings);
    }
    let asking = pod.clone();
    if let Some(grant) = context.admission.grant() {
        grant.apply(role, &mut pod, findings);
    }
    json::set(object_in(set, "spec"), "template", pod);
    asking
}

fn describe(spec: Spec, context: Context, conf_findings: &mut Findings, findings: &mut Findings) -> Standalone {
    let Context { api, object, .. } = context;
    check_versions(spec.runtime_versions.as_ref(), findings);
    warn_of_annotations(object, findings);
    let mut conf: Conf = spec.spark_conf.into_iter().flatten().collect();
    force_setting(&mut conf, driver::NAMESPACE_KEY, object.namespace(), conf_findings);
    conf.set_if_missing("spark.shuffle.service.enabled", "true");

    let workers =
        workers(spec.cluster_tolerations.and_then(|given| given.instance_config).unwrap_or_default(), findings);
    let (master, worker) = (spec.master_spec.unwrap_or_default(), spec.worker_spec.unwrap_or_default());
    let field = "spec.workerSpec.horizontalPodAutoscalerSpec".to_owned();
    if worker.horizontal_pod_autoscaler_spec.is_some() && !workers.are_autoscaled() {
        findings.warn(&field, "has no effect unless minWorkers is below maxWorkers");
    }
    let master_parts =
        [master.stateful_set_metadata, master.stateful_set_spec, master.service_metadata, master.service_spec];
    let worker_parts =
        [worker.stateful_set_metadata, worker.stateful_set_spec, worker.service_metadata, worker.service_spec];
    Standalone {
        name: object.name().to_owned(),
        namespace: object.namespace().to_owned(),
        selector: (api.job_label.to_owned(), job_label_value(object.name())),
        version: spark_version(spec.runtime_versions.as_ref()),
        conf,
        workers,
        master: templates("spec.masterSpec", master_parts, findings),
        worker: templates("spec.workerSpec", worker_parts, findings),
        autoscaler: checked::<HorizontalPodAutoscalerSpec>(field, worker.horizontal_pod_autoscaler_spec, findings),
        scrapers: worker.network_policy.and_then(|policy| scrapers::read(policy, findings)),
        // Pods that request nothing would not count against any quota or maximum, so they get default requests.
        fills_in_requests: context.admission.is_needed()
            || context.settings.profile.as_ref().is_some_and(|it| !it.maxima.is_empty()),
    }
}

fn workers(config: InstanceConfig, findings: &mut Findings) -> Workers {
    let given =
        [("initWorkers", config.init_workers), ("minWorkers", config.min_workers), ("maxWorkers", config.max_workers)];
    let counts = given.map(|(name, count)| {
        let count = count.and_then(|count| u32::try_from(i32::try_from(count).ok()?).ok());
        if count.is_none() {
            findings.error(format!("{COUNTS}.{name}"), "is required, as a number of workers that is not negative");
        }
        count
    });
    let [Some(initial), Some(minimum), Some(maximum)] = counts else { return Workers::default() };
    let mut workers = Workers { initial, minimum, maximum };
    if minimum > maximum {
        findings.warn(format!("{COUNTS}.minWorkers"), "is above maxWorkers, so there are always initWorkers workers");
    } else if !workers.are_autoscaled() {
        if initial != maximum {
            let message = "has no effect unless it is above minWorkers; there are always initWorkers workers";
            findings.warn(format!("{COUNTS}.maxWorkers"), message);
        }
    } else if minimum == 0 {
        let message = "must be at least 1 while it is below maxWorkers, since an autoscaler cannot start from none";
        findings.error(format!("{COUNTS}.minWorkers"), message);
    } else if !(minimum..=maximum).contains(&initial) {
        workers.initial = initial.clamp(minimum, maximum);
        let message = format!("is outside the autoscaler's range, so the cluster starts with {}", workers.initial);
        findings.warn(format!("{COUNTS}.initWorkers"), message);
    }
    workers
}

fn templates(role: &str, parts: [Option<Whole>; 4], findings: &mut Findings) -> Templates {
    let [set_metadata, set_spec, service_metadata, service_spec] = parts;
    let mut metadata = |name: &str, given: Option<Whole>| {
        let (field, mut object) = (format!("{role}.{name}"), given.map_or(json!({}), |whole| whole.0));
        check_metadata(&mut object, &field, findings);
        Template { field, object: json::into_object(object) }
    };
    Templates {
        set_metadata: metadata("statefulSetMetadata", set_metadata),
        service_metadata: metadata("serviceMetadata", service_metadata),
        set_spec: checked::<StatefulSetSpec>(format!("{role}.statefulSetSpec"), set_spec, findings),
        service_spec: checked::<ServiceSpec>(format!("{role}.serviceSpec"), service_spec, findings),
    }
}

fn checked<T: DeserializeOwned>(field: String, given: Option<Whole>, findings: &mut Findings) -> Template {
    let mut object = given.map_or(json!({}), |whole| whole.0);
    shape::read::<T>(&mut object, &field, findings);
    Template { field, object: json::into_object(object) }
}
