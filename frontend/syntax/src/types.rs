//! Types as they are written. Syntax trees and interfaces share this one form, which holds no positions.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::Name;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// `int`, `null`, `Result<T, E>`. A qualified name keeps its dots.
    Named { name: Name, arguments: Box<[Type]> },
    /// `T[]`
    Array(Box<Type>),
    /// `T?`
    Optional(Box<Type>),
    /// `*T`, `*const T`, `*mut T`. Prefixes bind more loosely than `[]` and `?`.
    Pointer {
        qualifier: Qualifier,
        pointee: Box<Type>,
    },
    /// `&T`, `&mut T`
    Reference { mutable: bool, referent: Box<Type> },
    /// `move T`
    Moved(Box<Type>),
    /// `fn(A, B) -> R ![io]`
    Function(Box<FunctionType>),
    /// `A | B`
    Union(Box<[Type]>),
    /// `A & B`
    Intersection(Box<[Type]>),
    /// `(A, B)`. Parentheses around one type only group it.
    Tuple(Box<[Type]>),
    /// `{ name: T }`
    Record(Box<[(Name, Type)]>),
    /// Tokens that stand where a type belongs but spell none, such as `[int]` or `(int) -> int`.
    Malformed(Name),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionType {
    pub parameters: Box<[Type]>,
    pub return_type: Option<Type>,
    pub effects: Box<[Name]>,
}

/// What follows the `*` of a pointer. `*T` and `*mut T` mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Qualifier {
    None,
    Const,
    Mut,
}

impl Qualifier {
    /// All that stands before the pointee.
    pub fn prefix(self) -> &'static str {
        match self {
            Qualifier::None => "*",
            Qualifier::Const => "*const ",
            Qualifier::Mut => "*mut ",
        }
    }
}

impl Type {
    pub fn named(name: &str) -> Type {
        Type::Named {
            name: Name::new(name),
            arguments: Box::default(),
        }
    }

    /// The name of a named type, whatever its arguments.
    pub fn name(&self) -> Option<&str> {
        match self {
            Type::Named { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The arguments of a named type; empty for any other.
    pub fn arguments(&self) -> &[Type] {
        match self {
            Type::Named { arguments, .. } => arguments,
            _ => &[],
        }
    }

    /// Calls `visit` on each type directly inside this one.
    pub fn for_each_child<'t>(&'t self, mut visit: impl FnMut(&'t Type)) {
        match self {
            Type::Named {
                arguments: types, ..
            }
            | Type::Union(types)
            | Type::Intersection(types)
            | Type::Tuple(types) => {
                types.iter().for_each(visit);
            }
            Type::Array(inner)
            | Type::Optional(inner)
            | Type::Moved(inner)
            | Type::Pointer { pointee: inner, .. }
            | Type::Reference {
                referent: inner, ..
            } => visit(inner),
            Type::Function(function) => function
                .parameters
                .iter()
                .chain(&function.return_type)
                .for_each(visit),
            Type::Record(fields) => fields.iter().for_each(|(_, field)| visit(field)),
            Type::Malformed(_) => {}
        }
    }

    fn binding(&self) -> Binding {
        match self {
            Type::Function(_) => Binding::Function,
            Type::Union(_) => Binding::Union,
            Type::Intersection(_) => Binding::Intersection,
            Type::Pointer { pointee: inner, .. }
            | Type::Reference {
                referent: inner, ..
            }
            | Type::Moved(inner) => {
                if inner.binding() == Binding::Function {
                    Binding::Function
                } else {
                    Binding::Prefix
                }
            }
            _ => Binding::Suffix,
        }
    }
}

/// How tightly a form holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Function,
    Union,
    Intersection,
    Prefix,
    Suffix,
}

/// A type in a place that needs it to bind at least so tightly.
struct Operand<'t>(&'t Type, Binding);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.binding() < self.1 {
            write!(f, "({})", self.0)
        } else {
            self.0.fmt(f)
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let prefixed = |f: &mut Formatter<'_>, prefix: &str, inner: &Type| match inner {
            Type::Union(_) | Type::Intersection(_) => write!(f, "{prefix}({inner})"),
            _ => write!(f, "{prefix}{inner}"),
        };
        match self {
            Type::Named { name, arguments } if arguments.is_empty() => f.write_str(name),
            Type::Named { name, arguments } => write!(f, "{name}<{}>", joined(arguments, ", ")),
            Type::Array(element) => write!(f, "{}[]", Operand(element, Binding::Suffix)),
            Type::Optional(inner) => write!(f, "{}?", Operand(inner, Binding::Suffix)),
            Type::Pointer { qualifier, pointee } => prefixed(f, qualifier.prefix(), pointee),
            Type::Reference { mutable, referent } => {
                prefixed(f, if *mutable { "&mut " } else { "&" }, referent)
            }
            Type::Moved(inner) => prefixed(f, "move ", inner),
            Type::Function(function) => function.fmt(f),
            Type::Union(types) => joined(
                types.iter().map(|ty| Operand(ty, Binding::Intersection)),
                " | ",
            )
            .fmt(f),
            Type::Intersection(types) => {
                joined(types.iter().map(|ty| Operand(ty, Binding::Prefix)), " & ").fmt(f)
            }
            Type::Tuple(types) => write!(f, "({})", joined(types, ", ")),
            Type::Record(fields) => {
                write!(
                    f,
                    "{{ {} }}",
                    joined(
                        fields.iter().map(|(name, ty)| format!("{name}: {ty}")),
                        ", "
                    )
                )
            }
            Type::Malformed(text) => f.write_str(text),
        }
    }
}

impl Display for FunctionType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "fn({})", joined(&self.parameters, ", "))?;
        if let Some(return_type) = &self.return_type {
            write!(f, " -> {return_type}")?;
        }
        if !self.effects.is_empty() {
            write!(f, " ![{}]", self.effects.join(", "))?;
        }
        Ok(())
    }
}

pub fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(separator)
}
