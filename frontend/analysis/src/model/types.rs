//! Types with their names resolved, held in one table per file.

use sfnd_syntax::Name;

use super::{Declared, Model};

/// A type of more parts than this is unknown, which bounds every walk over one.
const MAX_PARTS: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ty(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct List {
    start: u32,
    length: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    /// Not proven. No rule fires on it.
    Unknown,
    Void,
    Primitive(Primitive),
    Array(Ty),
    Optional(Ty),
    Nominal(Nominal<'a>),
    Function(Callable<'a>),
}

/// Integers of every width are one kind, and so are floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    Int,
    Float,
    String,
    Boolean,
}

/// A struct, enum or interface, or a name such as `Task<T>` that has no declaration to look into.
#[derive(Clone, Copy)]
pub(crate) struct Nominal<'a> {
    pub name: &'a str,
    pub declared: Option<Declared<'a>>,
    pub arguments: List,
    /// Reached by an alias, under another name or as another module's generic. The code generator
    /// then has only a pointer, and looks up members at run time.
    pub is_erased: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Callable<'a> {
    pub parameters: List,
    /// How many parameters come before the first with a default.
    pub required: u32,
    pub result: Ty,
    pub effects: &'a [Name],
}

/// The first rows of every table, in the order of the constants of [`Ty`].
pub(super) const SIMPLE: [Kind<'static>; 7] = [
    Kind::Unknown,
    Kind::Void,
    Kind::Primitive(Primitive::Int),
    Kind::Primitive(Primitive::Float),
    Kind::Primitive(Primitive::String),
    Kind::Primitive(Primitive::Boolean),
    Kind::Array(Ty::UNKNOWN),
];

impl Ty {
    pub const UNKNOWN: Ty = Ty(0);
    pub const VOID: Ty = Ty(1);
    pub const INT: Ty = Ty(2);
    pub const FLOAT: Ty = Ty(3);
    pub const STRING: Ty = Ty(4);
    pub const BOOLEAN: Ty = Ty(5);
    pub const ANY_ARRAY: Ty = Ty(6);

    pub fn of_primitive_name(name: &str) -> Option<Ty> {
        match name {
            "string" | "SfnString" => Some(Ty::STRING),
            "int" | "i8" | "i16" | "i32" | "i64" | "isize" | "u8" | "u16" | "u32" | "u64"
            | "usize" => Some(Ty::INT),
            "float" | "number" | "f16" | "bf16" | "f32" | "f64" => Some(Ty::FLOAT),
            "boolean" | "bool" => Some(Ty::BOOLEAN),
            _ => None,
        }
    }

    pub fn is_primitive(self) -> bool {
        self.is_number() || self == Ty::STRING || self == Ty::BOOLEAN
    }

    pub fn is_number(self) -> bool {
        self == Ty::INT || self == Ty::FLOAT
    }
}

impl List {
    pub fn len(self) -> usize {
        self.length as usize
    }

    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    pub fn without_first(self) -> List {
        List {
            start: self.start + 1,
            length: self.length.saturating_sub(1),
        }
    }
}

impl<'a> Model<'a> {
    pub fn kind(&self, ty: Ty) -> Kind<'a> {
        self.types[ty.0 as usize].0
    }

    pub fn add(&mut self, kind: Kind<'a>) -> Ty {
        let parts = |ty: &Ty| self.types[ty.0 as usize].1;
        let parts = 1 + match kind {
            Kind::Array(inner) | Kind::Optional(inner) => parts(&inner),
            Kind::Nominal(nominal) => self.list(nominal.arguments).iter().map(parts).sum(),
            _ => 0,
        };
        if parts > MAX_PARTS {
            return Ty::UNKNOWN;
        }
        self.types.push((kind, parts));
        Ty(self.types.len() as u32 - 1)
    }

    /// Makes a list of what `make` gives for each item. `make` may itself make lists.
    pub fn list_of<T>(
        &mut self,
        items: &'a [T],
        mut make: impl FnMut(&mut Self, &'a T) -> Ty,
    ) -> List {
        if items.is_empty() {
            return List::default();
        }
        let start = self.lists.len();
        self.lists.resize(start + items.len(), Ty::UNKNOWN);
        for (index, item) in items.iter().enumerate() {
            self.lists[start + index] = make(self, item);
        }
        List {
            start: start as u32,
            length: items.len() as u32,
        }
    }

    pub fn list(&self, list: List) -> &[Ty] {
        let start = list.start as usize;
        self.lists
            .get(start..start + list.len())
            .unwrap_or_default()
    }

    pub fn nth(&self, list: List, index: usize) -> Ty {
        self.list(list).get(index).copied().unwrap_or(Ty::UNKNOWN)
    }

    /// `T` of `T?`: the language reads through an optional without unwrapping it.
    pub fn present(&self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Kind::Optional(inner) => inner,
            _ => ty,
        }
    }

    pub fn element(&self, ty: Ty) -> Ty {
        match self.kind(self.present(ty)) {
            Kind::Array(element) => element,
            _ => Ty::UNKNOWN,
        }
    }

    pub fn is_array(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Array(_))
    }

    pub fn nominal(&self, ty: Ty) -> Option<Nominal<'a>> {
        match self.kind(ty) {
            Kind::Nominal(nominal) => Some(nominal),
            _ => None,
        }
    }

    pub fn declaration_of(&self, ty: Ty) -> Option<Declared<'a>> {
        self.nominal(ty)?.declared
    }

    pub fn callable(&self, ty: Ty) -> Option<Callable<'a>> {
        match self.kind(ty) {
            Kind::Function(callable) => Some(callable),
            _ => None,
        }
    }

    /// The value and error types of a `Result`.
    pub fn result_parts(&self, ty: Ty) -> Option<(Ty, Ty)> {
        let result = self.nominal(ty).filter(|it| it.name == "Result")?;
        Some((self.nth(result.arguments, 0), self.nth(result.arguments, 1)))
    }

    /// Whether the two are provably not one type.
    pub fn differ(&self, left: Ty, right: Ty) -> bool {
        let is_settled = |ty| match self.kind(ty) {
            Kind::Nominal(nominal) => nominal.declared.is_some_and(|it| !it.is_interface()),
            kind => matches!(kind, Kind::Primitive(_) | Kind::Array(_)),
        };
        if !is_settled(left) || !is_settled(right) {
            return false;
        }
        match (self.kind(left), self.kind(right)) {
            (Kind::Array(left), Kind::Array(right)) => self.differ(left, right),
            (Kind::Nominal(left), Kind::Nominal(right)) => {
                let mut pairs = self
                    .list(left.arguments)
                    .iter()
                    .zip(self.list(right.arguments));
                left.name != right.name || pairs.any(|(&left, &right)| self.differ(left, right))
            }
            _ => left != right,
        }
    }

    pub fn show(&self, ty: Ty) -> String {
        match self.kind(ty) {
            Kind::Unknown => "_".into(),
            Kind::Void => "void".into(),
            Kind::Primitive(Primitive::Int) => "int".into(),
            Kind::Primitive(Primitive::Float) => "float".into(),
            Kind::Primitive(Primitive::String) => "string".into(),
            Kind::Primitive(Primitive::Boolean) => "boolean".into(),
            Kind::Array(element) => format!("{}[]", self.show(element)),
            Kind::Optional(inner) => format!("{}?", self.show(inner)),
            Kind::Function(_) => "fn(..)".into(),
            Kind::Nominal(nominal) if nominal.arguments.is_empty() => nominal.name.into(),
            Kind::Nominal(nominal) => {
                let arguments = self.list(nominal.arguments).iter();
                let arguments: Vec<_> = arguments.map(|&it| self.show(it)).collect();
                format!("{}<{}>", nominal.name, arguments.join(", "))
            }
        }
    }
}
