//! What is said of `memoryLimit` before any pod exists.

use firesteel_api::LaunchSettings;
use firesteel_api::kubeflow::APPLICATION;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{prepare, with_basics};

/// The limit that executors are to get, whether the job is refused, and what is said of the field.
fn outcome(spec: Value) -> (Option<u64>, bool, String) {
    let (object, _, findings) = prepare(&APPLICATION, &LaunchSettings::default(), &with_basics(spec));
    let said = findings.iter().filter(|finding| finding.field.ends_with("memoryLimit")).map(ToString::to_string);
    (object.job.application().unwrap().policy.executor_memory_limit, findings.has_errors(), said.collect())
}

#[test]
fn a_limit_is_read_in_sparks_units_or_in_kubernetes() {
    for (given, mebibytes) in [("10g", 10240), ("10G", 10240), ("10Gi", 10240), ("2.5Gi", 2560), ("2432m", 2432)] {
        let spec = json!({"executor": {"memory": "2Gi", "memoryLimit": given}});
        assert_eq!(outcome(spec), (Some(mebibytes << 20), false, String::new()));
    }
    assert_eq!(outcome(json!({"executor": {"memoryLimit": ""}})), (None, false, String::new()));
}

#[test]
fn a_limit_below_the_request_or_that_is_no_amount_is_an_error_on_its_field() {
    for role in ["driver", "executor"] {
        for (file, given, words) in [
            ("a.jar", "2g", "2048Mi is below the pod's request of 2432Mi"),
            ("a.py", "2500m", "2500Mi is below the pod's request of 2867Mi"),
            ("a.jar", "8192", "8192 is below"),
            ("a.jar", "lots", "is not an amount"),
            ("a.jar", "1e30", "is not an amount"),
        ] {
            let spec = json!({"mainApplicationFile": file, role: {"memory": "2g", "memoryLimit": given}});
            let (_, is_refused, said) = outcome(spec);
            assert!(is_refused && said.starts_with(&format!("spec.{role}.memoryLimit: {words}")), "{said}");
        }
    }
    let late = json!({"dynamicAllocation": {"enabled": true}, "executor": {"instances": 0, "memoryLimit": "1g"}});
    assert!(outcome(late).1);
}

#[test]
fn executors_that_cannot_be_resized_give_a_warning_with_the_way_out() {
    let fixed = json!([{"name": "side", "image": "side", "resources": {"limits": {"cpu": 1, "memory": "1Gi"}}}]);
    for (mut executor, is_guaranteed) in [
        (json!({"coreLimit": "1000m"}), true),
        (json!({"cores": 4, "coreRequest": "500m", "coreLimit": "0.5"}), true),
        (json!({"coreLimit": "1", "sidecars": fixed}), true),
        (json!({"template": {"spec": {"containers": [{"name": "own", "resources": {"limits": {"cpu": "1"}}}]}}}), true),
        (json!({"coreLimit": "1200m"}), false),
        (json!({"coreLimit": "1", "initContainers": [{"name": "init", "image": "init"}]}), false),
    ] {
        executor["memoryLimit"] = "4g".into();
        let (_, is_refused, said) = outcome(json!({"executor": executor}));
        assert_eq!((is_refused, said.contains("remove coreLimit")), (false, is_guaranteed), "{executor}: {said}");
    }
    assert_eq!(outcome(json!({"executor": {"coreLimit": "1", "memoryLimit": "1408m"}})).2, "");
    let conf = json!({"spark.kubernetes.allocation.pods.allocator": "statefulset"});
    assert!(outcome(json!({"sparkConf": conf, "executor": {"memoryLimit": "4g"}})).2.contains("remove that setting"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn any_limit_is_refused_or_covers_the_request(given in r"-?[0-9]{1,22}(\.[0-9]{1,3})?(e[0-9]{1,3}|[kmgtEG]i?b?| |é)?") {
        let (limit, is_refused, _) = outcome(json!({"executor": {"memoryLimit": given}}));
        prop_assert_eq!(is_refused, limit < Some(1408 << 20));
    }
}
