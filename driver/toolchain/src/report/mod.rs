//! Why a program failed, in its author's terms: the values of an assert, or a cause and a backtrace.
//!
//! `reporter.c`, inside the program, sends bare facts as it fails. All else is done here, and only then.

mod backtrace;
mod diff;
mod folding;
mod messages;
mod values;

use std::cell::RefCell;
use std::io::{self, BufRead};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sfnd_protocol::{BuildPlan, ByteRange, Position, Target};

pub use messages::Evidence;
pub(crate) use messages::{Label, Message, Pieces, Site, Unverified};

use crate::harness::{self, Token};
use crate::places::{self, Places, SourceFunction};
use crate::sources::{Lines, Source};
use backtrace::Symboliser;
use folding::Entry;
use messages::Trace;
use values::{cut, escape};

pub(crate) const REPORTER: &str = include_str!("reporter.c");
/// The functions of the runtime that the reporter stands in front of.
pub(crate) const WRAPPED: [&str; 2] = ["sfn_throw", "sfn_mem_bounds_check"];
/// All that it calls. Its references are weak, so the linker would not miss one.
pub(crate) const NEEDED: [&str; 3] = [WRAPPED[0], WRAPPED[1], "sfn_exception_frame_head"];
/// Each is removed as the program starts. The first holds a [`Token`].
pub const TOKEN_VARIABLE: &str = "SFND_REPORT_TOKEN";
/// With these, a program that crashes starts `COMMAND report-crash TOKEN ENTRY` and writes to that.
pub const COMMAND_VARIABLE: &str = "SFND_REPORT_COMMAND";
pub const ENTRY_VARIABLE: &str = "SFND_REPORT_ENTRY";

/// Of an assert that is quoted.
const MOST_LINES: usize = 6;
const LONGEST_LINE: usize = 160;

/// Explains the failures of one program.
pub struct Explainer<'a> {
    plan: &'a BuildPlan,
    modules: Vec<u32>,
    places: Places<'a>,
    symboliser: Option<Symboliser<'a>>,
    shorten: &'a dyn Fn(&str) -> String,
    /// `None` for a file that has changed.
    sources: RefCell<FxHashMap<u32, Option<Rc<Source>>>>,
}

#[derive(Debug, Default)]
pub struct Explanation {
    /// The assert, or else the innermost function. Its path is as it is shown.
    pub place: Option<(String, Position)>,
    /// Whole lines that control no terminal.
    pub text: String,
    /// An assert is the cause.
    pub is_of_assert: bool,
}

struct Frame {
    function: SourceFunction,
    /// Its call of the frame before it.
    call: Option<ByteRange>,
}

/// Reads what a program that has crashed writes to its command.
pub fn read_evidence(input: impl BufRead, token: &Token) -> io::Result<Evidence> {
    let mut evidence = Evidence::default();
    harness::read_messages(input, token, |it| evidence.add(it))?;
    Ok(evidence)
}

impl<'a> Explainer<'a> {
    /// `target` is one of the plan's, and `program` its bytes.
    pub fn new(
        plan: &'a BuildPlan,
        target: &Target,
        program: &'a [u8],
        shorten: &'a dyn Fn(&str) -> String,
    ) -> Self {
        let programs = target.program.iter();
        let modules = programs.flat_map(|it| [&[it.entry][..], &it.modules, &it.runtime].concat());
        let modules = Vec::from_iter(modules);
        Self {
            plan,
            places: Places::new(plan, modules.iter().copied()),
            modules,
            symboliser: Symboliser::of(program),
            shorten,
            sources: RefCell::default(),
        }
    }

    pub fn explain(&self, evidence: &Evidence) -> Explanation {
        let assert = evidence.assert.as_ref();
        let trace = assert.map_or(&evidence.trace, |it| &it.trace).as_ref();
        let frames = self.frames(trace.map_or(&[], |it| &it.inner));

        let (mut lines, mut place) = (Vec::new(), None);
        if let Some(assert) = assert {
            let Site { module, position } = &assert.site;
            place = Some((self.path_of(module), *position));
            lines.extend(self.quote_assert(&assert.site).unwrap_or_default());
            lines.extend(values::describe(&assert.operands));
        }
        let first = frames.first().map(|it| &it.function);
        place = place.or_else(|| self.place(first?.module, first?.range?));
        if assert.is_none() || frames.len() > 1 || first.is_some_and(|it| !it.is_test) {
            lines.extend(trace.into_iter().flat_map(|it| self.describe(it)));
        }
        let inert = lines.iter().map(|it| escape(it.as_bytes(), "") + "\n");
        Explanation {
            place,
            text: inert.collect(),
            is_of_assert: assert.is_some(),
        }
    }

    /// That of the module with a slug, as it is shown.
    pub(crate) fn path_of(&self, slug: &str) -> String {
        (self.module(slug)).map_or(format!("{slug}.sfn"), |it| self.path(it))
    }

