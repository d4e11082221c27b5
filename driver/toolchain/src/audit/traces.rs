//! Holds each function's IR to the calls and branches that its source can reach.
//!
//! These leave no position in the IR, so they are counted: a function with fewer calls of some symbol,
//! or fewer branches of some kind, than its source has lost one. Their order then says which. Where a
//! function or the form of its IR is not recognised, nothing is said.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use sfnd_cache::Hasher;
use sfnd_protocol::{
    BuildPlan, ByteRange, DefinitionId, DefinitionKind, Operation, OperationKind, Receiver, Trace,
};

use crate::context::own_name;
use crate::harness::symbol_name;
use crate::ir::{self, Corrections, Function};

pub const DROPPED_CODE: &str = "D0604";

/// Lets calls and branches be dropped. What is built so is kept apart from what was audited.
pub fn forgo_traces(plan: &mut BuildPlan) {
    plan.code.iter_mut().for_each(|it| it.traces.clear());
    for target in &mut plan.plan.targets {
        target.digest = Hasher::new(DROPPED_CODE).add(target.digest).finish().0;
    }
}

/// What an operation leaves in the IR.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Mark<'a> {
    /// Of a symbol with this [`stem`].
    Call(Cow<'a, str>),
    Condition,
    Loop,
    Arm,
}

/// What the source asks of one function, or of all lambdas together.
#[derive(Debug, Hash)]
pub struct Expected<'a> {
    /// The stem of its symbol.
    holder: Option<String>,
    marks: Vec<(Mark<'a>, Operation)>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Missing {
    /// Its place among those that were expected.
    pub trace: usize,
    pub operation: Operation,
    /// An earlier one that leaves the same mark, and may be missing in its place.
    pub alternative: Option<ByteRange>,
}

/// One for each of the module's traces, with the operations that `is_lowered`.
pub fn expected(
    plan: &BuildPlan,
    module: u32,
    is_lowered: impl Fn(ByteRange) -> bool,
) -> Vec<Expected<'_>> {
    let code = &plan.code[module as usize];
    let mark = |operation: &Operation| {
        Some(match operation.kind {
            OperationKind::Call(name) => {
                let name = &plan.definition(code.names[name as usize].meaning?).name;
                Mark::Call(Some(stem(name)).filter(|it| *it != "main")?.into())
            }
            OperationKind::MethodCall(call) => {
                let call = &code.method_calls[call as usize];
                let Receiver::Struct(owner) = call.receiver else {
                    return None;
                };
                let symbol = format!("{}{}", own_name(plan, owner), call.name);
                Mark::Call(stem(&symbol).to_owned().into())
            }
            OperationKind::Condition => Mark::Condition,
            OperationKind::Loop => Mark::Loop,
            OperationKind::Arm => Mark::Arm,
        })
    };
    let expected = |trace: &Trace| Expected {
        holder: holder(plan, module, trace),
        marks: (trace.operations.iter())
            .filter(|it| is_lowered(it.range))
            .filter_map(|it| Some((mark(it)?, *it)))
            .collect(),
    };
    code.traces.iter().map(expected).collect()
}

fn holder(plan: &BuildPlan, module: u32, trace: &Trace) -> Option<String> {
    let id = DefinitionId {
        module,
        index: trace.definition?,
    };
    let definition = plan.definition(id);
    let symbol = match (definition.kind, &trace.method) {
        (DefinitionKind::Test, _) => format!("test{}", symbol_name(&definition.name)),
        (_, Some(method)) => format!("{}{method}", own_name(plan, id)),
        _ if definition.name == "main" => "sailfin_user_main".to_owned(),
        _ => definition.name.clone(),
    };
    Some(stem(&symbol).to_owned())
}

/// A symbol without its module, its type arguments and the role of a part of an `async` function.
fn stem(symbol: &str) -> &str {
    let end = symbol.find("__").unwrap_or(symbol.len());
    let name = symbol[..end].split('$').next().unwrap_or_default();
    name.trim_end_matches('_')
}

/// The first operation that each function lacks. Any others may be inside it.
pub fn audit(expected: &[Expected], ir: &str, corrections: &Corrections) -> Vec<Missing> {
    let mut holders = FxHashMap::<_, usize>::default();
    for it in expected {
        *holders.entry(it.holder.as_deref()).or_default() += 1;
    }
    let mut found = FxHashMap::<_, Vec<Mark>>::default();
    for function in ir::functions(ir).filter(|it| it.mentions(FIRST_BLOCK)) {
        let holder = Some(stem(function.symbol));
        let holder = holder.filter(|_| holders.contains_key(&holder));
        if holder.is_some() || !function.symbol.contains('$') {
            (found.entry(holder).or_default()).extend(marks(&function, corrections));
        }
    }
    let missing = expected.iter().enumerate().filter_map(|(trace, it)| {
        let holder = it.holder.as_deref();
        let found = found.get(&holder).filter(|_| holders[&holder] == 1)?;
        let (place, alternative) = first_missing(&it.marks, found)?;
        Some(Missing {
            trace,
            operation: it.marks[place].1,
            alternative: alternative.map(|place| it.marks[place].1.range),
        })
    });
    missing.collect()
}

/// Whether any function of some IR has the form in which its calls and branches can be counted.
pub fn is_recognised(ir: &str) -> bool {
    ir.contains(FIRST_BLOCK)
}

