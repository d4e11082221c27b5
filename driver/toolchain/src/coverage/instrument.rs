//! Makes each function of a module's IR count its calls.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use sfnd_protocol::{BuildPlan, DefinitionId, DefinitionKind};

use crate::context::{own_name, symbols};
use crate::ir;

const COUNTERS: &str = include_str!("counters.ll");

/// The ids of the functions that a module declares.
#[derive(Default)]
struct Ids {
    by_symbol: FxHashMap<String, u64>,
    /// By the symbol that a struct's name would have as a function's: its methods.
    by_struct: FxHashMap<String, Vec<(String, u64)>>,
}

/// `None` if it has no function to count. The runtime has none.
pub fn instrumented(plan: &BuildPlan, module: u32, lowered_as: &str, ir: &str) -> Option<String> {
    let planned = &plan.modules[module as usize];
    if crate::places::is_runtime(planned) {
        return None;
    }
    let symbol = |name: &str| symbols::symbol(name, lowered_as);
    let mut ids = Ids::default();
    for (index, definition) in (0..).zip(&plan.code[module as usize].definitions) {
        let name = &definition.name;
        if definition.kind == DefinitionKind::Function {
            ids.by_symbol.insert(symbol(name), super::id(planned, name));
        }
        for method in &definition.methods {
            let owner = own_name(plan, DefinitionId { module, index });
            let id = super::id(planned, &format!("{name}.{method}"));
            ids.by_symbol
                .insert(symbol(&format!("{owner}{method}")), id);
            let methods = ids.by_struct.entry(symbol(&owner)).or_default();
            methods.push((method.clone(), id));
        }
    }
    with_counters(ir, &ids)
}

impl Ids {
    /// A copy of generic code is `function$arguments`, or `Struct$argumentsmethod`.
    fn of(&self, symbol: &str) -> Option<u64> {
        let Some((generic, rest)) = symbol.split_once('$') else {
            return self.by_symbol.get(symbol).copied();
        };
        let methods = self.by_struct.get(generic).into_iter().flatten();
        let method = methods.filter(|it| rest.ends_with(&it.0));
        let method = method.max_by_key(|it| it.0.len()).map(|it| it.1);
        method.or_else(|| self.by_symbol.get(generic).copied())
    }
}

fn with_counters(ir: &str, ids: &Ids) -> Option<String> {
    let (mut code, mut records) = (String::with_capacity(ir.len()), String::new());
    let mut lines = ir.split_inclusive('\n').enumerate().peekable();
    while let Some((number, line)) = lines.next() {
        code.push_str(line);
        let header = line
            .starts_with("define ")
            .then(|| ir::functions(line).next());
        let Some(id) = header.flatten().and_then(|it| ids.of(it.symbol)) else {
            continue;
        };
        let is_label = |line: &str| {
            line.split_whitespace()
                .next()
                .is_some_and(|it| it.ends_with(':'))
        };
        code.extend(lines.next_if(|it| is_label(it.1)).map(|it| it.1));
        let (record, id) = (format!("@sfnd_counts.{number}"), id.cast_signed());
        _ = writeln!(code, "  call void @sfnd_counts.add([2 x i64]* {record})");
        _ = writeln!(
            records,
            "{record} = private global [2 x i64] [i64 {id}, i64 0], section \"sfnd_counts\", align 8"
        );
    }
    (!records.is_empty()).then(|| code + COUNTERS + &records)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids() -> Ids {
        let methods = vec![("get".to_owned(), 2), ("forget".to_owned(), 3)];
        Ids {
            by_symbol: FxHashMap::from_iter([("f__m".to_owned(), 1)]),
            by_struct: FxHashMap::from_iter([("Box__m".to_owned(), methods)]),
        }
    }

    #[test]
    fn each_copy_of_generic_code_counts_for_its_declaration() {
        let symbols = [
            "f__m",
            "f__m$int",
            "Box__m$intget",
            "Box__m$intforget",
            "sfn_lambda_1__m",
        ];
        let found = symbols.map(|it| ids().of(it));
        assert_eq!(found, [Some(1), Some(1), Some(2), Some(3), None]);
    }

    #[test]
    fn a_count_comes_first_in_the_entry_block() {
        let ir = "define void @f__m() {\nentry:\n  ret void\n}\n\
                  define void @f__m$int() {\n  ret void\n}\ndefine void @g__m() {\n  ret void\n}\n";
        let counted = with_counters(ir, &ids()).unwrap();
        assert_eq!(
            counted.split_once(COUNTERS).unwrap().0,
            "define void @f__m() {\nentry:\n  call void @sfnd_counts.add([2 x i64]* @sfnd_counts.0)\n  ret void\n}\n\
             define void @f__m$int() {\n  call void @sfnd_counts.add([2 x i64]* @sfnd_counts.4)\n  ret void\n}\n\
             define void @g__m() {\n  ret void\n}\n"
        );
        assert_eq!(counted.matches("[i64 1, i64 0]").count(), 2);
        assert_eq!(with_counters("define void @g__m() {\n}\n", &ids()), None);
    }
}
