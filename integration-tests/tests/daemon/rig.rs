//! A sandbox with a small project, and ways to watch and upset its daemon.

use std::ffi::OsString;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use sfnd_protocol::Status;
pub use sfnd_test_support::procfs::is_alive;
pub use sfnd_test_support::{Process, wait_until};
use sfnd_test_support::{Run, Sandbox, like, sandbox};

pub const PROJECT: &str = r#"
-- capsule.toml --
[capsule]
name = "acme/app"
version = "1.0.0"
-- src/main.sfn --
import { one } from "./util";

fn main() {
    one();
}
-- src/util.sfn --
export fn one() -> int {
    return 1;
}
"#;

/// `src/util.sfn` with an effect that `src/main.sfn` does not declare.
pub const LOUD_UTIL: &str =
    "export fn one() -> int ![io] {\n    print(\"one\");\n    return 1;\n}\n";

pub const RESOLVE: &[&str] = &["resolve", "--json", "src/main.sfn"];
pub const CHECK: &[&str] = &["check", "src/main.sfn"];
/// A query that does not mention `main.sfn`.
pub const OTHER: &[&str] = &["interface", "--json", "src/util.sfn"];

pub struct Rig {
    sandbox: Sandbox,
    variables: Vec<(&'static str, OsString)>,
}

impl Rig {
    pub fn new() -> Self {
        Self::with_files(PROJECT)
    }

    pub fn with_files(archive: &str) -> Self {
        let sandbox = sandbox!(archive);
        let faults = sandbox.root().with_file_name("faults");
        let variables = vec![("SFND_FAULTS", faults.into())];
        Self { sandbox, variables }
    }

    /// Sets a variable for every later command.
    pub fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    /// A path in the sandbox but outside the workspace.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.root().with_file_name(name)
    }

    pub fn sfnd(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(arguments);
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Another program, in the surroundings that `sfnd` would have.
    pub fn program(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = like(&self.sfnd(&[]), program.as_ref());
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.sfnd(arguments))
    }

    pub fn warm_command(&self, query: &[&str]) -> Command {
        self.sfnd(&[query, &["--require-daemon"]].concat())
    }

    pub fn warm(&self, query: &[&str]) -> Run {
        Run::of(&mut self.warm_command(query))
    }

    pub fn cold(&self, query: &[&str]) -> Run {
        self.run(&[query, &["--no-daemon"]].concat())
    }

    #[track_caller]
    pub fn equals_cold(&self, query: &[&str]) -> Run {
        let warm = self.warm(query);
        assert_eq!(warm, self.cold(query));
        warm
    }

    /// Asserts that the query is answered in-process with one warning, which it returns.
    #[track_caller]
    pub fn falls_back(&self, query: &[&str]) -> String {
        let (run, cold) = (self.run(query), self.cold(query));
        assert_eq!(
            (run.code, &run.stdout),
            (cold.code, &cold.stdout),
            "{run:?}"
        );
        assert_eq!(
            run.stderr.matches("without the daemon").count(),
            1,
            "{run:?}"
        );
        run.stderr
    }

    /// Asks until the files have settled and the answer is memoised: when staleness would show.
    pub fn memoise(&self, query: &[&str]) -> Run {
        let mut run = self.warm(query);
        let recalled = self.status().answers_recalled;
        wait_until("the answer is recalled", || {
            std::thread::sleep(Duration::from_millis(250));
            run = self.warm(query);
            self.status().answers_recalled > recalled
        });
        run
    }

    pub fn daemons(&self) -> Vec<Status> {
        statuses(&mut self.sfnd(&["status", "--json"]))
    }

    /// That of the one daemon that runs.
    #[track_caller]
    pub fn status(&self) -> Status {
        let [status] = self.daemons().try_into().expect("exactly one daemon");
        status
    }

    #[track_caller]
    pub fn start(&self) -> Status {
        serde_json::from_value(self.run(&["start", "--json"]).exits(0).json()).unwrap()
    }

    pub fn log(&self) -> String {
        self.run(&["logs", "--lines", "100000"]).exits(0).stdout
    }

    /// A second build with the same version string: the same program, made longer.
    pub fn other_build(&self, path: &Path, extra_bytes: usize) {
        // Were this process to write it, a child forked meanwhile would keep it busy.
        let script = r#"cp "$0" "$1.new" && truncate -s "+$2" "$1.new" && mv "$1.new" "$1""#;
        let mut copy = self.program("sh", &["-c", script, env!("CARGO_BIN_EXE_sfnd")]);
        Run::of(copy.arg(path).arg(extra_bytes.to_string())).exits(0);
    }

    /// `sfnd serve` on a socket of its own, as a service manager would run it.
    pub fn manage(&self, mut serve: Command, socket: &Path) -> Process {
        let daemon = Process::spawn(serve.args(["serve", "--socket"]).arg(socket));
        wait_until("the daemon listens", || {
            Run::of(self.sfnd(&["status"]).env("SFND_SOCKET", socket)).code == Some(0)
        });
        daemon
    }
}

impl Deref for Rig {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

#[track_caller]
pub fn statuses(command: &mut Command) -> Vec<Status> {
    let lines = Run::of(command).exits(0).json_lines().into_iter();
    lines
        .map(|line| serde_json::from_value(line).unwrap())
        .collect()
}

#[track_caller]
pub fn wait_for_exit(pid: u32) {
    wait_until("the process ends", || !is_alive(pid));
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

pub fn kill(pid: u32) {
    signal(pid, Signal::KILL);
    wait_for_exit(pid);
}

pub fn freeze(pid: u32) {
    signal(pid, Signal::STOP);
    wait_until("every thread is stopped", || {
        let mut threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
        threads.all(|thread| {
            let stat = fs::read_to_string(thread.path().join("stat"));
            stat.is_ok_and(|stat| stat.contains(") T "))
        })
    });
}

#[track_caller]
pub fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}
