//! For each test file, a digest that an edit changes only if the test could tell.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_impact::AccessGraph;
use sfnd_impact::Extent;
use sfnd_protocol::{Fingerprint, Goal, Purpose, question};
use sfnd_resolve::{Digest, EntryId, Graph, NodeId, PathPattern, SourceSet};
use sfnd_syntax::Name;

use super::footprints::Footprints;
use super::runtime_inputs::{bare, manifests, spellings};
use crate::parallel;
use crate::questions::survey::{Empty, Survey};
use crate::questions::{Context, plan};

/// What tests may do with their own modules as they run.
struct Readers<'a> {
    graph: &'a Graph<'a>,
    access: AccessGraph,
    starting: FxHashMap<NodeId, ()>,
    reading: FxHashMap<NodeId, ()>,
    by_spelling: FxHashMap<&'a str, Vec<NodeId>>,
}

pub fn answer(context: Context, question: &question::Fingerprints) -> Vec<Fingerprint> {
    let question::Fingerprints { near, paths } = question;
    let plan = plan::answer(context, Goal::Test, near, paths, plan::Detail::Targets).plan;
    let paths = Vec::from_iter(plan.targets.iter().map(|it| it.path.clone()));
    let survey = Survey::new(context, Purpose::Test, &paths, Empty::IsFine);
    let (graph, entries) = (&survey.graph, Vec::from_iter(survey.entries()));
    let footprints = Footprints::new(context, &survey, &entries);
    let readers = Readers::new(&survey);

    let targets = plan.targets.iter().zip(&survey.named);
    let targets = targets.filter_map(|(it, entry)| Some((it, *entry.as_ref().ok()?)));
    parallel::map(&Vec::from_iter(targets), |&(target, entry)| {
        let set = graph.source_set(entry);
        let extent = match readers.starting.contains_key(&graph[entry].node) {
            true => Extent::SourceSet,
            false => Extent::Reached,
        };
        let footprint = footprints.of(entry, &set, extent).digest();
        let behaviour = (
            footprint,
            readers.texts(entry, &set),
            allowed(graph, entry, &set),
        );
        Fingerprint {
            path: target.path.clone(),
            sources: target.digest,
            behaviour: Digest::of_value(&behaviour).0,
        }
    })
}

impl<'a> Readers<'a> {
    fn new(survey: &'a Survey<'a>) -> Self {
        let graph = &survey.graph;
        let tests = survey.entries().map(|it| graph[it].node);
        let access = AccessGraph::new(graph, tests, |path| survey.view.text(path));
        let mut by_spelling = FxHashMap::<_, Vec<_>>::default();
        let modules = graph.nodes().map(|(id, node)| (&*node.path, id));
        for (spelling, module) in spellings(survey, modules) {
            by_spelling.entry(spelling).or_default().push(module);
        }
        Self {
            graph,
            starting: access.tests_reaching(|it| it.starts_processes.then_some(())),
            reading: access
                .tests_reaching(|it| (it.reads_files || it.starts_processes).then_some(())),
            access,
            by_spelling,
        }
    }

    /// The digests of the modules that a test may read as text: its strings name them, or a manifest does.
    fn texts(&self, entry: EntryId, set: &SourceSet) -> Vec<Option<Digest>> {
        let (graph, test) = (self.graph, self.graph[entry].node);
        let (mut words, starts) = (FxHashSet::default(), self.starting.contains_key(&test));
        if self.reading.contains_key(&test) {
            for access in self.access.accesses_of(test) {
                let prose = access.prose.iter().filter(|_| starts);
                words.extend(access.quoted.iter().chain(prose).map(|it| bare(it)));
            }
        }
        let named = words.iter().filter_map(|it| self.by_spelling.get(it));
        let named = FxHashSet::from_iter(named.flatten());
        let mut listed = Vec::new();
        for (root, manifest) in manifests(&graph[entry].project) {
            for inputs in &manifest.tool.sfnd.test_inputs {
                let tests = PathPattern::all(root, &inputs.tests);
                if tests.iter().any(|it| it.covers(&graph[test].path)) {
                    listed.extend(
                        inputs
                            .files
                            .iter()
                            .flat_map(|it| PathPattern::all(root, it)),
                    );
                }
            }
        }
        let is_read = |it: &&NodeId| {
            named.contains(it) || listed.iter().any(|files| files.covers(&graph[**it].path))
        };
        let modules = [&test].into_iter().chain(&set.runtime).chain(&set.modules);
        let sources = modules.filter(is_read).map(|it| graph[*it].source.as_ref());
        sources.map(|it| it.ok().map(|it| it.digest)).collect()
    }
}

/// The findings that the manifests of a source set let pass, which decides what stops its build.
fn allowed<'g>(graph: &'g Graph, entry: EntryId, set: &SourceSet) -> Vec<&'g [Name]> {
    let capsules = set
        .modules
        .iter()
        .filter_map(|it| graph[*it].capsule.as_ref());
    let own = manifests(&graph[entry].project).map(|it| it.1);
    let all = own.chain(capsules.map(|it| &*it.manifest));
    let mut allowed = Vec::from_iter(all.map(|it| &it.tool.sfnd.allow[..]));
    allowed.retain(|it| !it.is_empty());
    allowed.dedup();
    allowed
}
