//! What a name means: a declaration in one module, found through aliases and re-exports.

use rustc_hash::FxHashMap;
use sfnd_syntax::{Declaration, DeclarationKind, Diagnostic};

use crate::fault::{PRODUCER, code};
use crate::source::Item;
use crate::{Edge, Fault, Graph, NodeId, Scope, Source};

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
}

/// Told of every module that a look-up reads, so that its result can be cached against them.
pub type OnRead<'w> = &'w mut dyn FnMut(NodeId);

impl Graph<'_> {
    /// What a name means at the top level of a module. `None` if nothing brings it there.
    pub fn lookup(&self, module: NodeId, name: &str, on_read: OnRead<'_>) -> Option<Meaning<'_>> {
        on_read(module);
        let source = self[module].source.as_ref().ok()?;
        match source.names().get_key_value(name) {
            Some((_, Item::ExportAlias(_))) | None => {}
            // A re-export passes a name on without bringing it into scope.
            Some((_, Item::Import { import, .. }))
                if source.interface().imports[*import as usize].reexport => {}
            Some((name, _)) => return Some(self.follow(module, name, on_read)),
        }
        self.scope(module).providers.iter().find_map(|&provider| {
            on_read(provider);
            let source = self[provider].source.as_ref().ok()?;
            let (name, _) = source
                .names()
                .get_key_value(name)
                .filter(|it| is_offered(source, *it.1))?;
            Some(self.follow(provider, name, on_read))
        })
    }

    /// What a name in one of a module's import statements is bound to.
    pub fn imported<'g>(&'g self, edge: &Edge, name: &'g str, on_read: OnRead<'_>) -> Meaning<'g> {
        match edge {
            Edge::Relative(target) | Edge::Capsule(target) => self.follow(*target, name, on_read),
            Edge::Builtin => Meaning::Builtin,
            Edge::Broken(_) => Meaning::Unknown,
        }
    }

    fn follow<'g>(&'g self, module: NodeId, name: &'g str, on_read: OnRead<'_>) -> Meaning<'g> {
        let mut here = (module, name);
        // Brent's method: re-exports may run in a circle, and most trails are a step or two.
        let mut marker = here;
        for step in 1_usize.. {
            let (module, name) = here;
            on_read(module);
            let Ok(source) = &self[module].source else {
                return Meaning::Unknown;
            };
            let interface = source.interface();
            here = match source.item(name) {
                None => break,
                Some(Item::Declaration(index)) => {
                    let declaration = &interface.declarations[index as usize];
                    return Meaning::Declared(Symbol {
                        module,
                        declaration,
                    });
                }
                Some(Item::ExportAlias(index)) => (module, &interface.exports[index as usize].name),
                Some(Item::Import { import, name }) => match &self[module].edges[import as usize] {
                    Edge::Relative(target) | Edge::Capsule(target) => (
                        *target,
                        &interface.imports[import as usize].names[name as usize].name,
                    ),
                    Edge::Builtin => return Meaning::Builtin,
                    Edge::Broken(_) => return Meaning::Unknown,
                },
            };
            if here == marker {
                break;
            }
            if step.is_power_of_two() {
                marker = here;
            }
        }
        Meaning::Absent {
            module: here.0,
            name: here.1,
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
            let offered = source.names().iter().filter(|it| is_offered(source, *it.1));
            let mut offered: Vec<_> = offered.map(|(name, _)| name).collect();
            offered.sort();
            for name in offered {
                let Meaning::Declared(symbol) = self.follow(provider, name, &mut |_| {}) else {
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
