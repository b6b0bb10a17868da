//! Splits the command line. Everything after the main resource belongs to the application.

use firesteel_objects::Finding;
use firesteel_objects::finding::{closest, quoted};

use crate::conf::Conf;

/// The flags that are another way to write a setting, each with its key. The flag wins over the setting.
const SETTING_FLAGS: [(&str, &str); 21] = [
    ("--archives", "spark.archives"),
    ("--deploy-mode", "spark.submit.deployMode"),
    ("--driver-class-path", "spark.driver.extraClassPath"),
    ("--driver-cores", "spark.driver.cores"),
    ("--driver-java-options", "spark.driver.extraJavaOptions"),
    ("--driver-library-path", "spark.driver.extraLibraryPath"),
    ("--driver-memory", "spark.driver.memory"),
    ("--exclude-packages", "spark.jars.excludes"),
    ("--executor-cores", "spark.executor.cores"),
    ("--executor-memory", "spark.executor.memory"),
    ("--files", "spark.files"),
    ("--jars", "spark.jars"),
    ("--keytab", "spark.kerberos.keytab"),
    ("--master", "spark.master"),
    ("--name", "spark.app.name"),
    ("--num-executors", "spark.executor.instances"),
    ("--packages", "spark.jars.packages"),
    ("--principal", "spark.kerberos.principal"),
    ("--py-files", "spark.submit.pyFiles"),
    ("--remote", "spark.remote"),
    ("--repositories", "spark.jars.repositories"),
];
const OTHER_VALUE_FLAGS: [&str; 10] = [
    "--class",
    "--conf",
    "-c",
    "--extra-properties-file",
    "--kill",
    "--properties-file",
    "--proxy-user",
    "--queue",
    "--status",
    "--total-executor-cores",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Submit,
    Status(String),
    Kill(String),
    Help,
    Version,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub action: Action,
    /// The settings from flags such as `--driver-memory`, under their conf keys.
    pub named: Conf,
    /// The settings from `--conf`.
    pub conf: Conf,
    pub main_class: Option<String>,
    pub proxy_user: Option<String>,
    pub properties_file: Option<String>,
    pub extra_properties_files: Vec<String>,
    pub load_spark_defaults: bool,
    pub verbose: bool,
    pub total_executor_cores: Option<String>,
    /// Flags of other cluster managers, which Spark accepts and ignores.
    pub ignored: Vec<String>,
    /// The values of the caller's own flags.
    pub extra: Vec<(String, String)>,
    pub main_resource: Option<String>,
    pub arguments: Vec<String>,
}

impl Flags {
    /// Parses `spark-submit`'s arguments. `extra_flags` are flags that the caller adds, each of which takes a value.
    pub fn parse(words: impl IntoIterator<Item = String>, extra_flags: &[&str]) -> Result<Self, Finding> {
        let value_flags = || value_flags().chain(extra_flags.iter().copied());
        let mut flags = Self::default();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let attached = word.split_once('=').filter(|(flag, value)| flag.starts_with("--") && !value.is_empty());
            let flag = attached.map_or(word.as_str(), |(flag, _)| flag);
            match flag {
                "--help" | "-h" => return Ok(Self { action: Action::Help, ..flags }),
                "--version" => return Ok(Self { action: Action::Version, ..flags }),
                "--verbose" | "-v" => flags.verbose = true,
                "--load-spark-defaults" => flags.load_spark_defaults = true,
                "--supervise" => flags.ignored.push(word),
                _ if value_flags().any(|known| known == flag) => {
                    let value = attached.map(|(_, value)| value.to_owned()).or_else(|| words.next());
                    flags.accept(flag, value.ok_or_else(|| Finding::error(flag, "needs a value"))?)?;
                }
                _ if flag.starts_with('-') => {
                    let hint = closest(flag, value_flags()).map(|known| format!("did you mean {known}?"));
                    let hint = hint.unwrap_or_else(|| "see --help".to_owned());
                    return Err(Finding::error(quoted(flag), format!("unknown option; {hint}")));
                }
                _ => {
                    flags.main_resource = Some(word);
                    flags.arguments.extend(words.by_ref());
                }
            }
        }
        Ok(flags)
    }

    fn accept(&mut self, flag: &str, value: String) -> Result<(), Finding> {
        match flag {
            "--conf" | "-c" => {
                let entry = value.split_once('=');
                let (key, value) = entry.ok_or_else(|| Finding::error(flag, "takes KEY=VALUE, but one has no ="))?;
                self.conf.set(key, value);
            }
            "--kill" | "--status" if self.action != Action::Submit => {
                return Err(Finding::error(flag, "give only one of --kill and --status"));
            }
            "--kill" => self.action = Action::Kill(value),
            "--status" => self.action = Action::Status(value),
            "--class" => self.main_class = Some(value),
            "--proxy-user" => self.proxy_user = Some(value),
            "--properties-file" => self.properties_file = Some(value),
            "--extra-properties-file" => self.extra_properties_files.push(value),
            "--queue" => self.ignored.push(flag.to_owned()),
            "--total-executor-cores" => self.total_executor_cores = Some(value),
            _ => match SETTING_FLAGS.iter().find(|(known, _)| *known == flag) {
                Some((_, key)) => self.named.set(*key, value),
                None => self.extra.push((flag.to_owned(), value)),
            },
        }
        Ok(())
    }
}

/// The flags of `spark-submit` that take a value.
pub fn value_flags<'a>() -> impl Iterator<Item = &'a str> {
    SETTING_FLAGS.into_iter().map(|(flag, _)| flag).chain(OTHER_VALUE_FLAGS)
}

/// A setting's name in messages, with the flag that also sets it.
pub fn describe(key: &str) -> String {
    match SETTING_FLAGS.iter().find(|(_, known)| *known == key) {
        Some((flag, _)) => format!("{key} ({flag})"),
        None => key.to_owned(),
    }
}
