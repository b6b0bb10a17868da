//! The annotation that suspends a SparkConnect, since upstream's CRD has no `spec.suspend` and would prune one.

use firesteel_objects::Metadata;

pub const KEY: &str = "firesteel.dev/suspend";
/// The warning for the annotation on another kind, or with another value.
pub(crate) const MISUSE: &str =
    "has an effect only on a SparkConnect, where it is \"true\" or \"false\"; other kinds have spec.suspend";

/// Takes out an annotation that has a valid value, and returns that. Any other stays, to be warned of.
pub(crate) fn take(metadata: &mut Metadata) -> Option<bool> {
    let is_suspended = metadata.annotations.get(KEY)?.trim().to_ascii_lowercase().parse().ok()?;
    metadata.annotations.remove(KEY);
    Some(is_suspended)
}
