//! Holds a module's IR to the plan's requirements, since `sfn` leaves out what it cannot lower.
//!
//! Each kind of requirement leaves a mark in the IR that tells where it was written. One without its
//! mark in live code is dropped, so a mark that we fail to read can cost a build but never hide a fault.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use sfnd_cache::Hasher;
use sfnd_protocol::{
    BuildPlan, ByteRange, GenericCode, ModuleCode, PlannedDefinition, Position, Requirement,
    RequirementKind,
};

use crate::ir::{self, Function};

/// A failed `assert` calls this with a file, a line, a column and a message.
pub const ASSERT_FAILURE: &str = "runtime_assert_fail_fn";
pub const DROPPED_ASSERT_CODE: &str = "D0601";

type Marks = FxHashSet<(RequirementKind, Position)>;

#[derive(Debug, PartialEq, Eq)]
pub enum Finding<'p> {
    Dropped {
        requirement: &'p Requirement,
        /// The type arguments for which it is missing, if it is there for others.
        instance: Option<String>,
    },
    /// The IR does not mark this kind in any way that we know.
    Unmarked(&'p Requirement),
}

impl Finding<'_> {
    /// The place of its requirement, if that was dropped and may be.
    pub fn waived(&self, code: &ModuleCode) -> Option<usize> {
        let Self::Dropped { requirement, .. } = self else {
            return None;
        };
        let all = &code.requirements;
        let place = all.partition_point(|it| it.range < requirement.range);
        let assert = code.inspection.asserts.get(place)?;
        assert.is_waived.then_some(place)
    }
}

/// Allows every assert to be dropped. Its programs are kept apart from those that had to have them.
pub fn waive_asserts(plan: &mut BuildPlan) {
    let inspections = plan.code.iter_mut().map(|it| &mut it.inspection);
    (inspections.flat_map(|it| &mut it.asserts)).for_each(|it| it.is_waived = true);
    for target in &mut plan.plan.targets {
        let mut hasher = Hasher::new(DROPPED_ASSERT_CODE);
        target.digest = hasher.add(target.digest).finish().0;
    }
}

/// `position` gives the place in `sfn`'s input at which a range of the source starts.
pub fn audit<'p>(
    code: &'p ModuleCode,
    ir: &str,
    position: impl Fn(ByteRange) -> Position,
) -> Vec<Finding<'p>> {
    let functions = Vec::from_iter(ir::functions(ir).map(|it| (it.symbol, marks(&it))));
    let all = Marks::from_iter(functions.iter().flat_map(|it| &it.1).copied());
    let is_declared = |line: &str| line.starts_with("declare ") && line.contains(ASSERT_FAILURE);
    let is_called =
        |line: &str| !is_declared(line) && ir::arguments(line, ASSERT_FAILURE).is_some();
    let is_unreadable = |line| is_called(line) && assert_mark(line).is_none();
    if all.is_empty() && (!ir.lines().any(is_declared) || ir.lines().any(is_unreadable)) {
        return Vec::from_iter(code.requirements.first().map(Finding::Unmarked));
    }
    let copies = Vec::from_iter(functions.iter().filter(|it| it.0.contains('$')));
    let dropped = code.requirements.iter().filter_map(|requirement| {
        let mark = (requirement.kind, position(requirement.range));
        let instance = match &requirement.generic {
            _ if !all.contains(&mark) => None,
            None => return None,
            Some(generic) => {
                let definition = &code.definitions[requirement.definition as usize];
                // An `async` function is two, and one of them has its body.
                let mut instances = BTreeMap::<_, bool>::new();
                for (symbol, marks) in &copies {
                    if let Some(arguments) = type_arguments(symbol, definition, generic) {
                        *instances.entry(arguments).or_default() |= marks.contains(&mark);
                    }
                }
                Some(instances.into_iter().find(|it| !it.1)?.0.replace('$', ", "))
            }
        };
        Some(Finding::Dropped {
            requirement,
            instance,
        })
    });
    dropped.collect()
}

fn marks(function: &Function) -> Marks {
    if !function.mentions(ASSERT_FAILURE) {
        return Marks::default();
    }
    let asserts = function
        .live_instructions()
        .into_iter()
        .filter_map(assert_mark);
    asserts.map(|it| (RequirementKind::Assert, it)).collect()
}

pub fn assert_mark(instruction: &str) -> Option<Position> {
    let mut numbers = ir::arguments(instruction, ASSERT_FAILURE)?.filter_map(|argument| {
        let number = argument.rsplit(' ').next()?.parse::<f64>().ok()?;
        Some(number as u32)
    });
    Some(Position {
        line: numbers.next()?,
        column: numbers.next()?,
    })
}

