//! The rules of the language. Each reads a file's [`Semantics`] and gives typed findings.
//!
//! One [walk](walk) tells every rule where it is. Each module here holds the rules of one topic,
//! the `Problem`s that they find, and the words for those.
//!
//! Invariants:
//! - A rule infers nothing and looks up no name in scope: it reads what inference wrote down.
//! - A finding is true of the program. It has no code and no severity, which depend on `sfn`.
//! - Nothing is said of a type that is unknown, or of code that a syntax error has spoilt.
//! - Time is linear in the tree, and the stack in its height, which the parser bounds.

pub mod annotations;
pub mod c_calls;
pub mod c_layout;
pub mod calls;
pub mod const_pointers;
pub mod declarations;
pub mod effects;
pub mod exits;
mod expectation;
pub mod externs;
mod finding;
pub mod imports;
pub mod interfaces;
mod language;
pub mod lints;
pub mod members;
pub mod names;
pub mod operands;
pub mod operators;
pub mod optionals;
pub mod ownership;
pub mod patterns;
pub mod signatures;
pub mod slots;
pub mod taxonomy;
pub mod usage;
mod walk;
pub mod wording;

use sfnd_semantics::Semantics;
use sfnd_syntax::Name;

pub use finding::{Finding, Order, Problem};
pub use walk::{Condition, Container, Context, Role, Rule, Site};

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// `[capabilities] required` of the file's capsule. `None` allows every effect.
    pub capabilities: Option<&'a [Name]>,
    /// Find each effect that a routine needs, as if it declared none.
    pub ignores_declared_effects: bool,
    /// Also find unused locals, needless `mut`, empty blocks and hidden built-ins.
    pub finds_style_lints: bool,
    /// Of each declaration whose bodies were left unread.
    pub unread: &'a [&'a imports::Needs],
}

/// Applies the language's rules, and in the same walk `more`, which keep their findings themselves.
pub fn check<'a>(
    semantics: &Semantics<'a>,
    options: Options<'a>,
    more: &mut impl Rule<'a>,
) -> Vec<Finding<'a>> {
    let mut context = Context::new(semantics, options);
    walk::module(&mut context, &mut (language::Language, more));
    context.site = Site::default();
    c_layout::check(&mut context);
    imports::unused(&mut context);
    if options.finds_style_lints {
        usage::locals(&mut context);
    }
    if semantics.model.has_owned_values() {
        ownership::check(&mut context);
    }
    context.into_findings()
}
