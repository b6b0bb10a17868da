//! G5: what a pod's status says of Spark.

use firesteel_lifecycle::{
    Asked, Cause, Driver, Health, Judgement, Member, Progress, Reason, Stop, StopEvents, Symptom,
};
use firesteel_objects::Pod;
use firesteel_objects::keys::CONTAINER_ANNOTATION;
use jiff::SignedDuration;
use serde_json::{Value, json};

fn parse(pod: &Value) -> Pod {
    serde_json::from_str(&pod.to_string()).unwrap()
}

fn pod_with(status: Value) -> Value {
    let inits = json!([{"name": "setup"}, {"name": "native", "restartPolicy": "Always"}]);
    let spec =
        json!({"nodeName": "node", "initContainers": inits, "containers": [{"name": "sidecar"}, {"name": "spark"}]});
    json!({"metadata": {"uid": "one", "resourceVersion": "7"}, "spec": spec, "status": status})
}

fn driver(status: Value) -> Driver {
    Driver::observe(&parse(&pod_with(status)), |_| true)
}

fn exited(name: &str, code: i32) -> Value {
    json!({"name": name, "state": {"terminated": {"exitCode": code, "finishedAt": "2026-01-01T00:00:10Z"}}})
}

fn ready(name: &str) -> Value {
    json!({"name": name, "ready": true})
}

fn waiting(name: &str, reason: &str) -> Value {
    json!({"name": name, "state": {"waiting": {"reason": reason, "message": "Because."}}})
}

#[test]
fn only_spark_the_pod_and_ordinary_init_containers_decide() {
    use Cause::*;
    let lost = json!({"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}});
    let spark_as = |state: Value| json!([{"name": "spark", "state": state}]);
    for (status, cause) in [
        (json!({"phase": "Running", "containerStatuses": [exited("sidecar", 0), ready("spark")]}), None),
        (json!({"phase": "Running", "containerStatuses": [exited("sidecar", 1), ready("spark")]}), None),
        (json!({"phase": "Running", "containerStatuses": [exited("sidecar", 1)]}), None),
        (json!({"phase": "Running", "reason": "NodeLost"}), None),
        (json!({"phase": "Pending", "initContainerStatuses": [exited("setup", 0), exited("native", 1)]}), None),
        (json!({"phase": "Pending", "initContainerStatuses": [exited("setup", 1)]}), Some(InitContainer)),
        (json!({"phase": "Running", "containerStatuses": [ready("sidecar"), exited("spark", 0)]}), Some(Completed)),
        (json!({"phase": "Running", "containerStatuses": [ready("sidecar"), exited("spark", 1)]}), Some(Exited)),
        (json!({"phase": "Failed", "containerStatuses": [exited("sidecar", 1), exited("spark", 0)]}), Some(Completed)),
        (json!({"phase": "Running", "containerStatuses": [{"name": "spark", "restartCount": 1}]}), Some(Restarted)),
        (json!({"phase": "Succeeded", "containerStatuses": [exited("spark", 0)]}), Some(Completed)),
        (json!({"phase": "Succeeded"}), Some(Completed)),
        (json!({"phase": "Failed"}), Some(PodFailed)),
        (json!({"phase": "Failed", "reason": "OutOfcpu"}), Some(PodFailed)),
        (json!({"phase": "Failed", "reason": "Terminated"}), Some(Disrupted)),
        (json!({"phase": "Failed", "reason": "Evicted", "message": "Usage of EmptyDir volume"}), Some(StorageLimit)),
        (
            json!({"phase": "Failed", "reason": "Evicted", "message": "The node had condition: [PIDPressure]. "}),
            Some(Disrupted),
        ),
        (
            json!({"phase": "Failed", "reason": "DeadlineExceeded", "containerStatuses": [exited("spark", 0)]}),
            Some(PodDeadline),
        ),
        (
            json!({"phase": "Failed", "reason": "NodeAffinity", "containerStatuses": [exited("spark", 0)]}),
            Some(PodFailed),
        ),
        (json!({"phase": "Running", "reason": "Other", "containerStatuses": [exited("spark", 0)]}), Some(Completed)),
        (
            json!({"containerStatuses": spark_as(json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}}))}),
            Some(OutOfMemory),
        ),
        (
            json!({"containerStatuses": spark_as(json!({"terminated": {"exitCode": 255, "reason": "Unknown"}}))}),
            Some(Disrupted),
        ),
        (
            json!({"containerStatuses": spark_as(json!({"terminated": {"exitCode": 255, "reason": "Error"}}))}),
            Some(Exited),
        ),
        (json!({"phase": "Failed", "containerStatuses": spark_as(lost.clone())}), Some(Disrupted)),
        (json!({"containerStatuses": [{"name": "spark", "restartCount": 1, "lastState": lost}]}), Some(Disrupted)),
        (json!({"initContainerStatuses": [{"name": "setup", "state": lost}]}), Some(Disrupted)),
        (
            json!({"initContainerStatuses": [exited("setup", 1)], "containerStatuses": spark_as(lost.clone())}),
            Some(InitContainer),
        ),
    ] {
        let judged =
            driver(status.clone()).evidence.map(|it| it.judge(&[], SignedDuration::MAX, Some(StopEvents::NoneLeft)));
        let judged = judged.map(|judged| if let Judgement::Ended(ending) = judged { ending.cause } else { Unknown });
        assert_eq!(judged, cause, "{status}");
    }
}

