//! The messages that change what the editor has open.

use std::path::PathBuf;
use std::sync::Arc;

use lsp_server::Notification;
use serde_json::{Value, from_value};

use crate::document::{Document, Name};
use crate::failure::Outcome;
use crate::params::{Changed, FoldersChanged, InFile, Opened};
use crate::snapshot::Snapshot;
use crate::text::Text;
use crate::uri::{self, Spelling};

pub enum Effect {
    Opened(PathBuf),
    Edited(PathBuf),
    Closed(Arc<Document>),
    /// The folders or the disk may have changed.
    Surroundings,
}

/// `None` if it is of no concern, as when its document is not a file.
pub fn apply(snapshot: &mut Snapshot, notification: Notification) -> Outcome<Option<Effect>> {
    let Notification { method, mut params } = notification;
    let mut part = |name| params.get_mut(name).map(Value::take).unwrap_or_default();
    Ok(match method.as_str() {
        "textDocument/didOpen" => open(snapshot, from_value(part("textDocument"))?),
        "textDocument/didChange" => change(snapshot, from_value(params)?),
        "textDocument/didClose" => close(snapshot, &from_value(params)?),
        "workspace/didChangeWorkspaceFolders" => {
            let FoldersChanged { added, removed } = from_value(part("event"))?;
            for path in removed.iter().filter_map(|it| uri::to_path(&it.uri)) {
                snapshot.folders.remove(&path);
            }
            added.iter().for_each(|it| add_folder(snapshot, &it.uri));
            Some(Effect::Surroundings)
        }
        "textDocument/didSave" | "workspace/didChangeWatchedFiles" => Some(Effect::Surroundings),
        _ => None,
    })
}

pub fn add_folder(snapshot: &mut Snapshot, uri: &str) {
    if let Some(path) = uri::to_path(uri) {
        let spelling = Spelling::above(&path);
        snapshot.folders.insert(path, spelling);
        snapshot.revision += 1;
    }
}

fn open(snapshot: &mut Snapshot, opened: Opened) -> Option<Effect> {
    let path = uri::to_path(&opened.uri)?;
    let is_sailfin = matches!(opened.language_id.as_deref(), Some("sailfin" | "sfn"))
        || path.extension() == Some("sfn".as_ref());
    is_sailfin.then(|| {
        let name = Name::new(opened.uri, path.clone());
        store(snapshot, name, opened.version, Text::new(opened.text));
        Effect::Opened(path)
    })
}

fn change(snapshot: &mut Snapshot, changed: Changed) -> Option<Effect> {
    let path = uri::to_path(&changed.text_document.uri)?;
    let before = snapshot.documents.get(&path)?.clone();
    let mut text: Option<Text> = None;
    for change in changed.content_changes {
        let old = text.as_ref().unwrap_or(&before.text);
        text = Some(match change.range {
            Some(range) => old.replaced(range, &change.text, snapshot.editor.encoding),
            None => Text::new(change.text),
        });
    }
    let text = text.unwrap_or_else(|| before.text.clone());
    store(
        snapshot,
        before.name.clone(),
        changed.text_document.version,
        text,
    );
    Some(Effect::Edited(path))
}

fn close(snapshot: &mut Snapshot, closed: &InFile) -> Option<Effect> {
    let path = uri::to_path(&closed.text_document.uri)?;
    snapshot.revision += 1;
    snapshot.documents.remove(&path).map(Effect::Closed)
}

fn store(snapshot: &mut Snapshot, name: Name, version: Option<i64>, text: Text) {
    snapshot.revision += 1;
    let path = name.path.clone();
    let document = Document::new(name, version, snapshot.revision, text);
    snapshot.documents.insert(path, Arc::new(document));
}
