//! Which of the language's rules looks at which node.

use sfnd_semantics::Ty;
use sfnd_syntax::Span;
use sfnd_syntax::ast::{
    Annotation, Block, Expr, ExprKind, Function, Item, Pattern, Stmt, StmtKind, Test,
};

use crate::{
    Context, Role, Rule, annotations, c_calls, calls, const_pointers, declarations, effects, exits,
    externs, interfaces, lints, members, names, operands, operators, optionals, patterns, slots,
    usage,
};

pub(crate) struct Language;

impl<'a> Rule<'a> for Language {
    fn item(&mut self, context: &mut Context<'_, 'a>, item: &'a Item<'a>) {
        context.null_tests.clear();
        declarations::item(context, item);
        externs::item(context, item);
        c_calls::item(context, item);
        effects::item(context, item);
        lints::item(context, item);
    }

    fn header(&mut self, context: &mut Context<'_, 'a>, item: &'a Item<'a>) {
        interfaces::header(context, item);
    }

    fn function(&mut self, context: &mut Context<'_, 'a>, function: &'a Function<'a>) {
        declarations::type_parameters(context, function.type_parameters);
        interfaces::bounds(context, function.type_parameters);
        declarations::parameters(context, function.parameters);
    }

    fn function_end(&mut self, context: &mut Context<'_, 'a>, function: &'a Function<'a>) {
        exits::body_end(context, &function.body);
        effects::routine_end(context, function.into());
    }

    fn test_end(&mut self, context: &mut Context<'_, 'a>, test: &'a Test<'a>, item: &'a Item<'a>) {
        effects::routine_end(context, effects::Routine::of_test(test, item));
    }

    fn lambda_end(&mut self, context: &mut Context<'_, 'a>, body: &'a Block<'a>) {
        exits::body_end(context, body);
    }

    fn annotation(&mut self, context: &mut Context<'_, 'a>, it: &'a Annotation<'a>, owner: Span) {
        annotations::annotation(context, it, owner);
    }

    fn statement(&mut self, context: &mut Context<'_, 'a>, statement: &'a Stmt<'a>) {
        match statement.kind {
            StmtKind::Assert(condition) => lints::assertion(context, statement, condition),
            StmtKind::Function(function) => declarations::nested_function(context, function),
            StmtKind::Match { .. } => patterns::statement(context, statement),
            StmtKind::Let(_) | StmtKind::Expr(_) => {}
            _ => {
                exits::statement(context, statement);
                usage::statement(context, statement);
            }
        }
    }

    fn pattern(&mut self, context: &mut Context<'_, 'a>, pattern: &'a Pattern<'a>) {
        members::pattern(context, pattern);
    }

    #[inline]
    fn expression(&mut self, context: &mut Context<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) {
        match it.kind {
            ExprKind::Name(_) => names::name(context, it, role),
            ExprKind::Member { object, member } => {
                members::member(context, it, object, member, role)
            }
            ExprKind::Struct(literal) => members::struct_literal(context, it, literal),
            ExprKind::Object(fields) => members::object_literal(context, it, fields),
            ExprKind::String { text, .. } => lints::string(context, text, it.span),
            ExprKind::Lambda(lambda) => declarations::parameters(context, lambda.parameters),
            ExprKind::Cast { target, .. } => annotations::type_names(context, target, target.span),
            ExprKind::Serve(_) => effects::serve(context, it),
            ExprKind::Array(elements) => operands::elements(context, elements),
            ExprKind::Call { .. } => usage::outcome(context, it, role),
            ExprKind::Index { .. } | ExprKind::Int(_) => {}
            _ => operators::operator(context, it),
        }
        match role {
            Role::Callee { call } => {
                effects::callee(context, it);
                calls::argument_count(context, call, it);
            }
            Role::Target { .. } => {
                usage::assigned(context, it);
                const_pointers::assigned(context, it);
            }
            Role::Argument { call, index } => {
                interfaces::argument(context, call, index, it);
                c_calls::argument(context, call, index, it);
            }
            _ => {}
        }
        if !matches!(context.semantics.ty(it), Ty::Unknown) {
            slots::value(context, it, role);
            const_pointers::value(context, it, role);
            operands::value(context, it, role);
            optionals::value(context, it, role);
            optionals::note_test(context, it, role);
        }
    }
}
