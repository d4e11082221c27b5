//! Names of other modules: in an import list, and with the import that they need.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_resolve::{Edge, Meaning, NodeId, Symbol, is_test_file, path};
use sfnd_syntax::ast::{Import, Item, ItemKind};
use sfnd_syntax::{Span, TokenKind};

use super::scope::Wanted;
use super::{AutoImport, Completer, Completion, Nearness};
use crate::file::File;
use crate::{Edit, SymbolKind, Workspace, specifier};

/// With fewer letters typed, nearly every name of the workspace would match.
const LETTERS_FOR_IMPORT: usize = 2;

impl<'w> Workspace<'w> {
    /// What a module exports or, if it marks nothing so, all that it declares.
    pub(super) fn offered_by(&self, node: NodeId) -> impl Iterator<Item = &'w str> + use<'w> {
        self.interface(node).into_iter().flat_map(|interface| {
            let is_marked = !interface.exports.is_empty()
                || interface.declarations.iter().any(|it| it.exported);
            let declared = interface.declarations.iter().filter(move |it| {
                it.is_nameable() && it.name != "main" && (it.exported || !is_marked)
            });
            let passed_on = interface
                .imports
                .iter()
                .filter(|it| it.reexport)
                .flat_map(|it| &it.names);
            (declared.map(|it| it.name.as_str())).chain(
                passed_on
                    .chain(&interface.exports)
                    .map(|it| it.local().as_str()),
            )
        })
    }

    /// The entries, and the modules that they import by a capsule's name. What those import in turn is their own affair.
    fn importable(&self) -> impl Iterator<Item = NodeId> + use<'w> {
        let graph = self.graph;
        let entries = self.entries.iter().map(move |it| graph[*it].node);
        let edges = entries.clone().flat_map(move |it| &graph[it].edges);
        let by_name = edges
            .filter(|it| matches!(it, Edge::Capsule(_)))
            .filter_map(Edge::target);
        let mut seen = FxHashSet::default();
        entries.chain(by_name).filter(move |it| seen.insert(*it))
    }

    fn exported_as(&self, node: NodeId, name: &'w str) -> Option<Symbol<'w>> {
        match self.graph.imported(&Edge::Relative(node), name) {
            Meaning::Declared(symbol) => Some(symbol),
            _ => None,
        }
    }
}

impl<'a> Completer<'_, 'a> {
    /// Between the braces of an import or an export.
    pub(super) fn listed_names(&mut self, item: &'a Item<'a>) -> Option<()> {
        let (file, workspace) = (self.file, self.file.workspace);
        if file.open_brackets(self.typed.start).next().is_none() {
            self.keywords(&["from"]);
            return Some(());
        }
        let (node, listed, names): (_, _, Vec<&str>) = match item.kind {
            ItemKind::Import(import) => {
                let node = file.target_of(import)?;
                (node, import.names, workspace.offered_by(node).collect())
            }
            ItemKind::Export(listed) => {
                let declarations = workspace.interface(file.node)?.declarations.iter();
                (
                    file.node,
                    listed,
                    declarations.map(|it| it.name.as_str()).collect(),
                )
            }
            _ => return None,
        };
        for name in names
            .into_iter()
            .filter(|name| !listed.iter().any(|it| it.name.name == *name))
        {
            if let Some(symbol) = workspace.exported_as(node, name) {
                let spell =
                    move || Completion::of_declaration(name, symbol.declaration).calling(None);
                self.offer(name, Nearness::File, spell);
            }
        }
        Some(())
    }

    /// Each declaration once, by its shortest specifier.
    pub(super) fn unimported(&mut self, wanted: Wanted, taken: &FxHashSet<&'a str>) {
        if self.pattern().len() < LETTERS_FOR_IMPORT {
            self.is_incomplete = true;
            return;
        }
        let (file, workspace) = (self.file, self.file.workspace);
        let mut found: Vec<(&str, Symbol, NodeId, String)> = Vec::new();
        let mut indexes = FxHashMap::default();
        for node in workspace.importable() {
            let mut specifier = None;
            for name in workspace.offered_by(node) {
                if self.quality(name).is_none() || taken.contains(name) {
                    continue;
                }
                let Some(specifier) = specifier.get_or_insert_with(|| self.specifier_for(node))
                else {
                    break;
                };
                let Some(symbol) = workspace.exported_as(node, name) else {
                    continue;
                };
                let offer = (name, symbol, node, specifier.clone());
                let depth = |specifier: &str| specifier.matches('/').count();
                match indexes.entry((name, &workspace.graph[symbol.module].path)) {
                    Entry::Vacant(vacant) => {
                        vacant.insert(found.len());
                        found.push(offer);
                    }
                    Entry::Occupied(known) => {
                        let known = &mut found[*known.get()];
                        // A module of the same capsule is imported where it is, and not through a barrel.
                        let is_better = match specifier.starts_with('.') {
                            true => node == symbol.module,
                            false => depth(specifier) < depth(&known.3),
                        };
                        if is_better {
                            *known = offer;
                        }
                    }
                }
            }
        }
        let (cursor, inserted) = (self.typed.end, self.inserted);
        for (name, symbol, node, specifier) in found {
            if wanted.takes(SymbolKind::of_declaration(symbol.declaration)) {
                self.offer(name, Nearness::Unimported, move || {
                    let (at, replacement) = file.import_edit(name, node, &specifier);
                    let at = if at > cursor { at - inserted } else { at };
                    let span = Span::new(at, at);
                    let edit = Edit { span, replacement };
                    Completion {
                        import: Some(AutoImport { specifier, edit }),
                        ..Completion::of_declaration(name, symbol.declaration)
                    }
                });
            }
        }
    }

    /// `None` for a module that this file should not import.
    fn specifier_for(&self, node: NodeId) -> Option<String> {
        let (file, graph) = (self.file, self.file.workspace.graph);
        let (to, project) = (&graph[node], &graph[self.entry].project);
        let exists = |path: &str| graph.files().has_file(path);
        if to.path == *file.path() || is_test_file(&to.path) {
            return None;
        }
        let is_own = |capsule: &sfnd_resolve::Capsule| Some(&capsule.root) == project.root.as_ref();
        match &to.capsule {
            Some(capsule) if !is_own(capsule) => {
                let manifest = &project.manifest;
                let mut declared = manifest
                    .dependencies
                    .iter()
                    .chain(&manifest.dev_dependencies);
                let mut imported = graph[file.node]
                    .targets()
                    .filter_map(|it| graph[it].capsule.as_ref());
                let is_used = declared.any(|it| it.name == capsule.name)
                    || imported.any(|it| it.name == capsule.name);
                (is_used && !capsule.is_runtime()).then(|| {
                    specifier::in_capsule(&capsule.name, &capsule.source_root, &to.path, &exists)
                })?
            }
            capsule => {
                let root = project
                    .root
                    .as_deref()
                    .unwrap_or(path::directory(file.path()));
                // A capsule's sources do not import its tests.
                (path::below(root, &to.path).is_some()
                    && (capsule.is_some() || graph[file.node].capsule.is_none()))
                .then(|| specifier::relative(file.path(), &to.path, &exists))
            }
        }
    }
}

