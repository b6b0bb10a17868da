//! An amount of memory, in Spark's units or in Kubernetes'.

use firesteel_objects::quantity;
use firesteel_spark::size;

/// Reads a whole number of bytes, in thousandths as every quantity is.
pub fn parse(given: &str) -> Option<u128> {
    // Spark's units are tried first, since `m` and `G` mean other amounts to Kubernetes.
    let given = given.trim();
    let in_kubernetes = match given.strip_suffix('b').unwrap_or(given) {
        fraction if fraction.ends_with(['k', 'm', 'g', 't']) => format!("{}i", fraction.to_uppercase()),
        _ => given.to_owned(),
    };
    let bytes =
        size::parse(given, 1).map(u128::from).ok().or_else(|| Some(quantity::parse(&in_kubernetes)?.div_ceil(1000)))?;
    i64::try_from(bytes).is_ok().then(|| bytes * 1000)
}

/// Like [`parse`], in whole mebibytes.
pub fn mebibytes(given: &str) -> Option<u64> {
    u64::try_from((parse(given)? / 1000) >> 20).ok()
}
