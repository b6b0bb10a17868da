//! The pages of each API's fields in `docs/reference`, made from the CRDs.

use firesteel_api::JobApi;
use firesteel_objects::json::{items, text};
use serde_json::Value;

const HEADER: &str = "| Field | Type | Meaning |\n|---|---|---|\n";

pub fn page(api_name: &str, kinds: &[&JobApi]) -> String {
    let mut page = format!(
        "# Fields of the {api_name} API\n\n<!-- Made by scripts/generate from the CRDs. -->\n\n\
         `kubectl explain` prints the same descriptions, if firesteel's CRDs are installed. `[]` marks the items of a list.\n"
    );
    // A schema that several fields share, such as a schedule's template, is listed once.
    let mut listed = Vec::new();
    for kind in kinds {
        let definition = kind.definition();
        let schema = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        let (name, api_version) = (kind.resource.kind, kind.resource.api_version);
        page += &format!("\n## {name}\n\n`apiVersion: {api_version}`. {}\n", description(schema));
        for part in ["spec", "status"] {
            page += &format!("\n### {name} {part}\n\n{}\n\n{HEADER}", description(&schema["properties"][part]));
            listed.push((format!("{name} {part}"), schema["properties"][part]["properties"].clone()));
            add_rows(&mut page, "", &schema["properties"][part], &mut listed);
        }
    }
    page
}

/// `listed` holds each set of fields that has its rows already, with where they are.
fn add_rows(page: &mut String, prefix: &str, schema: &Value, listed: &mut Vec<(String, Value)>) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let (path, inner) = match text(&field["type"]) {
            "array" => (format!("{prefix}{name}[]"), &field["items"]),
            _ if field["additionalProperties"]["properties"].is_object() => {
                (format!("{prefix}{name}.*"), &field["additionalProperties"])
            }
            _ => (format!("{prefix}{name}"), field),
        };
        let required = if items(&schema["required"]).iter().any(|one| one == name) { ", required" } else { "" };
        let fields = inner.get("properties");
        let earlier = listed.iter().find(|(_, known)| Some(known) == fields).map(|(place, _)| place);
        let same = earlier.map(|place| format!(" Its fields are those of `{place}`.")).unwrap_or_default();
        *page += &format!("| `{path}` | {}{required} | {}{same} |\n", type_of(inner), description(field));
        if let (Some(fields), None) = (fields, earlier) {
            listed.push((path.clone(), fields.clone()));
            add_rows(page, &format!("{path}."), inner, listed);
        }
    }
}

fn type_of(schema: &Value) -> String {
    match (items(&schema["enum"]), text(&schema["type"])) {
        ([], "object") if schema["additionalProperties"].is_object() => "map".to_owned(),
        ([], "") => "any".to_owned(),
        ([], kind) => kind.to_owned(),
        (choices, _) => {
            Vec::from_iter(choices.iter().filter_map(Value::as_str).map(|choice| format!("`{choice}`"))).join(", ")
        }
    }
}

fn description(schema: &Value) -> String {
    Vec::from_iter(text(&schema["description"]).split_whitespace()).join(" ").replace('|', "\\|")
}
