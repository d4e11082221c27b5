//! Whether a value of one type may stand where another is expected.

use sfnd_syntax::DeclarationKind;

use super::{Nominal, Ty};
use crate::{Declared, Home, Model};

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It fits, or nothing proves that it does not.
    Yes,
    /// It fits unless it is null.
    IfPresent,
    No,
}

impl<'a> Model<'a> {
    /// Numbers of one kind fit each other, whatever their widths.
    pub fn fit(&self, value: Ty<'a>, slot: Ty<'a>) -> Fit {
        let holds = |fits| if fits { Fit::Yes } else { Fit::No };
        match (value, slot) {
            (Ty::Unknown | Ty::Any | Ty::Opaque(_), _)
            | (_, Ty::Unknown | Ty::Any | Ty::Opaque(_)) => Fit::Yes,
            (
                Ty::Owned(_, inner)
                | Ty::Reference {
                    referent: inner, ..
                },
                _,
            ) if !matches!(slot, Ty::Pointer { .. }) => self.fit(*inner, slot),
            (
                _,
                Ty::Owned(_, inner)
                | Ty::Reference {
                    referent: inner, ..
                },
            ) => self.fit(value, *inner),
            (Ty::Null, Ty::Optional(_) | Ty::Pointer { .. } | Ty::Null) => Fit::Yes,
            (_, Ty::Optional(inner)) => self.fit(value.present(), *inner),
            (Ty::Optional(inner), _) => self.fit(*inner, slot).max(Fit::IfPresent),
            (Ty::Union(members), _) => {
                let each = members.iter().map(|it| self.fit(*it, slot));
                each.max().unwrap_or(Fit::Yes)
            }
            (_, Ty::Union(members)) => {
                let each = members.iter().map(|it| self.fit(value, *it));
                each.min().unwrap_or(Fit::Yes)
            }
            (Ty::Pointer { .. } | Ty::Reference { .. }, Ty::Pointer { .. }) => Fit::Yes,
            (_, Ty::Nominal(wanted)) if wanted.declared.is_interface() => {
                holds(self.meets(value, wanted))
            }
            (Ty::Record(_), Ty::Nominal(wanted)) => holds(wanted.declared.is_struct()),
            (Ty::Function(given), Ty::Function(wanted)) => {
                let count = wanted.parameters.len();
                let mut pairs = given.parameters.iter().zip(wanted.parameters);
                holds(
                    (given.required as usize..=given.parameters.len()).contains(&count)
                        && pairs.all(|(given, wanted)| self.fit(*wanted, *given) != Fit::No)
                        && (wanted.result == Ty::Void
                            || self.fit(given.result, wanted.result) != Fit::No),
                )
            }
            (Ty::Array(given), Ty::Array(wanted)) => holds(self.fit(*given, *wanted) != Fit::No),
            (Ty::Int(_), Ty::Int(_)) | (Ty::Float(_), Ty::Float(_)) => Fit::Yes,
            (Ty::Range, Ty::Array(element)) => holds(element.is_number()),
            _ => holds(!self.differ(value, slot)),
        }
    }

    /// Whether the two are provably not one type, the widths of numbers aside.
    pub fn differ(&self, left: Ty<'a>, right: Ty<'a>) -> bool {
        match (left, right) {
            (Ty::Unknown | Ty::Any | Ty::Opaque(_), _)
            | (_, Ty::Unknown | Ty::Any | Ty::Opaque(_)) => false,
            (Ty::Null, Ty::Optional(_)) | (Ty::Optional(_), Ty::Null) => false,
            (Ty::Union(_), Ty::Union(_)) | (Ty::Record(_), Ty::Record(_)) => false,
            (Ty::Parameter(left), Ty::Parameter(right)) => left != right,
            (Ty::Nominal(left), Ty::Nominal(right)) if !is_same(left.declared, right.declared) => {
                true
            }
            _ if !left.is_same_kind(right) => true,
            _ => {
                let (mut lefts, mut rights) = (Vec::new(), Vec::new());
                left.for_each_part(&mut |it| lefts.push(it));
                right.for_each_part(&mut |it| rights.push(it));
                (lefts.len() != rights.len() && !matches!(left, Ty::Nominal(_)))
                    || lefts
                        .into_iter()
                        .zip(rights)
                        .any(|(left, right)| self.differ(left, right))
            }
        }
    }

    /// Whether a type is the interface, or says that it implements it, or is bound by it.
    pub fn meets(&self, ty: Ty<'a>, interface: &Nominal<'a>) -> bool {
        let is_it = |claimed: Ty<'a>| match claimed {
            Ty::Nominal(it) => is_same(it.declared, interface.declared),
            other => other.is_unknown(),
        };
        match ty.target() {
            Ty::Nominal(nominal) => {
                is_it(ty.target())
                    || self
                        .implemented(nominal.declared)
                        .iter()
                        .copied()
                        .any(is_it)
            }
            Ty::Parameter(parameter) => self.bounds(parameter).any(is_it),
            other => matches!(other, Ty::Unknown | Ty::Any | Ty::Opaque(_)),
        }
    }

    /// The interfaces after a struct's `implements`.
    pub fn implemented(&self, declared: Declared<'a>) -> &'a [Ty<'a>] {
        match &declared.declaration.kind {
            DeclarationKind::Struct { implements, .. } => self.lower_claims(implements, declared),
            _ => &[],
        }
    }
}

/// A module of the runtime meets its own declarations both as its own and as the prelude's.
fn is_same(left: Declared<'_>, right: Declared<'_>) -> bool {
    left == right
        || ([left.home, right.home].contains(&Home::Runtime)
            && left.declaration == right.declaration)
}
