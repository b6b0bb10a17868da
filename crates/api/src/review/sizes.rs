//! Measures a job's pods for its profile's maxima, and finds the field behind each amount.

use firesteel_objects::json::items;
use firesteel_objects::validation::Place;
use firesteel_objects::validation::Step::{self, Index, Key};
use firesteel_objects::{Findings, quantity};
use firesteel_spark::conf::Reader;
use firesteel_spark::driver::Submission;
use firesteel_spark::memory;
use serde_json::Value;

use super::PlannedPod;
use crate::profile::{Count, Size};
use crate::setting_fields::SettingFields;

const MEBI: u128 = 1000 << 20;

/// The settings that Spark sizes a job's pods by.
#[derive(Clone, Copy)]
pub(crate) struct Sizing<'a> {
    pub submission: &'a Submission,
    pub fields: &'a SettingFields,
}

pub(crate) struct Measured<'a> {
    pub plan: &'a PlannedPod<'a>,
    /// This is `None` for a cluster's daemons, which Spark's settings do not size.
    pub sizing: Option<Sizing<'a>>,
    /// The limit that the role's field `memoryLimit` gives Spark's container.
    pub memory_limit: Option<u128>,
}

/// The larger of a request and a limit, and which of them that is.
fn larger(resources: &Value, resource: &str) -> (u128, &'static str) {
    let amount = |kind| (quantity::of_json(&resources[kind][resource]).unwrap_or(0), kind);
    // Of two that are equal this takes the request, which Spark copies to the limit.
    amount("limits").max(amount("requests"))
}

impl Measured<'_> {
    /// The most that the pod may take of a resource. Its containers add up as they do for the scheduler.
    pub fn size(&self, resource: &str) -> Size {
        let (spec, spark) = (&self.plan.pod["spec"], self.spark_size(resource));
        let (mut running, mut peak, mut largest) = (0_u128, 0, (0, Vec::new()));
        let mut weigh = |resources: &Value, place: &[Step<'static>]| {
            let (amount, kind) = larger(resources, resource);
            if amount > largest.0 {
                largest = (amount, [place, &[Key("resources"), Key(kind)]].concat());
            }
            amount
        };
        for (index, init) in items(&spec["initContainers"]).iter().enumerate() {
            let own = weigh(&init["resources"], &[Key("spec"), Key("initContainers"), Index(index)]);
            match init["restartPolicy"] == "Always" {
                true => running = running.saturating_add(own),
                false => peak = peak.max(running.saturating_add(own)),
            }
        }
        for (index, sidecar) in items(&spec["containers"]).iter().enumerate() {
            if index != self.plan.container {
                let own = weigh(&sidecar["resources"], &[Key("spec"), Key("containers"), Index(index)]);
                running = running.saturating_add(own);
            }
        }
        let of_pod = weigh(&spec["resources"], &[Key("spec")]);
        let overhead = quantity::of_json(&spec["overhead"][resource]).unwrap_or(0);
        let thousandths = running.saturating_add(spark.thousandths).max(peak).max(of_pod).saturating_add(overhead);
        if largest.0 <= spark.thousandths {
            return Size { thousandths, ..spark };
        }
        let field = self.plan.given_at(&Place([&largest.1[..], &[Key(resource)]].concat()));
        Size { thousandths, field: field.unwrap_or_else(|| self.plan.field.clone()) }
    }

    fn spark_size(&self, resource: &str) -> Size {
        let (plan, resources) = (self.plan, &self.plan.spark_container()["resources"]);
        let (thousandths, kind) = larger(resources, resource);
        if let Some(limit) = self.memory_limit.filter(|limit| resource == "memory" && *limit >= thousandths) {
            return Size { thousandths: limit, field: format!("{}.memoryLimit", plan.field) };
        }
        let role = if plan.role == "executor" { "executor" } else { "driver" };
        // With no limit, nothing keeps Spark from using all that its settings say, whatever the pod requests.
        let unlimited = self.sizing.filter(|_| resources["limits"][resource].is_null());
        if let Some(used) = unlimited.and_then(|it| it.used(role, resource)).filter(|it| it.thousandths > thousandths) {
            return used;
        }
        let steps = [Key("spec"), Key("containers"), Index(plan.container), Key("resources"), Key(kind), Key(resource)];
        let by_setting = || self.sizing.map(|it| it.fields.of(&it.key_behind(role, resource, kind, thousandths)));
        let field = plan.given_at(&Place(steps.into())).or_else(by_setting);
        Size { thousandths, field: field.unwrap_or_else(|| plan.field.clone()) }
    }
}

