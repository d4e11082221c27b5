//! How variables and results are used: what is assigned is `mut`, and what is made is read.

use sfnd_semantics::{LocalKind, Resolution, Semantics, Ty, builtins};
use sfnd_syntax::ast::{self, Block, Expr, ExprKind, Ident, Stmt, StmtKind};
use sfnd_syntax::{DeclarationKind, Diagnostic, Span};

use crate::optionals::Reason;
use crate::taxonomy::PURE;
use crate::wording::{Writer, keyword};
use crate::{Context, Role};

pub enum Problem<'a> {
    /// With the variable's `let`, if it is in this file.
    ImmutableAssigned(Ident<'a>, Option<&'a ast::Let<'a>>),
    IgnoredOutcome(&'a Expr<'a>),
    EndlessLoop(&'a Stmt<'a>),
    UnusedVariable(Ident<'a>),
    UnusedParameter(Ident<'a>),
    NeedlessMut(&'a ast::Let<'a>),
    ShadowedBuiltin(Ident<'a>),
    EmptyBlock(Span),
}

/// `name = ..`, `name += ..`
pub(crate) fn assigned<'a>(context: &mut Context<'_, 'a>, target: &'a Expr<'a>) {
    let (Some(name), semantics) = (target.as_name(), context.semantics) else {
        return;
    };
    let variable = match semantics.resolution(target) {
        // A `let` without a value is there to be given one.
        Resolution::Local(id) => match semantics[id].kind {
            LocalKind::Let(it) if !it.mutable && it.value.is_some() => Some(it),
            _ => return,
        },
        Resolution::Global(global) => match (
            global.declared.map(|it| &it.declaration.kind),
            global.origin,
        ) {
            (Some(DeclarationKind::Global(it)), sfnd_semantics::Origin::Own(start))
                if !it.mutable =>
            {
                match semantics.body_at(start).map(|it| it.item.kind) {
                    Some(ast::ItemKind::Global(it)) => Some(it),
                    _ => None,
                }
            }
            (Some(DeclarationKind::Global(it)), _) if !it.mutable => None,
            _ => return,
        },
        _ => return,
    };
    let declared_at = variable.map_or(name.span, |it| it.name.span);
    if context
        .reported_locals
        .insert((declared_at, Reason::Assigned))
    {
        context.report(Problem::ImmutableAssigned(name, variable));
    }
}

/// A `Result`, or a struct that says in `ok` whether something held, as a statement.
#[inline]
pub(crate) fn outcome<'a>(context: &mut Context<'_, 'a>, call: &'a Expr<'a>, role: Role<'a>) {
    let semantics = context.semantics;
    if let (Role::Statement, ty @ Ty::Nominal(nominal), ExprKind::Call { callee, .. }) =
        (role, semantics.ty(call), call.kind)
    {
        // A call that has effects may be made for those alone.
        let is_pure = semantics
            .ty(callee)
            .callable()
            .is_some_and(|it| it.effects.iter().all(|it| it == PURE));
        let has_ok = || {
            semantics
                .model
                .field(nominal.declared, None, "ok")
                .is_some_and(|it| it.ty == Ty::Boolean)
        };
        if ty.result_parts().is_some() || (is_pure && has_ok()) {
            context.report(Problem::IgnoredOutcome(call));
        }
    }
}

#[inline]
pub(crate) fn statement<'a>(context: &mut Context<'_, 'a>, statement: &'a Stmt<'a>) {
    if let StmtKind::Loop(body) = statement.kind
        && !may_end(body)
        && !context.semantics.module.contains_error(body.span)
    {
        context.report(Problem::EndlessLoop(statement));
    }
    if context.options.finds_style_lints
        && matches!(
            statement.kind,
            StmtKind::If { .. }
                | StmtKind::While { .. }
                | StmtKind::For { .. }
                | StmtKind::Block(_)
        )
    {
        statement.for_each_block(|it| {
            // One that is longer than `{ }` may hold a comment, which says why it is empty.
            if it.statements.is_empty() && it.span.range().len() <= 3 {
                context.report(Problem::EmptyBlock(it.span));
            }
        });
    }
}

/// Whether something in a loop could end it. Any call could, by ending the process or waiting for ever.
fn may_end(body: &Block<'_>) -> bool {
    body.statements
        .iter()
        .any(|statement| match statement.kind {
            StmtKind::Let(&ast::Let {
                value: Some(it), ..
            })
            | StmtKind::Expr(it) => calls(it),
            StmtKind::Let(_) | StmtKind::Continue | StmtKind::Function(_) => false,
            StmtKind::If {
                branches,
                otherwise,
            } => {
                branches
                    .iter()
                    .any(|it| may_end(&it.body) || calls(it.condition))
                    || otherwise.is_some_and(may_end)
            }
            StmtKind::Block(inner) | StmtKind::Unsafe(inner) => may_end(inner),
            _ => true,
        })
}

fn calls(expression: &Expr<'_>) -> bool {
    use ExprKind::*;
    let mut found = matches!(
        expression.kind,
        Call { .. } | Try { .. } | Await(_) | Serve(_) | Spawn(_)
    );
    expression.for_each_child(|it| found = found || calls(it));
    found
}

