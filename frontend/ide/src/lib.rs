//! What an editor asks about Sailfin code, in plain types. Start at [`Workspace`].
//!
//! Invariants:
//! - It knows no protocol and does no I/O. Texts come from a [`Host`], and places are byte spans.
//! - Nothing is kept between questions. A question infers only the declarations that it is about,
//!   which costs less than keeping a tree right across edits would.
//! - Every feature reads one classification of a file's names, so references are the inverse of
//!   definition by construction.
//! - A rename is tried on the texts before it is offered. If a name might mean something else
//!   afterwards, it is refused.

mod calls;
mod complete;
mod definition;
mod effects;
mod file;
mod folds;
mod fuzzy;
mod hints;
mod hover;
mod moves;
mod names;
mod navigate;
mod outline;
mod references;
mod refusal;
mod rename;
mod search;
mod signature;
mod specifier;
mod tokens;
mod words;
mod workspace;

use sfnd_resolve::{AbsolutePath, EntryId};
use sfnd_syntax::Span;

pub use calls::Calls;
pub use complete::{AutoImport, Completion, Completions};
pub use effects::{EffectCall, EffectChain, EffectTrace};
pub use folds::{Fold, FoldKind, folds};
pub use hints::{HintKind, InlayHint};
pub use hover::Description;
pub use moves::Move;
pub use names::Role;
pub use navigate::Targets;
pub use outline::{OutlineEntry, Symbol, SymbolKind, outline, tests};
pub use references::Reference;
pub use refusal::{Refusal, RefusalKind};
pub use rename::{Renamable, Renaming};
pub use signature::Signature;
pub use tokens::SemanticToken;
pub use words::Words;
pub use workspace::{Host, Workspace};

/// A byte of one of the graph's entries.
#[derive(Debug, Clone, Copy)]
pub struct Cursor {
    pub entry: EntryId,
    pub offset: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub path: AbsolutePath,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub replacement: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdit {
    pub path: AbsolutePath,
    /// In order, and none overlaps another.
    pub edits: Vec<Edit>,
}

impl FileEdit {
    pub fn apply(&self, text: &str) -> String {
        let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
        for edit in &self.edits {
            edited.push_str(Span::new(copied, edit.span.start).text(text));
            edited.push_str(&edit.replacement);
            copied = edit.span.end;
        }
        edited + Span::new(copied, text.len() as u32).text(text)
    }
}

/// Whether a cursor at `offset` is in a span or at either end of it.
fn touches(span: Span, offset: u32) -> bool {
    span.start <= offset && offset <= span.end
}
