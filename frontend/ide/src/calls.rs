//! Who calls a function, and whom it calls.

use rustc_hash::FxHashMap;
use sfnd_resolve::NodeId;
use sfnd_semantics::LocalKind;
use sfnd_syntax::ast::Ident;

use crate::definition::Definition;
use crate::file::{File, Focus};
use crate::names::{Meaning, Name, Site};
use crate::outline::Part;
use crate::{Cursor, Location, Refusal, RefusalKind, Role, Symbol, SymbolKind, Workspace, touches};

/// The calls between the function asked about and one other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Calls {
    pub other: Symbol,
    pub sites: Vec<Location>,
}

/// Whatever has code of its own: a function, a method, a test or a global with its initialiser.
pub(crate) struct Routine<'a> {
    pub symbol: Symbol,
    pub effects: &'a [Ident<'a>],
}

impl Workspace<'_> {
    /// Sorted by the caller's place.
    pub fn incoming_calls(&self, cursor: Cursor) -> Result<Vec<Calls>, Refusal> {
        let (_, definition) = self.definition_at(cursor)?;
        let found = self.search_for(cursor, &definition, |file| {
            let sites = file
                .names()
                .iter()
                .filter(|it| matches!(it.site, Site::Callee));
            let sites = sites.filter(|it| file.means(it, &definition));
            Vec::from_iter(sites.filter_map(|it| {
                Some((
                    file.routine_at(it.span.start)?.symbol,
                    file.location(it.span),
                ))
            }))
        })?;
        let mut sites = Vec::from_iter(found.into_iter().flatten());
        sites
            .sort_by(|left, right| (&left.0.location, &left.1).cmp(&(&right.0.location, &right.1)));
        let of_one_caller = sites.chunk_by(|left, right| left.0.location == right.0.location);
        Ok(Vec::from_iter(of_one_caller.map(|sites| Calls {
            other: sites[0].0.clone(),
            sites: sites.iter().map(|it| it.1.clone()).collect(),
        })))
    }

    /// In the order of their first calls. What is built in has no place, and is left out.
    pub fn outgoing_calls(&self, cursor: Cursor) -> Result<Vec<Calls>, Refusal> {
        let (node, symbol) = self.routine_of(cursor)?;
        let Some(node) = node else {
            return Ok(Vec::new());
        };
        self.with_file(node, Focus::Span(symbol.extent), |file| {
            let mut calls: Vec<Calls> = Vec::new();
            let mut indexes: FxHashMap<Definition, Option<usize>> = FxHashMap::default();
            for name in file.callees(&symbol) {
                let Some(definition) = file.definition(name.meaning) else {
                    continue;
                };
                let index = indexes.entry(definition).or_insert_with(|| {
                    let other = file.symbols(name.meaning).into_iter().find(is_routine)?;
                    let sites = Vec::new();
                    calls.push(Calls { other, sites });
                    Some(calls.len() - 1)
                });
                if let Some(index) = *index {
                    calls[index].sites.push(file.location(name.span));
                }
            }
            calls
        })
    }

    /// The routine that the cursor is at a name of, with its module unless that is the runtime's.
    pub(crate) fn routine_of(&self, cursor: Cursor) -> Result<(Option<NodeId>, Symbol), Refusal> {
        self.at(cursor, |file, offset| {
            let name = file.known_name_at(offset)?;
            let Some(symbol) = file.symbols(name.meaning).into_iter().find(is_routine) else {
                let message = format!(
                    "`{}` is no function, method or test with a source",
                    name.text
                );
                return Err(Refusal::new(RefusalKind::NoSymbol, message));
            };
            Ok((file.module_of(name.meaning), symbol))
        })
    }
}

impl<'a> File<'a> {
    pub fn module_of(&self, meaning: Meaning<'a>) -> Option<NodeId> {
        let home = match meaning {
            Meaning::Local(_) => return Some(self.node),
            Meaning::Declaration(declared) => declared.home,
            _ => meaning.member()?.owner.home,
        };
        match home {
            sfnd_semantics::Home::Module(module) => Some(NodeId(module.0)),
            _ => None,
        }
    }

    /// The innermost one around an offset. A lambda is part of the routine that holds it.
    pub fn routine_at(&self, offset: u32) -> Option<Routine<'a>> {
        let body = self.semantics.body_at(offset)?;
        let nested = body
            .locals()
            .filter_map(|id| match self.semantics[id].kind {
                LocalKind::Function(it, _) if touches(it.span, offset) => Some((id, it)),
                _ => None,
            });
        if let Some((id, function)) = nested.max_by_key(|it| it.1.span.start) {
            return Some(Routine {
                symbol: self.local_symbol(&self.semantics[id]),
                effects: function.effects.names,
            });
        }
        let mut parts = Part::all(body.item).into_iter();
        let part = parts.rfind(|it| touches(it.node().span(), offset))?;
        Some(Routine {
            symbol: part.symbol(self.path())?,
            effects: part.effects(),
        })
    }

    /// The names that a routine of this file calls or is decorated with, without those of functions nested in it.
    pub fn callees(&self, routine: &Symbol) -> impl Iterator<Item = &Name<'a>> {
        let extent = routine.extent;
        let nested = self
            .semantics
            .locals()
            .filter_map(|(_, local)| match local.kind {
                LocalKind::Function(it, _) if it.span != extent && extent.covers(it.span) => {
                    Some(it.span)
                }
                _ => None,
            });
        let nested = Vec::from_iter(nested);
        let is_decorator = |name: &Name| {
            name.role == Role::Read && self.text[..name.span.start as usize].ends_with('@')
        };
        self.names_in(extent).iter().filter(move |name| {
            (matches!(name.site, Site::Callee) || is_decorator(name))
                && !nested.iter().any(|it| it.covers(name.span))
        })
    }
}

fn is_routine(symbol: &Symbol) -> bool {
    use SymbolKind::*;
    matches!(symbol.kind, Function | Method | Test | Global)
}