impl Sizing<'_> {
    fn reader<'r>(&'r self, findings: &'r mut Findings) -> Reader<'r> {
        self.submission.reader(&self.submission.conf, findings)
    }

    /// The cores or the heap that Spark is told to use.
    fn used(&self, role: &str, resource: &str) -> Option<Size> {
        // Building the pod has reported a value that cannot be read.
        let ignored = &mut Findings::default();
        let (mut read, cores, heap) =
            (self.reader(ignored), format!("spark.{role}.cores"), format!("spark.{role}.memory"));
        let (thousandths, key) = match resource {
            "cpu" => (u128::try_from(read.integer(&cores).unwrap_or(1)).ok()? * 1000, cores),
            "memory" => (u128::from(read.mebibytes(&heap).unwrap_or(1024)) * MEBI, heap),
            _ => return None,
        };
        Some(Size { thousandths, field: self.fields.of(&key) })
    }

    /// The setting that accounts for most of an amount in Spark's container. `kind` is `requests` or `limits`.
    fn key_behind(&self, role: &str, resource: &str, kind: &str, thousandths: u128) -> String {
        let (conf, own) = (&self.submission.conf, |setting: &str| format!("spark.{role}.{setting}"));
        match resource {
            "cpu" if kind == "limits" => format!("spark.kubernetes.{role}.limit.cores"),
            "cpu" => Some(format!("spark.kubernetes.{role}.request.cores"))
                .filter(|key| conf.contains(key))
                .unwrap_or_else(|| own("cores")),
            "memory" => {
                let ignored = &mut Findings::default();
                let mut read = self.reader(ignored);
                let overhead = Some(own("memoryOverhead")).filter(|key| conf.contains(key));
                let overhead = overhead.unwrap_or_else(|| memory::old_overhead_key(role));
                let sizes = [own("memory"), overhead, own("minMemoryOverhead"), own("pyspark.memory")];
                let mut shares = Vec::from(sizes.map(|key| (read.mebibytes(&key).unwrap_or(0), key)));
                let off_heap = "spark.memory.offHeap.size";
                let is_off_heap = role == "executor" && read.flag("spark.memory.offHeap.enabled") == Some(true);
                shares
                    .extend(read.mebibytes_counting_in(off_heap, 1).filter(|_| is_off_heap).zip(Some(off_heap.into())));
                // What no size accounts for is the overhead that a factor gives.
                let mebibytes = u64::try_from(thousandths / MEBI).unwrap_or(u64::MAX);
                shares.retain(|(share, _)| (1..=mebibytes).contains(share));
                let rest = shares.iter().fold(mebibytes, |rest, (share, _)| rest.saturating_sub(*share));
                let factors = [own("memoryOverheadFactor"), "spark.kubernetes.memoryOverheadFactor".to_owned()];
                shares.extend(factors.into_iter().find(|key| conf.contains(key)).map(|key| (rest, key)));
                shares.into_iter().max().map_or_else(|| own("memory"), |(_, key)| key)
            }
            device => own(&format!("resource.{}.amount", device.rsplit('/').next().unwrap_or(device))),
        }
    }

    /// The most executors that Spark may ask for. A number that cannot be read is an error under its key.
    pub fn count(&self, by_key: &mut Findings) -> Count {
        const INSTANCES: &str = "spark.executor.instances";
        let mut read = self.reader(by_key);
        let mut keys = vec![INSTANCES.to_owned()];
        for prefix in ["spark.dynamicAllocation.", "spark.streaming.dynamicAllocation."] {
            let (switch, most) = (format!("{prefix}enabled"), format!("{prefix}maxExecutors"));
            if read.flag(&switch) != Some(true) {
                continue;
            }
            if !read.conf.contains(&most) {
                let has_own_field = self.fields.in_spec(&switch) == Some("spec.dynamicAllocation.enabled");
                let field =
                    if has_own_field { "spec.dynamicAllocation.maxExecutors".into() } else { self.fields.of(&most) };
                return Count { most: None, field };
            }
            keys.extend([format!("{prefix}minExecutors"), format!("{prefix}initialExecutors"), most]);
        }
        let given = keys.iter().filter_map(|key| Some((read.integer(key)?.max(0).unsigned_abs(), key.as_str())));
        // Spark starts two executors unless it is told otherwise.
        let (most, key) =
            given.max_by_key(|(count, key)| (*count, self.fields.in_spec(key).is_some())).unwrap_or((2, INSTANCES));
        Count { most: Some(most), field: self.fields.of(key) }
    }
}
