//! Types and parameter names that the source leaves unsaid.

use sfnd_resolve::EntryId;
use sfnd_semantics::{Local, LocalKind};
use sfnd_syntax::Span;
use sfnd_syntax::ast::{Expr, ExprKind};

use crate::file::{File, Focus};
use crate::{Refusal, Workspace, touches};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: u32,
    pub kind: HintKind,
    /// `: int` for a type, `name:` for a parameter.
    pub label: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HintKind {
    Type,
    Parameter,
}

impl Workspace<'_> {
    /// In order.
    pub fn inlay_hints(&self, entry: EntryId, span: Span) -> Result<Vec<InlayHint>, Refusal> {
        self.with_file(self.graph[entry].node, Focus::Span(span), |file| {
            let locals = file.semantics.locals().map(|it| it.1);
            let mut hints =
                Vec::from_iter(locals.filter(|it| lacks_type(it)).map(|local| InlayHint {
                    offset: local.name.span.end,
                    kind: HintKind::Type,
                    label: format!(": {}", local.ty),
                }));
            (file.semantics).for_each_expression(|it| {
                hints.extend(file.parameter_hints(it).into_iter().flatten())
            });
            hints.retain(|it| touches(span, it.offset));
            hints.sort_by_key(|it| it.offset);
            hints
        })
    }
}

impl<'a> File<'a> {
    /// The only argument of a function is plain from the function's name, and gets none.
    fn parameter_hints(&self, call: &'a Expr<'a>) -> Option<impl Iterator<Item = InlayHint>> {
        let (callee, arguments) = self.call_parts(call)?;
        let parameters = self.declared_parameters(callee).filter(|it| it.len() > 1)?;
        let is_plain = |argument: &Expr, name: &str| {
            let last = match argument.kind {
                ExprKind::Name(last) => last,
                ExprKind::Member { member, .. } => member.name,
                ExprKind::Error => return true,
                _ => return false,
            };
            let name = name.trim_start_matches('_');
            last.strip_suffix(name)
                .is_some_and(|it| it.is_empty() || it.ends_with('_'))
        };
        let unsaid =
            (arguments.iter().zip(parameters)).filter(move |it| !is_plain(it.0, &it.1.name));
        Some(unsaid.map(|(argument, parameter)| InlayHint {
            offset: argument.span.start,
            kind: HintKind::Parameter,
            label: format!("{}:", parameter.name),
        }))
    }
}

fn lacks_type(local: &Local) -> bool {
    let says_type = |value: &Expr| {
        matches!(
            value.kind,
            ExprKind::Struct(_) | ExprKind::Cast { .. } | ExprKind::Lambda(_)
        )
    };
    let is_unsaid = match local.kind {
        LocalKind::Let(it) => it.annotation.is_none() && !it.value.is_some_and(says_type),
        LocalKind::Parameter(it) => it.annotation.is_none() && it.name.name != "self",
        LocalKind::Element { .. } => true,
        _ => false,
    };
    is_unsaid && !local.name.is_missing() && local.ty.is_fully_known()
}
