//! Finds the value of each operand of a condition among the instructions that computed it.
//!
//! It walks the source's tree and the IR's together. Where they do not have the same shape it stops,
//! so a value may go unshown but is not shown under another's name. Whatever an instruction uses
//! is at hand wherever its result is, except through a `phi`.

use sfnd_protocol::{Operand, OperandForm, ValueType};

use super::body::{Body, Merge, Value};
use super::syntax::{float_bits, integer_bits, is_pointer, is_text};

pub struct Found<'a> {
    pub operand: &'a Operand,
    pub held: Held<'a>,
    /// The operators on whose right side it lies, outermost first.
    pub within: Vec<Merge<'a>>,
    /// The same for two strings that should be equal.
    pub comparison: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Held<'a> {
    Value(Value<'a>),
    /// A string's address and its length.
    Text(Value<'a>, Value<'a>),
}

struct Walk<'w, 'a> {
    body: &'w Body<'a>,
    types: &'a [ValueType],
    within: Vec<Merge<'a>>,
    found: Vec<Found<'a>>,
    /// Numbers them.
    comparisons: u32,
}

/// Each before its parts.
pub fn find<'a>(
    body: &Body<'a>,
    types: &'a [ValueType],
    condition: &'a Operand,
    value: Value<'a>,
) -> Vec<Found<'a>> {
    let mut walk = Walk {
        body,
        types,
        within: Vec::new(),
        found: Vec::new(),
        comparisons: 0,
    };
    walk.descend(condition, Held::Value(value));
    walk.found
}

impl Found<'_> {
    pub fn is_literal(&self) -> bool {
        self.operand.form == OperandForm::Literal
    }
}

