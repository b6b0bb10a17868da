//! Puts a profile's conf in its place: its defaults under all that a job says, and its enforced values over that.

use std::collections::BTreeSet;

use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_spark::{Conf, memory, size};

use super::Profile;
use crate::setting_fields::{Origin, SettingFields};

pub(super) const ROLES: [&str; 2] = ["driver", "executor"];
/// The settings that decide the number and size of executors start with these.
const SIZING: [&str; 15] = [
    "spark.executor.instances",
    "spark.executor.cores",
    "spark.executor.memory",
    "spark.executor.minMemoryOverhead",
    "spark.executor.pyspark.memory",
    "spark.executor.resource.",
    "spark.yarn.executor.memoryOverhead",
    "spark.memory.offHeap.",
    "spark.dynamicAllocation.enabled",
    "spark.streaming.dynamicAllocation.enabled",
    "spark.kubernetes.executor.request.",
    "spark.kubernetes.executor.limit.",
    "spark.kubernetes.executor.pod.",
    "spark.kubernetes.executor.podTemplate",
    "spark.kubernetes.memoryOverheadFactor",
];

/// The settings that Spark prefers to `key`, where they say the same thing for one role or in another way.
fn outranking(key: &str) -> Vec<String> {
    let for_each_role = |write: &dyn Fn(&str) -> String| Vec::from(ROLES.map(write));
    let Some((scope, setting)) = key.strip_prefix("spark.").and_then(|rest| rest.split_once('.')) else {
        return Vec::new();
    };
    let is_shared = ["container.image", "scheduler.name", "securityContext.allowPrivilegeEscalation"]
        .contains(&setting)
        || setting.starts_with("node.selector.");
    match (scope, setting, setting.strip_prefix("driverEnv.")) {
        ("kubernetes", ..) if is_shared => for_each_role(&|role| format!("spark.kubernetes.{role}.{setting}")),
        ("kubernetes", "memoryOverheadFactor", _) => {
            let factors = for_each_role(&|role| format!("spark.{role}.memoryOverheadFactor"));
            factors.iter().flat_map(|factor| outranking(factor)).chain(factors.clone()).collect()
        }
        ("kubernetes", _, Some(name)) => vec![format!("spark.kubernetes.driver.secretKeyRef.{name}")],
        ("executorEnv", name, _) => vec![format!("spark.kubernetes.executor.secretKeyRef.{name}")],
        ("driver" | "executor", "memoryOverheadFactor", _) => {
            vec![format!("spark.{scope}.memoryOverhead"), memory::old_overhead_key(scope)]
        }
        ("yarn", "driver.memoryOverhead" | "executor.memoryOverhead", _) => vec![format!("spark.{setting}")],
        ("driver" | "executor", "cores", _) => vec![format!("spark.kubernetes.{scope}.request.cores")],
        _ => Vec::new(),
    }
}

fn is_same(key: &str, one: &str, other: &str) -> bool {
    let bytes = |text: &str| size::parse(size::without_iec_suffix(text).as_deref().unwrap_or(text), size::MIB).ok();
    let is_size = key.ends_with(".memory") || key.ends_with(".memoryOverhead");
    one.trim() == other.trim() || (is_size && bytes(one).is_some() && bytes(one) == bytes(other))
}

impl Profile {
    /// Lays the profile's conf over the site's.
    pub(super) fn lay_over(&self, site: &mut Conf) {
        for layer in [&self.defaults, &self.enforced] {
            layer.iter().flat_map(|(key, _)| outranking(key)).for_each(|rival| drop(site.remove(&rival)));
            layer.iter().for_each(|(key, value)| site.set(key, value));
        }
    }

    /// Settles `conf`, in which the job's settings lie over the profile's. It may be called again after a later change.
    pub(crate) fn settle(&self, conf: &mut Conf, fields: &mut SettingFields, findings: &mut Findings) {
        let own = conf.iter().map(|(key, _)| key).filter(|key| fields.in_spec(key).is_some());
        for rival in Vec::from_iter(own.flat_map(outranking)) {
            if fields.origin(&rival) == Some(Origin::Default) {
                conf.remove(&rival);
                fields.remove(&rival);
            }
        }
        self.warn_of_outranked(conf, fields, findings);
        for (key, value) in self.enforced.iter() {
            if conf.get(key).is_none_or(|given| !is_same(key, given, value)) {
                self.warn_of_override(fields.in_spec(key).unwrap_or("spec"), key, findings);
            }
            conf.set(key, value);
            fields.insert_of_profile(key, self, Origin::Enforced);
            for rival in outranking(key) {
                let removed = if self.enforced.contains(&rival) { None } else { conf.remove(&rival) };
                if let Some(field) = fields.in_spec(&rival).filter(|_| removed.is_some_and(|given| given != value)) {
                    self.warn_of_override(field, key, findings);
                }
            }
        }
        self.fit_counts(conf, fields, findings);
        self.refuse_excluded_steps(conf, fields, findings);
    }

