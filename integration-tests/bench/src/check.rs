//! `check` as a whole process, beside `sfn check`: with no daemon, warm, and after an edit in a body.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use sfnd_syntax::ast::ItemKind;
use tempfile::TempDir;
use wait4::Wait4;
use walkdir::WalkDir;

use crate::measure::{medians, succeed};
use crate::subject::{Subject, SubjectArguments, sources};

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    /// What to check, relative to the workspace
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// The `sfn` to measure beside; it is run twice
    #[arg(long)]
    sfn: Option<PathBuf>,
    /// The file to edit, relative to the workspace [default: the one of median size]
    #[arg(long)]
    edit: Option<PathBuf>,
    #[arg(long, default_value_t = 100)]
    rounds: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

struct Cost {
    time: Duration,
    bytes: u64,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let copy = copy_of_sources(&arguments.workspace)?;
    let root = copy.path().canonicalize()?;
    let sfn = arguments
        .sfn
        .as_deref()
        .map(Path::canonicalize)
        .transpose()
        .context("cannot find sfn")?;
    let prepared = |mut command: Command| {
        command
            .args(&arguments.paths)
            .current_dir(&root)
            .stderr(Stdio::null());
        command.envs(sfn.iter().map(|sfn| ("SFND_TOOLCHAIN", sfn)));
        command
    };
    // Neither gets `--json`, with which `sfn` keeps every file in memory and can run out of it.
    let mut rows = Vec::new();
    if let Some(sfn) = &sfn {
        let mut stock = Command::new(sfn);
        stock
            .arg("check")
            .env("SAILFIN_TOOLCHAIN", "off")
            .env("SAILFIN_BOOTSTRAP", "off");
        let mut stock = prepared(stock);
        let first = cost(&mut stock)?;
        rows.extend([
            ("sfn check, its interfaces staged", cost(&mut stock)?),
            ("sfn check, the first time", first),
        ]);
    }
    let subject = Subject::new(&arguments.subject, &root)?;
    let [mut alone, mut warm] =
        ["--no-daemon", "--require-daemon"].map(|mode| prepared(subject.command(["check", mode])));
    // Files that were written a moment ago are read on every query.
    std::thread::sleep(Duration::from_secs(3));
    let bytes = cost(&mut alone)?.bytes;
    let [time] = medians(arguments.rounds / 5, [&mut || succeed(&mut alone)])?;
    rows.push(("check, no daemon", Cost { time, bytes }));

    succeed(&mut warm)?;
    let [time] = medians(arguments.rounds, [&mut || succeed(&mut warm)])?;
    rows.push((
        "check, warm",
        Cost {
            time,
            bytes: daemon_bytes(&subject)?,
        },
    ));

    let mut edit = BodyEdit::new(&root, arguments)?;
    let [time] = medians(
        arguments.rounds,
        [&mut || edit.make().and_then(|()| succeed(&mut warm))],
    )?;
    rows.push((
        "check, after a body edit",
        Cost {
            time,
            bytes: daemon_bytes(&subject)?,
        },
    ));

    for (name, cost) in &rows {
        print_row(name, cost, &rows[0].1);
    }
    println!("edited: {}", edit.path.strip_prefix(&root)?.display());
    println!("memory is the process's peak, or with a daemon what that holds afterwards");
    Ok(())
}

fn print_row(name: &str, cost: &Cost, yardstick: &Cost) {
    let speed = yardstick.time.as_secs_f64() / cost.time.as_secs_f64();
    print!(
        "{name:<34} {:>10.2} ms {speed:>8.1}× as fast",
        cost.time.as_secs_f64() * 1e3
    );
    let share = 100.0 * cost.bytes as f64 / yardstick.bytes as f64;
    println!(" {:>7.1} MB {share:>6.1}%", cost.bytes as f64 / 1e6);
}

fn cost(command: &mut Command) -> anyhow::Result<Cost> {
    let start = Instant::now();
    let usage = command.stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(
        usage.status.success(),
        "{command:?} ended with {}; the paths must check without errors",
        usage.status
    );
    Ok(Cost {
        time: start.elapsed(),
        bytes: usage.rusage.maxrss,
    })
}

fn daemon_bytes(subject: &Subject) -> anyhow::Result<u64> {
    let status: serde_json::Value =
        serde_json::from_slice(&subject.command(["status", "--json"]).output()?.stdout)?;
    status["rss_bytes"]
        .as_u64()
        .context("the daemon reported no memory")
}

/// `sfn` writes in the workspace, and so does the edit.
fn copy_of_sources(workspace: &Path) -> anyhow::Result<TempDir> {
    let copy = TempDir::with_prefix("sfnd-bench-")?;
    let walk = WalkDir::new(workspace).into_iter();
    for entry in walk.filter_entry(|it| {
        it.file_name() != ".git" && (it.depth(), it.file_name()) != (1, "build".as_ref())
    }) {
        let entry = entry?;
        let target = copy.path().join(entry.path().strip_prefix(workspace)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if matches!(
            target.extension().and_then(|it| it.to_str()),
            Some("sfn" | "toml" | "lock")
        ) {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(copy)
}

/// Puts a statement that is new each time at the start of a function's body.
struct BodyEdit {
    path: PathBuf,
    text: String,
    offset: usize,
    count: usize,
}

impl BodyEdit {
    fn new(root: &Path, arguments: &Arguments) -> anyhow::Result<Self> {
        let mut edits = Vec::new();
        for path in arguments
            .edit
            .as_ref()
            .map_or(&arguments.paths[..], std::slice::from_ref)
        {
            for path in sources(&root.join(path))? {
                ensure!(
                    path.canonicalize()?.starts_with(root),
                    "{} is outside the workspace",
                    path.display()
                );
                let text = fs::read_to_string(&path)?;
                edits.extend(first_body(&text).map(|offset| Self {
                    path,
                    text,
                    offset,
                    count: 0,
                }));
            }
        }
        ensure!(!edits.is_empty(), "there is no function to edit");
        edits.sort_by_key(|edit| edit.text.len());
        Ok(edits.swap_remove(edits.len() / 2))
    }

    fn make(&mut self) -> anyhow::Result<()> {
        self.count += 1;
        let (before, after) = self.text.split_at(self.offset);
        Ok(fs::write(
            &self.path,
            format!("{before}\nlet edited: int = {};{after}", self.count),
        )?)
    }
}

fn first_body(text: &str) -> Option<usize> {
    let arena = sfnd_syntax::Arena::new();
    sfnd_syntax::parse(&arena, text)
        .module
        .items
        .iter()
        .find_map(|item| match item.kind {
            ItemKind::Function(function) if !function.body.statements.is_empty() => {
                Some(function.body.span.start as usize + 1)
            }
            _ => None,
        })
}
