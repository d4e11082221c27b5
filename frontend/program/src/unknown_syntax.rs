//! Syntax that we do not know gives one warning, and no other finding: not in its declaration, not
//! where something that it may declare is used, and not where something that it may use is declared.

use rustc_hash::FxHashSet;
use sfnd_profile::syntax::{UNKNOWN_SYNTAX, unchecked};
use sfnd_profile::{Dialect, Ties};
use sfnd_syntax::ast::{Flaw, ItemKind};
use sfnd_syntax::{Parsed, Span};

use crate::{Finding, ModuleContext};

/// Each says that the name at which it stands is not in scope.
const NOT_IN_SCOPE: [&str; 3] = ["E0013", "E0014", "E0420"];
/// Each says that a type or another module does not offer it.
const NOT_OFFERED: [&str; 4] = ["E0012", "E0015", "E0431", "D0112"];
const UNUSED_IMPORT: &str = "D0501";

pub(crate) fn drop_consequences(
    found: &mut Vec<Finding>,
    context: &ModuleContext,
    text: &str,
    parsed: &Parsed<'_>,
    ties: &mut Ties,
) {
    let unchecked = unchecked(text, parsed, Dialect::Unknown);
    let is_unchecked = |span: Span| {
        let next = unchecked.partition_point(|it| it.span.end < span.start);
        unchecked
            .get(next)
            .is_some_and(|it| it.span.start <= span.start)
    };
    let unchecked_words =
        FxHashSet::from_iter(unchecked.iter().flat_map(|it| words(it.span.text(text))));
    let mut items = parsed.module.items.iter();
    let may_import_any =
        items.any(|it| it.flaw != Flaw::None && matches!(it.kind, ItemKind::Import(_)));
    let reads = context.reads.borrow();
    let sources =
        (reads.modules.iter().chain([&context.node])).flat_map(|it| &context.graph[*it].source);
    let doubtful = sources.flat_map(|it| &it.interface().doubtful_words);
    let doubtful = FxHashSet::from_iter(doubtful.map(|it| it.as_str()));
    ties.reads_every_body |= !unchecked.is_empty();
    found.retain(|Finding { diagnostic, .. }| {
        let (Some(span), code) = (diagnostic.span, diagnostic.code.as_str()) else {
            return true;
        };
        let mentions =
            |among: &FxHashSet<&str>| words(span.text(text)).any(|it| among.contains(it));
        let is_of_scope = NOT_IN_SCOPE.contains(&code);
        let is_of_name = is_of_scope || NOT_OFFERED.contains(&code);
        // Which modules were read depends on all the bodies.
        ties.reads_every_body |= is_of_name;
        let follows = is_unchecked(span)
            || (is_of_scope && may_import_any)
            || (is_of_name && mentions(&doubtful))
            || (code == UNUSED_IMPORT && mentions(&unchecked_words));
        code == UNKNOWN_SYNTAX || !follows
    });
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    parts.filter(|it| !it.is_empty())
}
