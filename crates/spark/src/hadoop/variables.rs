//! Hadoop's `${…}` references: to another setting, to `env.NAME`, or to the user's name and home.

use std::ops::Range;

use super::Texts;
use crate::conf::Conf;
use crate::secret_reference;

/// Hadoop's own limit.
const MAX_STEPS: usize = 20;

/// Where Hadoop would keep an unknown reference as text, this fails: such a text is never the key or the host that
/// was meant.
pub fn substitute(value: &str, settings: &Conf, environment: &Texts) -> Result<String, String> {
    let mut text = value.to_owned();
    for _ in 0..MAX_STEPS {
        if text.contains(secret_reference::START) {
            let way_out = "write the value out, or give it for this machine in core-site.xml";
            return Err(format!("it refers to a Secret, which only the driver can read; {way_out}"));
        }
        let Some(name) = first_reference(&text) else { return Ok(text) };
        let value = look_up(&text[name.clone()], settings, environment)?.to_owned();
        text.replace_range(name.start - "${".len()..=name.end, &value);
    }
    Err(format!("its ${{…}} references form a loop, or are {MAX_STEPS} or more; write the value out"))
}

/// The first name that holds no other reference, so that the inner one of `${a:-${b}}` comes first.
fn first_reference(text: &str) -> Option<Range<usize>> {
    text.match_indices("${").find_map(|(at, opening)| {
        let start = at + opening.len();
        let end = start + text[start..].find(['}', ' ', '$'])?;
        (end > start && text[end..].starts_with('}')).then_some(start..end)
    })
}

fn look_up<'a>(name: &'a str, settings: &'a Conf, environment: &'a Texts) -> Result<&'a str, String> {
    let variable = |name: &str| environment.get(name).map(String::as_str);
    let Some(reference) = name.strip_prefix("env.") else {
        let property = match name {
            "user.name" => variable("USER"),
            "user.home" => variable("HOME"),
            _ => None,
        };
        // The name is not shown, since it may be a piece of a password.
        let problem = "it has a ${…} reference to no Hadoop setting; for a variable, write ${env.NAME}";
        return property.or(settings.get(name)).ok_or_else(|| problem.to_owned());
    };
    match reference.split_once('-') {
        Some((name, default)) => Ok(match name.strip_suffix(':') {
            Some(name) => variable(name).filter(|value| !value.is_empty()).unwrap_or(default),
            None => variable(name).unwrap_or(default),
        }),
        None => (variable(reference).or(settings.get(name)))
            .ok_or_else(|| format!("it refers to the variable {reference}, which is not set here; export it")),
    }
}
