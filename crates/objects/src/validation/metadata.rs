//! Names, labels and annotations.

use super::formats::{ANNOTATION_KEY, Format, LABEL_KEY, LABEL_VALUE};
use super::{At, Checker};

const ANNOTATION_BYTES: usize = 256 << 10;

impl<'a> Checker<'a> {
    pub(super) fn metadata(&mut self, metadata: &At<'a>) {
        self.optional(&metadata.get("name"), Format::subdomain("an object's name"));
        self.optional(&metadata.get("namespace"), Format::dns_label("a namespace's name"));
        self.labels(metadata, "labels");
        let mut bytes = 0;
        for (key, at) in metadata.entries("annotations") {
            self.format_of(&at, key, ANNOTATION_KEY);
            bytes += key.len() + at.text().len();
        }
        let longest = metadata.entries("annotations").max_by_key(|(_, at)| at.text().len());
        if let Some((_, at)) = longest.filter(|_| bytes > ANNOTATION_BYTES) {
            self.refuse(&at, "takes the annotations past Kubernetes' limit of 256 KiB; put it in a ConfigMap");
        }
    }

    /// Checks the names and labels by which a pod's spec refers to other things.
    pub(super) fn references(&mut self, spec: &At<'a>) {
        self.labels(spec, "nodeSelector");
        // Kubernetes reads the old field only if the new one is empty.
        let account = Some(spec.get("serviceAccountName")).filter(|at| !at.text().is_empty());
        self.optional(&account.unwrap_or(spec.get("serviceAccount")), Format::subdomain("a service account's name"));
        self.optional(&spec.get("priorityClassName"), Format::subdomain("a PriorityClass's name"));
        self.optional(&spec.get("nodeName"), Format::subdomain("a node's name"));
        self.optional(&spec.get("hostname"), Format::dns_label("a host name"));
        self.optional(&spec.get("subdomain"), Format::dns_label("a subdomain"));
    }

    fn labels(&mut self, parent: &At<'a>, field: &'a str) {
        for (key, at) in parent.entries(field) {
            self.format_of(&at, key, LABEL_KEY);
            self.optional(&at, LABEL_VALUE);
        }
    }
}
