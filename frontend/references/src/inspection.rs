//! The operands of each assert with their types, and the places of methods and lambdas.

use rustc_hash::FxHashMap;
use sfnd_semantics::{LocalKind, Resolution, Semantics, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, ItemKind, UnaryOperator};
use sfnd_syntax::{Name, Parsed, Span};

use crate::traces::allowed;
use crate::value_types::{Record, TypeTable, ValueType};
use crate::{Assert, DROPPED_ASSERT_CODE};

/// Of one assert. The rest are shown whole, or not at all.
const MOST_OPERANDS: usize = 48;

#[derive(Debug, Clone, Default)]
pub struct Inspection {
    /// One for each of [`References::asserts`](crate::References::asserts).
    pub asserts: Vec<InspectedAssert>,
    pub types: Vec<ValueType>,
    /// The struct, the method, and where the method's name is. A function within another has no struct.
    pub methods: Vec<(Name, Name, Span)>,
    /// In source order. Empty if one lies in another.
    pub lambdas: Vec<Span>,
}

#[derive(Debug, Clone)]
pub struct InspectedAssert {
    pub condition: Option<Operand>,
    /// The compiler is allowed to leave it out.
    pub is_waived: bool,
}

#[derive(Debug, Clone)]
pub struct Operand {
    pub span: Span,
    pub form: OperandForm,
    /// An index into [`Inspection::types`].
    pub ty: u32,
    /// In the order in which they are written. A method's receiver is the first.
    pub parts: Vec<Operand>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OperandForm {
    /// Its text says what it is.
    Literal,
    /// A name, or anything whose parts are not given.
    Whole,
    Not,
    Binary(&'static str),
    Call(Name),
    /// Of a struct, by its place.
    Field(u32),
    Length,
    Variant,
    Index,
    Cast,
}

struct Inspector<'s, 'a> {
    semantics: &'s Semantics<'a>,
    types: TypeTable<'s, 'a>,
    operands_left: usize,
}

pub fn of<'a>(
    semantics: &Semantics<'a>,
    parsed: &Parsed<'a>,
    text: &'a str,
    asserts: &[Assert],
) -> Inspection {
    // A condition is the first expression after its keyword.
    let (mut conditions, mut lambdas) = (FxHashMap::<usize, &Expr>::default(), Vec::new());
    semantics.for_each_expression(|expression| {
        let span = expression.span;
        if let ExprKind::Lambda(_) = expression.kind {
            lambdas.push(span);
        }
        let before = asserts.partition_point(|it| it.span.start < span.start);
        if let Some(place) = before.checked_sub(1)
            && span.end <= asserts[place].span.end
        {
            conditions.entry(place).or_insert(expression);
        }
    });
    if lambdas.windows(2).any(|it| it[1].start < it[0].end) {
        lambdas.clear();
    }

    let mut inspector = Inspector {
        semantics,
        types: TypeTable::new(&semantics.model),
        operands_left: 0,
    };
    let waivers = allowed(text, parsed, DROPPED_ASSERT_CODE);
    let asserts = asserts.iter().enumerate().map(|(place, assert)| {
        inspector.operands_left = MOST_OPERANDS;
        let holds = |it: &Span| it.start < assert.span.end && assert.span.start < it.end;
        InspectedAssert {
            condition: conditions.get(&place).map(|it| inspector.operand(it)),
            is_waived: waivers.iter().any(holds),
        }
    });
    Inspection {
        asserts: asserts.collect(),
        types: inspector.types.finish(),
        methods: methods(semantics),
        lambdas,
    }
}

impl Inspection {
    /// Roughly, in bytes.
    pub(crate) fn heap_size(&self) -> usize {
        fn of_parts(operand: &Operand) -> usize {
            size_of_val(&operand.parts[..]) + operand.parts.iter().map(of_parts).sum::<usize>()
        }
        let of_record = |it: &Record| size_of_val(it) + size_of_val(&it.fields[..]);
        let of_type = |ty: &ValueType| match ty {
            ValueType::Struct(record) => of_record(record),
            ValueType::Enum { variants, .. } => variants.iter().map(of_record).sum(),
            _ => 0,
        };
        let conditions = self.asserts.iter().flat_map(|it| &it.condition);
        size_of_val(&self.asserts[..])
            + size_of_val(&self.types[..])
            + size_of_val(&self.methods[..])
            + size_of_val(&self.lambdas[..])
            + conditions.map(of_parts).sum::<usize>()
            + self.types.iter().map(of_type).sum::<usize>()
    }
}

fn methods(semantics: &Semantics) -> Vec<(Name, Name, Span)> {
    let mut methods = Vec::new();
    for item in semantics.module.items {
        if let ItemKind::Struct(owner) = item.kind {
            let names = owner.methods.iter().map(|it| it.name);
            methods.extend(names.map(|it| (owner.name.name.into(), it.name.into(), it.span)));
        }
    }
    for (_, local) in semantics.locals() {
        if let LocalKind::Function(..) = local.kind {
            methods.push((Name::default(), local.name.name.into(), local.name.span));
        }
    }
    methods
}

impl<'a> Inspector<'_, 'a> {
    fn operand(&mut self, expression: &'a Expr<'a>) -> Operand {
        let (mut form, mut parts) = self.split(expression);
        match self.operands_left.checked_sub(parts.len()) {
            Some(left) => self.operands_left = left,
            None => (form, parts) = (OperandForm::Whole, Vec::new()),
        }
        let ty = match expression.kind {
            ExprKind::Null => Ty::Unknown,
            _ => self.semantics.widened_ty(expression),
        };
        Operand {
            span: expression.span,
            form,
            ty: self.types.add(ty),
            parts: parts.into_iter().map(|it| self.operand(it)).collect(),
        }
    }

