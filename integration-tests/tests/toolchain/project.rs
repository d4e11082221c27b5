//! A sandbox with a toolchain.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use serde_json::Value;
use sfnd_test_support::{Run, Sandbox, Txtar, wait_until};

/// Valid Sailfin, and within what the stand-in reads.
pub const SHOP: &str = r#"
-- capsule.toml --
[capsule]
name = "acme/shop"
version = "1.2.3"

[build]
kind = "binary"
-- src/rates.sfn --
let RATE: int = 10;
struct Price { net: int; tax: int; }
fn tax(cents: int) -> int { return cents + 1; }
fn unused() -> int { return 0; }
export { RATE, Price, tax };
-- src/cart.sfn --
import { RATE, Price, tax } from "./rates";
fn total(cents: int) -> int { return cents + tax(5) + RATE; }
fn price() -> Price { return Price { net: 70, tax: 7 }; }
export { total, price };
-- src/main.sfn --
import { total, price } from "./cart";
fn main() ![io] { print("${total(100) + price().tax}"); }
-- tests/cart_test.sfn --
import { total } from "../src/cart";
test "total adds tax" { assert total(100) == 116; }
@tag("slow")
test "an empty cart" { assert total(0) == 16; }
-- tests/rates_test.sfn --
import { tax } from "../src/rates";
test "tax" { assert tax(1) == 2; }
"#;

const RUNTIME: &str = r#"
-- capsule.toml --
[capsule]
name = "sfn/runtime-native"

[build]
kind = "runtime"
sfn-source-root = "sfn"
sfn-module-prefix = "runtime/sfn"
sfn-sources = ["sfn/io.sfn"]
prelude-entry = "prelude.sfn"
-- prelude.sfn --
fn prelude() -> int { return 0; }
-- sfn/io.sfn --
fn sfn_write() -> int { return 0; }
"#;

static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let source =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../integration-tests/stand-in/src/main.rs");
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (built, kept) = (
        directory.path().join("stand-in"),
        directory.path().with_file_name("stand-in"),
    );
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    Run::of(
        rustc
            .args(["--edition=2024", "-Cstrip=symbols", "-o"])
            .args([&built, &source]),
    )
    .exits(0);
    fs::rename(built, &kept).unwrap();
    kept
});

pub struct Project {
    sandbox: Sandbox,
    /// Holds `bin/` and `runtime/`. `None` with a real toolchain.
    tools: Option<tempfile::TempDir>,
    /// Instead of the sandbox's own.
    pub cache: Option<PathBuf>,
    variables: Mutex<Vec<(&'static str, PathBuf)>>,
}

impl Project {
    pub fn with_stand_in(archive: &Txtar) -> Self {
        let tools = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        for directory in ["bin", "runtime/sfn"] {
            fs::create_dir_all(tools.path().join(directory)).unwrap();
        }
        for name in ["sfn", "clang", "ld.lld", "stand-in-run"] {
            fs::hard_link(&*STAND_IN, tools.path().join("bin").join(name)).unwrap();
        }
        fs::write(tools.path().join("bin/start.o"), "; start\n").unwrap();
        for (path, text) in Txtar::parse(RUNTIME).files {
            fs::write(tools.path().join("runtime").join(path), text).unwrap();
        }
        Self {
            sandbox: Sandbox::new(env!("CARGO_BIN_EXE_sfnd"), archive),
            tools: Some(tools),
            cache: None,
            variables: Mutex::default(),
        }
    }

    /// They share one cache, since each would otherwise build the runtime.
    pub fn with_real_toolchain(archive: &Txtar) -> Self {
        Self {
            sandbox: Sandbox::new(env!("CARGO_BIN_EXE_sfnd"), archive),
            tools: None,
            cache: Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("real-toolchain")),
            variables: Mutex::default(),
        }
    }

    pub fn new(archive: &str) -> Self {
        Self::with_stand_in(&Txtar::parse(archive))
    }

