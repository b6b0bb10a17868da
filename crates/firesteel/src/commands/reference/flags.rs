//! A flag as a row of a Markdown table.

use clap::Arg;

pub const HEADER: &str = "| Flag | Default | Meaning |\n|---|---|---|\n";

pub fn row(flag: &Arg) -> String {
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    let (meaning, described) = help.split_once("[default: ").unwrap_or((&help, ""));
    let (takes_value, defaults) = (flag.get_action().takes_values(), flag.get_default_values());
    let default = match defaults {
        _ if !takes_value => "off".to_owned(),
        [] => Some(described.trim_end_matches(']')).filter(|text| !text.is_empty()).unwrap_or("none").to_owned(),
        _ => format!("`{}`", Vec::from_iter(defaults.iter().map(|value| value.to_string_lossy())).join(",")),
    };
    let choices = Vec::from_iter(flag.get_possible_values().iter().map(|value| value.get_name().to_owned()));
    let value = match flag.get_value_names().and_then(<[_]>::first) {
        _ if !takes_value => String::new(),
        Some(name) if choices.is_empty() || name == "BOOL" => format!("={name}"),
        _ => format!("={}", choices.join("\\|")),
    };
    let aliases = flag.get_visible_aliases().unwrap_or_default().into_iter().map(|alias| format!(", `--{alias}`"));
    let short = flag.get_short().map(|letter| format!("`-{letter}`, ")).unwrap_or_default();
    let name = match flag.get_long() {
        Some(name) => format!("--{name}{value}"),
        None => value.trim_start_matches('=').to_owned(),
    };
    let default = if flag.is_required_set() { "required".to_owned() } else { default };
    format!("| {short}`{name}`{} | {default} | {} |\n", String::from_iter(aliases), meaning.trim())
}
