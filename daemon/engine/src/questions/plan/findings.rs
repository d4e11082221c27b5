//! What stops a target before any compiler runs. Whether its code can be built is for `sfn` to say.

use sfnd_profile::{Change, Dialect, beyond_capabilities, capabilities};
use sfnd_protocol::{self as wire, EffectEnforcement, Goal};
use sfnd_resolve::{EntryId, Manifest, NodeId, SourceSet};
use sfnd_syntax::Name;

use crate::questions::survey::Survey;
use crate::render;

pub fn unresolved(survey: &Survey, entry: EntryId, set: &SourceSet) -> Vec<wire::Diagnostic> {
    let graph = &survey.graph;
    let node = graph[entry].node;
    let nodes = [&node].into_iter().chain(&set.modules).chain(&set.runtime);
    let faults = (nodes.filter_map(|node| graph[*node].fault()))
        .chain(graph.provider_clashes(graph.scope(node)))
        .chain(graph.slug_collisions(set));
    render::faults(survey.view, faults)
}

/// `sfn` holds a test file to its capsule's capabilities, and an implicit provider to its own.
pub fn refused(
    survey: &Survey,
    enforcement: EffectEnforcement,
    goal: Goal,
    entry: EntryId,
    set: &SourceSet,
) -> Vec<wire::Diagnostic> {
    let graph = &survey.graph;
    let entry = &graph[entry];
    let mut found = Vec::new();
    if goal == Goal::Test && enforcement == EffectEnforcement::Error {
        found = excess(
            survey,
            entry.node,
            &entry.project.manifest,
            entry.project.dialect,
        );
    }
    let provided = &entry.project.workspace.provider_closure;
    for &node in set.modules.iter().filter(|_| !provided.is_empty()) {
        if let Some(capsule) =
            (graph[node].capsule.as_ref()).filter(|it| provided.contains(&it.name))
        {
            found.extend(excess(
                survey,
                node,
                &capsule.manifest,
                entry.project.dialect,
            ));
        }
    }
    found
}

fn excess(
    survey: &Survey,
    node: NodeId,
    manifest: &Manifest,
    dialect: Dialect,
) -> Vec<wire::Diagnostic> {
    let node = &survey.graph[node];
    let is_enforced =
        |it: &Vec<Name>| !it.is_empty() || Change::EmptyCapabilities.must_be_in(dialect);
    let granted = capabilities(manifest, dialect).filter(is_enforced);
    let (Ok(source), Some(granted)) = (&node.source, granted) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (declaration, span) in
        (source.interface().declarations.iter()).zip(&source.spans().declarations)
    {
        let methods = match declaration.kind_name() {
            "struct" => declaration.methods(),
            "function" | "test" | "hook" => &[],
            "extern" if Change::CInterface.may_be_in(dialect) => &[],
            _ => continue,
        };
        let methods = methods.iter().map(|it| (&it.name, &*it.signature.effects));
        for (name, effects) in [(&declaration.name, declaration.effects())]
            .into_iter()
            .chain(methods)
        {
            let effects = effects.iter().map(Name::as_str);
            found.extend(beyond_capabilities(name, *span, effects, &granted));
        }
    }
    render::in_file(survey.view, &node.path, found)
}
