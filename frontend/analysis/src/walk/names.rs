//! What a name in an expression refers to.

use sfnd_syntax::ast::Ident;
use sfnd_syntax::{DeclarationKind, Type};

use super::{Checker, Evidence, Fate, Local, Slot, Value, Variable};
use crate::builtins;
use crate::findings::type_error;
use crate::model::{Declared, Global, List, Ty};

#[derive(Clone, Copy)]
pub(super) enum Meaning<'a> {
    Variable(Variable<'a>),
    NestedFunction(Declared<'a>),
    Global(Global<'a>),
    /// A variable of an enclosing function.
    Uncapturable,
    Undefined,
}

impl<'a> Meaning<'a> {
    pub fn declared(self) -> Option<Declared<'a>> {
        match self {
            Meaning::NestedFunction(declared) => Some(declared),
            Meaning::Global(global) => global.declared,
            _ => None,
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn meaning(&mut self, name: &'a str) -> Meaning<'a> {
        let otherwise = match self.locals.find(name) {
            Some(index) => match self.locals[index] {
                Local::Function(declared) => return Meaning::NestedFunction(declared),
                Local::Variable(variable) if index >= self.context.function_base => {
                    return Meaning::Variable(variable);
                }
                Local::Variable(_) => Meaning::Uncapturable,
            },
            None => Meaning::Undefined,
        };
        self.model.global(name).map_or(otherwise, Meaning::Global)
    }

    /// The same, for a name that is being read.
    pub(super) fn read(&mut self, name: &'a str) -> Meaning<'a> {
        if name == "value" && !self.context.is_hidden {
            self.tries.note_read(self.locals.find(name));
        }
        self.meaning(name)
    }

    /// A local or global variable.
    pub(super) fn as_variable(&mut self, meaning: Meaning<'a>) -> Option<Variable<'a>> {
        let global = match meaning {
            Meaning::Variable(variable) => return Some(variable),
            Meaning::Global(global) => global,
            _ => return None,
        };
        let declared = global.declared.filter(|it| it.module.is_some())?;
        let DeclarationKind::Global(variable) = &declared.declaration.kind else {
            return None;
        };
        let written = variable.ty.as_ref()?;
        let ty = self
            .model
            .resolve_inside(written, declared, List::default());
        Some(match global.is_own() && !self.model.is_array(ty) {
            true => self.with_annotation(ty, written),
            false => Variable {
                written: global.is_own().then_some(written),
                ..Variable::inferred(ty)
            },
        })
    }

    pub(super) fn annotated(&mut self, written: &'a Type) -> Variable<'a> {
        let ty = self.model.resolve(written, &self.type_parameters);
        self.with_annotation(ty, written)
    }

    fn with_annotation(&self, ty: Ty, written: &'a Type) -> Variable<'a> {
        let is_named_outright = match self.model.nominal(ty) {
            Some(nominal) => written.name() == Some(nominal.name),
            None => matches!(written, Type::Array(_)) || names_primitive(written),
        };
        let evidence = match is_named_outright {
            true => Evidence::Annotated,
            false => Evidence::Inferred,
        };
        Variable {
            value: Value::new(ty, evidence),
            written: Some(written),
            ..Variable::inferred(ty)
        }
    }

    pub(super) fn name(&mut self, name: Ident<'a>, expected: Slot<'a>) -> Value {
        let meaning = self.read(name.name);
        if let Meaning::Variable(variable) = meaning {
            return variable.value;
        }
        if self.is_usable(name, meaning) {
            self.function_as_value(name, meaning, expected);
        }
        self.as_variable(meaning)
            .map_or(Value::UNKNOWN, |it| it.value)
    }

    /// Reports a name that cannot be read here.
    pub(super) fn is_usable(&mut self, name: Ident<'a>, meaning: Meaning<'a>) -> bool {
        match meaning {
            Meaning::Undefined => self.undefined(name, "E0014", "value", Fate::YieldsNothing),
            Meaning::Uncapturable => self.uncapturable(name),
            _ => return true,
        }
        false
    }

    #[cold]
    pub(super) fn uncapturable(&mut self, name: Ident<'a>) {
        let message = format!("a nested `fn` cannot capture `{}`", name.name);
        self.reject(
            type_error("E0421", name.span, message)
                .with_label("belongs to the enclosing function")
                .with_help("pass it as a parameter, or use a lambda: `let f = fn() { .. };`"),
        );
    }

    #[cold]
    pub(super) fn undefined(
        &mut self,
        name: Ident<'a>,
        code: &'static str,
        noun: &str,
        fate: Fate,
    ) {
        let message = format!("there is no {noun} named `{}` here", name.name);
        let diagnostic = type_error(code, name.span, message);
        if matches!(name.name, "Ok" | "Err") {
            let help = "write `Result.Ok { value: .. }` or `Result.Err { error: .. }`";
            self.report(diagnostic.with_help(help), true, fate);
        } else if self.model.namesakes(name.name).is_empty() {
            let candidates = self.locals.names().chain(self.model.top_level_names());
            let candidates = candidates.chain(builtins::NAMESPACES);
            let diagnostic = self.speller.advise(diagnostic, name.name, candidates);
            self.report(diagnostic, true, fate);
        } else {
            self.reject(diagnostic.with_help(NOT_IMPORTED));
        }
    }
}

pub(super) const NOT_IMPORTED: &str =
    "a module that this file reaches declares it; add it to an import list";

/// Whether a primitive type is written as itself, and not through an alias.
pub(super) fn names_primitive(written: &Type) -> bool {
    written.name().and_then(Ty::of_primitive_name).is_some()
}