#[test]
fn spark_starts_alone_but_readiness_is_the_pods() {
    let is_ready = json!([{"type": "Ready", "status": "True"}]);
    for (status, progress) in [
        (
            json!({"phase": "Running", "conditions": is_ready, "containerStatuses": [ready("sidecar")]}),
            Progress::Pending,
        ),
        (json!({"phase": "Running", "containerStatuses": [ready("spark")]}), Progress::Started),
        (json!({"phase": "Pending", "conditions": is_ready, "containerStatuses": [ready("spark")]}), Progress::Started),
        (json!({"phase": "Running", "conditions": is_ready, "containerStatuses": [ready("spark")]}), Progress::Ready),
    ] {
        assert_eq!(driver(status.clone()).progress, progress, "{status}");
    }
}

#[test]
fn obstacles_are_named_and_routine_waits_are_not() {
    let unschedulable = json!([{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]);
    let has_sandbox = json!([{"type": "PodReadyToStartContainers", "status": "True"}]);
    for (status, obstacle, is_mounting) in [
        (json!({}), "", true),
        (json!({"containerStatuses": [waiting("spark", "ContainerCreating")]}), "", true),
        (json!({"conditions": has_sandbox, "containerStatuses": [waiting("spark", "PodInitializing")]}), "", false),
        (json!({"containerStatuses": [ready("spark")]}), "", false),
        (json!({"conditions": unschedulable}), "The driver pod is not scheduled (Unschedulable).", false),
        (
            json!({"initContainerStatuses": [waiting("setup", "ErrImagePull")]}),
            "Container setup of the driver cannot start (ErrImagePull: Because).",
            false,
        ),
        (json!({"containerStatuses": [exited("sidecar", 2)]}), "", true),
        (
            json!({"containerStatuses": [exited("sidecar", 2), ready("spark")]}),
            "The driver pod cannot become ready: container sidecar ended with exit code 2.",
            false,
        ),
    ] {
        let driver = driver(status.clone());
        assert_eq!(
            (driver.obstacle.as_ref().map_or("", |note| &note.text), driver.is_mounting),
            (obstacle, is_mounting),
            "{status}"
        );
    }
}

#[test]
fn an_obstacle_has_a_symptom_and_says_whose_it_is() {
    let unscheduled =
        |message| json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": message}]});
    for (status, symptom) in [
        (unscheduled("0/3 nodes are available"), Some(Symptom::Unschedulable)),
        (unscheduled(r#"persistentvolumeclaim "data" not found"#), Some(Symptom::MissingObject)),
        (json!({"containerStatuses": [waiting("spark", "ErrImagePull")]}), Some(Symptom::ImagePull)),
        (json!({"containerStatuses": [waiting("spark", "RunContainerError")]}), None),
        (json!({"containerStatuses": [exited("sidecar", 2), ready("spark")]}), Some(Symptom::Sidecar)),
    ] {
        for (role, reason) in [("master", Reason::DriverBlocked), ("worker", Reason::ExecutorTrouble)] {
            let mut pod = pod_with(status.clone());
            pod["metadata"]["labels"] = json!({"spark-role": role});
            let Health::Starting(Some(note)) = Member::observe_daemon(&parse(&pod)).health else { panic!("{status}") };
            assert_eq!((note.reason, note.symptom), (reason, symptom), "{status}");
        }
    }
}

#[test]
fn kubernetes_own_words_show_their_symptom() {
    for (words, symptom) in [
        (r#"MountVolume.SetUp failed for volume "v" : secret "keys" not found"#, Some(Symptom::MissingObject)),
        ("couldn't find key a in Secret n/keys", Some(Symptom::MissingObject)),
        (r#"secret "keys" is being deleted"#, None),
        (r#"node "a" not found"#, None),
        (r#"pods "a" is forbidden: exceeded quota: small"#, Some(Symptom::Quota)),
        (r#"pods "a" is forbidden: violates PodSecurity"#, Some(Symptom::Policy)),
        (r#"pods is forbidden: User "a" cannot create resource"#, Some(Symptom::Forbidden)),
        (r#"Pod "a" is invalid: spec.containers"#, Some(Symptom::Invalid)),
    ] {
        assert_eq!(Symptom::in_words(words), symptom, "{words}");
    }
    let of_exits =
        [(137, "OOMKilled"), (52, "Error"), (137, "Error")].map(|(code, reason)| Symptom::of_exit(code, reason));
    assert_eq!(of_exits, [Some(Symptom::OutOfMemory), Some(Symptom::OutOfHeap), None]);
}

#[test]
fn sparks_container_is_the_recorded_one_or_its_default_or_the_last() {
    let containers = json!([{"name": "a"}, {"name": "spark-kubernetes-driver"}, {"name": "injected"}]);
    for (pod, name) in [
        (json!({"metadata": {"annotations": {CONTAINER_ANNOTATION: "a"}}, "spec": {"containers": containers}}), "a"),
        (json!({"spec": {"containers": containers}}), "spark-kubernetes-driver"),
        (pod_with(json!({})), "spark"),
    ] {
        assert_eq!(parse(&pod).spark_container(), name);
    }
}

#[test]
fn a_lone_container_leaves_no_sidecar_behind() {
    let mut pod = pod_with(json!({"phase": "Running", "containerStatuses": [exited("spark", 0)]}));
    assert!(Driver::observe(&parse(&pod), |_| true).has_lingering_sidecars);
    pod["spec"]["containers"] = json!([{"name": "spark"}]);
    assert!(!Driver::observe(&parse(&pod), |_| true).has_lingering_sidecars);
}

#[test]
fn nothing_is_remembered_of_another_pod_of_the_same_name() {
    let earlier = Driver {
        uid: "other".into(),
        progress: Progress::Ready,
        interruption: Some(Stop::deletion(Asked::Unknown)),
        ..Driver::default()
    };
    let mut later = driver(json!({"phase": "Succeeded"}));
    later.remember(&earlier);
    assert_eq!((later.progress, later.interruption, later.version), (Progress::Pending, None, 7));
}

#[test]
fn an_executor_that_spark_deleted_has_not_failed() {
    let killed = json!({"name": "spark", "state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}});
    let mut failed = pod_with(json!({"phase": "Failed", "containerStatuses": [killed]}));
    assert!(
        matches!(Member::observe_executor(&parse(&failed)).health, Health::Failed(failure) if failure.ending.cause == Cause::OutOfMemory)
    );
    failed["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
    let running = |ready| pod_with(json!({"phase": "Running", "conditions": [{"type": "Ready", "status": ready}]}));
    assert_eq!(Member::observe_executor(&parse(&running("False"))).health, Health::Starting(None));
    for pod in [failed, pod_with(json!({"phase": "Succeeded"}))] {
        assert_eq!(Member::observe_executor(&parse(&pod)).health, Health::Leaving, "{pod}");
    }
    assert_eq!(Member::observe_executor(&parse(&running("True"))).health, Health::Ready);
}
