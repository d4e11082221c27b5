//! What a rule is given, and where it leaves its findings.

use rustc_hash::FxHashSet;
use sfnd_semantics::Semantics;
use sfnd_syntax::Span;
use sfnd_syntax::ast::{Item, ItemKind};

use super::{Role, Site};
use crate::effects::Need;
use crate::optionals::{Reason, Tests};
use crate::{Finding, Options, Order, Problem};

pub struct Context<'s, 'a> {
    pub semantics: &'s Semantics<'a>,
    pub options: Options<'a>,
    pub site: Site<'a>,
    /// Of the expression in hand and of those around it, outermost first.
    pub(super) roles: Vec<Role<'a>>,
    pub(super) order: Order,
    /// What the routines being walked do and have not declared, outermost first.
    pub(crate) needs: Vec<Need<'a>>,
    /// Where the needs of the innermost routine start.
    pub(crate) first_need: usize,
    /// The top-level names met so far. Hooks have a namespace of their own.
    declared: FxHashSet<(&'a str, bool)>,
    /// By the place of each one's name.
    pub(crate) reported_locals: FxHashSet<(Span, Reason)>,
    pub(crate) null_tests: Tests<'a>,
    findings: Vec<Finding<'a>>,
}

impl<'s, 'a> Context<'s, 'a> {
    pub(crate) fn new(semantics: &'s Semantics<'a>, options: Options<'a>) -> Self {
        let mut declared = FxHashSet::default();
        declared.reserve(semantics.module.items.len());
        Context {
            semantics,
            options,
            site: Site::default(),
            roles: Vec::new(),
            order: Order::default(),
            needs: Vec::new(),
            first_need: 0,
            declared,
            reported_locals: FxHashSet::default(),
            null_tests: Tests::default(),
            findings: Vec::new(),
        }
    }

    /// The roles of the expression in hand and of those around it, innermost first.
    pub fn roles(&self) -> impl Iterator<Item = Role<'a>> {
        self.roles.iter().rev().copied()
    }

    /// The place of the next finding among all.
    pub fn next_order(&mut self) -> Order {
        self.order.sequence += 1;
        self.order
    }

    /// Returns whether the item is the first of its name.
    pub(crate) fn declare(&mut self, item: &Item<'a>) -> bool {
        let is_hook = matches!(item.kind, ItemKind::Test(test) if test.hook.is_some());
        item.name()
            .is_none_or(|it| self.declared.insert((it.name, is_hook)))
    }

    /// For findings that are made after the walk.
    pub(crate) fn at_offset(&mut self, offset: u32) {
        self.order.offset = offset;
    }

    #[cold]
    pub(crate) fn report(&mut self, problem: impl Into<Problem<'a>>) {
        let order = self.next_order();
        self.findings.push(Finding {
            problem: problem.into(),
            site: self.site,
            order,
        });
    }

    pub(crate) fn into_findings(self) -> Vec<Finding<'a>> {
        self.findings
    }
}
