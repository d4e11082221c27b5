//! What a name means, in a form that is equal in every file and project that uses it.

use sfnd_resolve::{AbsolutePath, NodeId, path};
use sfnd_semantics::{Declared, Home, Local, LocalKind, Member, MemberKind};
use sfnd_syntax::ast::Module;
use sfnd_syntax::{Arena, Name, Span};

use crate::file::File;
use crate::names::Meaning;
use crate::outline::{Part, declarations};
use crate::{Location, Symbol, SymbolKind, Workspace};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Definition {
    Module(AbsolutePath),
    Declaration(Owner),
    Member(Owner, MemberName),
    /// By the span of its name. A test is one too, since nothing else can name it.
    Local(Location),
}

/// A top-level declaration. One file can be several nodes of a graph, so it goes by its path.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Owner {
    /// `None` for what is built in.
    pub path: Option<AbsolutePath>,
    pub name: Name,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct MemberName {
    pub name: Name,
    pub kind: SymbolKind,
    /// For a field of an enum, its variant. With none, it is the field of that name in each.
    pub variant: Option<u32>,
}

impl Definition {
    pub fn path(&self) -> Option<&AbsolutePath> {
        match self {
            Self::Module(path) | Self::Local(Location { path, .. }) => Some(path),
            Self::Declaration(owner) | Self::Member(owner, _) => owner.path.as_ref(),
        }
    }

    /// Whether the two have a declaration in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Member(owner, one), Self::Member(other_owner, other)) => {
                (owner, &one.name, one.kind) == (other_owner, &other.name, other.kind)
                    && one.variant.zip(other.variant).is_none_or(|it| it.0 == it.1)
            }
            _ => self == other,
        }
    }

    pub fn in_any_variant(mut self) -> Self {
        if let Self::Member(_, member) = &mut self {
            member.variant = None;
        }
        self
    }

    /// Where it is declared, in the tree of its own file.
    pub fn parts<'a>(&self, module: Module<'a>) -> Vec<Part<'a>> {
        let (Self::Declaration(owner) | Self::Member(owner, _)) = self else {
            return Vec::new();
        };
        let is_named = |part: &Part, name: &Name| part.name().is_some_and(|it| it.name == name);
        let mut items = module.items.iter().map(Part::Item);
        let item = items.find(|it| is_named(it, &owner.name) && it.kind() != SymbolKind::Test);
        let (Some(Part::Item(item)), Self::Member(_, member)) = (item, self) else {
            return Vec::from_iter(item);
        };
        let is_in_variant = |part: &Part| match (part, member.variant) {
            (Part::Field(_, Some((index, _)), _), Some(wanted)) => *index == wanted,
            _ => true,
        };
        let members = Part::all(item).into_iter();
        Vec::from_iter(members.filter(|it| {
            it.kind() == member.kind && is_named(it, &member.name) && is_in_variant(it)
        }))
    }
}

impl<'a> File<'a> {
    pub fn definition(&self, meaning: Meaning<'a>) -> Option<Definition> {
        Some(match meaning {
            Meaning::Local(id) => Definition::Local(self.location(self.semantics[id].name.span)),
            Meaning::Declaration(declared) if declared.declaration.is_nameable() => {
                Definition::Declaration(self.owner(declared))
            }
            Meaning::Declaration(test) => {
                let is_it = |it: Declared| std::ptr::eq(it.declaration, test.declaration);
                let body = self.semantics.bodies().iter().find(|it| is_it(it.owner))?;
                Definition::Local(self.location(body.item.name()?.span))
            }
            Meaning::Member(member) => self.member_definition(member),
            Meaning::SharedField(member) => self.member_definition(member).in_any_variant(),
            Meaning::Module(node) => Definition::Module(self.workspace.graph[node].path.clone()),
            _ => return None,
        })
    }

    pub fn owner(&self, declared: Declared<'a>) -> Owner {
        let path = match declared.home {
            Home::Module(module) => Some(&self.workspace.graph[NodeId(module.0)].path),
            Home::Runtime => (self.workspace.prelude(self.node))
                .and_then(|prelude| Some(prelude.get(declared.name())?.0)),
            Home::Builtin => None,
        };
        Owner {
            path: path.cloned(),
            name: declared.declaration.name.clone(),
        }
    }

    fn member_definition(&self, member: &Member<'a>) -> Definition {
        let name = MemberName {
            name: member.name().into(),
            kind: SymbolKind::of_member(member),
            variant: match member.kind {
                MemberKind::Field { variant, .. } => variant,
                _ => None,
            },
        };
        Definition::Member(self.owner(member.owner), name)
    }

    /// Each declaration of what a name of this file means.
    pub fn symbols(&self, meaning: Meaning<'a>) -> Vec<Symbol> {
        match (meaning, self.definition(meaning)) {
            (Meaning::Local(id), _) => vec![self.local_symbol(&self.semantics[id])],
            (_, Some(Definition::Local(test))) => {
                let body = self.semantics.body_at(test.span.start);
                Vec::from_iter(body.and_then(|it| Part::Item(it.item).symbol(self.path())))
            }
            (_, Some(definition)) if definition.path() == Some(self.path()) => {
                symbols_in(&definition, self.path(), self.parsed.module)
            }
            (_, Some(definition)) => self.workspace.symbols(&definition),
            (_, None) => Vec::new(),
        }
    }

    pub fn local_symbol(&self, local: &Local<'a>) -> Symbol {
        let name = local.name.name;
        let typed = |prefix: &str| match local.ty.is_unknown() {
            true => format!("{prefix}{name}"),
            false => format!("{prefix}{name}: {}", local.ty),
        };
        let (signature, extent) = match local.kind {
            LocalKind::Let(it) => (typed(if it.mutable { "let mut " } else { "let " }), it.span),
            LocalKind::Parameter(it) => (typed(if it.mutable { "mut " } else { "" }), it.span),
            LocalKind::Function(it, declared) => (declared.declaration.signature(), it.span),
            LocalKind::TypeParameter => match local.ty {
                sfnd_semantics::Ty::Parameter(it) => (it.declaration.to_string(), local.name.span),
                _ => (name.to_owned(), local.name.span),
            },
            _ => (typed(""), local.name.span),
        };
        Symbol {
            name: name.to_owned(),
            kind: SymbolKind::of_local(local),
            container: None,
            signature,
            location: self.location(local.name.span),
            extent: extent.to(local.name.span),
        }
    }
}

impl Workspace<'_> {
    /// Each declaration of something that is no local.
    pub(crate) fn symbols(&self, definition: &Definition) -> Vec<Symbol> {
        let Some(path) = definition.path() else {
            return Vec::new();
        };
        if let Definition::Module(_) = definition {
            return vec![module_symbol(path)];
        }
        let (text, arena) = (self.host.text(path).unwrap_or_default(), Arena::new());
        symbols_in(definition, path, declarations(&arena, &text).module)
    }
}

fn symbols_in(definition: &Definition, path: &AbsolutePath, module: Module) -> Vec<Symbol> {
    match definition {
        Definition::Module(_) => vec![module_symbol(path)],
        _ => Vec::from_iter(
            definition
                .parts(module)
                .iter()
                .filter_map(|it| it.symbol(path)),
        ),
    }
}

fn module_symbol(path: &AbsolutePath) -> Symbol {
    let name = path::file_name(path).to_owned();
    Symbol {
        signature: name.clone(),
        name,
        kind: SymbolKind::Module,
        container: None,
        location: Location {
            path: path.clone(),
            span: Span::default(),
        },
        extent: Span::default(),
    }
}
