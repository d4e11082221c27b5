//! What tests have shown of variables and their fields: that one is not null, or is of one variant.
//!
//! A fact holds until its place is assigned. Calls and later turns of a loop are taken to change nothing.

use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, Pattern, PatternKind, UnaryOperator};

use super::Inference;
use crate::{LocalId, Nominal, Resolution, Ty};

/// How many facts are looked through for one place, and kept where paths meet.
const MOST_FACTS: usize = 256;
const MOST_STEPS: usize = 4;

/// A variable, and the fields and indices that follow it.
#[derive(Clone, Copy)]
struct Place<'a> {
    root: Root<'a>,
    depth: usize,
    steps: [&'a str; MOST_STEPS],
}

#[derive(Clone, Copy, PartialEq)]
enum Root<'a> {
    Local(LocalId),
    Global(&'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Fact<'a> {
    place: Place<'a>,
    /// None if it is no more than its declared type.
    ty: Option<Ty<'a>>,
    /// It ends what was known of the place and of its parts.
    is_assignment: bool,
}

/// The facts that one way through a statement adds.
pub(super) type Path<'a> = Vec<Fact<'a>>;

#[derive(Default)]
pub(super) struct Facts<'a>(Vec<Fact<'a>>);

impl<'a> Place<'a> {
    fn new(root: Root<'a>) -> Self {
        Place {
            root,
            depth: 0,
            steps: [""; MOST_STEPS],
        }
    }

    fn contains(&self, other: &Place<'a>) -> bool {
        self.root == other.root && other.steps[..other.depth].starts_with(&self.steps[..self.depth])
    }
}

// Not derived: the unused steps are empty, and comparing those is slow where `memcmp` masks its loads.
impl PartialEq for Place<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.depth == other.depth && self.contains(other)
    }
}

fn latest<'a>(facts: &[Fact<'a>], place: &Place<'a>) -> Option<Ty<'a>> {
    let decides =
        |it: &&Fact<'a>| it.place.contains(place) && (it.is_assignment || it.place == *place);
    let fact = facts.iter().rev().take(MOST_FACTS).find(decides)?;
    fact.ty.filter(|_| fact.place == *place)
}

impl<'a> Facts<'a> {
    pub fn mark(&self) -> usize {
        self.0.len()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn take_since(&mut self, mark: usize) -> Path<'a> {
        self.0.split_off(mark.min(self.0.len()))
    }

    /// Takes back what was shown since `mark`. What was assigned stays unknown.
    pub fn forget_since(&mut self, mark: usize) {
        if mark < self.0.len() {
            let path = self.take_since(mark);
            self.keep_assignments(&path);
        }
    }

