//! Effects as `sfn` counts them for a capsule and for a workspace's envelope.

use rustc_hash::FxHashSet;
use sfnd_resolve::Manifest;
use sfnd_rules::effects::{self, Source};
use sfnd_rules::taxonomy::PURE;
use sfnd_rules::{Options, Problem};
use sfnd_semantics::{Alone, Arena, Semantics};
use sfnd_syntax::ast::{ItemKind, Module};
use sfnd_syntax::{Diagnostic, Name, Producer, Span};

use crate::report::Reports;
use crate::{Change, Dialect, Settings, Sfn, grade, stock};

/// The effects that a file's exported functions declare or use. Like `sfn`, it looks into no other file.
pub fn effects_used(text: &str, module: Module<'_>) -> Vec<Name> {
    let mut listed = FxHashSet::default();
    for item in module.items {
        if let ItemKind::Export(names) = item.kind {
            listed.extend(names.iter().map(|exported| exported.name.name));
        }
    }
    let (mut exported, mut used) = (FxHashSet::default(), Vec::new());
    for item in module.items {
        if let ItemKind::Function(function) = item.kind
            && (item.exported || listed.contains(function.name.name))
        {
            exported.insert(function.name.span);
            used.extend(function.effects.names.iter().map(|it| Name::new(it.name)));
        }
    }
    let (arena, settings) = (Arena::default(), Settings::default());
    let semantics = Semantics::of(&arena, module, &Alone);
    let sfn = Sfn::new(text, &semantics, &settings);
    let options = Options {
        ignores_declared_effects: true,
        ..Options::default()
    };
    for finding in sfnd_rules::check(
        &semantics,
        options,
        &mut stock::Stock::new(&Reports::new(&sfn)),
    ) {
        if let Problem::Effect(effects::Problem::Undeclared(routine, needs)) = finding.problem
            && exported.contains(&routine.name.span)
        {
            let in_body = needs
                .iter()
                .filter(|it| !matches!(it.source, Source::Decorator));
            let seen = in_body.filter(|it| grade::is_need_seen(&sfn, &routine, it));
            used.extend(seen.map(|it| Name::new(it.effect)));
        }
    }
    used.retain(|effect| effect != PURE);
    used.sort_unstable();
    used.dedup();
    used
}

/// The effects that a capsule may have. `None` if it may have any.
pub fn capabilities(manifest: &Manifest, dialect: Dialect) -> Option<Vec<Name>> {
    let required = Vec::from_iter(manifest.required_capabilities().cloned());
    let denies_all =
        manifest.declares_capabilities() && Change::EmptyCapabilities.may_be_in(dialect);
    (denies_all || !required.is_empty()).then_some(required)
}

/// E0403, if a routine declares an effect that its capsule does not require.
pub fn beyond_capabilities<'e>(
    name: &str,
    span: Span,
    declared: impl Iterator<Item = &'e str> + Clone,
    granted: &[Name],
) -> Option<Diagnostic> {
    let mut excess = effects::excess(declared, granted).peekable();
    excess.peek()?;
    let [message, help] = effects::excess_in_words(name, excess, granted);
    Some(
        Diagnostic::error("E0403", Producer::Effect, message)
            .at(span)
            .with_help(help),
    )
}
