//! Numbers the modules of all targets, and digests each target.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::{ModuleCode, PlannedBinding, PlannedImport, PlannedModule, Program};
use sfnd_resolve::{
    AbsolutePath, Digest, EntryId, Meaning, NodeId, Prelude, Slug, SourceSet, Workspace,
};
use sfnd_semantics::builtins::is_helper;
use sfnd_syntax::DeclarationKind;

use super::linked::CachingLinker;
use crate::parallel;
use crate::questions::survey::Survey;

pub struct Table<'a> {
    survey: &'a Survey<'a>,
    rows: Vec<Row>,
    /// A file outside every capsule has a slug for each base, and so have those that import it.
    numbers: FxHashMap<AbsolutePath, FxHashMap<NodeId, u32>>,
    preludes: Vec<Names>,
}

struct Row {
    node: NodeId,
    base: AbsolutePath,
    slug: Slug,
    prelude: u32,
    audits: Audits,
    digest: Digest,
}

struct Names {
    runtime: Option<AbsolutePath>,
    names: Vec<String>,
    digest: Digest,
}

impl<'a> Table<'a> {
    pub fn new(survey: &'a Survey<'a>) -> Self {
        Self {
            survey,
            rows: Vec::new(),
            numbers: FxHashMap::default(),
            preludes: Vec::new(),
        }
    }

    pub fn add(&mut self, entry: EntryId, set: &SourceSet) -> (Program, [u8; 32]) {
        let graph = &self.survey.graph;
        let node = graph[entry].node;
        let prelude = self.prelude(&graph[entry].project.workspace);
        let numbers = self.numbers.entry(set.slug_base.clone()).or_default();
        let mut number = |&node: &NodeId| {
            *numbers.entry(node).or_insert_with(|| {
                let slug = graph.slug(set, node);
                let audits = audits(self.survey, entry, node);
                self.rows.push(Row {
                    node,
                    base: set.slug_base.clone(),
                    digest: digest(self.survey, set, node, &slug, audits),
                    audits,
                    slug,
                    prelude,
                });
                self.rows.len() as u32 - 1
            })
        };
        let is_own = |it: &&NodeId| graph[**it].path != graph[node].path;
        let in_runtime = FxHashSet::from_iter(&set.runtime);
        let modules = set.modules.iter().filter(|it| !in_runtime.contains(it));
        let program = Program {
            entry: number(&node),
            modules: modules.map(&mut number).collect(),
            runtime: set.runtime.iter().filter(is_own).map(&mut number).collect(),
        };
        // The runtime imports declarations from files that are not linked.
        let starts = set.runtime.iter().chain(&set.modules).chain([&node]);
        let read = Vec::from_iter(graph.reachable_from(starts.copied()).iter().map(number));

        let mut transcript = [
            crate::EDITION.as_bytes(),
            &self.preludes[prelude as usize].digest.0,
        ]
        .concat();
        for rows in [
            &[program.entry][..],
            &program.modules,
            &program.runtime,
            &read,
        ] {
            transcript.extend((rows.len() as u64).to_le_bytes());
            for &row in rows {
                transcript.extend_from_slice(&self.rows[row as usize].digest.0);
            }
        }
        (program, Digest::of_bytes(&transcript).0)
    }

    pub fn code(&self, faulty: &FxHashSet<NodeId>) -> Vec<ModuleCode> {
        let linker = CachingLinker::new(self.survey);
        let linked = parallel::map(&self.rows, |row| {
            let (mut references, renumbering) = linker.references(row.node);
            if !row.audits.operations {
                references.traces.clear();
            }
            for assert in &mut references.inspection.asserts {
                assert.is_waived |= !row.audits.asserts;
            }
            (references, renumbering)
        });
        let (references, renumberings): (_, Vec<_>) = linked.into_iter().unzip();
        let mut code = super::code::numbered(references, |user, node| {
            let node = renumberings[user].get(&node)?;
            self.numbers[&self.rows[user].base].get(node).copied()
        });
        for (code, row) in code.iter_mut().zip(&self.rows) {
            if faulty.contains(&row.node) {
                code.division = sfnd_protocol::Division::Doubted;
            }
        }
        code
    }

    pub fn finish(self) -> (Vec<PlannedModule>, Vec<Vec<String>>) {
        let modules = parallel::map(&self.rows, |row| self.describe(row));
        (
            modules,
            self.preludes.into_iter().map(|it| it.names).collect(),
        )
    }

