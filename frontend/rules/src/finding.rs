//! What a rule gives.

use sfnd_syntax::Diagnostic;

use crate::Site;
use crate::wording::Writer;

pub struct Finding<'a> {
    pub problem: Problem<'a>,
    pub site: Site<'a>,
    pub order: Order,
}

/// Sorts findings as a walk meets them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Order {
    /// Where the statement or the declaration starts that the walk entered last.
    pub offset: u32,
    pub sequence: u32,
}

macro_rules! problems {
    ($($variant:ident($module:ident),)*) => {
        pub enum Problem<'a> {
            $($variant(crate::$module::Problem<'a>),)*
        }

        $(impl<'a> From<crate::$module::Problem<'a>> for Problem<'a> {
            fn from(problem: crate::$module::Problem<'a>) -> Self {
                Problem::$variant(problem)
            }
        })*

        impl<'a> Problem<'a> {
            /// The problem in words, with its ranges and any fix.
            pub fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
                match self {
                    $(Problem::$variant(problem) => problem.describe(writer),)*
                }
            }
        }
    };
}

problems! {
    Annotation(annotations),
    CCall(c_calls),
    CLayout(c_layout),
    Call(calls),
    ConstPointer(const_pointers),
    Declaration(declarations),
    Effect(effects),
    Exit(exits),
    Extern(externs),
    Import(imports),
    Interface(interfaces),
    Lint(lints),
    Member(members),
    Name(names),
    Operand(operands),
    Operator(operators),
    Optional(optionals),
    Ownership(ownership),
    Pattern(patterns),
    Signature(signatures),
    Slot(slots),
    Usage(usage),
}
