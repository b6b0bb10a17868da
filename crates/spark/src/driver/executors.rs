//! The executors that a driver will create: how many, and what each requests.

use firesteel_objects::{Findings, json};
use serde_json::{Value, json};

use super::draft::Draft;
use super::{EXECUTOR_TEMPLATE_KEY, Submission, basics, resources, templates};
use crate::conf::{Conf, Reader};
use crate::pod_set::PodSet;

pub const ROLE: &str = "executor";
const INSTANCES_KEY: &str = "spark.executor.instances";
const DEFAULT_INSTANCES: u32 = 2;

/// The executors' template, whether inline or in a file, or else an empty one.
pub fn template(submission: &Submission, findings: &mut Findings) -> Value {
    let from_file = || templates::read_file(&mut Draft::new(submission, findings), EXECUTOR_TEMPLATE_KEY);
    submission.executor_template.clone().or_else(from_file).unwrap_or(json!({}))
}

/// The most executors that there may be, as a queue must know them. Returns `None` if there are no executor pods.
pub fn pod_set(submission: &Submission, findings: &mut Findings) -> Option<PodSet> {
    pod_set_of(submission, findings, numbers)
}

/// The executors that Spark asks for at the start, as a gang scheduler must know them.
pub fn initial_pod_set(submission: &Submission, findings: &mut Findings) -> Option<PodSet> {
    pod_set_of(submission, findings, |draft| {
        let instances = count(draft, INSTANCES_KEY);
        let initial = dynamic_prefix(draft.conf()).map_or(instances.unwrap_or(DEFAULT_INSTANCES), |prefix| {
            let bounds = ["initialExecutors", "minExecutors"].map(|bound| count(draft, &format!("{prefix}{bound}")));
            bounds.into_iter().chain([instances]).flatten().max().unwrap_or(0)
        });
        Some((initial, initial))
    })
}

/// Builds the executors' pod set. Its pod has only what matters to scheduling, and is not fit to run.
fn pod_set_of(
    submission: &Submission,
    findings: &mut Findings,
    numbers: fn(&mut Draft) -> Option<(u32, u32)>,
) -> Option<PodSet> {
    let mut draft = start(submission, findings)?;
    let (fewest, count) = numbers(&mut draft).filter(|(_, count)| *count > 0)?;
    for (prefix, field) in [("label", "labels"), ("annotation", "annotations")] {
        json::extend(&mut draft.metadata, field, submission.conf.under(&format!("spark.kubernetes.{ROLE}.{prefix}.")));
    }
    // A placeholder is no label value, and what Spark puts in its place differs from pod to pod or attempt to attempt.
    if let Some(Value::Object(labels)) = draft.metadata.get_mut("labels") {
        labels
            .retain(|_, value| !["{{APP_ID}}", "{{EXECUTOR_ID}}"].iter().any(|mark| json::text(value).contains(mark)));
    }
    Some(PodSet { role: ROLE, count, fewest, pod: draft.finish().pod })
}

/// An executor with its template, image, resources and placement. Returns `None` if executors are not pods.
pub(super) fn start<'a>(submission: &'a Submission, findings: &'a mut Findings) -> Option<Draft<'a>> {
    let template = template(submission, findings);
    let mut draft = Draft { role: ROLE, ..Draft::new(submission, findings) };
    if !are_pods(&mut draft.read, submission.is_client_mode) {
        return None;
    }
    templates::start_from(&mut draft, Some(template), ROLE);
    basics::name_container_and_image(&mut draft, ROLE);
    resources::configure(&mut draft, ROLE);
    basics::place(&mut draft, ROLE);
    Some(draft)
}

fn masters(read: &mut Reader) -> impl Iterator<Item = String> {
    ["spark.kubernetes.driver.master", "spark.master"].map(|key| read.text(key)).into_iter().flatten()
}

/// Whether the tasks run in the driver itself.
pub fn are_local(read: &mut Reader) -> bool {
    masters(read).any(|master| master.starts_with("local"))
}

pub fn are_pods(read: &mut Reader, is_client_mode: bool) -> bool {
    // A server takes its cluster from `spark.master` alone, which is always Kubernetes.
    !are_local(read) && (is_client_mode || !masters(read).any(|master| master.starts_with("spark://")))
}

/// Keeps dynamic allocation from asking for more than `most`, also at the start.
pub fn cap(submission: &mut Submission, most: u32) {
    let Some(prefix) = dynamic_prefix(&submission.conf) else { return };
    let ignored = &mut Findings::default();
    if prefix.contains("streaming") {
        // Streaming's dynamic allocation starts with as many executors as a job without it would.
        submission.conf.set_if_missing(INSTANCES_KEY, DEFAULT_INSTANCES.to_string());
    }
    for key in [INSTANCES_KEY.to_owned(), format!("{prefix}initialExecutors")] {
        if count(&mut Draft::new(submission, ignored), &key) > Some(most) {
            submission.conf.set(key, most.to_string());
        }
    }
    submission.conf.set(format!("{prefix}maxExecutors"), most.to_string());
}

/// Whether Spark adjusts the number of executors to the load.
pub fn are_dynamic(conf: &Conf) -> bool {
    dynamic_prefix(conf).is_some()
}

fn dynamic_prefix(conf: &Conf) -> Option<&'static str> {
    let prefixes = ["spark.dynamicAllocation.", "spark.streaming.dynamicAllocation."];
    prefixes.into_iter().find(|prefix| conf.is_true(&format!("{prefix}enabled")))
}

/// The fewest and the most executors that the job may have.
fn numbers(draft: &mut Draft) -> Option<(u32, u32)> {
    let Some(prefix) = dynamic_prefix(draft.conf()) else {
        let instances = count(draft, INSTANCES_KEY).unwrap_or(DEFAULT_INSTANCES);
        return Some((instances, instances));
    };
    let (fewest_key, most_key) = (format!("{prefix}minExecutors"), format!("{prefix}maxExecutors"));
    if !draft.conf().contains(&most_key) {
        let way_out = "set it to the most executors that the job may have";
        draft.error(&most_key, format!("is required, since quota cannot be reserved for an open number; {way_out}"));
    }
    let (fewest, most) = (count(draft, &fewest_key).unwrap_or(0), count(draft, &most_key)?);
    if fewest > most {
        draft.error(fewest_key, format!("is above maxExecutors, which is {most}"));
    }
    Some((fewest, most))
}

fn count(draft: &mut Draft, key: &str) -> Option<u32> {
    u32::try_from(draft.read.integer(key)?).map_err(|_| draft.error(key, "must not be negative")).ok()
}
