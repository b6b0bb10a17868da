use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn texts(entries: &[(&str, &str)]) -> Texts {
    entries.iter().map(|(name, text)| ((*name).to_owned(), (*text).to_owned())).collect()
}

fn property(key: &str, value: &str) -> String {
    format!("<property><name>{key}</name><value>{value}</value></property>")
}

fn xml(body: &str) -> String {
    format!("<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>{body}</configuration>")
}

fn of_files(files: &[(&str, &str)]) -> Settings {
    Settings::new(&Conf::default(), &Host { hadoop_conf_files: Some(texts(files)), ..Host::default() }, Rules::V4_2)
}

fn expanded(value: &str) -> Result<Option<String>, String> {
    let conf = Conf::from_iter([("spark.hadoop.key", value), ("spark.hadoop.other", "${env.A}!")]);
    let host = Host { environment: texts(&[("A", "a"), ("EMPTY", ""), ("HOME", "/home/a")]), ..Host::default() };
    Settings::new(&conf, &host, Rules::V4_2).get("key")
}

#[test]
fn references_are_filled_in_as_hadoop_does() {
    for (value, expected) in [
        ("${env.A}/${other}", "a/a!"),
        ("${env.B:-b}${env.B-c}", "bc"),
        ("${env.EMPTY:-b}${env.EMPTY-c}", "b"),
        ("${env.B:-${other}}", "a!"),
        ("${env.B:-x-y}", "x-y"),
        ("${user.home}/key", "/home/a/key"),
        ("${} ${a b} $A ${open", "${} ${a b} $A ${open"),
    ] {
        assert_eq!(expanded(value), Ok(Some(expected.to_owned())), "{value}");
    }
}

#[test]
fn a_reference_to_nothing_is_refused_without_showing_the_value() {
    for (value, words) in [("${env.B}", "variable B"), ("pass${word}", "no Hadoop setting"), ("x${key}", "loop")] {
        let problem = expanded(value).unwrap_err();
        assert!(problem.starts_with("key: ") && problem.contains(words) && !problem.contains("word"), "{problem}");
    }
}

#[test]
fn sources_override_each_other_in_sparks_order() {
    let file = |keys: &[&str], value| xml(&keys.iter().map(|key| property(key, value)).collect::<String>());
    let (endpoint, id, secret) = ("fs.s3a.endpoint", "fs.s3a.access.key", "fs.s3a.secret.key");
    let mut host = Host {
        spark_conf_files: texts(&[("core-site.xml", &file(&["a", "b", endpoint, id], "core"))]),
        hadoop_conf_files: Some(texts(&[
            ("core-site.xml", &file(&["a", "hidden"], "hidden")),
            ("hdfs-site.xml", &file(&["b"], "hdfs")),
            ("hive-site.xml", &file(&[secret, "c"], "hive")),
        ])),
        environment: texts(&[
            ("AWS_ACCESS_KEY_ID", "env"),
            ("AWS_SECRET_ACCESS_KEY", "env"),
            ("AWS_ENDPOINT_URL", "env"),
        ]),
        ..Host::default()
    };
    let seen = |host: &Host, rules| {
        let settings = Settings::new(&Conf::from_iter([("spark.hadoop.c", "conf")]), host, rules);
        ["a", "b", endpoint, id, secret, "c", "hidden"]
            .map(|key| settings.get(key).unwrap().unwrap_or("-".into()))
            .join(" ")
    };
    assert_eq!(seen(&host, Rules::V4_0), "core hdfs env env hive conf -");
    assert_eq!(seen(&host, Rules::V3_5), "core hdfs core env hive conf -");
    host.environment.remove("AWS_SECRET_ACCESS_KEY");
    assert_eq!(seen(&host, Rules::V4_0), "core hdfs core core hive conf -");
}

#[test]
fn a_jobs_old_name_overrides_the_sites_new_one() {
    let files = texts(&[("core-site.xml", &xml(&property("fs.s3a.encryption.algorithm", "AES256")))]);
    let conf = Conf::from_iter([("spark.hadoop.fs.s3a.server-side-encryption-algorithm", "SSE-KMS")]);
    let settings = Settings::new(&conf, &Host { hadoop_conf_files: Some(files), ..Host::default() }, Rules::V4_2);
    assert_eq!(settings.keys().collect::<Vec<_>>(), ["fs.s3a.server-side-encryption-algorithm"]);
}

#[test]
fn a_file_may_have_includes_final_values_attributes_and_windows_marks() {
    let body = [
        "<property><name>a</name><value>first</value><final>true</final></property>\r\n",
        &property("a", "second"),
        "<property name='b' value='attribute'/>",
        &property("b", ""),
        &property("c", "before"),
        "<xi:include href='more.xml'/>",
        &format!("<xi:include href='absent.xml'><xi:fallback>{}</xi:fallback></xi:include>", property("d", "fallback")),
        &property(" e ", "x<!-- note -->y"),
    ];
    let core_site = format!("\u{feff}<?xml version='1.0'?>\r\n{}", xml(&body.concat()));
    let settings = of_files(&[("core-site.xml", &core_site), ("more.xml", &xml(&property("c", "included")))]);
    assert_eq!(settings.check(), Ok(()));
    let values = ["a", "b", "c", "d", "e"].map(|key| settings.get(key).unwrap().unwrap());
    assert_eq!(values, ["first", "attribute", "included", "fallback", "xy"]);
}

#[test]
fn a_file_that_cannot_be_read_whole_is_named() {
    for (body, words) in [
        (&*property("a", "pass&word;"), "core-site.xml is not valid XML at 1:"),
        ("<xi:include href='/etc/keys.xml'><xi:fallback/></xi:include>", "/etc/keys.xml"),
        ("<xi:include href='core-site.xml'/><xi:include href='core-site.xml'/>", "in a loop"),
    ] {
        let problem = of_files(&[("core-site.xml", &xml(body))]).check().unwrap_err();
        assert!(problem.contains(words) && !problem.contains("word"), "{problem}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_known_reference_is_left(value in r"(\$\{|\}|env\.|A|other|key|:-|é| |\$\{env\.A\}){0,12}") {
        if let Ok(Some(text)) = expanded(&value) {
            prop_assert!(!text.contains("${env.A}") && !text.contains("${other}"), "{text}");
        }
    }

    #[test]
    fn any_value_comes_back_from_a_file(value in "[!-#%-~é]{1,30}") {
        let escaped = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        prop_assert_eq!(of_files(&[("core-site.xml", &xml(&property("a", &escaped)))]).get("a"), Ok(Some(value)));
    }
}
