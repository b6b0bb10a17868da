//! Spark's byte sizes, in which `m` is a mebibyte and there are no fractions.

use firesteel_objects::finding::quoted;

use crate::version::Rules;

pub const MIB: u64 = 1 << 20;
pub(crate) const DEFAULT_HEAP_MIB: u64 = 1024;
pub(crate) const JVM_OVERHEAD_FACTOR: f64 = 0.1;

/// What a JVM needs besides its heap. All sizes are in mebibytes.
pub(crate) fn overhead(heap: u64, factor: f64, minimum: Option<u64>) -> u64 {
    // Spark truncates to a 32-bit integer here.
    u64::from(((factor * heap as f64) as i32).unsigned_abs()).max(minimum.unwrap_or(384))
}

/// Reads a size in bytes. A bare number counts in units of `default_unit` bytes.
pub fn parse(text: &str, default_unit: u64) -> Result<u64, String> {
    let lowered = text.trim().to_ascii_lowercase();
    let (digits, suffix) = split_number(&lowered);
    let unit = match suffix {
        "" => Some(default_unit),
        "b" => Some(1),
        _ => binary_unit(suffix.strip_suffix('b').unwrap_or(suffix)),
    };
    let Some(unit) = unit.filter(|_| !digits.is_empty()) else {
        return Err(format!("{} is not a Spark size; use a whole number and a unit, such as 512m or 4g", quoted(text)));
    };
    let bytes = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(unit));
    bytes.filter(|bytes| i64::try_from(*bytes).is_ok()).ok_or_else(|| format!("{} is too large", quoted(text)))
}

/// Like [`parse`], but also takes units such as `Gi` under the rules of Spark 4.2 and later.
pub fn parse_under(rules: Rules, text: &str, default_unit: u64) -> Result<u64, String> {
    let converted = without_iec_suffix(text).filter(|_| rules >= Rules::V4_2);
    parse(converted.as_deref().unwrap_or(text), default_unit)
}

/// Rewrites `8Gi` or `8GiB` as `8g`, which every Spark release and the JVM can read.
pub fn without_iec_suffix(text: &str) -> Option<String> {
    let lowered = text.trim().to_ascii_lowercase();
    let (digits, suffix) = split_number(&lowered);
    let letter = suffix.strip_suffix("ib").or_else(|| suffix.strip_suffix('i'))?;
    (binary_unit(letter).is_some() && !digits.is_empty()).then(|| format!("{digits}{letter}"))
}

pub(crate) fn split_number(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

fn binary_unit(letter: &str) -> Option<u64> {
    let power = ["k", "m", "g", "t", "p"].iter().position(|known| *known == letter)?;
    Some(1 << (10 * (power + 1)))
}
