//! The edits that keep imports right when files move.

use std::sync::Arc;

use sfnd_resolve::path::{self, EXTENSION};
use sfnd_resolve::{AbsolutePath, Capsule, Edge, NodeId};
use sfnd_syntax::Span;

use crate::{Edit, FileEdit, Refusal, Workspace, specifier};

/// Of a file or a directory.
#[derive(Debug, Clone)]
pub struct Move {
    pub from: AbsolutePath,
    pub to: AbsolutePath,
}

/// The files as they will be.
struct After<'a> {
    workspace: &'a Workspace<'a>,
    moves: &'a [Move],
}

impl Workspace<'_> {
    /// The graph is that of before the move, and the edits name files by their old paths.
    pub fn move_files(&self, moves: &[Move]) -> Result<Vec<FileEdit>, Refusal> {
        let after = After {
            workspace: self,
            moves,
        };
        let mut files = Vec::new();
        for &node in self.modules() {
            let (path, edits) = (self.graph[node].path.clone(), after.edits(node));
            if let Some(first) = edits.first() {
                self.require_editable(&path, first.span, &first.replacement)?;
                files.push(FileEdit { path, edits });
            }
        }
        files.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(files)
    }
}

impl After<'_> {
    fn edits(&self, node: NodeId) -> Vec<Edit> {
        let importer = &self.workspace.graph[node];
        let spans = importer.source.iter().flat_map(|it| &it.spans().imports);
        let edits = importer
            .imports()
            .zip(spans)
            .filter_map(|((import, edge), spans)| {
                let Span { start, end } = spans.specifier;
                let replacement = self.specifier(node, &import.specifier, edge)?;
                let span = Span::new(
                    start + 1,
                    end.min(start + 1 + import.specifier.len() as u32),
                );
                (replacement != import.specifier).then_some(Edit { span, replacement })
            });
        edits.collect()
    }

    /// `None` if the old one will still do.
    fn specifier(&self, node: NodeId, old: &str, edge: &Edge) -> Option<String> {
        let graph = self.workspace.graph;
        let (importer, target) = (&graph[node], &graph[edge.target()?]);
        let (from, to) = (self.path(&importer.path), self.path(&target.path));
        let exists = |path: &str| self.exists(path);
        let stem = match (edge, &target.capsule) {
            (Edge::Capsule(_), Some(capsule)) => {
                let module = old
                    .strip_prefix(capsule.name.as_str())?
                    .trim_start_matches('/');
                let module = Some(module).filter(|it| !it.is_empty()).unwrap_or("mod");
                path::join(&self.path(&capsule.source_root), module)
            }
            _ => path::join(path::directory(&from), path::without_extension(old)),
        };
        let as_file = format!("{stem}{EXTENSION}");
        let was_moved = |path: &str| self.moves.iter().any(|it| *it.to == *path);
        let was_by_directory = to == path::join(&stem, "mod.sfn") && !was_moved(&as_file);
        if to == as_file || was_by_directory {
            return None;
        }
        let by_name = self.capsule_of(node, &to).and_then(|capsule| {
            let is_inside = |file: &str, root: &str| path::below(root, file).is_some();
            let was_inside = is_inside(&target.path, &capsule.root);
            // An import by path that already crossed into the capsule keeps its form.
            let stays_relative = matches!(edge, Edge::Relative(_))
                && (is_inside(&from, &self.path(&capsule.root))
                    || (was_inside && !is_inside(&importer.path, &capsule.root)));
            let joins_capsule = is_inside(&from, &self.path(&capsule.source_root));
            let source_root = self.path(&capsule.source_root);
            (!stays_relative && !joins_capsule)
                .then(|| specifier::in_capsule(&capsule.name, &source_root, &to, &exists))?
        });
        Some(by_name.unwrap_or_else(|| {
            let keeps_name = old.ends_with(EXTENSION) || old.ends_with("/mod");
            let relative = specifier::relative(&from, &to, &|it| keeps_name || exists(it));
            relative
                + if old.ends_with(EXTENSION) {
                    EXTENSION
                } else {
                    ""
                }
        }))
    }

    /// The capsule whose sources will hold a file.
    fn capsule_of(&self, importer: NodeId, file: &str) -> Option<&Arc<Capsule>> {
        let graph = self.workspace.graph;
        let imported = graph[importer]
            .targets()
            .filter_map(|it| graph[it].capsule.as_ref());
        let capsules = graph
            .scope(importer)
            .workspace
            .members
            .iter()
            .chain(imported);
        let holders = capsules.filter(|it| {
            !it.is_runtime() && path::below(&self.path(&it.source_root), file).is_some()
        });
        holders.max_by_key(|it| it.source_root.len())
    }

    fn path(&self, old: &str) -> String {
        let moved = self
            .moves
            .iter()
            .find_map(|it| carry(old, &it.from, &it.to));
        moved.unwrap_or_else(|| old.to_owned())
    }

    fn exists(&self, path: &str) -> bool {
        let files = self.workspace.graph.files();
        let mut origins = self
            .moves
            .iter()
            .filter_map(|it| carry(path, &it.to, &it.from));
        origins.any(|it| files.has_file(&it)) || (self.path(path) == path && files.has_file(path))
    }
}

/// Where `path` is once `from` has become `to`, if it is at or below `from`.
fn carry(path: &str, from: &str, to: &str) -> Option<String> {
    match path == from {
        true => Some(to.to_owned()),
        false => Some(path::join(to, path::below(from, path)?)),
    }
}
