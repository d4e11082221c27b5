//! What a driver needs in order to explain a failure: the operands of asserts, and where functions are.

use serde::{Deserialize, Serialize};

use super::ByteRange;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inspection {
    /// One for each of the module's requirements.
    pub asserts: Vec<InspectedAssert>,
    /// Those of the operands, and of their fields for a few levels. All numbers of types index this.
    pub types: Vec<ValueType>,
    pub methods: Vec<DeclaredMethod>,
    /// In source order. Empty if one lies in another.
    pub lambdas: Vec<ByteRange>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InspectedAssert {
    /// `None` if it does not parse.
    pub condition: Option<Operand>,
    /// The compiler may leave it out: D0601 is allowed here.
    pub is_waived: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operand {
    pub range: ByteRange,
    pub form: OperandForm,
    pub ty: u32,
    /// In the order in which they are written. A method's receiver is the first.
    pub parts: Vec<Operand>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum OperandForm {
    /// Its text says what it is.
    Literal,
    /// A name, or anything whose parts are not given.
    Whole,
    Not,
    /// With this operator.
    Binary(String),
    /// Of a function or a method with this name.
    Call(String),
    /// Of a struct, by its place.
    Field(u32),
    Length,
    /// `.variant` of an enum.
    Variant,
    Index,
    Cast,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ValueType {
    /// Not proven.
    Unknown,
    /// With nothing to show, such as a function, or too deep to be described.
    Opaque,
    Boolean,
    Integer {
        bits: u8,
        is_signed: bool,
    },
    Float {
        bits: u8,
    },
    String,
    Array(u32),
    Optional(u32),
    Struct(Record),
    Enum {
        name: String,
        variants: Vec<Record>,
    },
}

/// A struct or a variant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub fields: Vec<RecordField>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordField {
    pub name: String,
    pub ty: u32,
    /// It is declared with a type parameter.
    pub is_generic: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeclaredMethod {
    /// Empty for a function within another.
    pub owner: String,
    pub name: String,
    /// Of its name.
    pub range: ByteRange,
}