    /// `path`, after the facts since `mark`.
    pub fn leading_to(&self, mark: usize, path: Path<'a>) -> Path<'a> {
        let start = mark.max(self.0.len().saturating_sub(MOST_FACTS));
        match self.0.get(start..) {
            None | Some([]) => path,
            Some(before) => [before, &path].concat(),
        }
    }

    /// Adds what holds on all the paths, and says whether there is any path.
    pub fn join(&mut self, mut paths: Vec<Path<'a>>) -> bool {
        let Some(last) = paths.pop() else {
            return false;
        };
        if paths.is_empty() {
            self.0.extend(last);
            return true;
        }
        paths
            .iter()
            .chain([&last])
            .for_each(|it| self.keep_assignments(it));
        for fact in last.iter().rev().take(MOST_FACTS / 16) {
            let Some(ty) = latest(&last, &fact.place) else {
                continue;
            };
            if paths.iter().all(|it| latest(it, &fact.place) == Some(ty)) {
                let variant = |ty: Ty<'a>| ty.nominal().and_then(|it| it.variant);
                let variants = paths
                    .iter()
                    .map(|it| latest(it, &fact.place).and_then(variant));
                if variants.into_iter().all(|it| it == variant(ty)) {
                    self.show(fact.place, ty);
                }
            }
        }
        true
    }

    fn show(&mut self, place: Place<'a>, ty: Ty<'a>) {
        self.0.push(Fact {
            place,
            ty: Some(ty),
            is_assignment: false,
        });
    }

    fn keep_assignments(&mut self, path: &[Fact<'a>]) {
        for fact in path.iter().filter(|it| it.is_assignment) {
            self.assign(fact.place, None);
        }
    }

    fn assign(&mut self, place: Place<'a>, ty: Option<Ty<'a>>) {
        let mut recent = self.0.iter().rev().take(MOST_FACTS);
        if ty.is_some() || recent.any(|it| it.ty.is_some() && place.contains(&it.place)) {
            self.0.push(Fact {
                place,
                ty,
                is_assignment: true,
            });
        }
    }
}

impl<'a> Inference<'a> {
    /// The type of a variable, a field or an element, given its declared type.
    #[inline]
    pub(super) fn narrowed(&mut self, expression: &'a Expr<'a>, declared: Ty<'a>) -> Ty<'a> {
        if self.facts.0.is_empty() || !can_narrow(declared) {
            return declared;
        }
        let Some(ty) = self
            .place(expression)
            .and_then(|it| latest(&self.facts.0, &it))
        else {
            return declared;
        };
        self.result.widened.insert(expression.id.index(), declared);
        ty
    }

    pub(super) fn initialised(&mut self, local: LocalId, value: &'a Expr<'a>) {
        if let Some(ty) = self.stored(self.result[local].ty, value) {
            self.facts.show(Place::new(Root::Local(local)), ty);
        }
    }

    pub(super) fn assigned(&mut self, target: &'a Expr<'a>, value: &'a Expr<'a>) {
        let ty = self.stored(self.result.ty(target), value);
        if (ty.is_some() || !self.facts.0.is_empty())
            && let Some(place) = self.place(target)
        {
            self.facts.assign(place, ty);
        }
    }

    /// What storing a value shows of a place with this declared type.
    fn stored(&self, declared: Ty<'a>, value: &Expr<'_>) -> Option<Ty<'a>> {
        let value = self.result.ty(value);
        let is_variant = value.nominal().is_some_and(|it| it.variant.is_some());
        match (declared, value) {
            _ if is_variant && declared.present() == value => Some(value),
            (Ty::Optional(inner), _) if !matches!(value, Ty::Null | Ty::Optional(_)) => {
                Some(*inner)
            }
            _ => None,
        }
    }

    /// Adds what follows from a condition that has been inferred being `truth`.
    pub(super) fn assume(&mut self, condition: &'a Expr<'a>, truth: bool) {
        use BinaryOperator::{And, Equal, NotEqual, Or};
        match condition.kind {
            ExprKind::Unary {
                operator: UnaryOperator::Not,
                operand,
            } => self.assume(operand, !truth),
            ExprKind::Binary {
                operator,
                left,
                right,
                ..
            } => match (operator, truth) {
                (And, true) | (Or, false) => {
                    self.assume(left, truth);
                    self.assume(right, truth);
                }
                (Equal | NotEqual, _) => {
                    let are_equal = truth == (operator == Equal);
                    self.assume_compared(left, right, are_equal);
                    self.assume_compared(right, left, are_equal);
                }
                _ => {}
            },
            ExprKind::Is { operand, target } => {
                let (ty, tested) = (self.result.ty(operand), self.result.annotation(target));
                match ty.present() {
                    Ty::Nominal(_) if truth => self.assume_variant(operand, target.text),
                    _ if tested.is_unknown() => {}
                    Ty::Union(_) | Ty::Any if truth => self.show(operand, tested),
                    Ty::Union(members) => {
                        let rest = members.iter().copied().filter(|it| *it != tested);
                        let null = matches!(ty, Ty::Optional(_)).then_some(Ty::Null);
                        self.show(operand, self.model().union(rest.chain(null)));
                    }
                    present if truth && present == tested => self.show(operand, tested),
                    _ => {}
                }
            }
            _ if truth => self.assume_present(condition),
            _ => {}
        }
    }

    pub(super) fn assume_matched(
        &mut self,
        subject: &'a Expr<'a>,
        pattern: &'a Pattern<'a>,
        variant: Option<u32>,
    ) {
        match (variant, pattern.kind) {
            (Some(_), _) => self.show_variant(subject, variant),
            (None, PatternKind::Value(value)) => self.assume_compared(subject, value, true),
            _ => {}
        }
    }

    fn assume_compared(&mut self, subject: &'a Expr<'a>, other: &Expr<'a>, are_equal: bool) {
        match (subject.kind, other.kind, are_equal) {
            (_, ExprKind::Null, false) => self.assume_present(subject),
            (ExprKind::Member { object, member }, ExprKind::String { text, .. }, true)
                if member.name == "variant" =>
            {
                self.assume_variant(object, text)
            }
            _ => {}
        }
    }

    fn assume_present(&mut self, subject: &'a Expr<'a>) {
        if let Ty::Optional(inner) = self.result.ty(subject) {
            self.show(subject, *inner);
        }
    }

    fn assume_variant(&mut self, subject: &'a Expr<'a>, path: &'a str) {
        let name = path.rsplit('.').next().unwrap_or(path);
        let owner = self.result.ty(subject).present().declared();
        if let Some(variant) = owner.and_then(|it| self.model().variant(it, name)) {
            self.show_variant(subject, variant.variant_index());
        }
    }

    fn show_variant(&mut self, subject: &'a Expr<'a>, variant: Option<u32>) {
        if let Some(&nominal) = self.result.ty(subject).present().nominal() {
            let narrowed = self.model().keep(Nominal { variant, ..nominal });
            self.show(subject, Ty::Nominal(narrowed));
        }
    }

    fn show(&mut self, subject: &'a Expr<'a>, ty: Ty<'a>) {
        if let Some(place) = self.place(subject) {
            self.facts.show(place, ty);
        }
    }

    fn place(&self, mut expression: &'a Expr<'a>) -> Option<Place<'a>> {
        let (mut steps, mut depth) = ([""; MOST_STEPS], 0);
        let root = loop {
            let (object, step) = match (expression.kind, self.result.resolution(expression)) {
                (ExprKind::Name(_), Resolution::Local(id)) => break Root::Local(id),
                (ExprKind::Name(name), _) => break Root::Global(name),
                (ExprKind::Member { object, member }, _) => (object, member.name),
                (ExprKind::Index { object, index }, _) => match index.kind {
                    ExprKind::Name(step) | ExprKind::Int(step) => (object, step),
                    _ => return None,
                },
                _ => return None,
            };
            *steps.get_mut(depth)? = step;
            (expression, depth) = (object, depth + 1);
        };
        steps[..depth].reverse();
        Some(Place { root, depth, steps })
    }
}

fn can_narrow(ty: Ty<'_>) -> bool {
    match ty {
        Ty::Optional(_) | Ty::Union(_) | Ty::Any => true,
        Ty::Nominal(nominal) => nominal.declared.is_enum(),
        _ => false,
    }
}
