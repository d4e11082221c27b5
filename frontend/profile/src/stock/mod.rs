//! What `sfn check` refuses although the language's rules find nothing wrong with it.

mod function_values;
mod spelling;
mod syscalls;
mod tasks;
mod try_value;

use sfnd_rules::{Container, Context, Role, Rule};
use sfnd_semantics::{Home, Origin, Resolution};
use sfnd_syntax::Type;
use sfnd_syntax::ast::{self, Block, Expr, ExprKind, Ident, Pattern, PatternKind, Stmt, StmtKind};

use crate::knowledge::Basis;
use crate::report::Reports;
use crate::verdict::{Lowering, Verdict, is_checked};
use crate::{Change, Sfn};

pub(crate) struct Stock<'r, 'a> {
    reports: &'r Reports<'r, 'a>,
    sfn: &'r Sfn<'r, 'a>,
    reads_of_value: try_value::Reads,
}

impl<'r, 'a> Stock<'r, 'a> {
    pub fn new(reports: &'r Reports<'r, 'a>) -> Self {
        Stock {
            reports,
            sfn: reports.sfn,
            reads_of_value: try_value::Reads::default(),
        }
    }
}

impl<'a> Rule<'a> for Stock<'_, 'a> {
    #[inline]
    fn statement(&mut self, context: &mut Context<'_, 'a>, statement: &'a Stmt<'a>) {
        if let StmtKind::Match { arms, .. } = statement.kind
            && self.sfn.may_have(Change::NewCodes)
        {
            arms.iter()
                .for_each(|it| self.field_pattern(context, &it.pattern));
        }
        if let (StmtKind::Function(function), Container::Test) =
            (statement.kind, context.site.container)
        {
            let Ident { name, span } = function.name;
            self.reports
                .report(context, Verdict::rejected("E0001"), |writer| {
                    (writer.at(span, format!("`{name}` cannot be declared inside a test")))
                        .with_help(
                            "`sfn` takes it for a second declaration; move it to the top level",
                        )
                });
        }
    }

    #[inline]
    fn block_end(&mut self, context: &mut Context<'_, 'a>, block: &'a Block<'a>) {
        self.try_hides_value(context, block);
    }

    #[inline]
    fn expression(&mut self, context: &mut Context<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) {
        match it.kind {
            ExprKind::Name(name) => {
                if name == "value" {
                    self.reads_of_value.note(context, it);
                }
                let name = Ident {
                    name,
                    span: it.span,
                };
                match role {
                    Role::Callee { call } => self.called(context, call, it, name),
                    _ => self.function_as_value(context, it, name, role),
                }
            }
            ExprKind::Member { object, member } => {
                self.member_effects(context, it, object, member, role);
                if member.name == "toString" && matches!(role, Role::Callee { .. }) {
                    self.to_string(context, object, member);
                }
            }
            ExprKind::Call { callee, .. } => {
                self.channel_or_task_method(context, it);
                if let Role::Initialiser(variable) = role {
                    self.generic_constructor(context, it, callee, variable);
                }
            }
            ExprKind::Spawn(operand) => self.spawn(context, it, operand),
            ExprKind::Conditional {
                then,
                otherwise,
                question,
                ..
            } if [then, otherwise]
                .iter()
                .any(|it| matches!(it.kind, ExprKind::Array([]))) =>
            {
                self.reports
                    .report(context, Verdict::rejected("E0304"), |writer| {
                        (writer.at(
                            question,
                            "a branch of `?:` cannot be `[]`, which has no type of its own",
                        ))
                        .with_help("bind the empty array to an annotated variable first")
                    });
            }
            _ => {}
        }
    }
}

