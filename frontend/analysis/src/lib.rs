//! Scopes, types, effects and ownership of one parsed file.
//!
//! `model` says what names and types mean, `walk` visits the tree once and applies every rule but
//! those of `ownership`, which follows control flow and runs only on files that hold owned values.
//!
//! Invariants:
//! - No I/O and no paths. A result is a function of the tree, the [`Settings`] and the answers of the [`Program`].
//! - What `sfn check` rejects is an error with the same code, at the same place and in the same order.
//! - A finding that `sfn check` misses is an error only where `sfn build` would stop. A type that is
//!   not proven is unknown, and nothing is said of it.
//! - Time is linear in the tree, and the stack in its height, which the parser bounds.

mod builtins;
pub mod catalogue;
mod findings;
mod model;
mod ownership;
mod program;
mod scope;
mod taxonomy;
mod walk;

use rustc_hash::FxHashSet;
use sfnd_syntax::ast::ItemKind;
use sfnd_syntax::{Diagnostic, Name, Parsed};
use typed_arena::Arena;

pub use builtins::is_helper;
pub use program::{Lookup, ModuleId, Program, Settings, Symbol};
pub use taxonomy::{effect_covers, is_known_effect};
pub use walk::beyond_capabilities;

use model::Model;
use walk::Checker;

/// Everything that follows the parser's and the resolver's findings, syntax errors in bodies included.
pub fn check(
    parsed: &Parsed<'_>,
    syntax_errors: &[Diagnostic],
    program: &dyn Program,
    settings: &Settings,
) -> Vec<Diagnostic> {
    let declarations = Arena::new();
    let model = Model::new(parsed.module, program, &declarations);
    let mut checker = Checker::new(model, parsed.module, settings, syntax_errors);
    checker.module(parsed.module);
    let (mut model, mut findings) = checker.finish();
    if model.has_owned_values {
        ownership::check(parsed.module, &mut model, &mut findings);
    }
    let is_guess = |it: &Diagnostic| it.span.is_some_and(|it| parsed.module.is_recovered(it));
    let mut findings = findings.into_ordered();
    findings.retain(|it| !is_guess(it) || syntax_errors.contains(it));
    findings
}

/// The effects that a file's exported functions declare or use, for the audit of a workspace's envelope.
/// Like `sfn`, it looks into no other file.
pub fn effects_used(parsed: &Parsed<'_>) -> Vec<Name> {
    let items = parsed.module.items;
    let mut listed = FxHashSet::default();
    for item in items {
        if let ItemKind::Export(names) = item.kind {
            listed.extend(names.iter().map(|exported| exported.name.name));
        }
    }
    let (declarations, settings) = (Arena::new(), Settings::default());
    let model = Model::new(parsed.module, &program::Alone, &declarations);
    let mut checker = Checker::new(model, parsed.module, &settings, &[]);
    let mut effects = Vec::new();
    for item in items {
        if let ItemKind::Function(function) = item.kind
            && (item.exported || listed.contains(function.name.name))
        {
            effects.extend(function.effects.names.iter().map(|effect| effect.name));
            effects.extend(checker.effects_needed_by(function));
        }
    }
    effects.retain(|&effect| effect != taxonomy::PURE);
    effects.sort_unstable();
    effects.dedup();
    effects.into_iter().map(Name::new).collect()
}

/// Whether a name means something in every module, with no import.
pub fn is_global(program: &dyn Program, name: &str) -> bool {
    let is_stand_in = || builtins::stand_in(name).is_some() || builtins::is_runtime_internal(name);
    builtins::is_helper(name)
        || builtins::is_namespace(name)
        || builtins::intrinsic(name).is_some()
        || program.prelude(name).is_some()
        || (!program.has_runtime() && is_stand_in())
}
