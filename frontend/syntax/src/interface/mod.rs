//! What other modules can see of a module.
//!
//! An [`Interface`] holds no positions, comments or bodies, so that editing those leaves it equal.
//! The exceptions are a [`Change`] and [`FieldReads`], which an edit to a body seldom alters.

mod display;
mod from_ast;
mod size;
mod uses;

use serde::{Deserialize, Serialize};

use crate::ast::Hook;
use crate::{Name, Span, Type};

/// All that stays resident of one source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    pub interface: Interface,
    pub spans: OutlineSpans,
    /// A syntax error may have hidden an import or a declaration. [`parse`](crate::parse) tells which.
    pub is_damaged: bool,
}

/// Where the parts of an [`Interface`] are written, in the order of its lists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutlineSpans {
    pub imports: Vec<ImportSpans>,
    pub exports: Vec<Span>,
    /// The name of each declaration.
    pub declarations: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportSpans {
    /// Quotes included.
    pub specifier: Span,
    pub names: Vec<Span>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Interface {
    pub imports: Vec<Import>,
    /// From `export { a, b as c };`. See also [`Declaration::exported`].
    pub exports: Vec<ImportedName>,
    pub declarations: Vec<Declaration>,
    /// See [`Module::doubtful_words`](crate::ast::Module::doubtful_words).
    pub doubtful_words: Box<[Name]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Import {
    pub specifier: Name,
    /// `export { .. } from`
    pub reexport: bool,
    pub names: Vec<ImportedName>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImportedName {
    pub name: Name,
    pub alias: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Declaration {
    pub name: Name,
    pub kind: DeclarationKind,
    pub decorators: Box<[Name]>,
    /// Written with a leading `export`.
    pub exported: bool,
    /// A syntax error outside its bodies may have cost it a parameter, a member or a type.
    pub is_incomplete: bool,
    /// Outside its bodies it has text that is not in the grammar, however harmless.
    pub is_flawed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DeclarationKind {
    Function(Signature),
    ExternFunction(Signature),
    ExternVariable(Variable),
    Struct {
        type_parameters: Box<[TypeParameter]>,
        implements: Box<[Type]>,
        fields: Box<[Field]>,
        methods: Box<[Method]>,
    },
    Enum {
        type_parameters: Box<[TypeParameter]>,
        variants: Box<[Variant]>,
    },
    Interface {
        type_parameters: Box<[TypeParameter]>,
        methods: Box<[Method]>,
    },
    Alias {
        type_parameters: Box<[TypeParameter]>,
        target: Type,
    },
    Global(Variable),
    Test {
        effects: Box<[Name]>,
    },
    Hook {
        hook: Hook,
        effects: Box<[Name]>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub is_async: bool,
    pub is_unsafe: bool,
    /// Its parameters end in `...`.
    pub is_variadic: bool,
    pub type_parameters: Box<[TypeParameter]>,
    pub parameters: Box<[Parameter]>,
    pub return_type: Option<Type>,
    pub effects: Box<[Name]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeParameter {
    pub name: Name,
    pub bounds: Box<[Type]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Name,
    pub ty: Option<Type>,
    pub has_default: bool,
    /// Only an [`Outline`] has it.
    pub change: Option<Change>,
}

/// What a function assigns to in a parameter, itself or through others of its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Change {
    /// Something reached through a field that is not known to be a struct, and may be a pointer.
    BehindField,
    /// A field of it, or of a struct inside it.
    Field,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: Name,
    pub mutable: bool,
    pub ty: Type,
    /// Only an [`Outline`] has it.
    pub reads: FieldReads,
}

/// How the functions of its own module read a struct's field that holds a union.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldReads {
    /// `"${self.value}"`
    pub in_string: bool,
    /// `let value: A | B = self.value;`
    pub as_union: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Method {
    pub name: Name,
    pub decorators: Box<[Name]>,
    pub signature: Signature,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    pub name: Name,
    pub fields: Box<[Field]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variable {
    pub mutable: bool,
    pub thread_local: bool,
    pub ty: Option<Type>,
    /// Without an annotation, the type of an initialiser that is a literal: a number, a string, a
    /// boolean, a struct or an array of one of these.
    pub literal_type: Option<Type>,
    /// Its initialiser is a number, a string or a boolean, written out.
    pub is_scalar_literal: bool,
}

impl ImportedName {
    /// The name that it goes by afterwards.
    pub fn local(&self) -> &Name {
        self.alias.as_ref().unwrap_or(&self.name)
    }
}

impl Signature {
    /// How many parameters come before the first with a default.
    pub fn required(&self) -> usize {
        self.parameters
            .iter()
            .take_while(|it| !it.has_default)
            .count()
    }
}

impl Declaration {
    /// One of `function`, `extern`, `struct`, `enum`, `interface`, `alias`, `global`, `test`, `hook`.
    pub fn kind_name(&self) -> &'static str {
        match self.kind {
            DeclarationKind::Function(_) => "function",
            DeclarationKind::ExternFunction(_) | DeclarationKind::ExternVariable(_) => "extern",
            DeclarationKind::Struct { .. } => "struct",
            DeclarationKind::Enum { .. } => "enum",
            DeclarationKind::Interface { .. } => "interface",
            DeclarationKind::Alias { .. } => "alias",
            DeclarationKind::Global(_) => "global",
            DeclarationKind::Test { .. } => "test",
            DeclarationKind::Hook { .. } => "hook",
        }
    }

    /// Whether code can refer to it by name, as it cannot to a test or a hook.
    pub fn is_nameable(&self) -> bool {
        !matches!(
            self.kind,
            DeclarationKind::Test { .. } | DeclarationKind::Hook { .. }
        )
    }

    /// The signature of a function, extern or not.
    pub fn as_function(&self) -> Option<&Signature> {
        match &self.kind {
            DeclarationKind::Function(signature) | DeclarationKind::ExternFunction(signature) => {
                Some(signature)
            }
            _ => None,
        }
    }

    pub fn parameters(&self) -> &[Parameter] {
        self.as_function()
            .map_or(&[], |signature| &signature.parameters)
    }

    pub fn return_type(&self) -> Option<&Type> {
        self.as_function()?.return_type.as_ref()
    }

    pub fn effects(&self) -> &[Name] {
        match &self.kind {
            DeclarationKind::Test { effects } | DeclarationKind::Hook { effects, .. } => effects,
            _ => self
                .as_function()
                .map_or(&[], |signature| &signature.effects),
        }
    }

    pub fn type_parameters(&self) -> &[TypeParameter] {
        match &self.kind {
            DeclarationKind::Struct {
                type_parameters, ..
            }
            | DeclarationKind::Enum {
                type_parameters, ..
            }
            | DeclarationKind::Interface {
                type_parameters, ..
            }
            | DeclarationKind::Alias {
                type_parameters, ..
            } => type_parameters,
            _ => self
                .as_function()
                .map_or(&[], |signature| &signature.type_parameters),
        }
    }

    /// The methods of a struct or an interface.
    pub fn methods(&self) -> &[Method] {
        match &self.kind {
            DeclarationKind::Struct { methods, .. }
            | DeclarationKind::Interface { methods, .. } => methods,
            _ => &[],
        }
    }
}
