//! What follows a dot: fields, variants and the methods that calls go to.

use sfnd_syntax::Diagnostic;
use sfnd_syntax::ast::{Expr, ExprKind, Ident};

use super::names::Meaning;
use super::{Checker, Evidence, Fate, Value};
use crate::builtins::{self, ARRAY_METHODS, STRING_METHODS};
use crate::findings::{listed, type_error};
use crate::model::{Declared, Kind, List, Nominal, Space, Ty};

#[derive(Clone, Copy)]
pub(super) enum Receiver<'a> {
    Value(Value),
    /// A struct or an enum itself, as in `Point.origin()` or `Color.Red`.
    Type(Declared<'a>),
}

impl<'a> Checker<'a> {
    pub(super) fn receiver(&mut self, object: &'a Expr<'a>, member: Ident<'a>) -> Receiver<'a> {
        let Some(name) = object.as_name() else {
            return Receiver::Value(self.infer(object));
        };
        self.member_effects(name, member);
        let meaning = self.read(name.name);
        if let Some(variable) = self.as_variable(meaning) {
            return Receiver::Value(variable.value);
        }
        if !(matches!(meaning, Meaning::Undefined) && builtins::is_namespace(name.name)) {
            self.is_usable(name, meaning);
        }
        match meaning.declared() {
            Some(declared) if declared.is_struct() || declared.is_enum() => {
                Receiver::Type(declared)
            }
            _ => Receiver::Value(Value::UNKNOWN),
        }
    }

    pub(super) fn member(&mut self, object: &'a Expr<'a>, member: Ident<'a>) -> Value {
        match self.receiver(object, member) {
            Receiver::Value(value) => self.field(value, member),
            Receiver::Type(declared) => Value::inferred(self.variant_value(declared, member)),
        }
    }

    fn field(&mut self, object: Value, member: Ident<'a>) -> Value {
        let ty = self.model.present(object.ty);
        let is_seen = object.evidence == Evidence::Annotated;
        let kind = self.model.kind(ty);
        let is_erased = object.evidence == Evidence::Erased
            || match kind {
                Kind::Nominal(owner) => owner.is_erased,
                _ => ty != object.ty,
            };
        let fate = if is_erased {
            Fate::Builds
        } else {
            Fate::YieldsNothing
        };
        match kind {
            Kind::Nominal(owner) => {
                if let Some(ty) = self.model.field(owner, Space::All, member.name) {
                    return Value::part(ty, is_erased);
                }
                let Some(declared) = owner.declared.filter(|it| !it.is_interface()) else {
                    return Value::UNKNOWN;
                };
                if self.model.method(declared, member.name).is_some() {
                    let diagnostic = missing("E0015", owner.name, "field", member)
                        .with_help(format!("it is a method; call it as `{}(..)`", member.name));
                    self.report_about(declared, diagnostic, false, fate);
                } else if !(declared.is_enum() && matches!(member.name, "variant" | "tag")) {
                    let is_seen = is_seen && declared.is_struct() && self.model.is_own(declared);
                    self.no_such_field(owner, Space::All, member, is_seen, fate);
                }
            }
            Kind::Array(_) | Kind::Primitive(_) => {
                let has_length = ty == Ty::STRING || !ty.is_primitive();
                if has_length && member.name == "length" {
                    return Value::inferred(Ty::INT);
                }
                if !(ty == Ty::STRING && STRING_METHODS.contains(&member.name)) {
                    self.no_such_builtin_field(ty, has_length, member, is_seen, fate);
                }
            }
            _ => {}
        }
        Value::UNKNOWN
    }

    #[cold]
    fn no_such_builtin_field(
        &mut self,
        ty: Ty,
        has_length: bool,
        member: Ident<'a>,
        is_seen: bool,
        fate: Fate,
    ) {
        let fields = if has_length {
            "its only field is `length`"
        } else {
            "it has no fields"
        };
        let diagnostic =
            missing("E0015", &self.model.show(ty), "field", member).with_suggestion(fields);
        self.report(diagnostic, is_seen && ty.is_primitive(), fate);
    }

    #[cold]
    pub(super) fn no_such_field(
        &mut self,
        owner: Nominal<'a>,
        space: Space,
        field: Ident<'a>,
        is_seen: bool,
        fate: Fate,
    ) {
        let Some(declared) = owner.declared else {
            return;
        };
        let names = self.model.distinct_field_names(declared, space);
        let fields = match listed(names.iter().copied()) {
            names if names.is_empty() => "it has no fields".to_owned(),
            names => format!("its fields are {names}"),
        };
        let variant = match space {
            Space::Variant(index) => declared.variants().get(index as usize),
            Space::All => None,
        };
        let shown = variant.map_or(owner.name.to_owned(), |it| {
            format!("{}.{}", owner.name, it.name)
        });
        let diagnostic = missing("E0015", &shown, "field", field).with_suggestion(fields);
        let diagnostic = self
            .speller
            .advise(diagnostic, field.name, names.iter().copied());
        self.report_about(declared, diagnostic, is_seen, fate);
    }

    /// Reports a mistake in the use of a type. If `sfn` could take a namesake for it, the build may succeed.
    pub(super) fn report_about(
        &mut self,
        subject: Declared<'a>,
        diagnostic: Diagnostic,
        is_seen: bool,
        fate: Fate,
    ) {
        let is_runtime = subject.module.is_none();
        match self.model.is_ambiguous(subject) {
            // The name most likely means that namesake, and was not imported.
            true if is_runtime => {}
            false if !is_runtime => self.report(diagnostic, is_seen, fate),
            _ => self.report(diagnostic, is_seen, Fate::Builds),
        }
    }

    pub(super) fn variant_value(&mut self, owner: Declared<'a>, name: Ident<'a>) -> Ty {
        match owner.is_enum() && self.variant(owner, name).is_some() {
            true => self.model.instance(owner, List::default()),
            false => Ty::UNKNOWN,
        }
    }

    pub(super) fn variant(&mut self, owner: Declared<'a>, name: Ident<'a>) -> Option<Space> {
        let variant = self.model.variant(owner, name.name);
        if variant.is_none() {
            let variants = format!("its variants are {}", listed(owner.variant_names()));
            let diagnostic =
                missing("E0015", owner.name(), "variant", name).with_suggestion(variants);
            let diagnostic = self
                .speller
                .advise(diagnostic, name.name, owner.variant_names());
            self.report_about(owner, diagnostic, false, Fate::YieldsNothing);
        }
        variant
    }

    #[cold]
    pub(super) fn no_such_method(&mut self, owner: Declared<'a>, method: Ident<'a>, fate: Fate) {
        let methods = match listed(owner.method_names()) {
            names if names.is_empty() => "it has no methods".to_owned(),
            names => format!("its methods are {names}"),
        };
        let diagnostic = missing("E0012", owner.name(), "method", method).with_suggestion(methods);
        let diagnostic = self
            .speller
            .advise(diagnostic, method.name, owner.method_names());
        self.report_about(owner, diagnostic, false, fate);
    }

    /// A method of a primitive or an array. Any name in scope passes for one.
    pub(super) fn builtin_method(&mut self, object: &Expr<'_>, receiver: Value, method: Ident<'a>) {
        let methods: &[&str] = match receiver.ty {
            Ty::STRING => &STRING_METHODS,
            ty if ty.is_primitive() => &[],
            ty if self.model.is_array(ty) => &ARRAY_METHODS,
            _ => return,
        };
        let is_seen = receiver.ty.is_primitive()
            && matches!(receiver.evidence, Evidence::Literal | Evidence::Annotated)
            && !matches!(object.kind, ExprKind::Unary { .. });
        // The code generator has `toString`, though `sfn check` has never heard of it.
        let is_generated = method.name == "toString" && receiver.ty.is_primitive();
        if (is_generated && (!is_seen || self.context.is_hidden))
            || methods.contains(&method.name)
            || builtins::intrinsic(method.name).is_some()
            || !matches!(self.meaning(method.name), Meaning::Undefined)
        {
            return;
        }
        let advice = match methods {
            [] => "it has no methods; call a function instead".to_owned(),
            _ => format!("its methods are {}", listed(methods.iter().copied())),
        };
        let shown = self.model.show(receiver.ty);
        let diagnostic = missing("E0012", &shown, "method", method).with_suggestion(advice);
        let diagnostic = self
            .speller
            .advise(diagnostic, method.name, methods.iter().copied());
        // `sfn` settles for a struct's method of that name, whatever the receiver is.
        let fate = match self.model.is_method_name(method.name) {
            true => Fate::Builds,
            false => calling_unknown_method(object),
        };
        self.report(diagnostic, is_seen, fate);
    }
}

/// On anything but a variable, `sfn` settles for a method of that name in any struct.
pub(super) fn calling_unknown_method(object: &Expr<'_>) -> Fate {
    match object.kind {
        ExprKind::Name(_) => Fate::Stops,
        _ => Fate::Builds,
    }
}

fn missing(code: &'static str, owner: &str, noun: &str, member: Ident<'_>) -> Diagnostic {
    type_error(
        code,
        member.span,
        format!("`{owner}` has no {noun} `{}`", member.name),
    )
}
