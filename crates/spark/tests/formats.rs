//! Seeded property tests of each parser and writer.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;

use firesteel_objects::{Findings, names, quantity, yaml};
use firesteel_spark::command_line::{Flags, split_script};
use firesteel_spark::conf::Reader;
use firesteel_spark::driver::check_template;
use firesteel_spark::{Conf, Rules, SparkVersion, properties, size, uri};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn any_text() -> impl Strategy<Value = String> {
    prop_oneof![
        proptest::collection::vec(any::<char>(), 0..12).prop_map(String::from_iter),
        r"[ \\=:#!\t\r\nu0a${}'\x22.,é😀-]{0,12}",
        "(yes|no|on|off|y|N|null|~|true|0644|0o7|1e3|1_000|0x1F|1:30|.inf|2026-01-01|<<|---|- a| |a: b|a #b)",
    ]
}

fn any_json(keys: impl Strategy<Value = String> + Clone + 'static) -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any_text().prop_map(Value::from)
    ];
    leaf.prop_recursive(5, 40, 4, move |inner| {
        let map = proptest::collection::btree_map(keys.clone(), inner.clone(), 0..4).prop_map(|entries| json!(entries));
        prop_oneof![proptest::collection::vec(inner, 0..3).prop_map(Value::from), map]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(500) })]

    #[test]
    fn quoted_words_come_back_from_a_script(words in proptest::collection::vec("(\\PC|[|>;#]|\n|\\\\\n){0,8}", 0..6), gap in " | \\\\\n  | \\\\ \r\n") {
        let quoted = words.iter().map(|word| format!("{gap}'{}'", word.replace('\'', "'\"'\"'")));
        let script = format!("# It's a comment\ncd a && bin/spark-submit{} 2>log; echo\n", String::from_iter(quoted));
        prop_assert_eq!(split_script(&script), Ok(words));
    }

    #[test]
    fn an_amount_comes_back_as_written(count in 0..1u128 << 24, unit in 0..3usize, junk in any_text()) {
        let amount = count * [1, 1000, 1000 << 20][unit];
        prop_assert_eq!(quantity::parse(&quantity::write(amount)), Some(amount));
        prop_assert_eq!(quantity::parse(&format!("{junk}x")), None);
    }

    #[test]
    fn properties_come_back_as_written(entries in proptest::collection::btree_map(any_text(), any_text(), 0..5)) {
        let text = properties::write(entries.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        prop_assert!(text.is_ascii());
        prop_assert_eq!(properties::parse(&text).unwrap(), entries.clone());
        prop_assert_eq!(properties::parse(&format!("\u{feff}# note\r\n{}", text.replace('\n', "\r\n"))).unwrap(), entries);
    }

    #[test]
    fn yaml_comes_back_as_written(value in any_json(any_text().boxed())) {
        let documents = [json!({"value": value}), json!({"next": 1})];
        let text = yaml::write(&documents).unwrap();
        prop_assert_eq!(yaml::documents(&text).unwrap(), documents.clone(), "{}", text);
        prop_assert_eq!(yaml::documents(&format!("{:#}\n{}", documents[0], documents[1])).unwrap(), documents);
    }

    #[test]
    fn sizes_agree_across_units(number in 0u64..1 << 20, unit in "[kKmMgG]", ending in "(b|B)?") {
        let power = "kmg".find(&unit.to_lowercase()).unwrap() + 1;
        prop_assert_eq!(size::parse(&format!("{number}{unit}{ending}"), 1), Ok(number << (10 * power)));
        let converted = size::without_iec_suffix(&format!("{number}{unit}i{ending}")).unwrap();
        prop_assert_eq!(size::parse(&converted, 1), Ok(number << (10 * power)));
        let fraction = format!("{number}.5{unit}");
        prop_assert!(size::parse(&fraction, 1).is_err());
    }

    #[test]
    fn derived_names_are_valid_and_distinct(one in "[a-z0-9.A_é-]{1,300}", ending in "[a-z.-]") {
        let other = format!("{one}{ending}");
        prop_assert!(names::is_subdomain(&names::subdomain(&one)) && names::subdomain(&one) != names::subdomain(&other));
        prop_assert!(names::is_service_name(&names::service(&one)) && names::service(&one) != names::service(&other));
        prop_assert!(names::is_label_value(&names::label_value(&one)) && names::label_value(&one) != names::label_value(&other));
    }

    #[test]
    fn a_path_survives_becoming_a_uri(name in "[a-z %?é😀+&]{1,12}") {
        prop_assert_eq!(uri::submitter_path(&uri::resolve(&name, "/work dir")), Some(format!("/work dir/{name}")));
    }

    #[test]
    fn a_jobs_own_arguments_are_never_taken_for_flags(value in any_text(), arguments in proptest::collection::vec("(--conf|--help|-v|a=b|)", 0..4)) {
        let words = ["--conf".to_owned(), format!("spark.key={value}"), "job.py".to_owned()];
        let flags = Flags::parse(words.into_iter().chain(arguments.clone()), &[]).unwrap();
        prop_assert_eq!((flags.conf.get("spark.key"), flags.arguments), (Some(&*value), arguments));
    }

    #[test]
    fn a_checked_template_is_clean_or_has_an_error(mut template in any_json("(spec|metadata|containers|env|name|value|resources|limits|ports|labels)".boxed())) {
        let (mut first, mut second) = (Findings::default(), Findings::default());
        check_template(&mut template, "pod", &mut first);
        if !first.has_errors() {
            check_template(&mut template, "pod", &mut second);
            prop_assert!(second.iter().all(|finding| finding.message.starts_with("unknown field")));
        }
    }

    #[test]
    fn no_text_makes_a_parser_panic(text in any_text(), other in r"(\$\{spark\.[ab]\}|x){0,4}") {
        let conf: Conf = [("spark.a", &text), ("spark.b", &other)].into_iter().collect();
        let mut findings = Findings::default();
        let mut read = Reader { conf: &conf, environment: &BTreeMap::new(), rules: Rules::V4_3, findings: &mut findings };
        let has_value = [read.integer("spark.a").is_some(), read.mebibytes("spark.a").is_some(), read.text("spark.b").is_some()];
        prop_assert!(has_value == [true; 3] || findings.has_errors());
        prop_assert!(names::is_label_value(&SparkVersion::new(&text).label()));
        let _ = (properties::parse(&text), yaml::documents(&text), uri::submitter_path(&text), Flags::parse([text], &[]));
    }
}
