//! The settings that a pod template can give too. Spark lays its conf over a template, so a profile's default has to
//! step aside for one, and an enforced value overrides one unseen.

use firesteel_objects::Findings;
use firesteel_objects::json::{self, as_object, items, object_in};
use firesteel_objects::validation::Place;
use firesteel_objects::validation::Step::{Index, Key};
use firesteel_spark::Conf;
use serde_json::Value;

use super::Profile;
use super::conf::ROLES;
use crate::setting_fields::{Origin, SettingFields};

/// Where in a pod a setting ends up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spot<'a> {
    Label(&'a str),
    Annotation(&'a str),
    NodeSelector(&'a str),
    Variable(&'a str),
    Scheduler,
    Account,
    CpuLimit,
}

/// A role's pod template as the job gave it.
pub(crate) struct Template<'a> {
    pub role: &'static str,
    pub field: &'a str,
    pub pod: &'a Value,
    /// The name of Spark's container. If no container has it, Spark runs in the first.
    pub container: &'a str,
}

impl<'a> Spot<'a> {
    pub(super) fn of(key: &'a str, role: &str) -> Option<Self> {
        let variables = if role == "driver" { "spark.kubernetes.driverEnv." } else { "spark.executorEnv." };
        if let Some(name) = key.strip_prefix(variables) {
            return Some(Self::Variable(name));
        }
        let setting = key.strip_prefix("spark.kubernetes.")?;
        let of_role = |setting: &'a str| setting.strip_prefix(role)?.strip_prefix('.');
        if setting.strip_prefix("authenticate.").and_then(of_role) == Some("serviceAccountName") {
            return Some(Self::Account);
        }
        match (of_role(setting).unwrap_or(setting).split_once('.')?, of_role(setting).is_some()) {
            (("scheduler", "name"), _) => Some(Self::Scheduler),
            (("node", rest), _) => rest.strip_prefix("selector.").map(Self::NodeSelector),
            (("label", name), true) => Some(Self::Label(name)),
            (("annotation", name), true) => Some(Self::Annotation(name)),
            (("secretKeyRef", name), true) => Some(Self::Variable(name)),
            (("limit", "cores"), true) => Some(Self::CpuLimit),
            _ => None,
        }
    }
}

impl Template<'_> {
    /// The site or the profile may name a template too, which is then no more than a default.
    fn is_the_jobs(&self) -> bool {
        self.field.starts_with("spec.")
    }

    /// The places at which the template has a value of the job's for a spot, each with that value.
    fn values_at<'s>(&self, spot: Spot<'s>) -> Vec<(Place<'s>, &Value)> {
        let containers = items(&self.pod["spec"]["containers"]);
        let index = containers.iter().position(|one| one["name"] == self.container).unwrap_or(0);
        let spark = [Key("spec"), Key("containers"), Index(index)];
        let places = match spot {
            Spot::Label(name) => vec![vec![Key("metadata"), Key("labels"), Key(name)]],
            Spot::Annotation(name) => vec![vec![Key("metadata"), Key("annotations"), Key(name)]],
            Spot::NodeSelector(name) => vec![vec![Key("spec"), Key("nodeSelector"), Key(name)]],
            Spot::Scheduler => vec![vec![Key("spec"), Key("schedulerName")]],
            Spot::Account => ["serviceAccountName", "serviceAccount"].map(|name| vec![Key("spec"), Key(name)]).into(),
            Spot::CpuLimit => vec![[spark, [Key("resources"), Key("limits"), Key("cpu")]].concat()],
            Spot::Variable(name) => {
                let variables = items(&self.pod["spec"]["containers"][index]["env"]).iter().enumerate();
                let named = variables.filter(|(_, variable)| variable["name"] == name);
                named.map(|(index, _)| [&spark[..], &[Key("env"), Index(index)]].concat()).collect()
            }
        };
        let found = places.into_iter().map(|steps| {
            let value = steps.iter().fold(self.pod, |value, step| step.follow(value));
            (Place(steps), value)
        });
        found.filter(|(_, value)| self.is_the_jobs() && !value.is_null() && *value != "").collect()
    }
}

impl Profile {
    pub(super) fn has_spot(&self, role: &str, spot: Spot) -> bool {
        self.defaults.iter().chain(self.enforced.iter()).any(|(key, _)| Spot::of(key, role) == Some(spot))
    }

