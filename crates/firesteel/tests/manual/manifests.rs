//! Every example, and every manifest in the docs.

use firesteel_objects::yaml;
use firesteel_testbed::stdout_of;

use crate::common::markdown::{files_in, pages};
use crate::common::{control_plane, firesteel, has_kueue_crds, project_file, text};

/// The test cluster has no schema for these, so they are only parsed.
const OF_OTHER_TOOLS: [&str; 2] = ["velero.io/v1", "config.kueue.x-k8s.io/v1beta2"];

/// The example that a block is an excerpt of, and the excerpt.
fn excerpt(block: &str) -> Option<(&str, &str)> {
    block.strip_prefix("# ")?.split_once('\n').filter(|(file, _)| file.starts_with("examples/"))
}

/// Each manifest, with the file that it is in.
fn manifests() -> Vec<(String, String)> {
    let read = |file: std::path::PathBuf| (file.display().to_string(), std::fs::read_to_string(file).unwrap());
    // The example of profiles is no manifest, and the tests of profiles use it.
    let examples = files_in("examples", "yaml").into_iter().filter(|file| !file.ends_with("profiles.yaml"));
    let mut all = Vec::from_iter(examples.map(read));
    for page in pages() {
        let whole = page.blocks_in("yaml").filter(|block| excerpt(block).is_none());
        all.extend(whole.map(|block| (page.path.display().to_string(), block.to_owned())));
    }
    all
}

#[test]
fn every_manifest_validates_with_no_warning_and_passes_the_servers_dry_run() {
    let has_kueue = has_kueue_crds();
    for (file, manifest) in manifests() {
        let mut documents = yaml::documents(&manifest).unwrap_or_else(|error| panic!("{file}: {error}"));
        assert!(documents.iter().all(|one| one["kind"].is_string()), "{file}: not a whole manifest:\n{manifest}");
        documents.retain(|one| !OF_OTHER_TOOLS.contains(&text(&one["apiVersion"])));
        documents.retain(|one| has_kueue || !text(&one["apiVersion"]).starts_with("kueue."));
        if documents.is_empty() {
            continue;
        }
        let report = stdout_of(firesteel().args(["validate", "--kueue"]), &manifest);
        let report = report.unwrap_or_else(|error| panic!("{file}: {error}"));
        assert!(report.contains("Errors: 0. Warnings: 0.") && !report.contains("Checked: 0."), "{file}: {report}");

        let objects = Vec::from_iter(documents.iter().map(ToString::to_string)).join("\n");
        let dry_run = ["create", "--dry-run=server", "--validate=strict", "--filename=-"];
        stdout_of(control_plane().kubectl().args(dry_run), &objects).unwrap_or_else(|error| panic!("{file}: {error}"));
    }
}

#[test]
fn every_excerpt_is_in_its_example_and_every_example_is_in_the_manual() {
    let pages = pages();
    for page in &pages {
        for (file, lines) in page.blocks_in("yaml").filter_map(excerpt) {
            let example = std::fs::read_to_string(project_file(file)).unwrap();
            assert!(example.contains(lines), "{}: {file} does not have:\n{lines}", page.path.display());
        }
    }
    for example in files_in("examples", "yaml") {
        let name = format!("examples/{}", example.file_name().unwrap().display());
        assert!(pages.iter().any(|page| page.text.contains(&name)), "no page shows {name}");
    }
}
