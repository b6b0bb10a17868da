//! The Kubeflow API as the lifecycle meets it: its real policy, and a status that forgets most of a record.

use firesteel_api::kubeflow::APPLICATION;
use firesteel_api::{JobObject, LaunchSettings};
use firesteel_lifecycle::{Policy, Record};
use serde_json::{Value, json};

use crate::job::ModelJob;

fn read(object: &Value) -> JobObject {
    APPLICATION.read(serde_json::from_str(&object.to_string()).unwrap(), &LaunchSettings::default())
}

pub fn policy(spec: Value) -> Policy {
    read(&json!({"spec": spec})).job.application().unwrap().policy.clone()
}

pub fn status(record: &Record) -> Value {
    status_of(&ModelJob::default(), record)
}

pub fn status_of(job: &ModelJob, record: &Record) -> Value {
    let object = read(&json!({"metadata": {"uid": job.uid, "generation": job.generation}}));
    APPLICATION.status_format().unwrap().statuses(&object, record).next().unwrap()
}

pub fn record_from(job: &ModelJob, status: Value) -> Record {
    let metadata = json!({"uid": job.uid, "generation": job.generation, "creationTimestamp": job.created});
    read(&json!({"metadata": metadata, "status": status})).job.record().unwrap().clone()
}