    /// The enforced settings that reach a role's pod. Where two share a spot, only the role's own counts.
    pub(crate) fn enforced_spots<'a>(&'a self, role: &'a str) -> impl Iterator<Item = (Spot<'a>, &'a str, &'a str)> {
        let is_outranked = move |key: &str| for_role(key, role).is_some_and(|own| self.enforced.contains(&own));
        let effective = self.enforced.iter().filter(move |(key, _)| !is_outranked(key));
        effective.filter_map(move |(key, value)| Some((Spot::of(key, role)?, key, value)))
    }

    /// Takes out of `conf` the defaults that a template has a value of its own for.
    pub(crate) fn yield_to(&self, template: &Template, conf: &mut Conf, fields: &mut SettingFields) {
        let role = template.role;
        let defaults = conf.iter().filter(|(key, _)| fields.origin(key) == Some(Origin::Default));
        let outdone =
            defaults.filter(|(key, _)| Spot::of(key, role).is_some_and(|it| !template.values_at(it).is_empty()));
        for (key, value) in Conf::from_iter(outdone).iter() {
            conf.remove(key);
            // A setting for both roles still holds for the other one.
            let others = ROLES.into_iter().filter(|other| *other != role);
            for own in others.filter_map(|other| for_role(key, other)) {
                if !conf.contains(&own) {
                    fields.insert_of_profile(&own, self, Origin::Default);
                    conf.set(own, value);
                }
            }
        }
    }

    /// Warns of each value of a template that an enforced setting overrides.
    pub(crate) fn warn_of_template(&self, template: &Template, findings: &mut Findings) {
        self.enforced_spots(template.role).for_each(|enforced| self.warn_at(template, enforced, findings));
    }

    fn warn_at(&self, template: &Template, (spot, key, value): (Spot, &str, &str), findings: &mut Findings) {
        let differs = |given: &Value| {
            let given = given.get("value").unwrap_or(given);
            given.as_str().map_or_else(|| given.to_string(), str::to_owned) != value
        };
        for (Place(steps), _) in template.values_at(spot).into_iter().filter(|(_, given)| differs(given)) {
            self.warn_of_override(&Place::below(template.field, &steps), key, findings);
        }
    }

    /// Takes the account out of a template if one is enforced, since that is the one value that Spark may leave as it
    /// is. Returns whether there was one.
    pub(crate) fn drop_account(&self, role: &str, template: &mut Value) -> bool {
        let is_enforced = self.enforced_spots(role).any(|(spot, ..)| spot == Spot::Account);
        let Some(spec) = template.get_mut("spec").and_then(Value::as_object_mut).filter(|_| is_enforced) else {
            return false;
        };
        ["serviceAccountName", "serviceAccount"].map(|name| spec.remove(name)).iter().any(Option::is_some)
    }

    /// Gives a Connect server the enforced labels, annotations, placement and account of a driver. Spark does not build
    /// that pod, so its conf would not reach it. `given` is the server's template.
    pub(crate) fn impose_on_server(&self, pod: &mut Value, given: Option<&Template>, findings: &mut Findings) {
        // Only Spark can fill in a placeholder or a reference.
        let is_literal = |value: &str| !value.contains("{{") && !value.contains("${");
        for (spot, key, value) in self.enforced_spots("driver").filter(|(.., value)| is_literal(value)) {
            let mut within = |part: &str, map: &str, name: &str| {
                json::extend(object_in(as_object(pod), part), map, [(name, value)]);
            };
            match spot {
                Spot::Label(name) => within("metadata", "labels", name),
                Spot::Annotation(name) => within("metadata", "annotations", name),
                Spot::NodeSelector(name) => within("spec", "nodeSelector", name),
                Spot::Scheduler => json::extend(as_object(pod), "spec", [("schedulerName", value)]),
                Spot::Account => {
                    self.drop_account("driver", pod);
                    json::extend(as_object(pod), "spec", [("serviceAccountName", value)]);
                }
                Spot::Variable(_) | Spot::CpuLimit => continue,
            }
            given.into_iter().for_each(|template| self.warn_at(template, (spot, key, value), findings));
        }
    }
}

/// One role's own key for a setting of placement that is for both roles.
fn for_role(key: &str, role: &str) -> Option<String> {
    let setting = key.strip_prefix("spark.kubernetes.")?;
    let is_shared = setting == "scheduler.name" || setting.starts_with("node.selector.");
    is_shared.then(|| format!("spark.kubernetes.{role}.{setting}"))
}
