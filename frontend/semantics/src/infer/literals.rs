//! Array, object and struct literals, and the paths that literals share with patterns.

use sfnd_syntax::ast::{Expr, FieldValue, Ident, StructLiteral};

use super::Inference;
use crate::ty::Bindings;
use crate::{Fit, Member, Nominal, Resolution, Ty};

impl<'a> Inference<'a> {
    /// It has the type that is expected if its elements fit that, and else the type that they share.
    pub(super) fn array(&mut self, elements: &'a [&'a Expr<'a>], expected: Ty<'a>) -> Ty<'a> {
        let wanted = match expected.target() {
            Ty::Array(element) => *element,
            _ => Ty::Unknown,
        };
        let (mut shared, mut all_fit) = (None, wanted.is_fully_known());
        for element in elements {
            let ty = self.check(element, wanted);
            all_fit = all_fit && self.model().fit(ty, wanted) == Fit::Yes;
            if !all_fit || shared.is_none() {
                shared = Some(shared.map_or(ty, |it| self.common(it, ty)));
            }
        }
        let element = match shared {
            _ if all_fit => wanted,
            None | Some(Ty::Void | Ty::Null) => Ty::Unknown,
            Some(Ty::Nominal(it)) => self.model().instance(it.declared, it.arguments),
            Some(element) => element,
        };
        self.model().bounded(Ty::Array(self.model().keep(element)))
    }

    /// `{ a: 1 }` builds the struct that is expected.
    pub(super) fn object(&mut self, fields: &'a [FieldValue<'a>], expected: Ty<'a>) -> Ty<'a> {
        if let Some(&shape) = expected
            .present()
            .nominal()
            .filter(|it| it.declared.is_struct())
        {
            return self.field_values(shape, fields);
        }
        let wanted = |name| match expected.present() {
            Ty::Record(fields) => fields.iter().find(|it| it.0 == name).map(|it| it.1),
            _ => None,
        };
        let fields: Vec<_> = (fields.iter())
            .map(|it| {
                (
                    it.name.name,
                    self.check(it.value, wanted(it.name.name).unwrap_or(Ty::Unknown)),
                )
            })
            .collect();
        let model = self.model();
        model.bounded(Ty::Record(model.keep(model.list(fields.into_iter()))))
    }

    pub(super) fn struct_literal(
        &mut self,
        expression: &'a Expr<'a>,
        literal: &'a StructLiteral<'a>,
        expected: Ty<'a>,
    ) -> Ty<'a> {
        let (shape, resolution) = self.shape(literal.path, expected);
        self.entry(expression).resolution = resolution;
        let written = self.annotations(literal.type_arguments);
        let Some(mut shape) = shape else {
            for field in literal.fields {
                self.shape_field(None, field.name);
                self.infer(field.value);
            }
            return Ty::Unknown;
        };
        if !written.is_empty() {
            shape.arguments = self.model().list(written.into_iter());
        }
        self.field_values(shape, literal.fields)
    }

    /// The type arguments that are still open come from the values.
    fn field_values(&mut self, shape: Nominal<'a>, fields: &'a [FieldValue<'a>]) -> Ty<'a> {
        let parameters = shape.declared.declaration.type_parameters();
        let mut bindings = Bindings::new(parameters, shape.arguments);
        for field in fields {
            let declared = self
                .shape_field(Some(&shape), field.name)
                .map_or(Ty::Unknown, |it| it.ty);
            let ty = self.check(field.value, bindings.apply(self.model(), declared));
            if !bindings.is_empty() {
                bindings.learn(declared, ty);
            }
        }
        let model = self.model();
        model.instance(shape.declared, model.list(bindings.arguments()))
    }

    /// The struct or the variant that a path names, with the type arguments of `hint` if that is
    /// the same type, and what the path's last name refers to.
    pub(super) fn shape(
        &mut self,
        path: &'a [Ident<'a>],
        hint: Ty<'a>,
    ) -> (Option<Nominal<'a>>, Resolution<'a>) {
        let Some((&first, rest)) = path.split_first() else {
            return (None, Resolution::Unknown);
        };
        let hint = hint.target().nominal();
        let mut resolution = self.type_name(first.name);
        let mut owner = match resolution {
            Resolution::Global(&crate::Global {
                ty: Ty::Static(&declared),
                ..
            }) => Some(declared),
            _ => self.type_parameter(first.name).and_then(Ty::declared),
        };
        // A variant may stand without its enum where that enum is expected.
        if let (None, [], Some(hint)) = (owner, rest, hint)
            && let Some(variant) = self.model().variant(hint.declared, first.name)
        {
            (owner, resolution) = (Some(hint.declared), Resolution::Member(variant));
        }
        self.note(first, resolution);
        for (index, &name) in rest.iter().enumerate() {
            resolution = match owner.filter(|it| index == 0 && it.is_enum()) {
                Some(owner) => (self.model().variant(owner, name.name))
                    .map_or(Resolution::Missing, Resolution::Member),
                None => Resolution::Unknown,
            };
            self.note(name, resolution);
        }
        let variant = match resolution {
            Resolution::Member(member) => member.variant_index(),
            _ => None,
        };
        let owner = owner.filter(|it| variant.is_some() || (it.is_struct() && rest.is_empty()));
        let shape = owner.map(|declared| Nominal {
            declared,
            arguments: hint
                .filter(|it| it.declared == declared)
                .map_or(&[], |it| it.arguments),
            variant,
        });
        (shape, resolution)
    }

    pub(super) fn shape_field(
        &mut self,
        shape: Option<&Nominal<'a>>,
        name: Ident<'a>,
    ) -> Option<&'a Member<'a>> {
        let found = shape.map(|it| self.model().field(it.declared, it.variant, name.name));
        let resolution = match found {
            Some(member) => member.map_or(Resolution::Missing, Resolution::Member),
            None => Resolution::Unknown,
        };
        self.note(name, resolution);
        found.flatten()
    }
}
