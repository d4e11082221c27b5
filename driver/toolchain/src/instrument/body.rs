//! One function of the IR, read backwards from a value to the instruction that made it.

use rustc_hash::FxHashMap;

use super::syntax::split;

pub struct Body<'a> {
    lines: Vec<&'a str>,
    /// Of the first, in the module.
    first_line: usize,
    /// The line that makes each value.
    definitions: FxHashMap<&'a str, usize>,
    /// By label, with its `%`: the conditional branch that leads there if it is false. `None` if
    /// several branches lead there, or another kind.
    else_branches: FxHashMap<&'a str, Option<usize>>,
    /// By label, without its `%`: the last line of the block.
    terminators: FxHashMap<&'a str, usize>,
}

/// An operand as some instruction takes it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Value<'a> {
    pub ty: &'a str,
    /// Or a constant.
    pub name: &'a str,
}

pub struct Instruction<'a> {
    pub opcode: &'a str,
    /// What follows that.
    pub rest: &'a str,
    line: usize,
}

/// Where the two ways through `&&` or `||` meet.
#[derive(Debug, Clone, Copy)]
pub struct Merge<'a> {
    pub line: usize,
    pub skipped_from: &'a str,
    pub evaluated_from: &'a str,
}

impl<'a> Value<'a> {
    pub const TRUE: Value<'static> = Value {
        ty: "i1",
        name: "true",
    };

    /// Of `TYPE NAME`. Constant expressions are not read.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (ty, name) = text.trim().rsplit_once(' ')?;
        let is_plain = !name.contains([')', '}', ']', '"']) && !ty.is_empty();
        is_plain.then_some(Self { ty, name })
    }
}

impl<'a> Body<'a> {
    /// The function that holds a line.
    pub fn around(module: &[&'a str], at: usize) -> Self {
        let is_header = |it: &&str| it.starts_with("define ");
        let first_line = module[..at].iter().rposition(is_header).unwrap_or(0);
        let length = module[at..]
            .iter()
            .position(|it| *it == "}" || is_header(it));
        let lines = &module[first_line..length.map_or(module.len(), |it| at + it.max(1))];
        let mut body = Self {
            lines: lines.iter().map(|it| it.trim()).collect(),
            first_line,
            definitions: FxHashMap::default(),
            else_branches: FxHashMap::default(),
            terminators: FxHashMap::default(),
        };
        let mut block = "";
        for (at, &line) in body.lines.iter().enumerate() {
            if line.starts_with('%') {
                let name = line.split(' ').next().unwrap_or_default();
                body.definitions.insert(name, at);
            } else if let Some(label) = line.strip_suffix(':') {
                block = label;
            } else if let Some(operands) = line.strip_prefix("br ") {
                body.terminators.entry(block).or_insert(at);
                for (place, operand) in operands.split(", ").enumerate() {
                    if let Some(label) = operand.strip_prefix("label ") {
                        let entry = body.else_branches.entry(label.trim_start_matches('%'));
                        entry
                            .and_modify(|it| *it = None)
                            .or_insert((place == 2).then_some(at));
                    }
                }
            }
        }
        body
    }

    pub fn last_line(&self) -> usize {
        self.first_line + self.lines.len() - 1
    }

    pub fn line_number(&self, line: usize) -> usize {
        self.first_line + line
    }

    /// The value that is false whenever a line of the module runs, if its block has one way in.
    pub fn failed_condition(&self, at: usize) -> Option<Value<'a>> {
        let mut before = self.lines[..at - self.first_line].iter().rev();
        let label = before.find_map(|it| it.strip_suffix(':'))?;
        self.condition((*self.else_branches.get(label)?)?)
    }

    /// `None` for a parameter or a constant.
    pub fn definition(&self, value: Value) -> Option<Instruction<'a>> {
        let line = *self.definitions.get(value.name)?;
        let (opcode, rest) = self.lines[line].split_once(" = ")?.1.split_once(' ')?;
        Some(Instruction { opcode, rest, line })
    }

    /// The operands of the instruction that made a value, if it has this opcode.
    pub fn operands(&self, value: Value, opcode: &str) -> Option<Vec<&'a str>> {
        let instruction = self.definition(value).filter(|it| it.opcode == opcode)?;
        Some(split(instruction.rest))
    }

    /// The two sides of a `&&` or, if its result is `true` when it is cut short, a `||`.
    pub fn short_circuit(&self, value: Value, early: &str) -> Option<([Value<'a>; 2], Merge<'a>)> {
        let phi = self.definition(value).filter(|it| it.opcode == "phi")?;
        let incoming = |it: &'a str| it.strip_prefix('[')?.strip_suffix(']')?.split_once(',');
        let [skipped, evaluated] = split(phi.rest.strip_prefix("i1 ")?)[..] else {
            return None;
        };
        let (skipped, evaluated) = (incoming(skipped)?, incoming(evaluated)?);
        let merge = Merge {
            line: phi.line,
            skipped_from: skipped.1.trim(),
            evaluated_from: evaluated.1.trim(),
        };
        let branch = self
            .terminators
            .get(merge.skipped_from.strip_prefix('%')?)?;
        let right = Value {
            ty: "i1",
            name: evaluated.0.trim(),
        };
        (skipped.0.trim() == early).then_some(([self.condition(*branch)?, right], merge))
    }

    fn condition(&self, branch: usize) -> Option<Value<'a>> {
        let operand = self.lines[branch].strip_prefix("br ")?.split(',').next()?;
        Value::parse(operand).filter(|it| it.ty == "i1")
    }
}

impl<'a> Instruction<'a> {
    /// What it changes the type of, if that is all that it does.
    pub fn converted(&self) -> Option<Value<'a>> {
        const CONVERSIONS: [&str; 10] = [
            "bitcast", "sext", "zext", "trunc", "sitofp", "uitofp", "fptosi", "fptoui", "fpext",
            "fptrunc",
        ];
        let source = self.rest.rsplit_once(" to ")?.0;
        Value::parse(source).filter(|_| CONVERSIONS.contains(&self.opcode))
    }

    /// Those of arithmetic, or of a comparison.
    pub fn sides(&self) -> Option<[Value<'a>; 2]> {
        let mut rest = self.rest;
        if matches!(self.opcode, "icmp" | "fcmp") {
            rest = rest.split_once(' ')?.1;
        }
        for flag in ["nuw ", "nsw ", "exact "] {
            rest = rest.trim_start_matches(flag);
        }
        let [left, name] = split(rest)[..] else {
            return None;
        };
        let left = Value::parse(left).filter(|_| !name.contains(' '))?;
        Some([left, Value { name, ..left }])
    }

    /// The symbol and the arguments of a direct call.
    pub fn call(&self) -> Option<(&'a str, Vec<Value<'a>>)> {
        let call = self
            .rest
            .split_once('@')
            .filter(|_| self.opcode == "call")?;
        let (symbol, list) = call.1.split_once('(').filter(|_| !call.0.contains("%t"))?;
        let arguments = split(list.rsplit_once(')')?.0).into_iter();
        Some((symbol, arguments.map(Value::parse).collect::<Option<_>>()?))
    }
}
