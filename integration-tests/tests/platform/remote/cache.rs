//! The remote cache: what is fetched and sent, how long it is waited for, and its faults.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;
use std::{fs, thread};

use sfnd_test_server::{Fault, Options, Proxy, Status};
use sfnd_test_support::wait_until;

use super::*;
use crate::assert_mentions;
use crate::project::summary;

#[test]
fn another_checkout_takes_whole_programs_and_runs_no_tool() {
    let server = server();
    let first = writer(server.port);
    let second = another_checkout(&first, SHOP, ALL_TOOLS);
    let asked_before = server.calls("GetActionResult").len();
    let run = passes(second.sfnd(&caching(server.port)));
    let (fetched, executed, local) = (2, 0, 0);
    assert_eq!(
        placement(&run),
        Placement {
            fetched,
            executed,
            local
        }
    );
    assert_eq!(server.calls("GetActionResult").len() - asked_before, 2);
    let warm = passes(second.sfnd("test --json"));
    assert_eq!(summary(&run)["cache"], summary(&warm)["cache"]);
}

#[test]
fn nothing_is_sent_unless_that_is_asked_for() {
    let (server, project) = (server(), Project::new(SHOP));
    passes(project.sfnd(&caching(server.port)));
    assert!(server.take_received().is_empty() && server.calls("UpdateActionResult").is_empty());
}

#[test]
fn a_writer_with_a_warm_cache_sends_each_result_that_the_server_lacks() {
    let (server, first) = (server(), Project::new(SHOP));
    let write = format!("{} --remote-cache-write", caching(server.port));
    passes(first.sfnd("test --json"));
    fs::write(first.tool("hold"), ALL_TOOLS).unwrap();
    passes(first.sfnd(&write));
    let updates = server.calls("UpdateActionResult").len();
    server.take_received();
    passes(first.sfnd(&write));
    assert_eq!(server.calls("UpdateActionResult").len(), updates);
    assert!(server.take_received().is_empty());

    let second = another_checkout(&first, &commented(), &all_but_the_tests());
    assert!(placement(&passes(second.sfnd(&caching(server.port)))).fetched >= 8);
}

#[test]
fn a_shard_runs_no_tool_for_a_module_whose_record_another_shard_replaced() {
    // Each test file reaches a function of `rates` that the other does not.
    let archive = SHOP
        .replace("export { RATE,", "export { unused, RATE,")
        .replace("import { tax }", "import { unused }")
        .replace("tax(1) == 2", "unused() == 0");
    let (server, first) = (server(), Project::new(&archive));
    let shard = |index| format!("{} --shard {index}/2", caching(server.port));
    let edited = archive.replace("test \"", "// edited\ntest \"");
    let [alone, replaced] = [1, 2].map(|written| {
        let writer = another_checkout(&first, &archive, "nothing");
        writer
            .sfnd(&format!("{} --remote-cache-write", shard(written)))
            .exits(0);
        let reader = another_checkout(&first, &edited, &all_but_the_tests());
        placement(&reader.sfnd(&shard(1)).exits(0)).local
    });
    assert_eq!(replaced, alone);
}

/// For the stand-in's `hold`: nothing of src/ or of the runtime can finish here.
fn all_but_the_tests() -> String {
    ["stage", "lower", "compile"]
        .map(|it| format!("{it} rates\n{it} cart\n{it} runtime"))
        .join("\n")
}

/// A program, and the actions of all of its modules but the first.
fn modules(count: usize, first_value: usize) -> (String, String) {
    let mut archive =
        "-- capsule.toml --\n[capsule]\nname = \"far\"\n[build]\nkind = \"binary\"\n".to_owned();
    let (mut imports, mut calls) = (String::new(), Vec::new());
    for index in 0..count {
        let (name, value) = match index {
            0 => ("edited".to_owned(), first_value),
            _ => (format!("mod{index}"), 1),
        };
        archive += &format!(
            "-- src/{name}.sfn --\nfn f{index}() -> int {{ return {value}; }}\nexport {{ f{index} }};\n"
        );
        imports += &format!("import {{ f{index} }} from \"./{name}\";\n");
        calls.push(format!("f{index}()"));
    }
    archive += &format!(
        "-- src/main.sfn --\n{imports}fn main() ![io] {{ print(\"${{{}}}\"); }}\n",
        calls.join(" + ")
    );
    let held = ["stage", "lower", "compile"].map(|it| format!("{it} mod\n{it} runtime"));
    (archive, held.join("\n"))
}

#[test]
fn a_hundred_modules_with_one_edit_take_few_round_trips_and_no_ir() {
    for inlines in [false, true] {
        let server = server_with(Options {
            inlines,
            ..Options::default()
        });
        let run = |project: &Project, port, flags| {
            project
                .sfnd(&format!(
                    "run -j 4 --remote-cache grpc://127.0.0.1:{port} {flags}"
                ))
                .exits(0)
        };
        let first = Project::new(&modules(100, 1).0);
        run(&first, server.port, "--remote-cache-write");
        let (archive, held) = modules(100, 5);
        let second = another_checkout(&first, &archive, &held);
        let proxy = Proxy::start(server.port, Duration::from_millis(200)).unwrap();
        server.take_sent();
        let run = run(&second, proxy.port, "");
        assert_eq!(run.stdout.trim(), "104");
        assert!(placement(&run).fetched >= 200, "{}", run.stderr);
        assert!(proxy.round_trips() <= 30, "{}", proxy.round_trips());
        let sent = server.take_sent();
        let is_ir = |blob: &[u8]| blob.starts_with(b"source_filename");
        assert!(server.take_received().iter().any(|it| is_ir(it)));
        assert_eq!(sent.iter().filter(|it| is_ir(it)).count(), 0);
        assert!(server.calls("BatchReadBlobs").len() < if inlines { 1 } else { 100 });
    }
}

