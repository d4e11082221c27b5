//! Patterns of `match` and `for`.

use sfnd_syntax::ast::{Arm, Expr, ExprKind, Pattern, PatternKind};
use sfnd_syntax::{DeclarationKind, Span};

use super::Inference;
use crate::{LocalKind, Resolution, Ty};

/// What a pattern takes apart, and where the names that it binds can be used.
#[derive(Clone, Copy)]
struct Subject<'a> {
    whole: &'a Expr<'a>,
    ty: Ty<'a>,
    scope: Span,
}

impl<'a> Inference<'a> {
    pub(super) fn arms(&mut self, whole: &'a Expr<'a>, arms: &'a [Arm<'a>]) -> bool {
        let mut ty = self.infer(whole);
        let (mark, mut paths) = (self.facts.mark(), Vec::new());
        for arm in arms {
            let scope = Span::new(arm.pattern.span.end, arm.body.span.end);
            self.scoped(|this| {
                let subject = Subject { whole, ty, scope };
                let variant = this.pattern(&arm.pattern, subject, LocalKind::Subject);
                this.assume_matched(whole, &arm.pattern, variant);
                if let Some(guard) = arm.guard {
                    this.check(guard, Ty::Boolean);
                    this.assume(guard, true);
                }
                paths.extend(this.branch(mark, &arm.body));
            });
            let takes_null = matches!(arm.pattern.kind, PatternKind::Value(it) if matches!(it.kind, ExprKind::Null));
            if takes_null && arm.guard.is_none() {
                ty = ty.present();
            }
        }
        self.facts.join(paths) || arms.is_empty()
    }

    pub(super) fn loop_target(
        &mut self,
        target: &'a Pattern<'a>,
        iterable: &'a Expr<'a>,
        ty: Ty<'a>,
        scope: Span,
    ) {
        let subject = Subject {
            whole: iterable,
            ty,
            scope,
        };
        self.pattern(target, subject, LocalKind::Element { iterable });
    }

    /// Binds a pattern's names, a bare one as `kind`. Gives the variant that it matches.
    fn pattern(
        &mut self,
        pattern: &'a Pattern<'a>,
        subject: Subject<'a>,
        kind: LocalKind<'a>,
    ) -> Option<u32> {
        let Subject { whole, ty, scope } = subject;
        let part = |member| LocalKind::Field { whole, member };
        match pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Binding(name) => match self.value_name(name.name) {
                // In an arm, the name of a global is compared with the subject.
                global if matches!(kind, LocalKind::Subject) && is_variable(global) => {
                    self.note(name, global)
                }
                _ => _ = self.declare(name, kind, ty, scope),
            },
            PatternKind::Value(value) => {
                self.check(value, ty);
                self.variant_string(whole, value);
                if let Resolution::Member(member) = self.result.resolution(value) {
                    return member.variant_index();
                }
            }
            PatternKind::Error { bindings } => {
                for &name in bindings {
                    self.declare(name, part(None), Ty::Unknown, scope);
                }
            }
            PatternKind::Destructure { path, fields } => {
                let (shape, _) = self.shape(path, ty);
                for field in fields {
                    let member = self.shape_field(shape.as_ref(), field.name);
                    let typed = member.zip(shape);
                    let ty = typed.map_or(Ty::Unknown, |it| self.model().member_type(it.0, &it.1));
                    // The field's own name is bound whether or not a pattern follows it.
                    self.declare(field.name, part(member), ty, scope);
                    if let Some(inner) = field.pattern {
                        self.pattern(inner, Subject { ty, ..subject }, part(None));
                    }
                }
                return shape?.variant;
            }
        }
        None
    }
}

fn is_variable(resolution: Resolution<'_>) -> bool {
    (resolution.declared()).is_some_and(|it| {
        it.is_in_module() && matches!(it.declaration.kind, DeclarationKind::Global(_))
    })
}
