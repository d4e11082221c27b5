//! Each question as a type of its own, which fixes the type of its answer.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Answer, Goal, Purpose, Query, paths};

/// A question whose answer has a known type. [`Question`] itself is one, and gets any [`Answer`].
pub trait Ask: Clone {
    type Answer;

    fn to_wire(query: &Query<Self>) -> Cow<'_, Query>;

    /// `None` if it answers another question.
    fn from_wire(answer: Answer) -> Option<Self::Answer>;
}

impl Ask for Question {
    type Answer = Answer;

    fn to_wire(query: &Query) -> Cow<'_, Query> {
        Cow::Borrowed(query)
    }

    fn from_wire(answer: Answer) -> Option<Answer> {
        Some(answer)
    }
}

/// Makes of each row a variant of [`Question`], and a struct with the same name and fields.
macro_rules! questions {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($(#[$wire:meta])* $field:ident: $type:ty,)* } -> $answer:ty,
    )*) => {
        /// Each question gets the [`Answer`] variant of the same name.
        #[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Question {
            $($(#[$doc])* $name { $($(#[$wire])* $field: $type,)* },)*
        }

        $(
            $(#[$doc])*
            #[derive(Debug, Clone, PartialEq, Eq)]
            pub struct $name {
                $(pub $field: $type,)*
            }

            impl Ask for $name {
                type Answer = $answer;

                fn to_wire(query: &Query<Self>) -> Cow<'_, Query> {
                    let Self { $($field,)* } = query.question.clone();
                    Cow::Owned(Query {
                        environment: query.environment.clone(),
                        unsaved: query.unsaved.clone(),
                        question: Question::$name { $($field,)* },
                    })
                }

                fn from_wire(answer: Answer) -> Option<$answer> {
                    match answer {
                        Answer::$name(answer) => Some(answer),
                        _ => None,
                    }
                }
            }
        )*

        impl Question {
            /// Has it answered as the question of its own type.
            pub fn answer_with<A>(self, answerer: A) -> Answer
            where
                $(A: Answerer<$name>,)*
            {
                match self {
                    $(Self::$name { $($field,)* } => {
                        Answer::$name(answerer.answer(&$name { $($field,)* }))
                    })*
                }
            }
        }
    };
}

/// Whatever can answer questions of one type.
pub trait Answerer<Q: Ask> {
    fn answer(self, question: &Q) -> Q::Answer;
}

// The order is that of the wire, so a new question goes last.
questions! {
    /// Each entry's own source set. A directory stands for its sources, its tests or its package.
    Resolve {
        purpose: Purpose,
        #[serde(deserialize_with = "paths::many")]
        entries: Vec<String>,
    } -> crate::Resolution,
    /// Each file's declarations, without bodies.
    Interface {
        #[serde(deserialize_with = "paths::many")]
        files: Vec<String>,
    } -> Vec<crate::ModuleInterface>,
    /// Findings in the files at or below these paths, and errors in what they import.
    Check {
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
        allow_bare_assert: bool,
    } -> crate::CheckReport,
    /// How a module, named by its slug or else by its path, comes to be in an entry's source set.
    Why {
        purpose: Purpose,
        #[serde(deserialize_with = "paths::one")]
        entry: String,
        slug: String,
        #[serde(deserialize_with = "paths::one")]
        path: String,
    } -> crate::Explanation,
    /// The imports of the files at or below these paths, followed to the end.
    Graph {
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
    } -> crate::ImportGraph,
    /// Names with more than one meaning among what the files at or below these paths import.
    Conflicts {
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
    } -> crate::Conflicts,
    /// Which tests at or below `within` the `changed` paths reach. Those need not exist. If `within`
    /// is empty, it is the workspaces or projects that hold `near` and the changed paths.
    Affected {
        #[serde(deserialize_with = "paths::one")]
        near: String,
        #[serde(deserialize_with = "paths::many")]
        within: Vec<String>,
        #[serde(deserialize_with = "paths::many")]
        changed: Vec<String>,
    } -> crate::AffectedTests,
    /// What to build for these paths or, with none, for the directory `near`. Without its modules a
    /// plan is small, and still tells whether anything has changed.
    Plan {
        goal: Goal,
        #[serde(deserialize_with = "paths::one")]
        near: String,
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
        with_modules: bool,
    } -> crate::Plan,
    /// One of the questions in [`editor`](crate::editor), each of which has a type of its own too.
    Editor {
        question: crate::editor::EditorQuestion,
    } -> Box<crate::editor::EditorAnswer>,
    /// As `Affected`, with why each test is chosen. A baseline tells what `changed` may lack.
    Impact {
        #[serde(deserialize_with = "paths::one")]
        near: String,
        #[serde(deserialize_with = "paths::many")]
        within: Vec<String>,
        #[serde(deserialize_with = "paths::many")]
        changed: Vec<String>,
        baseline: Option<Box<crate::Baseline>>,
    } -> crate::Impact,
    /// A plan for the `sfn` that will build it.
    Build {
        goal: Goal,
        #[serde(deserialize_with = "paths::one")]
        near: String,
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
        /// Whether it has its modules, and what the code of each means.
        with_code: bool,
        /// What the toolchain says its version is. Without it, the name of its directory tells.
        sfn_version: Option<String>,
    } -> crate::BuildPlan,
    /// One for each test file that a plan of the same paths has.
    Fingerprints {
        #[serde(deserialize_with = "paths::one")]
        near: String,
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
    } -> Vec<crate::Fingerprint>,
    /// The functions that the tests at or below these paths should cover, by module.
    Functions {
        #[serde(deserialize_with = "paths::many")]
        paths: Vec<String>,
    } -> Vec<crate::ModuleFunctions>,
}
