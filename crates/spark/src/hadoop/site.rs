//! Reads Hadoop's XML files, such as `core-site.xml`.

use std::collections::BTreeSet;

use firesteel_objects::finding::quoted;
use roxmltree::{Document, Node, ParsingOptions};

use super::Texts;
use crate::conf::Conf;

/// Files may include each other in a loop.
const MAX_FILES: usize = 32;

#[derive(Default)]
pub struct Site {
    pub values: Conf,
    /// The first thing that could not be read.
    pub problem: Option<String>,
    /// The keys that no later entry may change.
    finals: BTreeSet<String>,
    files_read: usize,
}

impl Site {
    /// Reads the file from the first folder that has it, and returns whether one does.
    pub fn load(&mut self, file: &str, folders: &[&Texts]) -> bool {
        let Some(text) = folders.iter().find_map(|folder| folder.get(file)) else { return false };
        self.files_read += 1;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        match Document::parse_with_options(text, options) {
            _ if self.files_read > MAX_FILES => self
                .fail(format!("{file} is included in a loop, or among over {MAX_FILES} files; write the settings out")),
            Ok(document) => self.read(file, &document, folders),
            Err(_) if text.trim().is_empty() => {}
            // The parser's own words may quote a secret.
            Err(error) => self.fail(format!("{file} is not valid XML at {}; correct it", error.pos())),
        }
        true
    }

    fn read(&mut self, file: &str, document: &Document, folders: &[&Texts]) {
        let mut pending = vec![document.root_element()];
        while let Some(node) = pending.pop() {
            match node.tag_name().name() {
                "property" => self.set(node),
                "include" => {
                    let target = node.attribute("href").unwrap_or_default().trim_start_matches("./");
                    let fallback = node.children().find(|child| child.tag_name().name() == "fallback");
                    // Whether a file outside the folders exists is unknown here, so its fallback cannot stand in.
                    match (self.load(target, folders), fallback.filter(|_| !target.contains('/'))) {
                        (true, _) => {}
                        (false, Some(fallback)) => pending.push(fallback),
                        (false, None) => self.fail(format!(
                            "{file} includes {}, which is not in its folder; put it there, and include it by its bare name",
                            quoted(target)
                        )),
                    }
                }
                _ => pending.extend(node.children().rev().filter(Node::is_element)),
            }
        }
    }

    fn set(&mut self, property: Node) {
        let field = |name: &str| {
            let element = property.children().rfind(|child| child.tag_name().name() == name);
            let texts = element.iter().flat_map(Node::children).filter(Node::is_text).filter_map(|text| text.text());
            let text = Some(texts.collect::<String>()).filter(|text| !text.is_empty());
            text.or_else(|| property.attribute(name).map(str::to_owned))
        };
        let Some(key) = field("name").map(|name| name.trim().to_owned()) else { return };
        if let Some(value) = field("value").filter(|_| !self.finals.contains(&key)) {
            self.values.set(&key, value);
        }
        if field("final").as_deref() == Some("true") {
            self.finals.insert(key);
        }
    }

    fn fail(&mut self, problem: String) {
        self.problem.get_or_insert(problem);
    }
}
