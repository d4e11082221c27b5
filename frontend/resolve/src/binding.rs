//! What a name means: a declaration in one module, found through aliases and re-exports.

use std::collections::hash_map::Entry;
use std::sync::PoisonError;

use rustc_hash::FxHashMap;
use sfnd_syntax::{Declaration, DeclarationKind, Diagnostic};

use crate::fault::{PRODUCER, code};
use crate::source::Item;
use crate::{Digest, Edge, Fault, Graph, NodeId, Scope, Source};

#[derive(Debug, Clone, Copy)]
pub struct Symbol<'g> {
    pub module: NodeId,
    pub declaration: &'g Declaration,
}

#[derive(Debug, Clone, Copy)]
pub enum Meaning<'g> {
    Declared(Symbol<'g>),
    /// The compiler supplies it.
    Builtin,
    /// It is imported from a module that is missing or unreadable.
    Unknown,
    /// The trail ends in a module that has no such name.
    Absent {
        module: NodeId,
        name: &'g str,
    },
    /// The trail runs in a circle.
    Circular,
}

/// Told of the modules whose [link digests](Graph::link_digest) cover the result of a look-up, so
/// that it can be kept against them. Those that only pass the name on are not among them.
pub type OnRead<'w> = &'w mut dyn FnMut(NodeId);

/// An import or an alias, which passes a name on.
pub(crate) type Forwarder = (NodeId, Item);

enum Step<'g> {
    Forward(Forwarder),
    End(Meaning<'g>),
}

/// Up to this many steps, following a trail again costs less than keeping its end.
const SHORT_TRAIL: usize = 8;