/// Opens each function that `sfn` lowers from source. Its other labels are known only if this is.
const FIRST_BLOCK: &str = "\nblock.entry:";

fn marks<'a>(function: &Function<'a>, corrections: &'a Corrections) -> Vec<Mark<'a>> {
    let mut instructions = function.live_instructions();
    instructions.sort_unstable_by_key(|it| it.as_ptr());
    let mark = |instruction: &'a str| {
        if let Some(callee) = ir::callee(instruction) {
            let meant = corrections.get(callee).map_or(callee, String::as_str);
            return Some(Mark::Call(stem(meant).into()));
        }
        let is_conditional = instruction.starts_with("br i1 ");
        let mut targets = ir::targets(instruction);
        targets.find_map(
            |it| match it.trim_end_matches(|it: char| it.is_ascii_digit()) {
                // A loop that opens with `if .. { break; }` becomes a `while`.
                "then" | "afterloop" if is_conditional => Some(Mark::Condition),
                "forbody" => Some(Mark::Loop),
                "matchbody" => Some(Mark::Arm),
                _ => None,
            },
        )
    };
    instructions.into_iter().filter_map(mark).collect()
}

/// Places in `expected`.
fn first_missing(expected: &[(Mark, Operation)], found: &[Mark]) -> Option<(usize, Option<usize>)> {
    let mut lacking = FxHashMap::<&Mark, i64>::default();
    for (mark, _) in expected {
        *lacking.entry(mark).or_default() += 1;
    }
    for mark in found {
        lacking.entry(mark).and_modify(|it| *it -= 1);
    }
    // A mark of which the IR has more than we know of would put the two out of step.
    let is_compared = |mark: &Mark| lacking.get(mark).is_some_and(|it| *it >= 0);
    let found = Vec::from_iter(found.iter().filter(|it| is_compared(it)));
    let places = Vec::from_iter((0..expected.len()).filter(|it| is_compared(&expected[*it].0)));
    let is_same = |(place, mark): &(&usize, &&Mark)| expected[**place].0 == ***mark;
    let before = places.iter().zip(&found).take_while(is_same).count();
    let backwards = places.iter().rev().zip(found.iter().rev());
    let after = backwards.take_while(is_same).count();

    // The gap opens no later than the first difference, and no earlier than the last allows.
    let is_lacking = |it: &usize| lacking[&expected[places[*it]].0] > 0;
    let mut candidates = (before..places.len()).chain((0..before).rev());
    let latest = candidates.find(is_lacking)?;
    let earliest = (found.len() - after..latest).find(is_lacking);
    Some((places[latest], earliest.map(|it| places[it])))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `?` is a condition, and a letter a call. Gives the places of what is missing.
    fn missing(source: &str, ir: &str) -> Vec<(u32, Option<u32>)> {
        let marks = source.chars().zip(0..).map(|(it, start)| {
            let mark = match it {
                '?' => Mark::Condition,
                _ => Mark::Call(it.to_string().into()),
            };
            let (kind, range) = (OperationKind::Condition, ByteRange { start, end: start });
            (mark, Operation { kind, range })
        });
        let expected = Expected {
            holder: Some("f".to_owned()),
            marks: marks.collect(),
        };
        let corrections = Corrections::from([("alias__m".to_owned(), "z__lib".to_owned())]);
        let found = audit(&[expected], ir, &corrections).into_iter();
        Vec::from_iter(
            found.map(|it| (it.operation.range.start, it.alternative.map(|it| it.start))),
        )
    }

    fn function(operations: &str) -> String {
        let lines = operations.chars().zip(0..).map(|(it, n)| match it {
            '?' => format!("  br i1 %c, label %then{n}, label %then{n}\nthen{n}:\n"),
            '!' => "  ret void\nlost:\n".to_owned(),
            'z' => "  call void @alias__m()\n".to_owned(),
            _ => format!("  %t{n} = call i64 @{it}__m(i64 1)\n"),
        });
        let body = String::from_iter(lines);
        format!("define void @f__m() {{\nblock.entry:\n{body}  ret void\n}}\n")
    }

    #[test]
    fn order_says_which_one_is_missing() {
        assert_eq!(missing("a?b?c?z", &function("a?xb?c?z")), []);
        assert_eq!(missing("a?b?c?a", &function("a?b?a")), [(4, Some(3))]);
        assert_eq!(missing("a?bc?d?a", &function("a?bcd?a")), [(4, None)]);
        assert_eq!(missing("a???b", &function("a??b")), [(3, Some(1))]);
        assert_eq!(missing("?abcab", &function("??abcb")), [(4, None)]);
        assert_eq!(missing("abab", &function("ab!ab")), [(2, Some(0))]);
    }

    #[test]
    fn another_order_or_a_copy_is_no_loss() {
        assert_eq!(missing("ab?", &function("?ba")), []);
        assert_eq!(missing("ab", &function("abb")), []);
    }

    #[test]
    fn nothing_is_said_of_a_function_that_is_not_recognised() {
        assert_eq!(missing("a", &function("")), [(0, None)]);
        assert_eq!(missing("a", &function("").replace("block.", "")), []);
        assert_eq!(missing("a", &function("").replace("@f_", "@g_")), []);
    }
}
