//! Top-level items and their parts.

use serde::{Deserialize, Serialize};

use super::{Annotation, Block, Expr, Ident};
use crate::Span;

#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    pub kind: ItemKind<'a>,
    pub decorators: &'a [Decorator<'a>],
    /// Written with a leading `export`.
    pub exported: bool,
    /// A syntax error outside its bodies may have cost it a parameter, a member or a type.
    pub is_incomplete: bool,
    pub flaw: Flaw,
    pub span: Span,
}

/// Where an item has text that is not in the grammar, however harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    None,
    InBody,
    OutsideBodies,
}

#[derive(Clone, Copy, Debug)]
pub enum ItemKind<'a> {
    /// `import { .. } from "x";` or `export { .. } from "x";`
    Import(&'a Import<'a>),
    /// `export { a, b as c };`
    Export(&'a [ImportedName<'a>]),
    Function(&'a Function<'a>),
    /// Its body is empty.
    ExternFunction(&'a Function<'a>),
    /// `extern var name: T [= value];`
    ExternVariable(&'a Let<'a>),
    Struct(&'a Struct<'a>),
    Enum(&'a Enum<'a>),
    Interface(&'a Interface<'a>),
    Alias(&'a Alias<'a>),
    Global(&'a Let<'a>),
    /// A test or a lifecycle hook.
    Test(&'a Test<'a>),
    /// Text that is no declaration.
    Error,
}

#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    /// The name is without its quotes, the span with them.
    pub specifier: Ident<'a>,
    pub reexport: bool,
    pub names: &'a [ImportedName<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct ImportedName<'a> {
    pub name: Ident<'a>,
    pub alias: Option<Ident<'a>>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Decorator<'a> {
    pub name: Ident<'a>,
    pub arguments: &'a [DecoratorArgument<'a>],
    /// From the `@`.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct DecoratorArgument<'a> {
    pub name: Option<Ident<'a>>,
    pub value: &'a Expr<'a>,
    pub span: Span,
}

/// A function, extern function, method, interface method or nested function.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub name: Ident<'a>,
    /// The same as its item's, at the top level.
    pub decorators: &'a [Decorator<'a>],
    pub is_async: bool,
    pub is_unsafe: bool,
    pub type_parameters: &'a [TypeParameter<'a>],
    pub parameters: &'a [Parameter<'a>],
    /// The first `...` among the parameters of an extern function.
    pub ellipsis: Option<Span>,
    pub return_type: Option<Annotation<'a>>,
    pub effects: Effects<'a>,
    /// Empty, with an empty span, when none is written.
    pub body: Block<'a>,
    /// From its first token after the decorators.
    pub span: Span,
}

/// `![io, net.http]`
#[derive(Clone, Copy, Debug, Default)]
pub struct Effects<'a> {
    pub names: &'a [Ident<'a>],
    /// From `!` to `]`. Without a list: empty, at the end of the token that one would follow.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct TypeParameter<'a> {
    pub name: Ident<'a>,
    /// `T: A + B` has two.
    pub bounds: &'a [Annotation<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub name: Ident<'a>,
    pub mutable: bool,
    pub annotation: Option<Annotation<'a>>,
    pub default: Option<&'a Expr<'a>>,
    /// From `mut` or the name.
    pub span: Span,
}