impl Graph<'_> {
    /// What a name means at the top level of a module. `None` if nothing brings it there.
    pub fn lookup(&self, module: NodeId, name: &str, on_read: OnRead<'_>) -> Option<Meaning<'_>> {
        let (module, item) = self.item_in_scope(module, name, on_read)?;
        let meaning = self.follow(self.step_from(module, item));
        if let Meaning::Declared(symbol) = meaning {
            on_read(symbol.module);
        }
        Some(meaning)
    }

    /// What brings a name into a module's scope: an item of its own, or of an implicit provider.
    pub(crate) fn item_in_scope(
        &self,
        module: NodeId,
        name: &str,
        on_read: OnRead<'_>,
    ) -> Option<(NodeId, Item)> {
        on_read(module);
        let source = self[module].source.as_ref().ok()?;
        let own = source.item(name).filter(|item| match item {
            Item::Declaration(_) => true,
            // A re-export passes a name on without bringing it into scope.
            Item::Import { import, .. } => !source.interface().imports[*import as usize].reexport,
            Item::ExportAlias(_) => false,
        });
        own.map(|item| (module, item)).or_else(|| {
            self.scope(module).providers.iter().find_map(|&provider| {
                on_read(provider);
                let source = self[provider].source.as_ref().ok()?;
                let item = source.offered(name).filter(|it| is_offered(source, *it))?;
                Some((provider, item))
            })
        })
    }

    /// What a name in one of a module's import statements is bound to.
    pub fn imported<'g>(&'g self, edge: &Edge, name: &'g str) -> Meaning<'g> {
        self.follow(self.step_along(edge, name))
    }

    /// Whether a module imports a name from the module that declares it, and not through another.
    /// Its own link digest covers that.
    pub fn imports_directly(&self, module: NodeId, name: &str) -> bool {
        let item = self[module]
            .source
            .as_ref()
            .ok()
            .and_then(|it| it.item(name));
        let Some(item @ Item::Import { import, .. }) = item else {
            return false;
        };
        let target = self[module].edges[import as usize].target();
        let meaning = self.follow(self.step_from(module, item));
        matches!(meaning, Meaning::Declared(symbol) if Some(symbol.module) == target)
    }

    /// Covers all that a look-up reads of one node: its interface, where its imports lead, and
    /// where the trail of each imported name ends. What is declared there is not covered.
    pub fn link_digest(&self, node: NodeId) -> Digest {
        *self[node].link_digest.get_or_init(|| {
            let node = &self[node];
            let interface = node.source.as_ref().map(|source| source.interface_digest());
            let targets = node.edges.iter().map(|edge| match edge {
                Edge::Relative(target) | Edge::Capsule(target) => Ok(self[*target].key()),
                Edge::Builtin => Err(None),
                Edge::Broken(broken) => Err(Some(broken)),
            });
            let names = node.imports().flat_map(|(import, edge)| {
                (import.names.iter()).map(move |imported| (edge, imported.name.as_str()))
            });
            let ends = names.map(|(edge, name)| {
                let meaning = self.imported(edge, name);
                let (end, flaw) = match meaning {
                    Meaning::Declared(it) => (
                        Some((it.module, it.declaration.name.as_str())),
                        self.lacks_export(edge, name),
                    ),
                    Meaning::Absent { module, name } => (Some((module, name)), false),
                    _ => (None, self.is_readable(edge)),
                };
                let elsewhere = end.filter(|end| (Some(end.0), end.1) != (edge.target(), name));
                let elsewhere = elsewhere.map(|(module, name)| (self[module].key(), name));
                (std::mem::discriminant(&meaning), flaw, elsewhere)
            });
            let (targets, ends) = (Vec::from_iter(targets), Vec::from_iter(ends));
            Digest::of_value(&(node.key(), interface, targets, ends))
        })
    }

    fn follow<'g>(&'g self, mut step: Step<'g>) -> Meaning<'g> {
        let mut taken = 0;
        loop {
            let mut forwarder = match step {
                Step::End(meaning) => return meaning,
                Step::Forward(forwarder) => forwarder,
            };
            taken += 1;
            if taken > SHORT_TRAIL {
                match self.last_forwarder(forwarder) {
                    Some(last) => forwarder = last,
                    None => return Meaning::Circular,
                }
            }
            step = self.step_from(forwarder.0, forwarder.1);
        }
    }

    /// The end is kept for each forwarder on the way, so that a long chain is walked once and not
    /// once from each of its modules. `None` if there is no end.
    fn last_forwarder(&self, mut here: Forwarder) -> Option<Forwarder> {
        let mut ends = (self.trail_ends.lock()).unwrap_or_else(PoisonError::into_inner);
        let mut passed = Vec::new();
        let end = loop {
            match ends.entry(here) {
                Entry::Occupied(known) => break *known.get(),
                // To come here again before the end is known is to have run in a circle.
                Entry::Vacant(unknown) => unknown.insert(None),
            };
            passed.push(here);
            match self.step_from(here.0, here.1) {
                Step::Forward(next) => here = next,
                Step::End(_) => break Some(here),
            }
        };
        ends.extend(passed.into_iter().map(|forwarder| (forwarder, end)));
        end
    }

    fn step_from(&self, module: NodeId, item: Item) -> Step<'_> {
        let Ok(source) = &self[module].source else {
            return Step::End(Meaning::Unknown);
        };
        let interface = source.interface();
        match item {
            Item::Declaration(index) => Step::End(Meaning::Declared(Symbol {
                module,
                declaration: &interface.declarations[index as usize],
            })),
            Item::ExportAlias(index) => self.step_into(
                module,
                &interface.exports[index as usize].name,
                Source::item,
            ),
            Item::Import { import, name } => self.step_along(
                &self[module].edges[import as usize],
                &interface.imports[import as usize].names[name as usize].name,
            ),
        }
    }

    fn step_along<'g>(&'g self, edge: &Edge, name: &'g str) -> Step<'g> {
        match edge {
            Edge::Relative(target) | Edge::Capsule(target) => {
                self.step_into(*target, name, Source::offered)
            }
            Edge::Builtin => Step::End(Meaning::Builtin),
            Edge::Broken(_) => Step::End(Meaning::Unknown),
        }
    }

    fn step_into<'g>(
        &'g self,
        module: NodeId,
        name: &'g str,
        find: fn(&Source, &str) -> Option<Item>,
    ) -> Step<'g> {
        match self[module]
            .source
            .as_ref()
            .map(|source| find(source, name))
        {
            Err(_) => Step::End(Meaning::Unknown),
            Ok(None) => Step::End(Meaning::Absent { module, name }),
            Ok(Some(item @ Item::Declaration(_))) => self.step_from(module, item),
            Ok(Some(item)) => Step::Forward((module, item)),
        }
    }

    /// Names that two implicit providers both offer, and that so mean nothing anywhere.
    pub fn provider_clashes(&self, scope: &Scope) -> Vec<Fault> {
        let mut first_with = FxHashMap::default();
        let mut faults = Vec::new();
        for &provider in &scope.providers {
            let Ok(source) = &self[provider].source else {
                continue;
            };
            let offered = source.names().filter(|it| is_offered(source, it.1));
            let mut offered: Vec<_> = offered.map(|(name, _)| name).collect();
            offered.sort();
            for name in offered {
                let Meaning::Declared(symbol) =
                    self.follow(self.step_into(provider, name, Source::offered))
                else {
                    continue;
                };
                let (first, origin) = *first_with.entry(name).or_insert((provider, symbol.module));
                if origin != symbol.module
                    && let (Some(first), Some(second)) =
                        (&self[first].capsule, &self[provider].capsule)
                {
                    let message = format!(
                        "the implicit providers `{}` and `{}` both offer `{name}`",
                        first.name, second.name
                    );
                    let diagnostic = Diagnostic::error(code::PROVIDERS_CLASH, PRODUCER, message);
                    faults.push(second.fault(diagnostic.with_help("rename it in one of them")));
                }
            }
        }
        faults
    }
}

/// Whether an implicit provider's entry module offers a name: it declares it or passes it on.
fn is_offered(source: &Source, item: Item) -> bool {
    let interface = source.interface();
    match item {
        Item::Declaration(index) => !matches!(
            interface.declarations[index as usize].kind,
            DeclarationKind::ExternFunction(_)
        ),
        Item::Import { import, .. } => interface.imports[import as usize].reexport,
        Item::ExportAlias(_) => true,
    }
}
