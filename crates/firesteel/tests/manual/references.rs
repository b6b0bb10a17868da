//! What the docs refer to exists, and what the source names is in the docs.

use std::collections::BTreeSet;

use firesteel_testbed::stdout_of;
use regex_lite::Regex;

use crate::common::markdown::{Page, files_in, pages};
use crate::common::{firesteel, project_file};

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in page.links.iter().filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || Page::read(&target).anchors.contains(&anchor.to_owned())) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_command_line_has_a_command_and_flags_that_exist() {
    // A command line ends at a pipe, a comment, a redirection, or the `--` before another program's words.
    let command_line = Regex::new(r"(?m)(?:^\s*|[$|(] ?)firesteel ([a-z][a-z-]*)(.*?)(?:$| -- |[|#>)&])").unwrap();
    let mut checked = 0;
    for page in pages() {
        let blocks = page.blocks_in("sh").chain(page.blocks_in("console"));
        for code in blocks.chain(page.spans.iter().map(String::as_str)).map(|code| code.replace("\\\n", " ")) {
            for found in command_line.captures_iter(&code) {
                let place = format!("{}: {}", page.path.display(), &found[0]);
                let help = stdout_of(firesteel().args([&found[1], "--help"]), "").expect(&place);
                let known = BTreeSet::from_iter(help.split([' ', ',', '=', '[', ']', '\n']));
                for flag in found[2].split([' ', '=']).filter(|word| word.starts_with('-') && *word != "-") {
                    assert!(known.contains(flag), "{place}: there is no flag {flag}");
                }
                checked += 1;
            }
        }
    }
    assert!(checked > 50, "only {checked} command lines were found");
}

/// The first group of each match in the source of these crates.
fn in_source(crates: &[&str], pattern: &str) -> BTreeSet<String> {
    let pattern = Regex::new(pattern).unwrap();
    let files = crates.iter().flat_map(|name| files_in(&format!("crates/{name}/src"), "rs"));
    let source = String::from_iter(files.map(|file| std::fs::read_to_string(file).unwrap()));
    let found = BTreeSet::from_iter(pattern.captures_iter(&source).map(|found| found[1].to_owned()));
    assert!(!found.is_empty(), "nothing matches {pattern}");
    found
}

#[test]
fn every_annotation_is_on_the_page_of_annotations() {
    let page = Page::read(&project_file("docs/reference/annotations.md"));
    let documented = BTreeSet::from_iter(page.spans.into_iter().filter(|span| span.starts_with("firesteel.dev/")));
    assert_eq!(in_source(&["objects", "api", "operator", "client"], r#""(firesteel\.dev/[a-z-]+)""#), documented);
}

#[test]
fn every_cause_of_why_is_on_the_page_for_troubleshooting() {
    let page = Page::read(&project_file("docs/troubleshooting.md"));
    for variant in in_source(&["insight"], r"WhyCause::(\w+)") {
        let is_it = |span: &String| span.replace('-', "") == variant.to_lowercase();
        assert!(page.spans.iter().any(is_it), "docs/troubleshooting.md lacks the cause {variant}");
    }
}
