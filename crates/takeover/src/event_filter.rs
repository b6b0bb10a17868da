//! Which Kubernetes Events are written, by the rules of Apache's `events.enabled` and `events.excludedReasons`.

use firesteel_objects::finding::quoted;
use regex_lite::Regex;

#[derive(Clone, Debug)]
pub struct EventFilter {
    pub is_enabled: bool,
    excluded: Vec<Regex>,
}

impl EventFilter {
    pub fn new(is_enabled: bool, excluded: &str) -> Self {
        let mut filter = Self { is_enabled, excluded: Vec::new() };
        filter.exclude(excluded);
        filter
    }

    /// Replaces the excluded reasons by regular expressions, which commas separate. As in Apache's operator, an invalid
    /// one is logged and stops nothing.
    pub fn exclude(&mut self, list: &str) {
        let expressions = list.split(',').map(str::trim).filter(|expression| !expression.is_empty());
        let compiled = expressions.filter_map(|expression| {
            // It is checked alone first, or a stray bracket could close the group around it.
            let whole = Regex::new(expression).and_then(|_| Regex::new(&format!("^(?:{expression})$")));
            let shown = quoted(expression);
            let warn = |error: &_| tracing::warn!("{shown} excludes no Events: {error}. Give one such as Running.*");
            whole.inspect_err(warn).ok()
        });
        self.excluded = compiled.collect();
    }

    pub fn lets_through(&self, reason: &str) -> bool {
        self.is_enabled && !self.excluded.iter().any(|expression| expression.is_match(reason))
    }
}
