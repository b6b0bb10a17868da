//! Environment variables and their sources.

use super::formats::{ANNOTATION_KEY, DATA_KEY, Format, LABEL_KEY, VARIABLE};
use super::{At, Checker};
use crate::names;

const SOURCES: [&str; 5] = ["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"];
const OBJECT: Format = Format::subdomain("the name of a ConfigMap or a Secret");
/// In `envFrom` alone, Kubernetes checks a name as if more would be appended to it.
const OBJECT_PREFIX: Format = Format {
    fits: |name| match name.strip_suffix('-').and_then(|stem| stem.get(..stem.len().checked_sub(1)?)) {
        Some(stem) => names::is_subdomain(&format!("{stem}a")),
        None => names::is_subdomain(name),
    },
    ..OBJECT
};
const POD_FIELD: Format = Format {
    name: "a field that a variable can hold",
    rule: "metadata.name, namespace, uid, labels['KEY'] or annotations['KEY'], spec.nodeName or serviceAccountName, \
           or status.hostIP or podIP",
    fits: |path| match path.strip_suffix("']").and_then(|rest| rest.split_once("['")) {
        Some(("metadata.labels", key)) => (LABEL_KEY.fits)(key),
        Some(("metadata.annotations", key)) => (ANNOTATION_KEY.fits)(key),
        _ => matches!(
            path.split_once('.'),
            Some(("metadata", "name" | "namespace" | "uid"))
                | Some(("spec", "nodeName" | "host" | "serviceAccountName"))
                | Some(("status", "hostIP" | "hostIPs" | "podIP" | "podIPs"))
        ),
    },
};
const AMOUNT: Format = Format {
    name: "an amount that a variable can hold",
    rule: "limits or requests, a dot and a resource, as in limits.memory",
    fits: |path| match path.split_once('.') {
        Some(("limits" | "requests", name)) => {
            matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-")
        }
        _ => false,
    },
};

impl<'a> Checker<'a> {
    pub(super) fn variables(&mut self, container: &At<'a>) {
        for variable in container.items("env") {
            self.required(&variable.get("name"), VARIABLE);
            if !variable.value["valueFrom"].is_null() {
                self.value_source(&variable);
            }
        }
        for source in container.items("envFrom") {
            self.optional(&source.get("prefix"), VARIABLE);
            if let Some(kind) = self.one_of(&source, &["configMapRef", "secretRef"]) {
                self.required(&source.get(kind).get("name"), OBJECT_PREFIX);
            }
        }
    }

    fn value_source(&mut self, variable: &At<'a>) {
        if !variable.get("value").text().is_empty() {
            self.refuse(variable, "has both value and valueFrom; keep one");
        }
        let Some(kind) = self.one_of(&variable.get("valueFrom"), &SOURCES) else { return };
        let source = variable.get("valueFrom").get(kind);
        match kind {
            "fieldRef" => self.required(&source.get("fieldPath"), POD_FIELD),
            "resourceFieldRef" => self.required(&source.get("resource"), AMOUNT),
            "fileKeyRef" => {}
            // People paste the secret itself here, so what is wrong is not quoted.
            "secretKeyRef" => {
                for (at, format) in [(source.get("name"), OBJECT), (source.get("key"), DATA_KEY)] {
                    if at.text().is_empty() || !(format.fits)(at.text()) {
                        self.refuse(&at, format!("must give {}; use {}", format.name, format.rule));
                    }
                }
            }
            _ => {
                self.required(&source.get("name"), OBJECT);
                self.required(&source.get("key"), DATA_KEY);
            }
        }
    }
}
