//! The events of a walk.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{Annotation, Block, Expr, Function, Item, Pattern, Stmt, Test};

use super::{Context, Role};

macro_rules! events {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $ty:ty),*);)*) => {
        /// Each event does nothing unless a rule says otherwise. A pair of rules is a rule.
        #[allow(unused_variables)]
        pub trait Rule<'a> {
            $($(#[$doc])*
            #[inline]
            fn $name(&mut self, context: &mut Context<'_, 'a>, $($argument: $ty),*) {})*
        }

        impl<'a, A: Rule<'a>, B: Rule<'a>> Rule<'a> for (A, B) {
            $(#[inline]
            fn $name(&mut self, context: &mut Context<'_, 'a>, $($argument: $ty),*) {
                self.0.$name(context, $($argument),*);
                self.1.$name(context, $($argument),*);
            })*
        }

        impl<'a, R: Rule<'a>> Rule<'a> for &mut R {
            $(#[inline]
            fn $name(&mut self, context: &mut Context<'_, 'a>, $($argument: $ty),*) {
                (**self).$name(context, $($argument),*);
            })*
        }
    };
}

events! {
    /// Before all that is in it.
    fn item(item: &'a Item<'a>);
    /// After the fields and signatures of a type, and before the bodies of its methods.
    fn header(item: &'a Item<'a>);
    /// A function, a method or a nested function, before its signature.
    fn function(function: &'a Function<'a>);
    /// After its body, and still at its site.
    fn function_end(function: &'a Function<'a>);
    fn test_end(test: &'a Test<'a>, item: &'a Item<'a>);
    /// After its body, and still at its site.
    fn lambda_end(body: &'a Block<'a>);
    /// The type of a variable, a parameter, a result, a field or an alias. `owner` is that thing's name.
    fn annotation(annotation: &'a Annotation<'a>, owner: Span);
    /// Before all that is in it.
    fn statement(statement: &'a Stmt<'a>);
    fn block_end(block: &'a Block<'a>);
    /// That of an arm or of a `for`.
    fn pattern(pattern: &'a Pattern<'a>);
    /// After the expressions in it.
    fn expression(expression: &'a Expr<'a>, role: Role<'a>);
}

impl Rule<'_> for () {}
