//! Says where a name that is not imported is declared, and offers the import.

use sfnd_resolve::{Meaning, NodeId, path};
use sfnd_syntax::ast::{ItemKind, Module};
use sfnd_syntax::{Diagnostic, Span};

use crate::ModuleContext;

pub(crate) fn advise(
    context: &ModuleContext,
    text: &str,
    module: Module<'_>,
    name: &str,
    diagnostic: Diagnostic,
) -> Diagnostic {
    let graph = context.graph;
    let mut declaring = Vec::from_iter(context.seek(name).into_iter().map(|it| it.module));
    declaring.retain(|it| *it != context.node);
    let file = |it: &NodeId| format!("`{}`", relative(context, *it));
    let [only] = declaring[..] else {
        let files = Vec::from_iter(declaring.iter().take(4).map(file)).join(", ");
        return diagnostic.with_help(format!("import it from the module that you mean: {files}"));
    };
    let diagnostic = diagnostic.with_help(format!(
        "{} declares it, and it is not imported",
        file(&only)
    ));
    let imports = module.items.iter().filter_map(|item| match item.kind {
        ItemKind::Import(import) => Some((item, import)),
        _ => None,
    });
    for ((_, import), (_, edge)) in imports.clone().zip(graph[context.node].imports()) {
        edge.target()
            .into_iter()
            .for_each(|it| context.note_read(it));
        if let (Meaning::Declared(it), Some(last), false) = (
            graph.imported(edge, name),
            import.names.last(),
            import.reexport,
        ) && it.module == only
            && !edge
                .target()
                .is_some_and(|_| graph.lacks_export(edge, name))
        {
            let end = Span::new(last.span.end, last.span.end);
            return diagnostic.with_edit(format!("import `{name}`"), end, format!(", {name}"));
        }
    }
    let capsule = |it: NodeId| graph[it].capsule.as_ref().map(|it| &it.name);
    let specifier = relative(context, only);
    if capsule(only) != capsule(context.node) || specifier.contains(['"', '\\', '$']) {
        return diagnostic;
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let statement = format!(
        "import {{ {name} }} from \"{}\";{line_end}",
        path::without_extension(&specifier)
    );
    let first = imports.map(|it| it.0.span.start).next().unwrap_or(0);
    diagnostic.with_edit(
        format!("import `{name}`"),
        Span::new(first, first),
        statement,
    )
}

/// The path of a module as the file in hand would import it.
fn relative(context: &ModuleContext, module: NodeId) -> String {
    let (from, to) = (
        &context.graph[context.node].path,
        &context.graph[module].path,
    );
    let mut above = path::ancestors(from).skip(1).enumerate();
    match above.find_map(|(steps, it)| Some((steps, path::below(it, to)?))) {
        Some((0, rest)) => format!("./{rest}"),
        Some((steps, rest)) => format!("{}{rest}", "../".repeat(steps)),
        None => to.to_string(),
    }
}
