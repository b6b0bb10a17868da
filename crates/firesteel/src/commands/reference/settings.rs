//! The page `docs/reference/settings.md`, made from the flags themselves.

use clap::{Args, Command};
use firesteel_takeover::{ignored_flags, properties};

use super::flags;
use crate::commands::operator::Arguments;

const INTRODUCTION: &str = "\
# Settings

<!-- Made by scripts/generate from the flags of `firesteel operator`. -->

Each flag of `firesteel operator` can also be set by a variable: `FIRESTEEL_` and its name in capitals,
as in `FIRESTEEL_LOG_LEVEL=debug`. A flag wins over its variable, and both over a properties file. In
the chart, a flag with no value of its own goes under `settings`. `render` and `validate` take the flags
of jobs too, but not their variables.
";

const OF_PROPERTIES: &str = "
## Apache's properties

Keys start with `spark.kubernetes.operator.`. Any key but these is accepted with a warning.

| Key | Effect |
|---|---|
| `watchedNamespaces` | As `--namespaces`, with `*` for all; unset, it is `default`. A change applies within 2 s, with no restart |
| `dynamicConfig.enabled`, `.source`, `.selector`, `.filePath` | Where to look for overrides of `watchedNamespaces`, `events.enabled` and `events.excludedReasons`: in labelled ConfigMaps of the operator's namespace, or in a second file. They apply with no restart, and those for Events win over flags too |
";

const OF_IGNORED: &str = "
## Kubeflow's flags that have no effect

They are accepted with a warning.

| Flags | Why |
|---|---|
";

pub fn page() -> String {
    let (command, mut page, mut last_heading) =
        (Arguments::augment_args(Command::new("")), INTRODUCTION.to_owned(), "");
    for flag in command.get_arguments().filter(|flag| !flag.is_hide_set()) {
        let heading = flag.get_help_heading().unwrap_or("Process");
        if std::mem::replace(&mut last_heading, heading) != heading {
            page += &format!("\n## {heading}\n\n{}", flags::HEADER);
        }
        page += &flags::row(flag);
    }
    page += OF_PROPERTIES;
    page.extend(properties::FLAGS.map(|(key, flag, _)| format!("| `{key}` | As `--{flag}` |\n")));
    page += OF_IGNORED;
    page.extend(ignored_flags::FLAGS.map(|(names, reason)| {
        format!("| `--{}` | {}{} |\n", names.join("`, `--"), reason[..1].to_uppercase(), &reason[1..])
    }));
    page
}
