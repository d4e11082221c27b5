//! What a driver meets on its way, on standard error.

use std::io::{self, Write};

use sfnd_commands::Console;
use sfnd_protocol::Diagnostic;
use sfnd_runner::{Action, Reporter};
use sfnd_toolchain::Failure;

use super::activity::Activity;
use crate::diagnostics::{plain_excerpts, print_excerpts};
use crate::output::{CAUTION, DIM, Inert, WorkingDirectory, note};
use crate::runner::above_bar;

pub struct Stderr {
    pub cwd: WorkingDirectory,
}

impl Console for Stderr {
    fn diagnostics(&self, diagnostics: &[Diagnostic]) -> io::Result<()> {
        above_bar(|| print_excerpts(diagnostics, &self.cwd))
    }

    fn note(&self, text: &str) -> io::Result<()> {
        above_bar(|| note(text))
    }

    fn action_started(&self, action: &Action, why: &str) {
        let (name, why) = (Inert(&action.name), Inert(why));
        let line = format!("{} {name}{DIM}: {why}{DIM:#}\n", action.category);
        let _ = above_bar(|| anstream::stderr().write_all(line.as_bytes()));
    }

    fn warnings_in_brief(&self, warnings: &[Diagnostic]) {
        const SHOWN: usize = 3;
        let mut text = String::new();
        for it in warnings.iter().take(SHOWN) {
            let (path, line) = (
                Inert(self.cwd.shorten(&it.path)),
                it.location.as_ref().map_or(1, |it| it.start.line),
            );
            text += &format!(
                "{CAUTION}warning[{}]{CAUTION:#}: {path}:{line}: {}\n",
                it.code,
                Inert(&it.message)
            );
        }
        if warnings.len() > SHOWN {
            text += &format!(
                "{DIM}and {} more there, which `sfnd check` shows{DIM:#}\n",
                warnings.len() - SHOWN
            );
        }
        let _ = above_bar(|| anstream::stderr().write_all(text.as_bytes()));
    }

    fn tool_warned(&self, text: &str) {
        let _ = above_bar(|| io::stderr().write_all(self.quote_tool(text).as_bytes()));
    }

    /// A heading of ours, then the tool's own words.
    fn describe(&self, failure: &Failure) -> String {
        let (verb, path) = (failure.verb(), Inert(self.cwd.shorten(&failure.path)));
        format!(
            "error: cannot {verb} {path}\n{}",
            self.quote_tool(&failure.message)
        )
    }

    fn quote(&self, diagnostics: &[Diagnostic]) -> String {
        plain_excerpts(diagnostics, &self.cwd)
    }

    fn failed(&self, description: &str, hints: &[Diagnostic]) -> io::Result<()> {
        above_bar(|| io::stderr().write_all(description.as_bytes()))?;
        self.diagnostics(hints)
    }

    fn activity(&self) -> Box<dyn Reporter> {
        Box::new(Activity::default())
    }
}

impl Stderr {
    /// A tool's lines, made safe for a terminal.
    fn quote_tool(&self, text: &str) -> String {
        let quote = |line: &str| {
            let line = match line.split_once("--> ") {
                Some((margin, place)) => format!("{margin}--> {}", self.cwd.shorten(place)),
                None => line.to_owned(),
            };
            format!("{}\n", Inert(&line.replace('\t', "    ")))
        };
        text.trim_end().lines().map(quote).collect()
    }
}
