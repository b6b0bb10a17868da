//! Amounts as people read them.

use jiff::SignedDuration;

pub fn bytes(bytes: u64) -> String {
    const UNITS: [&str; 6] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
    let power = (bytes.max(1).ilog(1024) as usize).min(UNITS.len() - 1);
    let amount = bytes as f64 / 1024_f64.powi(power as i32);
    format!("{amount:.*} {}", usize::from(power > 0 && amount < 10.0), UNITS[power])
}

pub fn seconds(seconds: f64) -> String {
    match seconds {
        0.0 => "0s".to_owned(),
        ..1.0 => format!("{:.0}ms", seconds * 1000.0),
        ..10.0 => format!("{seconds:.1}s"),
        _ => crate::span(SignedDuration::from_secs(seconds.round() as i64)),
    }
}

/// A number of hours, with two digits that count at least.
pub fn hours(hours: f64) -> String {
    let places = if hours == 0.0 { 0.0 } else { (1.0 - hours.abs().log10().floor()).clamp(0.0, 6.0) };
    format!("{hours:.*}", places as usize)
}

pub fn percent(part: f64, whole: f64) -> String {
    format!("{:.0}%", if whole > 0.0 { 100.0 * part / whole } else { 0.0 })
}

pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
