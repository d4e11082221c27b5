//! `check`: the findings in each named file, and the errors in all that they import.

mod effects;
mod errors;
mod file;
mod of_build;
mod results;
mod update;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use sfnd_program::{CheckOptions, covered_files, paths_to_check, usable_entries};
use sfnd_protocol::{CheckReport, EffectEnforcement, Purpose, question};
use sfnd_resolve::{EntryId, Fault, NodeId, Workspace};

use effects::Audit;
pub use effects::audit_envelope;
pub use errors::errors_of_build;
pub use file::{Checked, KeptBaseline};
pub use of_build::findings_of_build;
use results::Results;
pub use update::{DetachedCheck, Work};

use super::Context;
use super::survey::{Empty, Survey};
use crate::view::Stage;
use crate::{parallel, render};

/// A finished check. Each of its parts can be done again by itself.
pub struct Check<'a> {
    survey: Survey<'a>,
    parts: Parts,
}

struct Parts {
    /// Whether it also takes what the named files import, and the workspace's envelope.
    is_whole: bool,
    options: CheckOptions,
    projects: Projects,
    /// The entries whose source sets may hold two modules with one slug.
    may_collide: Vec<EntryId>,
    collisions: Vec<Fault>,
    provider_clashes: Vec<Fault>,
    envelope: Audit,
    results: Results,
}

/// What follows from the list of named files and the manifests.
struct Projects {
    entries: Vec<EntryId>,
    /// An entry of each scope.
    scopes: Vec<NodeId>,
    workspaces: Vec<Arc<Workspace>>,
    faults: Vec<Fault>,
    unknown_languages: Vec<Fault>,
    roots: Vec<String>,
}

impl<'a> Check<'a> {
    pub fn new(context: Context<'a>, question: &question::Check) -> Self {
        Self::start(context, question, true)
    }

    /// The findings in the named files are those of a whole check, and no other source has any.
    pub fn of_named_files(context: Context<'a>, question: &question::Check) -> Self {
        Self::start(context, question, false)
    }

    pub fn survey(&self) -> &Survey<'a> {
        &self.survey
    }

    fn start(context: Context<'a>, question: &question::Check, is_whole: bool) -> Self {
        let paths = paths(context, question);
        let survey = Survey::new(context, Purpose::Check, &paths, Empty::IsFine);
        let enforcement = context.environment.effect_enforcement;
        let projects = Projects::new(&survey);
        let audited = if is_whole { &*projects.workspaces } else { &[] };
        let parts = Parts {
            is_whole,
            options: CheckOptions {
                allow_bare_assert: question.allow_bare_assert,
                effects_are_warnings: enforcement == EffectEnforcement::Warning,
            },
            envelope: Audit::new(survey.view, audited),
            projects,
            may_collide: Vec::new(),
            collisions: Vec::new(),
            provider_clashes: Vec::new(),
            results: Results::default(),
        };
        let mut check = Self { survey, parts };
        let files = check.cover_files();
        check.find_linking_faults();
        check.parts.results.check(&check.survey, files);
        check
    }

    pub fn report(&self) -> CheckReport {
        let mut report = self.report_of_setup();
        self.parts.results.for_each_diagnostic(&self.survey, |it| {
            report.diagnostics.extend(postcard::from_bytes(it));
        });
        report
    }

    /// The [`report`](Self::report) as an encoded [`Answer`](sfnd_protocol::Answer).
    pub fn encoded_report(&self) -> Arc<[u8]> {
        let (mut count, mut encoded) = (0, Vec::new());
        self.parts.results.for_each_diagnostic(&self.survey, |it| {
            count += 1;
            encoded.extend_from_slice(it);
        });
        self.report_of_setup().encode_with(count, &encoded).into()
    }

    fn report_of_setup(&self) -> CheckReport {
        let projects = &self.parts.projects;
        let linking = (self.parts.provider_clashes.iter()).chain(&self.parts.collisions);
        let of_setup = projects.faults.iter().chain(linking);
        let mut seen = FxHashSet::default();
        let faults = (of_setup.clone().chain(&projects.unknown_languages))
            .chain(self.parts.envelope.faults())
            .filter(|fault| seen.insert(*fault));
        CheckReport {
            files_checked: projects.entries.len() as u32,
            diagnostics: render::faults(self.survey.view, faults.cloned()),
            setup_failed: { of_setup }.any(Fault::is_error),
            roots: projects.roots.clone(),
        }
    }

    /// Follows from the entries and where imports lead. Returns the files that have no result yet.
    fn cover_files(&mut self) -> Vec<NodeId> {
        let (graph, parts) = (&self.survey.graph, &mut self.parts);
        let entries = &parts.projects.entries;
        parts.may_collide = graph.entries_that_may_collide(entries);
        let mut files = covered_files(graph, entries, parts.options);
        files.retain(|it| it.is_named || parts.is_whole);
        parts.results.cover(graph, files)
    }

    /// Returns whether they are others than before.
    fn find_linking_faults(&mut self) -> bool {
        let (Survey { view, graph, .. }, parts) = (&self.survey, &mut self.parts);
        let scopes = parts.projects.scopes.iter().map(|node| graph.scope(*node));
        let clashes = Vec::from_iter(scopes.flat_map(|scope| graph.provider_clashes(scope)));
        let of_entry = |entry: &EntryId| graph.slug_collisions(&graph.source_set(*entry));
        let collisions = view.in_stage(Stage::Collisions, || {
            parallel::map(&parts.may_collide, of_entry).concat()
        });
        let are_others = clashes != parts.provider_clashes || collisions != parts.collisions;
        (parts.provider_clashes, parts.collisions) = (clashes, collisions);
        are_others
    }
}

impl Projects {
    fn new(survey: &Survey) -> Self {
        let graph = &survey.graph;
        let entries = usable_entries(graph, survey.entries());
        let (mut scopes, mut roots) = (FxHashSet::default(), FxHashSet::default());
        let nodes = entries.iter().map(|entry| graph[*entry].node);
        let workspaces = survey.projects().map(|project| &project.workspace);
        let workspaces = Vec::from_iter(workspaces.filter(|it| roots.insert(&it.root)).cloned());
        // Here, where every core can help to read them.
        let load_preludes = || workspaces.iter().for_each(|it| _ = survey.prelude(it));
        survey.view.in_stage(Stage::Prelude, load_preludes);
        let unknown_languages = survey
            .projects()
            .filter_map(|it| it.unknown_language.clone());
        Self {
            scopes: nodes.filter(|it| scopes.insert(graph[*it].scope)).collect(),
            entries,
            workspaces,
            faults: survey.setup_faults(),
            unknown_languages: unknown_languages.collect(),
            roots: survey.roots().map(|root| root.to_string()).collect(),
        }
    }
}

fn paths(context: Context, question: &question::Check) -> Vec<String> {
    let view = context.view;
    view.in_stage(Stage::Discovery, || paths_to_check(view, &question.paths))
}
