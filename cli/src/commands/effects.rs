//! `sfnd effects`: the chain of calls by which a function needs each of its effects.

use std::io::{self, Write};
use std::process::ExitCode;

use serde::Serialize;
use sfnd_protocol::editor::{EffectChain, EffectTrace, Effects};

use super::symbol::{JsonPlace, SymbolArgs, position};
use crate::output::{self, BAD, BOLD, DIM, Inert, NAME, WorkingDirectory};

#[derive(Serialize)]
struct JsonTrace<'a> {
    function: &'a str,
    signature: &'a str,
    #[serde(flatten)]
    place: JsonPlace<'a>,
    effects: Vec<JsonChain<'a>>,
}

#[derive(Serialize)]
struct JsonChain<'a> {
    effect: &'a str,
    declared: bool,
    calls: Vec<JsonCall<'a>>,
}

#[derive(Serialize)]
struct JsonCall<'a> {
    callee: &'a str,
    #[serde(flatten)]
    site: JsonPlace<'a>,
}

pub fn run(symbol: &SymbolArgs) -> anyhow::Result<ExitCode> {
    symbol.answer(|subject| Effects { subject }, print)
}

fn print(trace: EffectTrace, as_json: bool, cwd: &WorkingDirectory) -> anyhow::Result<ExitCode> {
    if as_json {
        let line = JsonTrace {
            function: &trace.function.name,
            signature: &trace.function.signature,
            place: JsonPlace::new(&trace.function.place, cwd),
            effects: Vec::from_iter(trace.effects.iter().map(|it| JsonChain::new(it, cwd))),
        };
        output::json_line(&mut io::stdout(), &line)?;
    } else {
        print_text(&trace, cwd)?;
    }
    let lacks_one = trace.effects.iter().any(|it| !it.is_declared);
    Ok(ExitCode::from(u8::from(lacks_one)))
}

impl<'a> JsonChain<'a> {
    fn new(chain: &'a EffectChain, cwd: &WorkingDirectory) -> Self {
        let calls = chain.calls.iter().map(|it| JsonCall {
            callee: &it.callee,
            site: JsonPlace::new(&it.site, cwd),
        });
        Self {
            effect: &chain.effect,
            declared: chain.is_declared,
            calls: calls.collect(),
        }
    }
}

fn print_text(trace: &EffectTrace, cwd: &WorkingDirectory) -> io::Result<()> {
    let mut out = output::styled();
    writeln!(out, "{BOLD}{}{BOLD:#}", Inert(&trace.function.signature))?;
    if trace.effects.is_empty() {
        writeln!(out, "needs no effect")?;
    }
    for chain in &trace.effects {
        write!(out, "{NAME}{}{NAME:#}", Inert(&chain.effect))?;
        match (chain.is_declared, chain.calls.is_empty()) {
            (false, _) => writeln!(out, ", {BAD}which it does not declare{BAD:#}")?,
            (true, true) => writeln!(out, ", which no call in it needs")?,
            (true, false) => writeln!(out)?,
        }
        let width = chain
            .calls
            .iter()
            .map(|it| it.callee.len())
            .max()
            .unwrap_or(0);
        for call in &chain.calls {
            let site = position(&call.site, cwd);
            writeln!(
                out,
                "  calls {:width$}  {DIM}{site}{DIM:#}",
                Inert(&call.callee)
            )?;
        }
    }
    out.flush()
}
