//! Checks one file, unless an earlier result rests on nothing that has changed.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use sfnd_analysis::Settings;
use sfnd_protocol as wire;
use sfnd_resolve::{Digest, ImportFault, ImportFaultKind, Node, NodeId, Prelude, ScopeId};
use sfnd_syntax::{Arena, Diagnostic, ImportedName, Name, Parsed, Severity};

use super::program::Surroundings;
use crate::questions::survey::Survey;
use crate::render::Renderer;
use crate::store::lock;

/// One text may be checked under several settings, and from several projects.
const RESULTS_KEPT_PER_FILE: usize = 4;

/// A result, and what is needed to work out its key again in a later graph.
#[derive(Serialize, Deserialize)]
pub struct Checked {
    pub findings: Vec<Finding>,
    text: Digest,
    dependencies: Dependencies,
    /// Of the text, the settings, the prelude, the providers and all the dependencies.
    fingerprint: Digest,
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub diagnostic: wire::Diagnostic,
    /// So it is also reported when the file is only imported.
    pub stops_a_build: bool,
}

#[derive(Serialize, Deserialize)]
struct Dependencies {
    /// Short stand-ins for nodes. Were two alike, the fingerprint would still tell them apart.
    modules: Vec<u64>,
    declared: Vec<Name>,
    mentioned: Vec<Name>,
}

pub struct Checker<'a> {
    survey: &'a Survey<'a>,
    by_handle: FxHashMap<(ScopeId, u64), NodeId>,
    preludes: FxHashMap<Arc<str>, Option<Prelude>>,
}

impl<'a> Checker<'a> {
    pub fn new(survey: &'a Survey<'a>) -> Self {
        let mut preludes = FxHashMap::default();
        for workspace in survey.projects().map(|project| &project.workspace) {
            if let Some(runtime) = &workspace.runtime {
                let load = || Prelude::load(survey.view, workspace);
                preludes.entry(runtime.root.clone()).or_insert_with(load);
            }
        }
        let nodes = survey.graph.nodes();
        Self {
            survey,
            by_handle: nodes
                .map(|(id, node)| ((node.scope, handle(node)), id))
                .collect(),
            preludes,
        }
    }

    /// `None` if the query is cancelled or its view torn, so that its answer will be dropped.
    pub fn check(&self, node: NodeId, settings: &Settings) -> Option<Arc<Checked>> {
        let Survey { view, graph, .. } = self.survey;
        let store = view.store;
        let path = &graph[node].path;
        let text = graph[node].source.as_ref().ok()?.digest;
        let runtime = graph.scope(node).workspace.runtime.as_ref();
        let prelude = runtime.and_then(|runtime| self.preludes.get(&runtime.root)?.as_ref());
        let surroundings = Surroundings::new(graph, node, prelude);
        let fingerprint = |it: &Dependencies| self.fingerprint(&surroundings, text, settings, it);

        let cell = store.checks.get_or_default(path, store.tick());
        let mut results = lock(&cell);
        let is_current = |it: &&Arc<Checked>| {
            it.text == text && fingerprint(&it.dependencies) == Some(it.fingerprint)
        };
        if let Some(current) = results.iter().find(is_current) {
            store.counters.checks_reused.add();
            return Some(current.clone());
        }
        if view.is_cancelled() {
            return None;
        }
        store.counters.files_checked.add();
        let findings = analyse(&surroundings, &view.text(path)?, settings);
        let reads = surroundings.reads.take();
        let dependencies = Dependencies {
            modules: reads
                .modules
                .into_iter()
                .map(|module| handle(&graph[module]))
                .collect(),
            declared: reads.declared.into_iter().collect(),
            mentioned: reads.mentioned.into_iter().collect(),
        };
        let checked = Arc::new(Checked {
            findings,
            text,
            fingerprint: fingerprint(&dependencies)?,
            dependencies,
        });
        results.retain(|result| result.text == text);
        results.truncate(RESULTS_KEPT_PER_FILE - 1);
        results.insert(0, checked.clone());
        let weight = results.iter().map(|result| result.weight()).sum::<usize>() + path.len();
        drop(results);
        store.checks.insert(
            path.clone(),
            cell,
            weight + size_of::<Mutex<Vec<()>>>(),
            store.tick(),
        );
        Some(checked)
    }

