//! What is known of a value, how it is known, and what `sfn build` makes of its misuse.

use sfnd_syntax::{Diagnostic, Type};

use crate::model::Ty;

#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    pub value: Value,
    pub written: Option<&'a Type>,
    pub is_parameter: bool,
    /// Bound to `[]` with no annotation.
    pub is_untyped_array: bool,
}

/// What is known of an expression.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub ty: Ty,
    pub evidence: Evidence,
}

/// How a type is known. `sfn check` infers nothing, so each of its rules sees only some of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    Literal,
    /// A variable whose annotation names the type.
    Annotated,
    /// A cast, or a call of a plain function of this file.
    Stated,
    Inferred,
    /// The variable of `for i in a..b`, which the code generator makes a float whatever the bounds.
    Counter,
    /// Inferred, where the code generator has only a pointer and so accepts almost anything.
    Erased,
}

/// The type that a place expects of the expression in it.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub ty: Ty,
    /// Present only where `sfn check` knows it too.
    pub written: Option<&'a Type>,
}

/// What `sfn build` makes of a mistake that `sfn check` lets through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Builds,
    /// The expression yields nothing, which stops the build wherever its value is stored or passed.
    YieldsNothing,
    Stops,
}

impl Value {
    pub const UNKNOWN: Value = Value::inferred(Ty::UNKNOWN);

    pub const fn inferred(ty: Ty) -> Value {
        Value::new(ty, Evidence::Inferred)
    }

    pub const fn new(ty: Ty, evidence: Evidence) -> Value {
        Value { ty, evidence }
    }

    /// Whether `sfn check` knows the type without inferring it.
    pub fn is_evident(self) -> bool {
        matches!(
            self.evidence,
            Evidence::Literal | Evidence::Annotated | Evidence::Stated
        )
    }

    /// The fate of misusing this value, given that of misusing one whose type the code generator knows.
    pub fn fate(self, if_typed: Fate) -> Fate {
        match self.evidence {
            Evidence::Erased => Fate::Builds,
            _ => if_typed,
        }
    }

    /// A field or an element. A string in one is stored as a bare pointer.
    pub fn part(ty: Ty, of_erased: bool) -> Value {
        match of_erased || ty == Ty::STRING {
            true => Value::new(ty, Evidence::Erased),
            false => Value::inferred(ty),
        }
    }
}

impl<'a> Slot<'a> {
    pub const ANY: Slot<'static> = Slot::inferred(Ty::UNKNOWN);

    pub const fn inferred(ty: Ty) -> Self {
        Slot { ty, written: None }
    }
}

impl<'a> Variable<'a> {
    pub fn slot(self) -> Slot<'a> {
        Slot {
            ty: self.value.ty,
            written: self.written,
        }
    }

    pub fn inferred(ty: Ty) -> Self {
        Variable::holding(Value::inferred(ty))
    }

    /// One without an annotation.
    pub fn holding(value: Value) -> Self {
        Variable {
            value: if value.is_evident() {
                Value::inferred(value.ty)
            } else {
                value
            },
            written: None,
            is_parameter: false,
            is_untyped_array: false,
        }
    }
}

/// The fate of storing a primitive where another kind belongs: `sfn` converts all but a string.
pub(super) fn storing(value: Value) -> Fate {
    match value.ty {
        Ty::STRING => value.fate(Fate::Stops),
        _ => Fate::Builds,
    }
}

/// Nothing in the source says where such a float comes from.
pub(super) fn noting_counter(diagnostic: Diagnostic, values: &[Value]) -> Diagnostic {
    match values.iter().any(|it| it.evidence == Evidence::Counter) {
        true => diagnostic.with_help("`sfn` makes the variable of a `for` over a range a float"),
        false => diagnostic,
    }
}
