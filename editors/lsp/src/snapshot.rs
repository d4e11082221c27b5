//! All that the editor has said up to one moment, and the daemon's places in the editor's terms.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sfnd_protocol::UnsavedFile;
use sfnd_protocol::editor::{TextEdit, TextPoint, TextRange};

use crate::capabilities::Editor;
use crate::document::Document;
use crate::text::{BYTE_ORDER_MARK, Encoding, Position, Range};
use crate::uri::{self, Spelling};

#[derive(Clone, Default)]
pub struct Snapshot {
    pub editor: Editor,
    /// By path, as the editor spells it.
    pub documents: BTreeMap<PathBuf, Arc<Document>>,
    pub folders: BTreeMap<PathBuf, Spelling>,
    /// Counts the changes to the rest.
    pub revision: u64,
}

/// A file that an answer speaks of.
pub struct File<'a> {
    pub uri: String,
    pub open: Option<&'a Document>,
    pub columns: Columns,
}

/// How the editor counts in one file.
#[derive(Clone, Copy)]
pub struct Columns {
    encoding: Encoding,
    /// The width of a byte order mark that the editor keeps in its buffer. The daemon counts none.
    first_line_shift: u32,
}

pub fn wire_path(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl Snapshot {
    pub fn within(&self) -> Vec<String> {
        self.folders.keys().map(|it| wire_path(it)).collect()
    }

    /// Where two buffers show one file, the subject counts, or else the one changed last.
    pub fn unsaved(&self, subject: Option<&Document>) -> Vec<UnsavedFile> {
        let mut documents = Vec::from_iter(self.documents.values().map(|it| &**it));
        documents.sort_by_key(|it| it.revision);
        let open_subject = subject.filter(|it| self.documents.contains_key(&it.name.path));
        let by_file = documents.into_iter().chain(open_subject);
        let by_file = BTreeMap::from_iter(by_file.map(|it| (&it.name.real, it)));
        let unsaved = by_file.into_values().filter(|it| !it.is_saved());
        Vec::from_iter(unsaved.map(|it| UnsavedFile {
            path: wire_path(&it.name.real),
            text: it.text.as_str().to_owned(),
        }))
    }

    pub fn is_current(&self, document: &Document) -> bool {
        let current = self.documents.get(&document.name.path);
        current.is_some_and(|it| it.revision == document.revision)
    }

    pub fn file<'a>(&'a self, real: &str, subject: Option<&'a Document>) -> File<'a> {
        let real = Path::new(real);
        let documents = self.documents.values().map(|it| &**it);
        let open = documents.filter(|it| it.name.real.as_os_str().len() == real.as_os_str().len());
        let open = open.filter(|it| it.name.real == real);
        let subject = subject.filter(|it| it.name.real == real && self.is_current(it));
        let open = subject.or_else(|| open.max_by_key(|it| it.revision));
        File {
            uri: open.map_or_else(|| self.uri_of_closed(real), |it| it.name.uri.clone()),
            columns: self.columns(open),
            open,
        }
    }

    pub fn columns(&self, document: Option<&Document>) -> Columns {
        let encoding = self.editor.encoding;
        let has_mark = document.is_some_and(|it| it.text.as_str().starts_with(BYTE_ORDER_MARK));
        Columns {
            encoding,
            first_line_shift: u32::from(has_mark) * encoding.width(BYTE_ORDER_MARK),
        }
    }

    /// Through the nearest of the editor's folders, or else of its files' directories.
    fn uri_of_closed(&self, real: &Path) -> String {
        let directories = self.documents.values().map(|it| &it.name.directory);
        let spelt = nearest(self.folders.values(), real).or_else(|| nearest(directories, real));
        uri::from_path(spelt.as_deref().unwrap_or(real))
    }
}

fn nearest<'a>(spellings: impl Iterator<Item = &'a Spelling>, real: &Path) -> Option<PathBuf> {
    let holders = spellings.filter_map(|it| Some((it, real.strip_prefix(&it.real).ok()?)));
    let (spelling, rest) = holders.min_by_key(|it| it.1.as_os_str().len())?;
    Some(spelling.editor.join(rest))
}

impl Columns {
    pub fn position(self, point: TextPoint) -> Position {
        let column = match self.encoding {
            Encoding::Utf8 => point.utf8_column,
            Encoding::Utf16 => point.utf16_column,
            Encoding::Utf32 => point.utf32_column,
        };
        Position {
            line: point.line,
            character: column + u32::from(point.line == 0) * self.first_line_shift,
        }
    }

    pub fn range(self, range: TextRange) -> Range {
        Range {
            start: self.position(range.start),
            end: self.position(range.end),
        }
    }

    pub fn edit(self, edit: &TextEdit) -> serde_json::Value {
        serde_json::json!({ "range": self.range(edit.range), "newText": edit.replacement })
    }
}
