//! Leaving a body or a loop: `sfn check` looks at none of this, and `sfn build` stops on all of it.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{Arm, Block, PatternKind, Stmt, StmtKind};

use super::{Checker, Fate};
use crate::findings::type_error;
use crate::model::Ty;

/// The ways out of some code that are sure to exist. As to `sfn`, any condition may be true or false.
#[derive(Clone, Copy)]
struct Exits {
    ends: bool,
    breaks: bool,
}

impl<'a> Checker<'a> {
    /// D0303, for a function or a lambda.
    pub(super) fn returns_on_every_path(&mut self, body: &Block<'a>) {
        // A syntax error may have swallowed the `return`.
        if self.must_return_a_value() && !self.has_syntax_faults && Exits::of_block(body).ends {
            let end = Span::new(body.span.end.saturating_sub(1), body.span.end);
            let help = match body.statements.last().map(|it| it.kind) {
                Some(StmtKind::Expr(_)) => "a last expression is not returned; write `return`",
                Some(StmtKind::While { .. }) => "for a loop that never ends, write `loop`",
                _ => "end each path with `return` or `throw`",
            };
            let message = "this function can reach its end without returning a value";
            let diagnostic = type_error("D0303", end, message).with_help(help);
            self.report(diagnostic, false, Fate::Stops);
        }
    }

    /// D0303
    pub(super) fn bare_return(&mut self, statement: Span) {
        if self.must_return_a_value() {
            let expected = self.model.show(self.context.returns.ty);
            let message = format!("this `return` needs a value of type `{expected}`");
            self.report(type_error("D0303", statement, message), false, Fate::Stops);
        }
    }

    /// D0304
    pub(super) fn loop_exit(&mut self, keyword: &str, statement: Span) {
        if !self.context.in_loop {
            let message = format!("this `{keyword}` is in no loop");
            self.report(type_error("D0304", statement, message), false, Fate::Stops);
        }
        self.context.is_lowered = false;
    }

    fn must_return_a_value(&self) -> bool {
        !matches!(self.context.returns.ty, Ty::VOID | Ty::UNKNOWN)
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
                let reached = arms.split_inclusive(may_match_anything).next();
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

fn may_match_anything(arm: &Arm<'_>) -> bool {
    arm.guard.is_none()
        && matches!(
            arm.pattern.kind,
            PatternKind::Wildcard | PatternKind::Binding(_)
        )
}
