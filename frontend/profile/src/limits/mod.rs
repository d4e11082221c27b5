//! Valid code that `sfn`'s code generator cannot build, drops or gets wrong.
//!
//! The generator works on the text of each expression, and knows a type mostly from how it is
//! written. So these rules look at spelling as well as at types. Each rests on programs that were
//! built and run: those of `sfnd-conformance programs`, and the examples in the catalogue.
//!
//! A rule is a function from a node to at most one finding, and the first that fires speaks for it.

mod aliases;
mod arrays;
mod assignments;
mod calls;
mod captures;
mod changes;
mod concurrency;
mod conditionals;
mod control;
mod copies;
mod generics;
mod globals;
mod interfaces;
mod lambdas;
mod limit;
mod methods;
mod modules;
mod operators;
mod optionals;
mod patterns;
mod payloads;
mod representation;
mod results;
mod shapes;
mod signs;
mod spelling;
mod storage;
mod strings;
mod unions;
mod untyped;
mod view;

use rustc_hash::FxHashSet;
use sfnd_rules::{Container, Context, Role, Rule, Site};
use sfnd_semantics::Ty;
use sfnd_syntax::ast::{
    Annotation, Block, Expr, ExprKind, Function, Item, ItemKind, Stmt, StmtKind,
};
use sfnd_syntax::{Code, Span, Suggestion};

use crate::Dialect;
use crate::catalogue::FAULTY_SFN;
use crate::report::Reports;
use crate::verdict::{Lowering, Verdict};
pub(crate) use calls::KNOWN_TO_GENERATOR;
use limit::{Details, Finding};
use view::View;

pub(crate) fn has_code(code: Code) -> bool {
    code.as_str().starts_with("D04")
}

pub(crate) struct Limits<'r, 'a> {
    reports: &'r Reports<'r, 'a>,
    view: View<'r, 'a>,
    causes: FxHashSet<(&'static str, usize)>,
    /// Of the last error. An expression around it is wrong only in consequence.
    last: Option<Span>,
}

impl<'r, 'a> Limits<'r, 'a> {
    pub fn new(reports: &'r Reports<'r, 'a>) -> Self {
        Limits {
            reports,
            view: View::new(reports.sfn),
            causes: FxHashSet::default(),
            last: None,
        }
    }

    #[inline]
    fn report(&mut self, context: &mut Context<'_, 'a>, finding: Option<Finding>) {
        if let Some(finding) = finding {
            self.add(context, *finding.0);
        }
    }

    #[cold]
    fn add(&mut self, context: &mut Context<'_, 'a>, found: Details) {
        self.view.unsettle();
        let code = found.limit.code;
        let is_repeated = found
            .cause
            .is_some_and(|it| !self.causes.insert((code, it)));
        let follows = self.last.is_some_and(|it| found.span.covers(it));
        if found.limit.lowering != Lowering::Succeeds {
            self.last = Some(found.span);
        }
        if is_repeated || follows {
            return;
        }
        let lowering = match found.limit.lowering {
            _ if self.reports.sfn.settings.dialect > Dialect::Tried => Lowering::Succeeds,
            lowering => lowering,
        };
        // These rules know which defaults, patterns and initialisers are compiled.
        let mut site = context.site;
        (site.in_default, site.in_pattern, site.container) = (false, false, Container::Function);
        site.in_generic &= lowering != Lowering::Misbehaves;
        let verdict = Verdict::lowered(code, lowering);
        self.reports
            .add(&site, context.next_order(), verdict, |writer| {
                let mut diagnostic = (writer.at(found.span, found.message))
                    .with_label(format!("a fault of {FAULTY_SFN}"));
                match found.edits.is_empty() {
                    true => diagnostic.help = Some(found.help),
                    false => {
                        diagnostic.suggestion = Some(Suggestion {
                            message: found.help,
                            edits: found.edits,
                        })
                    }
                }
                diagnostic
            });
    }
}

impl<'a> Rule<'a> for Limits<'_, 'a> {
    fn item(&mut self, context: &mut Context<'_, 'a>, item: &'a Item<'a>) {
        self.view.enter(item);
        match item.kind {
            ItemKind::Import(import) if !import.reexport => {
                for name in import.names {
                    self.report(context, calls::import(&self.view, name));
                }
            }
            ItemKind::Global(variable) => self.report(
                context,
                globals::initialiser(variable).or_else(|| unions::global(&self.view, variable)),
            ),
            ItemKind::Struct(_) => self.report(context, modules::implementer(&self.view, item)),
            _ => {}
        }
    }

    fn function_end(&mut self, context: &mut Context<'_, 'a>, function: &'a Function<'a>) {
        let result = function.return_type.as_ref();
        self.report(
            context,
            interfaces::signature(&self.view, function.parameters, result),
        );
        for parameter in function.parameters {
            self.report(
                context,
                calls::parameter_name(&self.view, function, parameter),
            );
        }
        self.lambda_end(context, &function.body);
        self.view.leave(function);
    }

