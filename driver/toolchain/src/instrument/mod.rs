//! Adds to `sfn`'s IR what a program needs in order to [report](crate::report) a failed assert.
//!
//! `sfn` is given the source as it is, so nothing here can make it drop or refuse code. The values that
//! a condition has already computed are found in the IR, and the branch on which the assert fails
//! passes them to the reporter. Nothing is evaluated again, and the other branch gains no call.

mod body;
mod layouts;
mod line_tables;
mod operands;
mod syntax;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use sfnd_protocol::{ModuleCode, Position};

pub use line_tables::with_line_tables;

use crate::audit::asserts::{ASSERT_FAILURE, assert_mark};
use crate::report::{Label, Site, Unverified};
use crate::sources::{Lines, Source};
use body::{Body, Value};
use layouts::{Layouts, Slot};
use operands::{Found, Held};

const DECLARATION: &str = "declare void @sfnd_assert_failed(i32*, i8*, i32, ...)\n";
/// Of one assert, which keeps its words within the reporter's `MOST_WORDS`.
const MOST_SHOWN: usize = 16;
const LONGEST_LABEL: usize = 72;

struct Instrumenter<'a> {
    slug: &'a str,
    code: &'a ModuleCode,
    source: &'a Source,
    /// From a place in `sfn`'s input to an assert's index and its place in the source.
    asserts: BTreeMap<(u32, u32), (usize, Position)>,
    layouts: Layouts<'a>,
    /// Of the values that were added.
    names: usize,
}

/// Text to put before some of a function's lines.
type Insertions = BTreeMap<usize, String>;

pub fn asserts(ir: &str, slug: &str, code: &ModuleCode, source: &Source) -> String {
    let lines = Vec::from_iter(ir.lines());
    let marks = lines.iter().enumerate().filter_map(|(at, line)| {
        let is_call = line.contains(ASSERT_FAILURE) && !line.starts_with("declare ");
        Some((at, assert_mark(is_call.then_some(line)?)?))
    });
    let marks = Vec::from_iter(marks);
    if marks.is_empty() {
        return ir.to_owned();
    }
    let mut instrumenter = Instrumenter {
        slug,
        code,
        source,
        asserts: asserts_by_mark(code, source, marks.iter().map(|it| it.1)),
        layouts: Layouts::new(&lines, &code.inspection.types),
        names: 0,
    };
    let (mut insertions, mut rest) = (Insertions::new(), &marks[..]);
    while let Some(&(first, _)) = rest.first() {
        let body = Body::around(&lines, first);
        let (within, later) = rest.split_at(rest.partition_point(|it| it.0 <= body.last_line()));
        for &(at, mark) in within {
            instrumenter.add(&body, at, mark, &mut insertions);
        }
        rest = later;
    }

    let mut text = String::with_capacity(ir.len() * 9 / 8);
    let mut insertions = insertions.into_iter().peekable();
    for (at, line) in lines.iter().enumerate() {
        text.extend(insertions.next_if(|it| it.0 == at).map(|it| it.1));
        text.extend([line, "\n"]);
    }
    text + DECLARATION + &instrumenter.layouts.finish()
}

/// IR that has the program name these as it starts.
pub fn unverified(all: &[Unverified]) -> String {
    if all.is_empty() {
        return String::new();
    }
    let message = |it| format!("{{\"Unverified\":{}}}\n", json(it));
    let text = String::from_iter(all.iter().map(message)) + "\0";
    // No linker drops that section, and LLVM's own list of constructors is taken.
    format!(
        "\n@sfnd.unverified = private constant {}\n\
         declare void @sfnd_left_out(i8*)\n\
         define internal void @sfnd.name_unverified() {{\n  \
         call void @sfnd_left_out(i8* bitcast ([{} x i8]* @sfnd.unverified to i8*))\n  ret void\n}}\n\
         @sfnd.constructor = internal global void ()* @sfnd.name_unverified, section \".init_array\", align 8\n",
        syntax::bytes(&text),
        text.len()
    )
}

/// A line of `sfn`'s input is that of the source, but a column may have moved.
fn asserts_by_mark(
    code: &ModuleCode,
    source: &Source,
    marks: impl Iterator<Item = Position>,
) -> BTreeMap<(u32, u32), (usize, Position)> {
    let lines = Lines::of(&source.bytes);
    let mut by_line = BTreeMap::<u32, (BTreeSet<u32>, Vec<(usize, Position)>)>::new();
    for mark in marks {
        by_line.entry(mark.line).or_default().0.insert(mark.column);
    }
    for (index, requirement) in code.requirements.iter().enumerate() {
        let position = lines.position(source.range(requirement.range).start);
        (by_line.entry(position.line).or_default().1).push((index, position));
    }
    let mut asserts = BTreeMap::new();
    for (line, (columns, written)) in by_line {
        let is_whole = columns.len() == written.len();
        for (column, place) in columns.into_iter().zip(0..) {
            let assert = match is_whole {
                true => written.get(place),
                false => written.iter().find(|it| it.1.column == column),
            };
            asserts.extend(assert.map(|it| ((line, column), *it)));
        }
    }
    asserts
}

