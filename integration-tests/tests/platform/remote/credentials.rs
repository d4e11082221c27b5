//! Who is told the credentials, and who is not.

use std::fs;

use sfnd_test_server::{Certificates, Fault, Options, Status};
use sfnd_test_support::Run;

use super::{SECRET, caching, executing, passes, placement, server, server_with, warning};
use crate::assert_mentions;
use crate::project::{Project, SHOP};

#[test]
fn credentials_in_a_url_are_refused_and_not_repeated() {
    let project = Project::new(SHOP);
    project.set_variables([("SFND_REMOTE_CACHE", "grpcs://me:hunter2@127.0.0.1:1".into())]);
    let refused = project.sfnd("test").exits(2).stderr;
    assert_mentions(&refused, "SFND_REMOTE_CACHE_HEADER");
    assert!(!(refused + &project.sfnd("test --help").stdout).contains("hunter2"));
}

#[test]
fn only_the_helper_sees_the_credentials() {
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
        ("SFND_REMOTE_EXEC_HEADER", SECRET.into()),
        ("SFND_REMOTE_CLIENT_KEY", "hunter2.pem".into()),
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
}

#[test]
fn each_server_gets_its_own_header_and_nothing_else_holds_one() {
    let (cache, executor, project) = (server(), server(), Project::new(SHOP));
    project.set_variables([
        ("SFND_REMOTE_CACHE_HEADER", "authorization: hunter2a".into()),
        ("SFND_REMOTE_EXEC_HEADER", "authorization: hunter2b".into()),
    ]);
    let flags = format!(
        "{} --remote-exec grpc://127.0.0.1:{} --remote-cache-write --explain --trace trace.json",
        caching(cache.port),
        executor.port
    );
    let run = passes(project.sfnd(&flags));
    for (server, method, header) in [
        (&cache, "UpdateActionResult", "hunter2a"),
        (&executor, "Execute", "hunter2b"),
    ] {
        let calls = server.calls(method);
        assert_eq!(calls[0].authorization.as_deref(), Some(header));
        let blobs = server.take_received();
        assert!(
            blobs
                .iter()
                .all(|it| !String::from_utf8_lossy(it).contains("hunter2"))
        );
    }
    let trace = fs::read_to_string(project.path("trace.json")).unwrap();
    assert!(!(run.stdout + &run.stderr + &trace).contains("hunter2"));
}

#[test]
fn a_refusal_is_named_and_quoted_without_the_secret_or_any_control() {
    let server = server();
    server.misbehave(|call| {
        let message = format!("\x1b[2Jbad {}", call.authorization.as_ref()?);
        Some(Fault::Refuse(Status::unauthenticated(message)))
    });
    for flags in [caching(server.port), executing(server.port)] {
        let project = Project::new(SHOP);
        project.set_variables([
            ("SFND_REMOTE_CACHE_HEADER", SECRET.into()),
            ("SFND_REMOTE_EXEC_HEADER", SECRET.into()),
        ]);
        let run = passes(project.sfnd(&format!("{flags} --remote-cache-write")));
        assert_mentions(warning(&run), r"UNAUTHENTICATED: \u{1b}[2Jbad [secret]");
    }
}

#[test]
fn a_malformed_header_is_not_repeated() {
    let (server, project) = (server(), Project::new(SHOP));
    project.set_variables([("SFND_REMOTE_EXEC_HEADER", "hunter2".into())]);
    let run = passes(project.sfnd(&executing(server.port)));
    assert_mentions(warning(&run), "must be `NAME: VALUE`");
    assert!(!run.stderr.contains("hunter2"));
}

#[test]
fn a_private_authority_and_a_client_certificate_open_a_server_that_wants_them() {
    let (ours, others) = (
        Certificates::generate().unwrap(),
        Certificates::generate().unwrap(),
    );
    let server = server_with(Options {
        certificates: Some(ours.clone()),
        ..Options::default()
    });
    let run = |files: &[(&'static str, &String)]| {
        let project = Project::new(SHOP);
        for &(variable, pem) in files {
            project.write(variable, pem);
            project.set_variables([(variable, project.path(variable))]);
        }
        passes(project.sfnd(&executing(server.port).replace("grpc:", "grpcs:")))
    };
    let (certificate, key) = (
        ("SFND_REMOTE_CLIENT_CERT", &ours.client.0),
        ("SFND_REMOTE_CLIENT_KEY", &ours.client.1),
    );
    let authority = ("SFND_REMOTE_CA", &ours.authority);
    let foreign = run(&[("SFND_REMOTE_CA", &others.authority), certificate, key]);
    assert_mentions(warning(&foreign), "invalid peer certificate");
    assert_mentions(warning(&run(&[authority])), "is not used");
    assert_mentions(warning(&run(&[authority, key])), "must be set together");
    assert!(server.calls("GetCapabilities").is_empty());
    assert!(placement(&run(&[authority, certificate, key])).executed > 0);
}
