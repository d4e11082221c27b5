//! A shortest chain of imports that brings a module into an entry's source set.

use sfnd_protocol::{self as wire, Explanation, Link, question};
use sfnd_resolve::{ImportChain, NodeId, Origin, SoughtModule, SourceSet};

use super::survey::{Empty, Survey};
use super::{Context, wire_import};
use crate::host::portable;
use crate::render::Renderer;

pub fn answer(context: Context, question: &question::Why) -> Explanation {
    let entries = std::slice::from_ref(&question.entry);
    let survey = Survey::new(context, question.purpose, entries, Empty::IsAFault);
    let sought = SoughtModule::new(context.view, &question.slug, &portable(&question.path));
    match survey.graph.why(survey.entries(), &sought) {
        Ok(chain) => explain(&survey, &chain),
        Err(not_reached) => Explanation {
            origin: None,
            chain: Vec::new(),
            similar: not_reached.similar,
            diagnostics: survey.all_faults(),
        },
    }
}

fn explain(survey: &Survey, chain: &ImportChain) -> Explanation {
    let mut diagnostics = survey.node_faults(survey.graph[chain.entry].node).to_vec();
    diagnostics.extend(survey.set_faults(chain.entry, &chain.set));
    let link = |&(node, import): &(_, _)| link(survey, &chain.set, node, import);
    Explanation {
        origin: Some(match chain.origin {
            Origin::Entry => wire::Origin::Entry,
            Origin::Runtime => wire::Origin::Runtime,
            Origin::ImplicitProvider => wire::Origin::ImplicitProvider,
            Origin::Package => wire::Origin::Package,
            Origin::Unfiltered => wire::Origin::Unfiltered,
        }),
        chain: chain.links.iter().map(link).collect(),
        similar: None,
        diagnostics,
    }
}

fn link(survey: &Survey, set: &SourceSet, node: NodeId, import: Option<usize>) -> Link {
    let graph = &survey.graph;
    let import = import.and_then(|index| {
        let source = graph[node].source.as_ref().ok()?;
        let text = survey.view.text(&graph[node].path)?;
        let start = source.spans().imports.get(index)?.specifier.start;
        let line = Renderer::new(&graph[node].path, &text).position(start).line;
        Some((line, wire_import(source.interface().imports.get(index)?)))
    });
    let module = survey.module(node, graph.slug(set, node));
    Link { module, import }
}
