//! Finds what a driver has logged of its executors and of its own rights.

use firesteel_lifecycle::Symptom;

/// The phrases which show that the API server refused an executor.
const REFUSALS: [&str; 4] = ["is forbidden", "denied the request", "denied request", "\" is invalid: "];
/// The phrases with which Spark logs a lost executor. It suspects memory at any SIGKILL.
pub const LOSSES: [(&str, Symptom); 4] = [
    ("OOMKilled", Symptom::OutOfMemory),
    ("(JVM OOM)", Symptom::OutOfHeap),
    ("reason: Evicted", Symptom::Evicted),
    ("container OOM)", Symptom::Signal),
];
/// Spark's report of a lost executor names it, and gives the reason within this many lines.
const REPORT_LINES: usize = 24;
/// The verbs that a driver cannot do without. Spark also tries to delete whole collections as it stops,
/// but copes if that is denied.
const NEEDED_VERBS: [&str; 4] = [" cannot create ", " cannot get ", " cannot list ", " cannot watch "];

pub struct Sign<'a> {
    pub line: &'a str,
    pub index: usize,
    /// It is of an executor that was lost, and not of one that was refused.
    pub is_loss: bool,
    pub symptom: Option<Symptom>,
    /// The id of the executor that was lost.
    pub executor: Option<u32>,
}

/// The losses of executors, and the refusals that still stand, newest first.
pub fn of_executors(log: &[String]) -> impl Iterator<Item = Sign<'_>> {
    // A refusal is over once an executor has been made after it.
    let recovery = log.iter().rposition(|line| line.contains("Registered executor"));
    log.iter().enumerate().rev().filter_map(move |(index, line)| {
        if let Some((_, symptom)) = LOSSES.into_iter().find(|(words, _)| line.contains(words)) {
            let executor = log[..=index].iter().rev().take(REPORT_LINES).find_map(|line| executor_in(line));
            return Some(Sign { line, index, is_loss: true, symptom: Some(symptom), executor });
        }
        let is_refusal = Some(index) > recovery && REFUSALS.iter().any(|words| line.contains(words));
        is_refusal.then(|| Sign { line, index, is_loss: false, symptom: Symptom::in_words(line), executor: None })
    })
}

/// Whether the line says that the driver's account may not do what every driver must.
pub fn is_denial(line: &str) -> bool {
    let says = |words: &[&str]| words.iter().any(|word| line.contains(word));
    says(&["system:serviceaccount:"]) && says(&NEEDED_VERBS) && says(&["pods", "configmaps"])
}

fn executor_in(line: &str) -> Option<u32> {
    line.split_once("The executor with id ")?.1.split(' ').next()?.parse().ok()
}
