//! The limit to approach: a client that is handed each job, and posts its objects and one status.

use std::process::Command;

use anyhow::Result;
use firesteel_testbed::{Kube, collection_of, stdout_of};
use http::Method;
use serde_json::{Value, json};

use crate::Options;
use crate::api::Api;
use crate::stage::{NAMESPACE, text};

const NAME: &str = "thejobname";
const UID: &str = "00000000-0000-0000-0000-00000000beef";

pub struct Bare {
    api: Api,
    /// What we create for a job, in order.
    objects: String,
}

impl Bare {
    pub fn new(options: &Options, api: Api) -> Result<Self> {
        let mut manifest = api.manifest(NAME);
        manifest["metadata"]["uid"] = UID.into();
        let rendered = stdout_of(Command::new(&options.firesteel).args(["render", "-o=json"]), &manifest.to_string())?;
        let objects: Vec<Value> = serde_json::from_value(serde_json::from_str::<Value>(&rendered)?["items"].take())?;
        let names = objects.iter().map(|object| text(&object["metadata"]["name"]));
        let hashed = names.filter(|name| !name.contains(NAME));
        Ok(Self {
            api,
            objects: hashed.fold(json!(objects).to_string(), |all, name| all.replace(name, &format!("{NAME}-{name}"))),
        })
    }

    pub fn serve(&self, kube: &Kube, mut job: Value) {
        let (name, uid) = (text(&job["metadata"]["name"]).to_owned(), text(&job["metadata"]["uid"]));
        let post = |method, path: &str, object: &Value| {
            let (status, answer) = kube.send(method, path, Some(object)).unwrap();
            assert!(status < 300, "{answer}");
        };
        for object in serde_json::from_str::<Vec<Value>>(&self.objects.replace(NAME, &name).replace(UID, uid)).unwrap()
        {
            post(Method::POST, &collection_of(&object, NAMESPACE), &object);
        }
        job["status"] = self.api.first_status();
        post(Method::PUT, &format!("{}/{name}/status", self.api.jobs()), &job);
    }
}
