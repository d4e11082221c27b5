//! `--remote-cache`, against a real server and against ones that misbehave.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs, thread};

use sfnd_test_support::Run;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::project::{Project, SHOP, verdicts, wait_until};
use crate::{Server, assert_mentions};

const PASSED: [&str; 3] = ["total adds tax: pass", "an empty cart: pass", "tax: pass"];
const SECRET: &str = "authorization: Bearer hunter2";

struct Casd {
    server: Option<Server>,
    port: u16,
    storage: TempDir,
}

impl Casd {
    fn start() -> Self {
        let (storage, port) = (TempDir::new().unwrap(), listen().1);
        let mut command = Command::new(env::var_os("SFND_TEST_CASD").unwrap());
        command
            .arg(format!("--bind=127.0.0.1:{port}"))
            .arg(storage.path());
        let server = Some(Server::spawn(&mut command));
        wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self {
            server,
            port,
            storage,
        }
    }

    fn test(&self, flags: &str) -> String {
        format!("{} --remote-cache-timeout 2m {flags}", test_at(self.port))
    }
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn test_at(port: u16) -> String {
    format!("test --json --require-daemon --remote-cache grpc://127.0.0.1:{port}")
}

/// Another checkout with an empty cache, and the same toolchain. Gives how many actions ran.
fn elsewhere(first: &Project, edit: Option<(&str, &str)>, arguments: &str) -> (Run, usize) {
    let second = Project::new(SHOP);
    second.set_variables([("PATH", first.tool(""))]);
    if let Some((old, new)) = edit {
        second.edit("src/rates.sfn", old, new);
    }
    first.actions();
    let run = passes(second.sfnd(arguments));
    (run, work(first))
}

/// Asking a tool about itself is no work.
fn work(project: &Project) -> usize {
    project
        .actions()
        .iter()
        .filter(|it| !it.starts_with("ask"))
        .count()
}

#[track_caller]
fn passes(run: Run) -> Run {
    assert_eq!(verdicts(&run), PASSED, "{}", run.stderr);
    run.exits(0)
}

#[test]
#[ignore = "needs buildbox-casd"]
fn casd_gives_another_checkout_what_the_first_was_asked_to_write() {
    let (casd, first) = (Casd::start(), Project::new(SHOP));
    passes(first.sfnd(&casd.test("")));
    let all = work(&first);
    assert_eq!(elsewhere(&first, None, &casd.test("")).1, all);

    // From its local cache: this runs nothing.
    passes(first.sfnd(&casd.test("--remote-cache-write")));
    let (run, actions) = elsewhere(&first, None, &casd.test(""));
    assert_eq!((run.stderr.contains("warning"), actions), (false, 0));
}

#[test]
#[ignore = "needs buildbox-casd"]
fn casd_shares_the_modules_that_an_edit_does_not_touch() {
    let (casd, first) = (Casd::start(), Project::new(SHOP));
    passes(first.sfnd(&casd.test("--remote-cache-write")));
    let all = work(&first);
    let (_, some) = elsewhere(&first, Some(("return 0", "return 5")), &casd.test(""));
    assert!((1..all / 2).contains(&some), "{some} of {all}");
}

#[test]
#[ignore = "needs buildbox-casd"]
fn casd_has_a_bad_result_replaced_by_a_clean_build() {
    let (casd, project) = (Casd::start(), Project::new(SHOP));
    let is_bad = |flags: &str| {
        let remote = format!("--remote-cache grpc://127.0.0.1:{}", casd.port);
        project.sfnd("cache clear").exits(0);
        project
            .sfnd(&format!(
                "build -o out {remote} --remote-cache-timeout 2m {flags}"
            ))
            .exits(0);
        fs::read_to_string(project.path("out"))
            .unwrap()
            .contains("; bad")
    };
    fs::write(project.tool("noise"), "; bad\n").unwrap();
    assert!(is_bad("--remote-cache-write"));
    fs::remove_file(project.tool("noise")).unwrap();
    assert!(is_bad("--remote-cache-write"));
    assert!(!is_bad("--clean --remote-cache-write"));
    // The second looks at each action's record, and the first only at the target's.
    assert!(!is_bad("") && !is_bad("--json"));
}

#[test]
#[ignore = "needs buildbox-casd"]
fn casd_with_damaged_blobs_changes_no_outcome() {
    let (casd, first) = (Casd::start(), Project::new(SHOP));
    passes(first.sfnd(&casd.test("--remote-cache-write")));
    for entry in WalkDir::new(casd.storage.path().join("cas/objects")) {
        let path = entry.unwrap().into_path();
        // Records are kept among the blobs, and are told by the names of their outputs.
        if let Ok(mut bytes) = fs::read(&path)
            && !bytes.windows(4).any(|it| it == b".00\x12")
            && let Some(last) = bytes.last_mut()
        {
            *last ^= 1;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
            fs::write(&path, bytes).unwrap();
        }
    }
    let (run, actions) = elsewhere(&first, None, &casd.test(""));
    assert_eq!(run.stderr.matches("damaged").count(), 1, "{}", run.stderr);
    assert!(actions > 0);
}

#[test]
#[ignore = "needs buildbox-casd"]
fn casd_killed_in_mid_run_changes_no_outcome() {
    let (mut casd, project) = (Casd::start(), Project::new(SHOP));
    let child = project.spawn_held(&casd.test("--remote-cache-write"), "lower");
    casd.server = None;
    assert_mentions(
        &passes(project.release(child)).stderr,
        "the remote cache at",
    );
}

#[test]
fn a_server_that_is_absent_silent_or_foreign_is_given_up_on_once() {
    let ((_silent, silent), (foreign, talking)) = (listen(), listen());
    thread::spawn(move || {
        for mut client in foreign.incoming().flatten().take(10) {
            let _ = client.read(&mut [0; 100]);
            let _ = client.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
        }
    });
    // A connected socket keeps its port from other tests, and accepts nothing.
    let holder = TcpStream::connect(("127.0.0.1", silent)).unwrap();
    for port in [holder.local_addr().unwrap().port(), silent, talking] {
        let project = Project::new(SHOP);
        let flags = format!(
            "{} --remote-cache-write --remote-cache-timeout 1s",
            test_at(port)
        );
        let run = passes(Run::of(
            project
                .command(&flags)
                .env("SFND_REMOTE_CACHE_HEADER", SECRET),
        ));
        assert_eq!(
            run.stderr.matches("the remote cache at").count(),
            1,
            "{}",
            run.stderr
        );
        assert!(!run.stderr.contains("hunter2"));
    }
}

#[test]
fn a_command_with_all_that_it_needs_never_meets_the_server() {
    let (project, (server, port)) = (Project::new(SHOP), listen());
    passes(project.sfnd("test --json"));
    passes(project.sfnd(&test_at(port)));
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}

#[test]
fn credentials_in_a_url_are_refused_and_not_repeated() {
    let project = Project::new(SHOP);
    project.set_variables([("SFND_REMOTE_CACHE", "grpcs://me:hunter2@127.0.0.1:1".into())]);
    let refused = project.sfnd("test").exits(2).stderr;
    assert_mentions(&refused, "SFND_REMOTE_CACHE_HEADER");
    assert!(!(refused + &project.sfnd("test --help").stdout).contains("hunter2"));
}

#[test]
fn only_the_caches_helper_sees_the_credentials() {
    let project = Project::new(SHOP);
    // Notes its own environment, and that which its parent started with.
    let spy = "#!/bin/sh\n{ echo ran; export -p; /bin/cat /proc/$PPID/environ; } >> \"$SEEN\"\n";
    project.write("spy.txt", spy);
    let install = "mkdir spies && for it in git sfn spy; do install spy.txt spies/$it; done";
    let mut shell = std::process::Command::new("sh");
    Run::of(shell.args(["-c", install]).current_dir(project.root())).exits(0);
    project.write(
        "tests/a_test.sfn",
        "test \"spies\" ![io] { assert process.run([\"sh\", \"spy.txt\"]) == 0; }\n",
    );
    project.write(
        "src/main.sfn",
        "fn main() ![io] { process.run([\"sh\", \"spy.txt\"]); }\n",
    );
    project.set_variables([
        ("SEEN", project.path("seen")),
        ("SFND_REMOTE_CACHE_HEADER", SECRET.into()),
    ]);
    let assert_blind = |command: &mut std::process::Command| {
        let run = Run::of(command);
        let seen = std::fs::read_to_string(project.path("seen")).expect(&run.stderr);
        assert!(
            seen.contains("SEEN") && !seen.contains("hunter2"),
            "{command:?}"
        );
        std::fs::remove_file(project.path("seen")).unwrap();
    };
    for command in ["test", "run", "run spies/spy", "each spy.txt -- spies/spy"] {
        assert_blind(&mut project.command(command));
    }
    for command in ["build --target wasm32", "affected"] {
        assert_blind(project.command(command).env("PATH", project.path("spies")));
    }
    let mut shim = project.command("fmt");
    std::os::unix::process::CommandExt::arg0(&mut shim, "sfn");
    assert_blind(shim.env("PATH", project.path("spies")));

    // The helper refuses a malformed header, so it has seen it.
    project.write("tests/a_test.sfn", "");
    let mut command = project.command(&test_at(listen().1));
    let said = Run::of(command.env("SFND_REMOTE_CACHE_HEADER", "no colon")).stderr;
    assert_mentions(&said, "must be `NAME: VALUE`");
}
