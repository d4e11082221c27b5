//! `check`: the findings in each named file, and the errors in all that they import.

mod effects;
mod file;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_profile::Settings;
use sfnd_protocol::{self as wire, CheckReport, EffectEnforcement, Purpose};
use sfnd_resolve::{EntryId, Fault, Files, Kind, Manifest, NodeId, Root, path};

pub use effects::audit_envelope;
pub use file::Checked;
use file::Checker;

use super::Context;
use super::survey::{Empty, Survey};
use crate::{parallel, render};

/// An effect beyond the capsule's capabilities, which `sfn` looks for only in the files named and
/// in implicit providers.
const BEYOND_CAPABILITIES: &str = "E0403";

struct Job {
    node: NodeId,
    settings: Arc<Settings>,
    is_named: bool,
}

pub fn answer(context: Context, paths: &[String], allow_bare_assert: bool) -> CheckReport {
    let view = context.view;
    // As with `sfn`, a list of changed files may be passed whole.
    let is_other_file =
        |it: &str| !it.ends_with(path::EXTENSION) && matches!(view.kind(it), Ok(Kind::File(_)));
    let paths = Vec::from_iter(paths.iter().filter(|it| !is_other_file(it)).cloned());
    let survey = Survey::new(context, Purpose::Check, &paths, Empty::IsFine);
    let graph = &survey.graph;

    let unusable = survey
        .projects()
        .filter(|project| project.faults().any(Fault::is_error));
    let unusable: FxHashSet<_> = unusable.map(Arc::as_ptr).collect();
    let mut named = FxHashSet::default();
    let entries: Vec<_> = (survey.entries())
        .filter(|entry| !unusable.contains(&Arc::as_ptr(&graph[*entry].project)))
        .filter(|entry| named.insert(graph[*entry].node))
        .collect();

    let mut faults = survey.setup_faults();
    faults.extend(linking_faults(&survey, &entries));
    let setup_failed = faults.iter().any(Fault::is_error);
    faults.extend(
        survey
            .projects()
            .filter_map(|project| project.unknown_language.clone()),
    );
    let mut audited = FxHashSet::default();
    for workspace in survey.projects().map(|project| &project.workspace) {
        if audited.insert(&workspace.root) {
            faults.extend(audit_envelope(view, workspace));
        }
    }

    let effects_are_warnings = context.environment.effect_enforcement == EffectEnforcement::Warning;
    let jobs = jobs(&survey, &entries, &named, |manifest| Settings {
        capabilities: manifest
            .iter()
            .flat_map(|it| it.required_capabilities())
            .cloned()
            .collect(),
        allow_bare_assert,
        effects_are_warnings,
    });
    let checker = Checker::new(&survey);
    let findings = parallel::map(&jobs, |job| findings(&survey, &checker, job));

    let mut seen = FxHashSet::default();
    faults.retain(|fault| seen.insert(fault.clone()));
    let mut diagnostics = render::faults(view, faults);
    let mut earlier = FxHashMap::<_, Vec<Range<usize>>>::default();
    for (job, mut found) in jobs
        .iter()
        .zip(findings)
        .filter(|(_, found)| !found.is_empty())
    {
        // A file may be checked in several scopes, and mostly with the same result.
        let earlier = earlier.entry(&graph[job.node].path).or_default();
        let known: FxHashSet<_> = earlier
            .iter()
            .flat_map(|range| &diagnostics[range.clone()])
            .collect();
        found.retain(|diagnostic| known.is_empty() || !known.contains(diagnostic));
        earlier.push(diagnostics.len()..diagnostics.len() + found.len());
        diagnostics.extend(found);
    }
    CheckReport {
        files_checked: entries.len() as u32,
        diagnostics,
        setup_failed,
        roots: survey.roots().map(|root| root.to_string()).collect(),
    }
}

