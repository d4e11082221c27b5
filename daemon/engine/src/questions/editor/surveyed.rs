//! A survey that an editor's questions share, and how a keystroke brings it up to date.

use rustc_hash::FxHashMap;
use sfnd_protocol::Purpose;
use sfnd_resolve::{AbsolutePath, EntryId, FileChanges, Files};

use super::resident::Keep;
use crate::questions::Context;
use crate::questions::check::Work;
use crate::questions::survey::{DetachedSurvey, Empty, Survey};
use crate::view::{Change, Stage};

pub struct Surveyed<'a> {
    pub survey: Survey<'a>,
    index: Index,
}

pub struct KeptSurvey {
    survey: DetachedSurvey,
    index: Index,
}

struct Index {
    /// The paths that were asked for, then the entry module of each capsule that their projects declare.
    named: Vec<String>,
    entries: Vec<EntryId>,
    by_path: FxHashMap<AbsolutePath, EntryId>,
}

impl<'a> Surveyed<'a> {
    fn new(survey: Survey<'a>, named: Vec<String>) -> Self {
        let graph = &survey.graph;
        let mut by_path = FxHashMap::default();
        let is_new = |entry: &EntryId| {
            by_path
                .insert(graph[graph[*entry].node].path.clone(), *entry)
                .is_none()
        };
        let entries = Vec::from_iter(survey.entries().filter(is_new));
        let load_preludes = || {
            survey
                .projects()
                .for_each(|it| _ = survey.prelude(&it.workspace))
        };
        survey.view.in_stage(Stage::Prelude, load_preludes);
        let index = Index {
            named,
            entries,
            by_path,
        };
        Self { survey, index }
    }

    pub fn entries(&self) -> &[EntryId] {
        &self.index.entries
    }

    pub fn entry(&self, path: &AbsolutePath) -> Option<EntryId> {
        self.index.by_path.get(path).copied()
    }
}

impl Keep for KeptSurvey {
    type Live<'a> = Surveyed<'a>;

    fn new<'a>(context: Context<'a>, paths: &[String]) -> Surveyed<'a> {
        let mut survey = Survey::new(context, Purpose::Check, paths, Empty::IsFine);
        // Completion offers the names of a dependency before anything imports it.
        let unimported = unimported_dependencies(&survey);
        let named = [paths, &unimported].concat();
        if !unimported.is_empty() {
            let find_again = Some((Purpose::Check, &*named, Empty::IsFine));
            survey = survey
                .detach()
                .revise(context.view, &FileChanges::default(), find_again)
                .0;
        }
        Surveyed::new(survey, named)
    }

    fn resume<'a>(
        self,
        context: Context<'a>,
        _: &[String],
        changes: Vec<Change>,
    ) -> Option<Surveyed<'a>> {
        let work = Work::for_changes(changes, context.environment.keep_unreachable)?;
        let Self { survey, index } = self;
        let find_again = work
            .finds_files
            .then_some((Purpose::Check, &*index.named, Empty::IsFine));
        let (mut survey, _, has_other_files) =
            survey.revise(context.view, &work.linking, find_again);
        if work.loads_preludes {
            survey.reload_preludes();
        }
        Some(match has_other_files {
            true => Surveyed::new(survey, index.named),
            false => Surveyed { survey, index },
        })
    }

    fn detach(surveyed: Surveyed<'_>) -> Self {
        Self {
            survey: surveyed.survey.detach(),
            index: surveyed.index,
        }
    }

    fn weight(&self) -> usize {
        let index = self.index.by_path.capacity() * size_of::<(AbsolutePath, EntryId)>();
        self.survey.weight() + size_of_val(&*self.index.entries) + index
    }
}

/// The entry modules of the first project's dependencies, where none of its files imports them.
fn unimported_dependencies(survey: &Survey) -> Vec<String> {
    let graph = &survey.graph;
    let Some(entry) = survey.entries().next().map(|it| &graph[it]) else {
        return Vec::new();
    };
    let manifest = &entry.project.manifest;
    let declared = manifest
        .dependencies
        .iter()
        .chain(&manifest.dev_dependencies);
    let modules = declared.filter_map(|it| {
        Some(
            graph
                .capsule_directory(entry.node, &it.name)?
                .join("mod.sfn"),
        )
    });
    let unimported =
        modules.filter(|it| survey.view.has_file(it) && graph.nodes_at(it).next().is_none());
    unimported.map(|it| it.to_string()).collect()
}
