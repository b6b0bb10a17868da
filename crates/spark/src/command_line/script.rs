//! Finds the one `spark-submit` command in a shell script or a pasted snippet.

use std::collections::BTreeMap;

const LONGEST_COMMAND: usize = 128 << 10;

/// The words after the program's name, up to any pipe or redirection. Nothing is expanded.
pub fn split_script(script: &str) -> Result<Vec<String>, String> {
    let (mut commands, mut unfinished) = (Vec::new(), String::new());
    for line in script.lines() {
        if unfinished.len() + line.len() > LONGEST_COMMAND {
            return Err(format!("has a command beyond the limit of {} KiB, or an open quote", LONGEST_COMMAND >> 10));
        }
        // A space after the backslash is invisible and never intended, so the line still continues.
        let continued = line.trim_end().strip_suffix('\\').map(|start| format!("{unfinished}{start}"));
        if let Some(start) = continued.filter(|start| !is_in_single_quotes(start)) {
            unfinished = start;
            continue;
        }
        unfinished.extend([line, "\n"]);
        if shlex::split(&unfinished).is_some() {
            let whole = std::mem::take(&mut unfinished);
            let (parts, before_substitutions) = between_operators(&whole);
            // The words, pipes and quotes inside a command substitution would be mistaken for the command's own.
            if before_substitutions.into_iter().any(|start| arguments(start).is_some()) {
                return Err("has an unquoted $(…) or `…` among the arguments; write its value, or quote it".to_owned());
            }
            commands.extend(parts.into_iter().filter_map(arguments));
        }
    }
    match commands.len() {
        _ if !unfinished.is_empty() => Err("ends inside a quote or after a backslash; close it".to_owned()),
        1 => Ok(commands.remove(0)),
        count => Err(format!("has {count} spark-submit commands; give exactly one")),
    }
}

fn is_in_single_quotes(start: &str) -> bool {
    shlex::split(&format!("{start} ")).is_none() && shlex::split(&format!("{start} '")).is_some()
}

fn arguments(command: &str) -> Option<Vec<String>> {
    let mut words = shlex::split(command)?;
    let program = words.iter().position(|word| word == "spark-submit" || word.ends_with("/spark-submit"))?;
    Some(words.split_off(program + 1))
}

/// Cuts at each pipe, separator and redirection that is not quoted, and at a comment. Also returns
/// each part's start up to its last command substitution that is not quoted.
fn between_operators(line: &str) -> (Vec<&str>, Vec<&str>) {
    let mut before_substitutions = BTreeMap::new();
    let (mut parts, mut start, mut quote, mut characters) = (Vec::new(), 0, None, line.char_indices());
    while let Some((at, character)) = characters.next() {
        let before = &line[start..at];
        match (quote, character) {
            (None | Some('"'), '\\') => drop(characters.next()),
            (Some(open), _) => quote = Some(open).filter(|open| *open != character),
            (None, '\'' | '"') => quote = Some(character),
            (None, '#') if before.is_empty() || before.ends_with(char::is_whitespace) => break,
            (None, '`') => drop(before_substitutions.insert(start, before)),
            (None, '(') if before.ends_with('$') => drop(before_substitutions.insert(start, before)),
            (None, '|' | '&' | ';' | '<' | '>') => {
                let without_descriptor = before.strip_suffix(['1', '2']).filter(|rest| rest.ends_with([' ', '\t']));
                parts.push(without_descriptor.filter(|_| character == '>').unwrap_or(before));
                start = at + 1;
            }
            (None, _) => {}
        }
    }
    parts.push(&line[start..]);
    (parts, before_substitutions.into_values().collect())
}
