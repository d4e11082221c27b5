//! The patterns of a `match` fit its subject, and cover it.

use sfnd_semantics::{Declared, Fit, Resolution, Semantics, Ty};
use sfnd_syntax::Diagnostic;
use sfnd_syntax::ast::{Arm, Expr, ExprKind, Pattern, PatternKind, Stmt, StmtKind};

use crate::Context;
use crate::members::Shape;
use crate::operators::Operation;
use crate::wording::{Writer, keyword, listed};

pub enum Problem<'a> {
    Unfit {
        pattern: &'a Pattern<'a>,
        found: Ty<'a>,
        subject: &'a Expr<'a>,
    },
    /// `value.variant == "Name"`, which is never so.
    NoSuchVariant {
        owner: Declared<'a>,
        literal: &'a Expr<'a>,
    },
    VariantsLeftOut {
        statement: &'a Stmt<'a>,
        owner: Declared<'a>,
        missing: Vec<&'a str>,
    },
}

pub(crate) fn statement<'a>(context: &mut Context<'_, 'a>, statement: &'a Stmt<'a>) {
    let StmtKind::Match {
        scrutinee: subject,
        arms,
    } = statement.kind
    else {
        return;
    };
    let (semantics, mut all_fit) = (context.semantics, true);
    let wanted = semantics.widened_ty(subject);
    for pattern in arms.iter().map(|it| &it.pattern) {
        let found = type_of(semantics, pattern);
        let are_numbers = found.is_number() && wanted.present().is_number();
        if !are_numbers && found != Ty::Null && semantics.model.fit(found, wanted) == Fit::No {
            all_fit = false;
            context.report(Problem::Unfit {
                pattern,
                found,
                subject,
            });
        }
    }
    if let Some(nominal) = semantics.ty(subject).target().nominal()
        && nominal.variant.is_none()
        && all_fit
        && !semantics.module.contains_error(statement.span)
        && let Some(missing) =
            left_out(semantics, nominal.declared, arms).filter(|it| !it.is_empty())
    {
        context.report(Problem::VariantsLeftOut {
            statement,
            owner: nominal.declared,
            missing,
        });
    }
}

#[inline]
pub(crate) fn variant_string<'a>(context: &mut Context<'_, 'a>, operation: Operation<'a>) {
    let (semantics, [read, literal]) = (context.semantics, operation.operands);
    if let (
        ExprKind::Member { object, member },
        ExprKind::String {
            text,
            interpolations: [],
        },
    ) = (read.kind, literal.kind)
        && member.name == "variant"
        && !operation.operator.is_arithmetic()
        && matches!(semantics.resolution(read), Resolution::Member(it) if !it.owner.is_in_module())
        && let Some(owner) = semantics
            .ty(object)
            .target()
            .declared()
            .filter(|it| it.is_enum() && !it.declaration.is_incomplete)
        && semantics.model.variant(owner, text).is_none()
    {
        context.report(Problem::NoSuchVariant { owner, literal });
    }
}

fn type_of<'a>(semantics: &Semantics<'a>, pattern: &Pattern<'a>) -> Ty<'a> {
    match pattern.kind {
        PatternKind::Value(value) => match semantics.ty(value) {
            Ty::Range => Ty::INT,
            Ty::Static(_) => Ty::Unknown,
            ty => ty,
        },
        PatternKind::Destructure {
            path: &[.., last], ..
        } => Shape::named(semantics.resolution_of(last))
            .map_or(Ty::Unknown, |it| semantics.model.instance(it.owner, &[])),
        _ => Ty::Unknown,
    }
}

/// The variants that no arm without a guard names. None if some arm may match anything.
fn left_out<'a>(
    semantics: &Semantics<'a>,
    owner: Declared<'a>,
    arms: &[Arm<'a>],
) -> Option<Vec<&'a str>> {
    let mut covered = rustc_hash::FxHashSet::default();
    for arm in arms {
        let resolution = match arm.pattern.kind {
            PatternKind::Value(value) if matches!(value.kind, ExprKind::Null) => continue,
            PatternKind::Value(value) => semantics.resolution(value),
            PatternKind::Destructure {
                path: &[.., last], ..
            } => semantics.resolution_of(last),
            _ if arm.guard.is_some() => continue,
            _ => return None,
        };
        let Resolution::Member(member) = resolution else {
            return None;
        };
        covered.extend(member.variant_index().filter(|_| arm.guard.is_none()));
    }
    // A message names only the first few.
    let variants = owner
        .variant_names()
        .zip(0..)
        .filter(|it| !covered.contains(&it.1));
    Some(variants.map(|it| it.0).take(9).collect())
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        match *self {
            Problem::Unfit {
                pattern,
                found,
                subject,
            } => {
                let wanted = writer.semantics.widened_ty(subject);
                (writer.at(
                    pattern.span,
                    format!("this pattern matches `{found}`, but the subject is `{wanted}`"),
                ))
                .with_related(subject.span, "the subject")
            }
            Problem::NoSuchVariant { owner, literal } => {
                let name = literal.span.text(writer.text).trim_matches('"');
                let message = format!(
                    "`{}` has no variant `{name}`, so this is never its `variant`",
                    owner.name()
                );
                (writer.speller).advise(
                    writer.at(literal.span, message),
                    name,
                    owner.variant_names(),
                )
            }
            Problem::VariantsLeftOut {
                statement,
                owner,
                ref missing,
            } => {
                let (name, missing) = (owner.name(), listed(missing.iter().copied()));
                (writer.at(
                    keyword(statement.span, "match"),
                    format!("this `match` has no arm for {missing} of `{name}`"),
                ))
                .with_help("add an arm for each, or one for the rest: `_ => { }`")
            }
        }
    }
}
