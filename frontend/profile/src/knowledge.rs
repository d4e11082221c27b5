//! How much `sfn` knows of a type that we know. `sfn check` infers nothing, so each of its rules
//! sees only some values, and its code generator often has no more than a pointer.

use sfnd_rules::calls::Callee;
use sfnd_semantics::{Home, Local, LocalKind, Member, Resolution, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, UnaryOperator};
use sfnd_syntax::{DeclarationKind, Type};

use crate::sfn::{Provenance, Sfn};
use crate::verdict::Lowering;

#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub by: Basis,
    /// The annotation from which the type comes.
    pub written: Option<&'a Type>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Basis {
    Literal,
    /// A variable whose annotation names the type.
    Annotation,
    /// A cast, or a call of a plain function of this file.
    Statement,
    /// Only the code generator knows it.
    Inference,
    /// The same, for the variable of `for i in a..b`.
    RangeCounter,
    /// The code generator has only a pointer, and so accepts almost anything.
    Pointer,
    /// What the code generator takes it for has not been established.
    Unmodelled,
}

impl Known<'_> {
    /// Whether `sfn check` knows the type.
    pub fn is_evident(self) -> bool {
        matches!(
            self.by,
            Basis::Literal | Basis::Annotation | Basis::Statement
        )
    }

    pub fn is_typed(self) -> bool {
        !matches!(self.by, Basis::Pointer | Basis::Unmodelled)
    }

    /// What misusing this value leads to, given that for a value whose type the code generator has.
    pub fn lowering(self, if_typed: Lowering) -> Lowering {
        if self.is_typed() {
            if_typed
        } else {
            Lowering::Succeeds
        }
    }
}

fn by(by: Basis) -> Known<'static> {
    Known { by, written: None }
}

/// Whether a scalar type is written as itself, and not through an alias.
pub(crate) fn names_scalar(written: &Type) -> bool {
    written
        .name()
        .and_then(Ty::primitive)
        .is_some_and(Ty::is_scalar)
}

