//! Problems in users' input, each tied to the field or conf key that causes it.

use std::collections::HashSet;
use std::fmt;

pub const QUOTED_CHARACTERS: usize = 120;
const LONGEST_WORD: usize = 100;
const LAST_OF_ITS_KIND: &str = " (any further ones are left out)";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    pub severity: Severity,
    pub field: String,
    pub message: String,
}

impl Finding {
    pub fn error(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, field: field.into(), message: message.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.message)
    }
}

impl std::error::Error for Finding {}

/// Collects problems, in the order found and without repeats.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    ordered: Vec<Finding>,
    seen: HashSet<Finding>,
    /// How many findings there are of each severity.
    counts: [usize; 2],
}

impl Findings {
    /// The most findings kept of each severity. A mistake that a generator repeats would otherwise be reported without
    /// end.
    const MOST: usize = 200;

    pub fn error(&mut self, field: impl Into<String>, message: impl Into<String>) {
        self.add(Finding::error(field, message));
    }

    pub fn warn(&mut self, field: impl Into<String>, message: impl Into<String>) {
        self.add(Finding { severity: Severity::Warning, ..Finding::error(field, message) });
    }

    pub fn add(&mut self, finding: Finding) {
        /// A field's name is cut to this length, since it may include a map key of any length.
        const FIELD_BYTES: usize = 1024;
        if self.is_full(finding.severity) {
            return;
        }
        let mut finding = finding;
        if finding.field.len() > FIELD_BYTES {
            finding.field = format!("{}…", &finding.field[..finding.field.floor_char_boundary(FIELD_BYTES)]);
        }
        if self.seen.insert(finding.clone()) {
            self.counts[finding.severity as usize] += 1;
            if self.is_full(finding.severity) && !finding.message.ends_with(LAST_OF_ITS_KIND) {
                finding.message += LAST_OF_ITS_KIND;
            }
            self.ordered.push(finding);
        }
    }

    pub(crate) fn is_full(&self, severity: Severity) -> bool {
        self.counts[severity as usize] >= Self::MOST
    }

    pub fn rewrite(&mut self, change: impl Fn(Finding) -> Finding) {
        std::mem::take(self).ordered.into_iter().for_each(|finding| self.add(change(finding)));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.ordered.iter()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.iter().filter(|finding| finding.severity == Severity::Error)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Finding> {
        self.iter().filter(|finding| finding.severity == Severity::Warning)
    }

    pub fn has_errors(&self) -> bool {
        self.counts[Severity::Error as usize] > 0
    }

    /// All errors as one line.
    pub fn error_summary(&self) -> String {
        self.errors().map(Finding::to_string).collect::<Vec<_>>().join("; ")
    }
}

/// Quotes a user's text for a message: control characters are escaped, and long text is cut.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Where a value is in a document.
#[derive(Clone, Copy)]
pub(crate) enum Path<'a> {
    Root(&'a str),
    Field(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Path::Root(root) => f.write_str(root),
            Path::Field(parent, name) if name.len() > LONGEST_WORD => write!(f, "{parent}[{}]", quoted(name)),
            Path::Field(Path::Root(""), name) => f.write_str(name),
            Path::Field(parent, name) if name.chars().all(|c| c.is_ascii_alphanumeric()) => {
                write!(f, "{parent}.{name}")
            }
            Path::Field(parent, name) => write!(f, "{parent}[{}]", quoted(name)),
            Path::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = word.to_lowercase();
    let distance = |candidate: &str| strsim::damerau_levenshtein(&word, &candidate.to_lowercase());
    // The distance is at least the difference in length, and that is much quicker to tell.
    let near =
        candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= candidate.len().div_ceil(3));
    let best = near.min_by_key(|candidate| distance(candidate))?;
    (distance(best) <= best.len().div_ceil(3)).then_some(best)
}
