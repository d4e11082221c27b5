//! The same workloads on generated workspaces of growing size.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;
use std::{fs, io};

use sfnd_engine::{Cancellation, Engine, Moment};
use sfnd_protocol::{Environment, Query, Question, UnsavedFile};
use tempfile::TempDir;

use crate::generate::{self, FOUNDATION, HOME, SMALL_TEST};
use crate::measure::{QUICK_ROUNDS, Row, medians, peak_bytes, print_growth, settle, succeed};
use crate::subject::{Subject, SubjectArguments};

#[derive(clap::Args)]
pub struct Arguments {
    /// Numbers of files
    #[arg(default_values_t = [1_600, 16_000, 160_000])]
    sizes: Vec<usize>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    print_growth("files", &arguments.sizes, |size| measure(arguments, size))
}

fn measure(arguments: &Arguments, size: usize) -> anyhow::Result<Vec<Row>> {
    let root = TempDir::with_prefix("sfnd-scale-")?;
    generate::workspace(root.path(), size, arguments.seed)?;
    let subject = Subject::new(&arguments.subject, root.path())?;
    let command = |line: &str| {
        let mut command = subject.command(line.split(' '));
        command
            .env("HOME", root.path().join(HOME))
            .stderr(Stdio::null());
        command
    };
    let milliseconds = |line: &str| {
        let [time] = medians(arguments.rounds, [&mut || succeed(&mut command(line))])?;
        anyhow::Ok(time.as_secs_f64() * 1e3)
    };
    let megabytes = |line: &str| anyhow::Ok(peak_bytes(&mut command(line))? as f64 / 1e6);
    let check = "check --json";
    let (cold, warm) = (
        format!("{check} --no-daemon"),
        format!("{check} --require-daemon"),
    );
    let affected = format!("affected --no-daemon {FOUNDATION}");
    let small = format!("resolve --json --require-daemon --for test {SMALL_TEST}");

    settle();
    let mut rows = vec![
        ("check, no daemon (MB)", megabytes(&cold)?),
        ("check, no daemon (ms)", milliseconds(&cold)?),
        ("affected, no daemon (MB)", megabytes(&affected)?),
        ("affected, no daemon (ms)", milliseconds(&affected)?),
    ];
    succeed(&mut command(&warm))?;
    let unchanged = milliseconds(&warm)?;
    rows.push(("check, warm (ms)", unchanged));
    rows.push(("daemon (MB)", subject.daemon()?.rss_bytes as f64 / 1e6));
    succeed(&mut command(&small))?;
    rows.push(("one small test, warm (ms)", milliseconds(&small)?));
    rows.push(("stat of each manifest (ms)", manifest_stats(root.path())?));
    let foundation = root.path().join(FOUNDATION);
    let original = fs::read_to_string(&foundation)?;
    // Each round has a number of its own, so that no cache has seen its text.
    let mut number = 0;
    let mut after = |change: &dyn Fn(usize) -> io::Result<()>| {
        let mut changed = || {
            number += 1;
            change(number)?;
            succeed(&mut command(&warm))
        };
        anyhow::Ok(medians(arguments.rounds, [&mut changed])?[0].as_secs_f64() * 1e3)
    };
    let write = |text: String| fs::write(&foundation, text);
    let body = after(&|number| write(edit_body(&original, number)))?;
    let signature = after(&|number| write(edit_signature(&original, number)))?;
    let import = after(&|number| {
        write(format!(
            "import {{}} from \"./m{}\";\n{original}",
            2 + number % 8
        ))
    })?;
    let new_file = after(&|number| {
        let file = foundation.with_file_name(format!("new{number}.sfn"));
        fs::write(file, format!("export fn new{number}() {{ }}\n"))
    })?;
    rows.extend([
        ("check, after a body edit (ms)", body),
        ("  as a multiple of warm", body / unchanged),
        ("check, after a signature edit (ms)", signature),
        ("check, after an import edit (ms)", import),
        ("check, after a new file (ms)", new_file),
        (
            "daemon after the edits (MB)",
            subject.daemon()?.rss_bytes as f64 / 1e6,
        ),
    ]);
    settle();
    succeed(&mut command(&warm))?;
    succeed(&mut command("stop"))?;
    let began = Instant::now();
    succeed(&mut command(&warm))?;
    rows.push(("check, restarted (ms)", began.elapsed().as_secs_f64() * 1e3));
    drop(subject);
    rows.extend(keystrokes(root.path(), &original)?);
    Ok(rows)
}

fn edit_body(text: &str, number: usize) -> String {
    text.replacen(
        "let mut total: int = 0",
        &format!("let mut total: int = 0 * {number}"),
        1,
    )
}

fn edit_signature(text: &str, number: usize) -> String {
    text.replacen(
        "name: string)",
        &format!("name: string, extra{number}: int = 0)"),
        1,
    )
}

/// The whole workspace is checked with one buffer that keeps changing, by the engine that this
/// program was built with. As an editor may, it does without a new look at the disk.
fn keystrokes(root: &Path, original: &str) -> anyhow::Result<[Row; 3]> {
    let path = |relative: &str| root.join(relative).to_string_lossy().into_owned();
    let mut query = Query {
        environment: Environment {
            home: Some(path(HOME)),
            ..Environment::default()
        },
        unsaved: Vec::new(),
        question: Question::Check {
            paths: vec![path(".")],
            allow_bare_assert: false,
        },
    };
    let (engine, asked) = (Engine::new(u64::MAX), Moment::now());
    engine.answer_encoded(&query, asked, &Cancellation::default())?;
    let mut number = 0;
    let mut typing = |edit: &dyn Fn(&str, usize) -> String| {
        let mut keystroke = || {
            number += 1;
            let (path, text) = (path(FOUNDATION), edit(original, number));
            query.unsaved = vec![UnsavedFile { path, text }];
            Ok(engine
                .answer_encoded(&query, asked, &Cancellation::default())
                .map(drop)?)
        };
        anyhow::Ok(medians(QUICK_ROUNDS, [&mut keystroke])?[0].as_secs_f64() * 1e3)
    };
    let unknown_name = |text: &str, number| text.replacen("name.length", &format!("n{number}"), 1);
    Ok([
        ("keystroke in a body (ms)", typing(&edit_body)?),
        ("keystroke in a signature (ms)", typing(&edit_signature)?),
        ("keystroke in an unknown name (ms)", typing(&unknown_name)?),
    ])
}

/// The least that a query can do: any member's manifest could make it an implicit provider.
fn manifest_stats(root: &Path) -> anyhow::Result<f64> {
    let manifest = |member: io::Result<fs::DirEntry>| Ok(member?.path().join("capsule.toml"));
    let manifests: Vec<_> =
        (fs::read_dir(root.join("libs"))?.map(manifest)).collect::<io::Result<_>>()?;
    let mut stat = || {
        Ok(manifests
            .iter()
            .try_for_each(|it| fs::metadata(it).map(drop))?)
    };
    Ok(medians(9, [&mut stat])?[0].as_secs_f64() * 1e3)
}
