//! `--remote-exec`: what is sent, and that no fault of an executor changes an outcome.

use std::collections::HashSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use sfnd_test_server::{Call, Fault, Options, Status};
use sfnd_test_support::wait_until;

use super::*;
use crate::assert_mentions;

/// Those in its cache.
pub fn objects(project: &Project) -> HashSet<Vec<u8>> {
    let blobs = walkdir::WalkDir::new(project.cache_root().join("blobs"));
    let blobs = blobs
        .into_iter()
        .flatten()
        .flat_map(|it| fs::read(it.path()));
    blobs.filter(|it| it.starts_with(b"\x7fELF")).collect()
}

/// No compiler starts here, and the objects are those of a build without the server.
pub fn assert_compiles_there(port: u16) {
    let (remote, local) = (Project::new(SHOP), Project::new(SHOP));
    let run = passes(remote.sfnd(&executing(port)));
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    let mut started = remote.actions();
    started.retain(|it| !it.starts_with("ask"));
    assert_eq!(started, ["link", "link"]);
    assert_eq!(placement(&run).local, 2);
    passes(local.sfnd("test --json"));
    assert!(objects(&local).len() > 4 && objects(&local) == objects(&remote));

    let again = passes(another_checkout(&remote, SHOP, COMPILERS).sfnd(&executing(port)));
    assert_eq!(placement(&again).executed, 0);
    assert_eq!(placement(&again).fetched, placement(&run).executed);
}

fn on_execute(fault: Fault, mut times: usize) -> impl FnMut(&Call) -> Option<Fault> {
    move |call| {
        let is_due = call.method == "Execute" && times > 0;
        times -= usize::from(is_due);
        is_due.then(|| fault.clone())
    }
}

#[test]
fn compilers_run_there_and_give_the_same_objects() {
    for inlines in [false, true] {
        let server = server_with(Options {
            inlines,
            ..Options::default()
        });
        assert_compiles_there(server.port);
        let received = server.take_received();
        assert_eq!(HashSet::<_>::from_iter(&received).len(), received.len());
    }
}

#[test]
fn build_and_run_use_it_with_its_settings_and_clean_runs_all_again() {
    let (server, project) = (server(), Project::new(SHOP));
    project.set_variables([
        (
            "SFND_REMOTE_EXEC",
            format!("grpc://127.0.0.1:{}/main", server.port).into(),
        ),
        (
            "SFND_REMOTE_EXEC_PROPERTY",
            "pool=large,fast\nOSFamily=linux".into(),
        ),
        ("SFND_REMOTE_EXEC_JOBS", "1".into()),
    ]);
    fs::write(project.tool("hold"), COMPILERS).unwrap();
    let run = project.sfnd("run").exits(0);
    assert_eq!(run.stdout.trim(), "123");
    let blobs = server.take_received();
    assert!(
        blobs
            .iter()
            .any(|it| String::from_utf8_lossy(it).contains("large,fast"))
    );
    assert!(placement(&project.sfnd("build").exits(0)).executed > 0);
    let again = placement(&project.sfnd("build --clean").exits(0));
    assert!(again.fetched == 0 && again.executed >= placement(&run).executed);
    let refused = project.sfnd("build --remote-exec-property linux").exits(2);
    assert_mentions(&refused.stderr, "NAME=VALUE");
}

#[test]
fn a_trace_shows_each_phase_and_the_graph() {
    let (server, project) = (server(), Project::new(SHOP));
    let run = passes(project.sfnd(&format!("{} --trace trace.json", executing(server.port))));
    let trace: Value =
        serde_json::from_slice(&fs::read(project.path("trace.json")).unwrap()).unwrap();
    let (events, executed) = (
        trace["traceEvents"].as_array().unwrap(),
        placement(&run).executed,
    );
    for phase in ["upload", "queue", "execution", "download"] {
        assert_eq!(
            events.iter().filter(|it| it["name"] == phase).count(),
            executed
        );
    }
    assert!(
        events
            .iter()
            .any(|it| it["cat"] == "compile" && it["args"]["worker"] == "worker-1")
    );
    let actions = trace["actions"].as_array().unwrap();
    assert_eq!(actions.len(), executed + 2);
    let link = actions.iter().find(|it| it["category"] == "link").unwrap();
    let needed = |id| &actions.iter().find(|it| it["id"] == id).unwrap()["category"];
    let needs = link["needs"].as_array().unwrap();
    assert!(needs.len() > 2 && needs.iter().all(|it| needed(it.clone()) == "compile"));
}

#[test]
fn what_can_be_mended_is_mended_there_and_in_silence() {
    let busy = Fault::Refuse(Status::resource_exhausted("busy"));
    for fault in [Fault::Evict, Fault::Cut, busy] {
        let (server, project) = (server(), Project::new(SHOP));
        let is_cut = matches!(fault, Fault::Cut);
        server.misbehave(on_execute(fault, 3));
        // An eviction would take the output of another action too.
        let run = passes(project.sfnd(&format!("{} --remote-exec-jobs 1", executing(server.port))));
        assert_eq!(
            (placement(&run).local, run.stderr.contains("warning")),
            (2, false)
        );
        assert_eq!(server.calls("WaitExecution").is_empty(), !is_cut);
    }
}

