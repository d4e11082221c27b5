//! One module for each question. Each is a function of the query and of what the view shows.

mod affected;
mod check;
mod conflicts;
mod graph;
mod imports;
mod interface;
mod plan;
mod resolve;
mod surroundings;
mod survey;
mod why;

use sfnd_protocol::{self as wire, Answer, Query, Question};
use sfnd_resolve::{Purpose, Resolver, Setup};

pub use check::Checked;

use crate::host::portable;
use crate::view::{Texts, View};

/// What every question has to hand.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    view: &'a View<'a>,
    setup: &'a Setup,
    environment: &'a wire::Environment,
}

pub fn answer(view: &View, query: &Query) -> Answer {
    let environment = &query.environment;
    let setup = Setup {
        home: environment.home.as_deref().map(portable),
        runtime_root: environment.runtime_root.as_deref().map(portable),
        toolchain: environment.toolchain.as_deref().map(portable),
        keep_unreachable: environment.keep_unreachable,
        full_runtime: environment.full_runtime,
    };
    let context = Context {
        view,
        setup: &setup,
        environment,
    };
    match &query.question {
        Question::Resolve { purpose, entries } => {
            Answer::Resolve(resolve::answer(context, *purpose, entries))
        }
        Question::Interface { files } => Answer::Interface(interface::answer(context, files)),
        Question::Check {
            paths,
            allow_bare_assert,
        } => Answer::Check(check::answer(context, paths, *allow_bare_assert)),
        Question::Why {
            purpose,
            entry,
            slug,
            path,
        } => Answer::Why(why::answer(context, *purpose, entry, slug, path)),
        Question::Graph { paths } => Answer::Graph(graph::answer(context, paths)),
        Question::Conflicts { paths } => Answer::Conflicts(conflicts::answer(context, paths)),
        Question::Affected {
            near,
            within,
            changed,
        } => Answer::Affected(affected::answer(context, near, within, changed)),
        Question::Plan {
            goal,
            near,
            paths,
            with_modules,
        } => Answer::Plan(plan::answer(context, *goal, near, paths, *with_modules)),
    }
}

pub fn texts_needed(question: &Question) -> Texts {
    match question {
        Question::Check { .. } => Texts::Read,
        _ => Texts::None,
    }
}

impl<'a> Context<'a> {
    fn resolver(self, purpose: wire::Purpose) -> Resolver<'a> {
        let purpose = match purpose {
            wire::Purpose::Check => Purpose::Check,
            wire::Purpose::Test => Purpose::Test,
            wire::Purpose::Build => Purpose::Build,
        };
        Resolver::new(self.view, self.setup, purpose)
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
