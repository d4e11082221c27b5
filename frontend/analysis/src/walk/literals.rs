//! String, array, struct and object literals.

use rustc_hash::FxHashSet;
use sfnd_syntax::ast::{Expr, ExprKind, Ident, StructLiteral};
use sfnd_syntax::{Span, Type};

use super::values::storing;
use super::{Checker, Evidence, Fate, Slot, Value};
use crate::findings::{listed, type_error};
use crate::model::{Declared, Kind, List, Nominal, Space, Ty};

impl<'a> Checker<'a> {
    pub(super) fn string(&mut self, text: &'a str, interpolations: &'a [&'a Expr<'a>], span: Span) {
        self.double_braces(text, span);
        if !interpolations.is_empty() {
            let outer = std::mem::replace(&mut self.context.is_hidden, true);
            for hole in interpolations {
                let value = self.infer(hole);
                self.used(hole, value, false);
            }
            self.context.is_hidden = outer;
        }
    }

    pub(super) fn array(&mut self, elements: &'a [&'a Expr<'a>], expected: Slot<'a>) -> Value {
        let element = self.model.element(expected.ty);
        let written = match expected.written {
            Some(Type::Array(element)) => Some(&**element),
            _ => None,
        };
        let mut common = None;
        for expression in elements {
            let value = self.expression(
                expression,
                Slot {
                    ty: element,
                    written,
                },
            );
            self.fits(
                value,
                Slot::inferred(element),
                expression.span,
                Fate::Builds,
            );
            common = Some(match common {
                Some(ty) if ty != value.ty => Ty::UNKNOWN,
                _ => value.ty,
            });
        }
        let ty = match common {
            None | Some(Ty::UNKNOWN | Ty::VOID) => Ty::ANY_ARRAY,
            Some(element) => self.model.add(Kind::Array(element)),
        };
        Value::new(ty, Evidence::Literal)
    }

