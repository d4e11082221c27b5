//! Unions, `T | null` among them. `sfn` can show one, and match one of structs.
//!
//! A field, an element or a payload holds a union of scalars as one untagged word. That works only
//! if the word is read back in the form in which it was stored.

use sfnd_rules::Role;
use sfnd_semantics::{LocalKind, Member, Resolution, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, Let, StmtKind};
use sfnd_syntax::{Span, TokenKind, Type, tokenize};

use super::limit::{Finding, Limit, UNION};
use super::operators::is_printed;
use super::shapes::{is_int_literal, other_operand};
use super::view::{REACH, View};

const USE_AN_ENUM: &str = "use an enum with a variant for each type";

/// The address of a field's declaration, or this for any array.
const ARRAYS: usize = 0;

/// How the file uses one place. Each pair is indexed by whether the value has its tag.
#[derive(Default)]
pub(super) struct Traffic {
    stored: [bool; 2],
    read: [bool; 2],
    /// The target of the last store and where that ends, if it is an assignment, and whether it had its tag.
    last: Option<(Span, u32, bool)>,
}

pub(super) fn is_of_structs(ty: Ty<'_>) -> bool {
    matches!(ty, Ty::Union(members) if members.iter().any(|it| it.declared().is_some()))
}

/// A value that is a union.
pub(super) fn value<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) -> Option<Finding> {
    let ty = view.semantics.widened_ty(it);
    match role {
        Role::Interpolated => read(view, it, false),
        Role::Initialiser(variable) if matches!(variable.annotation?.ty, Type::Union(_)) => {
            read(view, it, true)
        }
        _ if other_operand(it, role).is_some_and(|it| matches!(it.kind, ExprKind::Null)) => {
            let is_null = matches!(view.constant(it).kind, ExprKind::Null);
            let limit = if is_null { UNION } else { UNION.suspected() };
            let message = format!(
                "with `sfn`, a `{} | null` never equals `null`",
                ty.present()
            );
            Some(limit.at(it.span, message, format!("write `{ty}`")))
        }
        Role::Operand { parent } if matches!(parent.kind, ExprKind::Is { .. }) => None,
        Role::Operand { .. } | Role::Condition(_) | Role::Receiver { .. } => {
            Some(looked_into(it, ty))
        }
        _ => (is_printed(view, role) || view.semantics.expected(it).is_scalar())
            .then(|| looked_into(it, ty)),
    }
}

/// `let LIMIT: int | string = 9;`
pub(super) fn global<'a>(view: &View<'_, 'a>, variable: &'a Let<'a>) -> Option<Finding> {
    let (annotation, value) = (variable.annotation.as_ref()?, variable.value?);
    let Type::Union(written) = annotation.ty else {
        return None;
    };
    let is_int = |it: &Ty<'_>| matches!(it, Ty::Int(_));
    let has_int = match view.semantics.annotation(annotation).present() {
        Ty::Union(members) => members.iter().any(is_int),
        only => is_int(&only),
    };
    // A float or `null` before the integer makes `sfn` convert the literal.
    let first = written.iter().find(|it| it.name() != Some("string"))?;
    let is_converted = matches!(first.name(), Some("float" | "number" | "f64" | "null"));
    (is_int_literal(value) && has_int && !is_converted).then(|| {
        let message = "`sfn` cannot start a global union with an integer literal";
        UNION.at(
            value.span,
            message,
            "bind the number to an `int` global first",
        )
    })
}

pub(super) fn looked_into(it: &Expr<'_>, ty: Ty<'_>) -> Finding {
    match ty {
        Ty::Optional(inner) => UNION.at(
            it.span,
            format!("`sfn` cannot look into a `{inner} | null`"),
            format!("write `{ty}`"),
        ),
        _ => UNION.at(
            it.span,
            format!("`sfn` cannot look into a `{ty}`"),
            USE_AN_ENUM,
        ),
    }
}

