//! `sfnd check`: what `sfn check` reports, with its flags and exit codes.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use sfnd_protocol::{CheckReport, Query, question};
use sfnd_session::{ChangeWatcher, Session, all_absolute, query, sfn};

use crate::daemon_args::DaemonArgs;
use crate::diagnostics::{
    Selection, Tally, github, is_of_setup, is_of_version, json, print_excerpts,
};
use crate::output::{self, BAD, CAUTION, DIM, GOOD, WorkingDirectory, count};
use crate::screen::{self, Screen};
use crate::unsaved;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or directories
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print only the summary
    #[arg(short, long)]
    quiet: bool,
    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// How to print findings
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Show every warning, not only the first ten of each code
    #[arg(long)]
    all_warnings: bool,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Do not warn of a bare `assert` in a test (W0210)
    #[arg(long)]
    allow_bare_assert: bool,
    /// Do not report findings with this code
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = crate::diagnostics::known_code)]
    allow: Vec<&'static str>,
    /// Apply the fixes that cannot change what the code means
    #[arg(long, conflicts_with_all = ["watch", "stdin"])]
    fix: bool,
    /// Show those fixes as a diff, and change nothing
    #[arg(long, conflicts_with_all = ["watch", "stdin", "json", "format"])]
    diff: bool,
    /// Check as usual though the project's `sfn` is older or newer than sfnd knows
    #[arg(long)]
    skip_toolchain_check: bool,
    /// Take the one file's text from standard input
    #[arg(long, conflicts_with = "watch")]
    stdin: bool,
    /// Keep running, and print the result again whenever it changes
    #[arg(short, long)]
    watch: bool,
    #[command(flatten)]
    daemon: DaemonArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Human,
    Json,
    Github,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let asks_again = arguments.watch || arguments.fix || arguments.diff;
    let session = arguments.daemon.open()?.for_one_query(!asks_again);
    let paths = all_absolute(&arguments.paths)?;
    let mut query = query(question::Check {
        paths,
        allow_bare_assert: arguments.allow_bare_assert,
    })?;
    if sfn::is_shim_active() && sfnd_commands::is_sfn_newer(query.environment.toolchain.as_deref())?
    {
        return Err(sfn::pass_on().into());
    }
    if arguments.stdin {
        let file = unsaved::only(&arguments.paths, "--stdin")?;
        query.unsaved.push(unsaved::from_stdin(file)?);
    }
    if arguments.watch {
        return keep_checking(arguments, &session, &query);
    }
    if arguments.fix || arguments.diff {
        return fix(arguments, &session, query);
    }
    let report = arguments.check(&session, &query)?;
    let is_unknown = || report.diagnostics.iter().any(is_of_version);
    if sfn::is_shim_active() && is_unknown() && query.environment.toolchain.is_some() {
        return Err(sfn::pass_on().into());
    }
    match arguments.print(&report) {
        // A reader that stops early does not turn a failed check into a pass.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(arguments.exit_code(&report).into()),
    }
}

fn fix(
    arguments: &Arguments,
    session: &Session,
    mut query: Query<question::Check>,
) -> anyhow::Result<ExitCode> {
    let fixer = sfnd_edits::Fixer {
        within: &arguments.paths,
        is_safe: sfnd_profile::catalogue::has_safe_fix,
    };
    let fixed = fixer.run(|unsaved| {
        query.unsaved = unsaved;
        arguments.check(session, &query)
    })?;
    let (fixes, files) = (
        count(fixed.fix_count, "finding"),
        count(fixed.changes.len(), "file"),
    );
    if arguments.diff && !fixed.setup_failed {
        let (cwd, mut out) = (WorkingDirectory::current(), output::plain());
        for change in &fixed.changes {
            let diff = change.diff(cwd.shorten(&change.path.to_string_lossy()));
            output::diff(&mut out, &diff)?;
        }
        out.flush()?;
        writeln!(anstream::stderr(), "would fix {fixes} in {files}")?;
        return Ok(u8::from(!fixed.changes.is_empty()).into());
    }
    if fixed.setup_failed {
        writeln!(
            anstream::stderr(),
            "nothing is fixed until the set-up errors below are mended"
        )?;
    } else if !fixed.changes.is_empty() {
        sfnd_edits::write_all(&fixed.changes)?;
        writeln!(anstream::stderr(), "fixed {fixes} in {files}")?;
    }
    query.unsaved.clear();
    let report = arguments.check(session, &query)?;
    arguments.print(&report)?;
    Ok(arguments.exit_code(&report).into())
}