    /// Warns of each setting of the job's to which Spark will prefer an enforced one.
    fn warn_of_outranked(&self, conf: &Conf, fields: &SettingFields, findings: &mut Findings) {
        // Beside an enforced request, `cores` still says how many tasks run at once.
        for (key, given) in conf.iter().filter(|(key, _)| !key.ends_with(".cores") && !self.enforced.contains(key)) {
            let Some(field) = fields.in_spec(key) else { continue };
            let differs = |rival: &String| self.enforced.get(rival).is_some_and(|value| !is_same(key, given, value));
            if let Some(rival) = outranking(key).into_iter().find(differs) {
                self.warn_of_override(field, &rival, findings);
            }
        }
    }

    /// Spark refuses to start with more executors than `maxExecutors`, so where the profile gave one of the two numbers,
    /// the weaker moves to the stronger.
    fn fit_counts(&self, conf: &mut Conf, fields: &SettingFields, findings: &mut Findings) {
        const MOST: &str = "spark.dynamicAllocation.maxExecutors";
        const AT_START: [&str; 3] = [
            "spark.executor.instances",
            "spark.dynamicAllocation.minExecutors",
            "spark.dynamicAllocation.initialExecutors",
        ];
        if !conf.is_true("spark.dynamicAllocation.enabled") {
            return;
        }
        for key in AT_START {
            let given = |key| Some((fields.origin(key)?, conf.get(key)?.trim().parse::<u32>().ok()?, key));
            let Some((first, most)) = given(key).zip(given(MOST)) else { continue };
            let has_a_say = [first.0, most.0].iter().any(|it| matches!(it, Origin::Default | Origin::Enforced));
            if has_a_say && first.0 != most.0 && first.1 > most.1 {
                let ((.., weaker), (_, count, stronger)) = (first.min(most), first.max(most));
                conf.set(weaker, count.to_string());
                fields.in_spec(weaker).into_iter().for_each(|field| self.warn_of_override(field, stronger, findings));
            }
        }
    }

    /// Without these steps a pod is what its template says, and no setting sizes or places it.
    fn refuse_excluded_steps(&self, conf: &Conf, fields: &SettingFields, findings: &mut Findings) {
        let is_bound = |role: &&str| self.must_see_all_conf() || self.enforced_spots(role).next().is_some();
        for role in ROLES.into_iter().filter(is_bound) {
            let key = format!("spark.kubernetes.{role}.pod.excludedFeatureSteps");
            let is_needed =
                |steps: &str| ["Basic", "Credentials", "EnvSecrets", "${"].iter().any(|it| steps.contains(it));
            if let Some(field) = fields.in_spec(&key).filter(|_| conf.get(&key).is_some_and(is_needed)) {
                findings.error(field, format!("may leave out a step that {} relies on; remove it", self.title()));
            }
        }
    }

    /// Neither value is shown, since either may be a secret.
    pub(crate) fn warn_of_override(&self, field: &str, key: &str, findings: &mut Findings) {
        findings.warn(field, format!("is overridden, since {} enforces {}", self.title(), quoted(key)));
    }

    /// Whether a job cannot change a setting, since the profile enforces it or one that it would outrank.
    pub(crate) fn fixes(&self, key: &str) -> bool {
        self.enforced.iter().any(|(enforced, _)| enforced == key || outranking(enforced).iter().any(|it| it == key))
    }

    /// Whether a setting that the operator cannot see could take a job past what the profile allows.
    pub(crate) fn must_see_all_conf(&self) -> bool {
        !self.maxima.is_empty() || self.enforced.iter().any(|(key, _)| !outranking(key).is_empty())
    }

    /// Tells whether one such setting could.
    pub(crate) fn must_see(&self) -> impl Fn(&str) -> bool + use<> {
        let rivals = BTreeSet::from_iter(self.enforced.iter().flat_map(|(key, _)| outranking(key)));
        let sizing: &[&str] = if self.maxima.is_empty() { &[] } else { &SIZING };
        move |key| rivals.contains(key) || sizing.iter().any(|start| key.starts_with(start))
    }

    /// The enforced image of a role, with its key.
    pub(crate) fn enforced_image(&self, role: &str) -> Option<(String, &str)> {
        let keys = [format!("spark.kubernetes.{role}.container.image"), "spark.kubernetes.container.image".to_owned()];
        keys.into_iter().find_map(|key| self.enforced.get(&key).map(|image| (key, image)))
    }
}
