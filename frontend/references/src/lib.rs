//! What a module's declarations refer to, and which of its asserts, calls and branches can be reached.
//!
//! This is all that a build needs to know of a module's code: [`Linker::references`] gives it.
//!
//! Invariants:
//! - A name means a declaration in one module. Comments, strings and local names mean nothing.
//! - **No union.** A result depends only on the module and on what it reaches by imports.
//! - Doubt errs towards keeping: in text that does not parse, every word may be a name and every
//!   `assert` can be reached.

mod asserts;
mod flow;
mod inspection;
mod linker;
mod mentions;
mod outline;
mod size;
mod table;
mod traces;
mod value_types;

use sfnd_resolve::NodeId;
use sfnd_syntax::{Name, Span};

pub use inspection::{InspectedAssert, Inspection, Operand, OperandForm};
pub use linker::{Linker, Reads, Search};
pub use outline::{Extent, NameList, Outline};
pub use value_types::{Record, RecordField, ValueType};

/// The code of the finding that a call or a branch was left out.
pub const DROPPED_CODE: &str = "D0604";
/// Likewise for an `assert`.
pub const DROPPED_ASSERT_CODE: &str = "D0601";

#[derive(Debug, Clone, Default)]
pub struct References {
    /// Each name that it imports, or uses other than as a local, once.
    pub names: Vec<UsedName>,
    pub imports: Vec<ImportedName>,
    /// Each entry of an `export .. from` whose name means something else in the module, with its comma.
    pub displaced_exports: Vec<Span>,
    /// In source order, with tests and hooks.
    pub declarations: Vec<Declaration>,
    /// Each before those in its receiver.
    pub method_calls: Vec<MethodCall>,
    /// In source order.
    pub asserts: Vec<Assert>,
    pub traces: Vec<Trace>,
    pub clashes: Vec<Clash>,
    pub outline: Outline,
    pub inspection: Inspection,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub module: NodeId,
    pub name: Name,
}

#[derive(Debug, Clone)]
pub struct UsedName {
    pub name: Name,
    /// `None` for a built-in, and for a name that means nothing.
    pub symbol: Option<Symbol>,
    /// The compiler knows the declaration without being shown it.
    pub is_built_in: bool,
    /// The runtime or an implicit provider declares a name spelt so, whatever it means here.
    pub is_ambient: bool,
    /// Where it is written, if it is a second name for a type, or hides a name that the compiler
    /// will not give up.
    pub respellings: Vec<Span>,
    /// Where a local of this name is declared or used, if it hides a variable or a type.
    pub shadows: Vec<Span>,
    /// The call that gives it the fewest arguments.
    pub shortest_call: Option<Call>,
}

#[derive(Debug, Clone, Copy)]
pub struct Call {
    /// With the receiver, for a method.
    pub arguments: u32,
    /// Of the callee's name.
    pub span: Span,
}

/// One entry of an `import` or an `export .. from` that leads to a declaration.
#[derive(Debug, Clone)]
pub struct ImportedName {
    /// An index into [`References::names`].
    pub name: u32,
    /// The one that the statement names, which may only pass the name on.
    pub module: NodeId,
    /// From the original name to the start of its alias.
    pub renaming: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    ExternFunction,
    Type,
    Variable,
    /// Or a hook.
    Test,
    /// Text that does not parse.
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Declaration {
    pub name: Name,
    pub kind: Kind,
    /// Of its name.
    pub span: Span,
    /// The names that a user of it needs as well, as indices into [`References::names`].
    pub signature: Vec<u32>,
    /// The names that only its own code needs.
    pub body: Vec<u32>,
    pub methods: Vec<Name>,
    /// Those of it and of its methods whose meaning depends on where they stand.
    pub defaults: Vec<DefaultValue>,
}

#[derive(Debug, Clone)]
pub struct DefaultValue {
    pub method: Option<Name>,
    /// The parameter's place in its list.
    pub parameter: u32,
    pub value: Span,
    /// The parameter's type, if the value could be returned by a function at the top level. It could
    /// not if it needs another parameter or a type parameter.
    pub standalone_type: Option<Span>,
    pub uses_parameter: bool,
    /// The effect list of its function.
    pub effects: Span,
}

#[derive(Debug, Clone)]
pub struct MethodCall {
    pub name: Name,
    pub call: Call,
    pub receiver: Receiver,
    /// Set unless the receiver is a name whose type is plain to see.
    pub indirect: Option<Indirect>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Receiver {
    /// Which declares the method.
    Struct(Symbol),
    /// No struct's method is meant.
    Other,
    /// Any struct's may be.
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub struct Indirect {
    /// Of the receiver.
    pub start: u32,
    /// From the dot to the opening parenthesis.
    pub joint: Span,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assert {
    /// From its keyword.
    pub span: Span,
    /// An index into [`References::declarations`].
    pub declaration: u32,
    /// Set if it is in code of which there is a copy for each list of type arguments.
    pub generic: Option<Generic>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Generic {
    Function,
    /// Of a generic struct.
    Method(Name),
}

/// The calls and branches of one body that can be reached, in the order in which they run.
#[derive(Debug, Clone)]
pub struct Trace {
    /// An index into [`References::declarations`]. `None` for all lambdas and inner functions together.
    pub declaration: Option<u32>,
    pub method: Option<Name>,
    pub operations: Vec<(Operation, Span)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// An index into [`References::names`].
    Call(u32),
    /// An index into [`References::method_calls`].
    MethodCall(u32),
    /// Of an `if` or a `while`.
    Condition,
    /// A `for`.
    Loop,
    Arm,
}

/// A name with two meanings.
#[derive(Debug, Clone)]
pub struct Clash {
    pub name: Name,
    /// Where the module uses or binds it.
    pub span: Span,
    pub meanings: [Symbol; 2],
}