impl<'a> Walk<'_, 'a> {
    fn visit(&mut self, operand: &'a Operand, held: Held<'a>, comparison: Option<u32>) {
        let is_worth_showing = match &operand.form {
            OperandForm::Literal => comparison.is_some(),
            OperandForm::Not | OperandForm::Binary(_) => *self.ty(operand) != ValueType::Boolean,
            _ => true,
        };
        if let Some(held) = self.as_written(operand, held).filter(|_| is_worth_showing) {
            self.found.push(Found {
                operand,
                held,
                within: self.within.clone(),
                comparison,
            });
        }
        self.descend(operand, held);
    }

    fn descend(&mut self, operand: &'a Operand, held: Held<'a>) {
        let value = self.origin(held);
        if let (OperandForm::Binary(operator), [left, right]) = (&operand.form, &operand.parts[..])
            && let "&&" | "||" = operator.as_str()
        {
            let early = if operator == "&&" { "false" } else { "true" };
            if let Some((sides, merge)) = self.body.short_circuit(value, early) {
                self.visit(left, Held::Value(sides[0]), None);
                self.within.push(merge);
                self.visit(right, Held::Value(sides[1]), None);
                self.within.pop();
            }
            return;
        }
        let parts = match operand.form {
            OperandForm::Cast => Some(vec![held]),
            _ => self.parts(operand, value),
        };
        self.comparisons += 1;
        let comparison = self.compares_strings(operand).then_some(self.comparisons);
        for (part, held) in operand.parts.iter().zip(parts.unwrap_or_default()) {
            self.visit(part, held, comparison);
        }
    }

    fn parts(&self, operand: &Operand, value: Value<'a>) -> Option<Vec<Held<'a>>> {
        let values = match &operand.form {
            OperandForm::Not => vec![self.negated(value)?],
            OperandForm::Binary(operator) => return self.sides(operand, operator, value),
            OperandForm::Call(name) => match self.arguments(name, operand.parts.len(), value) {
                Some(arguments) => arguments,
                // A built-in that is compiled as `==` is.
                None if self.compares_strings(operand) => return self.strings(value, "sfn_str_eq"),
                None => return None,
            },
            OperandForm::Field(place) => vec![self.owner(value, *place)?],
            OperandForm::Length => vec![self.measured(value)?],
            OperandForm::Variant => {
                let test = Value::parse(self.body.operands(value, "select")?.first()?)?;
                vec![self.owner(self.body.definition(test)?.sides()?[0], 0)?]
            }
            OperandForm::Index => self.indexed(value)?,
            _ => return None,
        };
        Some(values.into_iter().map(Held::Value).collect())
    }

    fn sides(&self, operand: &Operand, operator: &str, value: Value<'a>) -> Option<Vec<Held<'a>>> {
        let value = self
            .negated(value)
            .filter(|_| operator == "!=")
            .unwrap_or(value);
        let instruction = self.body.definition(value)?;
        let opcodes: &[&str] = match operator {
            "+" => &["add", "fadd"],
            "-" => &["sub", "fsub"],
            "*" => &["mul", "fmul"],
            "/" => &["sdiv", "udiv", "fdiv"],
            "%" => &["srem", "urem", "frem"],
            "&" => &["and"],
            "|" => &["or"],
            "^" => &["xor"],
            "<<" => &["shl"],
            ">>" => &["ashr", "lshr"],
            _ => &["icmp", "fcmp"],
        };
        let is_comparison = opcodes[0] == "icmp";
        if !opcodes.contains(&instruction.opcode) {
            let prefix = match operator {
                "+" => "sfn_str_concat",
                "==" | "!=" => "sfn_str_eq",
                _ => return None,
            };
            return self.strings(value, prefix);
        }
        let sides = instruction.sides()?;
        let types = operand.parts.iter().map(|it| self.present(it));
        if is_comparison && types.clone().all(|it| *it == ValueType::String) {
            return self.strings(sides[0], "sfn_str_cmp");
        }
        // Enums are compared by their tags.
        let side = |(value, ty): (Value<'a>, &ValueType)| match ty {
            ValueType::Enum { .. } if value.ty == "i32" => self.owner(value, 0).unwrap_or(value),
            _ => value,
        };
        let sides = sides.into_iter().zip(types).map(side);
        Some(sides.map(Held::Value).collect())
    }

    /// The two that a function of the runtime takes.
    fn strings(&self, value: Value<'a>, prefix: &str) -> Option<Vec<Held<'a>>> {
        let (symbol, arguments) = self.body.definition(value)?.call()?;
        match arguments[..] {
            _ if !symbol.starts_with(prefix) => None,
            [a, a_length, b, b_length] if a_length.ty == "i64" => {
                Some(vec![Held::Text(a, a_length), Held::Text(b, b_length)])
            }
            [a, b, ..] => Some(vec![Held::Value(a), Held::Value(b)]),
            _ => None,
        }
    }

    fn arguments(&self, name: &str, written: usize, value: Value<'a>) -> Option<Vec<Value<'a>>> {
        let (symbol, arguments) = self.body.definition(value)?.call()?;
        // The runtime may take a string as two arguments. Only a module's function has defaults.
        let fits = match symbol.contains("__") {
            true => arguments.len() >= written,
            false => {
                let letters = |it: &str| it.replace('_', "").to_ascii_lowercase();
                arguments.len() == written && letters(symbol).ends_with(&letters(name))
            }
        };
        fits.then_some(arguments)
    }

    /// The struct that has a value as its field.
    fn owner(&self, value: Value<'a>, field: u32) -> Option<Value<'a>> {
        if let Some([owner, place]) = self.body.operands(value, "extractvalue").as_deref() {
            return Value::parse(owner).filter(|_| place.parse() == Ok(field));
        }
        match self.body.operands(self.address(value), "getelementptr")?[..] {
            [_, owner, "i32 0", place] if Value::parse(place)?.name.parse() == Ok(field) => {
                Value::parse(owner)
            }
            _ => None,
        }
    }

    /// The string or the array that has a value as its length.
    fn measured(&self, value: Value<'a>) -> Option<Value<'a>> {
        match self.body.definition(value)?.call() {
            Some(("sfn_str_len", arguments)) => arguments.first().copied(),
            _ => Some(self.address(self.owner(value, 1)?)),
        }
    }

    /// The array or the string, and the index.
    fn indexed(&self, value: Value<'a>) -> Option<Vec<Value<'a>>> {
        if let Some((symbol, arguments)) = self.body.definition(value)?.call() {
            return (symbol.starts_with("sfn_str_") && arguments.len() == 2).then_some(arguments);
        }
        let [_, data, index] = self.body.operands(self.address(value), "getelementptr")?[..] else {
            return None;
        };
        let array = self.address(self.owner(Value::parse(data)?, 0)?);
        Some(vec![array, Value::parse(index)?])
    }

    fn negated(&self, value: Value<'a>) -> Option<Value<'a>> {
        let instruction = self.body.definition(value)?;
        let [operand, mask] = instruction.sides()?;
        (instruction.opcode == "xor" && mask.ty == "i1" && matches!(mask.name, "1" | "true"))
            .then_some(operand)
    }

    /// Where a value was loaded from, or else the value.
    fn address(&self, value: Value<'a>) -> Value<'a> {
        let loaded = self.body.operands(value, "load");
        (loaded.and_then(|it| Value::parse(it.get(1)?))).unwrap_or(value)
    }

    /// A value, and then each of which it is only another form.
    fn forms(&self, value: Value<'a>) -> impl Iterator<Item = Value<'a>> {
        const MOST: usize = 12;
        let earlier = |value: &Value<'a>| {
            let instruction = self.body.definition(*value)?;
            let operands = self.body.operands(*value, instruction.opcode)?;
            let operand = |place: usize| Value::parse(operands.get(place)?);
            match (instruction.opcode, operands.last().copied()?) {
                ("extractvalue", "0") => operand(0).filter(|it| is_text(it.ty)),
                ("insertvalue", "1") if is_text(value.ty) => operand(0),
                ("insertvalue", "0") if is_text(value.ty) => operand(1),
                // A struct that was behind a pointer.
                ("load", _) if value.ty.starts_with('%') && !is_pointer(value.ty) => operand(1),
                _ => instruction.converted(),
            }
        };
        std::iter::successors(Some(value), earlier).take(MOST)
    }

    /// The form in which a value was made.
    fn origin(&self, held: Held<'a>) -> Value<'a> {
        let (Held::Value(value) | Held::Text(value, _)) = held;
        self.forms(value).last().unwrap_or(value)
    }

    /// The form of a value that has the operand's type.
    fn as_written(&self, operand: &Operand, held: Held<'a>) -> Option<Held<'a>> {
        let Held::Value(value) = held else {
            return Some(held);
        };
        let ty = self.present(operand);
        let is_optional = ty != self.ty(operand);
        let mut forms = self.forms(value).filter(|it| match *ty {
            _ if is_optional && is_pointer(it.ty) => true,
            ValueType::Boolean => it.ty == "i1",
            ValueType::Integer { bits, .. } => integer_bits(it.ty) == Some(bits),
            ValueType::Float { bits } => float_bits(it.ty) == Some(bits),
            _ => true,
        });
        let is_number = matches!(ty, ValueType::Integer { .. } | ValueType::Float { .. });
        let form = match is_number && !is_optional && operand.form != OperandForm::Cast {
            true => forms.last(),
            false => forms.next(),
        };
        form.map(Held::Value)
    }

    /// By `==`, or by a matcher or a helper such as `expect_eq_str`.
    fn compares_strings(&self, operand: &Operand) -> bool {
        let is_equality = match &operand.form {
            OperandForm::Binary(operator) => operator == "==",
            OperandForm::Call(name) => name
                .split('_')
                .any(|it| matches!(it, "eq" | "equal" | "equals")),
            _ => false,
        };
        let is_string = |it| *self.present(it) == ValueType::String;
        is_equality && operand.parts.len() == 2 && operand.parts.iter().all(is_string)
    }

    fn ty(&self, operand: &Operand) -> &'a ValueType {
        (self.types.get(operand.ty as usize)).unwrap_or(&ValueType::Unknown)
    }

    /// `T` of `T?`.
    fn present(&self, operand: &Operand) -> &'a ValueType {
        match self.ty(operand) {
            ValueType::Optional(inner) => {
                (self.types.get(*inner as usize)).unwrap_or(&ValueType::Unknown)
            }
            ty => ty,
        }
    }
}
