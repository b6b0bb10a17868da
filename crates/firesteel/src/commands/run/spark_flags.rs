//! `spark-submit`'s flags among `run`'s own. They are only gathered here, and Spark's parser gives them their meaning.

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::FILES_ID;

const HEADING: &str = "With a script, as in spark-submit";
const LIST: &str = "LIST";

/// Each flag's name, its value and its help. A switch has no value, and a flag with no help is not shown.
const FLAGS: [(&str, &str, &str); 33] = [
    ("name", "NAME", "The job's name [default: from the class or the file]"),
    ("class", "CLASS", "The main class of a jar [default: the jar's Main-Class]"),
    ("py-files", LIST, "Python modules, zips and folders, separated by commas"),
    ("jars", LIST, "More jars"),
    ("files", LIST, "Files for the driver and each executor; FILE#NAME renames one"),
    ("archives", LIST, "Archives and folders to unpack there"),
    ("packages", LIST, "Maven coordinates, which the driver resolves"),
    ("exclude-packages", LIST, "GROUP:ARTIFACT pairs to leave out"),
    ("repositories", LIST, "More Maven repositories"),
    ("num-executors", "NUMBER", "How many executors to run [default: 1]"),
    ("driver-cores", "NUMBER", "The driver's cores [default: 1, of which it requests a fifth]"),
    ("executor-cores", "NUMBER", "Each executor's cores [default: 1, of which it requests a fifth]"),
    ("driver-memory", "SIZE", "The driver's heap [default: 1g]"),
    ("executor-memory", "SIZE", "Each executor's heap [default: 1g]"),
    ("driver-java-options", "TEXT", "Options for the driver's JVM"),
    ("driver-class-path", "PATH", "More of the image's files for the driver's class path"),
    ("driver-library-path", "PATH", "More of the image's folders for the driver's library path"),
    ("proxy-user", "NAME", "The Hadoop user to act as"),
    ("principal", "NAME", "The Kerberos principal"),
    ("keytab", "URI", "The principal's keytab, as a local:// file of the driver"),
    ("conf", "KEY=VALUE", "Any Spark setting"),
    ("properties-file", "FILE", "Read settings from this in place of spark-defaults.conf"),
    ("extra-properties-file", "FILE", "Read settings from this as well; a later one wins"),
    ("load-spark-defaults", "", "Read spark-defaults.conf even with --properties-file"),
    ("verbose", "", "Print the settings, with secrets hidden"),
    ("master", "URL", "Refuse to run unless this k8s:// address is the kubeconfig's"),
    ("deploy-mode", "MODE", "Only cluster is possible"),
    ("remote", "URL", ""),
    ("kill", "ID", ""),
    ("status", "ID", ""),
    ("queue", "NAME", ""),
    ("total-executor-cores", "NUMBER", ""),
    ("supervise", "", ""),
];

/// The flags as `spark-submit` would be given them.
pub struct SparkFlags(pub Vec<String>);

fn argument((name, value, help): (&'static str, &'static str, &'static str)) -> Arg {
    let short = [("conf", 'c'), ("verbose", 'v')].into_iter().find(|(long, _)| *long == name).map(|(_, short)| short);
    let flag = Arg::new(name).long(name).short(short).help(help).hide(help.is_empty());
    let flag = flag.help_heading(HEADING).conflicts_with(FILES_ID);
    match value {
        "" => flag.action(ArgAction::SetTrue),
        _ => flag.action(ArgAction::Append).value_name(value).allow_hyphen_values(name == "driver-java-options"),
    }
}

impl clap::Args for SparkFlags {
    fn augment_args(command: Command) -> Command {
        command.args(FLAGS.map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for SparkFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut words = Vec::new();
        for (name, value, _) in FLAGS {
            let flag = format!("--{name}");
            if value.is_empty() {
                words.extend(matches.get_flag(name).then_some(flag));
                continue;
            }
            let mut values = Vec::from_iter(matches.get_many::<String>(name).into_iter().flatten().cloned());
            // Spark would keep only the last of a repeated list, and the job would lack the other files.
            if value == LIST && !values.is_empty() {
                values = vec![values.join(",")];
            }
            words.extend(values.into_iter().flat_map(|value| [flag.clone(), value]));
        }
        Ok(Self(words))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn every_flag_of_spark_submit_that_takes_a_value_is_here() {
        let here = super::FLAGS.iter().filter(|(_, value, _)| !value.is_empty()).map(|(name, ..)| *name);
        let sparks = firesteel_spark::command_line::value_flags().filter_map(|flag| flag.strip_prefix("--"));
        assert_eq!(BTreeSet::from_iter(here), BTreeSet::from_iter(sparks));
    }
}
