//! The names of an event log's files.

pub(super) const IN_PROGRESS: &str = ".inprogress";
pub const ROLLING_PREFIX: &str = "eventlog_v2_";
const COMPACT: &str = ".compact";
/// These are Spark's own codecs. A log in `lzf` is found, so that it can be refused by name.
const EXTENSIONS: [&str; 5] = [".zstd", "", ".lz4", ".snappy", ".lzf"];

/// The files of a rolling log that are to be read, in order.
#[derive(Debug, PartialEq, Eq)]
pub struct Rolled<T> {
    pub files: Vec<T>,
    /// A History Server has compacted the log, or a file is missing.
    pub lacks_events: bool,
}

/// An application's id as Spark writes it in a file's name, which is never a path.
fn in_name(application_id: &str) -> String {
    let plain = |character: char| match character {
        ' ' | ':' | '/' => '-',
        _ if character.is_ascii_alphanumeric() || character == '-' => character.to_ascii_lowercase(),
        _ => '_',
    };
    application_id.chars().map(plain).collect()
}

pub fn rolling_folder(application_id: &str) -> String {
    format!("{ROLLING_PREFIX}{}", in_name(application_id))
}

/// Each name that a log in one file may have, with those of a finished log first.
pub fn single_files(application_id: &str) -> Vec<String> {
    let id = in_name(application_id);
    ["", IN_PROGRESS].iter().flat_map(|state| EXTENSIONS.map(|codec| format!("{id}{codec}{state}"))).collect()
}

/// The number of a file of a rolling log, which counts from 1.
pub fn index(name: &str) -> Option<u64> {
    name.strip_prefix("events_")?.split_once('_')?.0.parse().ok().filter(|_| !name.ends_with(IN_PROGRESS))
}

/// Picks the files of events from all that are in a rolling log's folder.
pub fn rolled<T>(listed: Vec<T>, name_of: impl Fn(&T) -> &str) -> Rolled<T> {
    let place = |file: &T| Some((index(name_of(file))?, name_of(file).ends_with(COMPACT)));
    let mut files = Vec::from_iter(listed.into_iter().filter_map(|file| Some((place(&file)?, file))));
    files.sort_by_key(|(place, _)| *place);
    // A compacted file stands for itself and for all files before it.
    let compacted = files.iter().rposition(|((_, is_compact), _)| *is_compact);
    files.drain(..compacted.unwrap_or(0));
    // An unpacked copy beside its original must not count twice.
    files.dedup_by_key(|((index, _), _)| *index);
    let has_gap = files.iter().zip(1..).any(|(((index, _), _), wanted)| *index != wanted);
    Rolled { files: files.into_iter().map(|(_, file)| file).collect(), lacks_events: has_gap || compacted.is_some() }
}
