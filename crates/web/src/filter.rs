//! The text of the page's filter: label selectors as kubectl takes them, statuses, and words.

use std::str::FromStr;

use firesteel_insight::{JobStatus, Overview};
use firesteel_objects::Selector;

const LONGEST_TEXT: usize = 1000;

/// A job must fit every selector and word, and one of the statuses.
#[derive(Debug, Default, PartialEq)]
pub struct Filter {
    selectors: Vec<Selector>,
    statuses: Vec<JobStatus>,
    wants_attention: bool,
    words: Vec<String>,
}

impl FromStr for Filter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > LONGEST_TEXT {
            return Err(format!("it is longer than the limit of {LONGEST_TEXT} bytes"));
        }
        let mut filter = Self::default();
        for term in terms(text) {
            match term.parse::<JobStatus>() {
                _ if term.contains(['=', '!', '<', '>', '(', ')', ',']) => filter.selectors.push(term.parse()?),
                Ok(status) => filter.statuses.push(status),
                Err(_) if term.eq_ignore_ascii_case("attention") => filter.wants_attention = true,
                Err(_) => filter.words.push(term.to_lowercase()),
            }
        }
        Ok(filter)
    }
}

impl Filter {
    pub fn matches(&self, job: &Overview) -> bool {
        let has = |word: &String| {
            [&job.name, &job.namespace].into_iter().chain(&job.queue).any(|name| name.contains(word))
                || job
                    .labels
                    .iter()
                    .any(|(key, value)| key.eq_ignore_ascii_case(word) || value.eq_ignore_ascii_case(word))
        };
        (self.statuses.is_empty() || self.statuses.contains(&job.status))
            && (!self.wants_attention || job.attention.is_some())
            && self.selectors.iter().all(|selector| selector.matches(&job.labels))
            && self.words.iter().all(has)
    }
}

/// Splits the text at blanks, except for those within a selector, as in `team in (a, b)` and `team = a`.
fn terms(text: &str) -> Vec<String> {
    let (mut terms, mut words) = (Vec::<String>::new(), text.split_whitespace().peekable());
    while let Some(word) = words.next() {
        let is_operator = |name: &str| match word.strip_prefix(name) {
            Some("") => words.clone().next().is_some_and(|next| next.starts_with('(')),
            rest => rest.is_some_and(|rest| rest.starts_with('(')),
        };
        let continues = word.starts_with(['=', '<', '>', '(', ')', ','])
            || word.starts_with("!=")
            || is_operator("in")
            || is_operator("notin");
        let is_open = |term: &str| term.ends_with(['=', '<', '>', '!', ',']) || term.rfind('(') > term.rfind(')');
        match terms.last_mut() {
            Some(last) if continues || is_open(last) => last.extend([" ", word]),
            _ => terms.push(word.to_owned()),
        }
    }
    terms
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use firesteel_insight::{JobView, Kind};
    use serde_json::json;

    use super::*;

    fn job(name: &str, status: JobStatus, labels: serde_json::Value) -> Overview {
        let object = json!({"metadata": {"name": name, "namespace": "sales", "labels": labels}});
        Overview { status, ..Overview::new(&JobView::of_value(Kind::ApacheApplication, &object), None) }
    }

    #[test]
    fn a_selector_is_exact_a_status_is_ours_and_a_word_is_part_of_a_name() {
        let jobs = [
            job("etl", JobStatus::Failed, json!({"team": "web", "tier": "2"})),
            job("failed-logins", JobStatus::Running, json!({"team": "webhooks"})),
            job("login", JobStatus::Killed, json!({})),
        ];
        for (text, names) in [
            ("", "etl failed-logins login"),
            ("team=web", "etl"),
            ("team != web", "failed-logins login"),
            ("team in (web, webhooks) running", "failed-logins"),
            ("log team notin(webhooks)", "login"),
            ("!team", "login"),
            ("team, tier>1", "etl"),
            ("FAILED", "etl"),
            ("failed killed", "etl login"),
            ("failed-", "failed-logins"),
            ("log in", "failed-logins login"),
            ("web", "etl"),
            ("Sales tier", "etl"),
            ("attention", ""),
        ] {
            let filter: Filter = text.parse().unwrap();
            let found = jobs.iter().filter(|job| filter.matches(job)).map(|job| &*job.name);
            assert_eq!(Vec::from_iter(found).join(" "), names, "{text}");
        }
        assert!("team in (a".parse::<Filter>().unwrap_err().contains("is not of the form key=value"));
        assert!("a".repeat(1001).parse::<Filter>().unwrap_err().contains("1000 bytes"));
    }

    #[test]
    fn any_selector_that_kubectl_takes_means_the_same_here_and_nothing_else_panics() {
        let pieces = ["a", "b", "1", "=", "==", "!=", "!", ",", " in ", " notin ", "(", ")", "(a, b)", " ", ">", "é"];
        let labels = [json!({}), json!({"a": "b"}), json!({"a": "a", "b": "1"}), json!({"a": "", "b": "11"})];
        let (jobs, mut compared) = (labels.map(|labels| job("x", JobStatus::Running, labels)), 0);
        for seed in 0..20_000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text = String::from_iter((0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]));
            let filter = text.parse::<Filter>();
            if let Some(selector) = text.parse::<Selector>().ok().filter(|_| text.contains(['=', '!', '(', ',', '>'])) {
                let filter = filter.map_err(|error| format!("{text}: {error}")).unwrap();
                assert!(jobs.iter().all(|job| filter.matches(job) == selector.matches(&job.labels)), "{text}");
                compared += 1;
            }
        }
        assert!(compared > 200, "{compared}");
    }
}