/// Those of a symbol that is a copy of some generic code: `name__MODULE$int$string`, and then any method.
fn type_arguments<'a>(
    symbol: &'a str,
    definition: &PlannedDefinition,
    generic: &GenericCode,
) -> Option<&'a str> {
    let rest = symbol.strip_prefix(&definition.name)?;
    let (module, rest) = rest.split_once('$')?;
    let rest = rest.split("__").next()?;
    match generic {
        _ if !module.is_empty() && !module.starts_with("__") => None,
        GenericCode::Function => Some(rest),
        GenericCode::Method(method) => {
            let methods = definition.methods.iter().filter(|it| rest.ends_with(*it));
            let longest = methods.max_by_key(|it| it.len())?;
            rest.strip_suffix(method).filter(|_| longest == method)
        }
    }
}

#[cfg(test)]
mod tests {
    use sfnd_protocol::DefinitionKind;

    use super::*;

    const DECLARED: &str = "declare void @runtime_assert_fail_fn(i8*, double, double, i8*)\n";

    /// Of asserts on line 1, each known by its column: those dropped, and for which type arguments.
    fn findings(asserts: &[(u32, Option<GenericCode>)], ir: &str) -> Vec<String> {
        let requirement = |(start, generic): &(u32, Option<GenericCode>)| Requirement {
            kind: RequirementKind::Assert,
            range: ByteRange {
                start: *start,
                end: 99,
            },
            definition: 0,
            generic: generic.clone(),
        };
        let code = ModuleCode {
            requirements: asserts.iter().map(requirement).collect(),
            definitions: vec![PlannedDefinition {
                name: "g".to_owned(),
                kind: DefinitionKind::Type,
                range: ByteRange::default(),
                signature: Vec::new(),
                body: Vec::new(),
                methods: vec!["get".to_owned(), "forget".to_owned()],
                defaults: Vec::new(),
                extent: Default::default(),
            }],
            ..ModuleCode::default()
        };
        let describe = |finding| match finding {
            Finding::Dropped {
                requirement,
                instance,
            } => {
                format!(
                    "{}{}",
                    requirement.range.start,
                    instance.unwrap_or_default()
                )
            }
            Finding::Unmarked(_) => "unmarked".to_owned(),
        };
        let found = audit(&code, ir, |it| Position {
            line: 1,
            column: it.start,
        });
        found.into_iter().map(describe).collect()
    }

    fn function(symbol: &str, columns: &[u32]) -> String {
        let call = |column| {
            format!(
                "  call void @runtime_assert_fail_fn(i8* %a, double 1.0, double {column}.0, i8* %b)\n"
            )
        };
        let calls = String::from_iter(columns.iter().map(call));
        format!("define void @{symbol}() {{\nentry:\n{calls}  ret void\n}}\n")
    }

    #[test]
    fn two_asserts_on_a_line_are_told_apart() {
        let ir = DECLARED.to_owned() + &function("f", &[5]);
        assert_eq!(findings(&[(5, None), (20, None)], &ir), ["20"]);
        assert_eq!(findings(&[(5, None), (20, None)], DECLARED), ["5", "20"]);
    }

    #[test]
    fn each_copy_of_generic_code_needs_its_own() {
        let copies = [
            function("g__m$int", &[5]),
            function("g$bool__async_impl", &[5]),
            function("g__m$bool", &[]),
            function("g2__m$float", &[]),
        ];
        let asserts = [(5, Some(GenericCode::Function))];
        assert_eq!(findings(&asserts, &copies.concat()), [""; 0]);
        let ir = copies.concat() + &function("g__m$string$int", &[]);
        assert_eq!(findings(&asserts, &ir), ["5string, int"]);

        let asserts = [(5, Some(GenericCode::Method("get".to_owned())))];
        let ir = function("g__m$intget", &[5]) + &function("g__m$intforget", &[]);
        assert_eq!(findings(&asserts, &ir), [""; 0]);
        assert_eq!(
            findings(&asserts, &(ir + &function("g__m$boolget", &[]))),
            ["5bool"]
        );
    }

    #[test]
    fn a_mark_that_is_not_known_is_no_pass() {
        let known = DECLARED.to_owned() + &function("f", &[5]);
        let (renamed, indirect) = (
            known.replace("runtime_assert", "check"),
            known.replace("1.0", "%line"),
        );
        assert_eq!(findings(&[(5, None)], &renamed), ["unmarked"]);
        assert_eq!(findings(&[(5, None)], &indirect), ["unmarked"]);
        assert_eq!(
            findings(&[(5, None)], &known.replace("double 1.0", "i64 1")),
            [""; 0]
        );
    }
}
