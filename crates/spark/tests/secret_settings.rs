//! References to Secrets, and the script that fills them in. The node's tests show what Spark makes of its files.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::process::Command;

use firesteel_objects::Findings;
use firesteel_objects::json::{items, text};
use firesteel_spark::driver::{self, Submission};
use firesteel_spark::redact::{Redactor, holds_secret};
use firesteel_spark::secret_reference::{Piece, Reference, blanked, pieces};
use firesteel_spark::{Conf, properties};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

/// Expands `$(NAME)` and `$$` as the kubelet does.
fn expand(mut value: &str, variables: &BTreeMap<String, String>) -> String {
    let mut expanded = String::new();
    while let Some((before, rest)) = value.split_once('$') {
        let known = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let known = known.and_then(|(name, after)| Some((variables.get(name)?.as_str(), after)));
        let (filled, after) = known.unwrap_or(("$", rest.strip_prefix('$').unwrap_or(rest)));
        expanded.extend([before, filled]);
        value = after;
    }
    expanded + value
}

/// Runs a driver's init container, with `secret` as every Secret's value. Returns the settings and the JVM options.
fn written(conf: &[(&str, &str)], defaults: &str, secret: &str) -> (BTreeMap<String, String>, String) {
    let conf = Conf::from_iter([("spark.kubernetes.container.image", "spark")].iter().chain(conf).copied());
    let built = driver::assemble(&Submission { conf, ..Submission::default() }, &mut Findings::default());
    let (container, mut variables) = (&built.pod["spec"]["initContainers"][0], BTreeMap::new());
    for variable in items(&container["env"]) {
        let value = variable["value"].as_str().map_or(secret.to_owned(), |value| expand(value, &variables));
        variables.insert(text(&variable["name"]).to_owned(), value);
    }
    let folder = tempfile::tempdir().unwrap();
    let given = built.companions.iter().find_map(|one| one["data"]["spark.properties"].as_str()).unwrap();
    for (name, content) in [("defaults", defaults), ("given", given)] {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let words = Vec::from_iter(items(&container["command"]).iter().map(|word| expand(text(word), &variables)));
    let mut script = Command::new(&words[0]);
    script.args(&words[1..]).args([".", "defaults", "given"]).envs(variables).current_dir(&folder);
    let output = script.output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    (properties::parse(&read("spark.properties")).unwrap(), read("java.options"))
}

const FROM_SECRET: (&str, &str) = ("spark.hadoop.a", "${secret:s/k}");

#[test]
fn a_pattern_of_the_jobs_own_is_added_to_and_gets_values_only_if_it_is_known_to_be_good() {
    const KEY: &str = "spark.redaction.regex";
    let by_name = r"^spark\.(sql\.)?redaction\.(string\.)?regex$|^(spark\.(hadoop\.|metrics\.conf\.)?)?\Qa\E$";
    let pattern = |own: &[(&str, &str)], defaults, secret| {
        written(&[&[FROM_SECRET], own].concat(), defaults, secret).0[KEY].replace(by_name, "NAMES")
    };
    assert_eq!(pattern(&[], "", "short"), "NAMES|(?i)secret|password|token|access[.]?key");
    let values = r"\Qlong \E\$\Q \E\\E\Q one\E|(?!)\Qsecret password token spark.hadoop.a\E";
    assert_eq!(pattern(&[(KEY, r"a\.b")], "", "long $ \\E one\n"), format!(r"NAMES|{values}|a\.b"));
    for bad in ["unclosed(", "key.**"] {
        assert_eq!(pattern(&[(KEY, bad)], "", "long enough"), format!("NAMES|{bad}"));
    }
    let defaults =
        "spark.redaction.regex old\r\n  spark.redaction.regex : a\\\\.b|\\\r\n   c \r\n# spark.redaction.regex no";
    assert_eq!(pattern(&[], defaults, "long enough"), r"NAMES|a\.b|c");
}

#[test]
fn a_setting_is_redacted_under_each_name_that_spark_shows_it_by() {
    let conf = ["spark.hadoop.a", "spark.hive.b", "spark.metrics.conf.*.c"].map(|key| (key, FROM_SECRET.1));
    let pattern = written(&conf, "", "short").0["spark.redaction.regex"].replace('*', "all");
    let pattern = regex_lite::Regex::new(&pattern.replace(r"\Q", "").replace(r"\E", "")).unwrap();
    for name in ["spark.hadoop.a", "a", "spark.hive.b", "hive.b", "spark.metrics.conf.all.c", "all.c"] {
        assert!(pattern.is_match(name), "{name}");
    }
    assert!(!pattern.is_match("spark.hadoop.ab"));
}

#[test]
fn a_reference_is_no_secret_but_one_beside_it_is() {
    for value in [
        "${secret:db/password}",
        "db://me:${secret:db/password}@host",
        "db://${secret:db/user}:${secret:db/password}@host",
        "https://${secret:db/password}@host",
        "jdbc:oracle:thin:${secret:db/user}/${secret:db/password}@host",
        "a=1;password=${secret:db/password}",
    ] {
        let redactor = Redactor::of(&json!({"sparkConf": {"spark.db.password": value}}));
        assert!(!holds_secret("spark.db.url", value), "{value}");
        assert_eq!(redactor.clean(r#"secret "db" has no db/password"#), r#"secret "db" has no db/password"#);
        assert_eq!(Redactor::default().clean(value), value);
    }
    assert!(holds_secret("spark.db.url", "db://${secret:db/user}@host?password=hunter22"));
    let clean = Redactor::default().clean("db://${secret:db/user}:hunter22@host");
    assert_eq!(clean, "db://${secret:db/user}:[redacted]@host");
    assert_eq!(Redactor::default().clean("secret:hunter22"), "secret:[redacted]");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(18), failure_persistence: None, cases: 60, ..Config::default() })]

    #[test]
    fn any_value_reaches_spark_as_it_is(
        secret in r#"(\PC|[ \t\r\n\\"'$&:=#\x01\x0c]|\$\(FIRESTEEL_SECRET_0\)|\\u0041|\$\{secret:s/k\}){0,10}"#,
        before in r"(([a-z:/\\é]|\$\$|\$\(FIRESTEEL_SECRET_0\)){1,4}:)?",
    ) {
        let (settings, options) = written(&[("spark.a:b", &format!("{before}${{secret:s/k}}"))], "", &secret);
        let wanted = before + &secret;
        let is_trimmed = |character: char| character <= ' ' && !matches!(character, '\r' | '\n');
        if wanted.trim_matches(is_trimmed) == wanted {
            prop_assert_eq!((&settings["spark.a:b"], &*options), (&wanted, ""));
        } else {
            // The escapes of an argument file are a subset of those of a properties file.
            let option = properties::parse(&format!("option={options}")).unwrap();
            prop_assert_eq!(&option["option"], &format!("\"-Dspark.a:b={wanted}\""));
            prop_assert!(!settings.contains_key("spark.a:b"));
            prop_assert_eq!(&settings["spark.driver.extraJavaOptions"], "@./java.options");
        }
    }

    #[test]
    fn pieces_make_up_their_value(value in r"(\$\{secret:a/b\}|\$\{secret:|[$/{}aé]){0,8}") {
        prop_assert_eq!(blanked(&value).len(), value.len());
        let Ok(pieces) = pieces(&value) else { return Ok(()) };
        let joined = String::from_iter(pieces.into_iter().map(|piece| match piece {
            Piece::Text("${secret:") => "$${secret:".to_owned(),
            Piece::Text(text) => text.to_owned(),
            Piece::Secret(Reference { name, key }) => format!("${{secret:{name}/{key}}}"),
        }));
        prop_assert_eq!(joined, value);
    }
}