    /// The shop, with a stand-in that says it is this version.
    pub fn with_version(version: &str) -> Self {
        let project = Self::new(SHOP);
        fs::write(project.tool("version"), version).unwrap();
        project
    }

    /// A file of the stand-in's installation, from its `bin/`.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.tools.as_ref().unwrap().path().join("bin").join(name)
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.command_of(arguments.split_whitespace())
    }

    pub fn command_of(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = self.sandbox.command(arguments);
        match self.tools {
            Some(_) => command.env("PATH", self.tool("")),
            None => command
                .envs(["PATH", "SFND_TOOLCHAIN"].map(|name| (name, env::var_os(name).unwrap()))),
        };
        // A test that fails keeps its scratch directory, which should go with the sandbox.
        command.env("TMPDIR", self.root().parent().unwrap());
        command.envs(self.cache.as_ref().map(|it| ("SFND_CACHE_DIR", it)));
        command.envs(self.variables.lock().unwrap().clone());
        command
    }

    /// For every later command.
    pub fn set_variables(&self, variables: impl IntoIterator<Item = (&'static str, PathBuf)>) {
        self.variables.lock().unwrap().extend(variables);
    }

    pub fn sfnd(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        let mut command = self.command(arguments);
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// What the program prints.
    #[track_caller]
    pub fn output(&self) -> String {
        self.sfnd("run --require-daemon")
            .exits(0)
            .stdout
            .trim()
            .to_owned()
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.path(file)).unwrap();
        assert!(text.contains(old), "{file} has no {old:?}");
        self.write(file, text.replacen(old, new, 1));
    }

    /// What the stand-in has done since the last call, sorted.
    pub fn actions(&self) -> Vec<String> {
        let log = fs::read_to_string(self.tool("log")).unwrap_or_default();
        let _ = fs::remove_file(self.tool("log"));
        let mut actions = Vec::from_iter(log.lines().map(str::to_owned));
        actions.sort();
        actions
    }

    /// Starts a command, and returns when the stand-in waits at the start of an action.
    pub fn spawn_held(&self, arguments: &str, action: &str) -> Child {
        self.actions();
        fs::write(self.tool("hold"), action).unwrap();
        let child = self.spawn(arguments);
        wait_until(&format!("a tool began {action:?}"), || {
            fs::read_to_string(self.tool("log")).is_ok_and(|log| log.contains(action))
        });
        child
    }

    pub fn release(&self, child: Child) -> Run {
        fs::remove_file(self.tool("hold")).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// Gives a tool other bytes, and leaves it working.
    pub fn rebuild_tool(&self, name: &str) {
        // In another process, as a file that this one had open for writing might not start.
        let script = r#"cp "$1" "$1.new" && echo >> "$1.new" && mv "$1.new" "$1""#;
        Run::of(
            Command::new("sh")
                .args(["-c", script, "sh"])
                .arg(self.tool(name)),
        )
        .exits(0);
    }

    pub fn cache_root(&self) -> PathBuf {
        self.sfnd("cache --json").json()["path"]
            .as_str()
            .unwrap()
            .into()
    }
}

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

pub fn case(name: &str) -> Txtar {
    let mut cases = Txtar::cases("toolchain").into_iter();
    cases.find(|(it, _)| it == name).unwrap().1
}

/// `name: status` for each test event, with the kind of a skip.
pub fn verdicts(run: &Run) -> Vec<String> {
    let events = run
        .json_lines()
        .into_iter()
        .filter(|it| it["event"] == "test");
    let describe = |it: Value| {
        let status = it.get("skip_kind").unwrap_or(&it["status"]);
        format!(
            "{}: {}",
            it["name"].as_str().unwrap(),
            status.as_str().unwrap()
        )
    };
    events.map(describe).collect()
}

#[track_caller]
pub fn is_handed_over(run: &Run) -> bool {
    assert_eq!(run.code, Some(0), "{}{}", run.stdout, run.stderr);
    run.stdout.contains("the stand-in was handed")
}

pub fn summary(run: &Run) -> Value {
    run.json_lines().pop().unwrap()
}
