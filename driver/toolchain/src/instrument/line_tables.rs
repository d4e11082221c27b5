//! Debug information that lets a backtrace name the functions which the optimiser has inlined.
//!
//! The IR has no positions, so the tables hold none. A call's "line" says which of its function's
//! calls of that symbol it is, from 1, and its "column" how many there are. All else is on line 0.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::ir;

/// Above those of any metadata that `sfn` writes.
const FIRST: usize = 1_000_000;
const OPENINGS: [&str; 7] = [
    "%",
    "call ",
    "tail call ",
    "store ",
    "br ",
    "ret ",
    "unreachable",
];

pub fn with_line_tables(ir: &str) -> String {
    let [unit, file, ty, version] = [0, 1, 2, 3].map(|it| FIRST + it);
    let mut metadata = format!(
        "!llvm.dbg.cu = !{{!{unit}}}\n!llvm.module.flags = !{{!{version}}}\n\
         !{unit} = distinct !DICompileUnit(language: DW_LANG_C, file: !{file}, emissionKind: LineTablesOnly)\n\
         !{file} = !DIFile(filename: \"source\", directory: \".\")\n\
         !{ty} = !DISubroutineType(types: !{{}})\n\
         !{version} = !{{i32 2, !\"Debug Info Version\", i32 3}}\n"
    );
    let (mut text, mut next) = (String::with_capacity(ir.len() * 3 / 2), version + 1);
    let mut lines = ir.lines();
    while let Some(line) = lines.next() {
        let Some((function, header)) = ir::functions(line).next().zip(line.strip_suffix('{'))
        else {
            text.extend([line, "\n"]);
            continue;
        };
        let (scope, nowhere) = (next, next + 1);
        next += 2;
        let _ = writeln!(text, "{header}!dbg !{scope} {{");
        let _ = writeln!(
            metadata,
            "!{scope} = distinct !DISubprogram(name: \"{}\", file: !{file}, type: !{ty}, \
             spFlags: DISPFlagDefinition, unit: !{unit})\n\
             !{nowhere} = !DILocation(line: 0, scope: !{scope})",
            function.symbol
        );
        let body = Vec::from_iter(lines.by_ref().take_while(|it| *it != "}"));
        let mut calls = FxHashMap::<_, [usize; 2]>::default();
        for callee in body.iter().filter_map(|it| ir::callee(it)) {
            calls.entry(callee).or_default()[1] += 1;
        }
        for line in body {
            let has_comment = !line.contains('"') && line.contains(';');
            if has_comment || !OPENINGS.iter().any(|it| line.trim_start().starts_with(it)) {
                text.extend([line, "\n"]);
                continue;
            }
            let mut location = nowhere;
            if let Some([seen, all]) = ir::callee(line).and_then(|it| calls.get_mut(it))
                && *all <= usize::from(u16::MAX)
            {
                (*seen, location, next) = (*seen + 1, next, next + 1);
                let _ = writeln!(
                    metadata,
                    "!{location} = !DILocation(line: {seen}, column: {all}, scope: !{scope})"
                );
            }
            let _ = writeln!(text, "{line}, !dbg !{location}");
        }
        text += "}\n";
    }
    text + &metadata
}
