//! Which statements of a body can be reached. Only a condition made of literals is taken as known.

use sfnd_syntax::Span;
use sfnd_syntax::ast::{
    Arm, BinaryOperator, Block, Expr, ExprKind, Function, Pattern, PatternKind, Stmt, StmtKind,
    UnaryOperator,
};

use crate::Operation;

/// Whether these variants are all that the enum of that name has.
pub type Covers<'c> = &'c dyn Fn(&str, &[&str]) -> bool;

pub enum Event<'a> {
    /// Of this callee.
    Call(&'a Expr<'a>),
    Branch(Operation, Span),
    /// To this target. What lies in the span came just before.
    Assignment(&'a Expr<'a>, Span),
}

pub struct Flow<'c, 'a> {
    covers: Covers<'c>,
    /// In the body itself.
    pub asserts: Vec<Span>,
    pub events: Vec<Event<'a>>,
    /// In the lambdas and functions within it.
    pub nested_asserts: Vec<Span>,
    pub nested_events: Vec<Event<'a>>,
}

/// The ways in which some code can be left, other than by leaving its function.
#[derive(Clone, Copy, Default)]
struct Exits {
    ends: bool,
    breaks: bool,
}

const NEVER: Exits = Exits {
    ends: false,
    breaks: false,
};
const ENDS: Exits = Exits {
    ends: true,
    breaks: false,
};

impl<'c, 'a> Flow<'c, 'a> {
    pub fn new(covers: Covers<'c>) -> Self {
        Self {
            covers,
            asserts: Vec::new(),
            events: Vec::new(),
            nested_asserts: Vec::new(),
            nested_events: Vec::new(),
        }
    }

    pub fn function(&mut self, function: &Function<'a>) {
        let defaults = function.parameters.iter().filter_map(|it| it.default);
        self.elsewhere(|flow| defaults.for_each(|it| flow.expression(it)));
        self.body(&function.body);
    }

    pub fn body(&mut self, body: &Block<'a>) {
        self.block(body);
    }

    pub fn expression(&mut self, expression: &Expr<'a>) {
        match expression.kind {
            ExprKind::Lambda(lambda) => self.nested(|flow| flow.body(&lambda.body)),
            // Where no statement may stand, as in an arm without braces, it reads as a call.
            ExprKind::Call { callee, .. } if matches!(callee.kind, ExprKind::Name("assert")) => {
                self.asserts.push(expression.span);
            }
            _ => {}
        }
        let children = |flow: &mut Self| expression.for_each_child(|it| flow.expression(it));
        match expression.kind {
            ExprKind::Spawn(_) | ExprKind::Parallel(_) | ExprKind::Serve(_) => {
                self.elsewhere(children)
            }
            ExprKind::Call { callee, .. } => {
                children(self);
                self.events.push(Event::Call(callee));
            }
            ExprKind::Assign { target, .. } => {
                children(self);
                self.events.push(Event::Assignment(target, expression.span));
            }
            _ => children(self),
        }
    }

    /// For code that the compiler puts in a function of its own choice.
    fn elsewhere(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.events.len();
        visit(self);
        self.events.truncate(outer);
    }

    fn condition(&mut self, condition: &Expr<'a>) {
        self.expression(condition);
        if constant(condition).is_none() {
            self.events
                .push(Event::Branch(Operation::Condition, condition.span));
        }
    }

    fn nested(&mut self, visit: impl FnOnce(&mut Self)) {
        let (asserts, events) = (self.asserts.len(), self.events.len());
        visit(self);
        self.nested_asserts.extend(self.asserts.drain(asserts..));
        self.nested_events.extend(self.events.drain(events..));
    }

    fn block(&mut self, block: &Block<'a>) -> Exits {
        let mut exits = ENDS;
        for statement in block.statements {
            match statement.kind {
                // It can be called from before its declaration.
                StmtKind::Function(function) => self.nested(|flow| flow.function(function)),
                _ if exits.ends => exits = exits.then(self.statement(statement)),
                _ => {}
            }
        }
        exits
    }