    fn prelude(&mut self, workspace: &Workspace) -> u32 {
        let runtime = workspace.runtime.as_ref().map(|it| it.root.clone());
        let known = self.preludes.iter().position(|it| it.runtime == runtime);
        known.unwrap_or_else(|| {
            let prelude = Prelude::load(self.survey.view, workspace);
            let sources = prelude.iter().flat_map(|it| &it.modules);
            let declarations = sources.flat_map(|(_, it)| &it.interface().declarations);
            let nameable = declarations.filter(|it| it.is_nameable());
            let mut names = Vec::from_iter(nameable.map(|it| it.name.to_string()));
            names.sort_unstable();
            names.dedup();
            self.preludes.push(Names {
                runtime,
                digest: Digest::of_bytes(names.join("\n").as_bytes()),
                names,
            });
            self.preludes.len() - 1
        }) as u32
    }

    fn describe(&self, row: &Row) -> PlannedModule {
        let graph = &self.survey.graph;
        let node = &graph[row.node];
        let numbers = &self.numbers[&row.base];
        let number = |node: NodeId| numbers.get(&node).copied();
        let (mut imports, mut bindings) = (Vec::new(), Vec::new());
        for (import, edge) in node.imports() {
            imports.extend(edge.target().and_then(number).map(|module| PlannedImport {
                specifier: import.specifier.to_string(),
                reexport: import.reexport,
                module,
            }));
            for imported in &import.names {
                if let Meaning::Declared(it) = graph.imported(edge, &imported.name) {
                    bindings.extend(number(it.module).map(|module| {
                        PlannedBinding {
                            local: imported
                                .alias
                                .as_ref()
                                .unwrap_or(&imported.name)
                                .to_string(),
                            declared: it.declaration.name.to_string(),
                            module,
                            is_import_alias: !import.reexport
                                && imported.alias.is_some()
                                && imported.name == it.declaration.name,
                        }
                    }));
                }
            }
        }
        let declarations = node
            .source
            .iter()
            .flat_map(|it| &it.interface().declarations);
        let namesakes = declarations
            .filter(|it| matches!(it.kind, DeclarationKind::Function(_)) && is_helper(&it.name));
        PlannedModule {
            slug: row.slug.to_string(),
            path: node.path.to_string(),
            capsule: node.capsule.as_ref().map(|it| it.name.to_string()),
            digest: node.source.as_ref().map_or([0; 32], |it| it.digest.0),
            prelude: row.prelude,
            imports,
            providers: providers(self.survey, row.node)
                .iter()
                .filter_map(|it| number(*it))
                .collect(),
            bindings,
            namesakes: namesakes.map(|it| it.name.to_string()).collect(),
            broken_imports: self.survey.node_faults(row.node).to_vec(),
        }
    }
}

/// The runtime, the providers and what those depend on are compiled without any.
fn providers<'a>(survey: &'a Survey, node: NodeId) -> &'a [NodeId] {
    let scope = survey.graph.scope(node);
    match &survey.graph[node].capsule {
        Some(it) if it.is_runtime() || scope.workspace.provider_closure.contains(&it.name) => &[],
        _ => &scope.providers,
    }
}

/// What the compiler may not leave out of a module.
#[derive(Clone, Copy)]
struct Audits {
    /// Calls and branches.
    operations: bool,
    asserts: bool,
}

/// The runtime's operations are the toolchain's own affair.
fn audits(survey: &Survey, entry: EntryId, node: NodeId) -> Audits {
    let capsule = survey.graph[node].capsule.as_ref();
    // A test, for one, lies outside its capsule's source root.
    let own = capsule.map_or(&survey.graph[entry].project.manifest, |it| &it.manifest);
    let manifests = [own, &survey.graph.scope(node).workspace.manifest].into_iter();
    let allowed = manifests.flat_map(|it| &it.tool.sfnd.allow);
    let allows = |code| allowed.clone().any(|it| it == code);
    Audits {
        operations: !capsule.is_some_and(|it| it.is_runtime())
            && !allows(sfnd_references::DROPPED_CODE),
        asserts: !allows(sfnd_references::DROPPED_ASSERT_CODE),
    }
}

/// Unlike `Digest::of_value`, the same in every build of sfnd.
fn digest(survey: &Survey, set: &SourceSet, node: NodeId, slug: &str, audits: Audits) -> Digest {
    let graph = &survey.graph;
    let slug_of = |node| graph.slug(set, node);
    let fields = (
        slug,
        (audits.operations, audits.asserts),
        graph[node].source.as_ref().ok().map(|it| it.digest),
        Vec::from_iter(graph[node].edges.iter().map(|it| it.target().map(slug_of))),
        Vec::from_iter(providers(survey, node).iter().copied().map(slug_of)),
    );
    Digest::of_bytes(&postcard::to_stdvec(&fields).unwrap_or_default())
}
