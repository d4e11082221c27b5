//! Leaving a body or a loop.

use sfnd_semantics::Ty;
use sfnd_syntax::ast::{Arm, Block, Stmt, StmtKind};
use sfnd_syntax::{Diagnostic, Span};

use crate::Context;
use crate::wording::Writer;

pub enum Problem<'a> {
    /// The body of a function or a lambda that must return a value.
    ReachesItsEnd(&'a Block<'a>),
    ReturnsNothing(&'a Stmt<'a>, Ty<'a>),
    /// `break` or `continue`.
    OutsideLoop(&'a Stmt<'a>),
}

/// The ways out of some code that are sure to exist. Any condition may be true or false.
#[derive(Clone, Copy)]
struct Exits {
    ends: bool,
    breaks: bool,
}

pub(crate) fn body_end<'a>(context: &mut Context<'_, 'a>, body: &'a Block<'a>) {
    // A syntax error may have swallowed the `return`.
    if required_result(context).is_some()
        && !context.semantics.module.contains_error(body.span)
        && Exits::of_block(body).ends
    {
        context.report(Problem::ReachesItsEnd(body));
    }
}

#[inline]
pub(crate) fn statement<'a>(context: &mut Context<'_, 'a>, statement: &'a Stmt<'a>) {
    match statement.kind {
        StmtKind::Return(None) => {
            if let Some(expected) = required_result(context) {
                context.report(Problem::ReturnsNothing(statement, expected));
            }
        }
        StmtKind::Break | StmtKind::Continue if !context.site.in_loop => {
            context.report(Problem::OutsideLoop(statement));
        }
        _ => {}
    }
}

fn required_result<'a>(context: &Context<'_, 'a>) -> Option<Ty<'a>> {
    let declared = context.semantics.annotation(context.site.returns?);
    Some(declared).filter(|it| !matches!(it, Ty::Void | Ty::Unknown))
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        match *self {
            Problem::ReachesItsEnd(body) => {
                let end = Span::new(body.span.end.saturating_sub(1), body.span.end);
                let help = match body.statements.last().map(|it| it.kind) {
                    Some(StmtKind::Expr(_)) => "a last expression is not returned; write `return`",
                    Some(StmtKind::While { .. }) => "for a loop that never ends, write `loop`",
                    _ => "end each path with `return` or `throw`",
                };
                (writer.at(
                    end,
                    "this function can reach its end without returning a value",
                ))
                .with_help(help)
            }
            Problem::ReturnsNothing(statement, expected) => writer.at(
                statement.span,
                format!("this `return` needs a value of type `{expected}`"),
            ),
            Problem::OutsideLoop(statement) => {
                let keyword = if matches!(statement.kind, StmtKind::Break) {
                    "break"
                } else {
                    "continue"
                };
                writer.at(statement.span, format!("this `{keyword}` is in no loop"))
            }
        }
    }
}

impl Exits {
    const NONE: Exits = Exits {
        ends: false,
        breaks: false,
    };
    const END: Exits = Exits {
        ends: true,
        breaks: false,
    };

    fn of_block(block: &Block<'_>) -> Exits {
        let mut statements = block.statements.iter();
        let mut exits = Exits::END;
        while let Some(statement) = statements.next().filter(|_| exits.ends) {
            exits = exits.then(Exits::of(statement));
        }
        exits
    }

    fn of(statement: &Stmt<'_>) -> Exits {
        match statement.kind {
            StmtKind::Let(_)
            | StmtKind::Function(_)
            | StmtKind::Expr(_)
            | StmtKind::Assert(_)
            | StmtKind::While { .. }
            | StmtKind::For { .. } => Exits::END,
            StmtKind::Return(_) | StmtKind::Throw(_) | StmtKind::Continue | StmtKind::Error => {
                Exits::NONE
            }
            StmtKind::Break => Exits {
                ends: false,
                breaks: true,
            },
            StmtKind::Loop(body) => Exits {
                ends: Exits::of_block(body).breaks,
                breaks: false,
            },
            StmtKind::If {
                branches,
                otherwise,
            } => {
                let taken = branches.iter().map(|it| Exits::of_block(&it.body));
                taken.fold(otherwise.map_or(Exits::END, Exits::of_block), Exits::or)
            }
            StmtKind::Match { arms, .. } => {
                let reached = arms.split_inclusive(Arm::may_match_anything).next();
                let taken = reached
                    .into_iter()
                    .flatten()
                    .map(|it| Exits::of_block(&it.body));
                taken.fold(Exits::NONE, Exits::or)
            }
            StmtKind::Try { body, finally, .. } => {
                Exits::of_block(body).then(finally.map_or(Exits::END, Exits::of_block))
            }
            StmtKind::With { body, .. }
            | StmtKind::Routine(body)
            | StmtKind::Unsafe(body)
            | StmtKind::Block(body) => Exits::of_block(body),
        }
    }

    fn then(self, next: Exits) -> Exits {
        Exits {
            ends: self.ends && next.ends,
            breaks: self.breaks || (self.ends && next.breaks),
        }
    }

    fn or(self, other: Exits) -> Exits {
        Exits {
            ends: self.ends || other.ends,
            breaks: self.breaks || other.breaks,
        }
    }
}
