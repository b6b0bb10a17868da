//! The page `docs/reference/commands.md`, made from the command line itself.

use clap::{Arg, Command};

use super::flags;

const INTRODUCTION: &str = "\
# Commands

<!-- Made by scripts/generate from the flags of `firesteel`. -->

`firesteel COMMAND --help` prints the same. Every command that uses a cluster also takes these two flags.

";

/// The flags of these commands have a page of their own.
const ELSEWHERE: [(&str, &str); 2] = [("operator", "settings.md"), ("spark-submit", "spark-submit.md")];
/// `render` and `validate` share the flags under such headings with the operator.
const SHARED_HEADING: &str = "Jobs";

pub fn page(command: Command) -> String {
    let mut page =
        INTRODUCTION.to_owned() + flags::HEADER + &String::from_iter(command.get_arguments().map(flags::row));
    for command in command.get_subcommands().filter(|command| !command.is_hide_set()) {
        page += &section(command.clone());
    }
    page
}

fn section(mut command: Command) -> String {
    let name = command.get_name().to_owned();
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    let mut text = format!("\n## {name}\n\n{about}.\n");
    if let Some((_, page)) = ELSEWHERE.iter().find(|(known, _)| *known == name) {
        return text + &format!("Its flags are in [{page}]({page}).\n");
    }
    text.extend(command.get_visible_aliases().map(|alias| format!("`{alias}` is another name for it.\n")));
    text.extend(command.get_after_help().map(|more| format!("{more}\n")));
    let usage = command.render_usage().to_string();
    text += &format!("\n```text\n{}\n```\n\n", usage.replace("Usage: ", "firesteel "));
    let is_shared = |flag: &&Arg| flag.get_help_heading().is_some_and(|heading| heading.starts_with(SHARED_HEADING));
    let own = command.get_arguments().filter(|flag| flag.get_id() != "help" && !flag.is_hide_set() && !is_shared(flag));
    text = text + flags::HEADER + &String::from_iter(own.map(flags::row));
    if command.get_arguments().any(|flag| is_shared(&flag)) {
        text +=
            "\nIt also takes the operator's [flags for jobs](settings.md#jobs), to build what that operator would.\n";
    }
    text
}