impl<'a> File<'a> {
    fn target_of(&self, import: &Import) -> Option<NodeId> {
        let mut imports = self.workspace.graph[self.node].imports();
        imports
            .find(|it| it.0.specifier == import.specifier.name)?
            .1
            .target()
    }

    /// Where to insert what, to import a name: in the module's own list, or else below the last import.
    fn import_edit(&self, name: &str, module: NodeId, specifier: &str) -> (u32, String) {
        let graph = self.workspace.graph;
        let first_line = self.text.split_inclusive('\n').next().unwrap_or_default();
        let line_break = if first_line.ends_with("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        let line_start = |offset: u32| {
            self.text[..offset as usize]
                .rfind('\n')
                .map_or(0, |it| it + 1)
        };
        let imports = self
            .parsed
            .module
            .items
            .iter()
            .filter_map(|item| match item.kind {
                ItemKind::Import(import) if !import.reexport => Some((item, import)),
                _ => None,
            });
        let is_of_module = |import| {
            self.target_of(import)
                .is_some_and(|it| graph[it].path == graph[module].path)
        };
        let list = imports
            .clone()
            .find(|it| !it.1.names.is_empty() && is_of_module(it.1));
        if let Some(last) = list.and_then(|it| it.1.names.last()) {
            let indent = &self.text[line_start(last.span.start)..last.span.start as usize];
            return match indent.trim().is_empty() {
                true => (last.span.end, format!(",{line_break}{indent}{name}")),
                false => (last.span.end, format!(", {name}")),
            };
        }
        let statement = format!("import {{ {name} }} from \"{specifier}\";");
        if let Some((last, _)) = imports.into_iter().next_back() {
            // A comment on its line stays with it.
            let rest = self
                .tree()
                .tokens_in(Span::new(last.span.end, self.text.len() as u32))
                .iter();
            let on_line = rest
                .take_while(|it| it.kind.is_trivia() && !it.span.text(self.text).contains('\n'));
            let end = on_line
                .filter(|it| it.kind != TokenKind::Whitespace)
                .last()
                .map_or(last.span.end, |it| it.span.end);
            let end = self.text[..end as usize].trim_end_matches('\r').len() as u32;
            return (end, format!("{line_break}{statement}"));
        }
        // Below a comment that heads the file, and above one that belongs to its first declaration.
        let leading = self
            .tree()
            .tokens()
            .iter()
            .take_while(|it| it.kind.is_trivia());
        let gaps = leading.filter(|it| {
            it.kind == TokenKind::Whitespace && it.span.text(self.text).matches('\n').count() > 1
        });
        let at = gaps.last().map_or(0, |it| line_start(it.span.end));
        (at as u32, format!("{statement}{line_break}{line_break}"))
    }
}
