//! Types with their names resolved. They are small, `Copy`, and live in the file's [`Arena`](crate::Arena).

mod display;
mod fit;
mod substitute;

use sfnd_syntax::{Name, Qualifier, TypeParameter};

pub use fit::Fit;
pub(crate) use substitute::Bindings;

use crate::{Declared, Home};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty<'a> {
    /// Not proven. No rule fires on it.
    Unknown,
    /// Written `any`: known to be anything.
    Any,
    Void,
    Null,
    Boolean,
    String,
    Int(IntWidth),
    Float(FloatWidth),
    /// `a..b`. Its elements are floats, whatever its bounds.
    Range,
    Array(&'a Ty<'a>),
    /// `T?`, and `T | null`.
    Optional(&'a Ty<'a>),
    Pointer {
        qualifier: Qualifier,
        pointee: &'a Ty<'a>,
    },
    Reference {
        mutable: bool,
        referent: &'a Ty<'a>,
    },
    Union(&'a &'a [Ty<'a>]),
    Tuple(&'a &'a [Ty<'a>]),
    Record(&'a &'a [(&'a str, Ty<'a>)]),
    /// A struct, an enum or an interface.
    Nominal(&'a Nominal<'a>),
    Function(&'a Callable<'a>),
    Parameter(&'a Parameter<'a>),
    Task(&'a Ty<'a>),
    Channel(&'a Ty<'a>),
    Owned(Uniqueness, &'a Ty<'a>),
    /// A name with nothing to look into, such as what a pointer from C points to.
    Opaque(&'a &'a str),
    /// A struct, an enum or a namespace itself, as it stands before a dot.
    Static(&'a Declared<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntWidth {
    I8,
    I16,
    I32,
    I64,
    Isize,
    U8,
    U16,
    U32,
    U64,
    Usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatWidth {
    F16,
    Bf16,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniqueness {
    /// Used at most once.
    Affine,
    /// Used exactly once.
    Linear,
}

#[derive(Clone, Copy, Debug)]
pub struct Nominal<'a> {
    pub declared: Declared<'a>,
    /// Fewer than the type parameters where the rest are unknown.
    pub arguments: &'a [Ty<'a>],
    /// The variant that a test has shown a value of an enum to be. It is no part of the type's identity.
    pub variant: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Callable<'a> {
    pub parameters: &'a [Ty<'a>],
    /// How many parameters come before the first with a default.
    pub required: u32,
    /// Any number of arguments may follow those for `parameters`.
    pub is_variadic: bool,
    pub result: Ty<'a>,
    pub effects: &'a [Name],
}

/// A type parameter, known by its declaration.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub declaration: &'a TypeParameter,
    /// Where the names in its bounds are looked up.
    pub home: Home,
}

impl PartialEq for Nominal<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.declared == other.declared && self.arguments == other.arguments
    }
}

impl Eq for Nominal<'_> {}

impl PartialEq for Parameter<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.declaration, other.declaration)
    }
}

impl Eq for Parameter<'_> {}

impl<'a> Nominal<'a> {
    pub fn argument(&self, index: usize) -> Ty<'a> {
        self.arguments.get(index).copied().unwrap_or(Ty::Unknown)
    }
}

impl<'a> Callable<'a> {
    pub fn parameter(&self, index: usize) -> Ty<'a> {
        self.parameters.get(index).copied().unwrap_or(Ty::Unknown)
    }
}

impl IntWidth {
    pub fn bits(self) -> u32 {
        use IntWidth::*;
        match self {
            I8 | U8 => 8,
            I16 | U16 => 16,
            I32 | U32 => 32,
            I64 | U64 | Isize | Usize => 64,
        }
    }
}

impl<'a> Ty<'a> {
    pub const INT: Ty<'static> = Ty::Int(IntWidth::I64);
    pub const FLOAT: Ty<'static> = Ty::Float(FloatWidth::F64);

