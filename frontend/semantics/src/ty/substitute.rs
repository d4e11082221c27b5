//! Type parameters and what they stand for.

use sfnd_syntax::TypeParameter;

use super::{Callable, Nominal, Ty};
use crate::Model;

/// What each of some type parameters stands for, as far as is known yet.
#[derive(Default)]
pub(crate) struct Bindings<'a>(Vec<(&'a TypeParameter, Ty<'a>)>);

impl<'a> Bindings<'a> {
    pub fn new(parameters: &'a [TypeParameter], arguments: &[Ty<'a>]) -> Self {
        let mut bindings = Bindings::default();
        bindings.extend(parameters, arguments);
        bindings
    }

    /// Parameters past the last of `arguments` are left open.
    pub fn extend(&mut self, parameters: &'a [TypeParameter], arguments: &[Ty<'a>]) {
        let arguments = arguments
            .iter()
            .copied()
            .chain(std::iter::repeat(Ty::Unknown));
        let parameters = parameters.iter().take(crate::model::MAX_TYPE_PARAMETERS);
        self.0.extend(parameters.zip(arguments));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn arguments(&self) -> impl ExactSizeIterator<Item = Ty<'a>> {
        self.0.iter().map(|it| it.1)
    }

    fn position(&self, parameter: &TypeParameter) -> Option<usize> {
        self.0.iter().position(|it| std::ptr::eq(it.0, parameter))
    }

    /// Binds the open parameters in `pattern` to the parts of `actual` that stand in their places.
    pub fn learn(&mut self, pattern: Ty<'a>, actual: Ty<'a>) {
        match (pattern, actual) {
            (_, Ty::Unknown | Ty::Null) => {}
            (Ty::Parameter(parameter), _) => {
                if let Some(index) = self.position(parameter.declaration)
                    && self.0[index].1.is_unknown()
                {
                    self.0[index].1 = actual;
                }
            }
            (Ty::Optional(inner), _) => self.learn(*inner, actual.present()),
            (_, Ty::Optional(inner)) => self.learn(pattern, *inner),
            (Ty::Nominal(left), Ty::Nominal(right)) if left.declared != right.declared => {}
            _ if pattern.is_same_kind(actual) => {
                let mut parts = Vec::new();
                actual.for_each_part(&mut |part| parts.push(part));
                let mut parts = parts.into_iter();
                pattern.for_each_part(&mut |part| {
                    self.learn(part, parts.next().unwrap_or(Ty::Unknown))
                });
            }
            _ => {}
        }
    }

    pub fn apply(&self, model: &Model<'a>, ty: Ty<'a>) -> Ty<'a> {
        match self.is_empty() {
            true => ty,
            false => model.bounded(self.replace(model, ty)),
        }
    }

    fn replace(&self, model: &Model<'a>, ty: Ty<'a>) -> Ty<'a> {
        let one = |inner: &Ty<'a>| model.keep(self.replace(model, *inner));
        let all = |parts: &[Ty<'a>]| model.list(parts.iter().map(|it| self.replace(model, *it)));
        match ty {
            Ty::Parameter(it) => self.position(it.declaration).map_or(ty, |it| self.0[it].1),
            Ty::Array(element) => Ty::Array(one(element)),
            Ty::Optional(inner) => model.optional(self.replace(model, *inner)),
            Ty::Task(result) => Ty::Task(one(result)),
            Ty::Channel(element) => Ty::Channel(one(element)),
            Ty::Owned(uniqueness, inner) => Ty::Owned(uniqueness, one(inner)),
            Ty::Pointer { qualifier, pointee } => Ty::Pointer {
                qualifier,
                pointee: one(pointee),
            },
            Ty::Reference { mutable, referent } => Ty::Reference {
                mutable,
                referent: one(referent),
            },
            Ty::Union(members) => Ty::Union(model.keep(all(members))),
            Ty::Tuple(parts) => Ty::Tuple(model.keep(all(parts))),
            Ty::Record(fields) => {
                let fields = fields.iter().map(|it| (it.0, self.replace(model, it.1)));
                Ty::Record(model.keep(model.list(fields)))
            }
            Ty::Nominal(it) if !it.arguments.is_empty() => Ty::Nominal(model.keep(Nominal {
                arguments: all(it.arguments),
                ..*it
            })),
            Ty::Function(it) => Ty::Function(model.keep(Callable {
                parameters: all(it.parameters),
                result: self.replace(model, it.result),
                ..*it
            })),
            _ => ty,
        }
    }
}
