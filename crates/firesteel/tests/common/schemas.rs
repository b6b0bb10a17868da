//! Holds our CRDs against upstream's.

use std::path::Path;

use firesteel_objects::yaml;
use serde_json::Value;

use super::{documents_in, our_crds};

#[track_caller]
pub fn assert_ours_keep_all_of(folder: &Path, count: usize) {
    let [all_theirs, all_ours] = [documents_in(folder), our_crds()].map(|crds| yaml::documents(&crds).unwrap());
    assert_eq!(all_theirs.len(), count);
    for theirs in &all_theirs {
        let ours =
            &all_ours.iter().find(|ours| ours["metadata"]["name"] == theirs["metadata"]["name"]).unwrap()["spec"];
        assert_eq!(ours["names"], theirs["spec"]["names"]);
        for version in theirs["spec"]["versions"].as_array().unwrap() {
            let own = ours["versions"].as_array().unwrap().iter().find(|own| own["name"] == version["name"]).unwrap();
            assert_eq!(own["storage"], version["storage"]);
            for part in ["spec", "status"] {
                let [theirs, ours] =
                    [version, own].map(|version| &version["schema"]["openAPIV3Schema"]["properties"][part]);
                assert_eq!(narrowings(part, theirs, ours), [""; 0]);
            }
        }
    }
}

/// Where `ours` would prune or refuse something that `theirs` stores.
fn narrowings(path: &str, theirs: &Value, ours: &Value) -> Vec<String> {
    let list = |schema: &Value, key: &str| schema[key].as_array().cloned().unwrap_or_default();
    if ours["x-kubernetes-preserve-unknown-fields"] == true {
        return Vec::new();
    }
    let lacks_choice =
        ours["enum"].is_array() && list(theirs, "enum").iter().any(|choice| !list(ours, "enum").contains(choice));
    let asks_more = list(ours, "required").iter().any(|field| !list(theirs, "required").contains(field));
    // Kubeflow's webhook stores this one, and clients read it.
    let has_other_default = ours["default"] != theirs["default"] && !path.ends_with(".mode");
    if ours["type"] != theirs["type"] || has_other_default || lacks_choice || asks_more {
        return vec![path.to_owned()];
    }
    let fields = theirs["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, schema)| (name.as_str(), schema, &ours["properties"][name]));
    let elements =
        ["items", "additionalProperties"].into_iter().filter_map(|key| Some(("*", theirs.get(key)?, &ours[key])));
    fields
        .chain(elements)
        .flat_map(|(name, theirs, ours)| narrowings(&format!("{path}.{name}"), theirs, ours))
        .collect()
}
