//! File systems whose stamps say nothing, and ones that are full.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use sfnd_test_support::Run;

use crate::project::{Project, SHOP};

/// Longer than it takes a stamp on a local disk to be trusted.
const SETTLING: Duration = Duration::from_millis(2200);

/// Like a file on sshfs that is edited from the other side, the name of this thread changes under the
/// same stamp. It needs no mount, and holds 15 bytes.
struct SilentFile(PathBuf);

impl SilentFile {
    fn at(link: &Path, text: &str) -> Self {
        let file = Self(fs::canonicalize("/proc/thread-self/comm").unwrap());
        file.write(text);
        symlink(&file.0, link).unwrap();
        file
    }

    fn write(&self, text: &str) {
        let mut file = OpenOptions::new().write(true).open(&self.0).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }
}

#[test]
fn the_daemon_sees_an_edit_that_changes_no_stamp() {
    let project = Project::new(SHOP);
    let file = SilentFile::at(&project.path("far.sfn"), "fn f() { f(); }");
    project.sfnd("start").exits(0);
    thread::sleep(SETTLING);
    project.sfnd("check --require-daemon far.sfn").exits(0);
    file.write("fn f() { g(); }");
    project.sfnd("check --require-daemon far.sfn").exits(1);
}

#[test]
fn so_does_the_build_cache() {
    let project = Project::new(SHOP);
    let file = SilentFile::at(&project.tool("clang.cfg"), "-fno-plt");
    thread::sleep(SETTLING);
    assert_eq!(project.output(), "123");
    project.actions();
    file.write("-fno-pie");
    assert_eq!(project.output(), "123");
    assert!(project.actions().contains(&"compile main".to_owned()));
}

/// Runs a script that has the cache on a disk of its own, `$DISK`, and the binary in `$SFND`.
fn with_disk(project: &Project, size: &str, script: &str) -> Run {
    let (sfnd, disk) = (project.command(""), project.path("disk"));
    fs::create_dir(&disk).unwrap();
    let script = format!(
        "/bin/mount -t tmpfs -o size={size} tmpfs $DISK || exit
        fill() {{ /bin/cat /dev/zero > $DISK/filling 2> /dev/null; }}
        {script}"
    );
    let mut command = Command::new("/usr/bin/unshare");
    command
        .args(["--mount", "/bin/sh", "-c", &script])
        .current_dir(project.root())
        .env_clear();
    command.envs(
        sfnd.get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    command
        .env("SFND", sfnd.get_program())
        .env("DISK", &disk)
        .env("SFND_CACHE_DIR", &disk);
    Run::of(&mut command)
}

#[test]
#[ignore = "needs root"]
fn privileged_a_full_cache_disk_costs_only_the_results() {
    for (size, before) in [
        ("64k", "fill"),
        ("64k", ""),
        ("2m", "$SFND build --no-daemon && fill"),
    ] {
        let script = format!("{before}\n$SFND test --no-daemon && $SFND run --no-daemon");
        let run = with_disk(&Project::new(SHOP), size, &script).exits(0);
        assert!(run.stdout.ends_with("123\n"), "{}", run.stdout);
        assert!(
            run.stderr.contains("results were not kept"),
            "{}",
            run.stderr
        );
    }
}

#[test]
#[ignore = "needs root"]
fn privileged_so_does_one_that_fills_in_mid_build() {
    let project = Project::new(SHOP);
    let (log, hold) = (project.tool("log"), project.tool("hold"));
    fs::write(&hold, "compile").unwrap();
    // The disk shrinks rather than fills, which takes no memory.
    let script = format!(
        "$SFND run --no-daemon & build=$!
        for _ in $(/usr/bin/seq 1200); do /bin/grep -qs compile {log:?} && break; /bin/sleep 0.1; done
        /bin/mount -o remount,size=2m $DISK && fill
        /bin/rm {hold:?}; wait $build"
    );
    assert_eq!(with_disk(&project, "1g", &script).exits(0).stdout, "123\n");
}
