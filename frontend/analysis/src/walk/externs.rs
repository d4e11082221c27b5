//! What may cross the boundary to C.

use sfnd_syntax::Type;
use sfnd_syntax::ast::{Annotation, Function, Ident, Let};

use super::Checker;
use crate::findings::type_error;
use crate::model::Ty;

impl<'a> Checker<'a> {
    pub(super) fn extern_function(&mut self, function: &Function<'a>) {
        let name = function.name;
        if !function.type_parameters.is_empty() {
            let message = format!("the extern function `{}` cannot be generic", name.name);
            self.reject(type_error("E0803", name.span, message));
        }
        if !function.effects.names.is_empty() {
            let message = format!("the extern function `{}` cannot declare effects", name.name);
            let help = "declare them on the function that calls it";
            self.reject(type_error("E0804", name.span, message).with_help(help));
        }
        for parameter in function.parameters {
            self.extern_value(parameter.name, parameter.annotation.as_ref());
        }
        if let Some(result) = function
            .return_type
            .filter(|it| it.ty.name() != Some("void"))
        {
            self.extern_type(&result);
        }
    }

    pub(super) fn extern_variable(&mut self, variable: &Let<'a>) {
        self.extern_value(variable.name, variable.annotation.as_ref());
    }

    fn extern_value(&mut self, name: Ident<'_>, annotation: Option<&Annotation<'_>>) {
        match annotation {
            Some(annotation) => self.extern_type(annotation),
            None => {
                let message = format!("`{}` needs a type, since it crosses to C", name.name);
                self.reject(type_error("E0805", name.span, message));
            }
        }
    }

    fn extern_type(&mut self, annotation: &Annotation<'_>) {
        let text = annotation.text;
        let outside_generics = text.split_once('<').map_or(text, |(head, _)| head);
        let (code, help) = if outside_generics.contains('[') || text.ends_with("[]") {
            ("E0802", "pass a pointer and a length")
        } else if leads_to_string(annotation.ty) {
            ("E0801", "pass a `*u8` to bytes that end in a zero")
        } else if !is_c_value(annotation.ty, text.contains("const ")) {
            (
                "E0805",
                "use `int`, `float`, `bool`, a sized number or a pointer",
            )
        } else if text.contains("fn (") || text.contains("fn\t(") {
            ("E0805", "write `fn(` with no space")
        } else {
            return;
        };
        let message = format!("`{}` cannot cross to C", annotation.ty);
        self.reject(type_error(code, annotation.span, message).with_help(help));
    }
}

pub(super) fn is_c_primitive(name: &str) -> bool {
    Ty::of_primitive_name(name).is_some()
        && !matches!(name, "string" | "SfnString" | "number" | "boolean")
}

fn leads_to_string(ty: &Type) -> bool {
    match ty {
        Type::Pointer { pointee, .. } => leads_to_string(pointee),
        Type::Optional(inner) => inner.name() == Some("string"),
        _ => ty.name() == Some("string"),
    }
}

/// `has_const` is whether a pointer in the type is `*const`: like `*mut`, it cannot point to a struct.
fn is_c_value(ty: &Type, has_const: bool) -> bool {
    let is_c_result = |ty: &Type| ty.name() == Some("void") || is_c_value(ty, has_const);
    match ty {
        Type::Named { name, arguments } => arguments.is_empty() && is_c_primitive(name),
        Type::Pointer { pointee, mutable } => {
            let is_opaque = pointee.arguments().is_empty()
                && pointee.name().is_some_and(|it| {
                    it.starts_with(|c: char| c.is_ascii_uppercase()) && !it.contains('.')
                });
            is_c_result(pointee) || (is_opaque && !mutable && !has_const)
        }
        Type::Function(function) => {
            function
                .parameters
                .iter()
                .all(|it| is_c_value(it, has_const))
                && function.return_type.as_ref().is_none_or(is_c_result)
        }
        _ => false,
    }
}
