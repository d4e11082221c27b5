//! Runs each `console` block as one shell session, in a copy of `examples/shop`.
//!
//! A line that starts with `$ ` is a command, and a `\` continues it. The lines below are all that it
//! prints on both streams, where `...` stands for any text in a line or, alone, for any lines. A
//! command with no lines below it may print anything, and must succeed.
//!
//! The home and the `PATH` are the sandbox's. Besides `sfnd`, only `TOOLS` can be found.

use std::fs;
use std::os::unix::fs::symlink;

use regex_lite::{Regex, escape};
use sfnd_test_support::{Run, Sandbox, like, sandbox};

use crate::assert_none;
use crate::page::{Kind, Page, Part, manual, repository};

const TOOLS: &[&str] = &[
    "cat", "cp", "grep", "head", "mkdir", "mv", "rm", "sed", "sh", "sort", "tail", "timeout", "wc",
];
/// For an example that never ends, such as one with `--watch`.
const DEADLINE: &str = "120";

struct Step {
    command: String,
    shown: Vec<String>,
}

fn steps(block: &str) -> Vec<Step> {
    let mut steps = Vec::<Step>::new();
    for line in block.replace("\\\n", " ").lines() {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push(Step {
                command: command.into(),
                shown: Vec::new(),
            }),
            None => (steps
                .last_mut()
                .expect("a console block starts with `$ `")
                .shown)
                .push(line.into()),
        }
    }
    steps
}

impl Step {
    fn accepts(&self, printed: &str, code: &str) -> bool {
        let pattern = self.shown.iter().map(|line| match line.trim_end() {
            "..." => r"(.*\n)*".to_owned(),
            line => Vec::from_iter(line.split("...").map(escape)).join(".*") + r" *\n",
        });
        let pattern = Regex::new(&format!(r"^{}\n*$", String::from_iter(pattern))).unwrap();
        match self.shown.is_empty() {
            true => code == "0",
            false => pattern.is_match(printed),
        }
    }
}

fn shop() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.copy_in(&repository().join("examples/shop"));
    let bin = sandbox.root().with_file_name("bin");
    fs::create_dir(&bin).unwrap();
    symlink(env!("CARGO_BIN_EXE_sfnd"), bin.join("sfnd")).unwrap();
    for tool in TOOLS {
        symlink(which::which(tool).unwrap(), bin.join(tool)).unwrap();
    }
    sandbox
}

fn faults(block: &Part) -> Vec<String> {
    let (sandbox, steps) = (shop(), steps(&block.text));
    let mut script = String::from("exec 2>&1\n");
    for step in &steps {
        // The session is in the example already.
        let command = step.command.replace("cd examples/shop", "true");
        script += &format!("{command}\ncode=$?; printf '\\0%s\\0' $code; (exit $code)\n");
    }
    let mut shell = like(&sandbox.command([""; 0]), "timeout");
    shell.args([DEADLINE, "sh", "-c", &script]);
    shell.env("PATH", sandbox.root().with_file_name("bin"));
    shell.env("HOME", sandbox.root().with_file_name("home"));
    let transcript = Run::of(&mut shell).stdout;

    let mut pieces = transcript.split('\0');
    let mut faults = Vec::new();
    for step in steps {
        let (printed, code) = (pieces.next().unwrap_or_default(), pieces.next());
        if !code.is_some_and(|code| step.accepts(printed, code)) {
            let (place, command) = (&block.place, step.command);
            let code = code.unwrap_or("no code");
            faults.push(format!(
                "{place}: `{command}` ended with {code} and printed:\n{printed}"
            ));
        }
    }
    faults
}

fn examples(page: &Page) -> impl Iterator<Item = &Part> {
    page.all(Kind::Block("console".into()))
}

#[test]
fn every_example_prints_what_it_shows() {
    let manual = manual();
    let examples = Vec::from_iter(manual.iter().flat_map(examples));
    assert!(examples.len() >= 5);
    assert_none(examples.into_iter().flat_map(faults));
}

#[test]
fn an_example_that_is_wrong_is_noticed() {
    for (session, is_right) in [
        ("$ printf 'a.c\\nd\\ne\\n'\na...\n...", true),
        ("$ false\n$ echo $?\n1", false),
        ("$ echo a; false\na\n$ echo $?\n1", true),
        ("$ echo abc\na.c", false),
        ("$ printf 'a\\nb\\n'\na...", false),
        ("$ echo a; echo b >&2\na", false),
        ("$ exit\n$ true", false),
        ("$ systemctl --version", false),
    ] {
        let page = Page::parse("new.md", &format!("```console\n{session}\n```"));
        let faults = faults(examples(&page).next().unwrap());
        assert_eq!(faults.is_empty(), is_right, "{session}\n{faults:?}");
    }
}
