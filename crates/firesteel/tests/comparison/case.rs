//! One command line, and the running of it by either submitter.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use firesteel_objects::{names, yaml};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::common::{firesteel, jar_with, real_spark_submit, scenario_without_operator};
use crate::normalize;

pub const ALL_VERSIONS: [&str; 5] = ["3.5.10", "4.0.5", "4.1.4", "4.2.0", "4.3.0"];
const USUAL_VERSIONS: [&str; 2] = ["3.5.10", "4.2.0"];
const KINDS: [&str; 7] =
    ["pods", "configmaps", "services", "secrets", "persistentvolumeclaims", "networkpolicies", "podgroups"];
pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/comparison");

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    #[serde(skip_serializing)]
    versions: Value,
    pub flags: Vec<String>,
    pub conf: BTreeMap<String, Option<String>>,
    pub env: BTreeMap<String, String>,
    pub main: Option<Vec<String>>,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub version: &'static str,
    pub input: Input,
}

pub struct Run {
    /// `"refused"`, or the objects and uploads with random names taken out.
    pub result: Value,
    pub log: String,
}

pub fn written_cases() -> Vec<Case> {
    let document = yaml::documents(include_str!("cases.yaml")).unwrap().remove(0);
    let inputs: BTreeMap<String, Input> = serde_json::from_value(document).unwrap();
    let cases = inputs.into_iter().flat_map(|(name, input)| {
        let on = input.versions.clone();
        let versions = ALL_VERSIONS.into_iter().filter(move |version| match &on {
            Value::Null => USUAL_VERSIONS.contains(version),
            Value::Array(listed) => listed.contains(&json!(version)),
            all => all == "all",
        });
        versions.map(move |version| Case { name: name.clone(), version, input: input.clone() })
    });
    cases.collect()
}

impl Case {
    /// Tells when a recording is of an older form of the case.
    pub fn digest(&self) -> String {
        names::hex_digest(json!(self.input).to_string().as_bytes())[..12].to_owned()
    }

    pub fn run_ours(&self) -> Run {
        let mut command = firesteel();
        command.args(["spark-submit", "--spark-version", self.version]);
        self.run(command)
    }

    pub fn run_sparks(&self) -> Run {
        let mut command = real_spark_submit(self.version);
        command.env("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        self.run(command)
    }

    fn run(&self, mut command: Command) -> Run {
        let scenario = scenario_without_operator();
        let (plane, folder) = (scenario.control_plane, scenario.scratch.path());
        copy_folder(&Path::new(FOLDER).join("files"), folder);
        scenario.scratch.write(
            "app.jar",
            jar_with(&[("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\r\nMain-Class: from.Manifest\r\n\r\n")]),
        );
        let fill = |text: &String| text.replace("@DIR@", folder.to_str().unwrap());
        command.current_dir(folder).env("KUBECONFIG", plane.kubeconfig()).env("HADOOP_USER_NAME", "tester");
        command.envs(self.input.env.iter().map(|(name, value)| (name, fill(value))));
        let output = command.args(self.arguments(&plane.url, &scenario.namespace).iter().map(fill)).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        if !output.status.success() {
            return Run { result: json!("refused"), log };
        }
        let objects =
            KINDS.into_iter().flat_map(|kind| scenario.list(kind).into_iter().map(move |object| (kind, object)));
        let uploads = glob::glob(&format!("{}/uploads/*/[!.]*", folder.display())).unwrap().flatten();
        let uploads = uploads.map(|path| {
            let digest = names::hex_digest(&std::fs::read(&path).unwrap());
            (path.file_name().unwrap().to_string_lossy().into_owned(), digest)
        });
        let places =
            [(folder.to_str().unwrap(), "@DIR@"), (&plane.url, "@SERVER@"), (&scenario.namespace, "@NAMESPACE@")];
        Run { result: normalize::without_random_parts(objects.collect(), uploads.collect(), &places), log }
    }

    fn arguments(&self, server: &str, namespace: &str) -> Vec<String> {
        let defaults = [
            ("k8s.namespace", namespace),
            ("k8s.container.image", "spark"),
            ("k8s.submission.waitAppCompletion", "false"),
        ];
        let mut conf: BTreeMap<_, _> = defaults.map(|(key, value)| (key.to_owned(), Some(value.to_owned()))).into();
        conf.extend(self.input.conf.clone());
        let mut arguments =
            vec!["--master".to_owned(), format!("k8s://{server}"), "--deploy-mode".into(), "cluster".into()];
        for (key, value) in conf.iter().filter_map(|(key, value)| Some((key, value.as_ref()?))) {
            let key = key.strip_prefix("k8s.").map_or(key.clone(), |rest| format!("spark.kubernetes.{rest}"));
            arguments.extend(["--conf".to_owned(), format!("{key}={value}")]);
        }
        arguments.extend(self.input.flags.clone());
        arguments.extend(
            self.input
                .main
                .clone()
                .unwrap_or_else(|| ["--class", "a.Main", "local:///opt/job.jar"].map(String::from).into()),
        );
        arguments
    }
}

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().flatten() {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