    fn statement(&mut self, statement: &Stmt<'a>) -> Exits {
        match statement.kind {
            StmtKind::Let(variable) => self.evaluate(variable.value, ENDS),
            StmtKind::Expr(value) => self.evaluate(Some(value), ENDS),
            StmtKind::Return(value) => self.evaluate(value, NEVER),
            StmtKind::Throw(value) => self.evaluate(Some(value), NEVER),
            StmtKind::Assert(condition) => {
                self.asserts.push(statement.span);
                let holds = constant(condition) != Some(false);
                self.evaluate(Some(condition), if holds { ENDS } else { NEVER })
            }
            StmtKind::Break => Exits {
                ends: false,
                breaks: true,
            },
            StmtKind::Continue => NEVER,
            StmtKind::If {
                branches,
                otherwise,
            } => {
                let mut exits = NEVER;
                for branch in branches {
                    self.condition(branch.condition);
                    match constant(branch.condition) {
                        Some(true) => return exits.or(self.block(&branch.body)),
                        Some(false) => {}
                        None => exits = exits.or(self.block(&branch.body)),
                    }
                }
                exits.or(otherwise.map_or(ENDS, |it| self.block(it)))
            }
            StmtKind::While { condition, body } => {
                self.condition(condition);
                match constant(condition) {
                    Some(false) => ENDS,
                    Some(true) => self.endless(body),
                    None => self.endless(body).or(ENDS),
                }
            }
            StmtKind::For { iterable, body, .. } => {
                self.expression(iterable);
                self.events
                    .push(Event::Branch(Operation::Loop, iterable.span));
                self.endless(body).or(ENDS)
            }
            StmtKind::Loop(body) => self.endless(body),
            StmtKind::Match { scrutinee, arms } => {
                self.expression(scrutinee);
                self.arms(arms)
            }
            StmtKind::Try {
                body,
                catch,
                finally,
            } => {
                let tried = self.block(body);
                let caught = catch.map_or(NEVER, |it| self.block(&it.body));
                let last = finally.map_or(ENDS, |it| self.block(it));
                last.then(tried.or(caught))
            }
            StmtKind::With { clauses, body } => {
                clauses.iter().for_each(|it| self.expression(it));
                self.block(body)
            }
            StmtKind::Routine(body) | StmtKind::Unsafe(body) | StmtKind::Block(body) => {
                self.block(body)
            }
            StmtKind::Function(_) | StmtKind::Error => ENDS,
        }
    }

    fn evaluate(&mut self, value: Option<&Expr<'a>>, exits: Exits) -> Exits {
        value.into_iter().for_each(|it| self.expression(it));
        exits
    }

    fn endless(&mut self, body: &Block<'a>) -> Exits {
        Exits {
            ends: self.block(body).breaks,
            breaks: false,
        }
    }

    fn arms(&mut self, arms: &[Arm<'a>]) -> Exits {
        let (mut exits, mut certain) = (NEVER, Vec::new());
        for arm in arms {
            let guard = arm.guard.map_or(Some(true), constant);
            if guard == Some(false) {
                continue;
            }
            arm.guard.into_iter().for_each(|it| self.expression(it));
            self.events
                .push(Event::Branch(Operation::Arm, arm.pattern.span));
            exits = exits.or(self.block(&arm.body));
            if guard == Some(true) {
                if matches_anything(&arm.pattern) {
                    return exits;
                }
                certain.push(&arm.pattern);
            }
        }
        match exits.ends || self.is_exhaustive(&certain) {
            true => exits,
            false => exits.or(ENDS),
        }
    }

    fn is_exhaustive(&self, patterns: &[&Pattern]) -> bool {
        let has_literal = |wanted: bool| {
            let is_it = |it: &&Pattern| matches!(it.kind, PatternKind::Value(it) if constant(it) == Some(wanted));
            patterns.iter().any(is_it)
        };
        let paths = Vec::from_iter(patterns.iter().filter_map(|it| whole_case(it)));
        match paths.first().map(Vec::as_slice) {
            Some([owner, _]) => {
                let of_owner = paths.iter().filter(|it| it[0] == *owner);
                let variants = Vec::from_iter(of_owner.filter_map(|it| it.get(1).copied()));
                (self.covers)(owner, &variants)
            }
            // The members of a union.
            Some([_]) => paths.len() > 1,
            _ => has_literal(true) && has_literal(false),
        }
    }
}

impl Exits {
    fn then(self, next: Self) -> Self {
        Self {
            ends: self.ends && next.ends,
            breaks: self.breaks || (self.ends && next.breaks),
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            ends: self.ends || other.ends,
            breaks: self.breaks || other.breaks,
        }
    }
}

fn constant(condition: &Expr) -> Option<bool> {
    match condition.kind {
        ExprKind::Boolean(value) => Some(value),
        ExprKind::Unary {
            operator: UnaryOperator::Not,
            operand,
        } => constant(operand).map(|it| !it),
        ExprKind::Binary {
            operator: operator @ (BinaryOperator::And | BinaryOperator::Or),
            left,
            right,
            ..
        } => {
            let decisive = operator == BinaryOperator::Or;
            match (constant(left), constant(right)) {
                (Some(it), _) | (_, Some(it)) if it == decisive => Some(decisive),
                (Some(_), right) => right,
                _ => None,
            }
        }
        _ => None,
    }
}

/// A name with a capital is meant as a variant, though `sfn` lets it match anything.
fn matches_anything(pattern: &Pattern) -> bool {
    match pattern.kind {
        PatternKind::Wildcard => true,
        PatternKind::Binding(name) => !name.name.starts_with(char::is_uppercase),
        _ => false,
    }
}

/// The path of the variant or the struct of which a pattern matches every value.
fn whole_case<'a>(pattern: &Pattern<'a>) -> Option<Vec<&'a str>> {
    let path = match pattern.kind {
        PatternKind::Destructure { path, fields } => {
            let mut inner = fields.iter().filter_map(|it| it.pattern);
            inner.all(matches_anything).then_some(path)?
        }
        PatternKind::Value(value) => match value.kind {
            ExprKind::Member { object, member } => {
                return Some(vec![object.as_name()?.name, member.name]);
            }
            ExprKind::Struct(literal) => {
                let mut inner = literal.fields.iter();
                inner
                    .all(|it| it.value.as_name().is_some())
                    .then_some(literal.path)?
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(path.iter().map(|it| it.name).collect())
}
