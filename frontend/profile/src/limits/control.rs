//! Loops, `try` and `with`.

use sfnd_rules::wording::keyword;
use sfnd_semantics::{LocalKind, Ty};
use sfnd_syntax::ast::{Block, Expr, ExprKind, Ident, Pattern, PatternKind, Stmt, StmtKind};

use super::limit::{Finding, ITERABLE, SHADOWING, TRY, UNSUPPORTED};
use super::shapes::{find_statement, has_blocks};
use super::view::View;
use super::{arrays, globals, storage};

#[inline]
pub(super) fn statement<'a>(view: &View<'_, 'a>, statement: &'a Stmt<'a>) -> Option<Finding> {
    match statement.kind {
        StmtKind::For {
            target, iterable, ..
        } => iterated(view, iterable)
            .or_else(|| loop_variable(view, target))
            .or_else(|| arrays::joined_element(view, iterable))
            .or_else(|| storage::element(view, iterable, iterable, None)),
        StmtKind::Try {
            body,
            catch,
            finally,
        } => {
            let catch = catch.map(|it| &it.body);
            finally
                .and_then(|_| skipped_finally(view, body, catch))
                .or_else(|| undone_assignment(view, statement, body, catch?))
        }
        StmtKind::With { .. } => Some(UNSUPPORTED.at(
            keyword(statement.span, "with"),
            "`sfn` cannot compile `with`",
            "write a block that starts with a `let`",
        )),
        _ => None,
    }
}

fn iterated<'a>(view: &View<'_, 'a>, iterable: &'a Expr<'a>) -> Option<Finding> {
    let (what, help) = match view.ty(iterable) {
        Ty::String => (
            "a string",
            "write `for i in 0..text.length`, and read `text[i]`",
        ),
        Ty::Channel(_) => ("a channel", "call `receive` in a loop"),
        _ => return None,
    };
    Some(ITERABLE.at(
        iterable.span,
        format!("`sfn` drops a `for` over {what}"),
        help,
    ))
}

fn loop_variable<'a>(view: &View<'_, 'a>, target: &'a Pattern<'a>) -> Option<Finding> {
    let PatternKind::Binding(Ident { name, span }) = target.kind else {
        return wildcard(view, target);
    };
    let mut locals = view.semantics.locals_at(span.start).map(|it| it.1);
    let hides_variable = match locals.find(|it| it.name.name == name && it.name.span != span) {
        // A lambda is compiled apart from the variables around it.
        Some(outer) => {
            let is_border = |it: &'a Stmt<'a>| !has_blocks(it) && !it.span.covers(outer.name.span);
            !matches!(
                outer.kind,
                LocalKind::Parameter(_) | LocalKind::Function(..)
            ) && !view.statements_around(span).any(is_border)
        }
        None => globals::is_variable(view, name),
    };
    hides_variable.then(|| {
        SHADOWING.at(
            span,
            format!("`sfn` drops this loop, because another variable is called `{name}`"),
            "rename one of them",
        )
    })
}

/// To `sfn`, `_` is a variable like any other.
fn wildcard<'a>(view: &View<'_, 'a>, target: &'a Pattern<'a>) -> Option<Finding> {
    let is_wildcard = |it: &Pattern<'_>| matches!(it.kind, PatternKind::Wildcard);
    let mut around = view
        .statements_around(target.span)
        .skip(1)
        .take_while(|it| has_blocks(it));
    let is_nested =
        around.any(|it| matches!(it.kind, StmtKind::For { target, .. } if is_wildcard(target)));
    let mut locals = view.semantics.locals_at(target.span.start);
    let is_declared = view.statements_around(target.span).all(has_blocks)
        && locals.any(|(_, it)| it.name.name == "_" && matches!(it.kind, LocalKind::Let(_)));
    (is_wildcard(target) && (is_nested || is_declared)).then(|| {
        let message = "`sfn` drops this loop, because another variable is called `_`";
        SHADOWING.at(
            target.span,
            message,
            "give one of them a name, such as `_inner`",
        )
    })
}

fn skipped_finally<'a>(
    view: &View<'_, 'a>,
    body: &'a Block<'a>,
    catch: Option<&'a Block<'a>>,
) -> Option<Finding> {
    let exit = ([Some(body), catch].into_iter().flatten())
        .find_map(|it| early_exit(it, false))
        .or_else(|| catch?.statements.iter().find(|it| throws(view, it)))?;
    Some(TRY.at(
        exit.span,
        "with `sfn`, this leaves without running the `finally` block",
        "note the outcome in a variable, and leave after the `try` statement",
    ))
}

/// A throw is a `longjmp`, which in optimised code restores the variables that are in registers.
/// Tests are not optimised. Which variables those are is up to the optimiser, so nothing is proved.
fn undone_assignment<'a>(
    view: &View<'_, 'a>,
    whole: &Stmt<'a>,
    body: &'a Block<'a>,
    catch: &'a Block<'a>,
) -> Option<Finding> {
    if view.has_tests() {
        return None;
    }
    let thrown = body.statements.iter().rposition(|it| may_throw(view, it))?;
    let function = view.semantics.body_at(whole.span.start)?;
    let target = body.statements[..thrown].iter().find_map(|statement| {
        let StmtKind::Expr(&Expr {
            kind: ExprKind::Assign { target, .. },
            ..
        }) = statement.kind
        else {
            return None;
        };
        let (name, mut is_read) = (view.variable(target)?.name, false);
        function.for_each_expression(&mut |it| {
            is_read |= it.span.start >= catch.span.start
                && view.local(it).is_some_and(|it| it.name == name);
        });
        is_read.then_some(target)
    })?;
    let message = "with `sfn`, a throw later in this `try` can undo this assignment";
    Some(TRY.suspected().at(
        target.span,
        message,
        "keep the value in a field of a struct",
    ))
}

/// Whether it has a `throw`, or calls a function of this file that has one.
fn may_throw<'a>(view: &View<'_, 'a>, statement: &'a Stmt<'a>) -> bool {
    let has_throw =
        |block| find_statement(block, &|it| matches!(it.kind, StmtKind::Throw(_))).is_some();
    let mut is_found = matches!(statement.kind, StmtKind::Throw(_));
    statement.for_each_block(|it| is_found |= has_throw(it));
    sfnd_semantics::visit::statement(statement, &mut |it| {
        is_found = is_found || view.own_callee(it).is_some_and(|it| has_throw(&it.body));
    });
    is_found
}

/// A `throw`, or a call of a function of this file that starts with one.
fn throws<'a>(view: &View<'_, 'a>, statement: &'a Stmt<'a>) -> bool {
    let is_throw = |it: &Stmt<'_>| matches!(it.kind, StmtKind::Throw(_));
    let StmtKind::Expr(call) = statement.kind else {
        return is_throw(statement);
    };
    view.own_callee(call)
        .is_some_and(|it| it.body.statements.first().is_some_and(is_throw))
}

/// A `return`, or a `break` or `continue` of a loop outside the block.
fn early_exit<'a>(block: &'a Block<'a>, is_in_loop: bool) -> Option<&'a Stmt<'a>> {
    if is_in_loop {
        return find_statement(block, &|it| matches!(it.kind, StmtKind::Return(_)));
    }
    block.statements.iter().find_map(|statement| {
        let is_loop = match statement.kind {
            StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue => return Some(statement),
            StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::For { .. } => true,
            _ => false,
        };
        let mut found = None;
        statement.for_each_block(|it| found = found.or_else(|| early_exit(it, is_loop)));
        found
    })
}
