//! What an editor waits for, measured at its end of `sfnd lsp`. Edits stay in its buffers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use sfnd_test_support::{Editor, procfs, uri};
use tempfile::TempDir;

use crate::generate::{self, FOUNDATION, HOME};
use crate::measure::{Row, percentile, print_growth, settle};
use crate::subject::{Subject, SubjectArguments, sources};

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    /// The file to type in, from the workspace [default: the largest]
    #[arg(long)]
    file: Option<PathBuf>,
    /// The name whose references are found
    #[arg(long)]
    symbol: Option<String>,
    #[arg(long, default_value_t = 300)]
    rounds: usize,
    /// Keystrokes over which memory is followed
    #[arg(long, default_value_t = 10_000)]
    edits: usize,
    /// Files that are open meanwhile
    #[arg(long, default_value_t = 50)]
    open: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

#[derive(clap::Args)]
pub struct ScaleArguments {
    /// Numbers of files
    #[arg(default_values_t = [1_600, 160_000])]
    sizes: Vec<usize>,
    #[arg(long, default_value_t = 300)]
    rounds: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

/// An open file, and a place before its middle `return` at which statements are typed.
struct Buffer {
    uri: String,
    text: String,
    line: usize,
    column: usize,
    keystrokes: usize,
    typed: usize,
}

/// In milliseconds.
struct Percentiles {
    median: f64,
    p95: f64,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let root = arguments.workspace.canonicalize()?;
    let subject = Subject::new(&arguments.subject, &root)?;
    let mut files = sources(&root)?;
    files.sort_by_cached_key(|it| std::cmp::Reverse(it.metadata().map_or(0, |it| it.len())));
    let file = arguments.file.as_ref().map(|it| root.join(it));
    let file = file
        .or(files.first().cloned())
        .context("there is no .sfn file")?;
    let mut buffer = Buffer::new(&file)?.context("the file has no `return` to type before")?;
    let (rounds, few_rounds) = (arguments.rounds, arguments.rounds.div_ceil(10));
    let lsp = || subject.command(["lsp", "--require-daemon"]);
    println!("{}, {} lines", file.display(), buffer.text.lines().count());

    let check = ["check".as_ref(), "--no-daemon".as_ref(), file.as_os_str()];
    let cold = sample(few_rounds, |_| timed(|| subject.ask(check)))?;
    let report = |name: &str, it: &Percentiles| {
        println!(
            "{name:<32} {:>9.2} {:>9.2} {:>13.1}×",
            it.median,
            it.p95,
            cold.p95 / it.p95
        );
    };
    println!(
        "{:<32} {:>9} {:>9} {:>14}",
        "ms", "median", "95th", "check / 95th"
    );
    report("check --no-daemon", &cold);

    let mut editor = start(&mut lsp(), &root, &buffer);
    // A new daemon is busy at first with the check of all importers.
    settle();
    let starting = |_| {
        let began = Instant::now();
        let _editor = start(&mut lsp(), &root, &buffer);
        Ok(began.elapsed())
    };
    report("start to first diagnostics", &sample(few_rounds, starting)?);
    report(
        "keystroke to diagnostics",
        &sample(rounds, |_| Ok(buffer.keystroke(&mut editor)))?,
    );
    // Each follows a keystroke, so that no answer is a repeated one.
    for (method, pointer) in [("completion", "/items/0"), ("definition", "/0")] {
        let mut found = 0;
        let times = sample(rounds, |round| {
            buffer.keystroke(&mut editor);
            let params = buffer.in_a_name(round)?;
            timed(|| {
                let answer = editor.ask(&format!("textDocument/{method}"), params);
                found += usize::from(answer.pointer(pointer).is_some());
                Ok(())
            })
        })?;
        ensure!(
            found > rounds / 2,
            "only {found} requests for {method} found anything"
        );
        report(method, &times);
    }
    if let Some(name) = &arguments.symbol {
        let symbols = editor.ask("workspace/symbol", json!({ "query": name }));
        let mut symbols = symbols.as_array().into_iter().flatten();
        let place = &symbols
            .find(|it| it["name"] == **name)
            .context("no such symbol")?["location"];
        let params =
            json!({ "textDocument": { "uri": place["uri"] }, "position": place["range"]["start"] });
        let ask = |editor: &mut Editor| editor.ask("textDocument/references", params.clone());
        let count = ask(&mut editor).as_array().map_or(0, Vec::len);
        let times = sample(few_rounds, |_| {
            buffer.keystroke(&mut editor);
            timed(|| Ok(ask(&mut editor)))
        })?;
        report(&format!("{count} references to {name}"), &times);
    }

