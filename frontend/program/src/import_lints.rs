//! Imports that work, and should not: of a private name, and from a capsule that is not declared.

use sfnd_profile::Settings;
use sfnd_resolve::{Edge, is_test_file};
use sfnd_syntax::{Diagnostic, Producer};

use crate::ModuleContext;

pub(crate) fn check(context: &ModuleContext, settings: &Settings) -> Vec<Diagnostic> {
    let (graph, mut found) = (context.graph, Vec::new());
    let node = &graph[context.node];
    // A test may look inside a module, and `sfn` loads whatever capsule it names.
    let Some(source) = node
        .source
        .as_ref()
        .ok()
        .filter(|_| !is_test_file(&node.path))
    else {
        return found;
    };
    for ((import, edge), spans) in node.imports().zip(&source.spans().imports) {
        let Some(target) = edge.target().map(|it| (it, &graph[it])) else {
            continue;
        };
        if let (Edge::Capsule(_), Some(_), Some(capsule), Some(declared)) = (
            edge,
            &node.capsule,
            &target.1.capsule,
            &settings.dependencies,
        ) && !declared.contains(&capsule.name)
            && import.specifier.starts_with(capsule.name.as_str())
        {
            let message = format!(
                "the capsule `{}` is imported, but is no dependency of this one",
                capsule.name
            );
            let diagnostic =
                Diagnostic::warning("D0113", Producer::Import, message).at(spans.specifier);
            found.push(
                diagnostic
                    .with_help("`sfn` finds it only for as long as something else brings it in")
                    .with_suggestion(format!(
                        "add `\"{}\" = \"*\"` to `[dependencies]` in capsule.toml",
                        capsule.name
                    )),
            );
        }
        for (imported, &span) in import
            .names
            .iter()
            .zip(&spans.names)
            .filter(|_| !import.reexport)
        {
            let Some(other) = target
                .1
                .source
                .as_ref()
                .ok()
                .filter(|it| it.declaration(&imported.name).is_some())
            else {
                continue;
            };
            context.note_read(target.0);
            if other.keeps_private(&imported.name) {
                let message = format!(
                    "`{}` exports other names, but not `{}`",
                    import.specifier, imported.name
                );
                let diagnostic = Diagnostic::warning("D0112", Producer::Import, message).at(span);
                found.push(diagnostic.with_help("put `export` before its declaration"));
            }
        }
    }
    found
}
