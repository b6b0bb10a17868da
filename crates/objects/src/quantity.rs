//! Kubernetes' resource quantities, and what a pod requests in all.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::json::items;

const BINARY_UNITS: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// The first is a billionth, and each is a thousand times the one before.
const DECIMAL_UNITS: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
/// Later digits are dropped, so that the arithmetic fits in 128 bits.
const DIGITS: usize = 19;

/// Quantities by resource name, each in thousandths of a unit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Amounts(BTreeMap<String, u128>);

/// Reads a quantity in thousandths of a unit, rounded up as Kubernetes does. Returns `None` if it is negative, or
/// Kubernetes would not accept it.
pub fn parse(text: &str) -> Option<u128> {
    parse_to(3, text)
}

/// Like [`parse`], but keeps this many decimal places.
pub fn parse_to(places: i64, text: &str) -> Option<u128> {
    let text = Some(text.trim()).filter(|text| !text.is_empty())?;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (number, unit) = unsigned.split_at(unsigned.find(|c| !matches!(c, '0'..='9' | '.')).unwrap_or(unsigned.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let position = |units: &[&str]| units.iter().position(|known| *known == unit);
    let (shift, exponent) = match (position(&BINARY_UNITS), position(&DECIMAL_UNITS)) {
        (Some(index), _) => (10 * (index + 1), 0),
        (_, Some(index)) => (0, 3 * index as i64 - 9),
        _ => (0, unit.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into()),
    };
    let digits = [whole, fraction].concat();
    let digits = digits.trim_start_matches('0');
    let (kept, dropped) = digits.split_at(digits.len().min(DIGITS));
    let amount = format!("0{kept}").parse::<u128>().ok().filter(|_| !dropped.contains('.'))? << shift;
    let exponent = exponent + places + dropped.len() as i64 - fraction.len() as i64;
    let scale = 10u128.saturating_pow(exponent.unsigned_abs().min(40) as u32);
    let amount = if exponent < 0 { amount.div_ceil(scale) } else { amount.saturating_mul(scale) };
    Some(amount).filter(|amount| *amount == 0 || !text.starts_with('-'))
}

/// Reads a quantity that is given as text or as a number.
pub fn of_json(amount: &Value) -> Option<u128> {
    amount.as_str().map_or_else(|| parse(&amount.as_number()?.to_string()), parse)
}

pub fn write(thousandths: u128) -> String {
    const MEBI: u128 = 1000 << 20;
    match thousandths {
        amount if amount > 0 && amount.is_multiple_of(MEBI) => format!("{}Mi", amount / MEBI),
        amount if amount.is_multiple_of(1000) => (amount / 1000).to_string(),
        amount => format!("{amount}m"),
    }
}

/// A container's limits, followed by its requests.
fn amounts_of(container: &Value) -> impl Iterator<Item = (&String, Option<u128>)> {
    let given = ["limits", "requests"].into_iter().filter_map(|kind| container["resources"][kind].as_object());
    given.flatten().map(|(name, amount)| (name, of_json(amount)))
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
