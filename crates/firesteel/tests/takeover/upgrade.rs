//! After our own first release, on our CRDs and on upstream's.

use std::path::PathBuf;
use std::sync::LazyLock;

use firesteel_testbed::{ControlPlane, Fault, Pod, Scenario, until};
use serde_json::{Value, json};

use crate::common::either::{APIS, Api, name_of};
use crate::common::kubeflow::{applications_in, connect, schedule};
use crate::common::user::User;
use crate::common::{self, has_kueue_crds, text, workers};
use crate::replay::Replay;
use crate::states::{STATES, State, UNSWEPT};
use crate::{assert_at_rest, scenario};

const STANDING: [&str; 3] = ["SparkCluster", "SparkConnect", "ScheduledSparkApplication"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Crds {
    Our,
    Upstream,
}

impl Crds {
    fn scenario(self) -> Scenario<'static> {
        static OURS: LazyLock<ControlPlane> =
            LazyLock::new(|| ControlPlane::start(&(common::our_crds() + &common::kueue_crds())).unwrap());
        let scenario = if self == Self::Our { Scenario::new(&OURS, &common::binary()) } else { scenario() };
        scenario.add_flags(&["--kueue"]);
        scenario
    }

    fn recording(self, format: &str) -> PathBuf {
        let name = format!("format-{format}-{self:?}-crds.jsonl").to_lowercase();
        common::project_file("crates/firesteel/tests/takeover/recordings").join(name)
    }
}

/// Apache's own CRDs prune `spec.suspend`.
fn cases(crds: Crds) -> impl Iterator<Item = (&'static State, Api)> {
    let all = STATES.iter().flat_map(|state| APIS.map(|api| (state, api)));
    all.filter(move |(state, api)| {
        !(state.name.starts_with("suspend") && (crds, *api) == (Crds::Upstream, Api::Apache))
    })
}

#[test]
fn format_1_opens_whole_on_our_crds() {
    if has_kueue_crds() {
        opens_whole(Crds::Our, "1");
    }
}

#[test]
fn format_1_opens_whole_on_upstreams_crds() {
    if has_kueue_crds() {
        opens_whole(Crds::Upstream, "1");
    }
}

/// All of a status but the words and the id, which may be written anew.
fn essence(status: &Value) -> Value {
    let Some(fields) = status.as_object() else { return status.clone() };
    let is_kept = |key: &str| !["message", "errorMessage", "reason", "conditions", "submissionID"].contains(&key);
    fields.iter().filter(|(key, _)| is_kept(key)).map(|(key, value)| (key.clone(), essence(value))).collect()
}

