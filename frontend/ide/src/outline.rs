//! The declarations of a file and their members, from its syntax alone.

use sfnd_resolve::AbsolutePath;
use sfnd_semantics::{Local, LocalKind, Member, MemberKind};
use sfnd_syntax::ast::{self, Ident, Item, ItemKind};
use sfnd_syntax::{
    Arena, Declaration, DeclarationKind, Field, Method, Node, Parsed, Span, Variant,
};

use crate::Location;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    /// The type, or the variant, that it is a member of.
    pub container: Option<String>,
    pub signature: String,
    /// Of its name.
    pub location: Location,
    pub extent: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Module,
    Namespace,
    Function,
    Method,
    Struct,
    Enum,
    Interface,
    TypeAlias,
    TypeParameter,
    Field,
    Variant,
    Global,
    Variable,
    Parameter,
    Test,
    Effect,
    Keyword,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutlineEntry {
    pub symbol: Symbol,
    /// The index of the earlier entry that it is a member of.
    pub parent: Option<u32>,
}

/// In source order.
pub fn outline(path: &AbsolutePath, text: &str) -> Vec<OutlineEntry> {
    let arena = Arena::new();
    let mut entries: Vec<OutlineEntry> = Vec::new();
    for item in declarations(&arena, text).module.items {
        let (top, mut variant) = (entries.len() as u32, None);
        for part in Part::all(item) {
            let parent = match part {
                Part::Item(_) => None,
                Part::Field(_, Some(_), _) => variant.or(Some(top)),
                _ => Some(top),
            };
            if let Some(symbol) = part.symbol(path) {
                if let Part::Variant(..) = part {
                    variant = Some(entries.len() as u32);
                }
                entries.push(OutlineEntry { symbol, parent });
            }
        }
    }
    entries
}

/// Without the hooks.
pub fn tests(path: &AbsolutePath, text: &str) -> Vec<Symbol> {
    let arena = Arena::new();
    let items = declarations(&arena, text).module.items.iter();
    let tests = items.filter(|it| matches!(it.kind, ItemKind::Test(test) if test.hook.is_none()));
    tests.filter_map(|it| Part::Item(it).symbol(path)).collect()
}

/// The tree of a text whose bodies do not matter.
pub(crate) fn declarations<'a>(arena: &'a Arena, text: &'a str) -> Parsed<'a> {
    sfnd_syntax::parse_bodies(arena, text, &|_| false)
}

/// A top-level declaration, or a member with the item that holds it.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Item(&'a Item<'a>),
    Field(
        &'a Item<'a>,
        Option<(u32, &'a ast::Variant<'a>)>,
        &'a ast::Field<'a>,
    ),
    Method(&'a Item<'a>, &'a ast::Function<'a>),
    Variant(&'a Item<'a>, &'a ast::Variant<'a>),
}

impl<'a> Part<'a> {
    /// The item and its members, in source order. None for an item without a name.
    pub fn all(item: &'a Item<'a>) -> Vec<Self> {
        if item.name().is_none() {
            return Vec::new();
        }
        let mut parts = vec![Self::Item(item)];
        let method = |it| Self::Method(item, it);
        match item.kind {
            ItemKind::Struct(it) => {
                parts.extend(it.fields.iter().map(|it| Self::Field(item, None, it)));
                parts.extend(it.methods.iter().map(method));
                parts.sort_by_key(|it| it.node().span().start);
            }
            ItemKind::Interface(it) => parts.extend(it.methods.iter().map(method)),
            ItemKind::Enum(it) => {
                for (index, variant) in (0..).zip(it.variants) {
                    parts.push(Self::Variant(item, variant));
                    let field = |it| Self::Field(item, Some((index, variant)), it);
                    parts.extend(variant.fields.iter().map(field));
                }
            }
            _ => {}
        }
        parts
    }

