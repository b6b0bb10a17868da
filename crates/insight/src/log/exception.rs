//! Finds, in a driver's log, the exception that ended it.

use firesteel_lifecycle::CLASS_LIMIT;

use super::place::{Place, users_package};

#[derive(Debug, PartialEq, Eq)]
pub struct Exception<'a> {
    pub thrown: &'a str,
    /// The root cause, which is the same as `thrown` if that had no cause.
    pub last_cause: &'a str,
    /// The innermost frame of the user's own code.
    pub place: Option<Place<'a>>,
    /// The exception was thrown in a task, and the driver only passed it on.
    pub is_of_task: bool,
    /// Nothing caught the exception. A caught exception may have been handled long before the end.
    pub is_uncaught: bool,
    pub(super) trace: Vec<&'a str>,
}

const UNCAUGHT: &str = "Exception in thread \"main\" ";
const TRACEBACK: &str = "Traceback (most recent call last):";
/// Python indents all of the trace of an exception group, which has no one root cause.
const GROUP: &str = "  + Exception Group ";
const PYTHON_FRAME: &str = "  File \"";
const JOB_STARTS: &str = "SparkContext: Starting job: ";
const CAUSE: &str = "Caused by: ";
const TASK_FAILED: &str = "Job aborted due to stage failure";
/// In the trace of a failed task, the frames after this line are the driver's, until the next cause.
const DRIVERS_FRAMES: &str = "Driver stacktrace:";
/// Spark logs this before an exception of one of its own threads, and then exits.
const FATAL: &str = "Going to stop due to ";
/// Python prints these with no traceback's heading, if they are in the main file.
const SYNTAX_ERRORS: [&str; 3] = ["SyntaxError", "IndentationError", "TabError"];

impl<'a> Exception<'a> {
    /// The class of the root cause. It is stored where the log's readers and others can see it, so only a plain name
    /// will do.
    pub fn class(&self) -> Option<&'a str> {
        let class = self.last_cause.split(':').next()?.trim_end();
        let is_plain = class.chars().all(|c| c.is_alphanumeric() || "._$<>".contains(c));
        let name = class.rsplit('.').next()?.trim_start_matches('_');
        // A few classes of Python's own library are in lower case, such as `socket.gaierror` and `socket.timeout`.
        let is_class = name.starts_with(char::is_uppercase) || name.ends_with("error") || name == "timeout";
        (is_plain && is_class && class.len() <= CLASS_LIMIT).then_some(class)
    }

    pub(super) fn says(&self, phrase: &str) -> bool {
        self.trace.iter().any(|line| line.contains(phrase))
    }
}

/// Finds the last uncaught exception, or else the last of any kind. Stopping Spark often throws more of them.
pub fn find(log: &[String]) -> Option<Exception<'_>> {
    let last = |is_it: fn(&str) -> bool| log.iter().rposition(|line| is_it(line));
    let fatal = || last(|line| is_logged(line) && line.contains(FATAL)).map(|at| at + 1);
    let uncaught = (0..log.len()).rfind(|at| log[*at].starts_with(UNCAUGHT) || starts_traceback(&log[*at..]));
    let uncaught = uncaught.or_else(|| syntax_error(log)).or_else(fatal);
    let start = uncaught.or_else(|| last(names_exception)).or_else(|| last(|line| line.starts_with(CAUSE)))?;
    let trace = trace_from(log.get(start..)?);
    let causes = causes_in(&trace);
    // A program may print a traceback and go on. Only the JVM's main thread cannot.
    let went_on = !trace.first()?.starts_with(UNCAUGHT)
        && log[start..].iter().any(|line| line.contains(JOB_STARTS) || line.starts_with(GROUP));
    // An executor's traceback comes inside the text of the driver's own exception.
    let heading = &log[start.saturating_sub(2)..=start];
    let is_remote = trace.first()?.ends_with(TRACEBACK)
        && heading.iter().any(|line| line.contains("PythonException") || line.contains("from the Python worker"));
    let of_driver = || {
        let outer = log[..start].iter().rposition(|line| line == TRACEBACK).filter(|_| is_remote)?;
        python_place(&trace_from(&log[outer..start]), false)
    };
    Some(Exception {
        thrown: causes.first()?,
        last_cause: causes.last()?,
        place: python_place(&trace, is_remote).or_else(of_driver).or_else(|| jvm_place(&trace)),
        is_of_task: is_remote || trace.iter().any(|line| line.contains(TASK_FAILED)),
        is_uncaught: uncaught.is_some() && !went_on,
        trace,
    })
}

