//! What makes a lowered test file a program, and how to read what that program reports.
//!
//! `sfn emit` lowers tests and hooks to plain functions. The file's IR gains a table of them, and
//! `main.ll`, compiled once, runs the table. Filters act at run time, so they need no other binary.

mod explaining;
mod judge;
mod marks;
mod results;

use rustc_hash::FxHashSet;
use sfnd_protocol::{ModuleCode, TestFile};

pub(crate) use marks::read_messages;
pub use marks::{CLOCK_PATTERN, Token};
pub use results::{Assertion, Details, HookFailure, Results, Skip, Status, Verdict};

use crate::context::symbols;
use crate::ir;

pub(crate) const MAIN: &str = include_str!("main.ll");

pub(crate) const HOOKS: [&str; 4] = ["before_all", "before_each", "after_each", "after_all"];
/// Starts the name of the function that gives a module's variables their values.
const INITIALISER: &str = "@sailfin_module_init__";

/// A file with a `main` and no tests is a program, and its exit code is its verdict.
pub(crate) fn is_used_by(file: &TestFile) -> bool {
    !file.has_main || !file.cases.is_empty()
}

/// Has the linker start at the tests, and not at the file's own `main`.
pub(crate) fn link_argument(file: &TestFile) -> Option<String> {
    (file.has_main && is_used_by(file)).then(|| "--wrap=main".to_owned())
}

/// What makes a test program run some of its tests, given in order, and report them.
pub fn arguments(file: &TestFile, selected: &[usize], token: &Token) -> Vec<String> {
    if !is_used_by(file) {
        return Vec::new();
    }
    vec![selection(file, selected), token.0.clone()]
}

/// The first of those arguments. With that alone, it reports nothing.
pub fn selection(file: &TestFile, selected: &[usize]) -> String {
    let flag = |test| match selected.binary_search(&test) {
        Ok(_) => '1',
        Err(_) => '0',
    };
    (0..file.cases.len()).map(flag).collect()
}

/// Matches a test's symbol, also where gdb takes that for Ada's and shows `__` as a dot.
pub fn symbol_pattern(name: &str) -> String {
    format!("^test{}", symbol_name(name).replace("__", ".*"))
}

/// The IR to add to a test file's `ir`.
pub(crate) fn table(
    file: &TestFile,
    slug: &str,
    code: &ModuleCode,
    ir: &str,
) -> Result<String, String> {
    let public = ir::functions(ir).filter(|it| it.is_public);
    let defined = Vec::from_iter(public.map(|it| it.symbol));
    let symbol =
        |kind: &str, name: &str| symbols::symbol(&format!("{kind}{}", symbol_name(name)), slug);
    let tests = Vec::from_iter(file.cases.iter().map(|case| symbol("test", &case.name)));
    let mut expected = FxHashSet::default();
    for (case, symbol) in file.cases.iter().zip(&tests) {
        if !expected.insert(symbol.as_str()) {
            return Err(format!(
                "the test on line {} has the same letters and digits in its name as an earlier \
                 one, and `sfn` tells tests apart by those alone; rename it",
                case.line
            ));
        }
    }
    // A test that went unseen would go unrun, and its file would pass.
    let is_unseen = |symbol: &&str| {
        let is_its_name = |word: &str| {
            let rest = symbol.strip_prefix(word);
            rest.is_some_and(|rest| word.len() > "test".len() || rest.starts_with("__"))
        };
        symbol.starts_with("test")
            && !expected.contains(symbol)
            && !code.names.iter().any(|it| is_its_name(&it.name))
    };
    if let Some(symbol) = defined.iter().copied().find(is_unseen) {
        return Err(format!(
            "`sfn` finds a test ({symbol}) in syntax that sfnd does not know; run this file with `sfn test`"
        ));
    }
    if !is_used_by(file) {
        return Ok(String::new());
    }

    let pointer = |symbol: &str| format!("void ()* @{symbol}");
    let hooks = HOOKS.map(|hook| {
        let symbol = symbol("hook", hook);
        match defined.contains(&&*symbol) {
            true => pointer(&symbol),
            false => "void ()* null".to_owned(),
        }
    });
    let count = tests.len();
    Ok(format!(
        "\n@sfnd_test_count = constant i64 {count}\n\
         @sfnd_tests = constant [{count} x void ()*] [{}]\n\
         @sfnd_hooks = constant [4 x void ()*] [{}]\n{}",
        Vec::from_iter(tests.iter().map(|it| pointer(it))).join(", "),
        hooks.join(", "),
        entry_point(file, ir),
    ))
}

/// `sfn` initialises the variables of a module that has a `main` only at the start of that `main`.
fn entry_point(file: &TestFile, ir: &str) -> String {
    let mut calls = ir.lines().map(str::trim).filter(|line| {
        let callee = line.strip_prefix("call void ");
        callee.is_some_and(|it| it.starts_with(INITIALISER))
    });
    let (name, set_up) = match file.has_main {
        true => ("__wrap_main", calls.next().unwrap_or_default()),
        false => ("main", ""),
    };
    format!(
        "declare i32 @sfnd_run_tests(i32, i8**)\n\
         define i32 @{name}(i32 %count, i8** %arguments) {{\n{set_up}\n\
         %code = call i32 @sfnd_run_tests(i32 %count, i8** %arguments)\nret i32 %code\n}}\n"
    )
}

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// What `sfn` keeps of a test's name.
pub fn symbol_name(name: &str) -> String {
    let kept = String::from_iter(name.chars().filter(|it| is_plain(*it)));
    match kept.chars().next() {
        None => "unnamed".to_owned(),
        Some('0'..='9') => format!("_{kept}"),
        Some(_) => kept,
    }
}
