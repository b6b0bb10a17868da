//! Builds the parts of a SparkConnect.

use std::borrow::Cow;

use firesteel_objects::json::{self, as_object, items, object_in, text};
use firesteel_objects::keys::{CONTAINER_ANNOTATION, ROLE_LABEL, SERVER_ROLE, SPEC_HASH_ANNOTATION};
use firesteel_objects::{Findings, names, shape};
use firesteel_spark::driver::connect::{self, PORTS, Server};
use firesteel_spark::driver::{self, Submission};
use firesteel_spark::{SparkVersion, memory};
use k8s_openapi::api::core::v1::Service;
use serde_json::{Value, json};

use super::CONNECT_LABEL;
use super::spec::Spec;
use crate::common::{read_spec, warn_of_annotations};
use crate::job_label_value;
use crate::kubeflow::conf::{Sourced, entries, given};
use crate::kubeflow::template_file::{self, TemplateFile};
use crate::kubeflow::{CREATED_LABEL, LAUNCHED_LABEL, account};
use crate::part::Parts;
use crate::profile::{Profile, Template};
use crate::review::{Described, Review, SparkPods};
use crate::schema::Whole;
use crate::{Context, JobObject};

/// The longest prefix that leaves room for `-exec-` and a number in an executor's host name.
const PREFIX_LENGTH: usize = 47;

pub fn pod_name(object: &JobObject) -> String {
    names::subdomain(&format!("{}-server", object.name()))
}

pub fn service_name(object: &JobObject) -> String {
    object.service_name.clone().unwrap_or_else(|| names::service(&format!("{}-server", object.name())))
}

pub fn parts(context: Context, review: &mut Review, findings: &mut Findings) -> Option<Parts> {
    let object = context.object;
    let mut spec: Spec = read_spec(object, findings)?;
    warn_of_annotations(object, findings);
    let (server, executor) = (spec.server.take().unwrap_or_default(), spec.executor.take().unwrap_or_default());
    let mut settings = settings(&spec, context, findings);
    settings.set("spark.driver.cores", server.cores, "server.cores");
    settings.set("spark.driver.memory", given(&server.memory), "server.memory");
    settings.set("spark.executor.cores", executor.cores, "executor.cores");
    settings.set("spark.executor.memory", given(&executor.memory), "executor.memory");
    settings.set("spark.executor.instances", executor.instances, "executor.instances");
    let profile = context.settings.profile.as_ref();
    profile.iter().for_each(|profile| settings.settle(profile, findings));
    memory::normalize(&mut settings.conf, &mut settings.findings);
    let (of_server, driver_template) =
        describe(server.template, ("spec.server", "driver"), &spec, context, &mut settings, findings);
    let (of_executors, mut executor_template) =
        describe(executor.template, ("spec.executor", "executor"), &spec, context, &mut settings, findings);
    if let Some((profile, template)) =
        profile.zip(given_template(&of_executors, "executor", "spark-kubernetes-executor"))
    {
        profile.yield_to(&template, &mut settings.conf, &mut settings.fields);
        profile.warn_of_template(&template, findings);
        executor_template.iter_mut().for_each(|pod| _ = profile.drop_account("executor", pod));
    }
    let image = image(driver_template.as_ref(), ("server", "driver"), &spec, profile, &mut settings, findings);
    let executor_image =
        self::image(executor_template.as_ref(), ("executor", "executor"), &spec, profile, &mut settings, findings);
    settings.conf.set("spark.kubernetes.container.image", &executor_image);
    settings.conf.set("spark.kubernetes.executor.container.image", executor_image);

    SparkVersion::check(given(&spec.spark_version), "spec.sparkVersion", findings);
    let version = SparkVersion::new(given(&spec.spark_version).unwrap_or_default());
    let mut submission = Submission {
        version,
        conf: settings.conf.clone(),
        driver_template,
        executor_template,
        is_client_mode: true,
        host: context.settings.site.host(&settings.conf, false),
        ..Submission::default()
    };
    submission.identity.conf_map_name = names::subdomain(&format!("{}-conf", object.name()));
    let Server { mut pod, config_map, ports } = connect::build(&submission, &image, &mut settings.findings);
    settings.report(findings);
    account::for_server(&mut pod, &server.service_account, &settings.conf, context, findings);
    if let Some(profile) = profile {
        let template = given_template(&of_server, "driver", driver::DEFAULT_CONTAINER);
        profile.impose_on_server(&mut pod, template.as_ref(), findings);
        if given(&server.service_account).is_some_and(|own| pod["spec"]["serviceAccountName"] != own) {
            profile.warn_of_override("spec.server.serviceAccount", account::DRIVER_KEY, findings);
        }
    }
    account::advise(&pod, &mut review.advice);

    if object_in(as_object(&mut pod), "spec").remove("restartPolicy").is_some_and(|policy| policy != "Always") {
        findings.warn("spec.server.template.spec.restartPolicy", "is ignored, since a server is always restarted");
    }

    // The selector leaves out Spark's version, so that an edit of the version cannot take the pod out of its Service.
    let selector =
        json!({CONNECT_LABEL: job_label_value(object.name()), LAUNCHED_LABEL: "true", ROLE_LABEL: SERVER_ROLE});
    let container = pod["spec"]["containers"][0]["name"].clone();
    let metadata = object_in(as_object(&mut pod), "metadata");
    json::extend(metadata, "labels", json::into_object(selector.clone()));
    json::extend(metadata, "labels", [("spark-version", submission.version.label())]);
    let hash = names::hex_digest(json!([pod, config_map]).to_string().as_bytes())[..16].to_owned();
    json::extend(
        object_in(as_object(&mut pod), "metadata"),
        "annotations",
        [(SPEC_HASH_ANNOTATION, hash.into()), (CONTAINER_ANNOTATION, container)],
    );

    let pods = SparkPods {
        submission: &submission,
        fields: &settings.fields,
        conf_files_hint: "mount conf files in the server's template, from where Spark sends them on to executors",
        main_field: "spec",
        driver: of_server.plan("server", Cow::Borrowed(&pod), 0),
        executor: of_executors,
        profile,
        memory_limits: [None; 2],
    };
    pods.check(review, findings);

    let service = service(server.service, object, selector, ports, findings);
    let mut parts = Parts::new([config_map, service, pod], None);
    parts.stamp(context, (CREATED_LABEL, "true"));
    Some(parts)
}

