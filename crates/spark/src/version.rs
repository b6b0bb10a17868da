//! Which Spark release's submission rules apply.

use firesteel_objects::{Findings, limits, names};

/// The releases whose Kubernetes submission differs, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rules {
    V3_5,
    V4_0,
    V4_1,
    V4_2,
    V4_3,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SparkVersion {
    text: String,
    release: Option<(u32, u32)>,
}

impl SparkVersion {
    const NEWEST: &str = "4.3.0";

    /// Takes any text. A text that does not start with a release, such as `4.2`, gets the newest rules.
    pub fn new(text: &str) -> Self {
        let text = Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or(Self::NEWEST);
        let text = &text[..text.floor_char_boundary(limits::VERSION_BYTES)];
        let mut numbers = text.trim_start_matches('v').split(['.', '-', '_', '+']).map(|part| part.parse().ok());
        let release = numbers.next().flatten().zip(numbers.next().flatten());
        Self { text: text.to_owned(), release }
    }

    /// Reports a version in a spec that is too long. The version fills placeholders, so its length counts many times.
    pub fn check(text: Option<&str>, field: &str, findings: &mut Findings) {
        if text.is_some_and(|text| text.trim().len() > limits::VERSION_BYTES) {
            findings.error(field, limits::too_many(limits::VERSION_BYTES, "bytes; give a release, such as 4.2.0"));
        }
    }

    pub fn rules(&self) -> Rules {
        match self.release {
            Some((..=3, _)) => Rules::V3_5,
            Some((4, 0)) => Rules::V4_0,
            Some((4, 1)) => Rules::V4_1,
            Some((4, 2)) => Rules::V4_2,
            _ => Rules::V4_3,
        }
    }

    pub fn has_pod_templates(&self) -> bool {
        self.is_at_least(3, 0)
    }

    /// Whether the text starts with a release.
    pub fn is_known(&self) -> bool {
        self.release.is_some()
    }

    pub fn is_at_least(&self, major: u32, minor: u32) -> bool {
        self.release.is_none_or(|release| release >= (major, minor))
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn label(&self) -> String {
        names::label_value(&self.text)
    }
}

impl Default for SparkVersion {
    fn default() -> Self {
        Self::new(Self::NEWEST)
    }
}
