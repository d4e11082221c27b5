//! Declarations found by their names.

use rustc_hash::FxHashMap;
use sfnd_resolve::{EntryId, NodeId};
use sfnd_semantics::Ty;
use sfnd_syntax::{Arena, Declaration, DeclarationKind, Name};

use crate::definition::{Definition, MemberName, Owner};
use crate::file::Focus;
use crate::names::Meaning;
use crate::{Location, Refusal, RefusalKind, Symbol, SymbolKind, Workspace, fuzzy, outline};

const MOST_SYMBOLS: usize = 256;

impl Workspace<'_> {
    /// The declarations and members whose names match best. Those of the user's own files come first.
    pub fn workspace_symbols(&self, pattern: &str) -> Vec<Symbol> {
        let mut matched = Vec::new();
        for (node, interface) in self.interfaces() {
            let path = &self.graph[node].path;
            let is_foreign = !self.host.is_editable(path);
            for declaration in interface.declarations.iter().filter(|it| it.is_nameable()) {
                let members = members(declaration).map(|it| (it.0, Some((it.1, it.2))));
                for (name, member) in members.chain([(&declaration.name, None)]) {
                    if let Some(quality) = fuzzy::matches(pattern, name) {
                        let rank = (
                            quality,
                            is_foreign,
                            member.is_some(),
                            name.len(),
                            name,
                            path,
                        );
                        matched.push((rank, node, declaration, member));
                    }
                }
            }
        }
        matched.sort_by_key(|it| it.0);
        let best = matched.into_iter().take(MOST_SYMBOLS);
        let definitions = best.map(|(rank, node, declaration, member)| {
            let owner = self.owner(node, declaration);
            match member {
                Some((kind, variant)) => {
                    let name = rank.4.clone();
                    Definition::Member(
                        owner,
                        MemberName {
                            name,
                            kind,
                            variant,
                        },
                    )
                }
                None => Definition::Declaration(owner),
            }
        });
        self.first_symbols(&definitions.collect::<Vec<_>>())
    }

    /// Where `name`, `Type.member` or `Enum.Variant.field` is written, as one file means it.
    pub fn find_in(&self, entry: EntryId, name: &str) -> Result<Location, Refusal> {
        let (first, rest) = name.split_once('.').unwrap_or((name, ""));
        let words = [Name::new(first)];
        let node = self.graph[entry].node;
        let found = self.with_file(node, Focus::Words(&words), |file| {
            let names = file.names().iter().filter(|it| it.text == first);
            let mut names = names.filter(|it| matches!(it.meaning, Meaning::Declaration(_)));
            let name = (names.clone().find(|it| it.binds_top_level())).or_else(|| names.next())?;
            match file.type_of(name) {
                _ if rest.is_empty() => Some(file.location(name.span)),
                ty => {
                    let owner = match ty {
                        Ty::Static(declared) => *declared,
                        _ => ty.declared()?,
                    };
                    let member = member_named(owner.declaration, rest)?;
                    let symbols = self.symbols(&Definition::Member(file.owner(owner), member));
                    Some(symbols.into_iter().next()?.location)
                }
            }
        })?;
        found.ok_or_else(|| {
            let message = format!(
                "{} neither declares nor imports `{name}`",
                self.graph[node].path
            );
            Refusal::new(RefusalKind::NoSymbol, message)
        })
    }

    /// The one declaration of such a name. The user's own files hide dependencies, and those the runtime.
    pub fn find(&self, name: &str) -> Result<Location, Refusal> {
        let (first, rest) = name.split_once('.').unwrap_or((name, ""));
        let definition = |owner: Owner, declaration: &Declaration| match rest {
            "" => Some(Definition::Declaration(owner)),
            _ => Some(Definition::Member(owner, member_named(declaration, rest)?)),
        };
        let declared = self.modules().iter().filter_map(|&node| {
            let declaration = self.graph[node].source.as_ref().ok()?.declaration(first)?;
            definition(self.owner(node, declaration), declaration)
        });
        let is_own = |it: &Definition| it.path().is_some_and(|it| self.host.is_editable(it));
        let (own, others): (Vec<_>, Vec<_>) = declared.partition(is_own);
        let of_runtime = self.modules().first().and_then(|node| {
            let (path, declaration) = self.prelude(*node)?.get(first)?;
            let (path, name) = (Some(path.clone()), first.into());
            definition(Owner { path, name }, declaration)
        });
        let found = [own, others, Vec::from_iter(of_runtime)]
            .into_iter()
            .find(|it| !it.is_empty());
        let symbols = self.first_symbols(&found.unwrap_or_default());
        let mut places = Vec::from_iter(symbols.into_iter().map(|it| it.location));
        places.sort();
        match places.len() {
            0 => Err(self.no_such_name(name, first)),
            1 => Ok(places.remove(0)),
            count => {
                let message = format!("`{name}` is declared in {count} files");
                Err(Refusal::new(RefusalKind::Ambiguous, message).at(places))
            }
        }
    }

    fn no_such_name(&self, name: &str, first: &str) -> Refusal {
        let declarations = || self.interfaces().flat_map(|it| &it.1.declarations);
        let owner = declarations().find(|it| members(it).any(|it| it.0 == name));
        let names = declarations()
            .filter(|it| it.is_nameable())
            .map(|it| it.name.as_str());
        let similar = (owner.map(|it| format!("{}.{name}", it.name)))
            .or_else(|| Some(name.replacen(first, sfnd_syntax::closest(first, names)?, 1)))
            .filter(|it| it != name);
        let hint = similar.map(|it| format!("; did you mean `{it}`?"));
        let message = format!("nothing declares `{name}`{}", hint.unwrap_or_default());
        Refusal::new(RefusalKind::NoSymbol, message)
    }

    fn owner(&self, node: NodeId, declaration: &Declaration) -> Owner {
        Owner {
            path: Some(self.graph[node].path.clone()),
            name: declaration.name.clone(),
        }
    }

    /// The first declaration of each, in their order. Each file is parsed once.
    fn first_symbols(&self, definitions: &[Definition]) -> Vec<Symbol> {
        let mut by_path: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, definition) in definitions.iter().enumerate() {
            if let Some(path) = definition.path() {
                by_path.entry(path).or_default().push(index);
            }
        }
        let mut symbols = vec![None; definitions.len()];
        for (path, indexes) in by_path {
            let (text, arena) = (self.host.text(path).unwrap_or_default(), Arena::new());
            let module = outline::declarations(&arena, &text).module;
            for index in indexes {
                symbols[index] = definitions[index]
                    .parts(module)
                    .first()
                    .and_then(|it| it.symbol(path));
            }
        }
        symbols.into_iter().flatten().collect()
    }
}

