//! One walk over the tree. It infers the type of each expression, and each rule looks on as it passes.
//!
//! A rule fires on what is true. How severe that is depends on two more things, which [`Checker::report`]
//! weighs: whether `sfn check` sees the mistake too, and what `sfn build` would make of it.

mod annotations;
mod callees;
mod calls;
mod concurrency;
mod declarations;
mod effects;
mod exits;
mod expressions;
mod externs;
mod function_values;
mod interfaces;
mod lints;
mod literals;
mod members;
mod names;
mod operators;
mod patterns;
mod results;
mod routines;
mod serve;
mod statements;
mod syscalls;
mod values;

pub use effects::beyond_capabilities;

use std::iter::Peekable;
use std::slice;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::{Declaration, Diagnostic, Producer, Severity, Span, Speller};

use crate::Settings;
use crate::findings::{Findings, Pass};
use crate::model::{Declared, Model};
use crate::scope::Scope;
use values::{Evidence, Fate, Slot, Value, Variable};

pub(crate) struct Checker<'a> {
    model: Model<'a>,
    module: sfnd_syntax::ast::Module<'a>,
    settings: &'a Settings,
    findings: Findings,
    speller: Speller,
    locals: Scope<'a, Local<'a>>,
    type_parameters: Scope<'a, ()>,
    context: Context<'a>,
    /// Each routine, by the place of its name, with each effect that it declares.
    declared_effects: FxHashSet<(Span, &'a str)>,
    /// What the routines being walked do and have not declared, outermost first.
    needs: Vec<effects::Need<'a>>,
    tries: results::Tries,
    /// Whether a struct implements an interface.
    conformances: FxHashMap<[*const Declaration; 2], bool>,
    has_syntax_faults: bool,
    syntax_errors: Peekable<slice::Iter<'a, Diagnostic>>,
}

#[derive(Clone, Copy)]
enum Local<'a> {
    Variable(Variable<'a>),
    Function(Declared<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Body {
    /// The initialiser of the global that starts at this offset.
    Global(u32),
    Function,
    Test,
    Lambda,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    body: Body,
    /// Inside a lambda, even through a nested function, `sfn check` applies fewer rules.
    in_lambda: bool,
    returns: Slot<'a>,
    /// Where the name of the enclosing routine is.
    routine: Span,
    /// Variables below this height belong to an enclosing function, and cannot be captured.
    function_base: usize,
    /// How many blocks of the current body are open.
    block_depth: u32,
    /// `sfn check` does not look here, as it does not inside `${ }`.
    is_hidden: bool,
    /// `sfn build` is sure to generate code for this: it is not generic and not dead.
    is_lowered: bool,
    value_is_needed: bool,
    in_pattern: bool,
    in_loop: bool,
}

impl Context<'_> {
    const TOP_LEVEL: Context<'static> = Context {
        body: Body::Function,
        in_lambda: false,
        returns: Slot::ANY,
        routine: Span::new(0, 0),
        function_base: 0,
        block_depth: 0,
        is_hidden: false,
        is_lowered: true,
        value_is_needed: false,
        in_pattern: false,
        in_loop: false,
    };
}

impl<'a> Checker<'a> {
    pub fn new(
        model: Model<'a>,
        module: sfnd_syntax::ast::Module<'a>,
        settings: &'a Settings,
        syntax_errors: &'a [Diagnostic],
    ) -> Self {
        Checker {
            model,
            module,
            settings,
            findings: Findings::default(),
            speller: Speller::default(),
            locals: Scope::new(),
            type_parameters: Scope::new(),
            context: Context::TOP_LEVEL,
            declared_effects: FxHashSet::default(),
            needs: Vec::new(),
            tries: results::Tries::default(),
            conformances: FxHashMap::default(),
            has_syntax_faults: !syntax_errors.is_empty(),
            syntax_errors: syntax_errors.iter().peekable(),
        }
    }

    pub fn finish(mut self) -> (Model<'a>, Findings) {
        self.reach(Span::new(u32::MAX, u32::MAX));
        (self.model, self.findings)
    }

    /// Passes on the syntax errors before `span` that `sfn` reports among its type errors.
    fn reach(&mut self, span: Span) {
        let is_before = |it: &&Diagnostic| it.span.is_none_or(|it| it.start < span.start);
        while let Some(diagnostic) = self.syntax_errors.next_if(is_before) {
            if diagnostic.producer != Producer::Parse {
                self.findings.push(Pass::Types, diagnostic.clone());
            }
        }
    }

    /// Reports a mistake of a kind that `sfn check` always rejects.
    fn reject(&mut self, diagnostic: Diagnostic) {
        self.report(diagnostic, true, Fate::Builds);
    }

    fn warn(&mut self, diagnostic: Diagnostic) {
        self.report(diagnostic, false, Fate::Builds);
    }

    #[cold]
    fn report(&mut self, diagnostic: Diagnostic, sfn_check_sees_it: bool, fate: Fate) {
        let context = self.context;
        let stops_the_build = match fate {
            Fate::Builds => false,
            Fate::YieldsNothing => context.is_lowered && context.value_is_needed,
            Fate::Stops => context.is_lowered,
        };
        let is_error = (sfn_check_sees_it && !context.is_hidden) || stops_the_build;
        self.findings
            .push(Pass::Types, diagnostic.with_severity(severity(is_error)));
    }

    /// Runs `walk` in a changed context, and takes back the change and what `walk` bound.
    fn within<T>(
        &mut self,
        change: impl FnOnce(&mut Context<'a>),
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.context;
        let heights = (self.locals.height(), self.type_parameters.height());
        change(&mut self.context);
        let result = walk(self);
        self.context = outer;
        self.locals.unwind_to(heights.0);
        self.type_parameters.unwind_to(heights.1);
        result
    }

    /// Runs `walk` and takes back what it bound.
    fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.within(|_| {}, walk)
    }
}

fn severity(is_error: bool) -> Severity {
    match is_error {
        true => Severity::Error,
        false => Severity::Warning,
    }
}
