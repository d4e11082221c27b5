//! Applies the fixes of `check` in memory, again and again until there are none.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use sfnd_protocol::{CheckReport, Diagnostic, Position, UnsavedFile};

use crate::Change;

/// Far more than the longest chain of calls up which an effect has to travel.
const MOST_ROUNDS: usize = 500;
const UNDECLARED_DEPENDENCY: &str = "D0113";
const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct Fixed {
    pub changes: Vec<Change>,
    pub fix_count: usize,
    /// The check could not be made, so its fixes are not to be trusted.
    pub setup_failed: bool,
}

pub struct Fixer<'a> {
    /// Only files at or below these are changed, and the manifests of their capsules.
    pub within: &'a [PathBuf],
    /// Whether the fix of a finding with this code leaves the meaning as it is.
    pub is_safe: fn(&str) -> bool,
}

impl Fixer<'_> {
    /// `check` checks with the given texts in place of their files. Nothing is written.
    pub fn run<E>(
        &self,
        mut check: impl FnMut(Vec<UnsavedFile>) -> Result<CheckReport, E>,
    ) -> Result<Fixed, E> {
        let (mut files, mut fix_count) = (BTreeMap::<String, Change>::new(), 0);
        let mut report = check(Vec::new())?;
        for _ in 0..MOST_ROUNDS {
            let mut by_file = BTreeMap::<_, Vec<_>>::new();
            for diagnostic in &report.diagnostics {
                if let Some(path) = self.file_to_change(diagnostic) {
                    by_file.entry(path).or_default().push(diagnostic);
                }
            }
            let mut has_progressed = false;
            for (path, diagnostics) in by_file {
                let applied = match files.get_mut(&path) {
                    Some(change) if path.ends_with(".toml") => {
                        add_dependencies(&mut change.after, &diagnostics)
                    }
                    Some(change) => apply(&mut change.after, &diagnostics),
                    // Edits are made only to a text that the check was given.
                    None => {
                        let change = read(&path);
                        has_progressed |= change.is_some();
                        files.extend(change.map(|it| (path, it)));
                        0
                    }
                };
                has_progressed |= applied > 0;
                fix_count += applied;
            }
            if !has_progressed {
                break;
            }
            let unsaved = files.iter().map(|(path, it)| UnsavedFile {
                path: path.clone(),
                text: it.after.clone(),
            });
            report = check(unsaved.collect())?;
        }
        Ok(Fixed {
            changes: files
                .into_values()
                .filter(|it| it.before != it.after)
                .collect(),
            fix_count,
            setup_failed: report.setup_failed,
        })
    }

    fn file_to_change(&self, diagnostic: &Diagnostic) -> Option<String> {
        let is_dependency = diagnostic.code == UNDECLARED_DEPENDENCY;
        let has_edits = !diagnostic.suggestion.as_ref()?.edits.is_empty();
        if !(is_dependency || has_edits && (self.is_safe)(&diagnostic.code)) {
            return None;
        }
        // A link may lead out of the workspace.
        let real = fs::canonicalize(&diagnostic.path).ok()?;
        let mut roots = self
            .within
            .iter()
            .filter_map(|it| fs::canonicalize(it).ok());
        roots.find(|it| real.starts_with(it))?;
        match is_dependency {
            true => {
                let mut manifests = Path::new(&diagnostic.path)
                    .ancestors()
                    .map(|it| it.join("capsule.toml"));
                manifests
                    .find(|it| it.is_file())
                    .filter(|it| !it.is_symlink())?
                    .into_os_string()
                    .into_string()
                    .ok()
            }
            false => Some(diagnostic.path.clone()),
        }
    }
}

/// None for a file that is not UTF-8, whose bytes a text could not keep.
fn read(path: &str) -> Option<Change> {
    let before = fs::read_to_string(path).ok()?;
    Some(Change {
        path: path.into(),
        after: before.clone(),
        before,
    })
}

/// Makes each fix that touches no earlier one, and gives their number. The others come again.
fn apply(text: &mut String, diagnostics: &[&Diagnostic]) -> usize {
    let first = if text.starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK.len_utf8()
    } else {
        0
    };
    let breaks = text.match_indices('\n').map(|it| it.0 + 1);
    let starts = Vec::from_iter(std::iter::once(first).chain(breaks));
    let offset = |it: Position| {
        let offset =
            starts.get(it.line.checked_sub(1)? as usize)? + it.column.checked_sub(1)? as usize;
        text.is_char_boundary(offset).then_some(offset)
    };
    let (mut chosen, mut count) = (BTreeMap::<(usize, usize), &str>::new(), 0);
    for fix in diagnostics.iter().filter_map(|it| it.suggestion.as_ref()) {
        let edits = fix
            .edits
            .iter()
            .map(|it| Some(((offset(it.start)?, offset(it.end)?), &*it.replacement)));
        let Some(edits) = edits.collect::<Option<Vec<_>>>() else {
            continue;
        };
        let is_free = |&((start, end), _): &((usize, usize), &str)| {
            chosen
                .range(..=(end, usize::MAX))
                .next_back()
                .is_none_or(|it| it.0.1 < start)
        };
        if edits.iter().all(is_free) {
            chosen.extend(edits);
            count += 1;
        }
    }
    let (mut after, mut copied) = (String::with_capacity(text.len()), 0);
    for ((start, end), replacement) in chosen {
        after.extend([&text[copied..start.max(copied)], replacement]);
        copied = end.max(copied);
    }
    after.push_str(&text[copied..]);
    if std::mem::replace(text, after) == *text {
        0
    } else {
        count
    }
}

fn add_dependencies(manifest: &mut String, diagnostics: &[&Diagnostic]) -> usize {
    let body = manifest.trim_start_matches(BYTE_ORDER_MARK);
    let Ok(mut document) = body.parse::<toml_edit::DocumentMut>() else {
        return 0;
    };
    let Some(table) = document
        .entry("dependencies")
        .or_insert(toml_edit::table())
        .as_table_like_mut()
    else {
        return 0;
    };
    let before = table.len();
    for specifier in diagnostics.iter().filter_map(|it| it.location.as_ref()) {
        let segments = Vec::from_iter(specifier.marked.trim_matches('"').split('/').take(2));
        table
            .entry(&segments.join("/"))
            .or_insert(toml_edit::value("*"));
    }
    let added = table.len() - before;
    if added > 0 {
        let line_end = if body.contains("\r\n") { "\r\n" } else { "\n" };
        let text = document
            .to_string()
            .replace("\r\n", "\n")
            .replace('\n', line_end);
        *manifest = format!("{}{text}", &manifest[..manifest.len() - body.len()]);
    }
    added
}