impl<'a> Instrumenter<'a> {
    /// For the call of the runtime on the line `at`.
    fn add(&mut self, body: &Body<'a>, at: usize, mark: Position, insertions: &mut Insertions) {
        let known = self.asserts.get(&(mark.line, mark.column)).copied();
        let inspection = &self.code.inspection;
        let written = known.and_then(|it| inspection.asserts.get(it.0)?.condition.as_ref());
        let found = match written.zip(body.failed_condition(at)) {
            Some((written, value)) => operands::find(body, &inspection.types, written, value),
            None => Vec::new(),
        };

        let (mut words, mut slots, mut code) = (Vec::new(), Vec::new(), String::new());
        for found in found.iter().take(MOST_SHOWN) {
            let Some(layout) = self.layouts.of_held(found.operand.ty, &found.held) else {
                continue;
            };
            let word = words.len();
            let values = match found.held {
                Held::Value(value) => vec![value],
                Held::Text(data, length) => vec![data, length],
            };
            for value in values {
                let name = self.carry(body, found, value, insertions);
                self.pass(value.ty, &name, &mut code, &mut words);
            }
            let flag = (!found.within.is_empty()).then(|| {
                let name = self.carry(body, found, Value::TRUE, insertions);
                self.pass("i1", &name, &mut code, &mut words);
                words.len() - 1
            });
            slots.push(Slot {
                label: json(&self.label(found)),
                layout,
                word,
                flag,
            });
        }
        let site = Site {
            module: self.slug.to_owned(),
            position: known.map_or(mark, |it| it.1),
        };
        let row = self.layouts.site(&json(&site), slots, words.len());
        let words = String::from_iter(words.iter().flat_map(|it| [", ", it]));
        let _ = writeln!(
            code,
            "  call void (i32*, i8*, i32, ...) @sfnd_assert_failed({}, i32 {row}{words})",
            layouts::TABLES
        );
        *insertions.entry(at).or_default() += &code;
    }

    /// Brings a value out of the right sides of `&&` and `||`. It is zero if they were not evaluated.
    fn carry(
        &mut self,
        body: &Body,
        found: &Found,
        value: Value,
        insertions: &mut Insertions,
    ) -> String {
        let mut name = value.name.to_owned();
        for merge in found.within.iter().rev() {
            let (carried, ty) = (self.new_name(), value.ty);
            let _ = writeln!(
                insertions.entry(body.line_number(merge.line)).or_default(),
                "  {carried} = phi {ty} [ zeroinitializer, {} ], [ {name}, {} ]",
                merge.skipped_from,
                merge.evaluated_from
            );
            name = carried;
        }
        name
    }

    /// As arguments of 64 bits each. A struct goes by its address.
    fn pass(&mut self, ty: &str, name: &str, code: &mut String, words: &mut Vec<String>) {
        let new = self.new_name();
        let _ = match ty {
            _ if ty == "i64" || syntax::is_pointer(ty) => {
                return words.push(format!("{ty} {name}"));
            }
            _ if syntax::is_text(ty) => {
                words.extend([format!("i8* {new}.0"), format!("i64 {new}.1")]);
                let part = |it| format!("  {new}.{it} = extractvalue {ty} {name}, {it}\n");
                return code.extend([0, 1].map(part));
            }
            _ if ty.starts_with('%') => {
                words.push(format!("{ty}* {new}"));
                return code.push_str(&format!(
                    "  {new} = alloca {ty}\n  store {ty} {name}, {ty}* {new}\n"
                ));
            }
            "double" => writeln!(code, "  {new} = bitcast double {name} to i64"),
            "float" => writeln!(
                code,
                "  {new}.0 = bitcast float {name} to i32\n  {new} = zext i32 {new}.0 to i64"
            ),
            _ => writeln!(code, "  {new} = zext {ty} {name} to i64"),
        };
        words.push(format!("i64 {new}"));
    }

    fn label(&self, found: &Found) -> Label {
        let written = &self.source.bytes[self.source.range(found.operand.range)];
        let written = String::from_utf8_lossy(written);
        let mut text = Vec::from_iter(written.lines().map(str::trim)).join(" ");
        // The end of a chain says most.
        if text.len() > LONGEST_LABEL {
            let start = text.floor_char_boundary(LONGEST_LABEL / 2);
            let end = text.ceil_char_boundary(text.len() - LONGEST_LABEL / 2);
            text.replace_range(start..end, "…");
        }
        Label {
            text,
            is_literal: found.is_literal(),
            comparison: found.comparison,
        }
    }

    fn new_name(&mut self) -> String {
        self.names += 1;
        format!("%sfnd.{}", self.names)
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