fn settings(spec: &Spec, context: Context, findings: &mut Findings) -> Sourced {
    let (object, mut settings) = (context.object, Sourced::new(context));
    settings.take_spark_conf(&spec.spark_conf, context);
    for (key, value) in entries(&spec.hadoop_conf) {
        settings.set(
            format!("spark.hadoop.{}", key.strip_prefix("spark.hadoop.").unwrap_or(key)),
            Some(value),
            "hadoopConf",
        );
    }
    settings.take_dynamic_allocation(&spec.dynamic_allocation, findings);
    settings.inherit_labels("executor", context);
    for (label, value) in [(CONNECT_LABEL, &*job_label_value(object.name())), (LAUNCHED_LABEL, "true")] {
        settings.force(&format!("spark.kubernetes.executor.label.{label}"), value);
    }
    settings.force(driver::POD_NAME_KEY, &pod_name(object));
    settings.force("spark.kubernetes.executor.podNamePrefix", &names::stem(object.name(), PREFIX_LENGTH));
    if settings.conf.remove("spark.driver.host").is_some() {
        settings.findings.warn("spark.driver.host", "is replaced by the pod's address");
    }
    settings
}

/// A role's checked pod template, as written and as it is used. `role` is Spark's name for the role.
fn describe(
    inline: Option<Whole>,
    (field, role): (&'static str, &str),
    spec: &Spec,
    context: Context,
    settings: &mut Sourced,
    findings: &mut Findings,
) -> (Described, Option<Value>) {
    let (key, described) = (template_file::key(role), |template| Described { field, template, sources: Vec::new() });
    if let Some(Whole(mut template)) = inline {
        if settings.conf.remove(&key).is_some() {
            settings.findings.warn(key, format!("is ignored, since {field}.template is set"));
        }
        let field = format!("{field}.template");
        driver::check_template(&mut template, &field, findings);
        return (described(Some((field, template.clone()))), Some(template));
    }
    // The server itself reads the executors' file from its own container, unless the site keeps it with the operator.
    let is_operators =
        |location: &str| settings.fields.in_spec(&key).is_none() && (context.settings.read_template)(location).is_ok();
    if role == "executor" && !settings.conf.get(&key).is_some_and(is_operators) {
        return (described(None), None);
    }
    settings.conf.remove(&key);
    let file = TemplateFile::read(role, &spec.spark_conf, context, findings);
    let template = file.as_ref().map(TemplateFile::template);
    (described(file.map(|file| (file.field, file.pod))), template)
}

fn given_template<'a>(described: &'a Described, role: &'static str, container: &'a str) -> Option<Template<'a>> {
    described.template.as_ref().map(|(field, pod)| Template { role, field, pod, container })
}