fn opens_whole(crds: Crds, format: &str) {
    let scenario = crds.scenario();
    let replay = Replay::new(&scenario, &std::fs::read_to_string(crds.recording(format)).unwrap());
    let drivers = scenario.driver_count();
    scenario.start_operator();
    // The replay has only just deleted these, and a note of that takes a moment.
    for pod in replay.of_kind("Pod").filter(|pod| pod["metadata"]["deletionTimestamp"].is_string()) {
        replay.job(text(&pod["metadata"]["ownerReferences"][0]["name"])).says(r#""wait":"pods-stopping""#);
    }
    assert_at_rest(&scenario);
    assert_eq!(scenario.driver_count(), drivers + 2, "only the jobs that `settle` runs may have a new driver");
    replay.assert_undisturbed(&["Pod", "StatefulSet", "Workload"], &format!("apache-{UNSWEPT}"));
    for stored in STANDING.into_iter().chain(["SparkApplication"]).flat_map(|kind| replay.of_kind(kind)) {
        let now = scenario.application(stored);
        if !now.path.ends_with(UNSWEPT) {
            assert_eq!(essence(&now.status()), essence(&stored["status"]), "{}", now.path);
        }
    }

    let user = User::of(&scenario);
    for (state, api) in cases(crds) {
        let job = replay.job(text(&state.manifest(api)["metadata"]["name"]));
        if let Some(cause) = state.cause {
            let found = user.json(&format!("why {}", name_of(&job)))["why"].take();
            assert!(found.as_array().unwrap().iter().any(|one| one["cause"] == cause), "{}: {found}", job.path);
        }
        (state.go_on)(&job);
    }
    if crds == Crds::Our {
        let suspended = replay.object("SparkCluster", "suspended-cluster");
        suspended.patch(json!({"spec": {"suspend": false}}));
        suspended.members("master", 1);
    }
    let schedule = replay.object("ScheduledSparkApplication", "schedule");
    let run = replay.job(text(&schedule.status()["lastRunName"]));
    run.driver(0).exit(0);
    schedule.until("it has a new run", || (schedule.status()["lastRunName"] != name_of(&run)).then_some(()));
    run.reaches("COMPLETED");
}

#[test]
#[ignore = "writes the recordings, with the release that FIRESTEEL_BINARY names"]
fn record() {
    let format = std::env::var("FIRESTEEL_FORMAT").expect("the number of the format in FIRESTEEL_FORMAT");
    for crds in [Crds::Our, Crds::Upstream] {
        let scenario = crds.scenario().with_operator(&[]);
        scenario
            .proxy
            .intercept(|call| (call.method == "DELETE" && call.path.contains(UNSWEPT)).then_some(Fault::Status(500)));
        start_services(&scenario, crds);
        for (state, api) in cases(crds) {
            (state.reach)(&scenario.apply_manifest(&state.manifest(api)));
        }
        scenario.settle();
        scenario.kill_operator();
        std::fs::write(crds.recording(&format), everything_in(&scenario)).unwrap();
    }
}

fn start_services(scenario: &Scenario, crds: Crds) {
    scenario.apply_cluster("cluster", json!({})).reaches("RunningHealthy");
    scenario.apply_cluster("failed-cluster", json!({"spec": workers(0, 0, 2)})).reaches("Failed");
    if crds == Crds::Our {
        let suspended = scenario.apply_cluster("suspended-cluster", json!({}));
        suspended.reaches("RunningHealthy").patch(json!({"spec": {"suspend": true}}));
        suspended.says("It is held");
    }
    let server = scenario.apply_manifest(&connect("connect", json!({})));
    Pod::new(&scenario.kube, until("there is a server", || scenario.get("pods/connect-server"))).run();
    server.reaches("Ready");
    scenario.apply_manifest(&schedule("schedule", json!({"concurrencyPolicy": "Forbid"}))).says("Forbid");
    scenario.apply_manifest(&schedule("bad-schedule", json!({"schedule": "never"}))).reaches("FailedValidation");
}

/// One object a line, each after its owner. What other controllers make is left to them.
fn everything_in(scenario: &Scenario) -> String {
    let kubeflow = applications_in(&scenario.namespace);
    let jobs = [
        kubeflow.replace("sparkapp", "scheduledsparkapp"),
        kubeflow.replace("v1beta2", "v1alpha1").replace("sparkapplications", "sparkconnects"),
        kubeflow,
    ];
    let others = "sparkapplications sparkclusters workloads configmaps services networkpolicies statefulsets pods";
    let mut lines = String::new();
    for path in jobs.into_iter().chain(others.split(' ').map(|plural| scenario.path(plural))) {
        let list = scenario.kube.get(&path).unwrap();
        for mut object in list["items"].as_array().unwrap().iter().cloned() {
            object["apiVersion"] = list["apiVersion"].clone();
            object["kind"] = text(&list["kind"]).trim_end_matches("List").into();
            let metadata = object["metadata"].as_object_mut().unwrap();
            metadata.remove("managedFields");
            let name = text(&metadata["name"]);
            let is_of_a_set = metadata.get("ownerReferences").is_some_and(|owners| owners[0]["kind"] == "StatefulSet");
            if !is_of_a_set && name != "kube-root-ca.crt" && !name.starts_with("probe-") {
                lines += &format!("{object}\n");
            }
        }
    }
    lines.replace(&scenario.namespace, "recorded")
}
