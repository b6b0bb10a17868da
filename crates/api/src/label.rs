//! The label that ties a job's objects to it.

use firesteel_objects::names;

/// A job's name may be longer than a label's value, so a long one is shortened and given a hash.
pub fn job_label_value(job_name: &str) -> String {
    names::label_value(job_name)
}
