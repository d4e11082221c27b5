//! Adds the user's own lines to what `sfn`, clang or the linker said.

use std::fs;
use std::path::Path;

use sfnd_protocol::{ByteRange, DefinitionKind};

use super::Build;
use super::recipes::IR;
use super::steps::{Step, Unit};
use crate::places::Places;
use crate::sources::Lines;
use crate::{bytes, ir};

/// Of one tool's complaint.
const MOST_EXCERPTS: usize = 20;
/// How lld and mold, and then GNU ld, introduce a symbol; and what that means.
const LINK_FAULTS: [([&str; 2], Fault); 2] = [
    (
        ["undefined symbol: ", "undefined reference to `"],
        Fault::Undefined,
    ),
    (
        ["duplicate symbol: ", "multiple definition of `"],
        Fault::Duplicate,
    ),
];

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Undefined,
    Duplicate,
}

impl Build<'_> {
    pub(super) fn with_excerpts(&self, step: Step, said: String, sandbox: &Path) -> String {
        match step {
            Step::Stage(module, _) | Step::Emit(Unit { module, .. }, _) => {
                self.of_sfn(module, &said)
            }
            Step::Compile(unit) => self.of_clang(unit, &said, sandbox).unwrap_or_default() + &said,
            Step::Link(target) => self.of_linker(target, &said) + &said,
            _ => said,
        }
    }

    /// Its generator gives a bare place, or only the name of a function.
    fn of_sfn(&self, module: u32, said: &str) -> String {
        let Ok(source) = self.sources.get(module) else {
            return said.to_owned();
        };
        let (path, lines) = (&self.steps.module(module).path, Lines::of(&source.bytes));
        let place = |line: &str| {
            let place = line.trim().strip_prefix("--> ")?.strip_prefix(path)?;
            let mut numbers = place.split(':').skip(1).map(|it| it.parse().ok());
            lines.offset(numbers.next()??, numbers.next().flatten().unwrap_or(1))
        };
        let said = Vec::from_iter(said.lines());
        let (mut text, mut quoted) = (String::new(), Vec::new());
        for (at, line) in said.iter().enumerate() {
            let next = said.get(at + 1).copied().unwrap_or_default();
            // It says some things twice, the second time with their code.
            let sentence = line.split_once("[fatal]: ").map(|it| it.1);
            if sentence.is_some_and(|it| next.ends_with(it)) {
                continue;
            }
            text.extend([line, "\n"]);
            let is_quoted = |it: &str| {
                it.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit())
                    .starts_with('|')
            };
            if let Some(offset) = place(line).filter(|it| !is_quoted(next) && !quoted.contains(it))
                && quoted.len() < MOST_EXCERPTS
            {
                text += &lines.excerpt(offset..source.bytes.len());
                quoted.push(offset);
            }
        }
        if !text.contains("--> ") {
            let code = &self.steps.plan.code[module as usize];
            let names = Vec::from_iter(text.split('`').skip(1).step_by(2));
            let declared = names.iter().find_map(|name| {
                let definition = code.definitions.iter().find(|it| it.name == *name)?;
                Some(definition.range)
            });
            let used = || {
                let mut used = code.names.iter().filter(|it| names.contains(&&*it.name));
                used.find_map(|it| Some(it.shortest_call?.range))
            };
            let excerpt = declared.or_else(used).map(|it| self.excerpt(module, it));
            text += &excerpt.unwrap_or_default();
        }
        // E1002 is mostly the effect of another.
        let numbers = text.split("[E10").skip(1).filter_map(|it| it.get(..2));
        if let Some(number) = numbers.min_by_key(|it| *it == "02") {
            text = format!("{text}help: `sfnd explain E10{number}` says more\n");
        }
        text
    }

    /// It gives a line of the IR, which lies in some function.
    fn of_clang(&self, unit: Unit, said: &str, sandbox: &Path) -> Option<String> {
        let number = said.split_once(&format!("{IR}:"));
        let number = number.and_then(|it| it.1.split(':').next()?.parse::<usize>().ok());
        let ir = fs::read(sandbox.join(IR)).ok()?;
        let ir = bytes::to_text(&ir);
        let lines = Vec::from_iter(ir.lines());
        // Its verifier gives no line, and quotes instructions.
        let number = number.or_else(|| {
            let mut quoted = said.lines().filter(|it| it.starts_with("  %"));
            let start = quoted.next()?.split_once(" = ")?;
            let start = format!("{} = {}", start.0, start.1.split(' ').next()?);
            let mut found = (1..).zip(&lines).filter(|it| it.1.starts_with(&start));
            found
                .next()
                .filter(|_| found.next().is_none())
                .map(|it| it.0)
        })?;
        let before = lines.get(..number)?;
        let header = before.iter().rev().take_while(|it| **it != "}");
        let holder = header.flat_map(|it| ir::functions(it)).next();
        let mentioned = before
            .last()?
            .split('@')
            .nth(1)
            .map(|it| it.split(['(', ' ', ',']).next());
        let mentioned = mentioned
            .flatten()
            .and_then(|it| self.use_of(unit.module, it));

        let places = Places::new(self.steps.plan, [unit.module]);
        let function = holder.and_then(|it| places.function(it.symbol));
        let what = function.as_ref().map_or("this", |it| &it.name);
        let range = mentioned.or(function.as_ref().and_then(|it| it.range))?;
        Some(format!(
            "clang refuses the code that `sfn` made for {what}\n{}",
            self.excerpt(unit.module, range)
        ))
    }

    fn of_linker(&self, target: usize, said: &str) -> String {
        let program = self.steps.program(target);
        let modules = Vec::from_iter(
            [&program.entry]
                .into_iter()
                .chain(&program.modules)
                .copied(),
        );
        let mut faults = Vec::new();
        for line in said.lines() {
            for (openings, fault) in LINK_FAULTS {
                let rest = openings.iter().find_map(|it| line.split_once(it));
                let symbol = rest.and_then(|it| it.1.split('\'').next()?.rsplit(": ").next());
                faults.extend(
                    symbol
                        .map(|it| (it, fault))
                        .filter(|it| !faults.contains(it)),
                );
            }
        }
        let mut text = String::new();
        for (symbol, fault) in faults.into_iter().take(MOST_EXCERPTS) {
            let name = symbol.split("__").next().unwrap_or(symbol);
            let place = |module: &u32| {
                let range = match fault {
                    Fault::Undefined => self.use_of(*module, symbol),
                    Fault::Duplicate => {
                        Places::new(self.steps.plan, [*module])
                            .function(symbol)?
                            .range
                    }
                };
                Some(self.excerpt(*module, range?))
            };
            let excerpts = String::from_iter(modules.iter().filter_map(place).take(2));
            text += &match fault {
                _ if excerpts.is_empty() => continue,
                Fault::Undefined => format!(
                    "no module or library defines `{name}`\n{excerpts}\
                     help: check its spelling and its import; a library belongs in `[build] link-libs`\n"
                ),
                Fault::Duplicate => {
                    format!("`{name}` is defined twice\n{excerpts}help: rename one of them\n")
                }
            };
        }
        text
    }

    /// Where a module calls a symbol, or else declares it as an extern.
    fn use_of(&self, module: u32, symbol: &str) -> Option<ByteRange> {
        let (plan, stem) = (self.steps.plan, symbol.split("__").next()?);
        let code = &plan.code[module as usize];
        let used = code
            .names
            .iter()
            .find(|it| it.name == symbol || it.name == stem)?;
        let declaration = used.meaning.filter(|it| it.module == module);
        let declaration = declaration.map(|it| plan.definition(it));
        match declaration {
            Some(it) if it.kind != DefinitionKind::ExternFunction => None,
            _ => (used.shortest_call.map(|it| it.range)).or(declaration.map(|it| it.range)),
        }
    }

    fn excerpt(&self, module: u32, range: ByteRange) -> String {
        let Ok(source) = self.sources.get(module) else {
            return String::new();
        };
        let (lines, range) = (Lines::of(&source.bytes), source.range(range));
        let (path, start) = (&self.steps.module(module).path, lines.position(range.start));
        let excerpt = lines.excerpt(range);
        format!("  --> {path}:{}:{}\n{excerpt}", start.line, start.column)
    }
}
