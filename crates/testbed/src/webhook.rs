//! A mutating admission webhook for the pods and Workloads of one namespace.

use std::io::{BufRead, BufReader, Read, Write};

use base64::prelude::*;
use serde_json::{Value, json};

use crate::{Scenario, tls, until};

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

impl Scenario<'_> {
    /// From now on, `change` edits the labels of each pod and Workload in these `operations`, such as `CREATE`.
    pub fn mutate_labels(&self, operations: &[&str], change: fn(&mut Value)) {
        let port = tls::listen(self.control_plane, move |stream| review(stream, change));
        let authority = BASE64_STANDARD.encode(std::fs::read(self.control_plane.file("ca.crt")).unwrap());
        let webhook = json!({
            "name": "labels.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "clientConfig": {"url": format!("https://127.0.0.1:{port}"), "caBundle": authority},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.namespace}},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["pods", "workloads"], "operations": operations}],
        });
        self.kube.create(CONFIGURATIONS, &json!({"metadata": {"name": self.namespace}, "webhooks": [webhook]}));
        let trial = json!({"metadata": {"name": "trial"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
        until("the webhook is in force", || {
            self.kube.create(&self.path("pods?dryRun=All"), &trial)["metadata"]["labels"].get("mutated").map(drop)
        });
    }
}

fn review(stream: tls::Stream, change: fn(&mut Value)) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = head.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last();
    let mut review: Value = serde_json::from_reader((&mut reader).take(length.unwrap_or(0)))?;
    let mut request = review["request"].take();
    let mut labels = request["object"]["metadata"]["labels"].take();
    labels["mutated"] = "true".into();
    change(&mut labels);
    let patch = json!([{"op": "add", "path": "/metadata/labels", "value": labels}]).to_string();
    review["response"] = json!({"uid": request["uid"], "allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch)});
    let (body, mut stream) = (review.to_string(), reader.into_inner());
    let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json";
    write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
    stream.flush()
}
