//! One module for each question. Each is a function of the query and of what the view shows.

mod affected;
mod check;
mod conflicts;
pub mod editor;
mod functions;
mod graph;
mod handles;
mod inspect;
mod interface;
mod plan;
mod resolve;
mod survey;
mod why;

use std::collections::BTreeSet;
use std::ops::Deref;

use sfnd_protocol::{self as wire, Answerer, Ask, Query, Question, question};
use sfnd_resolve::{Purpose, Resolver, Setup, path};

pub use check::{Check, Checked, DetachedCheck, KeptBaseline};
pub use inspect::{Inspector, inspect};
pub use plan::Linked;

use crate::host::portable;
use crate::view::{Texts, View};

/// What every question has to hand.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    view: &'a View<'a>,
    environment: &'a wire::Environment,
    /// What the toolchain has told the client.
    sfn_version: Option<&'a str>,
}

/// A question that the engine answers.
pub trait Answerable: Ask<Answer: Send> + Sync {
    #[doc(hidden)]
    fn answer(&self, context: Context) -> Self::Answer;

    #[doc(hidden)]
    fn texts_needed(&self) -> Texts {
        Texts::None
    }
}

impl Answerable for question::Resolve {
    fn answer(&self, context: Context) -> Self::Answer {
        resolve::answer(context, self.purpose, &self.entries)
    }
}

impl Answerable for question::Interface {
    fn answer(&self, context: Context) -> Self::Answer {
        interface::answer(context, &self.files)
    }
}

impl Answerable for question::Check {
    fn answer(&self, context: Context) -> Self::Answer {
        let check = Check::new(context, self);
        let report = check.report();
        if context.view.store.is_for_one_query {
            // The process is about to end, which frees it sooner.
            std::mem::forget(check);
        }
        report
    }

    fn texts_needed(&self) -> Texts {
        Texts::Read
    }
}

impl Answerable for question::Why {
    fn answer(&self, context: Context) -> Self::Answer {
        why::answer(context, self)
    }
}

impl Answerable for question::Graph {
    fn answer(&self, context: Context) -> Self::Answer {
        graph::answer(context, &self.paths)
    }
}

impl Answerable for question::Conflicts {
    fn answer(&self, context: Context) -> Self::Answer {
        conflicts::answer(context, &self.paths)
    }
}

impl Answerable for question::Affected {
    fn answer(&self, context: Context) -> Self::Answer {
        affected::answer_without_reasons(context, self)
    }
}

impl Answerable for question::Impact {
    fn answer(&self, context: Context) -> Self::Answer {
        affected::answer(context, self)
    }
}

impl Answerable for question::Fingerprints {
    fn answer(&self, context: Context) -> Self::Answer {
        affected::fingerprints::answer(context, self)
    }
}

impl Answerable for question::Functions {
    fn answer(&self, context: Context) -> Self::Answer {
        functions::answer(context, self)
    }
}

impl Answerable for question::Plan {
    fn answer(&self, context: Context) -> Self::Answer {
        let detail = if self.with_modules {
            plan::Detail::Modules
        } else {
            plan::Detail::Targets
        };
        plan::answer(context, self.goal, &self.near, &self.paths, detail).plan
    }
}

impl Answerable for question::Build {
    fn answer(&self, context: Context) -> Self::Answer {
        let context = Context {
            sfn_version: self.sfn_version.as_deref(),
            ..context
        };
        let detail = match self.with_code {
            true => plan::Detail::Code,
            false => plan::Detail::Targets,
        };
        plan::answer(context, self.goal, &self.near, &self.paths, detail)
    }
}

impl Answerable for Question {
    fn answer(&self, context: Context) -> Self::Answer {
        self.clone().answer_with(context)
    }

    fn texts_needed(&self) -> Texts {
        match self {
            Self::Check { .. } => Texts::Read,
            _ => Texts::None,
        }
    }
}

impl<Q: Answerable> Answerer<Q> for Context<'_> {
    fn answer(self, question: &Q) -> Q::Answer {
        question.answer(self)
    }
}

pub fn answer<Q: Answerable>(view: &View, query: &Query<Q>) -> Q::Answer {
    query
        .question
        .answer(Context::new(view, &query.environment))
}

impl<'a> Context<'a> {
    pub(crate) fn new(view: &'a View<'a>, environment: &'a wire::Environment) -> Self {
        Self {
            view,
            environment,
            sfn_version: None,
        }
    }

    fn resolver(self, purpose: wire::Purpose) -> Resolver<'a> {
        let purpose = match purpose {
            wire::Purpose::Check => Purpose::Check,
            wire::Purpose::Test => Purpose::Test,
            wire::Purpose::Build => Purpose::Build,
        };
        Resolver::new(self.view, &self.setup(), purpose)
    }

    fn setup(self) -> Setup {
        let environment = self.environment;
        Setup {
            home: environment.home.as_deref().map(portable),
            runtime_root: environment.runtime_root.as_deref().map(portable),
            toolchain: environment.toolchain.as_deref().map(portable),
            toolchain_version: self.sfn_version.map(str::to_owned),
            keep_unreachable: environment.keep_unreachable,
            full_runtime: environment.full_runtime,
        }
    }
}

fn strings<'a, T: ToString + 'a>(items: impl IntoIterator<Item = &'a T>) -> Vec<String> {
    items.into_iter().map(T::to_string).collect()
}

fn wire_import(import: &sfnd_syntax::Import) -> wire::Import {
    let name = |imported: &sfnd_syntax::ImportedName| match &imported.alias {
        Some(alias) => format!("{} as {alias}", imported.name),
        None => imported.name.to_string(),
    };
    wire::Import {
        specifier: import.specifier.to_string(),
        reexport: import.reexport,
        names: import.names.iter().map(name).collect(),
    }
}

/// Sorted, and without those that lie in another.
fn outermost<P: Deref<Target = str> + Ord>(directories: impl IntoIterator<Item = P>) -> Vec<P> {
    let all = BTreeSet::from_iter(directories);
    let mut kept: Vec<P> = Vec::new();
    for directory in all {
        if !kept.iter().any(|it| path::below(it, &directory).is_some()) {
            kept.push(directory);
        }
    }
    kept
}