impl<'a> Stock<'_, 'a> {
    #[inline]
    fn called(
        &self,
        context: &mut Context<'_, 'a>,
        call: &'a Expr<'a>,
        callee: &'a Expr<'a>,
        name: Ident<'a>,
    ) {
        let resolution = context.semantics.resolution(callee);
        if resolution
            .declared()
            .is_some_and(|it| it.home == Home::Builtin)
        {
            self.syscall(context, call, name);
        } else {
            self.call_effects(context, name, resolution);
        }
        if let Container::Global(start) = context.site.container {
            self.call_from_initialiser(context, start, name, resolution);
        }
    }

    fn field_pattern(&self, context: &mut Context<'_, 'a>, pattern: &Pattern<'a>) {
        if let PatternKind::Value(value) = pattern.kind
            && matches!(value.kind, ExprKind::Struct(it) if !it.fields.is_empty())
        {
            let verdict = Verdict::lowered("E1023", Lowering::Fails);
            self.reports.report(context, verdict, |writer| {
                (writer.at(pattern.span, "a pattern cannot give a field a value")).with_help(
                    "bind each field by its own name, and test it with an `if` in the arm",
                )
            });
        }
    }

    /// A global's initialiser can call only what is imported or declared above it.
    fn call_from_initialiser(
        &self,
        context: &mut Context<'_, 'a>,
        start: u32,
        name: Ident<'a>,
        callee: Resolution<'a>,
    ) {
        let Resolution::Global(global) = callee else {
            return;
        };
        let help = match global.origin {
            Origin::Own(declared_at) if declared_at >= start => "declare it above this global",
            Origin::Ambient if sfnd_semantics::builtins::intrinsic(name.name).is_none() => {
                "call it from a function of your own, declared above this global"
            }
            _ => return,
        };
        self.reports
            .report(context, Verdict::rejected("E0420"), |writer| {
                let message = format!(
                    "the initialiser of a global cannot call `{}` here",
                    name.name
                );
                writer.at(name.span, message).with_help(help)
            });
    }

    /// The code generator has `toString`, though `sfn check` has never heard of it.
    #[cold]
    fn to_string(&self, context: &mut Context<'_, 'a>, object: &'a Expr<'a>, method: Ident<'a>) {
        if is_checked(&context.site)
            && sees_scalar_receiver(self.sfn, object)
            && !context
                .semantics
                .is_in_scope(method.name, method.span.start)
        {
            let ty = context.semantics.ty(object);
            self.reports
                .report(context, Verdict::rejected("E0012"), |writer| {
                    (writer.at(method.span, format!("`{ty}` has no method `toString`")))
                        .with_suggestion("put the value in a string, as in `\"${ value }\"`")
                });
        }
    }

    /// Nothing in `let pile = Pile.new();` says what the pile holds.
    #[inline]
    fn generic_constructor(
        &self,
        context: &mut Context<'_, 'a>,
        call: &'a Expr<'a>,
        callee: &'a Expr<'a>,
        variable: &'a ast::Let<'a>,
    ) {
        if let ExprKind::Member { object, member } = callee.kind
            && let ExprKind::Name(name) = object.kind
            && let Some(owner) = context.semantics.resolution(object).declared()
            && let ExprKind::Call {
                arguments: [],
                type_arguments: [],
                ..
            } = call.kind
            && owner.is_struct()
            && owner.is_generic()
            && !variable
                .annotation
                .is_some_and(|it| instantiates(it.ty, name))
            && (self.sfn.is_own(owner) || variable.annotation.is_none())
        {
            let verdict =
                Verdict::lowered("E0833", Lowering::Fails).seen_if(self.sfn.is_own(owner));
            self.reports.report(context, verdict, |writer| {
                (writer.at(
                    member.span,
                    format!("nothing says what the type arguments of `{name}` are"),
                ))
                .with_help(format!("annotate the variable, as in `: {name}<int>`"))
            });
        }
    }
}

/// Whether `sfn check` knows that what stands before a dot is a number, a string or a boolean.
pub(crate) fn sees_scalar_receiver<'a>(sfn: &Sfn<'_, 'a>, object: &'a Expr<'a>) -> bool {
    sfn.semantics.ty(object).is_scalar()
        && matches!(sfn.known(object).by, Basis::Literal | Basis::Annotation)
        && !matches!(object.kind, ExprKind::Unary { .. })
}

fn instantiates(written: &Type, name: &str) -> bool {
    let mut found = written.name() == Some(name) && !written.arguments().is_empty();
    written.for_each_child(|child| found = found || instantiates(child, name));
    found
}
