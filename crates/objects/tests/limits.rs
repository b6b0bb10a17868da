//! Where each limit lies, and which field it blames.
#![allow(clippy::unwrap_used)]

use firesteel_objects::limits::{self, DEPTH, PLACEHOLDERS, VALUES};
use firesteel_objects::{Findings, Shallow};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn nested(levels: usize) -> String {
    format!("{}1{}", r#"{"a":"#.repeat(levels), "}".repeat(levels))
}

fn blamed(json: impl ToString) -> Option<String> {
    limits::check_json(&json.to_string(), "spec").err().map(|finding| finding.field)
}

#[test]
fn each_limit_admits_its_own_figure_and_blames_the_field_that_holds_most() {
    let arguments = |count: usize| json!({"arguments": vec![1; count - 3], "image": "a"});
    assert_eq!([blamed(arguments(VALUES)), blamed(arguments(VALUES + 1))], [None, Some("spec.arguments".into())]);
    assert_eq!(blamed(json!({"a": vec![1; 4000], "b": vec![1; 4000], "c": vec![1; 4000]})).unwrap(), "spec");

    assert_eq!([blamed(nested(DEPTH)), blamed(nested(DEPTH + 1))], [None, Some("spec.a.a.a.a".into())]);
    let conf = |count: usize| json!({"sparkConf": {"spark.a": "{{APP_ID}}".repeat(count - 1), "spark.b": "OnDemand"}});
    let field = r#"spec.sparkConf["spark.a"]"#.to_owned();
    assert_eq!([blamed(conf(PLACEHOLDERS)), blamed(conf(PLACEHOLDERS + 2))], [None, Some(field)]);
}

#[test]
fn the_deepest_object_that_kubernetes_stores_can_be_read_and_stays_too_deep() {
    let Shallow(object) = serde_json::from_str(&format!(r#"{{"spec":{},"status":1}}"#, nested(10_000))).unwrap();
    assert_eq!(object["status"], 1);
    assert!(blamed(&object["spec"]).is_some());
}

#[test]
fn a_flood_of_warnings_is_cut_short_and_hides_no_error() {
    let mut findings = Findings::default();
    (0..1000).for_each(|number| findings.warn(number.to_string(), "is odd"));
    findings.error("spec", "is wrong");
    assert_eq!((findings.warnings().count(), findings.error_summary()), (200, "spec: is wrong".to_owned()));
    assert!(findings.warnings().last().unwrap().message.ends_with("are left out)"));
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "\\PC{0,5}".prop_map(Value::from)
    ];
    leaf.prop_recursive(5, 40, 5, |inner| {
        let map = prop::collection::vec(("\\PC{0,3}", inner.clone()), 0..5).prop_map(Value::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..5).prop_map(Value::from), map]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn ordinary_json_is_within_the_limits_and_is_read_whole(value in any_json()) {
        prop_assert_eq!(blamed(&value), None);
        prop_assert_eq!(serde_json::from_str::<Shallow>(&value.to_string()).unwrap().0, value);
    }
}
