//! Finds, in a driver's log, the exception that ended it.

#[derive(Debug, PartialEq, Eq)]
pub struct Exception<'a> {
    pub thrown: &'a str,
    /// The root cause, which is the same as `thrown` if that had no cause.
    pub last_cause: &'a str,
    /// The exception was thrown in a task, and the driver only passed it on.
    pub is_of_task: bool,
    /// Nothing caught the exception. A caught exception may have been handled long before the end.
    pub is_uncaught: bool,
}

const UNCAUGHT: &str = "Exception in thread \"main\" ";
const TRACEBACK: &str = "Traceback (most recent call last):";
const CAUSE: &str = "Caused by: ";

/// Finds the last uncaught exception, or else the last of any kind. Stopping Spark often throws more of them.
pub fn find(log: &[String]) -> Option<Exception<'_>> {
    let last = |is_it: fn(&str) -> bool| log.iter().rposition(|line| is_it(line));
    let uncaught = last(|line| line.starts_with(UNCAUGHT) || line.ends_with(TRACEBACK));
    let start = uncaught.or_else(|| last(names_exception)).or_else(|| last(|line| line.starts_with(CAUSE)))?;
    let trace = log.get(start..)?.iter().enumerate().take_while(|(index, line)| *index == 0 || !is_logged(line));
    let mut causes = trace.scan(false, |in_traceback, (_, line)| {
        let is_indented = line.starts_with([' ', '\t']) || line.is_empty();
        let ends_traceback = !is_indented && std::mem::replace(in_traceback, line.ends_with(TRACEBACK));
        let marked = [UNCAUGHT, CAUSE, ": "].into_iter().find_map(|mark| line.strip_prefix(mark));
        Some(marked.or((ends_traceback || names_exception(line)).then_some(line)).filter(|_| !*in_traceback))
    });
    let thrown = causes.find_map(|cause| cause)?;
    let is_of_task = log.iter().any(|line| line.contains("Job aborted due to stage failure"));
    Some(Exception {
        thrown,
        is_of_task,
        is_uncaught: uncaught.is_some(),
        last_cause: causes.flatten().last().unwrap_or(thrown),
    })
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
