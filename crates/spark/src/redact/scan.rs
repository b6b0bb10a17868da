//! Finds what looks like a secret in free text, in time that depends only on the text's length.

use std::ops::Range;

use super::keys::{Mark, mark};
use crate::secret_reference::{self, Reference};

/// A word after `Bearer` or `Basic` that is shorter than this is prose, and not a token.
const SHORTEST_TOKEN: usize = 16;
const QUOTES: [&str; 4] = ["\\\"", "\"", "\\'", "'"];

/// Calls `found` with the byte range of everything in `text` that looks like a secret.
pub fn scan(text: &str, mut report: impl FnMut(Range<usize>)) {
    // A reference only names a Secret, and people need to see which.
    let mut found = |place: Range<usize>| {
        if Reference::whole(text[place.clone()].trim_matches(['"', '\'', '\\'])).is_none() {
            report(place);
        }
    };
    let mut start = 0;
    for word in text.split_inclusive(char::is_whitespace) {
        password_in_url(word).into_iter().for_each(|place| found(start + place.start..start + place.end));
        start += word.len();
    }
    let mut rest = text;
    while let Some((before, name, after)) = next_name(rest) {
        rest = match value_of(before, name, after) {
            Some((value, after)) => {
                let end = text.len() - after.len();
                if !value.is_empty() && !["true", "false"].contains(&value) {
                    found(end - value.len()..end);
                }
                after
            }
            None => after,
        };
    }
}

/// Where the password is in a URL. It runs to the last `@`, since people do not escape that sign in a password.
fn password_in_url(word: &str) -> Option<Range<usize>> {
    let (start, end) = (word.find(':')?, word.rfind('@').filter(|at| !word[*at..].starts_with("@sha256:"))?);
    let head = secret_reference::blanked(word.get(..end).filter(|_| start < end)?);
    if let Some((_, account)) = head.split_once("jdbc:oracle:") {
        return Some(end - account.split_once('/')?.1.len()..end);
    }
    let after_user = |(at, _): (usize, &str)| {
        let user = &head[at + "://".len()..];
        user[user.find([':', '/'])?..]
            .strip_prefix(':')
            .filter(|rest| !rest.starts_with("//") && !is_port_and_path(&head[..at], rest))
    };
    Some(end - head.match_indices("://").find_map(after_user)?.len()..end)
}

/// Whether the text after the colon is a port and a path, and no password. That is assumed only for HDFS or with
/// `user=`, where a Kerberos principal or a login brings its own `@`. Elsewhere a password may look the same.
fn is_port_and_path(scheme: &str, text: &str) -> bool {
    (scheme.ends_with("hdfs") || text.contains("user="))
        && text.split_once(['/', ';', '?']).is_some_and(|(port, _)| port.parse::<u16>().is_ok())
}

fn next_name(text: &str) -> Option<(&str, &str, &str)> {
    let is_of_name = |character: char| character.is_ascii_alphanumeric() || matches!(character, '.' | '_' | '-');
    let (before, rest) = text.split_at(text.find(is_of_name)?);
    let (name, after) = rest.split_at(rest.find(|character| !is_of_name(character)).unwrap_or(rest.len()));
    Some((before, name, after))
}

/// The secret that this name introduces, and the text after it.
fn value_of<'a>(before: &str, name: &str, after: &'a str) -> Option<(&'a str, &'a str)> {
    if is_scheme(name) {
        return token(after);
    }
    if name == "secret" && before.ends_with("${") {
        return None;
    }
    let unquoted = QUOTES.iter().find_map(|quote| after.strip_prefix(quote)).unwrap_or(after);
    let (needed, rest) = if let Some(rest) = unquoted.trim_start_matches(' ').strip_prefix('=') {
        (Mark::Likely, rest)
    } else if let Some(rest) = after.strip_prefix(',').filter(|_| before.ends_with('(')) {
        return (mark(name) != Mark::None).then(|| in_parentheses(rest));
    } else if let Some(rest) = unquoted.strip_prefix(':') {
        // Hadoop's `auth:KERBEROS`, an image's tag and a host's port are no secrets.
        (Mark::Certain, Some(rest).filter(|rest| !name.ends_with("auth") || rest.starts_with([' ', '"', '\\']))?)
    } else {
        (Mark::Certain, after.strip_prefix([' ', '\t']).filter(|_| name.starts_with("--"))?)
    };
    (mark(name) >= needed).then(|| value(rest.trim_start_matches([' ', '\t'])))
}

fn is_scheme(word: &str) -> bool {
    matches!(word, "Bearer" | "Basic")
}

fn token(after_scheme: &str) -> Option<(&str, &str)> {
    let rest = after_scheme.strip_prefix(' ')?;
    let is_past = |character: char| !character.is_ascii_alphanumeric() && !"._+/=-".contains(character);
    Some(rest.split_at(rest.find(is_past).unwrap_or(rest.len()))).filter(|(token, _)| token.len() >= SHORTEST_TOKEN)
}

/// Splits a value from the text after it. A quoted value keeps its quotes, and takes the rest of the line if its quote
/// never closes.
fn value(text: &str) -> (&str, &str) {
    let Some(quote) = QUOTES.iter().find(|quote| text.starts_with(*quote)) else {
        let word =
            |text: &str| text.find(|one: char| one.is_whitespace() || ",;&)".contains(one)).unwrap_or(text.len());
        let (first, rest) = text.split_at(word(text));
        return rest.strip_prefix(' ').filter(|_| is_scheme(first)).map_or((first, rest), |it| it.split_at(word(it)));
    };
    let closes = |at: usize| text[at..].starts_with(quote) && !text[..at].ends_with('\\');
    let mut places = text.char_indices().skip(quote.len());
    let end = places.find_map(|(at, one)| if one == '\n' { Some(at) } else { closes(at).then_some(at + quote.len()) });
    text.split_at(end.unwrap_or(text.len()))
}

/// Splits off the value of a `(key,value)` pair. Spark prints its conf that way, with nothing in the value escaped.
fn in_parentheses(text: &str) -> (&str, &str) {
    let closes = |rest: &str| {
        rest.starts_with('\n') || [")\n", ")\r", "), (", "),(", ") ("].iter().any(|end| rest.starts_with(end))
    };
    let end = text.char_indices().map(|(at, _)| at).find(|at| closes(&text[*at..]) || &text[*at..] == ")");
    text.split_at(end.unwrap_or(text.len()))
}