    pub fn name(self) -> Option<Ident<'a>> {
        let name = match self {
            Self::Item(it) => it.name()?,
            Self::Field(.., it) => it.name,
            Self::Method(_, it) => it.name,
            Self::Variant(_, it) => it.name,
        };
        Some(name).filter(|it| !it.is_missing())
    }

    pub fn node(self) -> Node<'a> {
        match self {
            Self::Item(it) => Node::Item(it),
            Self::Field(.., it) => Node::Field(it),
            Self::Method(_, it) => Node::Method(it),
            Self::Variant(_, it) => Node::Variant(it),
        }
    }

    pub fn kind(self) -> SymbolKind {
        match self {
            Self::Item(item) => match item.kind {
                ItemKind::Function(_) | ItemKind::ExternFunction(_) => SymbolKind::Function,
                ItemKind::Global(_) | ItemKind::ExternVariable(_) => SymbolKind::Global,
                ItemKind::Struct(_) => SymbolKind::Struct,
                ItemKind::Enum(_) => SymbolKind::Enum,
                ItemKind::Interface(_) => SymbolKind::Interface,
                ItemKind::Alias(_) => SymbolKind::TypeAlias,
                ItemKind::Test(_) => SymbolKind::Test,
                ItemKind::Import(_) | ItemKind::Export(_) | ItemKind::Error => SymbolKind::Module,
            },
            Self::Field(..) => SymbolKind::Field,
            Self::Method(..) => SymbolKind::Method,
            Self::Variant(..) => SymbolKind::Variant,
        }
    }

    pub fn effects(self) -> &'a [Ident<'a>] {
        match self {
            Self::Method(_, it) => it.effects.names,
            Self::Item(item) => match item.kind {
                ItemKind::Function(it) | ItemKind::ExternFunction(it) => it.effects.names,
                ItemKind::Test(it) => it.effects.names,
                _ => &[],
            },
            _ => &[],
        }
    }

    pub fn symbol(self, path: &AbsolutePath) -> Option<Symbol> {
        let name = self.name()?;
        let owner = |item: &Item| item.name().map(|it| it.name.to_owned());
        let (container, signature) = match self {
            Self::Item(it) => (None, it.declaration()?.signature()),
            Self::Field(item, None, it) => (owner(item), Field::from(it).to_string()),
            Self::Field(item, Some((_, variant)), it) => (
                owner(item).map(|it| format!("{it}.{}", variant.name.name)),
                Field::from(it).to_string(),
            ),
            Self::Method(item, it) => (owner(item), Method::from(it).to_string()),
            Self::Variant(item, it) => (owner(item), Variant::from(it).to_string()),
        };
        Some(Symbol {
            name: name.name.to_owned(),
            kind: self.kind(),
            container,
            signature,
            location: Location {
                path: path.clone(),
                span: name.span,
            },
            extent: self.node().span().to(name.span),
        })
    }
}

impl SymbolKind {
    pub(crate) fn of_declaration(declaration: &Declaration) -> Self {
        let is_namespace = sfnd_semantics::builtins::namespace(&declaration.name)
            .is_some_and(|it| std::ptr::eq(it, declaration));
        match declaration.kind {
            _ if is_namespace => Self::Namespace,
            DeclarationKind::Function(_) | DeclarationKind::ExternFunction(_) => Self::Function,
            DeclarationKind::Global(_) | DeclarationKind::ExternVariable(_) => Self::Global,
            DeclarationKind::Struct { .. } => Self::Struct,
            DeclarationKind::Enum { .. } => Self::Enum,
            DeclarationKind::Interface { .. } => Self::Interface,
            DeclarationKind::Alias { .. } => Self::TypeAlias,
            DeclarationKind::Test { .. } | DeclarationKind::Hook { .. } => Self::Test,
        }
    }

    pub(crate) fn of_member(member: &Member) -> Self {
        match member.kind {
            MemberKind::Field { .. } => Self::Field,
            MemberKind::Method(_) => Self::Method,
            MemberKind::Variant { .. } => Self::Variant,
        }
    }

    pub(crate) fn of_local(local: &Local) -> Self {
        match local.kind {
            LocalKind::Parameter(_) => Self::Parameter,
            LocalKind::Function(..) => Self::Function,
            LocalKind::TypeParameter => Self::TypeParameter,
            _ => Self::Variable,
        }
    }

    pub(crate) fn is_type(self) -> bool {
        use SymbolKind::*;
        matches!(self, Struct | Enum | Interface | TypeAlias | TypeParameter)
    }
}
