//! The requests whose answers change files: fixes, renames and moves. The editor makes the changes.

use serde_json::{Map, Value, json};
use sfnd_protocol::editor::{FileEdit, Move, MoveFiles, PrepareRename, Rename, TextEdit};

use super::{Context, Target};
use crate::document::Document;
use crate::failure::Outcome;
use crate::params::FileRename;
use crate::snapshot::{Snapshot, wire_path};
use crate::{diagnostics, uri};

const QUICK_FIX: &str = "quickfix";

pub fn code_actions(target: &Target) -> Outcome {
    let Context {
        server,
        snapshot,
        request,
    } = target.context;
    let only = request.params["context"]["only"].as_array();
    if only.is_some_and(|kinds| !kinds.iter().any(|it| it == QUICK_FIX || it == "")) {
        return Ok(json!([]));
    }
    let (document, path) = (&*target.document, target.path());
    let findings = diagnostics::findings(server, snapshot, document)?;
    let actions = findings.iter().filter_map(|it| {
        let is_touched = it.range.start.offset <= target.end && target.start <= it.range.end.offset;
        let suggestion = it.diagnostic.suggestion.as_ref();
        let suggestion = suggestion.filter(|_| is_touched && !it.fix.is_empty())?;
        Some(json!({
            "title": suggestion.message,
            "kind": QUICK_FIX,
            "diagnostics": [diagnostics::render(it, &document.name.uri, target.columns)],
            "edit": workspace_edit(snapshot, Some(document), [(&*path, &*it.fix)]),
        }))
    });
    Ok(actions.collect())
}

pub fn prepare_rename(target: &Target) -> Outcome {
    let subject = target.subject();
    let found = target.ask(PrepareRename { subject })??;
    Ok(json!({ "range": target.columns.range(found.range), "placeholder": found.name }))
}

pub fn rename(target: &Target) -> Outcome {
    let renaming = target.ask(Rename {
        subject: target.subject(),
        new_name: target.context.param("newName")?,
        within: target.within(),
    })??;
    let files = renaming.files.iter().map(parts);
    Ok(workspace_edit(
        target.context.snapshot,
        Some(&target.document),
        files,
    ))
}

pub fn move_files(context: Context) -> Outcome {
    let Context {
        server, snapshot, ..
    } = context;
    let path = |uri: &str| Some(wire_path(&uri::real_path(&uri::to_path(uri)?)));
    let renames: Vec<FileRename> = context.param("files")?;
    let moves = renames.iter().filter_map(|it| {
        let (from, to) = (path(&it.old_uri)?, path(&it.new_uri)?);
        Some(Move { from, to })
    });
    let (moves, within) = (moves.collect(), snapshot.within());
    let files = server.ask(snapshot, None, MoveFiles { moves, within })??;
    Ok(match files.is_empty() {
        true => Value::Null,
        false => workspace_edit(snapshot, None, files.iter().map(parts)),
    })
}

fn parts(file: &FileEdit) -> (&str, &[TextEdit]) {
    (&file.path, &file.edits)
}

/// With versions where the editor takes them, so that it refuses edits that typing has overtaken.
fn workspace_edit<'a>(
    snapshot: &Snapshot,
    subject: Option<&Document>,
    files: impl IntoIterator<Item = (&'a str, &'a [TextEdit])>,
) -> Value {
    let files = files.into_iter().map(|(path, edits)| {
        let file = snapshot.file(path, subject);
        let edits = Value::from_iter(edits.iter().map(|it| file.columns.edit(it)));
        (file, edits)
    });
    if !snapshot.editor.takes_versioned_edits {
        return json!({ "changes": Map::from_iter(files.map(|(file, edits)| (file.uri, edits))) });
    }
    let changes = files.map(|(file, edits)| {
        let version = file.open.and_then(|it| it.version);
        json!({ "textDocument": { "uri": file.uri, "version": version }, "edits": edits })
    });
    json!({ "documentChanges": Value::from_iter(changes) })
}
