//! `--remote-cache` and `--remote-exec`, against a real server and against ones that misbehave.

mod cache;
mod casd;
mod credentials;
mod executor;

use std::fs;
use std::net::TcpListener;

use sfnd_test_server::{Options, Server};
use sfnd_test_support::Run;

use crate::project::{Project, SHOP, verdicts};

const PASSED: [&str; 3] = ["total adds tax: pass", "an empty cart: pass", "tax: pass"];
const SECRET: &str = "authorization: Bearer hunter2";
/// For the stand-in's `hold`. No such action ever finishes here, so a server wins every race for one.
const COMPILERS: &str = "stage\nlower\ncompile";
const ALL_TOOLS: &str = "stage\nlower\ncompile\nlink";

#[derive(Debug, PartialEq)]
struct Placement {
    fetched: usize,
    executed: usize,
    local: usize,
}

fn server() -> Server {
    server_with(Options::default())
}

fn server_with(options: Options) -> Server {
    Server::start(options).unwrap()
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn caching(port: u16) -> String {
    format!("test --json --remote-cache grpc://127.0.0.1:{port}")
}

fn executing(port: u16) -> String {
    format!("test --json --remote-exec grpc://127.0.0.1:{port}")
}

/// With an empty cache, and the first one's toolchain, which holds these actions.
fn another_checkout(first: &Project, archive: &str, held: &str) -> Project {
    let second = Project::new(archive);
    second.set_variables([("PATH", first.tool(""))]);
    fs::write(first.tool("hold"), held).unwrap();
    second
}

/// A checkout that has written all of its results.
fn writer(port: u16) -> Project {
    let project = Project::new(SHOP);
    let run = passes(project.sfnd(&format!("{} --remote-cache-write", caching(port))));
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    project
}

/// The tests are as they were, and their programs are not.
fn commented() -> String {
    SHOP.replace("test \"", "// edited\ntest \"")
}

#[track_caller]
fn passes(run: Run) -> Run {
    assert_eq!(verdicts(&run), PASSED, "{}", run.stderr);
    run.exits(0)
}

#[track_caller]
fn placement(run: &Run) -> Placement {
    let line = run.stderr.lines().find_map(|it| it.split_once("actions: "));
    let words = line.expect(&run.stderr).1.split(' ');
    let [fetched, executed, local] = Vec::from_iter(words.flat_map(str::parse))[..] else {
        panic!("{}", run.stderr);
    };
    Placement {
        fetched,
        executed,
        local,
    }
}

/// The only one.
#[track_caller]
fn warning(run: &Run) -> &str {
    let warnings = Vec::from_iter(run.stderr.lines().filter(|it| it.starts_with("warning")));
    assert_eq!(warnings.len(), 1, "{}", run.stderr);
    warnings[0]
}
