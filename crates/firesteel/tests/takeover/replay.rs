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
        let time = Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap();
        let parse = |time: &str| time.parse::<Timestamp>().unwrap();
        let written = Regex::new(r#""time":"([^"]+)""#).unwrap();
        let stopped = written.captures_iter(recording).map(|found| parse(&found[1])).max().unwrap();
        let shift = SignedDuration::from_secs(Timestamp::now().duration_since(stopped).as_secs() - 60);
        let shifted = time.replace_all(recording, |found: &Captures| (parse(&found[0]) + shift).to_string());

        let (mut uids, mut objects) = (HashMap::<String, String>::new(), Vec::new());
        for line in shifted.replace("recorded", &scenario.namespace).lines() {
            let line = uids.iter().fold(line.to_owned(), |line, (old, new)| line.replace(old, new));
            let mut object: Value = serde_json::from_str(&line).unwrap();
            let uid = text(&object["metadata"]["uid"].take()).to_owned();
            object["metadata"]["resourceVersion"].take();
            if object["kind"] == "Service" && object["spec"]["clusterIP"] != "None" {
                (object["spec"]["clusterIP"], object["spec"]["clusterIPs"]) = (Value::Null, Value::Null);
            }
            let created = scenario.application(&scenario.create(&object));
            if text(&object["apiVersion"]).contains("spark") || object["kind"] == "Pod" {
                created.set_status(object["status"].take());
            }
            objects.push(created.current().unwrap());
            uids.insert(uid, created.uid);
        }
        Self { scenario, objects }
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
