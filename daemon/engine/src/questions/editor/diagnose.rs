//! What `check` finds in open files, and in the files that import them.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::editor::{Diagnose, FileFindings, Finding, TextEdit};
use sfnd_protocol::{Diagnostic, Location, Position};
use sfnd_resolve::{AbsolutePath, Graph, NodeId, path};
use sfnd_syntax::{LineIndex, Span};

use super::host::indexed_text;
use super::resident::EditorQuery;
use crate::questions::outermost;
use crate::questions::survey::Survey;

pub fn answer(query: &EditorQuery, question: &Diagnose) -> Vec<FileFindings> {
    let files = Vec::from_iter(
        question
            .files
            .iter()
            .filter_map(|it| query.real_path(it).ok()),
    );
    let mut found = Vec::from_iter(files.iter().map(|file| of_open_file(query, file)));
    if question.with_importers {
        found.extend(of_importers(query, &files, &question.within));
    }
    found
}

fn of_open_file(query: &EditorQuery, file: &AbsolutePath) -> FileFindings {
    query.with_check(&[file.to_string()], |check| {
        let (own, others): (Vec<_>, Vec<_>) =
            (check.report().diagnostics.into_iter()).partition(|it| *it.path == **file);
        let mut found = with_ranges(check.survey(), file, own);
        // A broken manifest leaves the file unchecked, which must not look like a clean one.
        for mut diagnostic in others.into_iter().filter(Diagnostic::is_error) {
            let line = diagnostic
                .location
                .take()
                .map(|it| format!(":{}", it.start.line));
            diagnostic.message = format!(
                "{}{}: {}",
                diagnostic.path,
                line.unwrap_or_default(),
                diagnostic.message
            );
            (diagnostic.related, diagnostic.suggestion) = (None, None);
            found.findings.push(Finding {
                diagnostic,
                range: Default::default(),
                related: None,
                fix: Vec::new(),
            });
        }
        found
    })
}

/// One check of all that is around the files is kept, and an edit redoes only what rests on it.
fn of_importers(
    query: &EditorQuery,
    files: &[AbsolutePath],
    within: &[String],
) -> Vec<FileFindings> {
    let projects = files.iter().filter_map(|it| query.project_of(it));
    let mut roots = outermost(projects.chain(query.real_directories(within)));
    let loose = files
        .iter()
        .filter(|file| !roots.iter().any(|it| path::below(it, file).is_some()));
    roots.extend(outermost(loose.flat_map(|it| query.neighbours(it))));
    query.with_check(&query.with_strays(&roots, &[]), |check| {
        let mut by_path: FxHashMap<String, Vec<Diagnostic>> = FxHashMap::default();
        for diagnostic in check.report().diagnostics {
            by_path
                .entry(diagnostic.path.clone())
                .or_default()
                .push(diagnostic);
        }
        by_path.retain(|path, found| {
            found.iter().any(Diagnostic::is_error) && !files.iter().any(|it| **it == **path)
        });
        if by_path.is_empty() {
            return Vec::new();
        }
        let graph = &check.survey().graph;
        let importers = importers(graph, files);
        by_path.retain(|path, _| graph.nodes_at(path).any(|it| importers.contains(&it)));
        let mut found = Vec::from_iter(
            by_path
                .into_iter()
                .map(|(path, found)| with_ranges(check.survey(), &path, found)),
        );
        found.sort_by(|left, right| left.path.cmp(&right.path));
        found
    })
}

/// Direct or not, since a type reaches files that never import its module. All import an implicit provider.
fn importers(graph: &Graph, files: &[AbsolutePath]) -> FxHashSet<NodeId> {
    let direct = graph.importers();
    let mut queue = Vec::from_iter(files.iter().flat_map(|it| graph.nodes_at(it)));
    let mut found = FxHashSet::default();
    while let Some(node) = queue.pop() {
        if graph.scope(node).providers.contains(&node) {
            return graph.nodes().map(|it| it.0).collect();
        }
        queue.extend(direct[node.index()].iter().filter(|it| found.insert(**it)));
    }
    found
}

fn with_ranges(survey: &Survey, path: &str, diagnostics: Vec<Diagnostic>) -> FileFindings {
    let has_place = diagnostics
        .iter()
        .any(|it| it.location.is_some() || it.suggestion.is_some());
    let text = indexed_text(
        survey,
        path,
        has_place.then(|| survey.view.text(path)).flatten(),
    );
    let lines = LineIndex::new(text.as_str());
    let offset = |at: Position| lines.line(at.line).start + at.column.saturating_sub(1);
    let range = |it: &Location| {
        let start = offset(it.start);
        text.range(Span::new(start, start + it.marked.len() as u32))
    };
    let finding = |diagnostic: Diagnostic| {
        let edits = diagnostic.suggestion.iter().flat_map(|it| &it.edits);
        let fix = edits.map(|it| TextEdit {
            range: text.range(Span::new(offset(it.start), offset(it.end))),
            replacement: it.replacement.clone(),
        });
        Finding {
            range: diagnostic.location.as_ref().map(range).unwrap_or_default(),
            related: diagnostic.related.as_ref().map(range),
            fix: fix.collect(),
            diagnostic,
        }
    };
    FileFindings {
        path: path.to_owned(),
        findings: diagnostics.into_iter().map(finding).collect(),
    }
}
