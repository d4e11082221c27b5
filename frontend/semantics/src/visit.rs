//! Visits every expression under a node, lambdas and nested functions included, outermost first.

use sfnd_syntax::ast::{
    Block, Decorator, Expr, ExprKind, Function, Item, ItemKind, Parameter, Pattern, PatternKind,
    Stmt, StmtKind,
};

type Visit<'v, 'a> = &'v mut dyn FnMut(&'a Expr<'a>);

pub fn item<'a>(item: &'a Item<'a>, visit: Visit<'_, 'a>) {
    match item.kind {
        ItemKind::Function(it) | ItemKind::ExternFunction(it) => return function(it, visit),
        _ => decorators(item.decorators_with_code(), visit),
    }
    match item.kind {
        ItemKind::Global(it) | ItemKind::ExternVariable(it) => each(it.value, visit),
        ItemKind::Struct(it) => it.methods.iter().for_each(|it| function(it, visit)),
        ItemKind::Interface(it) => it.methods.iter().for_each(|it| function(it, visit)),
        ItemKind::Test(it) => block(&it.body, visit),
        _ => {}
    }
}

pub fn block<'a>(block: &Block<'a>, visit: Visit<'_, 'a>) {
    block.statements.iter().for_each(|it| statement(it, visit));
}

pub fn expression<'a>(outer: &'a Expr<'a>, visit: Visit<'_, 'a>) {
    visit(outer);
    if let ExprKind::Lambda(lambda) = outer.kind {
        defaults(lambda.parameters, visit);
        block(&lambda.body, visit);
    }
    outer.for_each_child(|inner| expression(inner, visit));
}

pub fn statement<'a>(statement: &Stmt<'a>, visit: Visit<'_, 'a>) {
    decorators(statement.decorators, visit);
    match statement.kind {
        StmtKind::Let(it) => each(it.value, visit),
        StmtKind::Function(it) => function(it, visit),
        StmtKind::Expr(it) | StmtKind::Throw(it) | StmtKind::Assert(it) => expression(it, visit),
        StmtKind::Return(it) => each(it, visit),
        StmtKind::If {
            branches,
            otherwise,
        } => {
            for branch in branches {
                expression(branch.condition, visit);
                block(&branch.body, visit);
            }
            otherwise.into_iter().for_each(|it| block(it, visit));
        }
        StmtKind::While { condition, body } => {
            expression(condition, visit);
            block(body, visit);
        }
        StmtKind::For {
            target,
            iterable,
            body,
        } => {
            pattern(target, visit);
            expression(iterable, visit);
            block(body, visit);
        }
        StmtKind::Match { scrutinee, arms } => {
            expression(scrutinee, visit);
            for arm in arms {
                pattern(&arm.pattern, visit);
                each(arm.guard, visit);
                block(&arm.body, visit);
            }
        }
        StmtKind::With { clauses, body } => {
            each(clauses.iter().copied(), visit);
            block(body, visit);
        }
        StmtKind::Try {
            body,
            catch,
            finally,
        } => {
            let blocks = [Some(body), catch.map(|it| &it.body), finally];
            blocks.into_iter().flatten().for_each(|it| block(it, visit));
        }
        StmtKind::Loop(it) | StmtKind::Routine(it) | StmtKind::Unsafe(it) | StmtKind::Block(it) => {
            block(it, visit)
        }
        StmtKind::Break | StmtKind::Continue | StmtKind::Error => {}
    }
}

fn function<'a>(function: &Function<'a>, visit: Visit<'_, 'a>) {
    decorators(function.decorators, visit);
    defaults(function.parameters, visit);
    block(&function.body, visit);
}

fn pattern<'a>(outer: &Pattern<'a>, visit: Visit<'_, 'a>) {
    match outer.kind {
        PatternKind::Value(value) => expression(value, visit),
        PatternKind::Destructure { fields, .. } => {
            let inner = fields.iter().filter_map(|it| it.pattern);
            inner.for_each(|it| pattern(it, visit));
        }
        _ => {}
    }
}

fn decorators<'a>(decorators: impl IntoIterator<Item = &'a Decorator<'a>>, visit: Visit<'_, 'a>) {
    let arguments = decorators.into_iter().flat_map(|it| it.arguments);
    each(arguments.map(|it| it.value), visit);
}

fn defaults<'a>(parameters: &[Parameter<'a>], visit: Visit<'_, 'a>) {
    each(parameters.iter().filter_map(|it| it.default), visit);
}

fn each<'a>(expressions: impl IntoIterator<Item = &'a Expr<'a>>, visit: Visit<'_, 'a>) {
    expressions.into_iter().for_each(|it| expression(it, visit));
}
