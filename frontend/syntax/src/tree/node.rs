//! Any node of the typed tree.

use crate::ast::*;
use crate::{Span, Type};

#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    /// It spans the whole text.
    Module(&'a [Item<'a>], Span),
    Item(&'a Item<'a>),
    Decorator(&'a Decorator<'a>),
    DecoratorArgument(&'a DecoratorArgument<'a>),
    Import(&'a Import<'a>),
    ImportedName(&'a ImportedName<'a>),
    /// At the top level or in a block. Its decorators are children of its item.
    Function(&'a Function<'a>),
    /// Of a struct or an interface, with its decorators.
    Method(&'a Function<'a>),
    TypeParameter(&'a TypeParameter<'a>),
    Parameter(&'a Parameter<'a>),
    Effects(&'a Effects<'a>),
    Let(&'a Let<'a>),
    Struct(&'a Struct<'a>),
    Field(&'a Field<'a>),
    Enum(&'a Enum<'a>),
    Variant(&'a Variant<'a>),
    Interface(&'a Interface<'a>),
    Alias(&'a Alias<'a>),
    Test(&'a Test<'a>),
    Annotation(&'a Annotation<'a>),
    Block(&'a Block<'a>),
    Stmt(&'a Stmt<'a>),
    Branch(&'a Branch<'a>),
    Catch(&'a Catch<'a>),
    Arm(&'a Arm<'a>),
    Pattern(&'a Pattern<'a>),
    FieldPattern(&'a FieldPattern<'a>),
    Expr(&'a Expr<'a>),
    FieldValue(&'a FieldValue<'a>),
    Lambda(&'a Lambda<'a>),
    /// A name that is no expression by itself, or an import's specifier. Its parent says what it names.
    Name(Ident<'a>),
    /// Tokens that are no part of the node around them.
    Skipped(Span),
}

impl Node<'_> {
    /// From its first token to its last, decorators included. Empty if the node is missing.
    pub fn span(&self) -> Span {
        let decorated = |decorators: &[Decorator<'_>], span: Span| {
            decorators.first().map_or(span, |first| first.span.to(span))
        };
        match *self {
            Node::Module(_, span) | Node::Skipped(span) => span,
            Node::Name(it) => it.span,
            Node::Item(it) => it.span,
            Node::Decorator(it) => it.span,
            Node::DecoratorArgument(it) => it.span,
            Node::Import(it) => it.span,
            Node::ImportedName(it) => it.span,
            Node::Function(it) => it.span,
            Node::Method(it) => decorated(it.decorators, it.span),
            Node::TypeParameter(it) => it.span,
            Node::Parameter(it) => it.span,
            Node::Effects(it) => it.span,
            Node::Let(it) => it.span,
            Node::Struct(it) => it.span,
            Node::Field(it) => it.span,
            Node::Enum(it) => it.span,
            Node::Variant(it) => it.span,
            Node::Interface(it) => it.span,
            Node::Alias(it) => it.span,
            Node::Test(it) => it.span,
            Node::Annotation(it) => it.span,
            Node::Block(it) => it.span,
            Node::Stmt(it) => decorated(it.decorators, it.span),
            Node::Branch(it) => it.span,
            Node::Catch(it) => it.span,
            Node::Arm(it) => it.span,
            Node::Pattern(it) => it.span,
            Node::FieldPattern(it) => it.span,
            Node::Expr(it) => it.span,
            Node::FieldValue(it) => it.span,
            Node::Lambda(it) => it.span,
        }
    }

    /// The name of the variant, as in `Parameter`.
    pub fn kind_name(&self) -> &'static str {
        match self {
            Node::Module(..) => "Module",
            Node::Item(..) => "Item",
            Node::Decorator(..) => "Decorator",
            Node::DecoratorArgument(..) => "DecoratorArgument",
            Node::Import(..) => "Import",
            Node::ImportedName(..) => "ImportedName",
            Node::Function(..) => "Function",
            Node::Method(..) => "Method",
            Node::TypeParameter(..) => "TypeParameter",
            Node::Parameter(..) => "Parameter",
            Node::Effects(..) => "Effects",
            Node::Let(..) => "Let",
            Node::Struct(..) => "Struct",
            Node::Field(..) => "Field",
            Node::Enum(..) => "Enum",
            Node::Variant(..) => "Variant",
            Node::Interface(..) => "Interface",
            Node::Alias(..) => "Alias",
            Node::Test(..) => "Test",
            Node::Annotation(..) => "Annotation",
            Node::Block(..) => "Block",
            Node::Stmt(..) => "Stmt",
            Node::Branch(..) => "Branch",
            Node::Catch(..) => "Catch",
            Node::Arm(..) => "Arm",
            Node::Pattern(..) => "Pattern",
            Node::FieldPattern(..) => "FieldPattern",
            Node::Expr(..) => "Expr",
            Node::FieldValue(..) => "FieldValue",
            Node::Lambda(..) => "Lambda",
            Node::Name(..) => "Name",
            Node::Skipped(..) => "Skipped",
        }
    }

    /// Whether it stands for text that could not be read, or for something that is missing.
    pub fn is_error(&self) -> bool {
        match *self {
            Node::Skipped(_) => true,
            Node::Name(it) => it.is_missing(),
            Node::Item(it) => matches!(it.kind, ItemKind::Error),
            Node::Stmt(it) => matches!(it.kind, StmtKind::Error),
            Node::Expr(it) => matches!(it.kind, ExprKind::Error),
            Node::Pattern(it) => matches!(it.kind, PatternKind::Error { .. }),
            Node::Annotation(it) => matches!(it.ty, Type::Malformed(_)),
            _ => false,
        }
    }
}