/// A value whose place is a union or an optional.
pub(super) fn stored<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) -> Option<Finding> {
    let is_union = matches!(view.semantics.expected(it), Ty::Union(_));
    let takes_unions =
        |array| is_union || view.written(array).is_some_and(|it| holds_unions(it.ty));
    let place = match role {
        Role::Field { field, .. } => match view.semantics.resolution_of(field.name) {
            Resolution::Member(member)
                if is_union || matches!(member.as_field()?.ty, Type::Union(_)) =>
            {
                field_key(member)?
            }
            _ => return None,
        },
        Role::Assigned {
            assignment:
                &Expr {
                    kind: ExprKind::Assign { target, .. },
                    ..
                },
        } => place_of(view, target, 0)
            .filter(|_| target.as_name().is_none() && view.is_union(target))?,
        Role::Argument {
            call:
                &Expr {
                    kind: ExprKind::Call { callee, .. },
                    ..
                },
            ..
        } => match callee.kind {
            ExprKind::Member { object, member }
                if member.name == "push" && takes_unions(object) =>
            {
                ARRAYS
            }
            _ => return None,
        },
        Role::Element { array } if is_union || view.is_union(it) || is_of_unions(view, array) => {
            ARRAYS
        }
        _ => return None,
    };
    let is_tagged = view.is_union(it);
    let (field, assigned) = match role {
        Role::Field { field, .. } => match view.semantics.resolution_of(field.name) {
            Resolution::Member(member) => (Some(member), None),
            _ => (None, None),
        },
        Role::Assigned { assignment } => match assignment.kind {
            ExprKind::Assign { target, .. } => (
                view.member(target),
                Some((target.span, assignment.span.end, is_tagged)),
            ),
            _ => (None, None),
        },
        _ => (None, None),
    };
    let at_home = field
        .and_then(|it| it.as_field())
        .map(|it| it.reads)
        .unwrap_or_default();
    view.with_traffic(place, |traffic| {
        traffic.stored[usize::from(is_tagged)] = true;
        traffic.last = assigned;
        let is_misread = traffic.read[usize::from(!is_tagged)];
        let limit = match (at_home.in_string, at_home.as_union) {
            _ if is_misread => traffic.limit(),
            // It may tell by another field which way to read.
            (true, true) => UNION.suspected(),
            (true, _) if is_tagged => traffic.limit(),
            (_, true) if !is_tagged => traffic.limit(),
            _ => return None,
        };
        Some(mismatch(it, limit))
    })
}

/// Whether an array literal is the value of a `let` that is annotated as an array of unions.
fn is_of_unions(view: &View<'_, '_>, array: &Expr<'_>) -> bool {
    let statement = view.statements_around(array.span).next();
    let Some(StmtKind::Let(variable)) = statement.map(|it| it.kind) else {
        return false;
    };
    variable.value.is_some_and(|it| it.id == array.id)
        && variable.annotation.is_some_and(|it| holds_unions(it.ty))
}

fn holds_unions(written: &Type) -> bool {
    matches!(written, Type::Array(it) if matches!(**it, Type::Union(_)))
}

fn read<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, is_tagged: bool) -> Option<Finding> {
    view.with_traffic(place_of(view, it, REACH)?, |traffic| {
        traffic.read[usize::from(is_tagged)] = true;
        let limit = match traffic.last {
            _ if !traffic.stored[usize::from(!is_tagged)] => return None,
            Some((target, end, had_tag)) if reads_back(view, it, target, end) => {
                (had_tag != is_tagged).then_some(UNION)?
            }
            _ => traffic.limit(),
        };
        Some(mismatch(it, limit))
    })
}

/// Whether `read` is the target of the assignment that ends at `end`, with no call, branch or other assignment since.
fn reads_back(view: &View<'_, '_>, read: &Expr<'_>, target: Span, end: u32) -> bool {
    use TokenKind::*;
    const FARTHEST: usize = 1000;
    let text = view.sfn.text;
    let is_plain = |it: &sfnd_syntax::Token| {
        !matches!(
            it.kind,
            OpenParen
                | OpenBrace
                | CloseBrace
                | Template
                | FatArrow
                | Assign
                | PlusAssign
                | MinusAssign
                | Let
        )
    };
    let statement = view
        .statements_around(read.span)
        .next()
        .map(|it| it.span.start);
    let between = statement.and_then(|it| text.get(end as usize..it as usize));
    read.span.text(text) == target.text(text)
        && between.is_some_and(|it| it.len() < FARTHEST && tokenize(it).iter().all(is_plain))
}

impl Traffic {
    fn limit(&self) -> Limit {
        // Where both forms are stored, the one that is read may always be the later.
        match self.stored {
            [true, true] => UNION.suspected(),
            _ => UNION,
        }
    }
}

fn mismatch(it: &Expr<'_>, limit: Limit) -> Finding {
    let message = "`sfn` loses the tag of a union in a field or an array, so this is not read as it is stored";
    limit.at(it.span, message, USE_AN_ENUM)
}

fn place_of<'a>(view: &View<'_, 'a>, value: &'a Expr<'a>, reach: u32) -> Option<usize> {
    match (value.kind, view.local(value).map(|it| it.kind)) {
        (ExprKind::Index { .. }, _) | (_, Some(LocalKind::Element { .. })) => Some(ARRAYS),
        (ExprKind::Member { .. }, _) => field_key(view.member(value)?),
        (ExprKind::Try { operand, .. }, _) => field_key(view.semantics.model.field(
            view.ty(operand).declared()?,
            None,
            "value",
        )?),
        (_, Some(LocalKind::Field { member, .. })) => field_key(member?),
        _ => place_of(view, view.inferred_from(value)?, reach.checked_sub(1)?),
    }
}

fn field_key(member: &Member<'_>) -> Option<usize> {
    Some(std::ptr::from_ref(member.as_field()?).addr())
}