    fn split(&self, expression: &'a Expr<'a>) -> (OperandForm, Vec<&'a Expr<'a>>) {
        use OperandForm::*;
        match expression.kind {
            _ if self.is_literal(expression) => (Literal, Vec::new()),
            ExprKind::Unary {
                operator: UnaryOperator::Not,
                operand,
            } => (Not, vec![operand]),
            ExprKind::Binary {
                operator,
                left,
                right,
                ..
            } => (Binary(operator.symbol()), vec![left, right]),
            ExprKind::Call {
                callee, arguments, ..
            } => match callee.kind {
                ExprKind::Name(name) => (Call(name.into()), arguments.to_vec()),
                ExprKind::Member { object, member } => {
                    let receiver = (!self.is_static(object)).then_some(object);
                    let parts = receiver.into_iter().chain(arguments.iter().copied());
                    (Call(member.name.into()), parts.collect())
                }
                _ => (Whole, Vec::new()),
            },
            ExprKind::Member { object, member } => match self.member(object, member.name) {
                Some(form) => (form, vec![object]),
                None => (Whole, Vec::new()),
            },
            ExprKind::Index { object, index } => (Index, vec![object, index]),
            ExprKind::Cast { operand, .. } => (Cast, vec![operand]),
            _ => (Whole, Vec::new()),
        }
    }

    fn member(&self, object: &'a Expr<'a>, name: &str) -> Option<OperandForm> {
        let owner = self.semantics.ty(object).target();
        match (owner, name) {
            (Ty::String | Ty::Array(_), "length") => Some(OperandForm::Length),
            (Ty::Nominal(it), "variant") if it.declared.is_enum() => Some(OperandForm::Variant),
            (Ty::Nominal(it), _) if it.declared.is_struct() => {
                let place = it.declared.fields(None).position(|it| it.name == name)?;
                Some(OperandForm::Field(place as u32))
            }
            _ => None,
        }
    }

    fn is_literal(&self, expression: &'a Expr<'a>) -> bool {
        match expression.kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Boolean(_) | ExprKind::Null => true,
            ExprKind::Lambda(_) => true,
            ExprKind::String { interpolations, .. } => interpolations.is_empty(),
            ExprKind::Array(items) => items.iter().all(|it| self.is_literal(it)),
            ExprKind::Struct(it) => it.fields.iter().all(|it| self.is_literal(it.value)),
            ExprKind::Unary { operand, .. } => self.is_literal(operand),
            ExprKind::Member { object, .. } => self.is_static(object),
            _ => false,
        }
    }

    /// A type or a namespace, which is no value.
    fn is_static(&self, expression: &'a Expr<'a>) -> bool {
        matches!(self.semantics.ty(expression), Ty::Static(_))
            || matches!(self.semantics.resolution(expression), Resolution::Missing)
    }
}
