//! Kubernetes' label selectors, as `kubectl -l` takes them.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::finding::quoted;
use crate::names;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    text: String,
    requirements: Vec<(String, Test)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Test {
    Exists,
    IsAbsent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

impl Selector {
    /// Whether the selector has no requirements, and so selects everything.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.requirements.iter().all(|(key, test)| {
            let value = labels.get(key);
            let number = value.and_then(|value| value.parse::<i64>().ok());
            match test {
                Test::Exists => value.is_some(),
                Test::IsAbsent => value.is_none(),
                Test::In(values) => value.is_some_and(|value| values.contains(value)),
                Test::NotIn(values) => value.is_none_or(|value| !values.contains(value)),
                Test::Above(bound) => number.is_some_and(|number| number > *bound),
                Test::Below(bound) => number.is_some_and(|number| number < *bound),
            }
        })
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (text, mut is_in_list) = (text.trim(), false);
        let terms = text.split(move |character| {
            is_in_list = character == '(' || (is_in_list && character != ')');
            character == ',' && !is_in_list
        });
        let requirements = terms.filter(|_| !text.is_empty()).map(|term| {
            requirement(term.trim()).ok_or_else(|| {
                format!("{} is not of the form key=value, key!=value, key in (a,b), key or !key", quoted(term.trim()))
            })
        });
        Ok(Self { text: text.to_owned(), requirements: requirements.collect::<Result<_, _>>()? })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn requirement(term: &str) -> Option<(String, Test)> {
    if let Some(key) = term.strip_prefix('!').map(str::trim_start) {
        return is_key(key).then(|| (key.to_owned(), Test::IsAbsent));
    }
    let key_length = term.find(|character: char| character.is_whitespace() || "=!<>(".contains(character));
    let (key, rest) = term.split_at(key_length.unwrap_or(term.len()));
    let after = |operator: &str| rest.trim_start().strip_prefix(operator).map(str::trim_start);
    let value = |text: &str| Some(text.trim().to_owned()).filter(|value| names::is_label_value(value));
    let list = |text: &str| text.strip_prefix('(')?.strip_suffix(')')?.split(',').map(value).collect::<Option<_>>();
    let test = if rest.is_empty() {
        Test::Exists
    } else if let Some(given) = after("==").or(after("=")) {
        Test::In(vec![value(given)?])
    } else if let Some(given) = after("!=") {
        Test::NotIn(vec![value(given)?])
    } else if let Some(given) = after("in") {
        Test::In(list(given)?)
    } else if let Some(given) = after("notin") {
        Test::NotIn(list(given)?)
    } else if let Some(given) = after(">") {
        Test::Above(value(given)?.parse().ok()?)
    } else {
        Test::Below(value(after("<")?)?.parse().ok()?)
    };
    is_key(key).then(|| (key.to_owned(), test))
}

fn is_key(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(names::is_subdomain) && !name.is_empty() && names::is_label_value(name)
}
