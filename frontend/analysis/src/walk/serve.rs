//! `serve(handler, port)`: a form of the language, unless a function of that name is declared or imported.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{Expr, Ident};

use super::names::Meaning;
use super::{Checker, Fate, Slot, Value};
use crate::builtins;
use crate::findings::keyword;
use crate::model::{Declared, Origin};

impl<'a> Checker<'a> {
    pub(super) fn serve(&mut self, arguments: &'a [&'a Expr<'a>], span: Span) -> Value {
        let name = Ident {
            name: "serve",
            span: keyword(span, "serve"),
        };
        let meaning = self.meaning(name.name);
        let is_builtin = match meaning {
            Meaning::Global(global) if global.is_own() => meaning
                .declared()
                .and_then(Declared::defined_function)
                .is_none(),
            Meaning::Global(global) => global.origin == Origin::Runtime,
            meaning => matches!(meaning, Meaning::Undefined),
        };
        let callee = self.callee(name, meaning).filter(|_| !is_builtin);
        for (index, argument) in arguments.iter().enumerate() {
            // `sfn` drops all but two arguments unread.
            self.within(
                |context| {
                    context.is_hidden |= index >= 2;
                    context.is_lowered = false;
                },
                |checker| match (argument.as_name(), &callee) {
                    (Some(handler), _) if is_builtin && index == 0 => {
                        let meaning = checker.read(handler.name);
                        checker.is_usable(handler, meaning);
                    }
                    (_, Some(callee)) if callee.is_plain() => {
                        let value = checker.infer(argument);
                        let ty = checker.model.nth(callee.callable.parameters, index);
                        let slot = Slot {
                            ty,
                            written: callee.written_parameter(index),
                        };
                        checker.fits(value, slot, name.span, Fate::Builds);
                    }
                    _ => _ = checker.infer(argument),
                },
            );
        }
        match callee {
            Some(callee) => self.callee_effects(&callee),
            None => self.builtin_effects(name, builtins::effects_of_call(name.name)),
        }
        callee.map_or(Value::UNKNOWN, |it| it.result())
    }
}
