//! From the frontend's operands and types to the wire's.

use sfnd_protocol as wire;
use sfnd_references::{Inspection, Operand, OperandForm, Record, ValueType};

use super::code::range;

pub fn of(inspection: Inspection) -> wire::Inspection {
    let (asserts, methods) = (inspection.asserts, inspection.methods);
    let asserts = asserts.into_iter().map(|it| wire::InspectedAssert {
        condition: it.condition.map(operand),
        is_waived: it.is_waived,
    });
    let method = |(owner, name, span)| wire::DeclaredMethod {
        owner: String::from(owner),
        name: String::from(name),
        range: range(span),
    };
    wire::Inspection {
        asserts: asserts.collect(),
        types: inspection.types.into_iter().map(value_type).collect(),
        methods: methods.into_iter().map(method).collect(),
        lambdas: inspection.lambdas.into_iter().map(range).collect(),
    }
}

fn operand(it: Operand) -> wire::Operand {
    use wire::OperandForm as Form;
    wire::Operand {
        range: range(it.span),
        form: match it.form {
            OperandForm::Literal => Form::Literal,
            OperandForm::Whole => Form::Whole,
            OperandForm::Not => Form::Not,
            OperandForm::Binary(operator) => Form::Binary(operator.to_owned()),
            OperandForm::Call(name) => Form::Call(name.into()),
            OperandForm::Field(place) => Form::Field(place),
            OperandForm::Length => Form::Length,
            OperandForm::Variant => Form::Variant,
            OperandForm::Index => Form::Index,
            OperandForm::Cast => Form::Cast,
        },
        ty: it.ty,
        parts: it.parts.into_iter().map(operand).collect(),
    }
}

fn value_type(it: ValueType) -> wire::ValueType {
    use wire::ValueType as Type;
    match it {
        ValueType::Unknown => Type::Unknown,
        ValueType::Opaque => Type::Opaque,
        ValueType::Boolean => Type::Boolean,
        ValueType::Integer { bits, is_signed } => Type::Integer { bits, is_signed },
        ValueType::Float { bits } => Type::Float { bits },
        ValueType::String => Type::String,
        ValueType::Array(element) => Type::Array(element),
        ValueType::Optional(inner) => Type::Optional(inner),
        ValueType::Struct(it) => Type::Struct(record(it)),
        ValueType::Enum { name, variants } => Type::Enum {
            name: name.into(),
            variants: variants.into_iter().map(record).collect(),
        },
    }
}

fn record(it: Record) -> wire::Record {
    let fields = it.fields.into_iter().map(|it| wire::RecordField {
        name: it.name.into(),
        ty: it.ty,
        is_generic: it.is_generic,
    });
    wire::Record {
        name: it.name.into(),
        fields: fields.collect(),
    }
}
