//! Grows a gang whose size the user wrote down, since that figure knows nothing of what retries have added.

use firesteel_objects::quantity::{self, Amounts};
use firesteel_objects::{Findings, json};
use firesteel_spark::PodSet;
use firesteel_spark::driver::{Driver, Submission, executors};
use serde_json::Value;

use super::JobMemory;

pub const TASK_GROUPS: &str = "yunikorn.apache.org/task-groups";
const TASK_GROUP_NAME: &str = "yunikorn.apache.org/task-group-name";
const MIB: f64 = (1 << 20) as f64;

impl JobMemory {
    /// Grows the `memory` of these resources as the pods have grown, so that a gang of a part of them stays one.
    pub(crate) fn grow<'a>(&self, resources: &mut Value, sets: impl IntoIterator<Item = &'a PodSet>) {
        let (mut needed, mut added) = (0.0, 0.0);
        for set in sets {
            let role = if set.role == "driver" { self.driver } else { self.executor };
            needed += Amounts::of_pod(&set.pod).total(|name| name == "memory") / MIB * f64::from(set.count);
            added += role.added as f64 * f64::from(set.count);
        }
        let given = quantity::of_json(&resources["memory"]).map(|given| given as f64 / 1000.0 / MIB);
        if let Some(given) = given.filter(|given| added > 0.0 && *given < needed) {
            resources["memory"] = format!("{}Mi", (given * needed / (needed - added)).min(needed).ceil()).into();
        }
    }

    /// Grows the PodGroup that Spark's step for Volcano makes from a template, and YuniKorn's task groups.
    pub(crate) fn grow_written_gangs(&self, submission: &Submission, driver: &mut Driver) {
        if self.driver.added == 0 && self.executor.added == 0 {
            return;
        }
        let executors = executors::initial_pod_set(submission, &mut Findings::default());
        let sets = Vec::from_iter([PodSet::single("driver", driver.pod.clone())].into_iter().chain(executors));
        let groups = driver.companions.iter_mut().filter(|companion| companion["kind"] == "PodGroup");
        groups.filter_map(|group| group.pointer_mut("/spec/minResources")).for_each(|sum| self.grow(sum, &sets));

        let annotations = driver.pod.pointer_mut("/metadata/annotations");
        let Some(written) = annotations.and_then(|all| all.get_mut(TASK_GROUPS)) else { return };
        let Ok(mut groups) = serde_json::from_str::<Vec<Value>>(json::text(written)) else { return };
        for set in &sets {
            let name = &set.pod["metadata"]["annotations"][TASK_GROUP_NAME];
            let own = groups.iter_mut().filter(|group| group["name"] == *name);
            own.filter_map(|group| group.get_mut("minResource"))
                .for_each(|of_one| self.grow(of_one, [&PodSet::single(set.role, set.pod.clone())]));
        }
        *written = Value::from(groups).to_string().into();
    }
}
