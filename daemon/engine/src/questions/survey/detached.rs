//! A survey between two queries, and how the second brings it up to date.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use sfnd_protocol::Purpose;
use sfnd_resolve::{DetachedGraph, EntryId, Fault, FileChanges, Files, Resolver, Revision};

use super::{Empty, Found, Preludes, Survey, find};
use crate::view::{Stage, View};

pub struct DetachedSurvey {
    graph: DetachedGraph,
    named: Vec<Result<EntryId, Fault>>,
    preludes: Preludes,
}

impl Survey<'_> {
    pub fn detach(self) -> DetachedSurvey {
        DetachedSurvey {
            graph: self.graph.with_files(()),
            named: self.named,
            preludes: self.preludes,
        }
    }
}

impl DetachedSurvey {
    pub fn weight(&self) -> usize {
        self.graph.weight() + size_of_val(&*self.named)
    }

    /// With `find_again`, which is what [`Survey::new`] was given, the named paths are searched anew.
    /// Also returns whether that found other files.
    pub fn revise<'a>(
        self,
        view: &'a View<'a>,
        changes: &FileChanges,
        find_again: Option<(Purpose, &[String], Empty)>,
    ) -> (Survey<'a>, Revision, bool) {
        let (graph, mut named) = (self.graph.with_files(view as &dyn Files), self.named);
        let found = find_again.map(|(purpose, paths, empty)| {
            view.in_stage(Stage::Discovery, || find(view, purpose, paths, empty))
        });
        let path_of = |entry: EntryId| &graph[graph[entry].node].path;
        let is_same =
            |(new, old): (&Result<Found, Fault>, &Result<EntryId, Fault>)| match (new, old) {
                (Ok(Found::File(file)), Ok(entry)) => file == path_of(*entry),
                (Err(new), Err(old)) => new == old,
                _ => false,
            };
        // Files are mostly added and deleted in one place, so most of the list stays as it is.
        let replacement = found.and_then(|mut found| {
            let start = found
                .iter()
                .zip(&named)
                .take_while(|it| is_same(*it))
                .count();
            let ends = found[start..].iter().rev().zip(named[start..].iter().rev());
            let end = ends.take_while(|it| is_same(*it)).count();
            found.truncate(found.len() - end);
            let (old, new) = (start..named.len() - end, found.split_off(start));
            let entries = named[old.clone()].iter().flatten();
            let known = FxHashMap::from_iter(entries.map(|it| (path_of(*it).clone(), *it)));
            (!old.is_empty() || !new.is_empty()).then_some((old, new, known))
        });

        let mut resolver = Resolver::resume(graph);
        let has_other_files = replacement.is_some();
        if let Some((old, new, known)) = replacement {
            let entry = |found: Result<Found, Fault>| match found? {
                Found::File(file) => {
                    Ok((known.get(&file).copied()).unwrap_or_else(|| resolver.add_entry(&file)))
                }
                Found::Package(directory) => Ok(resolver.add_package(&directory)),
            };
            named.splice(old, new.into_iter().map(entry));
        }
        let (graph, revision) = view.in_stage(Stage::Linking, || resolver.revise(changes));
        let mut survey = Survey {
            view,
            graph,
            named,
            node_faults: OnceLock::new(),
            preludes: self.preludes,
        };
        if has_other_files {
            survey.note_workspaces();
        }
        (survey, revision, has_other_files)
    }
}