/// The named files in order, then whatever else they take.
fn jobs(
    survey: &Survey,
    entries: &[EntryId],
    named: &FxHashSet<NodeId>,
    settings: impl Fn(Option<&Manifest>) -> Settings,
) -> Vec<Job> {
    let graph = &survey.graph;
    let mut by_manifest = FxHashMap::default();
    let mut job = |node, manifest: Option<&Manifest>, is_named| {
        let shared = by_manifest.entry(manifest.map(std::ptr::from_ref));
        let settings = shared
            .or_insert_with(|| Arc::new(settings(manifest)))
            .clone();
        Job {
            node,
            settings,
            is_named,
        }
    };
    let entry_job = |entry: &EntryId| {
        job(
            graph[*entry].node,
            Some(&graph[*entry].project.manifest),
            true,
        )
    };
    let mut jobs: Vec<_> = entries.iter().map(entry_job).collect();
    let mut taken = FxHashSet::default();
    let roots = entries
        .iter()
        .flat_map(|entry| graph.roots(*entry))
        .map(Root::node);
    let roots: Vec<_> = roots.filter(|root| taken.insert(*root)).collect();
    let imported =
        graph.reachable_from(jobs.iter().map(|job| job.node).chain(roots.iter().copied()));
    for node in roots
        .into_iter()
        .chain(imported.into_iter().filter(|it| !taken.contains(it)))
    {
        if !named.contains(&node) {
            jobs.push(job(
                node,
                graph[node].capsule.as_ref().map(|it| &*it.manifest),
                false,
            ));
        }
    }
    jobs
}

fn findings(survey: &Survey, checker: &Checker, job: &Job) -> Vec<wire::Diagnostic> {
    let graph = &survey.graph;
    let node = &graph[job.node];
    if let Some(fault) = node.fault() {
        return render::faults(survey.view, [fault]);
    }
    let Some(checked) = checker.check(job.node, &job.settings) else {
        return Vec::new();
    };
    let providers = &graph.scope(job.node).workspace.provider_closure;
    let is_provided = || {
        node.capsule
            .as_ref()
            .is_some_and(|it| providers.contains(&it.name))
    };
    let shown = checked.findings().into_iter().filter(|finding| {
        job.is_named
            || finding.stops_a_build
                && (finding.diagnostic.code != BEYOND_CAPABILITIES || is_provided())
    });
    shown.map(|finding| finding.diagnostic).collect()
}

/// Clashes between providers, and between slugs. Working out a source set for every entry would
/// cost their number times its size, so it is done only where a collision is possible.
fn linking_faults(survey: &Survey, entries: &[EntryId]) -> Vec<Fault> {
    let graph = &survey.graph;
    let mut scopes = FxHashSet::default();
    let mut faults: Vec<_> = (entries.iter().map(|entry| graph[*entry].node))
        .filter(|node| scopes.insert(graph[*node].scope))
        .flat_map(|node| graph.provider_clashes(graph.scope(node)))
        .collect();
    let mut pending = Vec::from_iter(
        graph
            .nodes()
            .map(|it| it.0)
            .filter(|it| graph.may_collide(*it)),
    );
    if pending.is_empty() {
        return faults;
    }
    let importers = graph.importers();
    let mut at_risk = FxHashSet::default();
    while let Some(node) = pending.pop() {
        pending.extend(
            importers[node.index()]
                .iter()
                .filter(|it| at_risk.insert(**it)),
        );
    }
    let is_at_risk = |entry: &&EntryId| {
        let mut roots = graph.roots(**entry).map(Root::node);
        at_risk.contains(&graph[**entry].node)
            || roots.any(|root| at_risk.contains(&root) || graph.may_collide(root))
    };
    let entries: Vec<_> = entries.iter().filter(is_at_risk).collect();
    let collisions = parallel::map(&entries, |it| {
        graph.slug_collisions(&graph.source_set(**it))
    });
    faults.extend(collisions.into_iter().flatten());
    faults
}
