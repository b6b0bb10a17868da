//! Counts drivers by UID, from a watch of its own, and notices two of one job at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures::{AsyncBufReadExt, TryStreamExt};
use serde_json::Value;
use tokio::task::JoinHandle;

use crate::{Kube, RUNTIME, until};

/// The labels that say which job a driver belongs to. A test sets the first to count a schedule's runs as one job.
const JOB_LABELS: [&str; 3] =
    ["example.com/one-at-a-time", "spark.operator/spark-app-name", "sparkoperator.k8s.io/app-name"];

pub struct Ledger {
    kube: Kube,
    path: String,
    books: Arc<Mutex<Books>>,
    watch: JoinHandle<()>,
}

#[derive(Default)]
struct Books {
    /// Each driver as it was first seen, in order.
    seen: Vec<Value>,
    /// The job of each driver that exists, by the driver's UID.
    alive: HashMap<String, String>,
    overlaps: Vec<String>,
    version: Option<String>,
}

impl Ledger {
    pub fn open(kube: &Kube, namespace: &str) -> Self {
        let path = format!("/api/v1/namespaces/{namespace}/pods?labelSelector=spark-role%3Ddriver");
        let books = Arc::new(Mutex::new(Books::default()));
        books.lock().unwrap().take_list(&kube.get(&path).unwrap());
        let (client, watched, shared) = (kube.client.clone(), path.clone(), books.clone());
        let watch = RUNTIME.spawn(async move {
            loop {
                // The watch fails while the API server restarts.
                let _ = follow(&client, &watched, &shared).await;
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            }
        });
        Self { kube: kube.clone(), path, books, watch }
    }

    /// Every driver that there has been, as it was created.
    pub fn drivers(&self) -> Vec<Value> {
        until("the ledger has caught up", || {
            let existing = self.kube.list(&self.path);
            let books = self.books.lock().unwrap();
            let is_current =
                existing.len() == books.alive.len() && existing.iter().all(|pod| books.alive.contains_key(&uid(pod)));
            is_current.then(|| books.seen.clone())
        })
    }

    pub fn take_overlaps(&self) -> Vec<String> {
        std::mem::take(&mut self.books.lock().unwrap().overlaps)
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.watch.abort();
    }
}

async fn follow(client: &kube::Client, path: &str, books: &Mutex<Books>) -> anyhow::Result<()> {
    let get = |path: &str| http::Request::get(path).body(Vec::new());
    let Some(version) = books.lock().unwrap().version.clone() else {
        let list = client.request(get(path)?).await?;
        books.lock().unwrap().take_list(&list);
        return Ok(());
    };
    let mut lines = std::pin::pin!(
        client.request_stream(get(&format!("{path}&watch=true&resourceVersion={version}"))?).await?.lines()
    );
    while let Some(line) = lines.try_next().await? {
        let (event, mut books) = (serde_json::from_str::<Value>(&line)?, books.lock().unwrap());
        books.version = event["object"]["metadata"]["resourceVersion"].as_str().map(str::to_owned);
        match event["type"].as_str() {
            Some("ADDED") => books.add(&event["object"]),
            Some("DELETED") => drop(books.alive.remove(&uid(&event["object"]))),
            _ => {}
        }
    }
    Ok(())
}

impl Books {
    fn take_list(&mut self, list: &Value) {
        self.alive.clear();
        list["items"].as_array().into_iter().flatten().for_each(|pod| self.add(pod));
        self.version = list["metadata"]["resourceVersion"].as_str().map(str::to_owned);
    }

    fn add(&mut self, pod: &Value) {
        let job = JOB_LABELS
            .iter()
            .find_map(|label| Some(format!("{label}={}", pod["metadata"]["labels"].get(label)?)))
            .unwrap_or(uid(pod));
        if self.alive.values().any(|other| *other == job) {
            self.overlaps.push(job.clone());
        }
        self.alive.insert(uid(pod), job);
        if self.seen.iter().all(|seen| seen["metadata"]["uid"] != pod["metadata"]["uid"]) {
            self.seen.push(pod.clone());
        }
    }
}

fn uid(pod: &Value) -> String {
    pod["metadata"]["uid"].as_str().unwrap_or_default().to_owned()
}
