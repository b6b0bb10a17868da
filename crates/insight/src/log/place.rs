//! Tells the user's own code from Spark's and from libraries, in the frames of a trace.

use firesteel_lifecycle::FILE_LIMIT;

const PYTHON_LIBRARIES: [&str; 6] =
    ["/pyspark.zip/", "/pyspark/", "/py4j/", "/site-packages/", "/dist-packages/", "/lib/python3"];
/// Spark's launcher and the platform call the main class, so the outermost frame that is none of theirs is the user's.
const LAUNCHERS: [&str; 7] = ["java.", "javax.", "jdk.", "sun.", "scala.", "py4j.", "org.apache.spark."];
const SPARKS_EXAMPLES: &str = "org.apache.spark.examples.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place<'a> {
    /// The file's name, without its folder.
    pub file: &'a str,
    pub line: u32,
    pub is_on_executor: bool,
}

impl<'a> Place<'a> {
    /// A place is stored where the log's readers and others can see it, so only a plain file name will do.
    fn new(file: &'a str, line: &str, is_on_executor: bool) -> Option<Self> {
        let is_plain = file.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
        let line = line.parse().ok().filter(|_| is_plain && (1..=FILE_LIMIT).contains(&file.len()))?;
        Some(Self { file, line, is_on_executor })
    }

    /// Reads a line such as `File "/code/job.py", line 3, in main`, unless it is a library's.
    pub(super) fn of_python_frame(frame: &'a str, is_on_executor: bool) -> Option<Self> {
        let (path, rest) = frame.strip_prefix("  File \"")?.split_once("\", line ")?;
        let file = path.rsplit('/').next().filter(|_| !PYTHON_LIBRARIES.iter().any(|folder| path.contains(folder)))?;
        Self::new(file, rest.split(',').next()?, is_on_executor)
    }

    /// Reads a line such as `at org.example.Job.main(Job.scala:7)`, if its class is in `package`.
    pub(super) fn of_jvm_frame(frame: &'a str, package: &str, is_on_executor: bool) -> Option<Self> {
        let (method, location) = split_jvm_frame(frame)?;
        let (file, line) = location.split_once(':').filter(|_| method.starts_with(package))?;
        Self::new(file, line, is_on_executor)
    }
}

/// The start of the names of the user's classes, taken from the frames of the main thread.
pub(super) fn users_package<'a>(frames: impl DoubleEndedIterator<Item = &'a str>) -> Option<&'a str> {
    let is_users =
        |method: &&str| method.starts_with(SPARKS_EXAMPLES) || !LAUNCHERS.iter().any(|name| method.starts_with(name));
    let main = frames.rev().filter_map(|frame| Some(split_jvm_frame(frame)?.0)).find(is_users)?;
    if main.starts_with(SPARKS_EXAMPLES) {
        return Some(SPARKS_EXAMPLES);
    }
    // Two parts, as in `org.example.`, name the organization. A class with no package is matched by its own name.
    let class = main.rsplit_once('.')?.0;
    let end = class.match_indices('.').take(2).last().map(|(at, _)| at + 1);
    class.get(..end.unwrap_or(class.find('$').unwrap_or(class.len())))
}

/// The method, without its module or class loader, and what is in the brackets.
fn split_jvm_frame(frame: &str) -> Option<(&str, &str)> {
    let (method, rest) = frame.strip_prefix("\tat ")?.split_once('(')?;
    Some((method.rsplit('/').next()?, rest.split_once(')')?.0))
}
