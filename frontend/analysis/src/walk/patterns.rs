//! Patterns of `match` and `for`.

use sfnd_syntax::ast::{FieldPattern, Ident, Pattern, PatternKind};

use super::{Checker, Evidence, Fate, Local, Value, Variable};
use crate::model::{Nominal, Space, Ty};

impl<'a> Checker<'a> {
    pub(super) fn bind(&mut self, name: Ident<'a>, value: Value) {
        self.locals
            .bind(name.name, Local::Variable(Variable::holding(value)));
    }

    pub(super) fn arm_pattern(&mut self, pattern: &'a Pattern<'a>, subject: Value) {
        match pattern.kind {
            PatternKind::Value(value) => self.within(
                |context| {
                    context.in_pattern = true;
                    context.is_lowered = false;
                },
                |checker| _ = checker.infer(value),
            ),
            // A bare name may as well be a variant, so it proves nothing.
            PatternKind::Binding(name) => self.bind(name, Value::UNKNOWN),
            _ => self.bind_pattern(pattern, subject),
        }
    }

    pub(super) fn bind_pattern(&mut self, pattern: &'a Pattern<'a>, subject: Value) {
        match pattern.kind {
            PatternKind::Wildcard | PatternKind::Value(_) => {}
            PatternKind::Binding(name) => self.bind(name, subject),
            PatternKind::Destructure { path, fields } => self.destructure(path, fields, subject),
            PatternKind::Error { bindings } => {
                bindings
                    .iter()
                    .for_each(|&name| self.bind(name, Value::UNKNOWN));
            }
        }
    }

    fn destructure(
        &mut self,
        path: &'a [Ident<'a>],
        fields: &'a [FieldPattern<'a>],
        subject: Value,
    ) {
        let shape = self.within(
            |context| context.is_lowered = false,
            |checker| checker.shape(path, subject.ty),
        );
        let is_erased =
            subject.evidence == Evidence::Erased || shape.is_some_and(|it| it.0.is_erased);
        for field in fields {
            let ty = shape.map_or(Ty::UNKNOWN, |it| self.pattern_field(it, field.name));
            // `sfn` binds the field's own name whether or not a pattern follows it.
            self.bind(field.name, Value::part(ty, is_erased));
            if let Some(inner) = field.pattern {
                self.bind_pattern(inner, Value::UNKNOWN);
            }
        }
    }

    fn pattern_field(&mut self, (owner, space): (Nominal<'a>, Space), name: Ident<'a>) -> Ty {
        self.model
            .field(owner, space, name.name)
            .unwrap_or_else(|| {
                self.no_such_field(owner, space, name, false, Fate::Builds);
                Ty::UNKNOWN
            })
    }
}
