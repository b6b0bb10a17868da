//! What `validate` passes can run, and what the API server takes is not refused.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod agreement;
#[path = "../common/mod.rs"]
mod common;
mod faults;
mod files;
mod generate;
mod profiles;
mod secrets;
mod server;
mod warnings;

use std::collections::BTreeMap;

use firesteel_spark::properties;
use firesteel_testbed::{Scenario, Scratch, merge};
use serde_json::{Value, json};

/// A folder with a manifest, and whatever else a test puts there.
struct Site {
    scratch: Scratch,
    flags: Vec<&'static str>,
}

/// What `render` gives for an application.
struct Rendered {
    driver: Value,
    conf: BTreeMap<String, String>,
    executor_template: Value,
    objects: Vec<Value>,
}

impl Site {
    fn new() -> Self {
        Self { scratch: Scratch::new().unwrap(), flags: Vec::new() }
    }

    fn with_defaults(defaults: &str) -> Self {
        let site = Self { flags: vec!["--spark-conf-dir=conf", "--template-dir=templates"], ..Self::new() };
        for folder in ["conf", "templates"] {
            std::fs::create_dir(site.scratch.path().join(folder)).unwrap();
        }
        site.scratch.write("conf/spark-defaults.conf", defaults.replace("HERE", site.scratch.path().to_str().unwrap()));
        site
    }

    /// Whether the command succeeded, and its two outputs.
    fn run(&self, words: &[&str], content: impl ToString) -> (bool, String, String) {
        self.scratch.write("job.yaml", content.to_string());
        let mut command = common::firesteel();
        let output =
            command.current_dir(self.scratch.path()).args(words).args(&self.flags).arg("job.yaml").output().unwrap();
        (output.status.success(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    /// Wants exactly these findings, each given by its start and any later parts, separated by `…`.
    #[track_caller]
    fn finds(&self, manifest: impl ToString, expected: &[&str]) {
        let (succeeded, report, errors) = self.run(&["validate"], manifest);
        let found = Vec::from_iter(report.lines().filter_map(|line| line.strip_prefix("job.yaml: ")));
        for wanted in expected {
            let fits =
                |line: &&str| wanted.split('…').try_fold(*line, |rest, part| Some(rest.split_once(part)?.1)).is_some();
            assert!(found.iter().any(fits), "{wanted} is missing from:\n{report}{errors}");
        }
        assert_eq!(found.len(), expected.len(), "{report}{errors}");
        assert_eq!(succeeded, !expected.iter().any(|wanted| wanted.contains("error: ")), "{report}{errors}");
    }

    #[track_caller]
    fn render(&self, manifest: impl ToString) -> Rendered {
        let (succeeded, output, errors) = self.run(&["render", "-o", "json"], manifest);
        assert!(succeeded, "{errors}");
        let objects = serde_json::from_str::<Value>(&output).unwrap()["items"].as_array().unwrap().clone();
        let file = |key: &str| objects.iter().find_map(|object| object["data"][key].as_str());
        Rendered {
            driver: objects.last().unwrap().clone(),
            conf: properties::parse(file("spark.properties").unwrap_or_default()).unwrap(),
            executor_template: serde_json::from_str(file("podspec-configmap-key").unwrap_or("null")).unwrap(),
            objects,
        }
    }
}

impl Rendered {
    fn container(&self) -> &Value {
        let containers = self.driver["spec"]["containers"].as_array().unwrap();
        containers.iter().find(|one| one["name"] == "spark-kubernetes-driver").unwrap()
    }
}

fn kubeflow(more: Value) -> Value {
    common::kubeflow::application("job", more)
}

fn apache(more: Value) -> Value {
    let mut manifest = Scenario::manifest("job");
    merge(&mut manifest, json!({"spec": more}));
    manifest
}
