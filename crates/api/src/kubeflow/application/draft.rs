//! The one sequence from a spec to Spark's settings and pod templates. A launch and a conversion both follow it.

use firesteel_objects::Findings;
use firesteel_objects::json::{as_object, object_in, text};
use firesteel_spark::driver::{self, Submission};
use serde_json::{Value, json};

use super::pods::{Overlay, template_container};
use super::spec::{Role, Spec};
use super::volumes::Volumes;
use super::{checks, memory_limit, monitoring, submission};
use crate::Context;
use crate::common::read_spec;
use crate::kubeflow::conf::Sourced;
use crate::kubeflow::template_file::{self, TemplateFile};
use crate::schema::Whole;

/// A spec that has been checked, with `driver` and `executor` moved out of it.
pub struct Checked {
    pub spec: Spec,
    pub driver: Role,
    pub executor: Role,
    /// The files that the driver's and the executors' templates were read from, if any.
    files: [Option<TemplateFile>; 2],
}

pub struct Draft<'a> {
    pub submission: Submission,
    pub settings: Sourced,
    /// What `spec.driver` adds to the driver's pod.
    pub driver: Overlay<'a>,
    pub executor: Overlay<'a>,
    pub volumes: Volumes<'a>,
    /// The ConfigMap of the Prometheus exporter, if the job asks for one.
    pub exporter: Option<Value>,
}

/// A pod template, and the name of the container in it that runs Spark.
pub struct Template {
    pub pod: Value,
    pub container: String,
}

impl Checked {
    pub fn read(context: Context, attempt: i64, findings: &mut Findings) -> Option<Self> {
        let mut spec: Spec = read_spec(context.object, findings)?;
        checks::check(&mut spec, context, attempt, findings);
        let [driver, executor] = [spec.driver.take(), spec.executor.take()].map(Option::unwrap_or_default);
        Some(Self { spec, driver, executor, files: [None, None] })
    }

    /// Gives each role that has no template the one in the file that its settings name.
    pub fn read_template_files(&mut self, context: Context, findings: &mut Findings) {
        for ((name, role), file) in
            [("driver", &mut self.driver), ("executor", &mut self.executor)].into_iter().zip(&mut self.files)
        {
            if role.template.is_none() {
                *file = TemplateFile::read(name, &self.spec.spark_conf, context, findings);
                role.template = file.as_ref().map(|file| Whole(file.template()));
            }
        }
    }

    /// A role's template as the user wrote it, and its field.
    pub fn given_template(&self, name: &str) -> Option<(String, Value)> {
        let (role, file) =
            if name == "driver" { (&self.driver, &self.files[0]) } else { (&self.executor, &self.files[1]) };
        let inline = || Some((format!("spec.{name}.template"), role.template.clone()?.0));
        file.as_ref().map(|file| (file.field.clone(), file.pod.clone())).or_else(inline)
    }
}

impl<'a> Draft<'a> {
    /// Turns the spec's fields into settings. The caller may add its own before it asks for the templates.
    pub fn new(
        Checked { spec, driver, executor, files }: &'a Checked,
        scheduler: Option<&'a str>,
        context: Context,
        (attempt, submission_id): (i64, &str),
        findings: &mut Findings,
    ) -> Self {
        let submission = submission::start(spec, context, attempt, submission_id, findings);
        let mut settings = submission::settings(spec, &submission, context, findings);
        let mut overlays =
            [("driver", driver), ("executor", executor)].map(|(name, role)| Overlay::new(name, role, spec, scheduler));
        for (overlay, file) in overlays.iter().zip(files) {
            let key = template_file::key(overlay.name);
            if file.is_none() && overlay.role.template.is_some() && settings.conf.remove(&key).is_some() {
                settings.findings.warn(key, format!("is ignored, since spec.{}.template is set", overlay.name));
            }
            submission::add_role(&mut settings, overlay.name, overlay.role, context, submission_id);
        }
        submission::add_driver(&mut settings, driver, context, findings);
        submission::add_executors(&mut settings, executor);
        let monitoring = spec.monitoring.as_ref();
        let exporter =
            monitoring.and_then(|given| monitoring::configure(given, context, &mut overlays, &mut settings, findings));
        let [driver, executor] = overlays;
        Self { submission, settings, driver, executor, volumes: Volumes::new(spec), exporter }
    }

    /// Builds the driver's pod template and the executors'.
    ///
    /// The executors' template is complete, since Spark builds their pods from it. The driver's still needs
    /// [`Self::finish_driver`], which a launch applies to the pod that is built from the template.
    pub fn templates(&mut self, findings: &mut Findings) -> [Template; 2] {
        memory_limit::for_executors(self, findings);
        self.executor.define_references(&self.settings.conf, findings);
        let [driver, mut executor] = [&self.driver, &self.executor].map(|Overlay { name, role, .. }| {
            let mut pod = role.template.as_ref().map_or(json!({}), |template| template.0.clone());
            let container = template_container(object_in(as_object(&mut pod), "spec"), &default_container(name));
            let container = container.get("name").map(text).unwrap_or_default().to_owned();
            self.volumes.declare_scratch(name, role, &mut pod, &mut self.settings);
            Template { pod, container }
        });
        let container = default_container("executor");
        self.executor.apply(&mut executor.pod, &container, findings);
        self.executor.align_settings(&mut self.settings, findings);
        self.executor.drop_conf_folder_variable(&mut executor.pod, &container);
        self.volumes.mount(
            "executor",
            self.executor.role,
            &mut executor.pod,
            &container,
            &self.settings.conf,
            findings,
        );
        [driver, executor]
    }

    /// Applies the driver's fields to its pod or its template.
    pub fn finish_driver(&mut self, pod: &mut Value, container: &str, findings: &mut Findings) {
        self.driver.apply(pod, container, findings);
        self.volumes.mount("driver", self.driver.role, pod, container, &self.submission.conf, findings);
        self.volumes.warn_of_unused(findings);
        driver::follow_spark(pod, container);
    }
}

impl Template {
    /// Returns `None` for an empty template, which would cost a ConfigMap and keep Spark 2 from running.
    pub fn unless_empty(self, role: &str) -> Option<Value> {
        Some(self.pod).filter(|pod| *pod != json!({"spec": {"containers": [{"name": default_container(role)}]}}))
    }
}

pub fn default_container(role: &str) -> String {
    format!("spark-kubernetes-{role}")
}

pub fn container_key(role: &str) -> String {
    format!("spark.kubernetes.{role}.podTemplateContainerName")
}
