//! What the code of a plan's modules means, so that a driver need not read it.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::Plan;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildPlan {
    pub plan: Plan,
    /// One for each of the plan's modules.
    pub code: Vec<ModuleCode>,
    /// Those of `check`, in the user's own modules.
    pub warnings: Vec<super::Diagnostic>,
    /// With any, only `sfn` can tell what is to be built.
    pub unknown_keys: Vec<UnknownKey>,
}

/// A key in a manifest that we do not know, and that a later `sfn` may act on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnknownKey {
    pub path: String,
    /// With its tables, as in `build.lto`.
    pub key: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModuleCode {
    /// Each name that it declares, imports, or uses other than as a local, once.
    pub names: Vec<UsedName>,
    pub imports: Vec<BoundImport>,
    /// Each entry of an `export .. from` whose name means something else in the module, with its comma.
    pub displaced_exports: Vec<ByteRange>,
    /// In source order, with tests and hooks.
    pub definitions: Vec<PlannedDefinition>,
    /// Each before those in its receiver.
    pub method_calls: Vec<MethodCall>,
    /// What its compiled form must hold, in source order.
    pub requirements: Vec<Requirement>,
    pub traces: Vec<Trace>,
    pub clashes: Vec<Clash>,
    pub lists: Vec<NameList>,
    pub division: Division,
    pub inspection: super::Inspection,
}

/// How much of a module the compiler must be shown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Division {
    /// Each definition can be lowered with only the declarations that it names.
    Free,
    /// It can be left out, but not cut.
    Indivisible,
    /// `check` finds an error in it, or syntax that it does not know. The compiler must see it all.
    #[default]
    Doubted,
}

/// An `import` or an `export` with braces.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NameList {
    pub is_export: bool,
    pub specifier: Option<String>,
    /// Each with the index of the name by which the module's own code knows it.
    pub entries: Vec<(ByteRange, Option<u32>)>,
}

/// The text of a definition.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// With its decorators.
    pub range: ByteRange,
    /// Of a function, a test or each method, with the braces.
    pub bodies: Vec<ByteRange>,
    /// Each of [`ModuleCode::names`] that is spelt outside its bodies, whatever it means there.
    pub outer_words: Vec<u32>,
    /// The same, inside them.
    pub inner_words: Vec<u32>,
    pub tokens: u32,
    /// It is a variable, and working out its value may do something.
    pub has_effect: bool,
}

/// Bytes of a module's file, counted from the end of any byte-order mark.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ByteRange {
    pub start: u32,
    pub end: u32,
}

/// Indices into [`BuildPlan::code`], and into that module's definitions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DefinitionId {
    pub module: u32,
    pub index: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsedName {
    pub name: String,
    /// `None` for a built-in, and for a name that means nothing.
    pub meaning: Option<DefinitionId>,
    /// The compiler knows the definition without being shown it.
    pub is_built_in: bool,
    /// The runtime or an implicit provider declares a name spelt so, whatever it means here.
    pub is_ambient: bool,
    /// Where it is written, if it is a second name for a type, or hides a name that the compiler
    /// will not give up.
    pub respellings: Vec<ByteRange>,
    /// Where a local of this name is declared or used, if it hides a variable or a type.
    pub shadows: Vec<ByteRange>,
    /// The call that gives it the fewest arguments.
    pub shortest_call: Option<Call>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// With the receiver, for a method.
    pub arguments: u32,
    /// Of the callee's name.
    pub range: ByteRange,
}

/// One entry of an `import` or an `export .. from` that leads to a definition.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoundImport {
    /// An index into [`ModuleCode::names`].
    pub name: u32,
    /// The one that the statement names, which may only pass the name on.
    pub module: u32,
    /// From the original name to the start of its alias.
    pub renaming: Option<ByteRange>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedDefinition {
    pub name: String,
    pub kind: DefinitionKind,
    /// Of its name.
    pub range: ByteRange,
    /// The names that a user of it needs as well, as indices into [`ModuleCode::names`].
    pub signature: Vec<u32>,
    /// The names that only its own code needs.
    pub body: Vec<u32>,
    pub methods: Vec<String>,
    /// Those of it and of its methods whose meaning depends on where they stand.
    pub defaults: Vec<DefaultValue>,
    pub extent: Extent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DefinitionKind {
    Function,
    ExternFunction,
    Type,
    Variable,
    /// Or a hook.
    Test,
    /// In syntax that sfnd does not know.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DefaultValue {
    pub method: Option<String>,
    /// The parameter's place in its list.
    pub parameter: u32,
    pub value: ByteRange,
    /// The parameter's type, if a function at the top level could return the value.
    pub standalone_type: Option<ByteRange>,
    pub uses_parameter: bool,
    /// The effect list of its function.
    pub effects: ByteRange,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MethodCall {
    pub name: String,
    pub call: Call,
    pub receiver: Receiver,
    /// Set unless the receiver is a name whose type is plain to see.
    pub indirect: Option<Indirect>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Receiver {
    /// Which declares the method.
    Struct(DefinitionId),
    /// No struct's method is meant.
    Other,
    /// Any struct's may be.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Indirect {
    /// Of the receiver.
    pub start: u32,
    /// From the dot to the opening parenthesis.
    pub joint: ByteRange,
}

/// A piece of code that can be reached, and that the compiler must therefore not leave out.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Requirement {
    pub kind: RequirementKind,
    pub range: ByteRange,
    /// The index of the definition that holds it.
    pub definition: u32,
    /// Set if it is in code of which there is a copy for each list of type arguments.
    pub generic: Option<GenericCode>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RequirementKind {
    Assert,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GenericCode {
    Function,
    /// Of a generic struct.
    Method(String),
}

/// The calls and branches of one body that can be reached, in the order in which they run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    /// The index of its definition. `None` for all lambdas and inner functions together.
    pub definition: Option<u32>,
    pub method: Option<String>,
    pub operations: Vec<Operation>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operation {
    pub kind: OperationKind,
    pub range: ByteRange,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum OperationKind {
    /// An index into [`ModuleCode::names`].
    Call(u32),
    /// An index into [`ModuleCode::method_calls`].
    MethodCall(u32),
    /// Of an `if` or a `while`.
    Condition,
    /// A `for`.
    Loop,
    Arm,
}

/// A name with two meanings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clash {
    pub name: String,
    /// Where the module uses or binds it.
    pub range: ByteRange,
    pub first: DefinitionId,
    pub second: DefinitionId,
}

impl BuildPlan {
    pub fn definitions_of(&self, module: u32) -> impl Iterator<Item = DefinitionId> + use<> {
        let count = self.code[module as usize].definitions.len() as u32;
        (0..count).map(move |index| DefinitionId { module, index })
    }

    pub fn definition(&self, id: DefinitionId) -> &PlannedDefinition {
        &self.code[id.module as usize].definitions[id.index as usize]
    }
}

impl Deref for BuildPlan {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}
