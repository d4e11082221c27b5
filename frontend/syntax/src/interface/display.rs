//! Declarations written back as source.

use std::fmt::{self, Display, Formatter};

use super::{
    Declaration, DeclarationKind, Field, Method, Parameter, Signature, TypeParameter, Variable,
    Variant,
};
use crate::Name;
use crate::types::joined;

impl Declaration {
    /// The declaration on one line, without its body or members: `fn add(a: int, b: int) -> int`.
    pub fn signature(&self) -> String {
        let name = &self.name;
        let generics = generics(self.type_parameters());
        match &self.kind {
            DeclarationKind::Function(signature) => function("fn", name, signature),
            DeclarationKind::ExternFunction(signature) => function("extern fn", name, signature),
            DeclarationKind::ExternVariable(it) => variable("extern var", name, it),
            DeclarationKind::Global(it) => {
                let storage = if it.thread_local { "thread_local " } else { "" };
                format!(
                    "{storage}{}",
                    variable(if it.mutable { "let mut" } else { "let" }, name, it)
                )
            }
            DeclarationKind::Struct { implements, .. } if !implements.is_empty() => {
                format!(
                    "struct {name}{generics} implements {}",
                    joined(implements, ", ")
                )
            }
            DeclarationKind::Struct { .. } => format!("struct {name}{generics}"),
            DeclarationKind::Enum { .. } => format!("enum {name}{generics}"),
            DeclarationKind::Interface { .. } => format!("interface {name}{generics}"),
            DeclarationKind::Alias { target, .. } => format!("type {name}{generics} = {target}"),
            DeclarationKind::Test { effects } => format!("test \"{name}\"{}", effect_list(effects)),
            DeclarationKind::Hook { effects, .. } => format!("{name}{}", effect_list(effects)),
        }
    }

    /// Its fields, variants and methods, each on one line.
    pub fn members(&self) -> Vec<String> {
        let data: Vec<String> = match &self.kind {
            DeclarationKind::Struct { fields, .. } => fields.iter().map(Field::to_string).collect(),
            DeclarationKind::Enum { variants, .. } => {
                variants.iter().map(Variant::to_string).collect()
            }
            _ => Vec::new(),
        };
        data.into_iter()
            .chain(self.methods().iter().map(Method::to_string))
            .collect()
    }
}

fn function(keyword: &str, name: &str, signature: &Signature) -> String {
    let parameters = signature.parameters.iter().map(Parameter::to_string);
    let ellipsis = signature.is_variadic.then(|| "...".to_owned());
    format!(
        "{}{}{keyword} {name}{}({}){}{}",
        if signature.is_unsafe { "unsafe " } else { "" },
        if signature.is_async { "async " } else { "" },
        generics(&signature.type_parameters),
        joined(parameters.chain(ellipsis), ", "),
        signature
            .return_type
            .as_ref()
            .map(|ty| format!(" -> {ty}"))
            .unwrap_or_default(),
        effect_list(&signature.effects),
    )
}

fn variable(keyword: &str, name: &str, variable: &Variable) -> String {
    match &variable.ty {
        Some(ty) => format!("{keyword} {name}: {ty}"),
        None => format!("{keyword} {name}"),
    }
}

fn generics(parameters: &[TypeParameter]) -> String {
    if parameters.is_empty() {
        String::new()
    } else {
        format!("<{}>", joined(parameters, ", "))
    }
}

fn effect_list(effects: &[Name]) -> String {
    if effects.is_empty() {
        String::new()
    } else {
        format!(" ![{}]", effects.join(", "))
    }
}

impl Display for TypeParameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &*self.bounds {
            [] => f.write_str(&self.name),
            bounds => write!(f, "{}: {}", self.name, joined(bounds, " + ")),
        }
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if let Some(ty) = &self.ty {
            write!(f, ": {ty}")?;
        }
        f.write_str(if self.has_default { " = .." } else { "" })
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}: {}",
            if self.mutable { "mut " } else { "" },
            self.name,
            self.ty
        )
    }
}

impl Display for Variant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &*self.fields {
            [] => f.write_str(&self.name),
            fields => write!(f, "{} {{ {} }}", self.name, joined(fields, ", ")),
        }
    }
}

impl Display for Method {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&function("fn", &self.name, &self.signature))
    }
}