    /// The types that a keyword names.
    pub fn primitive(name: &str) -> Option<Ty<'static>> {
        Some(match name {
            "string" | "SfnString" => Ty::String,
            "int" | "i64" => Ty::INT,
            "boolean" | "bool" => Ty::Boolean,
            "float" | "number" | "f64" => Ty::FLOAT,
            "void" => Ty::Void,
            "any" => Ty::Any,
            "i8" => Ty::Int(IntWidth::I8),
            "i16" => Ty::Int(IntWidth::I16),
            "i32" => Ty::Int(IntWidth::I32),
            "isize" => Ty::Int(IntWidth::Isize),
            "u8" => Ty::Int(IntWidth::U8),
            "u16" => Ty::Int(IntWidth::U16),
            "u32" => Ty::Int(IntWidth::U32),
            "u64" => Ty::Int(IntWidth::U64),
            "usize" => Ty::Int(IntWidth::Usize),
            "f16" => Ty::Float(FloatWidth::F16),
            "bf16" => Ty::Float(FloatWidth::Bf16),
            "f32" => Ty::Float(FloatWidth::F32),
            _ => return None,
        })
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Ty::Unknown)
    }

    /// Whether no part of it is unknown.
    pub fn is_fully_known(self) -> bool {
        let mut is_known = !self.is_unknown();
        self.for_each_part(&mut |part| is_known = is_known && part.is_fully_known());
        is_known
    }

    pub fn is_int(self) -> bool {
        matches!(self, Ty::Int(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Ty::Float(_))
    }

    pub fn is_number(self) -> bool {
        self.is_int() || self.is_float()
    }

    /// A number, a string or a boolean.
    pub fn is_scalar(self) -> bool {
        self.is_number() || matches!(self, Ty::String | Ty::Boolean)
    }

    pub fn is_array(self) -> bool {
        matches!(self, Ty::Array(_))
    }

    /// Whether both are of one kind, as integers of all widths are.
    pub fn is_same_kind(self, other: Ty<'_>) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// `T` of `T?`.
    pub fn present(self) -> Ty<'a> {
        match self {
            Ty::Optional(inner) => *inner,
            _ => self,
        }
    }

    /// What a dot reads from: the language looks through optionals, references and pointers.
    pub fn target(mut self) -> Ty<'a> {
        while let Ty::Optional(inner)
        | Ty::Owned(_, inner)
        | Ty::Reference {
            referent: inner, ..
        } = self
        {
            self = *inner;
        }
        match self {
            Ty::Pointer {
                pointee: &pointee @ Ty::Nominal(_),
                ..
            } => pointee,
            _ => self,
        }
    }

    /// What an index or a `for` takes out of it.
    pub fn element(self) -> Ty<'a> {
        match (self.present(), self.target()) {
            (Ty::Pointer { pointee, .. }, _) => *pointee,
            (_, Ty::Array(element) | Ty::Channel(element)) => *element,
            (_, Ty::Range) => Ty::FLOAT,
            (_, same @ (Ty::String | Ty::Any)) => same,
            _ => Ty::Unknown,
        }
    }

    pub fn nominal(self) -> Option<&'a Nominal<'a>> {
        match self {
            Ty::Nominal(nominal) => Some(nominal),
            _ => None,
        }
    }

    /// The declaration of a struct, an enum or an interface.
    pub fn declared(self) -> Option<Declared<'a>> {
        Some(self.nominal()?.declared)
    }

    pub fn callable(self) -> Option<&'a Callable<'a>> {
        match self {
            Ty::Function(callable) => Some(callable),
            _ => None,
        }
    }

    /// The value and error types of a `Result`. `?` takes any enum of that name for one.
    pub fn result_parts(self) -> Option<(Ty<'a>, Ty<'a>)> {
        let result = self.nominal().filter(|it| it.declared.name() == "Result")?;
        Some((result.argument(0), result.argument(1)))
    }

    /// Calls `visit` on each type directly inside this one.
    pub fn for_each_part(self, visit: &mut dyn FnMut(Ty<'a>)) {
        match self {
            Ty::Array(inner)
            | Ty::Optional(inner)
            | Ty::Task(inner)
            | Ty::Channel(inner)
            | Ty::Owned(_, inner)
            | Ty::Pointer { pointee: inner, .. }
            | Ty::Reference {
                referent: inner, ..
            } => visit(*inner),
            Ty::Union(&parts)
            | Ty::Tuple(&parts)
            | Ty::Nominal(&Nominal {
                arguments: parts, ..
            }) => parts.iter().copied().for_each(visit),
            Ty::Record(fields) => fields.iter().for_each(|it| visit(it.1)),
            Ty::Function(callable) => {
                callable.parameters.iter().for_each(|it| visit(*it));
                visit(callable.result);
            }
            _ => {}
        }
    }
}