/// Whether these lines start with a traceback, and not with text that only ends as its heading does.
fn starts_traceback(lines: &[impl AsRef<str>]) -> bool {
    let mut lines = lines.iter().map(AsRef::as_ref);
    lines.next().is_some_and(|line| line.ends_with(TRACEBACK) && !is_logged(line))
        && lines.find(|line| !is_logged(line)).is_some_and(|line| line.starts_with(PYTHON_FRAME))
}

fn syntax_error(log: &[String]) -> Option<usize> {
    const LINES_BEFORE: usize = 4;
    let error = log.iter().rposition(|line| SYNTAX_ERRORS.contains(&line.split(':').next().unwrap_or_default()))?;
    (error.saturating_sub(LINES_BEFORE)..error).rfind(|at| log[*at].starts_with(PYTHON_FRAME))
}

/// The lines of the trace that starts the log. Python writes to another stream than the logger, so logged lines may
/// fall among its frames. Anywhere else, they end the trace.
fn trace_from(log: &[String]) -> Vec<&str> {
    let (mut trace, mut in_frames) = (Vec::new(), false);
    for line in log {
        match is_logged(line) && !trace.is_empty() {
            true if in_frames => continue,
            true => break,
            false => trace.push(line.as_str()),
        }
        in_frames = line.ends_with(TRACEBACK) || (in_frames && is_indented(line));
    }
    trace
}

/// The line of each exception in a trace, from the outermost to the root cause. An exception's text may have many
/// lines, so a line counts only where the format puts an exception.
fn causes_in<'a>(trace: &[&'a str]) -> Vec<&'a str> {
    let (mut causes, mut in_frames, mut previous) = (Vec::new(), false, "");
    for (index, line) in trace.iter().copied().enumerate() {
        if starts_traceback(&trace[index..]) || (index == 0 && line.starts_with(PYTHON_FRAME)) {
            in_frames = true;
        } else if !is_indented(line) {
            let is_of_py4j = previous.starts_with("py4j.protocol.Py4JJavaError");
            let marked = line.strip_prefix(UNCAUGHT).or(line.strip_prefix(": ").filter(|_| is_of_py4j));
            let follows_frames = index == 0 || previous.starts_with("\tat ") || previous.starts_with("\t... ");
            let marked = marked.or(line.strip_prefix(CAUSE).filter(|_| follows_frames));
            causes.extend(marked.or((in_frames || index == 0).then_some(line)));
            in_frames = false;
        }
        previous = if line.is_empty() { previous } else { line };
    }
    causes
}

fn python_place<'a>(trace: &[&'a str], is_on_executor: bool) -> Option<Place<'a>> {
    let frames = trace.iter().enumerate().take_while(|(index, line)| *index == 0 || is_indented(line));
    frames.filter_map(|(_, frame)| Place::of_python_frame(frame, is_on_executor)).last()
}

/// The user's innermost frame in the deepest cause that has one.
fn jvm_place<'a>(trace: &[&'a str]) -> Option<Place<'a>> {
    let of_main = &trace[..trace.iter().position(|line| line.starts_with(CAUSE)).unwrap_or(trace.len())];
    let package =
        users_package(of_main.iter().copied()).filter(|_| trace.first().is_some_and(|it| it.starts_with(UNCAUGHT)))?;
    let (mut place, mut is_sought, mut is_of_task, mut is_on_executor) = (None, true, false, false);
    for line in trace {
        is_of_task |= line.contains(TASK_FAILED);
        if line.starts_with(UNCAUGHT) || line.starts_with(CAUSE) {
            (is_sought, is_on_executor) = (true, is_of_task);
        }
        is_on_executor &= *line != DRIVERS_FRAMES;
        if let Some(found) = Place::of_jvm_frame(line, package, is_on_executor).filter(|_| is_sought) {
            (place, is_sought) = (Some(found), false);
        }
    }
    place
}

fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t']) || line.is_empty()
}

/// Whether a line starts with an exception's class, as `java.io.IOException: text` and `ValueError` do.
fn names_exception(line: &str) -> bool {
    let class = line.split(':').next().unwrap_or_default();
    (class.ends_with("Exception") || class.ends_with("Error"))
        && class != "Error"
        && class.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '$' | '_'))
}

/// Whether the logger wrote a line. Such a line starts with a date, or is JSON.
fn is_logged(line: &str) -> bool {
    line.starts_with("{\"")
        || line.get(..8).is_some_and(|date| date.chars().all(|c| c.is_ascii_digit() || "/-".contains(c)))
}
