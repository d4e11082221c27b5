//! A daemon that is confined to roots, serves other users, or sees other files than its client.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::Command;

use sfnd_test_support::{Run, Sandbox, sandbox, wait_until};

use crate::{Server, assert_mentions, like};

const FILES: &str = r#"
-- work/main.sfn --
import { one } from "./lib/one";
fn main() { one(); }
-- work/lib/one.sfn --
export fn one() -> int { return 1; }
-- work/escape.sfn --
import { hidden } from "../private/secret";
-- work-too/other.sfn --
fn other() {}
-- private/secret.sfn --
export fn hidden(password: int) {}
"#;

struct Sidecar {
    _server: Server,
    sandbox: Sandbox,
}

impl Sidecar {
    fn start(options: &[&str]) -> Self {
        let sandbox = sandbox!(FILES);
        let mut serve = sandbox.command(["serve", "--socket=socket"]);
        let _server = Server::spawn(serve.args(options));
        let sidecar = Self { _server, sandbox };
        wait_until("the daemon listens", || {
            Run::of(&mut sidecar.command("status")).code == Some(0)
        });
        sidecar
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.sandbox.command(arguments.split(' '));
        command.env("SFND_SOCKET", self.sandbox.path("socket"));
        command
    }

    fn ask(&self, arguments: &str) -> Run {
        Run::of(self.command(arguments).arg("--require-daemon"))
    }

    /// With mounts and pids of its own, as in a container, after `script`.
    fn ask_after(&self, script: &str, arguments: &str) -> Run {
        let model = self.command(arguments);
        let mut command = like(&model, "unshare");
        command.args([
            "--mount-proc",
            "--pid",
            "--kill-child",
            "sh",
            "-c",
            &format!(r#"{script} && exec "$0" "$@""#),
        ]);
        Run::of(command.arg(model.get_program()).args(model.get_args()))
    }

    fn files_parsed(&self) -> u64 {
        let status = Run::of(&mut self.command("status --json")).json();
        status["files_parsed"].as_u64().unwrap()
    }
}

#[test]
fn inside_the_roots_answers_equal_cold_ones() {
    let sidecar = Sidecar::start(&["--root=work"]);
    let sandbox = &sidecar.sandbox;
    symlink(sandbox.path("work/lib"), sandbox.path("work/absolute")).unwrap();
    symlink("../work/lib/one.sfn", sandbox.path("work/relative.sfn")).unwrap();
    symlink("loop.sfn", sandbox.path("work/lib/loop.sfn")).unwrap();
    for question in [
        "resolve --json work/main.sfn",
        "check --json work/main.sfn work/lib",
        "interface work/absolute/one.sfn work/relative.sfn work/lib/../main.sfn",
        "interface work/absent.sfn work/main.sfn/x.sfn",
        "resolve --tsv work/new.sfn --import=./lib/one:one",
    ] {
        let cold = Run::of(sidecar.command(question).arg("--no-daemon"));
        assert_eq!(sidecar.ask(question), cold, "{question}");
    }
}

#[test]
fn nothing_outside_the_roots_is_read_however_it_is_reached() {
    let sidecar = Sidecar::start(&["--root=work"]);
    let sandbox = &sidecar.sandbox;
    symlink("../private/secret.sfn", sandbox.path("work/file.sfn")).unwrap();
    symlink(sandbox.path("private"), sandbox.path("work/directory")).unwrap();
    for question in [
        "interface private/secret.sfn",
        "interface work-too/other.sfn",
        "interface work/../private/secret.sfn",
        "interface private/../work/main.sfn",
        "interface work/file.sfn",
        "interface work/directory/secret.sfn",
        "check .",
    ] {
        let refused = sidecar.ask(question).exits(2);
        assert_mentions(&refused.stderr, "does not see");
        assert_eq!((refused.stdout.as_str(), sidecar.files_parsed()), ("", 0));
    }
    assert_mentions(
        &sidecar.ask("resolve work/escape.sfn").exits(2).stderr,
        "does not see",
    );
    assert_eq!(sidecar.files_parsed(), 1);

    let by_itself = Run::of(&mut sidecar.command("resolve work/escape.sfn")).exits(0);
    assert_mentions(&by_itself.stdout, "password");
    assert_mentions(&by_itself.stderr, "answering without the daemon");
}

#[test]
fn a_manifest_above_the_roots_is_not_overlooked() {
    let sidecar = Sidecar::start(&["--root=work"]);
    sidecar.ask("check work/main.sfn").exits(0);
    sidecar
        .sandbox
        .write("workspace.toml", "[workspace]\nmembers = []\n");
    assert_mentions(
        &sidecar.ask("check work/main.sfn").exits(2).stderr,
        "workspace.toml",
    );
}

#[test]
fn a_guest_needs_roots_and_roots_must_exist() {
    let serve = |option| {
        sandbox!()
            .run(["serve", "--socket=socket", option])
            .exits(2)
    };
    assert_mentions(&serve("--allow-uid=1001").stderr, "--root");
    assert_mentions(&serve("--root=absent").stderr, "absent");
    let unshared = sandbox!().run(["serve", "--root=."]).exits(2);
    assert_mentions(&unshared.stderr, "--socket");
}

#[test]
#[ignore = "needs root"]
fn privileged_another_tree_at_the_same_path_gets_no_answer_but_a_copy_does() {
    let sidecar = Sidecar::start(&[]);
    let copy = "rm -rf copy && cp -a work copy && mount --bind copy work";
    fs::remove_file(sidecar.sandbox.path("work/escape.sfn")).unwrap();
    sidecar
        .ask_after(copy, "check --require-daemon work")
        .exits(0);
    for edit in [
        "sed -i s/one/two/ work/lib/one.sfn && touch -r work/main.sfn work/lib/one.sfn",
        "echo 'fn (' > work/added.sfn",
        "rm work/lib/one.sfn",
    ] {
        let script = format!("{copy} && {edit}");
        let refused = sidecar
            .ask_after(&script, "check --require-daemon work")
            .exits(2);
        assert_mentions(&refused.stderr, "does not see");
        sidecar.ask_after(&script, "check work").exits(1);
    }
}

#[test]
#[ignore = "needs root"]
fn privileged_a_daemon_that_gives_no_evidence_is_not_believed_from_elsewhere() {
    let sidecar = Sidecar::start(&[]);
    let own = sidecar.sandbox.run(["start", "--json"]).exits(0).json();
    let script = format!("export SFND_SOCKET={}", own["endpoint"]);
    let refused = sidecar.ask_after(&script, "check --require-daemon work/main.sfn");
    assert_mentions(&refused.exits(2).stderr, "another container");
}

#[test]
#[ignore = "needs root"]
fn privileged_only_the_named_users_are_served() {
    let sidecar = Sidecar::start(&["--root=work", "--allow-uid=1001"]);
    let (model, root) = (
        sidecar.command("check --require-daemon work/main.sfn"),
        sidecar.sandbox.root(),
    );
    let mut open = like(&model, "sh");
    open.args([
        "-c",
        r#"cp "$0" sfnd && chmod -R a+rX sfnd work && chmod a+rx . .."#,
    ]);
    Run::of(open.arg(model.get_program())).exits(0);
    let as_user = |uid| {
        Run::of(
            like(&model, root.join("sfnd"))
                .args(model.get_args())
                .uid(uid)
                .gid(uid),
        )
    };
    as_user(1001).exits(0);
    assert_mentions(&as_user(1002).exits(2).stderr, "does not let this user in");
}
