//! Gang scheduling: telling a batch scheduler what the driver and its first executors need.

use firesteel_objects::json::{self, as_object, object_in};
use firesteel_objects::quantity::Amounts;
use firesteel_objects::{Findings, names};
use firesteel_spark::driver::{Submission, executors};
use firesteel_spark::{Conf, PodSet};
use serde_json::{Value, json};

use super::spec::{GangOptions, Spec};
use crate::Context;
use crate::kubeflow::conf::given;
use crate::memory_retry::{JobMemory, TASK_GROUPS};

const VOLCANO_GROUP: &str = "scheduling.k8s.io/group-name";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scheduler {
    Volcano,
    YuniKorn,
    Plugins,
}

pub struct Gang<'a> {
    scheduler: Scheduler,
    group: String,
    options: &'a GangOptions,
}

pub fn scheduler_name<'a>(spec: &'a Spec, context: Context<'a>) -> Option<&'a str> {
    let settings = &context.settings.kubeflow;
    given(&spec.batch_scheduler).or(settings.default_batch_scheduler.as_deref().filter(|_| settings.gang_scheduling))
}

impl<'a> Gang<'a> {
    /// Marks the driver and the executors as members of a gang, if the job has a scheduler that we know.
    pub fn form(spec: &'a Spec, context: Context, conf: &mut Conf, findings: &mut Findings) -> Option<Self> {
        const NO_OPTIONS: &GangOptions = &GangOptions { queue: None, priority_class_name: None, resources: None };
        let (settings, job) = (&context.settings.kubeflow, context.object.name());
        let options = spec.batch_scheduler_options.as_ref().unwrap_or(NO_OPTIONS);
        let scheduler = scheduler_name(spec, context).and_then(|name| {
            let problem = match name {
                _ if !settings.gang_scheduling => "the operator's --enable-batch-scheduler is off",
                "volcano" if conf.contains(&format!("spark.kubernetes.driver.annotation.{VOLCANO_GROUP}")) => {
                    return None;
                }
                "volcano" => return Some(Scheduler::Volcano),
                "yunikorn" => return Some(Scheduler::YuniKorn),
                _ if settings.kube_scheduler_names.iter().any(|known| known == name) => {
                    return Some(Scheduler::Plugins);
                }
                _ => "it is not volcano, yunikorn or among the operator's --kube-scheduler-names",
            };
            findings.warn("spec.batchScheduler", format!("schedules the pods one by one, since {problem}"));
            None
        });
        for (field, is_set, users) in [
            ("queue", options.queue.is_some(), &[Scheduler::Volcano, Scheduler::YuniKorn][..]),
            ("priorityClassName", options.priority_class_name.is_some(), &[Scheduler::Volcano]),
            ("resources", options.resources.is_some(), &[Scheduler::Volcano, Scheduler::Plugins]),
        ] {
            if is_set && scheduler.is_none_or(|scheduler| !users.contains(&scheduler)) {
                findings.warn(format!("spec.batchSchedulerOptions.{field}"), "has no effect with this job's scheduler");
            }
        }
        let scheduler = scheduler?;
        let group = match scheduler {
            Scheduler::Volcano => names::subdomain(&format!("spark-{job}-pg")),
            // This name is also used as a label's value, so it must fit one.
            _ => names::stem(&format!("{job}-pg"), names::LABEL_LENGTH),
        };
        for role in ["driver", "executor"] {
            let mut mark =
                |kind: &str, key: &str, value: &str| conf.set(format!("spark.kubernetes.{role}.{kind}.{key}"), value);
            match scheduler {
                Scheduler::Volcano => mark("annotation", VOLCANO_GROUP, &group),
                Scheduler::Plugins => mark("label", "scheduling.x-k8s.io/pod-group", &group),
                Scheduler::YuniKorn => {
                    mark("annotation", "yunikorn.apache.org/task-group-name", &format!("spark-{role}"));
                    given(&options.queue).into_iter().for_each(|queue| mark("label", "queue", queue));
                }
            }
        }
        Some(Self { scheduler, group, options })
    }

    /// Returns the PodGroup to create. YuniKorn has none, so its task groups go in an annotation on the driver.
    pub fn size(&self, submission: &Submission, driver: &mut Value, sizes: &JobMemory) -> Option<Value> {
        let executors = executors::initial_pod_set(submission, &mut Findings::default());
        let mut sets = Vec::from_iter([PodSet::single("driver", driver.take())].into_iter().chain(executors));
        let total =
            sets.iter().fold(Amounts::default(), |total, set| total.plus(&Amounts::of_pod(&set.pod), set.count));
        let groups = (self.scheduler == Scheduler::YuniKorn).then(|| Value::from_iter(sets.iter().map(task_group)));
        let written = self.options.resources.as_ref().filter(|written| !written.is_empty());
        let mut resources = written.map_or(total.to_json(), |written| json!(written));
        sizes.grow(&mut resources, &sets);
        *driver = sets.swap_remove(0).pod;
        let mut spec = json::into_object(json!({"minMember": 1, "minResources": resources}));
        let api_version = match self.scheduler {
            Scheduler::YuniKorn => {
                json::extend(
                    object_in(as_object(driver), "metadata"),
                    "annotations",
                    groups.map(|groups| (TASK_GROUPS, groups.to_string())),
                );
                return None;
            }
            Scheduler::Plugins => "scheduling.x-k8s.io/v1alpha1",
            Scheduler::Volcano => {
                for (field, value) in
                    [("queue", &self.options.queue), ("priorityClassName", &self.options.priority_class_name)]
                {
                    spec.extend(given(value).map(|value| (field.to_owned(), value.into())));
                }
                "scheduling.volcano.sh/v1beta1"
            }
        };
        Some(json!({"apiVersion": api_version, "kind": "PodGroup", "metadata": {"name": self.group}, "spec": spec}))
    }
}

fn task_group(set: &PodSet) -> Value {
    let resources = Amounts::of_pod(&set.pod).to_json();
    let mut group = json::into_object(
        json!({"name": format!("spark-{}", set.role), "minMember": set.count, "minResource": resources}),
    );
    for field in ["nodeSelector", "tolerations", "affinity"] {
        group.extend(set.pod["spec"].get(field).map(|value| (field.to_owned(), value.clone())));
    }
    // YuniKorn's placeholder pods get these labels, and must not be mistaken for the job's own pods.
    let labels = set.pod["metadata"]["labels"].as_object().into_iter().flatten();
    let is_foreign =
        |key: &str| !["spark-", "sparkoperator.k8s.io/", "firesteel.dev/"].iter().any(|own| key.starts_with(own));
    json::extend(
        &mut group,
        "labels",
        labels.filter(|(key, _)| is_foreign(key)).map(|(key, value)| (key, value.clone())),
    );
    group.into()
}