    fn frames(&self, addresses: &[i64]) -> Vec<Frame> {
        let Some(symboliser) = &self.symboliser else {
            return Vec::new();
        };
        let (mut frames, mut callee) = (Vec::<Frame>::new(), None);
        for frame in symboliser.frames(addresses) {
            let inner = callee.take();
            let Some(mut function) = self.places.function(frame.symbol) else {
                continue;
            };
            // `sfn` wraps `main`, and an `async` function, in another of the same name.
            let is_wrapper = inner.as_ref().is_some_and(|it: &(&str, SourceFunction)| {
                it.0 != frame.symbol && it.1 == function
            });
            if let Some((place, all)) = places::lambda_place(frame.symbol, symboliser.symbols()) {
                let lambdas = &self.plan.code[function.module as usize].inspection.lambdas;
                function.range = lambdas.get(place).copied().filter(|_| all == lambdas.len());
            }
            let calls = inner.map(|it| self.places.calls(&function, &it.1));
            let call = calls.and_then(|calls| match frame.call {
                Some((place, all)) if all == calls.len() => calls.get(place).copied(),
                _ => calls.first().copied().filter(|_| calls.len() == 1),
            });
            callee = Some((frame.symbol, function.clone()));
            frames.extend((!is_wrapper).then_some(Frame { function, call }));
        }
        frames
    }

    fn describe(&self, trace: &Trace) -> Vec<String> {
        let (inner, outer) = match trace.omitted {
            0 => (
                self.frames(&[&trace.inner[..], &trace.outer].concat()),
                Vec::new(),
            ),
            _ => (self.frames(&trace.inner), self.frames(&trace.outer)),
        };
        let mut lines = Vec::new();
        for entry in folding::fold(&inner, trace.omitted, &outer, |it| &it.function) {
            let Frame { function, call } = match entry {
                Entry::Frame(frame) => frame,
                Entry::Recursion(calls) => {
                    lines.push(format!("… {calls} more calls in this recursion"));
                    continue;
                }
                Entry::Omitted(calls) => {
                    lines.push(format!("… {calls} more calls"));
                    continue;
                }
            };
            let declared = function
                .range
                .and_then(|it| self.place(function.module, it));
            let place = declared.map(|(path, at)| format!("{path}:{}", at.line));
            let place = place.unwrap_or_else(|| self.path(function.module));
            lines.push(format!("in {} ({place})", function.name));
            lines.extend(call.and_then(|it| self.quote_call(function.module, it)));
        }
        lines
    }

    fn quote_call(&self, module: u32, call: ByteRange) -> Option<String> {
        let (source, (path, at)) = (self.source(module)?, self.place(module, call)?);
        let line = text_lines(&source).nth(at.line as usize - 1)?;
        let line = cut(line.trim(), LONGEST_LINE);
        Some(format!("   at {path}:{}: {line}", at.line))
    }

    fn quote_assert(&self, site: &Site) -> Option<Vec<String>> {
        let module = self.module(&site.module)?;
        let source = self.source(module)?;
        let lines = Lines::of(&source.bytes);
        let ranges = self.plan.code[module as usize].requirements.iter();
        let mut ranges = ranges.map(|it| source.range(it.range));
        let range = ranges.find(|it| lines.position(it.start) == site.position);
        let first = site.position.line as usize;
        let last = range.map_or(first, |it| lines.position(it.end).line as usize);

        let quoted = text_lines(&source).skip(first.checked_sub(1)?);
        let quoted = Vec::from_iter(quoted.take((last + 1 - first).min(MOST_LINES)));
        let indent = |it: &String| it.len() - it.trim_start_matches(' ').len();
        let margin = quoted.first().map(indent)?;
        let width = (first + quoted.len() - 1).to_string().len();
        let numbered = (first..).zip(&quoted).map(|(number, line)| {
            let line = cut(line[margin.min(indent(line))..].trim_end(), LONGEST_LINE);
            format!("{number:>width$} | {line}")
        });
        Some(numbered.collect())
    }

    fn place(&self, module: u32, range: ByteRange) -> Option<(String, Position)> {
        let source = self.source(module)?;
        let position = Lines::of(&source.bytes).position(source.range(range).start);
        Some((self.path(module), position))
    }

    fn module(&self, slug: &str) -> Option<u32> {
        let mut modules = self.modules.iter().copied();
        modules.find(|it| self.plan.modules[*it as usize].slug == slug)
    }

    fn path(&self, module: u32) -> String {
        (self.shorten)(&self.plan.modules[module as usize].path)
    }

    fn source(&self, module: u32) -> Option<Rc<Source>> {
        let read = || {
            Source::read(&self.plan.modules[module as usize])
                .ok()
                .map(Rc::new)
        };
        self.sources
            .borrow_mut()
            .entry(module)
            .or_insert_with(read)
            .clone()
    }
}

fn text_lines(source: &Source) -> impl Iterator<Item = String> {
    let lines = source.bytes.split(|it| *it == b'\n');
    lines.map(|it| String::from_utf8_lossy(it).replace('\t', "    "))
}