/// The lints that need all the uses of each local.
pub(crate) fn locals(context: &mut Context<'_, '_>) {
    let semantics = context.semantics;
    let (is_read, is_changed) = uses(semantics);
    let module = semantics.module;
    let is_whole = |item| !module.contains_error(item) && !module.has_unread_body(item);
    for (id, local) in semantics.locals() {
        let body = semantics.body_at(local.name.span.start);
        let Some(body) = body.filter(|it| is_whole(it.item.span)) else {
            continue;
        };
        let (name, is_unused) = (
            local.name,
            !is_read[id.index()] && !local.name.name.starts_with('_'),
        );
        let has_bodies = !matches!(
            body.item.kind,
            ast::ItemKind::Interface(_) | ast::ItemKind::ExternFunction(_)
        );
        context.at_offset(name.span.start);
        match local.kind {
            LocalKind::TypeParameter => continue,
            LocalKind::Parameter(_) if !has_bodies => continue,
            LocalKind::Parameter(_) if is_unused && name.name != "self" => {
                context.report(Problem::UnusedParameter(name))
            }
            LocalKind::Let(_) if is_unused => context.report(Problem::UnusedVariable(name)),
            LocalKind::Let(it) if it.mutable && !is_changed[id.index()] => {
                context.report(Problem::NeedlessMut(it))
            }
            _ => {}
        }
        if builtins::namespace(name.name).is_some() || builtins::intrinsic(name.name).is_some() {
            context.report(Problem::ShadowedBuiltin(name));
        }
    }
}

/// For each local, whether it is read, and whether it or a part of it may be changed.
fn uses(semantics: &Semantics<'_>) -> (Vec<bool>, Vec<bool>) {
    let count = semantics.locals().count();
    let (mut is_read, mut is_changed, mut overwritten) =
        (vec![false; count], vec![false; count], None);
    semantics.for_each_expression(|expression| {
        let mut changed = match (expression.kind, semantics.resolution(expression)) {
            (ExprKind::Name(_), Resolution::Local(id) | Resolution::Uncapturable(id)) => {
                return is_read[id.index()] |= overwritten != Some(expression.id);
            }
            (ExprKind::Assign { target, .. }, _) => {
                overwritten = Some(target.id);
                target
            }
            (ExprKind::Call { callee, .. }, _)
                if matches!(callee.kind, ExprKind::Member { .. }) =>
            {
                callee
            }
            (
                ExprKind::Unary {
                    operator: ast::UnaryOperator::AddressOf,
                    operand,
                },
                _,
            ) => operand,
            _ => return,
        };
        while let ExprKind::Member { object, .. } | ExprKind::Index { object, .. } = changed.kind {
            changed = object;
        }
        if let Resolution::Local(id) = semantics.resolution(changed) {
            is_changed[id.index()] = true;
        }
    });
    (is_read, is_changed)
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let unused = |Ident { name, span }: Ident, noun| {
            (writer.at(span, format!("the {noun} `{name}` is never read")))
                .with_help(format!("remove it, or call it `_{name}`"))
        };
        match *self {
            Problem::ImmutableAssigned(Ident { name, span }, variable) => {
                let diagnostic = writer.at(span, format!("`{name}` is assigned, but is not `mut`"));
                let Some(declared) = variable.map(|it| it.name.span) else {
                    return diagnostic;
                };
                (diagnostic.with_related(declared, "declared here")).with_edit(
                    "declare it with `let mut`",
                    Span::new(declared.start, declared.start),
                    "mut ",
                )
            }
            Problem::IgnoredOutcome(call) => {
                let ty = writer.semantics.ty(call);
                let help = match ty.result_parts() {
                    Some(_) => {
                        "handle it with `match` or `?`, or drop it on purpose with `let _ =`"
                    }
                    None => {
                        "test it, as in `assert outcome.ok;`, or drop it on purpose with `let _ =`"
                    }
                };
                (writer.at(
                    call.span,
                    format!("this `{ty}` may tell of a failure, and nothing reads it"),
                ))
                .with_help(help)
            }
            Problem::EndlessLoop(it) => (writer
                .at(keyword(it.span, "loop"), "nothing can end this loop"))
            .with_help("add a `break` or a `return`"),
            Problem::UnusedVariable(name) => unused(name, "variable"),
            Problem::UnusedParameter(name) => unused(name, "parameter"),
            Problem::NeedlessMut(it) => {
                let between = Span::new(keyword(it.span, "let").end, it.name.span.start);
                let diagnostic = writer.at(
                    it.name.span,
                    format!("`{}` is `mut`, but is never changed", it.name.name),
                );
                // Anything longer than ` mut ` holds a comment.
                match between.range().len() {
                    5 => diagnostic.with_edit("remove `mut`", between, " "),
                    _ => diagnostic.with_suggestion("remove `mut`"),
                }
            }
            Problem::ShadowedBuiltin(Ident { name, span }) => (writer
                .at(span, format!("this hides the built-in `{name}`")))
            .with_help("give it another name"),
            Problem::EmptyBlock(span) => (writer.at(span, "this block is empty"))
                .with_help("remove it, or say why in a comment inside it"),
        }
    }
}
