//! The operands of asserts, and their types.

use sfnd_references::{Inspection, Operand, OperandForm, ValueType};

use crate::RUNTIME;
use crate::project::Project;

fn type_name(inspection: &Inspection, ty: u32) -> String {
    match &inspection.types[ty as usize] {
        ValueType::Array(it) => type_name(inspection, *it) + "[]",
        ValueType::Optional(it) => type_name(inspection, *it) + "?",
        ValueType::Integer { bits, is_signed } => {
            format!("{}{bits}", if *is_signed { 'i' } else { 'u' })
        }
        ValueType::Struct(it) => it.name.to_string(),
        ValueType::Enum { name, .. } => name.to_string(),
        other => format!("{other:?}"),
    }
}

fn describe(inspection: &Inspection, operand: &Operand) -> String {
    let parts = operand.parts.iter().map(|it| describe(inspection, it));
    match &operand.form {
        OperandForm::Literal => "_".to_owned(),
        OperandForm::Whole => type_name(inspection, operand.ty),
        form => format!("{form:?}[{}]", Vec::from_iter(parts).join(", ")).replace('"', ""),
    }
}

#[test]
fn a_condition_is_taken_apart() {
    let project = Project::new(&format!(
        r#"
-- main.sfn --
import {{ Item, Size }} from "./item";
test "t" {{ }}
fn f(item: Item, items: Item[], other: Item?, n: u8) {{
    assert (item.cost(n) == -1);
    assert !(items[0].size == Size.Small) || other != null;
    assert item.size.variant.length > Item.count(); // sfnd: allow D0601
}}
-- item.sfn --
export enum Size {{ Small }}
export struct Item {{
    name: string; size: Size;
    fn cost(self, n: u8) -> int {{ return 1; }}
    fn count() -> int {{ return 1; }}
}}
{RUNTIME}"#
    ));
    let inspection = project.references().inspection;
    let conditions = inspection.asserts.iter().flat_map(|it| &it.condition);
    assert_eq!(
        Vec::from_iter(conditions.map(|it| describe(&inspection, it))),
        [
            "Binary(==)[Call(cost)[Item, u8], _]",
            "Binary(||)[Not[Binary(==)[Field(1)[Index[Item[], _]], _]], Binary(!=)[Item?, _]]",
            "Binary(>)[Length[Variant[Field(1)[Item]]], Call(count)[]]",
        ]
    );
    let waived = inspection.asserts.iter().map(|it| it.is_waived);
    assert_eq!(Vec::from_iter(waived), [false, false, true]);
}

#[test]
fn a_type_that_grows_for_ever_is_cut_off() {
    let project = Project::new(&format!(
        "-- main.sfn --\nstruct Nest<T> {{ inner: Nest<T[]>?; }}\n\
         fn f(nest: Nest<int>?) {{ assert nest == null; }}\n{RUNTIME}"
    ));
    let types = project.references().inspection.types;
    let structs = types.iter().filter(|it| matches!(it, ValueType::Struct(_)));
    assert_eq!(structs.count(), 3);
}