#[test]
fn what_cannot_be_mended_runs_here_with_one_warning() {
    let always = |method: &'static str, fault: Fault| {
        move |call: &Call| (call.method == method).then(|| fault.clone())
    };
    let no_workers = Fault::Refuse(Status::failed_precondition("no workers"));
    for (rule, reason) in [
        (always("Execute", Fault::Stall), "finished no action"),
        (always("Execute", Fault::Hang), "finished no action"),
        (always("BatchUpdateBlobs", Fault::Hang), "silent"),
        (always("Execute", Fault::Evict), "no blob"),
        (
            always("Execute", no_workers),
            "FAILED_PRECONDITION: no workers",
        ),
        (always("Execute", Fault::Kill), "exit 137: out of memory"),
        (
            always("BatchReadBlobs", Fault::Corrupt),
            "other than what was asked for",
        ),
    ] {
        let (server, project) = (server(), Project::new(SHOP));
        server.misbehave(rule);
        let limits = match reason {
            "finished no action" => "--remote-exec-timeout 1s",
            "silent" => "--remote-cache-timeout 2s",
            _ => "--remote-exec-jobs 2",
        };
        let run = passes(project.sfnd(&format!("{} {limits}", executing(server.port))));
        assert_mentions(warning(&run), reason);
        assert_eq!(placement(&run).executed, 0);
    }
}

#[test]
fn an_executor_that_is_killed_in_mid_build_changes_no_outcome() {
    let (server, project) = (server(), Project::new(SHOP));
    let mut calls = 0;
    server.misbehave(move |call| {
        calls += usize::from(call.method == "Execute");
        (calls > 6).then_some(Fault::Stall)
    });
    let child = project.spawn(&executing(server.port));
    wait_until("actions were sent", || server.calls("Execute").len() > 6);
    drop(server);
    let run = passes(child.wait_with_output().unwrap().into());
    assert_mentions(warning(&run), "UNAVAILABLE");
}

#[test]
fn a_workers_failure_is_not_taken_from_the_servers_cache() {
    let (server, first) = (server(), Project::new(SHOP));
    server.misbehave(on_execute(Fault::Kill, 3));
    assert_eq!(
        placement(&passes(first.sfnd(&executing(server.port)))).local,
        5
    );
    let run = passes(another_checkout(&first, SHOP, COMPILERS).sfnd(&executing(server.port)));
    assert_eq!(placement(&run).executed, 3);
}

#[test]
fn a_tools_own_errors_and_warnings_read_as_they_do_here() {
    let server = server();
    for (old, new) in [
        ("return 0", "return /* warn: odd */ 0"),
        ("cents + 1", "cents * 1"),
    ] {
        let said = |arguments: &str| {
            let run = Project::new(&SHOP.replace(old, new)).sfnd(arguments);
            let lines = run
                .stderr
                .lines()
                .filter(|it| !it.contains("actions: ") && !it.contains("[cache]"));
            (run.code, Vec::from_iter(lines).join("\n"))
        };
        let here = said("build");
        assert!(here.1.contains("rates.sfn"), "{here:?}");
        assert_eq!(
            said(&format!(
                "build --remote-exec grpc://127.0.0.1:{}",
                server.port
            )),
            here
        );
    }
}

#[test]
fn a_wrapper_stays_here() {
    let (server, project) = (server(), Project::new(SHOP));
    let wrapper = project.tool("launcher");
    fs::hard_link(project.tool("sfn"), &wrapper).unwrap();
    fs::write(
        project.tool("chosen"),
        project.tool("sfn").to_str().unwrap(),
    )
    .unwrap();
    project.set_variables([("SFND_TOOLCHAIN", wrapper)]);
    let run = passes(project.sfnd(&executing(server.port)));
    assert_mentions(warning(&run), "is a wrapper");
    assert!(placement(&run).executed > 0);
    assert!(
        project
            .actions()
            .iter()
            .all(|it| !it.starts_with("compile"))
    );
}

#[test]
fn ctrl_c_or_a_kill_cancels_what_was_sent() {
    for (signal, code) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let (server, project) = (server(), Project::new(SHOP));
        let mut cut = on_execute(Fault::Cut, 1);
        // Once the client waits again, it is known to have the operation's name.
        server.misbehave(move |call| {
            cut(call).or((call.method == "WaitExecution").then_some(Fault::Hang))
        });
        let mut command =
            project.command(&format!("{} --remote-exec-jobs 1", executing(server.port)));
        command
            .process_group(0)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        wait_until("it waits for an action", || {
            !server.calls("WaitExecution").is_empty()
        });
        kill_process_group(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), code);
        wait_until("the action was cancelled", || {
            server.calls("CancelOperation").len() == 1
        });
    }
}

#[test]
fn a_server_that_is_only_a_cache_is_sent_nothing() {
    let server = server_with(Options {
        workers: 0,
        ..Options::default()
    });
    let run = passes(Project::new(SHOP).sfnd(&executing(server.port)));
    assert_mentions(warning(&run), "only a cache");
    assert!(server.take_received().is_empty());
}

#[test]
fn losing_the_helper_changes_no_outcome() {
    let (server, project) = (server(), Project::new(SHOP));
    server.misbehave(on_execute(Fault::Stall, usize::MAX));
    let child = project.spawn(&executing(server.port));
    wait_until("an action was sent", || !server.calls("Execute").is_empty());
    let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", child.id())).unwrap();
    let is_helper = |pid: &&str| {
        fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|it| it.ends_with("sfnd-remote-cache"))
    };
    let helper = children.split_whitespace().find(is_helper).unwrap();
    kill_process(
        Pid::from_raw(helper.parse().unwrap()).unwrap(),
        Signal::KILL,
    )
    .unwrap();
    let run = passes(child.wait_with_output().unwrap().into());
    assert_mentions(warning(&run), "has ended");
}
