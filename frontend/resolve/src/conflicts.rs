//! Names that mean different things in different modules.

use std::collections::{BTreeMap, BTreeSet};

use sfnd_syntax::{Declaration, DeclarationKind};

use crate::{AbsolutePath, Graph, Meaning, Prelude, Slug};

/// One of the things that a name means.
#[derive(Debug)]
pub struct Namesake<'g> {
    pub slug: Slug,
    pub declaration: &'g Declaration,
    /// Declared by the runtime, so visible without an import.
    pub is_in_prelude: bool,
    pub importers: BTreeSet<&'g AbsolutePath>,
}

/// For each name, its meanings by the path that declares them.
pub type Conflicts<'g> = BTreeMap<&'g str, BTreeMap<&'g AbsolutePath, Namesake<'g>>>;

impl Graph<'_> {
    /// Only what some file imports counts, since a name that stays in one test or one program can
    /// never meet its namesake. The runtime's names are everywhere, so they count too.
    pub fn conflicts<'g>(
        &'g self,
        preludes: impl IntoIterator<Item = &'g Prelude>,
    ) -> Conflicts<'g> {
        let mut conflicts = Conflicts::new();
        let providers = self.scopes.iter().flat_map(|scope| &scope.providers);
        let imported = self.nodes().flat_map(|(_, node)| node.targets());
        for node in BTreeSet::from_iter(imported.chain(providers.copied())) {
            let sources = self[node].source.iter();
            let declarations = sources.flat_map(|it| &it.interface().declarations);
            for declaration in declarations.filter(|declaration| defines(declaration)) {
                let namesakes = conflicts.entry(&declaration.name).or_default();
                let namesake = || Namesake::new(self.usual_slug(node), declaration);
                namesakes.entry(&self[node].path).or_insert_with(namesake);
            }
        }
        for prelude in preludes {
            for (name, namesakes) in &mut conflicts {
                if let Some((file, declaration)) = prelude.get(name).filter(|it| defines(it.1)) {
                    let namesake = || Namesake::new(prelude.slug(file), declaration);
                    namesakes.entry(file).or_insert_with(namesake).is_in_prelude = true;
                }
            }
        }
        conflicts.retain(|_, all| all.len() > 1 && !all.values().all(|it| it.is_in_prelude));

        for (_, node) in self.nodes() {
            for (import, edge) in node.imports().filter(|(import, _)| !import.reexport) {
                for imported in &import.names {
                    if let Meaning::Declared(it) = self.imported(edge, &imported.name)
                        && let Some(namesakes) = conflicts.get_mut(it.declaration.name.as_str())
                        && let Some(namesake) = namesakes.get_mut(&self[it.module].path)
                    {
                        namesake.importers.insert(&node.path);
                    }
                }
            }
        }
        conflicts
    }
}

impl<'g> Namesake<'g> {
    fn new(slug: Slug, declaration: &'g Declaration) -> Self {
        Self {
            slug,
            declaration,
            is_in_prelude: false,
            importers: BTreeSet::new(),
        }
    }
}

/// An extern only mentions something that is defined elsewhere.
fn defines(declaration: &Declaration) -> bool {
    use DeclarationKind::{ExternFunction, ExternVariable};
    let is_extern = matches!(declaration.kind, ExternFunction(_) | ExternVariable(_));
    declaration.is_nameable() && !is_extern && declaration.name != "main"
}
