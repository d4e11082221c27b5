//! What the editor's questions are answered with.

use serde::{Deserialize, Serialize};

use super::{FileEdit, Place, TextEdit, TextPoint, TextRange};
use crate::Diagnostic;

/// Why there is no answer. The message is for the user.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
    /// What it is about: the clashing name, or each symbol that a name could mean.
    pub places: Vec<Place>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RefusalKind {
    /// The file cannot be read, or has no such position.
    BadPlace,
    /// Nothing is there, or has that name. An editor shows this only for a rename.
    NoSymbol,
    /// Several symbols have that name.
    Ambiguous,
    /// It is built in, or belongs to a dependency.
    ReadOnly,
    InvalidName,
    /// The edit would change what some name means, or might.
    Conflict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SymbolKind {
    Module,
    /// A built-in one, such as `fs`.
    Namespace,
    Function,
    Method,
    Struct,
    Enum,
    Interface,
    TypeAlias,
    TypeParameter,
    Field,
    Variant,
    Global,
    Variable,
    Parameter,
    /// A test or a hook.
    Test,
    Effect,
    Keyword,
}

/// A declaration. To ask more about it, point at `place.range.start.offset`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    /// The type that it is a member of.
    pub container: Option<String>,
    pub signature: String,
    /// Its name.
    pub place: Place,
    /// All of it, the name included.
    pub extent: TextRange,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Targets {
    /// The name that was pointed at.
    pub origin: Option<TextRange>,
    /// Empty for what is built in.
    pub symbols: Vec<Symbol>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Declaration,
    /// In an import or export list.
    Import,
    Read,
    Write,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reference {
    pub place: Place,
    pub role: Role,
}

/// The calls between the function asked about and one other.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calls {
    pub other: Symbol,
    /// In the caller's file.
    pub sites: Vec<TextRange>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutlineEntry {
    pub symbol: Symbol,
    /// The index of the earlier entry that it is a member of.
    pub parent: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Renamable {
    pub name: String,
    pub range: TextRange,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Renaming {
    pub old_name: String,
    /// Sorted by path.
    pub files: Vec<FileEdit>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Completions {
    /// What an item replaces: the part of the word or the path before the cursor.
    pub range: TextRange,
    /// Best first.
    pub items: Vec<Completion>,
    /// More typing may bring items that are not here, so ask again.
    pub is_incomplete: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Completion {
    /// Also the text to insert.
    pub label: String,
    pub kind: SymbolKind,
    /// Its signature or its type.
    pub detail: String,
    /// The parameters that a call needs, if it is a function and no `(` follows.
    pub parameters: Option<Vec<String>>,
    pub import: Option<AutoImport>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AutoImport {
    pub specifier: String,
    pub edit: TextEdit,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub label: String,
    /// The bytes of `label` at which each parameter starts and ends.
    pub parameters: Vec<(u32, u32)>,
    pub active_parameter: Option<u32>,
    pub comment: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub range: TextRange,
    /// Sailfin source: a declaration without its body, or a name with its type.
    pub signature: String,
    /// The type or the module that declares it, if that is not the file in hand.
    pub container: Option<String>,
    pub effects: Vec<String>,
    /// The comment above it, as plain text without the slashes.
    pub comment: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InlayHint {
    pub at: TextPoint,
    pub kind: HintKind,
    /// `: int` for a type, `name:` for a parameter.
    pub label: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum HintKind {
    Type,
    Parameter,
}

/// A name, on one line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SemanticToken {
    pub range: TextRange,
    pub kind: SymbolKind,
    pub is_declaration: bool,
    pub is_mutable: bool,
    pub is_builtin: bool,
}

/// It spans several lines. A block's range includes its brackets.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fold {
    pub range: TextRange,
    pub kind: FoldKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FoldKind {
    Block,
    Comment,
    Imports,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EffectTrace {
    pub function: Symbol,
    /// Those that it declares, then those that it lacks.
    pub effects: Vec<EffectChain>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EffectChain {
    pub effect: String,
    pub is_declared: bool,
    /// A shortest chain from the function to where the effect arises. Empty if nothing needs it.
    pub calls: Vec<EffectCall>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EffectCall {
    pub callee: String,
    pub site: Place,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileFindings {
    pub path: String,
    pub findings: Vec<Finding>,
}

/// What `Check` gives, with its places as ranges.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    /// Empty and at the start of the file, if the diagnostic has no location.
    pub range: TextRange,
    pub related: Option<TextRange>,
    /// The edits of the diagnostic's suggestion.
    pub fix: Vec<TextEdit>,
}
