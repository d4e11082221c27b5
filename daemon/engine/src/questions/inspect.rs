//! The semantics of each file, for tools that run in this process.

use sfnd_protocol::Purpose;
use sfnd_semantics::Semantics;

use super::Context;
use super::survey::{Empty, Survey};

/// Is given each file's path, text and semantics.
pub type Inspector<'i> = &'i mut dyn FnMut(&str, &str, &Semantics);

pub fn inspect(context: Context, paths: &[String], inspector: Inspector) {
    let survey = Survey::new(context, Purpose::Check, paths, Empty::IsFine);
    for entry in survey.entries() {
        let node = survey.graph[entry].node;
        let path = &survey.graph[node].path;
        if let Some(text) = context.view.text(path) {
            let (nodes, types) = (sfnd_syntax::Arena::new(), sfnd_semantics::Arena::default());
            let (module, program) = (
                sfnd_syntax::parse(&nodes, &text).module,
                survey.module_context(node),
            );
            inspector(path, &text, &Semantics::of(&types, module, &program));
        }
    }
}
