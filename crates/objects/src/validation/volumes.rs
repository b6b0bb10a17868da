//! Volumes, and where containers mount them.

use std::collections::HashSet;

use super::formats::{Format, SUB_PATH, has_no_backstep};
use super::{At, Checker, Problem, Seen};
use crate::finding::quoted;

/// The types of volume that are in common use. Kubernetes takes a volume with no type for an `emptyDir`.
const TYPES: [&str; 10] = [
    "emptyDir",
    "hostPath",
    "configMap",
    "secret",
    "persistentVolumeClaim",
    "nfs",
    "csi",
    "projected",
    "downwardAPI",
    "ephemeral",
];
const HOST_PATH: Format = Format { name: "a path on the node", rule: "a path with no .. in it", fits: has_no_backstep };
const HOST_PATH_TYPE: Format = Format {
    name: "a type of hostPath",
    rule: "Directory, DirectoryOrCreate, File, FileOrCreate, Socket, CharDevice or BlockDevice",
    fits: |text| {
        ["Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice"]
            .contains(&text)
    },
};
const EXPORT: Format =
    Format { name: "a path on the server", rule: "an absolute path", fits: |text| text.starts_with('/') };
const FILE_PATH: Format = Format { fits: |text| (SUB_PATH.fits)(text) && !text.starts_with(".."), ..SUB_PATH };
const PROPAGATION: Format = Format {
    name: "a mount propagation",
    rule: "None, HostToContainer or Bidirectional",
    fits: |text| matches!(text, "None" | "HostToContainer" | "Bidirectional"),
};

impl<'a> Checker<'a> {
    pub(super) fn volumes(&mut self, spec: &At<'a>) {
        let mut names = Seen::new();
        for volume in spec.items("volumes") {
            let name = volume.get("name");
            self.required(&name, Format::dns_label("a volume's name"));
            self.unique(&mut names, &name, name.text(), "volume name");
            if TYPES.iter().any(|kind| !volume.value[kind].is_null())
                && let Some(kind) = self.one_of(&volume, &TYPES)
            {
                self.source(kind, &volume.get(kind));
            }
        }
    }

    fn source(&mut self, kind: &str, source: &At<'a>) {
        match kind {
            "emptyDir" => drop(self.quantity(&source.get("sizeLimit"))),
            "hostPath" => {
                self.required(&source.get("path"), HOST_PATH);
                self.optional(&source.get("type"), HOST_PATH_TYPE);
            }
            "nfs" => {
                self.required(&source.get("server"), Format::any("the server's address"));
                self.required(&source.get("path"), EXPORT);
            }
            "configMap" => self.files(source, "name", "the ConfigMap's name"),
            "secret" => self.files(source, "secretName", "the Secret's name"),
            "persistentVolumeClaim" => self.required(&source.get("claimName"), Format::any("the claim's name")),
            "csi" => self.required(&source.get("driver"), Format::any("the CSI driver's name")),
            "ephemeral" if source.value["volumeClaimTemplate"].is_null() => {
                self.refuse(source, "needs a volumeClaimTemplate")
            }
            _ => {}
        }
    }

    fn files(&mut self, source: &At<'a>, name_field: &'a str, what: &'static str) {
        self.required(&source.get(name_field), Format::any(what));
        self.mode(&source.get("defaultMode"));
        for item in source.items("items") {
            self.required(&item.get("key"), Format::any("the key to show as a file"));
            self.required(&item.get("path"), FILE_PATH);
            self.mode(&item.get("mode"));
        }
    }

    fn mode(&mut self, at: &At<'a>) {
        if at.value.as_i64().is_some_and(|mode| !(0..=0o777).contains(&mode)) {
            self.refuse(at, "is not a file mode; write it in octal, as 0644, or in decimal, as 420");
        }
    }

    pub(super) fn mounts(&mut self, container: &At<'a>, volumes: &HashSet<&str>) {
        let mut paths = Seen::new();
        for mount in container.items("volumeMounts") {
            let (name, path) = (mount.get("name"), mount.get("mountPath"));
            self.required(&name, Format::any("a volume's name"));
            if !name.text().is_empty() && !volumes.contains(name.text()) {
                let message = format!("the pod has no volume {}; add it, or remove the mount", quoted(name.text()));
                self.add(&name, Problem::Incomplete(message));
            }
            self.required(&path, Format::any("the folder to mount the volume at"));
            self.unique(&mut paths, &path, path.text(), "mount path");
            let parts = ["subPath", "subPathExpr"].map(|field| mount.get(field));
            parts.iter().for_each(|part| self.optional(part, SUB_PATH));
            if parts.iter().all(|part| !part.text().is_empty()) {
                self.refuse(&mount, "has both subPath and subPathExpr; keep one");
            }
            let propagation = mount.get("mountPropagation");
            if propagation.text() == "Bidirectional" && container.value["securityContext"]["privileged"] != true {
                self.refuse(&propagation, "Bidirectional needs a privileged container; use HostToContainer");
            } else if !propagation.value.is_null() {
                self.required(&propagation, PROPAGATION);
            }
        }
    }
}
