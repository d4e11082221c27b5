//! Each file's declarations, without bodies.

use sfnd_protocol::{self as wire, ModuleInterface, Purpose};
use sfnd_resolve::EntryId;
use sfnd_syntax::{Declaration, DeclarationKind};

use super::survey::{Empty, Survey};
use super::{Context, strings, wire_import};
use crate::{parallel, render};

pub fn answer(context: Context, files: &[String]) -> Vec<ModuleInterface> {
    let survey = Survey::new(context, Purpose::Check, files, Empty::IsAFault);
    parallel::map(&survey.named, |named| match named {
        Ok(entry) => interface(&survey, *entry),
        Err(fault) => {
            let (module, diagnostics) = survey.missing_module(fault);
            let (imports, declarations) = Default::default();
            ModuleInterface {
                module,
                imports,
                declarations,
                diagnostics,
            }
        }
    })
}

fn interface(survey: &Survey, entry: EntryId) -> ModuleInterface {
    let graph = &survey.graph;
    let id = graph[entry].node;
    let node = &graph[id];
    let slug =
        (node.fixed_slug().cloned()).unwrap_or_else(|| graph.slug(&graph.source_set(entry), id));
    let mut diagnostics = render::faults(survey.view, graph[entry].project.own_faults.clone());
    diagnostics.extend(render::in_file(
        survey.view,
        &node.path,
        survey.read_errors(id),
    ));
    let declarations = node
        .source
        .iter()
        .flat_map(|it| &it.interface().declarations);
    ModuleInterface {
        module: survey.module(id, slug),
        imports: node
            .imports()
            .map(|(import, _)| wire_import(import))
            .collect(),
        declarations: declarations.map(declaration).collect(),
        diagnostics,
    }
}

fn declaration(declaration: &Declaration) -> wire::Declaration {
    let parameters = declaration
        .parameters()
        .iter()
        .map(|parameter| wire::Parameter {
            name: parameter.name.to_string(),
            annotation: parameter.ty.as_ref().map(ToString::to_string),
            has_default: parameter.has_default,
        });
    wire::Declaration {
        kind: match declaration.kind {
            DeclarationKind::ExternVariable(_) => "extern-variable".to_owned(),
            _ => declaration.kind_name().to_owned(),
        },
        name: declaration.name.to_string(),
        parameters: parameters.collect(),
        effects: strings(declaration.effects()),
        signature: declaration.signature(),
        members: declaration.members(),
    }
}