fn keep_checking(
    arguments: &Arguments,
    session: &Session,
    query: &Query<question::Check>,
) -> anyhow::Result<ExitCode> {
    let mut watcher = ChangeWatcher::new(crate::output::warn);
    let mut shown = None;
    loop {
        let view = (arguments.check(session, query)?, arguments.screen());
        let (report, _) = &view;
        if shown.as_ref() != Some(&view) {
            if arguments.format() == Format::Human {
                screen::clear_screen()?;
            }
            arguments.print(report)?;
        }
        watcher.listen(&report.roots);
        watcher.listen(all_absolute(&arguments.paths)?);
        shown = Some(view);
        watcher.wait();
    }
}

impl Arguments {
    fn check(
        &self,
        session: &Session,
        query: &Query<question::Check>,
    ) -> anyhow::Result<CheckReport> {
        let mut report = session.ask(query)?;
        if self.skip_toolchain_check {
            report.diagnostics.retain(|it| !is_of_version(it));
        }
        report
            .diagnostics
            .retain(|it| is_of_setup(it) || !self.allow.contains(&it.code.as_str()));
        Ok(report)
    }

    fn format(&self) -> Format {
        if self.json { Format::Json } else { self.format }
    }

    /// The screen that a result has to fit, if any.
    fn screen(&self) -> Option<Screen> {
        (self.watch && self.format() == Format::Human).then(Screen::current)?
    }

    fn exit_code(&self, report: &CheckReport) -> u8 {
        if report.setup_failed {
            return 2;
        }
        let fails = report
            .diagnostics
            .iter()
            .any(|it| it.is_error() || self.deny_warnings);
        u8::from(fails || report.files_checked == 0)
    }

    fn print(&self, report: &CheckReport) -> io::Result<()> {
        let cwd = WorkingDirectory::current();
        if report.files_checked == 0 && report.diagnostics.is_empty() {
            writeln!(
                anstream::stderr(),
                "{BAD}error{BAD:#}: there are no .sfn files to check"
            )?;
        }
        if self.format() == Format::Json {
            let document = json::Document::new(report, self.exit_code(report), &cwd);
            let mut out = output::plain();
            output::json_line(&mut out, &document)?;
            return out.flush();
        }
        let selection = self.select(report);
        if let Some(screen) = self.screen() {
            selection.print_screenful(screen, &cwd)?;
            return self.print_summary(report);
        }
        if self.format() == Format::Github {
            let mut out = output::plain();
            github::write(&mut out, &selection.shown)?;
            out.flush()?;
        } else {
            print_excerpts(selection.shown.iter().copied(), &cwd)?;
        }
        selection.print_notes()?;
        self.print_summary(report)
    }

    fn select<'a>(&self, report: &'a CheckReport) -> Selection<'a> {
        let all = report.diagnostics.iter();
        if self.quiet {
            return Selection::of(all.filter(|it| report.setup_failed && is_of_setup(it)));
        }
        let selection = Selection::of(all).without_older_language();
        if self.all_warnings || self.deny_warnings {
            return selection;
        }
        let selection = selection.without_bare_asserts();
        // A screen makes its own choice.
        match self.format() == Format::Github || self.screen().is_some() {
            true => selection,
            false => selection.without_repeated_warnings(),
        }
    }

    fn print_summary(&self, report: &CheckReport) -> io::Result<()> {
        let Tally {
            errors,
            warnings,
            unchecked,
        } = Tally::of(&report.diagnostics);
        let mut out = output::styled();
        write!(
            out,
            "checked {}",
            count(report.files_checked as usize, "file")
        )?;
        match errors {
            0 if report.files_checked == 0 => {}
            0 => write!(out, ": {GOOD}no errors{GOOD:#}")?,
            _ => write!(out, ": {BAD}{}{BAD:#}", count(errors, "error"))?,
        }
        if warnings > 0 {
            let denied = if self.deny_warnings { " (denied)" } else { "" };
            write!(
                out,
                ", {CAUTION}{}{denied}{CAUTION:#}",
                count(warnings, "warning")
            )?;
        }
        if unchecked > 0 {
            write!(out, "; {} not checked", count(unchecked, "declaration"))?;
        }
        if self.watch {
            write!(out, "{DIM}; watching for changes{DIM:#}")?;
        }
        writeln!(out)?;
        out.flush()
    }
}
