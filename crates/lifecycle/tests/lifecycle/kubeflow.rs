//! The Kubeflow API as the lifecycle meets it: its real policy, and a status that forgets most of a record.

use firesteel_api::kubeflow::APPLICATION;
use firesteel_api::{Application, JobApi, LaunchSettings};
use firesteel_lifecycle::{Job, Policy, Record};
use serde_json::{Value, json};

fn read(object: &Value) -> Application {
    APPLICATION.read(serde_json::from_str(&object.to_string()).unwrap(), &LaunchSettings::default())
}

pub fn policy(spec: Value) -> Policy {
    read(&json!({"spec": spec})).job.policy
}

pub fn status(record: &Record) -> Value {
    status_of(&Job::default(), record)
}

pub fn status_of(job: &Job, record: &Record) -> Value {
    let job = Job { uid: job.uid.clone(), generation: job.generation, ..Job::default() };
    APPLICATION.statuses(&Application { job, ..read(&json!({})) }, record).next().unwrap()
}

pub fn record_from(job: &Job, status: Value) -> Record {
    let metadata = json!({"uid": job.uid, "generation": job.generation, "creationTimestamp": job.created});
    read(&json!({"metadata": metadata, "status": status})).job.record.unwrap()
}
