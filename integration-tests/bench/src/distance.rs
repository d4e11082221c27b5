//! A command whose results are all in a remote cache, on loopback and through a proxy that delays.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::ensure;
use sfnd_test_server::{Options, Proxy, Server};

use crate::measure::{median, report};
use crate::subject::{Subject, SubjectArguments};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the command runs [default: a generated program, with one module edited before each run]
    #[arg(long, requires = "command")]
    workspace: Option<PathBuf>,
    /// Of the generated program
    #[arg(long, default_value_t = 100)]
    modules: usize,
    /// The port of a cache on 127.0.0.1 [default: one in this process]
    #[arg(long)]
    server: Option<u16>,
    /// A warm `SFND_CACHE_DIR` to fill the server from
    #[arg(long)]
    cache: Option<PathBuf>,
    /// What the proxy adds to a round trip
    #[arg(long, default_value = "50ms", value_parser = humantime::parse_duration)]
    delay: Duration,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    #[command(flatten)]
    subject: SubjectArguments,
    /// The arguments of `sfnd` [default: build]
    #[arg(last = true)]
    command: Vec<String>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let generated = tempfile::tempdir()?;
    let edit = |version| match arguments.workspace {
        Some(_) => Ok(()),
        None => write_program(generated.path(), arguments.modules, version),
    };
    let workspace = arguments.workspace.as_deref().unwrap_or(generated.path());
    let (subject, own) = (
        Subject::new(&arguments.subject, workspace)?,
        Server::start(Options::default())?,
    );
    let port = arguments.server.unwrap_or(own.port);
    let command = |port: u16, cache: &Path| {
        let mut command = subject.command(&arguments.command);
        command.args(arguments.command.is_empty().then_some("build"));
        command.env("SFND_REMOTE_CACHE", format!("grpc://127.0.0.1:{port}"));
        command.env("SFND_CACHE_DIR", cache);
        command
    };
    let (writers, readers) = (
        subject.state().join("writer"),
        subject.state().join("reader"),
    );
    edit(0)?;
    let mut fill = command(port, arguments.cache.as_deref().unwrap_or(&writers));
    placement(fill.env("SFND_REMOTE_CACHE_WRITE", "1"))?;

    let mut version = 0;
    let mut measure = |port| {
        // What is noted of the toolchain stays, as learning that would hide the server's share.
        for shelf in ["blobs", "records"] {
            let _ = fs::remove_dir_all(readers.join("sfnd-builds").join(shelf));
        }
        version += 1;
        edit(version)?;
        let began = Instant::now();
        let placement = placement(&mut command(port, &readers))?;
        anyhow::Ok((began.elapsed(), placement))
    };
    measure(port)?;
    let (mut near, mut far, mut round_trips) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..arguments.rounds.max(1) {
        let proxy = Proxy::start(port, arguments.delay)?;
        near.push(measure(port)?);
        far.push(measure(proxy.port)?);
        round_trips.push(proxy.round_trips());
    }
    let [near, far] = [near, far].map(median);
    for (name, (time, placement)) in [("on loopback", &near), ("at a distance", &far)] {
        report(name, *time, near.0);
        println!("  {placement}");
    }
    println!("round trips, at most: {round_trips:?}");
    Ok(())
}

/// Runs a command, and gives its line about what ran where.
fn placement(command: &mut Command) -> anyhow::Result<String> {
    let output = command.output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{said}");
    let line = said.lines().find_map(|it| it.split_once("actions: "));
    Ok(line.map_or("the server was not used", |it| it.1).to_owned())
}

/// Only the first module differs from one version to the next.
fn write_program(root: &Path, modules: usize, version: usize) -> anyhow::Result<()> {
    let write = |path: &str, text: &str| match fs::read_to_string(root.join(path)) {
        Ok(old) if old == text => Ok(()),
        _ => fs::write(root.join(path), text),
    };
    fs::create_dir_all(root.join("src"))?;
    let capsule =
        "[capsule]\nname = \"bench/far\"\nversion = \"1.0.0\"\n[build]\nkind = \"binary\"\n";
    write("capsule.toml", capsule)?;
    let (mut imports, mut sums) = (String::new(), String::new());
    for index in 0..modules {
        let value = if index == 0 { version } else { index };
        let text = format!("fn f{index}() -> int {{ return {value}; }}\nexport {{ f{index} }};\n");
        write(&format!("src/m{index}.sfn"), &text)?;
        writeln!(imports, "import {{ f{index} }} from \"./m{index}\";")?;
        writeln!(sums, "    sum = sum + f{index}();")?;
    }
    let main =
        format!("fn main() -> int {{\n    let mut sum: int = 0;\n{sums}    return sum;\n}}\n");
    Ok(write("src/main.sfn", &(imports + &main))?)
}
