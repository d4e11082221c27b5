//! What the manifests of a build say beside its sources, where a later `sfn` reads more than 0.10 did.

use rustc_hash::FxHashSet;
use sfnd_syntax::Diagnostic;

use crate::fault::{PRODUCER, code};
use crate::{
    AbsolutePath, CAPSULE_MANIFEST, Capsule, Dialect, EntryId, Fault, Graph, Manifest, SourceSet,
};

impl Graph<'_> {
    /// Each key that we do not know and that `sfn` may act on, with the path of its manifest.
    /// All that 0.10 acts on are known.
    pub fn unknown_keys(&self, entry: EntryId, set: &SourceSet) -> Vec<(AbsolutePath, &str)> {
        let project = &self[entry].project;
        if project.dialect < Dialect::V0_11 {
            return Vec::new();
        }
        let workspace = &project.workspace;
        let own = (project.root.as_ref()).map(|it| (it.join(CAPSULE_MANIFEST), &project.manifest));
        let outer = (workspace.manifest_path()).map(|it| (it, &workspace.manifest));
        let others = self.other_capsules(entry, set);
        let others = others.map(|it| (it.root.join(CAPSULE_MANIFEST), &it.manifest));
        let mut found = Vec::new();
        for (path, manifest) in own.into_iter().chain(outer).chain(others) {
            found.extend((manifest.unknown_keys.iter()).map(|it| (path.clone(), it.as_str())));
        }
        found
    }

    /// A warning for each dependency with `link-libs`, which count only in the capsule that is built.
    pub fn ignored_libraries(&self, entry: EntryId, set: &SourceSet) -> Vec<Fault> {
        if self[entry].project.dialect < Dialect::V0_11 {
            return Vec::new();
        }
        let own = &self[entry].project.manifest.build.link_libs;
        let warn = |capsule: &Capsule| {
            let libraries = &capsule.manifest.build.link_libs;
            let lacking = libraries.iter().find(|it| !own.contains(it))?;
            let message = format!(
                "`{}` is a dependency here, so its `link-libs` are ignored",
                capsule.name
            );
            let diagnostic = Diagnostic::warning(code::IGNORED_LIBRARIES, PRODUCER, message)
                .at(Manifest::span_of(lacking))
                .with_help("list them under `[build] link-libs` of the capsule that is built");
            Some(Fault::new(
                &*capsule.root.join(CAPSULE_MANIFEST),
                diagnostic,
            ))
        };
        let dependencies = self
            .other_capsules(entry, set)
            .filter(|it| !it.is_runtime());
        dependencies.filter_map(warn).collect()
    }

    /// Those that give the set a module, and the runtime. Each once, and not the entry's own.
    fn other_capsules<'g>(
        &'g self,
        entry: EntryId,
        set: &SourceSet,
    ) -> impl Iterator<Item = &'g Capsule> {
        let project = &self[entry].project;
        let mut seen = FxHashSet::from_iter(&project.root);
        let of_modules = set.modules.iter().flat_map(|it| &self[*it].capsule);
        let all = of_modules.chain(project.workspace.runtime_capsule());
        all.filter(move |it| seen.insert(&it.root)).map(|it| &**it)
    }
}
