//! Names that mean different things in different modules.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sfnd_protocol::{self as wire, Conflict, Conflicts, Purpose};
use sfnd_resolve::{Meaning, path};
use sfnd_syntax::{Declaration, DeclarationKind};

use super::Context;
use super::survey::{Empty, Survey};

/// For each name, its meanings by the path that declares them.
type Meanings<'a> = BTreeMap<&'a str, BTreeMap<Arc<str>, wire::Meaning>>;

/// Only what some file imports counts, since a name that stays in one test or one program can
/// never meet its namesake. The runtime's names are everywhere, so they count too.
pub fn answer(context: Context, paths: &[String]) -> Conflicts {
    let survey = Survey::new(context, Purpose::Check, paths, Empty::IsAFault);
    let graph = &survey.graph;
    let mut meanings = Meanings::new();
    let providers = graph
        .nodes()
        .flat_map(|(node, _)| &graph.scope(node).providers);
    let imported = graph
        .nodes()
        .flat_map(|(_, node)| node.targets())
        .chain(providers.copied());
    for node in BTreeSet::from_iter(imported) {
        let declarations = graph[node]
            .source
            .iter()
            .flat_map(|it| &it.interface().declarations);
        for declaration in declarations.filter(|declaration| defines(declaration)) {
            let meaning = || meaning(survey.module(node, graph.usual_slug(node)), declaration);
            let of_name = meanings.entry(&declaration.name).or_default();
            of_name
                .entry(graph[node].path.clone())
                .or_insert_with(meaning);
        }
    }
    add_preludes(&survey, &mut meanings);
    meanings.retain(|_, of_name| of_name.len() > 1 && !of_name.values().all(|it| it.prelude));

    for (_, node) in graph.nodes() {
        for (import, edge) in node.imports().filter(|(import, _)| !import.reexport) {
            for imported in &import.names {
                if let Meaning::Declared(symbol) = graph.imported(edge, &imported.name, &mut |_| {})
                    && let Some(of_name) = meanings.get_mut(symbol.declaration.name.as_str())
                    && let Some(meaning) = of_name.get_mut(&graph[symbol.module].path)
                {
                    meaning.imported_by.push(node.path.to_string());
                }
            }
        }
    }
    let names = meanings.into_iter().map(|(name, of_name)| {
        let mut meanings = Vec::from_iter(of_name.into_values());
        for meaning in &mut meanings {
            meaning.imported_by.sort();
            meaning.imported_by.dedup();
        }
        let name = name.to_owned();
        Conflict { name, meanings }
    });
    Conflicts {
        names: names.collect(),
        diagnostics: survey.all_faults(),
    }
}

fn add_preludes(survey: &Survey, meanings: &mut Meanings) {
    let mut seen = FxHashSet::default();
    for workspace in survey.projects().map(|project| &project.workspace) {
        let Some(runtime) = workspace
            .runtime
            .as_ref()
            .filter(|it| seen.insert(&it.root))
        else {
            continue;
        };
        let Some(prelude) = survey.prelude(workspace) else {
            continue;
        };
        for (name, of_name) in meanings.iter_mut() {
            if let Some((file, declaration)) = prelude.get(name).filter(|it| defines(it.1)) {
                let rest = path::below(&runtime.root, file).unwrap_or(file);
                let module = wire::Module {
                    slug: format!("runtime/{}", path::without_extension(rest)),
                    path: file.to_string(),
                };
                of_name
                    .entry(file.clone())
                    .or_insert(meaning(module, declaration))
                    .prelude = true;
            }
        }
    }
}

/// An extern only mentions something that is defined elsewhere.
fn defines(declaration: &Declaration) -> bool {
    use DeclarationKind::{ExternFunction, ExternVariable};
    let is_extern = matches!(declaration.kind, ExternFunction(_) | ExternVariable(_));
    declaration.is_nameable() && !is_extern && declaration.name != "main"
}

fn meaning(module: wire::Module, declaration: &Declaration) -> wire::Meaning {
    wire::Meaning {
        module,
        signature: declaration.signature(),
        prelude: false,
        imported_by: Vec::new(),
    }
}
