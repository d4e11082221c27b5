//! The pages of the manual, as the parts that can be checked.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub struct Page {
    /// From the root of the repository.
    pub path: PathBuf,
    pub parts: Vec<Part>,
}

pub struct Part {
    /// `FILE:LINE`.
    pub place: String,
    pub kind: Kind,
    pub text: String,
}

#[derive(PartialEq)]
pub enum Kind {
    Heading,
    Link,
    /// Code within a line.
    Span,
    /// With its language.
    Block(String),
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn manual() -> Vec<Page> {
    let docs = fs::read_dir(repository().join("docs")).unwrap();
    let docs = docs.map(|entry| Path::new("docs").join(entry.unwrap().file_name()));
    let paths = docs.filter(|path| path.extension() == Some("md".as_ref()));
    paths.chain(["README.md".into()]).map(Page::read).collect()
}

impl Page {
    pub fn read(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self::parse(
            &path,
            &fs::read_to_string(repository().join(&path)).unwrap(),
        )
    }

    pub fn parse(path: impl Into<PathBuf>, markdown: &str) -> Self {
        let (path, mut parts) = (path.into(), Vec::new());
        let mut open: Option<Part> = None;
        for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
            let part = |kind, text: &str| {
                let line = markdown[..range.start].matches('\n').count() + 1;
                let place = format!("{}:{line}", path.display());
                Part {
                    place,
                    kind,
                    text: text.into(),
                }
            };
            match (event, &mut open) {
                (Event::Text(text) | Event::Code(text), Some(open)) => open.text += &text,
                (Event::Code(text), None) => parts.push(part(Kind::Span, &text)),
                (Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }), _) => {
                    parts.push(part(Kind::Link, &dest_url));
                }
                (Event::Start(Tag::Heading { .. }), _) => open = Some(part(Kind::Heading, "")),
                (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), _) => {
                    open = Some(part(Kind::Block(language.into_string()), ""));
                }
                (Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock), _) => {
                    parts.extend(open.take())
                }
                _ => {}
            }
        }
        Self { path, parts }
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |part| part.kind == kind)
    }
}
