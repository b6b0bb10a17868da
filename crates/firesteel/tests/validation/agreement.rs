//! Our verdict on generated jobs, against a real API server's on their pods.
//!
//! The executors of the Apache API's jobs are built by the real Spark, and not by us.

use std::process::Command;

use firesteel_api::kueue::Admission;
use firesteel_api::{Context, JOB_APIS, LaunchSettings, Review};
use firesteel_objects::Findings;
use firesteel_objects::validation::Place;
use firesteel_spark::driver::EXECUTOR_TEMPLATE_KEY;
use firesteel_testbed::{Scenario, provision, stdout_of};
use http::Method;
use serde_json::{Value, json};

use crate::common::{project_file, scenario_without_operator, text};
use crate::generate::{Generator, VERSIONS};

struct Case {
    seed: u64,
    manifest: Value,
    findings: Findings,
    /// A pod that Spark refuses to build is the text of its exception.
    pods: Vec<Value>,
}

impl Case {
    fn new(seed: u64, namespace: &str) -> Self {
        let (mut manifest, settings) = (Generator::job(seed), LaunchSettings::default());
        manifest["metadata"]["namespace"] = namespace.into();
        let api =
            JOB_APIS.iter().find(|api| api.resource.describes(text(&manifest["apiVersion"]), text(&manifest["kind"])));
        let (api, mut findings) = (api.unwrap(), Findings::default());
        let object = api.read(serde_json::from_str(&manifest.to_string()).unwrap(), &settings);
        let mut review = Review { assumes_no_webhooks: true, pods: Some(Vec::new()), ..Review::default() };
        let _ = Context { api, object: &object, admission: Admission::NotNeeded, settings: &settings }
            .review(&mut review, &mut findings);
        let pods = Vec::from_iter(review.pods.unwrap().into_iter().map(|planned| planned.pod.into_owned()));
        assert_eq!(pods.len(), 2, "seed {seed}: {}", findings.error_summary());
        Self { seed, manifest, findings, pods }
    }

    fn disagreement(&self, scenario: &Scenario) -> Option<String> {
        let path = format!("/api/v1/namespaces/{}/pods?dryRun=All", scenario.namespace);
        let refusal = self.pods.iter().find_map(|pod| match pod.as_str() {
            Some(exception) => Some(exception.to_owned()),
            None => match scenario.kube.send(Method::POST, &path, Some(pod)).unwrap() {
                (201, _) => None,
                (400 | 403 | 422, body) => Some(serde_json::from_str::<Value>(&body).unwrap()["message"].to_string()),
                (status, body) => panic!("seed {}: {status} {body}", self.seed),
            },
        });
        let seed = self.seed;
        match (refusal, self.findings.has_errors()) {
            (Some(refusal), false) => Some(format!("seed {seed} passes, but: {refusal}")),
            (None, true) => Some(format!("seed {seed} would run, but: {}", self.findings.error_summary())),
            _ => self
                .findings
                .errors()
                .find(|error| !self.has(&error.field))
                .map(|error| format!("seed {seed} has no such field: {error}")),
        }
    }

    /// Whether the manifest has this field, or lacks only its last part. A role as a whole is too vague to count.
    fn has(&self, field: &str) -> bool {
        let field = field.replace('"', "").replace("\\t", "\t");
        let Place(steps) = Place::parse(&field);
        let parent = steps[..steps.len() - 1].iter().fold(&self.manifest, |value, step| step.follow(value));
        let is_there = !steps.last().unwrap().follow(parent).is_null();
        steps.len() > 2
            && (is_there || steps.len() > 3 && parent.is_object() || steps[1] == Place::parse("volumes").0[0])
    }
}

fn let_spark_build_executors(cases: &mut [Case], version: &str, scenario: &Scenario) {
    let is_its = |case: &&mut Case| {
        case.manifest["spec"]["runtimeVersions"]["sparkVersion"] == version
            && case.manifest["kind"] == "SparkApplication"
    };
    let cases = Vec::from_iter(cases.iter_mut().filter(is_its));
    let confs = cases.iter().map(|Case { seed, manifest, .. }| {
        let (mut conf, mut template) =
            (manifest["spec"]["sparkConf"].clone(), json!({"apiVersion": "v1", "kind": "Pod"}));
        firesteel_testbed::merge(&mut template, manifest["spec"]["executorSpec"]["podTemplateSpec"].clone());
        conf[EXECUTOR_TEMPLATE_KEY] = json!(scenario.scratch.write(&format!("{seed}.json"), template.to_string()));
        format!("{conf}\n")
    });
    let mut java = Command::new(provision::programs("java").unwrap().join("bin/java"));
    java.env_clear()
        .env("LC_ALL", "C.UTF-8")
        .env("SPARK_LOCAL_IP", "127.0.0.1")
        .env("SPARK_LOCAL_HOSTNAME", "localhost");
    java.args(["-XX:TieredStopAtLevel=1", "-cp"]).arg(provision::spark(version).unwrap().join("jars/*"));
    let pods = stdout_of(
        java.arg(project_file("crates/firesteel/tests/validation/Executors.java")),
        &String::from_iter(confs),
    )
    .unwrap();
    assert_eq!(pods.lines().count(), cases.len());
    for (case, pod) in cases.into_iter().zip(pods.lines()) {
        case.pods[1] = serde_json::from_str(pod).unwrap();
    }
}

/// Set `FIRESTEEL_SEEDS` to try more jobs.
#[test]
fn we_refuse_a_job_exactly_if_one_of_its_pods_would_be_refused() {
    let (scenario, seeds) =
        (scenario_without_operator(), std::env::var("FIRESTEEL_SEEDS").map_or(2000, |count| count.parse().unwrap()));
    let mut cases = Vec::from_iter((0..seeds).map(|seed| Case::new(seed, &scenario.namespace)));
    VERSIONS.iter().for_each(|version| let_spark_build_executors(&mut cases, version, &scenario));
    let disagreements = Vec::from_iter(cases.iter().filter_map(|case| case.disagreement(&scenario)));
    assert!(disagreements.is_empty(), "{} disagreements:\n{}", disagreements.len(), disagreements.join("\n"));
    let refused = cases.iter().filter(|case| case.findings.has_errors()).count();
    println!("{refused} of {seeds} jobs are refused");
    assert!((cases.len() / 4..cases.len() * 3 / 4).contains(&refused), "{refused} of {seeds} are refused");
}
