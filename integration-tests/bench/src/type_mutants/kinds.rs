//! The kinds of type mistake. Each puts a value or a type in the place of one that is plainly unlike it.

use fastrand::Rng;
use sfnd_semantics::{LocalKind, Semantics, Ty};
use sfnd_syntax::Span;
use sfnd_syntax::ast::{BinaryOperator, Block, Expr, ExprKind, ItemKind, StmtKind};

pub struct Mutant {
    pub kind: &'static str,
    pub span: Span,
    pub insert: String,
    /// Where a finding counts as being at the mistake.
    pub around: Span,
}

struct Planter<'p, 'a> {
    text: &'p str,
    semantics: &'p Semantics<'a>,
    rng: &'p mut Rng,
    mutants: Vec<Mutant>,
}

/// One mutant of each kind that the file has a place for.
pub fn sample(text: &str, semantics: &Semantics<'_>, rng: &mut Rng) -> Vec<Mutant> {
    let mut planter = Planter {
        text,
        semantics,
        rng,
        mutants: Vec::new(),
    };
    semantics.for_each_expression(|it| planter.expression(it));
    for body in semantics.bodies() {
        match body.item.kind {
            ItemKind::Function(it) => planter.block(&it.body, it.return_type.map(|it| it.span)),
            ItemKind::Test(it) => planter.block(&it.body, None),
            _ => {}
        }
    }
    let mut mutants = planter.mutants;
    rng.shuffle(&mut mutants);
    mutants.sort_by_key(|it| it.kind);
    mutants.dedup_by_key(|it| it.kind);
    mutants
}

/// Judged by their outermost forms, and so without the checker's own notion of what fits.
fn are_unlike<'a>(one: Ty<'a>, other: Ty<'a>) -> bool {
    let is_plain = |ty: Ty| {
        ty.is_scalar() || ty.is_array() || ty.declared().is_some_and(|it| !it.is_interface())
    };
    let (one, other) = (one.present(), other.present());
    is_plain(one)
        && is_plain(other)
        && !(one.is_number() && other.is_number())
        && (!one.is_same_kind(other) || one.declared() != other.declared())
}

