//! `sfn` finds effects by how a name is spelt, whatever it refers to.

use sfnd_rules::effects::Source;
use sfnd_rules::{Context, Role};
use sfnd_semantics::{Home, Origin, Resolution};
use sfnd_syntax::Name;
use sfnd_syntax::ast::{Expr, Ident};

use super::Stock;
use crate::verdict::is_checked;

impl<'a> Stock<'_, 'a> {
    /// For a call of something else than the built-in of that name.
    #[inline]
    pub(super) fn call_effects(
        &self,
        context: &mut Context<'_, 'a>,
        name: Ident<'a>,
        callee: Resolution<'a>,
    ) {
        let effects: &[&str] = match name.name {
            "print" | "console" => &["io.console"],
            "serve" => &["io", "net"],
            "sleep"
            | "runtime_sleep_fn"
            | "runtime_monotonic_millis_fn"
            | "runtime_unix_millis_fn" => &["clock"],
            "sailfin_intrinsic_mem_footprint" => &["io"],
            _ => return,
        };
        // Where `sfn` does not look, only what is true is worth saying.
        if is_checked(&context.site) || !matches!(callee, Resolution::Local(_)) {
            context.need(effects.iter().copied(), name, Source::Builtin);
        }
    }

    /// In `object.member` it takes the object for a namespace of that name, and the member for an
    /// imported function of that name.
    #[inline]
    pub(super) fn member_effects(
        &self,
        context: &mut Context<'_, 'a>,
        expression: &'a Expr<'a>,
        object: &'a Expr<'a>,
        member: Ident<'a>,
        role: Role<'a>,
    ) {
        let (Some(name), semantics) = (object.as_name(), context.semantics) else {
            return;
        };
        let is_checked = is_checked(&context.site);
        if let Some(all) = effects_of_namespace(name.name) {
            let is_true_call = matches!(role, Role::Callee { .. })
                && matches!(semantics.ty(object), sfnd_semantics::Ty::Static(it) if it.home == Home::Builtin)
                && matches!(semantics.resolution(expression), Resolution::Member(_));
            if !is_true_call && (is_checked || semantics.local(object).is_none()) {
                let methods = sfnd_semantics::builtins::namespace(name.name)
                    .map_or(&[][..], |it| it.methods());
                match methods.iter().find(|it| it.name == member.name) {
                    Some(it) => context.need(
                        it.signature.effects.iter().map(Name::as_str),
                        name,
                        Source::Builtin,
                    ),
                    None => context.need(all.iter().copied(), name, Source::Builtin),
                }
            }
        }
        if is_checked
            && let Some(global) = semantics.model.imported(member.name)
            && let (Origin::Imported(original), Some(declared)) = (global.origin, global.declared)
            && let Some(function) = declared
                .defined_function()
                .filter(|it| !it.effects.is_empty())
            && declared.name() == original
            && !semantics.has_local(member.name, member.span.start)
        {
            let source = Source::Call(Resolution::Global(global));
            context.need(function.effects.iter().map(Name::as_str), member, source);
        }
    }
}

/// What `sfn` asks for a member of a namespace that it does not know.
fn effects_of_namespace(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "print" | "console" => &["io.console"],
        "fs" => &["io.fs"],
        "io" | "env" => &["io"],
        "websocket" => &["net.ws"],
        "http" => &["net.http", "io"],
        "process" => &["io", "clock"],
        _ => return None,
    })
}