    fn lambda_end(&mut self, context: &mut Context<'_, 'a>, body: &'a Block<'a>) {
        self.report(
            context,
            patterns::last_match(&self.view, &context.site, body),
        );
    }

    fn annotation(&mut self, context: &mut Context<'_, 'a>, it: &'a Annotation<'a>, _: Span) {
        let view = &self.view;
        self.report(
            context,
            aliases::annotation(view, it).or_else(|| storage::annotation(view, it)),
        );
    }

    #[inline]
    fn statement(&mut self, context: &mut Context<'_, 'a>, statement: &'a Stmt<'a>) {
        self.view.meet(statement);
        let finding = match statement.kind {
            StmtKind::Match { scrutinee, arms } => {
                for arm in arms {
                    let finding = patterns::arm(&self.view, scrutinee, arm)
                        .or_else(|| storage::pattern(&self.view, &arm.pattern))
                        .or_else(|| results::pattern(&self.view, scrutinee, &arm.pattern))
                        .or_else(|| signs::pattern(&self.view, scrutinee, &arm.pattern));
                    self.report(context, finding);
                }
                optionals::matched(&self.view, scrutinee, arms)
            }
            _ => control::statement(&self.view, statement),
        };
        self.report(context, finding);
    }

    #[inline]
    fn expression(&mut self, context: &mut Context<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) {
        if context.site.in_pattern {
            return;
        }
        let (view, site) = (&self.view, &context.site);
        let own = match it.kind {
            ExprKind::Name(_) => globals::name(view, it)
                .or_else(|| untyped::parameter(view, it, role))
                .or_else(|| calls::name(view, context, it, role)),
            ExprKind::Int(_) | ExprKind::Unary { .. } => optionals::literal(view, site, it, role)
                .or_else(|| operators::borrowed_element(it, role)),
            ExprKind::Member { object, member } => results::member(view, it, object, member)
                .or_else(|| generics::field(view, site, it, object))
                .or_else(|| storage::field(view, it)),
            ExprKind::Index { object, .. } => storage::element(view, it, object, Some(role))
                .or_else(|| arrays::joined_element(view, object))
                .or_else(|| concurrency::results(view, it, object)),
            ExprKind::Call { .. } => calls::call(view, site, it, role),
            ExprKind::Binary { .. } => operators::binary(view, site, it)
                .or_else(|| operators::divided_counter(view, it, role))
                .or_else(|| spelling::open_angle(view, it))
                .or_else(|| strings::joined(view, it)),
            ExprKind::Assign { .. } => assignments::assignment(view, it, role)
                .or_else(|| spelling::open_angle(view, it))
                .or_else(|| strings::joined(view, it)),
            ExprKind::Conditional { .. } => conditionals::conditional(view, site, it, role),
            ExprKind::Struct(literal) => aliases::literal(view, it, literal)
                .or_else(|| generics::literal(view, site, it, literal))
                .or_else(|| storage::literal(view, it, literal))
                .or_else(|| assignments::field_order(view, it, literal))
                .or_else(|| spelling::variant_name(view, it)),
            ExprKind::Array(elements) => arrays::literal(view, it, elements, role)
                .or_else(|| optionals::elements(view, site, it, elements, role)),
            ExprKind::Lambda(lambda) => lambdas::lambda(view, context, it, lambda, role),
            ExprKind::Try { operand, question } => {
                results::question_mark(view, context, it, operand, question)
            }
            ExprKind::Is { operand, target } => operators::type_test(view, it, operand, target),
            ExprKind::Cast { operand, .. } => {
                operators::interpolated_cast(view, site, it, operand, role)
                    .or_else(|| signs::cast(view, it, operand, role))
            }
            ExprKind::Range { .. } => operators::range(it, role),
            ExprKind::Spawn(_) => concurrency::task(view, it, role),
            _ => None,
        };
        let finding = own.or_else(|| value(view, site, it, role));
        self.report(context, finding);
    }
}

/// The rules for any value, by its type and by what is done with it.
#[inline]
fn value<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let by_slot = || match view.semantics.expected(it) {
        Ty::Union(_) | Ty::Optional(_) => unions::stored(view, it, role),
        _ => None,
    };
    let by_type = || match view.semantics.widened_ty(it) {
        Ty::Optional(_) | Ty::Union(_) if view.is_union(it) => unions::value(view, it, role),
        Ty::Optional(_) => {
            optionals::value(view, it, role).or_else(|| operators::shown(view, it, role))
        }
        Ty::Nominal(_) => {
            interfaces::value(view, it, role).or_else(|| operators::shown(view, it, role))
        }
        Ty::Array(_) => operators::shown(view, it, role),
        Ty::Int(_) => optionals::from_generic(view, it, role)
            .or_else(|| operators::shown(view, it, role))
            .or_else(|| signs::value(view, it, role)),
        Ty::Float(_) | Ty::Boolean => optionals::from_generic(view, it, role),
        _ => None,
    };
    aliases::value(view, site, it, role)
        .or_else(by_slot)
        .or_else(by_type)
}
