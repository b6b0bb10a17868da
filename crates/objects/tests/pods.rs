//! How a pod is read: which container is Spark's, and what an unreadable time does.
#![allow(clippy::unwrap_used)]

use firesteel_objects::Pod;
use serde_json::json;

#[test]
fn sparks_container_is_the_recorded_one_or_has_a_telling_name_or_is_the_last() {
    for (recorded, role, names, expected) in [
        (Some("main"), "driver", ["main", "spark-kubernetes-driver", "proxy"], "main"),
        (None, "driver", ["driver", "spark-kubernetes-driver", "proxy"], "spark-kubernetes-driver"),
        (None, "driver", ["agent", "driver", "proxy"], "driver"),
        (None, "master", ["master", "agent", "proxy"], "master"),
        (None, "driver", ["agent", "proxy", "main"], "main"),
    ] {
        let annotations = recorded.map_or(json!({}), |name| json!({"firesteel.dev/spark-container": name}));
        let metadata = json!({"labels": {"spark-role": role}, "annotations": annotations});
        let spec = json!({"containers": names.map(|name| json!({"name": name}))});
        let pod: Pod = serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap();
        assert_eq!(pod.spark_container(), expected);
    }
}

#[test]
fn a_time_that_is_out_of_range_hides_no_exit_code() {
    let state = json!({"terminated": {"exitCode": 3, "startedAt": "9999-12-31T23:59:59Z", "finishedAt": null}});
    let status = json!({"containerStatuses": [{"name": "spark", "state": state}]});
    let pod: Pod = serde_json::from_value(json!({"status": status})).unwrap();
    assert_eq!(pod.state_of("spark").terminated.as_ref().map(|exit| exit.exit_code), Some(3));
}
