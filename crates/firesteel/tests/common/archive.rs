//! An archive in a folder, read with none of the product's code.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use firesteel_testbed::{Application, Scenario, merge};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{scenario_without_operator, text};

pub struct Folder(pub PathBuf);

/// A scenario whose operator and commands have an archive.
pub fn archived_scenario() -> (Scenario<'static>, Folder) {
    let (scenario, folder) = with_archive(scenario_without_operator());
    (scenario.with_operator(&[]), folder)
}

pub fn with_archive(scenario: Scenario) -> (Scenario, Folder) {
    let folder = scenario.scratch.path().join("archive");
    (scenario.with_environment(vec![("FIRESTEEL_ARCHIVE", folder.display().to_string())]), Folder(folder))
}

/// The record of a Kubeflow job that succeeded at its first attempt after so many seconds, with `more` merged into it.
pub fn past_attempt(namespace: &str, ended: Timestamp, seconds: i64, more: Value) -> Value {
    let started = ended - SignedDuration::from_secs(seconds);
    let mut record = json!({
        "format": 1, "api": "kubeflow", "namespace": namespace, "uid": format!("{:032x}", fastrand::u128(..)), "attempt": 1,
        "created": started, "started": started, "running": started + SignedDuration::from_secs(20), "ended": ended,
        "outcome": "succeeded", "coreSeconds": 8 * seconds, "gibSeconds": 32 * seconds,
    });
    merge(&mut record, more);
    record
}

pub fn unzip(file: &Path) -> String {
    let mut text = String::new();
    flate2::read::MultiGzDecoder::new(std::fs::File::open(file).unwrap()).read_to_string(&mut text).unwrap();
    text
}

impl Folder {
    pub fn files(&self, pattern: &str) -> Vec<PathBuf> {
        glob::glob(&format!("{}/{pattern}", self.0.display())).unwrap().map(Result::unwrap).collect()
    }

    /// Every line of every file of records, so a record that is there twice shows twice.
    pub fn records(&self) -> Vec<Value> {
        let texts = Vec::from_iter(self.files("records/namespace=*/date=*/*.jsonl.gz").iter().map(|file| unzip(file)));
        let mut records =
            Vec::from_iter(texts.concat().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
        records.sort_by_key(|record| (text(&record["name"]).to_owned(), record["attempt"].as_i64()));
        records
    }

    /// Waits for the record of the job's attempt of this number.
    #[track_caller]
    pub fn record(&self, job: &Application, attempt: i64) -> Value {
        let is_it = |record: &Value| record["uid"] == *job.uid && record["attempt"] == attempt;
        job.until(&format!("attempt {attempt} has a record"), || self.records().into_iter().find(is_it))
    }

    /// The log that a record, or one of its failed executors, names.
    pub fn log(&self, record: &Value) -> String {
        unzip(&self.0.join(text(&record["log"]["path"])))
    }

    /// Writes a record where the operator would have.
    pub fn add(&self, record: &Value) {
        let (namespace, date) = (text(&record["namespace"]), &text(&record["ended"])[..10]);
        let folder = self.0.join(format!("records/namespace={namespace}/date={date}"));
        std::fs::create_dir_all(&folder).unwrap();
        let name = format!("{}.{}.{}.jsonl.gz", text(&record["name"]), text(&record["uid"]), record["attempt"]);
        let mut file =
            flate2::write::GzEncoder::new(std::fs::File::create(folder.join(name)).unwrap(), Default::default());
        file.write_all(format!("{record}\n").as_bytes()).and_then(|()| file.finish()).unwrap();
    }
}
