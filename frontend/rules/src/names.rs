//! A name in an expression refers to something that it can see.

use sfnd_semantics::{Resolution, builtins};
use sfnd_syntax::ast::{Expr, Ident};
use sfnd_syntax::{Diagnostic, Span};

use crate::optionals::Reason;
use crate::wording::Writer;
use crate::{Context, Role};

pub enum Problem<'a> {
    UndefinedValue(Ident<'a>),
    UndefinedFunction(Ident<'a>),
    /// It is used in a `for` whose pattern binds nothing. Found once for each pattern.
    LeftUnbound(Ident<'a>, Span),
    /// A nested `fn` names a variable of the function around it.
    Uncapturable(Ident<'a>),
}

#[inline]
pub(crate) fn name<'a>(context: &mut Context<'_, 'a>, expression: &'a Expr<'a>, role: Role<'a>) {
    let problem = match (context.semantics.resolution(expression), role) {
        (Resolution::Missing, Role::Callee { .. }) => Problem::UndefinedFunction,
        (Resolution::Missing, _) => Problem::UndefinedValue,
        (Resolution::Uncapturable(_), _) => Problem::Uncapturable,
        _ => return,
    };
    let Some(name) = expression.as_name() else {
        return;
    };
    match (problem(name), context.site.broken_pattern) {
        (Problem::UndefinedValue(_), Some(pattern)) => {
            if context.reported_locals.insert((pattern, Reason::Unbound)) {
                context.report(Problem::LeftUnbound(name, pattern));
            }
        }
        (problem, _) => context.report(problem),
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let (noun, Ident { name, span }) = match *self {
            Problem::UndefinedValue(name) => ("value", name),
            Problem::UndefinedFunction(name) => ("function", name),
            Problem::LeftUnbound(Ident { name, span }, pattern) => {
                return (writer.at(span, format!("there is no value named `{name}` here")))
                    .with_related(pattern, "this is no pattern, so it binds nothing")
                    .with_help(
                        "`for` takes one name; for an index too, count in a variable of your own",
                    );
            }
            Problem::Uncapturable(Ident { name, span }) => {
                return (writer.at(span, format!("a nested `fn` cannot capture `{name}`")))
                    .with_label("belongs to the enclosing function")
                    .with_help("pass it as a parameter, or use a lambda: `let f = fn() { .. };`");
            }
        };
        let diagnostic = writer.at(span, format!("there is no {noun} named `{name}` here"));
        if matches!(name, "Ok" | "Err") {
            return diagnostic
                .with_help("write `Result.Ok { value: .. }` or `Result.Err { error: .. }`");
        }
        if matches!(name, "break" | "continue") {
            return diagnostic
                .with_help(format!("an arm takes this only in braces: `{{ {name}; }}`"));
        }
        if name == "_" {
            return diagnostic
                .with_help("in a pattern, leave the field out, or bind it by its own name");
        }
        let namespaces = builtins::namespaces().map(|it| it.name.as_str());
        let candidates = writer.names_at(span, false).chain(namespaces);
        writer.speller.advise(diagnostic, name, candidates)
    }
}