#[test]
fn ir_is_fetched_after_all_when_its_object_must_be_made() {
    let (server, first) = (server(), Project::new(SHOP));
    let build = format!("run --remote-cache grpc://127.0.0.1:{}", server.port);
    first
        .sfnd(&format!("{build} --remote-cache-write"))
        .exits(0);
    first.rebuild_tool("clang");
    let second = another_checkout(&first, SHOP, "stage\nlower");
    assert_eq!(second.sfnd(&build).exits(0).stdout.trim(), "123");
}

#[test]
fn ir_that_was_never_fetched_is_made_here_once_the_server_is_gone() {
    let (server, first) = (server(), Project::new(SHOP));
    let build = format!("run --remote-cache grpc://127.0.0.1:{}", server.port);
    first
        .sfnd(&format!("{build} --remote-cache-write"))
        .exits(0);
    let edited = SHOP.replace("total(100) + price", "total(101) + price");
    let second = another_checkout(&first, &edited, "lower rates\nlower runtime");
    second.sfnd(&build).exits(0);
    fs::remove_file(first.tool("hold")).unwrap();
    first.rebuild_tool("clang");
    assert_eq!(second.output(), "124");
    second.sfnd("build --json").exits(0);
}

#[test]
fn a_server_that_never_answers_holds_nothing_up() {
    for method in ["GetCapabilities", "GetActionResult", "BatchReadBlobs"] {
        let server = server();
        let first = writer(server.port);
        server.misbehave(move |call| (call.method == method).then_some(Fault::Hang));
        let second = another_checkout(&first, &commented(), "nothing");
        passes(second.sfnd(&format!(
            "{} --remote-cache-timeout 1h",
            caching(server.port)
        )));
    }
}

#[test]
fn a_passing_fault_is_retried_in_silence() {
    for status in [Status::resource_exhausted("busy"), Status::internal("oops")] {
        let (server, mut seen) = (server(), Vec::new());
        server.misbehave(move |call| {
            seen.push(call.method);
            let is_early = seen.iter().filter(|it| **it == call.method).count() <= 2;
            is_early.then(|| Fault::Refuse(status.clone()))
        });
        let first = writer(server.port);
        let second = another_checkout(&first, SHOP, ALL_TOOLS);
        let run = passes(second.sfnd(&caching(server.port)));
        assert_eq!(
            (placement(&run).local, run.stderr.contains("warning")),
            (0, false)
        );
    }
}

#[test]
fn a_damaged_blob_is_built_here_and_sent_again() {
    for inlines in [false, true] {
        let server = server_with(Options {
            inlines,
            ..Options::default()
        });
        let first = writer(server.port);
        server.misbehave(|_| Some(Fault::Corrupt));
        server.take_received();
        server.take_sent();
        let second = another_checkout(&first, SHOP, "link");
        let asked = server.calls("GetActionResult").len();
        let child = second.spawn(&format!("{} --remote-cache-write", caching(server.port)));
        // Steps are asked for only once a program has been found wanting.
        wait_until("it asked for the steps", || {
            server.calls("GetActionResult").len() > asked + 8
        });
        let run = passes(first.release(child));
        assert_mentions(warning(&run), "damaged entries");
        assert!(
            server
                .take_received()
                .iter()
                .any(|it| it.starts_with(b"#!"))
        );
    }
}

#[test]
fn a_server_that_only_lets_us_read_is_still_read() {
    let server = server();
    let first = writer(server.port);
    let refusal = Fault::Refuse(Status::permission_denied("read only"));
    server.misbehave(move |call| (call.method == "UpdateActionResult").then(|| refusal.clone()));
    let second = another_checkout(&first, &commented(), "compile runtime");
    let run = passes(second.sfnd(&format!("{} --remote-cache-write", caching(server.port))));
    assert_mentions(warning(&run), "PERMISSION_DENIED: read only");
}

#[test]
fn a_server_that_is_absent_silent_or_foreign_is_given_up_on_once() {
    let ((_silent, silent), (foreign, talking)) = (listen(), listen());
    thread::spawn(move || {
        for mut client in foreign.incoming().flatten().take(20) {
            let _ = client.read(&mut [0; 100]);
            let _ = client.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
        }
    });
    // A connected socket keeps its port from other tests, and accepts nothing.
    let holder = TcpStream::connect(("127.0.0.1", silent)).unwrap();
    for port in [holder.local_addr().unwrap().port(), silent, talking] {
        let flags = "--remote-cache-write --remote-cache-timeout 1s";
        let run = passes(Project::new(SHOP).sfnd(&format!("{} {flags}", caching(port))));
        assert_mentions(warning(&run), "is not used for the rest");
    }
}

#[test]
fn a_command_with_all_that_it_needs_never_meets_a_server() {
    let (project, (server, port)) = (Project::new(SHOP), listen());
    passes(project.sfnd("test --json"));
    passes(project.sfnd(&caching(port)));
    passes(project.sfnd(&executing(port)));
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}
