//! A real cache and executor. `buildbox-run` lies beside `buildbox-casd`, and needs bubblewrap.

use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use sfnd_test_support::wait_until;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::*;
use crate::assert_mentions;

struct Casd {
    server: Option<crate::Server>,
    port: u16,
    storage: TempDir,
}

impl Casd {
    fn start() -> Self {
        let (storage, port) = (TempDir::new().unwrap(), listen().1);
        let program = PathBuf::from(env::var_os("SFND_TEST_CASD").unwrap());
        let runner = program.with_file_name("buildbox-run");
        let mut command = Command::new(program);
        command
            .env("BUILDBOX_STAGER", "copy-or-link")
            .arg(format!("--bind=127.0.0.1:{port}"))
            .arg(format!("--buildbox-run={}", runner.display()))
            .arg("--runner-arg=--staging-mode=copy-or-link")
            .arg(storage.path());
        let server = Some(crate::Server::spawn(&mut command));
        wait_until("it listens", || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Self {
            server,
            port,
            storage,
        }
    }
}

#[test]
#[ignore = "needs buildbox-casd, and leave to make namespaces"]
fn executes_in_a_root_that_holds_only_the_inputs() {
    let casd = Casd::start();
    super::executor::assert_compiles_there(casd.port);
}

#[test]
#[ignore = "needs buildbox-casd, and leave to make namespaces"]
fn executes_to_the_same_outcome_with_damaged_blobs() {
    let (casd, first) = (Casd::start(), Project::new(SHOP));
    passes(first.sfnd(&executing(casd.port)));
    damage(&casd, |it| it.starts_with(b"source_filename"));
    passes(another_checkout(&first, SHOP, "nothing").sfnd(&executing(casd.port)));
}

#[test]
#[ignore = "needs buildbox-casd"]
fn shares_programs_and_the_modules_that_an_edit_does_not_touch() {
    let casd = Casd::start();
    let first = writer(casd.port);
    let run = passes(another_checkout(&first, SHOP, ALL_TOOLS).sfnd(&caching(casd.port)));
    assert_eq!(placement(&run).local, 0);
    let held = "stage runtime\nlower runtime\ncompile runtime";
    let run = passes(another_checkout(&first, &commented(), held).sfnd(&caching(casd.port)));
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
#[ignore = "needs buildbox-casd"]
fn has_a_bad_result_replaced_by_a_clean_build() {
    let (casd, project) = (Casd::start(), Project::new(SHOP));
    let is_bad = |flags: &str| {
        let remote = format!("--remote-cache grpc://127.0.0.1:{}", casd.port);
        let may_link = flags.contains("--clean");
        fs::write(
            project.tool("hold"),
            if may_link { "nothing" } else { "link" },
        )
        .unwrap();
        project.sfnd("cache clear").exits(0);
        project
            .sfnd(&format!("build -o out {remote} {flags}"))
            .exits(0);
        fs::read_to_string(project.path("out"))
            .unwrap()
            .contains("; bad")
    };
    fs::write(project.tool("noise"), "; bad\n").unwrap();
    assert!(is_bad("--clean --remote-cache-write"));
    fs::remove_file(project.tool("noise")).unwrap();
    assert!(is_bad("--remote-cache-write"));
    assert!(!is_bad("--clean --remote-cache-write"));
    // The second looks at each action's record, and the first only at the target's.
    assert!(!is_bad("") && !is_bad("--json"));
}

#[test]
#[ignore = "needs buildbox-casd"]
fn changes_no_outcome_with_damaged_blobs() {
    let casd = Casd::start();
    let first = writer(casd.port);
    damage(&casd, |it| it.starts_with(b"#!"));
    // Only the server can give this object, and it is asked only once the programs have failed.
    let run = passes(another_checkout(&first, SHOP, "compile runtime").sfnd(&caching(casd.port)));
    assert_mentions(warning(&run), "damaged");
}

#[test]
#[ignore = "needs buildbox-casd"]
fn changes_no_outcome_when_killed_in_mid_run() {
    let (mut casd, project) = (Casd::start(), Project::new(SHOP));
    let child = project.spawn_held(
        &format!("{} --remote-cache-write", caching(casd.port)),
        "lower",
    );
    casd.server = None;
    assert_mentions(
        warning(&passes(project.release(child))),
        "the remote cache at",
    );
}

fn damage(casd: &Casd, is_chosen: impl Fn(&[u8]) -> bool) {
    let mut damaged = 0;
    for entry in WalkDir::new(casd.storage.path().join("cas/objects")) {
        let path = entry.unwrap().into_path();
        if let Some(mut bytes) = fs::read(&path).ok().filter(|it| is_chosen(it)) {
            *bytes.last_mut().unwrap() ^= 1;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
            fs::write(&path, bytes).unwrap();
            damaged += 1;
        }
    }
    assert!(damaged > 0);
}
