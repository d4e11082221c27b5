//! The same workloads on generated workspaces of growing size.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;
use std::{fs, io};

use tempfile::TempDir;

use crate::edit::BodyEdit;
use crate::generate::{self, FOUNDATION, HOME, SMALL_TEST};
use crate::measure::{medians, peak_bytes, settle, succeed};
use crate::subject::{Subject, SubjectArguments};

#[derive(clap::Args)]
pub struct Arguments {
    /// Numbers of files
    #[arg(default_values_t = [1_600, 16_000, 160_000])]
    sizes: Vec<usize>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

/// A name with its unit, and a figure.
type Row = (&'static str, f64);

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let columns: Vec<_> = (arguments.sizes.iter())
        .map(|size| measure(arguments, *size))
        .collect::<Result<_, _>>()?;
    print!("{:<28}", "files");
    arguments
        .sizes
        .iter()
        .for_each(|size| print!("{size:>10}{:8}", ""));
    for (index, (name, _)) in columns[0].iter().enumerate() {
        print!("\n{name:<28}");
        let mut previous = None;
        for (_, figure) in columns.iter().map(|column| column[index]) {
            let growth = previous
                .replace(figure)
                .map(|it| format!("{:.1}×", figure / it));
            print!("{figure:>10.1}{:>8}", growth.unwrap_or_default());
        }
    }
    println!();
    Ok(())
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
    let check = "check --deny-warnings --json";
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
    rows.push(("check, warm (ms)", milliseconds(&warm)?));
    rows.push(("daemon (MB)", subject.daemon()?.rss_bytes as f64 / 1e6));
    succeed(&mut command(&small))?;
    rows.push(("one small test, warm (ms)", milliseconds(&small)?));
    rows.push(("stat of each manifest (ms)", manifest_stats(root.path())?));
    let edit = BodyEdit::of_median(vec![root.path().join(FOUNDATION)])?;
    let mut edited = || edit.make().and_then(|()| succeed(&mut command(&warm)));
    let [time] = medians(arguments.rounds, [&mut edited])?;
    rows.push(("check, after an edit (ms)", time.as_secs_f64() * 1e3));
    settle();
    succeed(&mut command(&warm))?;
    succeed(&mut command("stop"))?;
    let began = Instant::now();
    succeed(&mut command(&warm))?;
    rows.push(("check, restarted (ms)", began.elapsed().as_secs_f64() * 1e3));
    Ok(rows)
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