    /// The struct or variant that `path` names, taking its type arguments from `hint` if that is the same type.
    pub(super) fn shape(
        &mut self,
        path: &'a [Ident<'a>],
        hint: Ty,
    ) -> Option<(Nominal<'a>, Space)> {
        let (&name, rest) = path.split_first()?;
        if name.name == "Self" || self.type_parameters.find(name.name).is_some() {
            return None;
        }
        let Some(global) = self.model.global(name.name) else {
            // A pattern may name a variant without its enum.
            let is_built = self.context.is_lowered && rest.is_empty();
            if is_built && self.model.namesakes(name.name).is_empty() {
                let diagnostic = self.unknown_type(name.name, name.span);
                self.report(diagnostic, false, Fate::Stops);
            }
            return None;
        };
        let declared = global.declared?;
        let space = match rest {
            [] if declared.is_struct() => Space::All,
            &[variant] if declared.is_enum() => self.variant(declared, variant)?,
            _ => return None,
        };
        let hint = self.model.nominal(self.model.present(hint));
        let hint = hint.filter(|it| it.name == declared.name());
        let arguments = hint.map_or(List::default(), |it| it.arguments);
        Some((self.model.named(declared, name.name, arguments), space))
    }

    pub(super) fn struct_literal(
        &mut self,
        literal: &'a StructLiteral<'a>,
        expected: Slot<'a>,
    ) -> Value {
        let Some((owner, space)) = self.shape(literal.path, expected.ty) else {
            literal
                .fields
                .iter()
                .for_each(|it| _ = self.infer(it.value));
            return Value::UNKNOWN;
        };
        let declared = owner.declared.filter(|it| it.is_struct());
        let is_own =
            declared.is_some_and(|it| self.model.is_own(it)) && literal.type_arguments.is_empty();
        let is_plain = declared.is_some_and(|it| it.declaration.type_parameters().is_empty());
        let mut known = 0;
        for field in literal.fields {
            let ty = self.model.field(owner, space, field.name.name);
            match ty {
                Some(_) => known += 1,
                None => self.no_such_field(owner, space, field.name, false, Fate::Builds),
            }
            let slot = Slot::inferred(ty.unwrap_or(Ty::UNKNOWN));
            let written = declared.filter(|_| is_own && !slot.ty.is_primitive());
            let written = written.and_then(|it| self.model.written_field(it, field.name.name));
            let is_stored = is_plain && ty.is_some();
            let value = self.needing(is_stored, |checker| {
                let value = checker.expression(field.value, Slot { written, ..slot });
                checker.used(field.value, value, false);
                value
            });
            let fate = if is_stored {
                storing(value)
            } else {
                Fate::Builds
            };
            self.fits(value, slot, field.value.span, fate);
            if is_stored && !owner.is_erased {
                self.needs_no_rounding(value, slot.ty, field.value.span, Fate::Stops);
            }
        }
        if let Some(declared) = owner.declared
            && !self.context.in_pattern
            && declared.fields(space).nth(known).is_some()
        {
            let fate = if is_plain { Fate::Stops } else { Fate::Builds };
            self.missing_fields(literal, declared, space, fate);
        }
        Value::inferred(self.model.add(Kind::Nominal(owner)))
    }

    #[cold]
    fn missing_fields(
        &mut self,
        literal: &StructLiteral<'a>,
        owner: Declared<'a>,
        space: Space,
        fate: Fate,
    ) {
        let given: FxHashSet<_> = literal.fields.iter().map(|it| it.name.name).collect();
        let absent = listed(owner.field_names(space).filter(|it| !given.contains(it)));
        if let (false, Some(name)) = (absent.is_empty(), literal.path.last()) {
            let message = format!("this `{}` leaves out {absent}", name.name);
            let diagnostic = type_error("D0301", name.span, message)
                .with_help("fields have no defaults; give each a value");
            self.report_about(owner, diagnostic, false, fate);
        }
    }

    /// E0828: `{ a: 1 }` takes its type from its place, which must name a struct.
    pub(super) fn object_target(&mut self, value: &Expr<'_>, target: Slot<'a>, anchor: Span) {
        if !matches!(value.kind, ExprKind::Object(_)) {
            return;
        }
        let mut written = target.written;
        while let Some(Type::Optional(inner)) = written {
            written = Some(inner);
        }
        let interface = self.model.declaration_of(self.model.present(target.ty));
        let (problem, is_seen) = match (written, interface.filter(|it| it.is_interface())) {
            (None, _) => ("nothing here says which", true),
            (Some(Type::Array(_)), _) => ("an array is expected here", true),
            (Some(written), Some(it)) => {
                let is_seen = self.model.is_own(it) && written.name() == Some(it.name());
                ("an interface is expected here", is_seen)
            }
            _ => return,
        };
        let message = format!("an object literal builds a struct, but {problem}");
        let diagnostic = type_error("E0828", anchor, message)
            .with_suggestion("name the struct, in the annotation or before the braces");
        self.report(diagnostic, is_seen, Fate::Builds);
    }

    /// E0833: nothing in `let pile = Pile.new();` says what the pile holds.
    pub(super) fn generic_constructor(&mut self, value: &'a Expr<'a>, target: Slot<'a>) {
        if let ExprKind::Call {
            callee,
            arguments: [],
            type_arguments: [],
        } = value.kind
            && let ExprKind::Member { object, member } = callee.kind
            && let ExprKind::Name(name) = object.kind
            && let Some(owner) = self.meaning(name).declared()
            && owner.is_struct()
            && !owner.declaration.type_parameters().is_empty()
            && !target.written.is_some_and(|it| instantiates(it, name))
        {
            let is_seen = self.model.is_own(owner);
            let message = format!("nothing says what the type arguments of `{name}` are");
            let help = format!("annotate the variable, as in `: {name}<int>`");
            if is_seen || target.written.is_none() {
                self.report(
                    type_error("E0833", member.span, message).with_help(help),
                    is_seen,
                    Fate::Stops,
                );
            }
        }
    }
}

fn instantiates(written: &Type, name: &str) -> bool {
    let mut found = written.name() == Some(name) && !written.arguments().is_empty();
    written.for_each_child(|child| found = found || instantiates(child, name));
    found
}
