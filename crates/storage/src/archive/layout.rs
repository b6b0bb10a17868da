//! Where the archive keeps what. This is a stored format.
//!
//! ```text
//! records/namespace=NAMESPACE/date=DATE/NAME.UID.ATTEMPT.jsonl.gz    one record
//! records/namespace=NAMESPACE/date=DATE/merged_HASH.jsonl.gz         many records of a finished day
//! logs/namespace=NAMESPACE/date=DATE/NAME.UID.ATTEMPT.POD.HASH.log.gz
//! ```

use firesteel_api::job_label_value;
use firesteel_insight::attempt::AttemptSummary;
use firesteel_objects::names;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use object_store::path::Path;

use super::Archive;

const RECORD_SUFFIX: &str = ".jsonl.gz";
/// No job's name has an underscore.
const MERGED_PREFIX: &str = "merged_";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tree {
    Records,
    Logs,
}

impl Archive {
    pub(super) fn tree(&self, tree: Tree) -> Path {
        self.root.clone().join(if tree == Tree::Records { "records" } else { "logs" })
    }

    pub(super) fn namespace_folder(&self, tree: Tree, namespace: &str) -> Path {
        self.tree(tree).join(format!("namespace={namespace}"))
    }

    pub(super) fn day_folder(&self, tree: Tree, namespace: &str, date: Date) -> Path {
        self.namespace_folder(tree, namespace).join(format!("date={date}"))
    }

    pub(super) fn record_file(&self, attempt: &AttemptSummary, date: Date) -> Path {
        self.day_folder(Tree::Records, &attempt.namespace, date).join(format!("{}{RECORD_SUFFIX}", stem(attempt)))
    }

    /// The name has a hash of the content, so that a poorer copy of a log can never overwrite a better one.
    pub(super) fn log_file(&self, attempt: &AttemptSummary, pod: &str, content: &[u8]) -> Path {
        let name = format!("{}.{pod}.{}.log.gz", stem(attempt), &names::hex_digest(content)[..8]);
        self.day_folder(Tree::Logs, &attempt.namespace, date_of(attempt.ended)).join(name)
    }
}

pub(super) fn merged_file(folder: &Path, content: &[u8]) -> Path {
    folder.clone().join(format!("{MERGED_PREFIX}{}{RECORD_SUFFIX}", &names::hex_digest(content)[..16]))
}

fn stem(attempt: &AttemptSummary) -> String {
    // Whoever may create pods can make up an owner, whose name and UID may be any text.
    let plain =
        |text: &str| if names::is_label_value(text) { text.to_owned() } else { names::hex_digest(text.as_bytes()) };
    format!("{}.{}.{}", plain(&job_label_value(&attempt.name)), plain(&attempt.uid), attempt.attempt)
}

pub(super) fn date_of(time: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(time).date()
}

pub(super) fn namespace_of(folder: &Path) -> Option<&str> {
    folder.filename()?.strip_prefix("namespace=")
}

pub(super) fn date_in(folder: &Path) -> Option<Date> {
    folder.filename()?.strip_prefix("date=")?.parse().ok()
}

pub(super) fn holds_records(file: &Path) -> bool {
    file.filename().is_some_and(|name| name.ends_with(RECORD_SUFFIX))
}

pub(super) fn is_merged(file: &Path) -> bool {
    file.filename().is_some_and(|name| name.starts_with(MERGED_PREFIX))
}

/// The job whose record the file holds, as a label value, if the file's name shows one.
pub(super) fn job_in(file: &Path) -> Option<&str> {
    let stem = file.filename().and_then(|file| file.strip_suffix(RECORD_SUFFIX));
    let job = stem.and_then(|stem| stem.rsplit_once('.').filter(|(_, number)| number.parse::<i64>().is_ok()));
    job.and_then(|(job, _)| job.rsplit_once('.')).map(|(job, _)| job)
}
