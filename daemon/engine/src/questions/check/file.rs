//! Checks one file, unless an earlier result rests on nothing that has changed.

use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};
use sfnd_profile::{Consequence, Settings};
use sfnd_program::{Baseline, ModuleContext, Reads};
use sfnd_protocol as wire;
use sfnd_resolve::{Digest, Node, NodeId, Prelude};
use sfnd_syntax::Name;

use crate::questions::handles::{Handles, handle, place};
use crate::questions::survey::Survey;
use crate::render::Renderer;
use crate::store::{lock, packed};

/// One text may be checked under several settings, and from several projects.
const RESULTS_KEPT_PER_FILE: usize = 4;

/// A result, and what is needed to work out its key again in a later graph.
#[derive(Serialize, Deserialize)]
pub struct Checked {
    /// Encoded, which is smaller and spares decoding them when a snapshot is restored. Empty for none.
    #[serde(with = "packed")]
    findings: Arc<[u8]>,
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
    /// `sfn` would build it, so we must not.
    pub misbehaves: bool,
}

/// A whole check of some unsaved text of a file, which spares the next keystroke most of the file.
pub struct KeptBaseline {
    baseline: Baseline,
    dependencies: Dependencies,
    /// As that of a result, but for the text, which the baseline compares itself.
    fingerprint: Digest,
}

#[derive(Default, Serialize, Deserialize)]
struct Dependencies {
    /// By their handles.
    modules: Box<[u64]>,
    declared: Box<[Name]>,
    mentioned: Box<[Name]>,
}

/// A hash of something that a result rests on. Were two alike, a result would be confirmed in vain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency(u64);

pub struct Checker<'a> {
    survey: &'a Survey<'a>,
    handles: &'a Handles,
}

impl<'a> Checker<'a> {
    pub fn new(survey: &'a Survey<'a>, handles: &'a Handles) -> Self {
        Self { survey, handles }
    }

    /// `None` if the query is cancelled or its view torn, so that its answer will be dropped.
    pub fn check(&self, node: NodeId, settings: &Settings) -> Option<Arc<Checked>> {
        let Survey { view, graph, .. } = self.survey;
        let store = view.store;
        let path = graph[node].path.as_shared();
        let text = graph[node].source.as_ref().ok()?.digest;
        let context = self.survey.module_context(node);
        if store.is_for_one_query {
            store.counters.files_checked.add();
            let source = view.take_text(path)?;
            let found = sfnd_program::check(&context, &source, settings);
            return Some(Arc::new(Checked {
                findings: encode(path, &source, found)?,
                text,
                dependencies: Dependencies::default(),
                fingerprint: text,
            }));
        }
        let fingerprint = |it: &Dependencies| self.fingerprint(&context, Some(text), settings, it);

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
        let source = view.take_text(path)?;
        let (found, dependencies) = self.analyse(&context, &source, settings)?;
        let checked = Arc::new(Checked {
            findings: encode(path, &source, found)?,
            text,
            fingerprint: fingerprint(&dependencies)?,
            dependencies,
        });
        results.retain(|result| result.text == text);
        results.truncate(RESULTS_KEPT_PER_FILE - 1);
        results.reserve_exact(1);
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

    /// The baseline may be of another client's text. It only tells which bodies need no second look.
    fn analyse(
        &self,
        context: &ModuleContext,
        text: &str,
        settings: &Settings,
    ) -> Option<(Vec<sfnd_program::Finding>, Dependencies)> {
        let (store, path) = (
            self.survey.view.store,
            context.graph[context.node].path.as_shared(),
        );
        let fingerprint = |it: &Dependencies| self.fingerprint(context, None, settings, it);
        if let Some(kept) = store.baselines.get(path, store.tick())
            && fingerprint(&kept.dependencies) == Some(kept.fingerprint)
            && let Some(found) = kept.baseline.check_edited(context, text, settings)
        {
            store.counters.files_checked_in_part.add();
            return Some((found, kept.dependencies.with(context)));
        }
        let (found, baseline) = match self.survey.view.unsaved_text(path) {
            Some(_) => Baseline::check(context, text, settings),
            None => (sfnd_program::check(context, text, settings), None),
        };
        let dependencies = || Dependencies::default().with(context);
        if let Some(baseline) = baseline {
            let dependencies = dependencies();
            let weight = baseline.heap_size() + dependencies.heap_size() + path.len();
            let kept = KeptBaseline {
                baseline,
                fingerprint: fingerprint(&dependencies)?,
                dependencies,
            };
            (store.baselines).insert(path.clone(), Arc::new(kept), weight, store.tick());
        }
        Some((found, dependencies()))
    }

    fn fingerprint(
        &self,
        context: &ModuleContext,
        text: Option<Digest>,
        settings: &Settings,
        dependencies: &Dependencies,
    ) -> Option<Digest> {
        let graph = &self.survey.graph;
        let this = &graph[context.node];
        let link = |handle| Some(graph.link_digest(self.handles.find(this.scope, handle)?));
        let modules: Vec<_> = dependencies
            .modules
            .iter()
            .copied()
            .map(link)
            .collect::<Option<_>>()?;
        let declaring = |name: &Name| {
            let symbols = context.reach.declarations(name).into_iter();
            Vec::from_iter(symbols.map(|it| (place(&graph[it.module]), it.declaration)))
        };
        let providers = graph.scope(context.node).providers.iter();
        Some(Digest::of_value(&(
            (text, place(this), settings),
            context.prelude.map(Prelude::digest),
            Vec::from_iter(providers.map(|provider| graph[*provider].key())),
            modules,
            !dependencies.mentioned.is_empty() && context.reach.is_in_cycle(),
            Vec::from_iter(dependencies.declared.iter().map(declaring)),
            Vec::from_iter(
                dependencies
                    .mentioned
                    .iter()
                    .map(|it| context.reach.mentions(it)),
            ),
        )))
    }
}

impl Checked {
    pub fn findings(&self) -> Vec<Finding> {
        postcard::from_bytes(&self.findings).unwrap_or_default()
    }

