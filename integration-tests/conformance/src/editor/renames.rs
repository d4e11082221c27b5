//! Whether a rename leaves the findings as they were.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use sfnd_edits::Change;
use sfnd_protocol::editor::{Rename, SymbolKind};
use sfnd_protocol::{UnsavedFile, question};

use super::{Editor, at};

/// Renames are shared equally among these, or nearly all would be of locals.
const KINDS: [&[SymbolKind]; 7] = {
    use SymbolKind::*;
    [
        &[Function],
        &[Struct, Enum, Interface, TypeAlias],
        &[Field],
        &[Variant],
        &[Method],
        &[Variable, Parameter],
        &[Global],
    ]
};

/// A file, and the index of a declaration among its known names. A rename moves text, and no index.
type Candidate<'e> = (&'e str, usize);

/// Each rename is of the workspace as it is, unless they `are_written` and so add up.
pub fn check(editor: &Editor, count: usize, seed: u64, are_written: bool) -> anyhow::Result<bool> {
    let mut rng = Rng::with_seed(seed);
    let mut candidates = candidates(editor)?;
    candidates.iter_mut().for_each(|it| rng.shuffle(it));
    let before = findings(editor, Vec::new())?;
    let (mut made, mut spoilt, mut refused) = (0, 0, 0);
    while made < count {
        candidates.retain(|it| !it.is_empty());
        let turn = made.checked_rem(candidates.len());
        let Some((path, index)) = turn.and_then(|it| candidates[it].pop()) else {
            break;
        };
        let token = editor.known_names(path)?.swap_remove(index);
        let (start, end) = (token.range.start, token.range.end);
        let old = fs::read_to_string(path)?[start.offset as usize..end.offset as usize].to_owned();
        let what = format!(
            "{:?} {old} at {}:{}",
            token.kind,
            editor.shorten(path),
            start.line + 1
        );
        let question = Rename {
            subject: at(path, start.offset),
            new_name: format!("{old}Renamed{made}"),
            within: Vec::new(),
        };
        let files = match editor.ask(question)? {
            Ok(renaming) => renaming.files,
            Err(refusal) => {
                refused += 1;
                let place = refusal.places.first();
                let place = place.map(|it| {
                    format!(
                        " ({}:{})",
                        editor.shorten(&it.path),
                        it.range.start.line + 1
                    )
                });
                println!("refused  {what}: {refusal}{}", place.unwrap_or_default());
                continue;
            }
        };
        made += 1;
        let changes: Vec<_> = files.iter().map(Change::read).collect::<Result<_, _>>()?;
        let unsaved = files
            .iter()
            .zip(&changes)
            .map(|(file, change)| UnsavedFile {
                path: file.path.clone(),
                text: change.after.clone(),
            });
        let after = findings(editor, unsaved.collect())?;
        let places: usize = files.iter().map(|it| it.edits.len()).sum();
        match before
            .iter()
            .chain(&after)
            .find(|it| before.get(it.0) != after.get(it.0))
        {
            Some(((path, line, code), _)) => {
                spoilt += 1;
                println!("CHANGED  {what}: {code} at {}:{line}", editor.shorten(path));
            }
            None => println!("same     {what}: {places} places in {} files", files.len()),
        }
        if are_written {
            sfnd_edits::write_all(&changes)?;
        }
    }
    println!("{made} renames, {spoilt} changed the findings; {refused} more were refused");
    Ok(spoilt == 0)
}

fn candidates(editor: &Editor) -> anyhow::Result<Vec<Vec<Candidate<'_>>>> {
    let mut by_kind = vec![Vec::new(); KINDS.len()];
    for path in &editor.files {
        for (index, token) in editor.known_names(path)?.iter().enumerate() {
            let group = KINDS.iter().position(|it| it.contains(&token.kind));
            if let Some(group) = group.filter(|_| token.is_declaration) {
                by_kind[group].push((path.as_str(), index));
            }
        }
    }
    Ok(by_kind)
}

/// How many there are of each code on each line. Columns and messages change with a name.
fn findings(
    editor: &Editor,
    unsaved: Vec<UnsavedFile>,
) -> anyhow::Result<BTreeMap<(String, u32, String), u32>> {
    let question = question::Check {
        paths: vec![editor.root.clone()],
        allow_bare_assert: true,
    };
    let mut counts = BTreeMap::new();
    for found in editor.ask_with(unsaved, question)?.diagnostics {
        let line = found.location.map_or(0, |it| it.start.line);
        *counts.entry((found.path, line, found.code)).or_default() += 1;
    }
    Ok(counts)
}
