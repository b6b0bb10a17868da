//! Finds the one `spark-submit` command in a shell script or a pasted snippet.

const LONGEST_COMMAND: usize = 128 << 10;
const OPERATORS: [&str; 10] = ["|", "||", "&", "&&", ";", "2>&1", "2>", ">", ">>", "&>"];

/// The words after the program's name, up to any pipe or redirection. Nothing is expanded.
pub fn split_script(script: &str) -> Result<Vec<String>, String> {
    let (mut commands, mut unfinished) = (Vec::new(), String::new());
    for line in script.lines() {
        if unfinished.len() + line.len() > LONGEST_COMMAND {
            return Err(format!("has a command beyond the limit of {} KiB, or an open quote", LONGEST_COMMAND >> 10));
        }
        // A space after the backslash is invisible, and no one means it.
        let continued = line.trim_end().strip_suffix('\\').map(|start| format!("{unfinished}{start}"));
        if let Some(start) = continued.filter(|start| !is_in_single_quotes(start)) {
            unfinished = start;
            continue;
        }
        unfinished.extend([line, "\n"]);
        let Some(words) = shlex::split(&unfinished) else { continue };
        unfinished.clear();
        if let Some(program) = words.iter().position(|word| word == "spark-submit" || word.ends_with("/spark-submit")) {
            let arguments = words.into_iter().skip(program + 1);
            commands.push(arguments.take_while(|word| !OPERATORS.contains(&word.as_str())).collect());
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