    let others = files.iter().filter(|it| **it != file);
    let others = others.filter_map(|it| Buffer::new(it).ok()?);
    let mut buffers = Vec::from_iter(others.take(arguments.open.saturating_sub(1)));
    buffers.iter().for_each(|it| it.open(&mut editor));
    let crowded = sample(rounds, |_| Ok(buffer.keystroke(&mut editor)))?;
    buffers.push(buffer);
    report(
        &format!("keystroke, {} files open", buffers.len()),
        &crowded,
    );
    follow_memory(&subject, &mut editor, &mut buffers, arguments.edits)
}

pub fn run_scale(arguments: &ScaleArguments) -> anyhow::Result<()> {
    print_growth(
        "files",
        &arguments.sizes,
        |size| -> anyhow::Result<Vec<Row>> {
            let directory = TempDir::with_prefix("sfnd-scale-")?;
            let root = directory.path().canonicalize()?;
            generate::workspace(&root, size, 1)?;
            settle();
            let subject = Subject::new(&arguments.subject, &root)?;
            let mut buffer = Buffer::new(&root.join(FOUNDATION))?.context("nowhere to type")?;
            let mut lsp = subject.command(["lsp", "--require-daemon"]);
            let mut editor = start(lsp.env("HOME", root.join(HOME)), &root, &buffer);
            let times = sample(arguments.rounds, |_| Ok(buffer.keystroke(&mut editor)))?;
            Ok(vec![
                ("keystroke, median (ms)", times.median),
                ("keystroke, 95th (ms)", times.p95),
            ])
        },
    )
}

fn follow_memory(
    subject: &Subject,
    editor: &mut Editor,
    buffers: &mut [Buffer],
    edits: usize,
) -> anyhow::Result<()> {
    println!("{:<32} {:>9} {:>9} {:>9}", "MB", "server", "daemon", "both");
    for step in 0..=5 {
        // The pause lets the server check the importers, as it does for a person.
        settle();
        let server = procfs::resident_memory(editor.pid()) as f64 / 1e6;
        let daemon = subject.daemon()?.rss_bytes as f64 / 1e6;
        let name = format!("after {} edits", edits / 5 * step);
        println!(
            "{name:<32} {server:>9.1} {daemon:>9.1} {:>9.1}",
            server + daemon
        );
        for edit in (0..edits / 5).filter(|_| step < 5) {
            buffers[edit / 20 % buffers.len()].keystroke(editor);
        }
    }
    Ok(())
}

fn start(command: &mut Command, root: &Path, buffer: &Buffer) -> Editor {
    let mut editor = Editor::spawn(command);
    editor.initialize(&[root], json!({}));
    buffer.open(&mut editor);
    editor
}

fn timed<T>(work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<Duration> {
    let began = Instant::now();
    work().map(|_| began.elapsed())
}

fn sample(
    rounds: usize,
    measure: impl FnMut(usize) -> anyhow::Result<Duration>,
) -> anyhow::Result<Percentiles> {
    let mut times: Vec<_> = (0..rounds.max(1)).map(measure).collect::<Result<_, _>>()?;
    let mut at = |percent| percentile(&mut times, percent).as_secs_f64() * 1e3;
    Ok(Percentiles {
        median: at(50),
        p95: at(95),
    })
}

impl Buffer {
    fn new(file: &Path) -> anyhow::Result<Option<Self>> {
        let text = fs::read_to_string(file)?;
        let returns = text.lines().enumerate().filter_map(|(line, it)| {
            let statement = it.trim_start();
            statement
                .starts_with("return")
                .then(|| (line, it.len() - statement.len()))
        });
        let returns = Vec::from_iter(returns);
        Ok(returns.get(returns.len() / 2).map(|&(line, column)| Self {
            uri: uri(file),
            text,
            line,
            column,
            keystrokes: 0,
            typed: 0,
        }))
    }

    fn open(&self, editor: &mut Editor) {
        editor.open(&self.uri, &self.text);
        editor.diagnostics(&self.uri);
    }

    /// Types on in a statement, which is unfinished most of the time, or deletes it once it is whole.
    fn keystroke(&mut self, editor: &mut Editor) -> Duration {
        let statement = format!("let v{:07} = 1; ", self.keystrokes - self.typed);
        let key = statement.get(self.typed..=self.typed).unwrap_or_default();
        let at = |typed| json!({ "line": self.line, "character": self.column + typed });
        let start = if key.is_empty() { 0 } else { self.typed };
        let began = Instant::now();
        editor.edit(
            &self.uri,
            json!({ "start": at(start), "end": at(self.typed) }),
            key,
        );
        editor.diagnostics(&self.uri);
        (self.keystrokes, self.typed) = (self.keystrokes + 1, start + key.len());
        began.elapsed()
    }

    /// Two letters into one of the names that are assigned or returned, all over the file.
    fn in_a_name(&self, round: usize) -> anyhow::Result<Value> {
        let lines = self
            .text
            .lines()
            .enumerate()
            .filter(|it| it.0 != self.line && it.1.is_ascii());
        let places = Vec::from_iter(lines.filter_map(|(line, text)| {
            let (_, value) = text
                .split_once(" = ")
                .or_else(|| text.split_once("return "))?;
            let name = value
                .split(|it: char| !it.is_alphanumeric() && it != '_')
                .next()?;
            let is_name = name.len() > 2 && !["true", "false", "null"].contains(&name);
            is_name.then(|| json!({ "line": line, "character": text.len() - value.len() + 2 }))
        }));
        let place = places.get(round * 7919 % places.len().max(1));
        Ok(json!({ "textDocument": { "uri": self.uri }, "position": place.context("no names")? }))
    }
}