/// The name and the kind of each, with the variant that a field is in.
fn members(owner: &Declaration) -> impl Iterator<Item = (&Name, SymbolKind, Option<u32>)> {
    let (fields, variants) = match &owner.kind {
        DeclarationKind::Struct { fields, .. } => (&fields[..], &[][..]),
        DeclarationKind::Enum { variants, .. } => (&[][..], &variants[..]),
        _ => Default::default(),
    };
    let of_variants = variants.iter().zip(0..).flat_map(|(variant, index)| {
        let fields = variant.fields.iter();
        let fields = fields.map(move |it| (&it.name, SymbolKind::Field, Some(index)));
        [(&variant.name, SymbolKind::Variant, None)]
            .into_iter()
            .chain(fields)
    });
    (fields.iter().map(|it| (&it.name, SymbolKind::Field, None)))
        .chain(of_variants)
        .chain((owner.methods().iter()).map(|it| (&it.name, SymbolKind::Method, None)))
}

/// `member`, or `Variant.field`.
fn member_named(owner: &Declaration, name: &str) -> Option<MemberName> {
    let (within, name) = match name.split_once('.') {
        Some((variant, field)) => {
            let mut variants = members(owner).filter(|it| it.1 == SymbolKind::Variant);
            (Some(variants.position(|it| it.0 == variant)? as u32), field)
        }
        None => (None, name),
    };
    let (name, kind, variant) =
        members(owner).find(|it| it.0 == name && within.is_none_or(|index| it.2 == Some(index)))?;
    let name = name.clone();
    Some(MemberName {
        name,
        kind,
        variant,
    })
}
