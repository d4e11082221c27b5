//! The types of values that a failed assert may show, as a table that stands alone.

use std::collections::VecDeque;

use sfnd_semantics::{FloatWidth, IntWidth, Model, Nominal, Ty};
use sfnd_syntax::Name;

/// How many structs and enums deep a value is described.
const DEEPEST: u32 = 3;
/// Structs and enums of one module. Each look-up goes through them all.
const MOST_NOMINALS: usize = 256;

/// Numbers index the same table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ValueType {
    Unknown,
    /// With nothing to show, or too deep to be described.
    Opaque,
    Boolean,
    Integer {
        bits: u8,
        is_signed: bool,
    },
    Float {
        bits: u8,
    },
    String,
    Array(u32),
    Optional(u32),
    Struct(Record),
    Enum {
        name: Name,
        variants: Vec<Record>,
    },
}

/// A struct or a variant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub name: Name,
    pub fields: Vec<RecordField>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RecordField {
    pub name: Name,
    pub ty: u32,
    /// It is declared with a type parameter.
    pub is_generic: bool,
}

pub struct TypeTable<'m, 'a> {
    model: &'m Model<'a>,
    types: Vec<ValueType>,
    /// The places of those that are no struct or enum.
    plain: Vec<u32>,
    nominals: Vec<(&'a Nominal<'a>, u32)>,
    /// Those whose fields are yet to be added, with their places and depths. Nearest first.
    pending: VecDeque<(&'a Nominal<'a>, u32, u32)>,
    depth: u32,
}

impl<'m, 'a> TypeTable<'m, 'a> {
    pub fn new(model: &'m Model<'a>) -> Self {
        Self {
            model,
            types: Vec::new(),
            plain: Vec::new(),
            nominals: Vec::new(),
            pending: VecDeque::new(),
            depth: 0,
        }
    }

    pub fn add(&mut self, ty: Ty<'a>) -> u32 {
        let described = match ty {
            Ty::Unknown | Ty::Parameter(_) => ValueType::Unknown,
            Ty::Boolean => ValueType::Boolean,
            Ty::String => ValueType::String,
            Ty::Int(width) => {
                use IntWidth::*;
                ValueType::Integer {
                    bits: width.bits() as u8,
                    is_signed: matches!(width, I8 | I16 | I32 | I64 | Isize),
                }
            }
            Ty::Float(FloatWidth::F64) => ValueType::Float { bits: 64 },
            Ty::Float(FloatWidth::F32) => ValueType::Float { bits: 32 },
            Ty::Array(element) => ValueType::Array(self.add(*element)),
            Ty::Optional(inner) => ValueType::Optional(self.add(*inner)),
            Ty::Nominal(it) if !it.declared.is_interface() => match self.add_nominal(it) {
                Some(place) => return place,
                None => ValueType::Opaque,
            },
            _ => ValueType::Opaque,
        };
        let mut known = self.plain.iter().copied();
        let known = known.find(|it| self.types[*it as usize] == described);
        known.unwrap_or_else(|| {
            self.plain.push(self.types.len() as u32);
            self.types.push(described);
            self.types.len() as u32 - 1
        })
    }

    pub fn finish(mut self) -> Vec<ValueType> {
        while let Some((nominal, place, depth)) = self.pending.pop_front() {
            self.depth = depth + 1;
            let (declared, name) = (nominal.declared, nominal.declared.name());
            self.types[place as usize] = match declared.is_enum() {
                true => ValueType::Enum {
                    name: name.into(),
                    variants: (declared.variant_names().zip(0..))
                        .map(|(name, index)| self.record(nominal, name, Some(index)))
                        .collect(),
                },
                false => ValueType::Struct(self.record(nominal, name, None)),
            };
        }
        self.types
    }

    fn add_nominal(&mut self, nominal: &'a Nominal<'a>) -> Option<u32> {
        if let Some(known) = self.nominals.iter().find(|it| it.0 == nominal) {
            return Some(known.1);
        }
        (self.depth < DEEPEST && self.nominals.len() < MOST_NOMINALS).then(|| {
            let place = self.types.len() as u32;
            self.types.push(ValueType::Opaque);
            self.nominals.push((nominal, place));
            self.pending.push_back((nominal, place, self.depth));
            place
        })
    }

    fn record(&mut self, owner: &'a Nominal<'a>, name: &str, variant: Option<u32>) -> Record {
        let model = self.model;
        let fields = owner.declared.fields(variant).map(|field| {
            let member = model.field(owner.declared, variant, &field.name);
            RecordField {
                name: field.name.clone(),
                ty: self.add(member.map_or(Ty::Unknown, |it| model.member_type(it, owner))),
                is_generic: member.is_some_and(|it| matches!(it.ty, Ty::Parameter(_))),
            }
        });
        Record {
            name: name.into(),
            fields: fields.collect(),
        }
    }
}
