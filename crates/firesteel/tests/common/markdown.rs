//! The project's Markdown pages, read as a site would render them.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::project_file;

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    pub text: String,
    pub blocks: Vec<Block>,
    /// The spans of inline code.
    pub spans: Vec<String>,
    pub links: Vec<String>,
    pub anchors: Vec<String>,
}

pub struct Block {
    pub language: String,
    pub text: String,
}

/// Every file below `folder` with this extension.
pub fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/**/*.{extension}", glob::Pattern::escape(project_file(folder).to_str().unwrap()));
    let files = Vec::from_iter(glob::glob(&pattern).unwrap().map(Result::unwrap));
    assert!(!files.is_empty(), "{folder} has no {extension} files");
    files
}

pub fn pages() -> Vec<Page> {
    let at_the_top = ["README.md", "CONTRIBUTING.md", "SECURITY.md", "CHANGELOG.md"].map(project_file);
    at_the_top.into_iter().chain(files_in("docs", "md")).map(|path| Page::read(&path)).collect()
}

impl Page {
    pub fn read(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).unwrap();
        let mut page = Self { path: path.to_owned(), text: text.clone(), ..Self::default() };
        let (mut language, mut content) = (String::new(), String::new());
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    (language, content) = (name.to_string(), String::new());
                }
                Event::Start(Tag::Heading { .. }) => content.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Text(piece) => content.push_str(&piece),
                Event::Code(span) => {
                    content.push_str(&span);
                    page.spans.push(span.to_string());
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push(Block { language: std::mem::take(&mut language), text: content.clone() });
                }
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&content)),
                _ => {}
            }
        }
        page
    }

    pub fn blocks_in<'a>(&'a self, language: &'a str) -> impl Iterator<Item = &'a str> {
        self.blocks.iter().filter(move |block| block.language == language).map(|block| block.text.as_str())
    }
}

fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
}
