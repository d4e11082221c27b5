//! Variants that are named in a string.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{Expr, ExprKind, Ident};

use super::Inference;
use crate::{Home, LocalKind, Resolution};

impl<'a> Inference<'a> {
    /// Notes what a string means if it is compared with `value.variant`, or with a `let` of that.
    #[inline]
    pub(super) fn variant_string(&mut self, subject: &'a Expr<'a>, literal: &'a Expr<'a>) {
        let ExprKind::String { text: name, .. } = literal.kind else {
            return;
        };
        let read = match self.result.local(subject).map(|it| it.kind) {
            Some(LocalKind::Let(copy)) if !copy.mutable => copy.value.unwrap_or(subject),
            _ => subject,
        };
        let ExprKind::Member { object, member } = read.kind else {
            return;
        };
        let resolution = match self.result.resolution(read) {
            _ if member.name != "variant" => None,
            Resolution::Member(it) if it.owner.home == Home::Builtin => {
                let owner = self.result.ty(object).target().declared();
                let variant = owner.and_then(|it| self.model().variant(it, name));
                variant.map(Resolution::Member)
            }
            Resolution::Unknown => Some(Resolution::Unknown),
            _ => None,
        };
        if let Some(resolution) = resolution {
            let start = literal.span.start + 1;
            let span = Span::new(start, start + name.len() as u32);
            self.note(Ident { name, span }, resolution);
        }
    }
}