impl<'a> Sfn<'_, 'a> {
    pub fn known(&self, expression: &'a Expr<'a>) -> Known<'a> {
        let locals = self.locals.get_or_init(|| {
            // A local's value names only earlier locals, so no chain of them is followed twice.
            let mut known = Vec::new();
            for (_, local) in self.semantics.locals() {
                known.push(self.of_local(local, &known));
            }
            known
        });
        self.of_expression(expression, locals)
    }

    /// For a value of type `ty` that is declared as `written`. `sfn` sees through no alias, and
    /// treats a renamed type and another module's generic as pointers.
    pub fn spelt(&self, written: &'a Type, ty: Ty<'a>) -> Known<'a> {
        let basis = match (written, ty) {
            (Type::Optional(inner), _) if !ty.is_scalar() => self.spelt(inner, ty.present()).by,
            (Type::Moved(inner), _) => self.spelt(inner, ty).by,
            (Type::Array(_), Ty::Array(_)) | (Type::Function(_), Ty::Function(_)) => {
                Basis::Inference
            }
            (Type::Named { name, .. }, Ty::Nominal(it)) => {
                let is_foreign_generic = it.declared.is_generic() && !self.is_own(it.declared);
                match name == it.declared.name() && !is_foreign_generic {
                    true => Basis::Inference,
                    false => Basis::Pointer,
                }
            }
            (Type::Named { name, .. }, _) if Ty::primitive(name).is_some() => Basis::Inference,
            _ => Basis::Unmodelled,
        };
        Known {
            by: basis,
            written: Some(written),
        }
    }

    fn annotated(&self, written: &'a Type, ty: Ty<'a>) -> Known<'a> {
        let known = self.spelt(written, ty);
        match written {
            Type::Named { .. } | Type::Array(_) if known.by == Basis::Inference => Known {
                by: Basis::Annotation,
                ..known
            },
            _ => known,
        }
    }

    fn of_local(&self, local: &Local<'a>, earlier: &[Known<'a>]) -> Known<'a> {
        let of = |expression| self.of_expression(expression, earlier);
        match local.kind {
            LocalKind::Let(it) => match (it.annotation, it.value) {
                (Some(annotation), _) => self.annotated(annotation.ty, local.ty),
                (None, Some(value)) if matches!(value.kind, ExprKind::Array(_)) => {
                    by(Basis::Annotation)
                }
                (None, Some(value)) => match of(value) {
                    known if known.is_evident() => Known {
                        by: Basis::Inference,
                        ..known
                    },
                    known => known,
                },
                (None, None) => by(Basis::Unmodelled),
            },
            LocalKind::Parameter(it) => match it.annotation {
                Some(annotation) => self.annotated(annotation.ty, local.ty),
                None if it.name.name == "self" => by(Basis::Inference),
                None => by(Basis::Unmodelled),
            },
            LocalKind::Element { iterable } => match iterable.kind {
                ExprKind::Range { .. } => by(Basis::RangeCounter),
                _ => self.element(iterable, of(iterable), local.ty),
            },
            LocalKind::Field {
                whole,
                member: Some(member),
            } => self.field(of(whole), member, local.ty),
            _ => by(Basis::Unmodelled),
        }
    }

    fn of_expression(&self, expression: &'a Expr<'a>, locals: &[Known<'a>]) -> Known<'a> {
        let (semantics, of) = (self.semantics, |it| self.of_expression(it, locals));
        let ty = semantics.ty(expression);
        if ty.is_scalar() && semantics.widened_ty(expression) != ty {
            return by(Basis::Unmodelled);
        }
        match (expression.kind, semantics.resolution(expression)) {
            (ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Boolean(_), _)
            | (ExprKind::String { .. } | ExprKind::Array(_), _) => by(Basis::Literal),
            (ExprKind::Name(_), Resolution::Local(id)) => locals
                .get(id.index())
                .copied()
                .unwrap_or(by(Basis::Unmodelled)),
            (ExprKind::Name(_), Resolution::Global(global)) => {
                let declared = global.declared.filter(|it| it.is_in_module());
                match declared.map(|it| &it.declaration.kind) {
                    Some(DeclarationKind::Global(variable)) => match &variable.ty {
                        Some(written) if global.is_own() && !ty.is_array() => {
                            self.annotated(written, ty)
                        }
                        Some(written) => self.spelt(written, ty),
                        None => by(Basis::Unmodelled),
                    },
                    _ if matches!(ty, Ty::Static(it) if Some(*it) == declared) => {
                        by(Basis::Inference)
                    }
                    _ => by(Basis::Unmodelled),
                }
            }
            (ExprKind::Member { object, .. }, Resolution::Member(member)) => {
                match member.as_field() {
                    Some(field) if member.owner.home == Home::Builtin => {
                        match field.name.as_str() {
                            "length" if of(object).by != Basis::Unmodelled => by(Basis::Inference),
                            _ => by(Basis::Unmodelled),
                        }
                    }
                    Some(_) => self.field(of(object), member, ty),
                    None => self.made(object.as_name().map(|it| it.name), ty),
                }
            }
            (ExprKind::Index { object, .. }, _) => self.element(object, of(object), ty),
            (ExprKind::Struct(literal), _) => self.made(literal.path.first().map(|it| it.name), ty),
            (ExprKind::Unary { operator, operand }, _) => match (operator, operand.kind) {
                (UnaryOperator::Negate, ExprKind::Int(_) | ExprKind::Float(_)) => {
                    by(Basis::Literal)
                }
                (UnaryOperator::Negate, _) => computed([of(operand)]),
                (UnaryOperator::Not, _) => by(Basis::Inference),
                _ => by(Basis::Unmodelled),
            },
            (
                ExprKind::Binary {
                    operator,
                    left,
                    right,
                    ..
                },
                _,
            ) => {
                let [one, other] = [left, right].map(|it| semantics.ty(it));
                let are_alike = one.is_same_kind(other) || (one.is_number() && other.is_number());
                match operator.is_arithmetic() {
                    true if are_alike => computed([of(left), of(right)]),
                    false if ty == Ty::Boolean => by(Basis::Inference),
                    _ => by(Basis::Unmodelled),
                }
            }
            (
                ExprKind::Conditional {
                    then, otherwise, ..
                },
                _,
            ) => {
                match (
                    semantics.ty(then) == semantics.ty(otherwise),
                    [of(then), of(otherwise)],
                ) {
                    (true, both) if both.iter().all(|it| it.by != Basis::Unmodelled) => part(
                        by(Basis::Inference),
                        ty,
                        both.iter().any(|it| it.by == Basis::Pointer),
                    ),
                    _ => by(Basis::Unmodelled),
                }
            }
            (ExprKind::Cast { target, .. }, _) if names_scalar(target.ty) => by(Basis::Statement),
            (ExprKind::Cast { target, .. }, _) => self.spelt(target.ty, ty),
            (ExprKind::Is { .. } | ExprKind::Lambda(_), _) => by(Basis::Inference),
            (ExprKind::Try { .. }, _) => by(Basis::Pointer),
            (ExprKind::Call { .. } | ExprKind::Serve(_), _) => self.result(expression, ty),
            _ => by(Basis::Unmodelled),
        }
    }

    fn result(&self, call: &'a Expr<'a>, ty: Ty<'a>) -> Known<'a> {
        let Some(callee) = Callee::of(self.semantics, call) else {
            return by(Basis::Unmodelled);
        };
        let Some(signature) = callee.signature() else {
            return by(match self.annotation_of(callee.resolution) {
                Some(Type::Function(it)) if it.return_type.as_ref().is_some_and(names_scalar) => {
                    Basis::Inference
                }
                _ => Basis::Unmodelled,
            });
        };
        match (self.provenance(&callee), &signature.return_type) {
            (Provenance::Builtin, None) if callee.method.is_none() && is_intrinsic(&callee) => {
                by(Basis::Statement)
            }
            // The code generator has ideas of its own about many of these.
            (Provenance::Runtime | Provenance::Builtin, _) => by(Basis::Unmodelled),
            (_, written)
                if self.is_plain(&callee)
                    && (ty == Ty::Void
                        || (written.as_ref().is_some_and(names_scalar) && ty.is_scalar())) =>
            {
                by(Basis::Statement)
            }
            (_, Some(written)) => self.spelt(written, ty),
            (_, None) => by(Basis::Inference),
        }
    }

    /// A literal or a variant, whose type is named as `name`.
    fn made(&self, name: Option<&str>, ty: Ty<'a>) -> Known<'a> {
        by(match ty.declared() {
            Some(it) if name == Some(it.name()) && (self.is_own(it) || !it.is_generic()) => {
                Basis::Inference
            }
            Some(_) => Basis::Pointer,
            None => Basis::Unmodelled,
        })
    }

    fn field(&self, owner: Known<'a>, member: &Member<'a>, ty: Ty<'a>) -> Known<'a> {
        let Some(field) = member.as_field().filter(|_| owner.by != Basis::Unmodelled) else {
            return by(Basis::Unmodelled);
        };
        let known = match member.ty {
            Ty::Parameter(_) => by(Basis::Inference),
            _ => self.spelt(&field.ty, ty),
        };
        part(known, ty, owner.by == Basis::Pointer)
    }

    fn element(&self, sequence: &Expr<'_>, known: Known<'a>, ty: Ty<'a>) -> Known<'a> {
        if known.by == Basis::Unmodelled || !self.semantics.ty(sequence).present().is_array() {
            return by(Basis::Unmodelled);
        }
        let element = match known.written {
            Some(Type::Array(written)) => self.spelt(written, ty),
            _ => by(Basis::Inference),
        };
        part(element, ty, known.by == Basis::Pointer)
    }
}

pub(crate) fn is_intrinsic(callee: &Callee<'_>) -> bool {
    let intrinsic = sfnd_semantics::builtins::intrinsic(callee.name.name);
    (callee.declared.zip(intrinsic))
        .is_some_and(|(it, intrinsic)| std::ptr::eq(it.0.declaration, intrinsic))
}

/// A field or an element. A string in one is stored as a bare pointer.
fn part<'a>(known: Known<'a>, ty: Ty<'a>, of_pointer: bool) -> Known<'a> {
    match known.by != Basis::Unmodelled && (of_pointer || ty == Ty::String) {
        true => Known {
            by: Basis::Pointer,
            ..known
        },
        false => known,
    }
}

fn computed<const N: usize>(operands: [Known<'_>; N]) -> Known<'static> {
    let mut passed_on = [Basis::Unmodelled, Basis::RangeCounter].into_iter();
    by(passed_on
        .find(|basis| operands.iter().any(|it| it.by == *basis))
        .unwrap_or(Basis::Inference))
}