impl<'a> Planter<'_, 'a> {
    fn add(&mut self, kind: &'static str, span: Span, insert: impl Into<String>, around: Span) {
        // A string inside `${ }` would end the string around it.
        let line = &self.text
            [self.text[..span.start as usize].rfind('\n').unwrap_or(0)..span.start as usize];
        if !line.contains("${") {
            self.mutants.push(Mutant {
                kind,
                span,
                insert: insert.into(),
                around,
            });
        }
    }

    fn source(&self, expression: &Expr<'_>) -> String {
        expression.span.text(self.text).to_owned()
    }

    /// Replaces a value with a variable in scope or a literal, of a type that `is_wrong`.
    fn replace(
        &mut self,
        kind: &'static str,
        value: &Expr<'_>,
        around: Span,
        is_wrong: impl Fn(Ty<'a>) -> bool,
    ) {
        let mut choices = vec![
            ("7", Ty::INT),
            ("\"text\"", Ty::String),
            ("true", Ty::Boolean),
        ];
        let mut seen = Vec::new();
        for (_, local) in self.semantics.locals_at(value.span.start).take(12) {
            if !seen.contains(&local.name.name)
                && matches!(local.kind, LocalKind::Let(_) | LocalKind::Parameter(_))
            {
                choices.push((local.name.name, local.ty));
            }
            seen.push(local.name.name);
        }
        choices.retain(|it| is_wrong(it.1));
        // Parentheses belong to the node around a value, so one that has them inside is left alone.
        let source = self.source(value);
        if let Some((text, _)) = self
            .rng
            .choice(choices)
            .filter(|_| source.matches('(').count() == source.matches(')').count())
        {
            self.add(kind, value.span, text, around);
        }
    }

    fn in_slot(&mut self, kind: &'static str, value: &'a Expr<'a>, around: Span) {
        let semantics = self.semantics;
        let expected = semantics.expected(value);
        self.replace(kind, value, around, |it| are_unlike(it, expected));
        let (kind, inner) = match value.kind {
            ExprKind::Member { object, .. } => ("drop-field", object),
            ExprKind::Index { object, .. } => ("drop-index", object),
            ExprKind::Call {
                arguments: &[first, ..],
                ..
            } => ("drop-call", first),
            _ if expected.is_scalar() || expected.declared().is_some() => {
                return self.add(
                    "wrap-in-array",
                    value.span,
                    format!("[{}]", self.source(value)),
                    around,
                );
            }
            _ => return,
        };
        if are_unlike(semantics.ty(inner), expected) {
            self.add(kind, value.span, self.source(inner), around);
        }
    }

    fn expression(&mut self, expression: &'a Expr<'a>) {
        let (semantics, around) = (self.semantics, expression.span);
        let ty = |it| semantics.ty(it);
        match expression.kind {
            ExprKind::Call { arguments, .. } => {
                arguments
                    .iter()
                    .for_each(|it| self.in_slot("argument", it, around));
                if let &[first, second, ..] = arguments
                    && are_unlike(ty(first), semantics.expected(second))
                    && matches!(
                        (first.kind, second.kind),
                        (ExprKind::Name(_), ExprKind::Name(_))
                    )
                {
                    let swapped = format!("{}, {}", self.source(second), self.source(first));
                    self.add(
                        "swap-arguments",
                        first.span.to(second.span),
                        swapped,
                        around,
                    );
                }
            }
            ExprKind::Struct(literal) => literal
                .fields
                .iter()
                .for_each(|it| self.in_slot("field", it.value, around)),
            ExprKind::Array(elements) => elements
                .iter()
                .for_each(|it| self.in_slot("element", it, around)),
            ExprKind::Assign {
                operator: None,
                value,
                ..
            } => self.in_slot("assignment", value, around),
            ExprKind::Index { index, object } if ty(index).is_int() => {
                self.replace("index", index, around, |it| are_unlike(it, Ty::INT));
                self.replace("indexed", object, around, |it| {
                    it.is_number() || it.declared().is_some()
                });
            }
            ExprKind::Member { object, member }
                if ty(object).declared().is_some() && member.name != "length" =>
            {
                if matches!(object.kind, ExprKind::Name(_)) {
                    self.replace("receiver", object, around, |it| {
                        it.is_array() || it == Ty::String
                    });
                }
            }
            ExprKind::Binary {
                operator,
                left,
                right,
                ..
            } if ty(left).is_same_kind(ty(right)) => {
                let kind = match operator {
                    BinaryOperator::And | BinaryOperator::Or => "logic",
                    BinaryOperator::Add if ty(left) == Ty::String => return,
                    BinaryOperator::Add => {
                        return self.replace("arithmetic", right, around, |it| {
                            it != Ty::String && are_unlike(it, ty(left))
                        });
                    }
                    _ if operator.is_arithmetic() => "arithmetic",
                    _ => "comparison",
                };
                self.replace(kind, right, around, |it| are_unlike(it, ty(left)));
            }
            ExprKind::Name(name)
                if ty(expression).is_scalar() && !semantics.expected(expression).is_unknown() =>
            {
                self.add("call-a-value", around, format!("{name}()"), around);
            }
            _ => {}
        }
    }

    /// Writes another type in the place of one that `value` has to fit.
    fn retype(&mut self, kind: &'static str, annotation: Span, value: &'a Expr<'a>, around: Span) {
        let choices = [
            ("int", Ty::INT),
            ("string", Ty::String),
            ("boolean", Ty::Boolean),
            ("int[]", Ty::Array(&Ty::INT)),
        ];
        let unlike = Vec::from_iter(
            choices
                .into_iter()
                .filter(|it| are_unlike(it.1, self.semantics.ty(value))),
        );
        if let Some((text, _)) = self.rng.choice(unlike) {
            self.add(kind, annotation, text, around);
        }
    }

    fn block(&mut self, block: &'a Block<'a>, result_type: Option<Span>) {
        let is_no_boolean = |it| are_unlike(it, Ty::Boolean);
        for statement in block.statements {
            match statement.kind {
                StmtKind::Let(variable) => {
                    if let (Some(annotation), Some(value)) = (variable.annotation, variable.value) {
                        self.in_slot("initialiser", value, statement.span);
                        self.retype("variable-type", annotation.span, value, statement.span);
                    }
                }
                StmtKind::Return(Some(value)) => {
                    self.in_slot("result", value, statement.span);
                    if let Some(annotation) = result_type {
                        self.retype(
                            "result-type",
                            annotation,
                            value,
                            annotation.to(statement.span),
                        );
                    }
                }
                StmtKind::Assert(condition) => {
                    self.replace("assert", condition, statement.span, is_no_boolean)
                }
                StmtKind::If { branches, .. } => {
                    for branch in branches {
                        self.replace(
                            "condition",
                            branch.condition,
                            branch.condition.span,
                            is_no_boolean,
                        );
                        self.block(&branch.body, result_type);
                    }
                }
                StmtKind::For { iterable, body, .. } => {
                    self.replace("iterable", iterable, iterable.span, |it| {
                        it.is_number() || it.declared().is_some()
                    });
                    self.block(body, result_type);
                }
                StmtKind::Loop(body) | StmtKind::While { body, .. } => {
                    self.block(body, result_type)
                }
                _ => {}
            }
        }
    }
}