/// A local or global variable.
#[derive(Clone, Copy, Debug)]
pub struct Let<'a> {
    pub name: Ident<'a>,
    pub mutable: bool,
    pub thread_local: bool,
    pub annotation: Option<Annotation<'a>>,
    pub value: Option<&'a Expr<'a>>,
    /// Of all that follows `=`, enclosing parentheses included.
    pub value_span: Span,
    /// From `let`.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Struct<'a> {
    pub name: Ident<'a>,
    pub type_parameters: &'a [TypeParameter<'a>],
    pub implements: &'a [Annotation<'a>],
    pub fields: &'a [Field<'a>],
    pub methods: &'a [Function<'a>],
    /// From its keyword.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub name: Ident<'a>,
    pub mutable: bool,
    pub annotation: Annotation<'a>,
    /// Without its separator.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Enum<'a> {
    pub name: Ident<'a>,
    pub type_parameters: &'a [TypeParameter<'a>],
    pub variants: &'a [Variant<'a>],
    /// From its keyword.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Variant<'a> {
    pub name: Ident<'a>,
    pub fields: &'a [Field<'a>],
    /// Without its separator.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Interface<'a> {
    pub name: Ident<'a>,
    pub type_parameters: &'a [TypeParameter<'a>],
    pub methods: &'a [Function<'a>],
    /// Members written like data fields, which an interface may not have.
    pub fields: &'a [Ident<'a>],
    /// From its keyword.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Alias<'a> {
    pub name: Ident<'a>,
    pub type_parameters: &'a [TypeParameter<'a>],
    pub target: Annotation<'a>,
    /// From its keyword.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Test<'a> {
    /// A test's name without its quotes (escapes are left as written), or a hook's keyword.
    pub name: Ident<'a>,
    pub hook: Option<Hook>,
    pub effects: Effects<'a>,
    pub body: Block<'a>,
    /// From its keyword.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Hook {
    BeforeAll,
    BeforeEach,
    AfterEach,
    AfterAll,
}

impl<'a> ImportedName<'a> {
    /// The name that it goes by afterwards.
    pub fn local(&self) -> Ident<'a> {
        self.alias.unwrap_or(self.name)
    }
}

impl Decorator<'_> {
    /// `@repr(C, size = 8)`, whose arguments are words of the language and name nothing.
    pub fn is_repr(&self) -> bool {
        self.name.name == "repr"
    }
}

impl Hook {
    pub const ALL: [Hook; 4] = [
        Hook::BeforeAll,
        Hook::BeforeEach,
        Hook::AfterEach,
        Hook::AfterAll,
    ];

    pub fn keyword(self) -> &'static str {
        match self {
            Hook::BeforeAll => "before_all",
            Hook::BeforeEach => "before_each",
            Hook::AfterEach => "after_each",
            Hook::AfterAll => "after_all",
        }
    }
}

impl<'a> Item<'a> {
    /// All but the `@repr` of a type.
    pub fn decorators_with_code(&self) -> impl Iterator<Item = &'a Decorator<'a>> + use<'a> {
        let is_type = matches!(self.kind, ItemKind::Struct(_) | ItemKind::Enum(_));
        self.decorators
            .iter()
            .filter(move |it| !(is_type && it.is_repr()))
    }

    /// Of a function, a test or each method.
    pub fn bodies(&self) -> impl Iterator<Item = &'a Block<'a>> + use<'a> {
        let (functions, test) = match self.kind {
            ItemKind::Function(it) => (std::slice::from_ref(it), None),
            ItemKind::Struct(it) => (it.methods, None),
            ItemKind::Test(it) => (&[][..], Some(&it.body)),
            _ => (&[][..], None),
        };
        functions.iter().map(|it| &it.body).chain(test)
    }

    /// The name that the item declares; imports and export lists have none, and it may be missing.
    pub fn name(&self) -> Option<Ident<'a>> {
        let name = match self.kind {
            ItemKind::Import(_) | ItemKind::Export(_) | ItemKind::Error => None,
            ItemKind::Function(function) | ItemKind::ExternFunction(function) => {
                Some(function.name)
            }
            ItemKind::Global(variable) | ItemKind::ExternVariable(variable) => Some(variable.name),
            ItemKind::Struct(it) => Some(it.name),
            ItemKind::Enum(it) => Some(it.name),
            ItemKind::Interface(it) => Some(it.name),
            ItemKind::Alias(it) => Some(it.name),
            ItemKind::Test(it) => Some(it.name),
        };
        name.filter(|name| !name.is_missing())
    }
}
