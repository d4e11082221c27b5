//! The questions of editors, agents and scripts about names: all are [`Question::Editor`].
//!
//! Their answers follow the unsaved texts at once and the disk within a second. [`Rename`],
//! [`MoveFiles`] and any question whose [`Subject`] is no offset confirm the disk first.
//!
//! A search covers the workspace or capsule that holds its subject, or a loose file's directory.
//! `within` adds directories, such as an editor's folders.

mod answer;
mod text;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use answer::*;
pub use text::*;

use crate::{Answer, Ask, Query, Question, paths};

/// The symbol that a question is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Subject {
    /// The name at, or just before, this byte. Past the end of the file means at its end.
    Offset {
        #[serde(deserialize_with = "paths::one")]
        path: String,
        offset: u32,
    },
    /// Counted from 1, as in a diagnostic.
    Position {
        #[serde(deserialize_with = "paths::one")]
        path: String,
        line: u32,
        column: u32,
    },
    /// `name` or `Type.member`, as the file `near` means it, or as declared in the workspace that
    /// holds the directory `near`.
    Name {
        #[serde(deserialize_with = "paths::one")]
        near: String,
        name: String,
    },
}

/// A file or a directory.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Move {
    #[serde(deserialize_with = "paths::one")]
    pub from: String,
    #[serde(deserialize_with = "paths::one")]
    pub to: String,
}

/// Makes of each row a variant of both enums, and a struct that fixes the type of its answer.
macro_rules! editor_questions {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($(#[$wire:meta])* $field:ident: $type:ty,)* } -> $answer:ty,
    )*) => {
        #[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum EditorQuestion {
            $($name($name),)*
        }

        /// The variant with the question's name, or else `Refused`.
        #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
        pub enum EditorAnswer {
            Refused(Refusal),
            $($name($answer),)*
        }

        $(
            $(#[$doc])*
            #[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
            pub struct $name {
                $($(#[$wire])* pub $field: $type,)*
            }

            impl Ask for $name {
                type Answer = Result<$answer, Refusal>;

                fn to_wire(query: &Query<Self>) -> Cow<'_, Query> {
                    let question = EditorQuestion::$name(query.question.clone());
                    Cow::Owned(Query {
                        environment: query.environment.clone(),
                        unsaved: query.unsaved.clone(),
                        question: Question::Editor { question },
                    })
                }

                fn from_wire(answer: Answer) -> Option<Self::Answer> {
                    let Answer::Editor(answer) = answer else {
                        return None;
                    };
                    match *answer {
                        EditorAnswer::$name(answer) => Some(Ok(answer)),
                        EditorAnswer::Refused(refusal) => Some(Err(refusal)),
                        _ => None,
                    }
                }
            }
        )*
    };
}

// The order is that of the wire, so a new question goes last.
editor_questions! {
    /// The findings of each of `files`, even if there are none, W0210 aside. `with_importers` adds
    /// each file that imports one of them, directly or not, and has an error. That
    /// takes a search, so ask for it apart from the keystroke.
    Diagnose {
        #[serde(deserialize_with = "paths::many")]
        files: Vec<String>,
        with_importers: bool,
        #[serde(deserialize_with = "paths::many")]
        within: Vec<String>,
    } -> Vec<FileFindings>,
    /// Through aliases and re-exports. A specifier leads to its module. This also gives the item
    /// that a call hierarchy starts from.
    Definition {
        subject: Subject,
    } -> Targets,
    /// The declared types in the subject's type.
    TypeDefinition {
        subject: Subject,
    } -> Targets,
    /// The structs that implement an interface, or their methods for one of its methods.
    Implementations {
        subject: Subject,
        #[serde(deserialize_with = "paths::many")]
        within: Vec<String>,
    } -> Targets,
    /// Every name whose definition is the subject's, and its declaration. Sorted by place.
    References {
        subject: Subject,
        #[serde(deserialize_with = "paths::many")]
        within: Vec<String>,
    } -> Vec<Reference>,
    /// The references in the subject's own file.
    Highlights {
        subject: Subject,
    } -> Vec<Reference>,
    IncomingCalls {
        subject: Subject,
        #[serde(deserialize_with = "paths::many")]
        within: Vec<String>,
    } -> Vec<Calls>,
    OutgoingCalls {
        subject: Subject,
    } -> Vec<Calls>,
    /// A file's declarations and their members, in source order. Its tests are among them.
    Outline {
        #[serde(deserialize_with = "paths::one")]
        path: String,
    } -> Vec<OutlineEntry>,
    /// The best few hundred declarations and members whose names hold the pattern's letters in order.
    WorkspaceSymbols {
        pattern: String,
        #[serde(deserialize_with = "paths::many")]
        within: Vec<String>,
    } -> Vec<Symbol>,
    PrepareRename {
        subject: Subject,
    } -> Renamable,
    Rename {
        subject: Subject,
        new_name: String,
        #[serde(deserialize_with = "paths::many")]
        within: Vec<String>,
    } -> Renaming,
    /// The edits that keep imports right. Ask before the move: they name files by their old paths.
    MoveFiles {
        #[serde(deserialize_with = "paths::bounded")]
        moves: Vec<Move>,
        #[serde(deserialize_with = "paths::many")]
        within: Vec<String>,
    } -> Vec<FileEdit>,
    Complete {
        #[serde(deserialize_with = "paths::one")]
        path: String,
        offset: u32,
    } -> Completions,
    SignatureHelp {
        #[serde(deserialize_with = "paths::one")]
        path: String,
        offset: u32,
    } -> Option<Signature>,
    Hover {
        subject: Subject,
    } -> Description,
    /// Those between two bytes.
    InlayHints {
        #[serde(deserialize_with = "paths::one")]
        path: String,
        start: u32,
        end: u32,
    } -> Vec<InlayHint>,
    /// The names between two bytes, in order.
    SemanticTokens {
        #[serde(deserialize_with = "paths::one")]
        path: String,
        start: u32,
        end: u32,
    } -> Vec<SemanticToken>,
    Folds {
        #[serde(deserialize_with = "paths::one")]
        path: String,
    } -> Vec<Fold>,
    /// A file's tests without its hooks, each named as a test filter takes it.
    Tests {
        #[serde(deserialize_with = "paths::one")]
        path: String,
    } -> Vec<Symbol>,
    /// Why a function, a method or a test needs each of its effects.
    Effects {
        subject: Subject,
    } -> EffectTrace,
}