    pub fn finds_same_as(&self, other: &Self) -> bool {
        self.findings == other.findings
    }

    /// Beside its text, its settings and the prelude.
    pub fn dependencies(&self) -> impl Iterator<Item = Dependency> {
        let it = &self.dependencies;
        let names = it.declared.iter().chain(&it.mentioned);
        let reach = names.clone().next().map(|_| Dependency::ON_REACH);
        let modules = it.modules.iter().copied().map(Dependency);
        modules
            .chain(names.map(|name| Dependency::on_name(name)))
            .chain(reach)
    }

    pub fn weight(&self) -> usize {
        size_of::<Self>() + self.dependencies.heap_size() + self.findings.len()
    }
}

impl Dependencies {
    /// These, and all that has been read through `context`.
    fn with(&self, context: &ModuleContext) -> Self {
        fn union<T: Clone + Eq + Hash>(kept: &[T], new: impl Iterator<Item = T>) -> Box<[T]> {
            let known = FxHashSet::from_iter(kept);
            kept.iter()
                .cloned()
                .chain(new.filter(|it| !known.contains(it)))
                .collect()
        }
        let Reads {
            modules,
            declared,
            mentioned,
        } = &*context.reads.borrow();
        Self {
            modules: union(
                &self.modules,
                modules.iter().map(|it| handle(&context.graph[*it])),
            ),
            declared: union(&self.declared, declared.iter().cloned()),
            mentioned: union(&self.mentioned, mentioned.iter().cloned()),
        }
    }

    fn heap_size(&self) -> usize {
        size_of_val(&*self.modules) + size_of_val(&*self.declared) + size_of_val(&*self.mentioned)
    }
}

impl Dependency {
    /// On which modules the file reaches.
    pub const ON_REACH: Self = Self(0);

    pub fn on_module(node: &Node) -> Self {
        Self(handle(node))
    }

    /// On which modules have a name.
    pub fn on_name(name: &str) -> Self {
        Self(FxBuildHasher.hash_one(name))
    }
}

fn encode(path: &str, text: &str, found: Vec<sfnd_program::Finding>) -> Option<Arc<[u8]>> {
    if found.is_empty() {
        return Some(Arc::default());
    }
    let renderer = Renderer::new(path, text);
    let finding = |it: sfnd_program::Finding| Finding {
        diagnostic: renderer.render(it.diagnostic),
        stops_a_build: it.affects_importers,
        misbehaves: it.consequence == Consequence::Misbehaves,
    };
    let findings = Vec::from_iter(found.into_iter().map(finding));
    Some(postcard::to_stdvec(&findings).ok()?.into())
}
