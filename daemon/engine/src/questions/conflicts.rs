//! Names that mean different things in different modules.

use rustc_hash::FxHashSet;
use sfnd_protocol::{self as wire, Conflict, Conflicts, Purpose};
use sfnd_resolve::{AbsolutePath, Namesake};

use super::survey::{Empty, Survey};
use super::{Context, strings};

pub fn answer(context: Context, paths: &[String]) -> Conflicts {
    let survey = Survey::new(context, Purpose::Check, paths, Empty::IsAFault);
    let mut seen = FxHashSet::default();
    let preludes = (survey.projects())
        .filter_map(|project| survey.prelude(&project.workspace))
        .filter(|prelude| seen.insert(std::ptr::from_ref(*prelude)));
    let conflicts = survey.graph.conflicts(preludes).into_iter();
    let names = conflicts.map(|(name, namesakes)| Conflict {
        name: name.to_owned(),
        meanings: namesakes.into_iter().map(meaning).collect(),
    });
    Conflicts {
        names: names.collect(),
        diagnostics: survey.all_faults(),
    }
}

fn meaning((path, namesake): (&AbsolutePath, Namesake)) -> wire::Meaning {
    wire::Meaning {
        module: wire::Module {
            slug: namesake.slug.to_string(),
            path: path.to_string(),
        },
        signature: namesake.declaration.signature(),
        prelude: namesake.is_in_prelude,
        imported_by: strings(namesake.importers),
    }
}