    fn fingerprint(
        &self,
        surroundings: &Surroundings,
        text: Digest,
        settings: &Settings,
        dependencies: &Dependencies,
    ) -> Option<Digest> {
        let graph = &self.survey.graph;
        let this = &graph[surroundings.node];
        let link = |handle| Some(graph.link_digest(*self.by_handle.get(&(this.scope, handle))?));
        let modules: Vec<_> = dependencies
            .modules
            .iter()
            .copied()
            .map(link)
            .collect::<Option<_>>()?;
        let declaring = |name: &Name| {
            Vec::from_iter(
                surroundings
                    .declaring(name)
                    .map(|(node, _)| graph.link_digest(node)),
            )
        };
        let providers = graph.scope(surroundings.node).providers.iter();
        Some(Digest::of_value(&(
            (text, this.key(), settings),
            surroundings.prelude.map(|prelude| prelude.digest),
            Vec::from_iter(providers.map(|provider| graph[*provider].key())),
            modules,
            Vec::from_iter(dependencies.declared.iter().map(declaring)),
            Vec::from_iter(
                dependencies
                    .mentioned
                    .iter()
                    .map(|it| surroundings.is_mentioned(it)),
            ),
        )))
    }
}

impl Checked {
    pub fn weight(&self) -> usize {
        let Dependencies {
            modules,
            declared,
            mentioned,
        } = &self.dependencies;
        size_of::<Self>()
            + size_of_val(&**modules)
            + size_of::<Name>() * (declared.len() + mentioned.len())
            + size_of_val(&*self.findings)
            + postcard::to_stdvec(&self.findings).map_or(0, |bytes| bytes.len())
    }
}

fn handle(node: &Node) -> u64 {
    FxBuildHasher.hash_one(node.key())
}

/// In `sfn`'s order: the parser's findings, the resolver's, then the analysis's.
fn analyse(surroundings: &Surroundings, text: &str, settings: &Settings) -> Vec<Finding> {
    let Surroundings { graph, node, .. } = *surroundings;
    let arena = Arena::new();
    let parsed = sfnd_syntax::parse(&arena, text);
    let plain = |diagnostic: Diagnostic| (diagnostic.is_error(), diagnostic);
    let of_parser = parsed
        .diagnostics
        .iter()
        .filter(|it| it.producer == "parse");
    let mut found: Vec<_> = of_parser.cloned().map(plain).collect();
    let of_imports = graph.import_faults(node, &mut |read| surroundings.witness(read));
    found.extend(grade(surroundings, &parsed, of_imports));
    found.extend(
        sfnd_analysis::check(&parsed, surroundings, settings)
            .into_iter()
            .map(plain),
    );
    if found.is_empty() {
        return Vec::new();
    }
    let renderer = Renderer::new(&graph[node].path, text);
    let finding = |(stops_a_build, diagnostic)| Finding {
        diagnostic: renderer.render(diagnostic),
        stops_a_build,
    };
    found.into_iter().map(finding).collect()
}

/// A broken import is an error if `sfn check` says so, or if a call would fail to link. A program
/// that only names types through it, or nothing, still builds.
fn grade(
    surroundings: &Surroundings,
    parsed: &Parsed,
    faults: Vec<ImportFault>,
) -> Vec<(bool, Diagnostic)> {
    if faults.is_empty() {
        return Vec::new();
    }
    let called: FxHashSet<&str> = parsed.called.iter().copied().collect();
    let is_called = |imported: &ImportedName| called.contains(imported.local().as_str());
    let graded = faults.into_iter().map(|ImportFault { diagnostic, kind }| {
        let (stops_a_build, stock_reports) = match kind {
            ImportFaultKind::Plain => (diagnostic.is_error(), false),
            ImportFaultKind::Module(import) => (
                import.names.iter().any(is_called),
                kind.is_plain_relative_import(),
            ),
            ImportFaultKind::Name(_, imported) => {
                surroundings
                    .reads
                    .borrow_mut()
                    .mentioned
                    .insert(imported.name.clone());
                let is_nowhere = !surroundings.is_mentioned(&imported.name);
                (
                    is_called(imported),
                    is_nowhere && kind.is_plain_relative_import(),
                )
            }
        };
        match stops_a_build || stock_reports {
            true => (stops_a_build, diagnostic),
            false => (false, diagnostic.with_severity(Severity::Warning)),
        }
    });
    graded.collect()
}
