//! Of the entries whose modules have changed, spares those that reach none of the changes.
//!
//! The earlier texts stand in for the files in a second view, in which the same paths are surveyed again.

use rustc_hash::FxHashSet;
use sfnd_impact::{Difference, Extent, Part, PartKind};
use sfnd_protocol::{ImpactReason as Reason, Purpose};
use sfnd_resolve::{EntryId, Files, Graph};

use super::Cause;
use super::changes::Changes;
use super::footprints::Footprints;
use super::sources::SourceImpact;
use crate::parallel;
use crate::questions::Context;
use crate::questions::survey::{Empty, Survey};
use crate::view::Texts;

/// `survey` is that of `paths`. A test counts by what it reaches, and a program by all its code: a
/// test that starts one may as well build others from its modules.
pub(super) fn impact<'c>(
    context: Context,
    survey: &Survey,
    (purpose, paths): (Purpose, &[String]),
    changes: &'c Changes<'c>,
) -> SourceImpact<'c> {
    let mut impact = SourceImpact::of(survey, changes, purpose);
    let Some(others) = without_comparable(survey, changes) else {
        return impact;
    };
    let certain = SourceImpact::of(survey, &others, purpose).entries;
    let mut doubtful = Vec::new();
    for (place, (_, certain)) in certain.into_iter().enumerate() {
        let cause = &mut impact.entries[place].1;
        match certain {
            Some(_) => *cause = certain,
            None => doubtful.extend(cause.as_ref().map(|_| place)),
        }
    }
    if doubtful.is_empty() {
        return impact;
    }

    let view = survey.view.anew(Texts::None);
    let view = view.with_unsaved(changes.earlier_sources());
    let earlier_context = Context::new(&view, context.environment);
    let earlier = Survey::new(earlier_context, purpose, paths, Empty::IsFine);
    // What only the earlier imports lead to is part of the evidence for the answer too.
    for (_, node) in earlier.graph.nodes() {
        _ = survey.view.source(&node.path);
    }
    let earlier_entries = Vec::from_iter(earlier.entries());
    let pairs = doubtful.into_iter().filter_map(|place| {
        let (now, then) = (impact.entries[place].0, *earlier_entries.get(place)?);
        (path_of(&survey.graph, now) == path_of(&earlier.graph, then)).then_some((place, now, then))
    });
    let pairs = Vec::from_iter(pairs);
    let present = Footprints::new(
        context,
        survey,
        &Vec::from_iter(pairs.iter().map(|it| it.1)),
    );
    let past = Vec::from_iter(pairs.iter().map(|it| it.2));
    let past = Footprints::new(earlier_context, &earlier, &past);
    let extent = match purpose {
        Purpose::Test => Extent::Reached,
        _ => Extent::SourceSet,
    };
    let new_sources = FxHashSet::from_iter(changes.new_sources());
    let causes = parallel::map(&pairs, |&(place, now, then)| {
        let by_module = impact.entries[place].1.as_ref()?;
        let footprint = present.of(now, &survey.graph.source_set(now), extent);
        let earlier_set = earlier.graph.source_set(then);
        // An import that led nowhere then, or to a file that this one now hides.
        let mut held = earlier_set
            .modules
            .iter()
            .map(|it| &*earlier.graph[*it].path);
        if let Some(new) = held.find(|it| new_sources.contains(it)) {
            return Some(Cause::new(new, Reason::Module));
        }
        let earlier_footprint = past.of(then, &earlier_set, extent);
        let of_part = |graph: &Graph, part: &Part| {
            let module = &graph[part.module].path;
            let changed = changes.touching(module).unwrap_or(&by_module.changed);
            let is_own = changed == path_of(&survey.graph, now) && changed == &**module;
            match is_own {
                true => Cause::new(changed, Reason::Module),
                false => Cause::new(changed, reason(part, module)),
            }
        };
        Some(match footprint.difference(&earlier_footprint)? {
            Difference::Reaches(part) => of_part(&survey.graph, part),
            Difference::NoLongerReaches(part) => of_part(&earlier.graph, part),
            Difference::OrderOfInitialisers => Cause::new(&by_module.changed, Reason::Order),
            Difference::Setting => by_module.clone(),
        })
    });
    if !view.is_torn() {
        for ((place, ..), cause) in pairs.into_iter().zip(causes) {
            impact.entries[place].1 = cause;
        }
    }
    impact
}

/// `None` if no change can be compared. That of a file which is also a module by another name
/// cannot, as the earlier text stands in under one name only.
fn without_comparable<'c>(survey: &Survey, changes: &Changes<'c>) -> Option<Changes<'c>> {
    let known = changes.earlier_sources().iter().map(|it| &*it.0);
    let mut comparable = FxHashSet::from_iter(known);
    changes.removals().for_each(|it| _ = comparable.remove(it));
    for (_, node) in survey.graph.nodes() {
        if comparable.is_empty() {
            break;
        }
        if let Some(changed) = changes.touching(&node.path).filter(|it| **it != *node.path) {
            comparable.remove(changed);
        }
    }
    (!comparable.is_empty()).then(|| changes.without(&comparable))
}

fn reason(part: &Part, module: &str) -> Reason {
    let module = module.to_owned();
    match part.kind {
        PartKind::Errors => Reason::Errors { module },
        _ if part.name.is_empty() => Reason::Module,
        _ => Reason::Declaration {
            module,
            name: part.name.to_string(),
        },
    }
}

fn path_of<'g>(graph: &'g Graph, entry: EntryId) -> &'g str {
    &graph[graph[entry].node].path
}