/// A role's image. `field` is the spec's name for the role, and `role` is Spark's.
fn image(
    template: Option<&Value>,
    (field, role): (&str, &str),
    spec: &Spec,
    profile: Option<&Profile>,
    settings: &mut Sourced,
    findings: &mut Findings,
) -> String {
    let containers = template.map_or(&[][..], |template| items(&template["spec"]["containers"]));
    let container = containers
        .iter()
        .find(|container| container["name"] == *format!("spark-kubernetes-{role}"))
        .or(containers.first());
    if let Some(container) = container {
        settings.conf.set(format!("spark.kubernetes.{role}.podTemplateContainerName"), text(&container["name"]));
    }
    let own = container.map(|container| text(&container["image"])).filter(|image| !image.is_empty());
    let by_conf = || {
        settings
            .conf
            .get(&format!("spark.kubernetes.{role}.container.image"))
            .or(settings.conf.get("spark.kubernetes.container.image"))
    };
    let image = own.or(given(&spec.image)).or_else(by_conf).map(str::to_owned);
    let source = own.map(|_| format!("{field}.template")).or(given(&spec.image).map(|_| "image".to_owned()));
    if let Some((profile, (key, enforced))) = profile.and_then(|it| Some((it, it.enforced_image(role)?))) {
        if let Some(source) = source.filter(|_| image.as_deref() != Some(enforced)) {
            profile.warn_of_override(&format!("spec.{source}"), &key, findings);
        }
        return enforced.to_owned();
    }
    let keys = [format!("spark.kubernetes.{role}.container.image"), "spark.kubernetes.container.image".to_owned()];
    for (key, source) in
        keys.into_iter().take(if own.is_some() { 1 } else { 2 }).filter_map(|key| Some((key, source.as_ref()?)))
    {
        if settings.conf.contains(&key) {
            settings.set(key, image.as_ref(), source);
        }
    }
    if image.is_none() {
        findings.error("spec.image", format!("is required, since the template of the {field} names none"));
    }
    image.unwrap_or_default()
}

fn service(
    template: Option<Whole>,
    object: &JobObject,
    selector: Value,
    ports: [i32; 4],
    findings: &mut Findings,
) -> Value {
    let mut service = template.map_or(json!({}), |template| template.0);
    as_object(&mut service).retain(|field, _| matches!(field.as_str(), "metadata" | "spec"));
    shape::read::<Service>(&mut service, "spec.server.service", findings);
    let mut service = json::into_object(service);
    json::set(&mut service, "apiVersion", "v1");
    json::set(&mut service, "kind", "Service");
    json::extend(&mut service, "metadata", [("name", service_name(object))]);
    let spec = object_in(&mut service, "spec");
    if spec.insert("selector".to_owned(), selector).is_some() {
        findings.warn("spec.server.service.spec.selector", "is ignored, since the operator sets it");
    }
    // A Service's only port may be unnamed, but ours are added below, so each of the user's ports needs a name.
    for own in spec.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten() {
        let standard = PORTS.iter().find(|(_, port, _)| own["port"] == *port);
        let name = standard.map_or_else(|| format!("port-{}", own["port"]), |(name, ..)| (*name).to_owned());
        as_object(own).entry("name").or_insert(name.into());
    }
    for ((name, port, protocol), target) in PORTS.into_iter().zip(ports) {
        let is_taken = |own: &Value| own["name"] == name || own["port"] == port;
        if !spec.get("ports").is_some_and(|own| items(own).iter().any(is_taken)) {
            json::push(
                spec,
                "ports",
                json!({"name": name, "port": port, "targetPort": target, "protocol": "TCP", "appProtocol": protocol}),
            );
        }
    }
    service.into()
}
