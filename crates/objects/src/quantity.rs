//! Kubernetes' resource quantities, and what a pod requests in all.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::finding::{Findings, quoted};
use crate::json::items;

const UNITS: [(&str, f64); 15] = [
    ("Ki", 1024.0),
    ("Mi", (1u64 << 20) as f64),
    ("Gi", (1u64 << 30) as f64),
    ("Ti", (1u64 << 40) as f64),
    ("Pi", (1u64 << 50) as f64),
    ("Ei", (1u64 << 60) as f64),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
];

/// Quantities by resource name, each in thousandths of a unit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Amounts(BTreeMap<String, u128>);

/// Reads a quantity in thousandths of a unit. Returns `None` if it is negative, or Kubernetes would not accept it.
pub fn parse(text: &str) -> Option<u128> {
    let text = text.trim();
    let (number, factor) =
        UNITS.iter().find_map(|(unit, factor)| Some((text.strip_suffix(unit)?, *factor))).unwrap_or((text, 1.0));
    let amount = number.parse::<f64>().ok().filter(|amount| amount.is_finite() && *amount >= 0.0)?;
    Some((amount * factor * 1000.0).round() as u128)
}

pub fn write(thousandths: u128) -> String {
    const MEBI: u128 = 1000 << 20;
    match thousandths {
        amount if amount > 0 && amount.is_multiple_of(MEBI) => format!("{}Mi", amount / MEBI),
        amount if amount.is_multiple_of(1000) => (amount / 1000).to_string(),
        amount => format!("{amount}m"),
    }
}

/// Reports each amount of a pod's containers that Kubernetes would refuse.
pub fn check_pod(pod: &Value, field: &str, findings: &mut Findings) {
    for list in ["initContainers", "containers"] {
        for (index, container) in items(&pod["spec"][list]).iter().enumerate() {
            for (name, _) in amounts_of(container).filter(|(_, amount)| amount.is_none()) {
                let message = format!("the amount of {} is no Kubernetes quantity, such as 500m or 4Gi", quoted(name));
                findings.error(format!("{field}.spec.{list}[{index}].resources"), message);
            }
        }
    }
}

/// A container's limits, followed by its requests.
fn amounts_of(container: &Value) -> impl Iterator<Item = (&String, Option<u128>)> {
    let given = ["limits", "requests"].into_iter().filter_map(|kind| container["resources"][kind].as_object());
    given.flatten().map(|(name, amount)| (name, amount.as_str().map_or_else(|| parse(&amount.to_string()), parse)))
}

impl Amounts {
    /// A pod's requests as the scheduler counts them.
    pub fn of_pod(pod: &Value) -> Self {
        let inits = items(&pod["spec"]["initContainers"]).iter();
        let inits = inits.map(|init| (Self::of_container(init), init["restartPolicy"] == "Always"));
        Self::of_containers(inits, items(&pod["spec"]["containers"]).iter().map(Self::of_container))
    }

    /// Each of `inits` comes with whether it is a sidecar. An init container runs beside only the sidecars before it.
    pub(crate) fn of_containers(inits: impl Iterator<Item = (Self, bool)>, others: impl Iterator<Item = Self>) -> Self {
        let (mut running, mut peak) = (Self::default(), Self::default());
        for (mut own, is_sidecar) in inits {
            if is_sidecar {
                running = running.plus(&own, 1);
            } else {
                // A resource that this container does not request cannot peak here, since sidecars run to the end.
                for (name, amount) in &mut own.0 {
                    *amount = amount.saturating_add(running.0.get(name).copied().unwrap_or(0));
                }
                peak = peak.at_least(&own);
            }
        }
        others.fold(running, |sum, one| sum.plus(&one, 1)).at_least(&peak)
    }

    pub(crate) fn of_quantities(given: &BTreeMap<String, String>) -> Self {
        Self(given.iter().filter_map(|(name, amount)| Some((name.clone(), parse(amount)?))).collect())
    }

    /// The sum of the resources that `is_wanted` picks by name, in whole units.
    pub fn total(&self, is_wanted: impl Fn(&str) -> bool) -> f64 {
        self.0.iter().filter(|(name, _)| is_wanted(name)).fold(0.0, |sum, (_, amount)| sum + *amount as f64 / 1000.0)
    }

    /// A container's requests. As in Kubernetes, a limit serves as the request where none is given.
    fn of_container(container: &Value) -> Self {
        Self(amounts_of(container).filter_map(|(name, amount)| Some((name.clone(), amount?))).collect())
    }

    pub fn plus(self, other: &Self, times: u32) -> Self {
        self.combined(other, |own, other| own.saturating_add(other.saturating_mul(times.into())))
    }

    fn at_least(self, other: &Self) -> Self {
        self.combined(other, u128::max)
    }

    fn combined(mut self, other: &Self, combine: impl Fn(u128, u128) -> u128) -> Self {
        for (name, amount) in &other.0 {
            let own = self.0.entry(name.clone()).or_default();
            *own = combine(*own, *amount);
        }
        self
    }

    pub fn to_json(&self) -> Value {
        Value::Object(self.0.iter().map(|(name, amount)| (name.clone(), write(*amount).into())).collect())
    }
}
