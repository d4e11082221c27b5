//! Specifiers, between the quotes of an import.

use sfnd_resolve::path::{self, EXTENSION};
use sfnd_resolve::{EntryKind, is_test_file};
use sfnd_syntax::Span;

use super::{Completer, Completion, Nearness};
use crate::SymbolKind;

impl Completer<'_, '_> {
    /// `start` is where the specifier does.
    pub(super) fn paths(&mut self, start: u32) -> Option<()> {
        let (file, graph) = (self.file, self.file.workspace.graph);
        let written = Span::new(start, self.typed.end).text(file.text);
        let within = written.rsplit_once('/').and_then(|(parent, last)| {
            let directory = match parent.starts_with('.') {
                true => path::join(path::directory(file.path()), parent),
                false => graph.capsule_directory(file.node, parent)?.to_string(),
            };
            Some((directory, last))
        });
        let Some((directory, last)) = within else {
            self.typed.start = start;
            self.capsules();
            return Some(());
        };
        self.typed.start = self.typed.end - last.len() as u32;
        for entry in graph.files().list(&directory).ok()?.iter() {
            let full = path::join(&directory, &entry.name);
            let label = match entry.name.strip_suffix(EXTENSION) {
                _ if entry.name.starts_with('.')
                    || full == **file.path()
                    || is_test_file(&full) =>
                {
                    continue;
                }
                Some(stem) => stem.to_owned(),
                None if entry.kind == EntryKind::File || !graph.files().has_directory(&full) => {
                    continue;
                }
                None if graph.files().has_file(&path::join(&full, "mod.sfn")) => {
                    entry.name.to_string()
                }
                None => format!("{}/", entry.name),
            };
            let nearness = if label.ends_with('/') {
                Nearness::Ambient
            } else {
                Nearness::File
            };
            self.offer_module(label, nearness);
        }
        Some(())
    }

    fn capsules(&mut self) {
        let graph = self.file.workspace.graph;
        let manifest = &graph[self.entry].project.manifest;
        self.offer_module("./".into(), Nearness::Local);
        self.offer_module("../".into(), Nearness::Local);
        for dependency in manifest
            .dependencies
            .iter()
            .chain(&manifest.dev_dependencies)
        {
            self.offer_module(dependency.name.to_string(), Nearness::File);
        }
        for name in graph.scope(self.file.node).capsule_names() {
            if manifest.name() != Some(name) {
                self.offer_module(name.to_string(), Nearness::Ambient);
            }
        }
    }

    fn offer_module(&mut self, label: String, nearness: Nearness) {
        self.offer(&label.clone(), nearness, move || {
            Completion::new(&label, SymbolKind::Module, String::new())
        });
    }
}
