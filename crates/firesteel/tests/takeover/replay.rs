//! Puts back what an operator left behind, as if it had stopped a minute ago.

use std::collections::HashMap;

use firesteel_testbed::{Application, Pod, Scenario};
use jiff::{SignedDuration, Timestamp};
use regex_lite::{Captures, Regex};
use serde_json::{Value, json};

use crate::common::text;

pub struct Replay<'a> {
    scenario: &'a Scenario<'a>,
    /// As they were before our operator started.
    objects: Vec<Value>,
}

impl<'a> Replay<'a> {
    pub fn new(scenario: &'a Scenario<'a>, recording: &str) -> Self {
        let time = Regex::new(r"(\d{4}-\d\d-\d\dT[\d:]+)(\.\d+)?Z").unwrap();
        let parse = |time: &str| time.parse::<Timestamp>().unwrap();
        let written = Regex::new(r#""(?:time|creationTimestamp)":"([^"]+)""#).unwrap();
        let stopped = written.captures_iter(recording).map(|found| parse(&found[1])).max().unwrap();
        let shift = SignedDuration::from_secs(Timestamp::now().duration_since(stopped).as_secs() - 60);
        let shifted = time.replace_all(recording, |found: &Captures| {
            let second = (parse(&format!("{}Z", &found[1])) + shift).strftime("%FT%T");
            format!("{second}{}Z", found.get(2).map_or("", |fraction| fraction.as_str()))
        });

        let mut uids = HashMap::<String, String>::new();
        let read = |line: &str, uids: &HashMap<String, String>| -> Value {
            serde_json::from_str(&uids.iter().fold(line.to_owned(), |line, (old, new)| line.replace(old, new))).unwrap()
        };
        let lines = shifted.replace("recorded", &scenario.namespace);
        for line in lines.lines() {
            let object = read(line, &uids);
            uids.insert(text(&object["metadata"]["uid"]).to_owned(), create(scenario, object));
        }
        // A status may name an object that comes after its own.
        let objects = lines.lines().map(|line| {
            let mut object = read(line, &uids);
            let created = scenario.application(&object);
            if text(&object["apiVersion"]).contains("spark") || ["Pod", "Workload"].contains(&text(&object["kind"])) {
                created.set_status(object["status"].take());
            }
            if let Some(grace) = object["metadata"].get("deletionGracePeriodSeconds") {
                scenario.kube.delete_with(&created.path, &json!({"gracePeriodSeconds": grace}));
            }
            created.current().unwrap()
        });
        Self { scenario, objects: objects.collect() }
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.objects.iter().filter(move |object| object["kind"] == kind)
    }

    pub fn recorded(&self, kind: &str, name: &str) -> &Value {
        self.of_kind(kind).find(|object| object["metadata"]["name"] == name).expect("a recorded object")
    }

    pub fn object(&self, kind: &str, name: &str) -> Application<'a> {
        self.scenario.application(self.recorded(kind, name))
    }

    pub fn job(&self, name: &str) -> Application<'a> {
        self.object("SparkApplication", name)
    }

    pub fn pod(&self, name: &str) -> Pod {
        Pod::new(&self.scenario.kube, self.recorded("Pod", name).clone())
    }

    /// They exist, are not being deleted, and have the spec that they had.
    #[track_caller]
    pub fn assert_undisturbed(&self, kinds: &[&str], except: &str) {
        let all = kinds.iter().flat_map(|kind| self.of_kind(kind));
        for before in all.filter(|object| !text(&object["metadata"]["name"]).starts_with(except)) {
            let now = self.scenario.application(before).current().unwrap_or_default();
            let essence = |object: &Value| json!([object["spec"], object["metadata"]["deletionTimestamp"]]);
            assert_eq!(essence(&now), essence(before), "{} {}", before["kind"], before["metadata"]["name"]);
        }
    }
}

/// Returns its new UID.
fn create(scenario: &Scenario, mut object: Value) -> String {
    object["metadata"]["uid"].take();
    object["metadata"]["resourceVersion"].take();
    if object["kind"] == "Service" && object["spec"]["clusterIP"] != "None" {
        (object["spec"]["clusterIP"], object["spec"]["clusterIPs"]) = (Value::Null, Value::Null);
    }
    let is_job = object["kind"] == "SparkApplication";
    let Some(generation @ 2..) = object["metadata"]["generation"].as_u64().filter(|_| is_job) else {
        return scenario.apply_manifest(&object).uid;
    };
    // Only edits bring a job to its generation.
    let conf = std::mem::replace(&mut object["spec"]["sparkConf"], json!({"edit": "1"}));
    let job = scenario.apply_manifest(&object);
    (2..generation).for_each(|edit| job.patch(json!({"spec": {"sparkConf": {"edit": edit.to_string()}}})));
    let mut last = conf;
    last.as_object_mut().into_iter().for_each(|conf| _ = conf.insert("edit".to_owned(), Value::Null));
    job.patch(json!({"spec": {"sparkConf": last}}));
    job.uid
}
