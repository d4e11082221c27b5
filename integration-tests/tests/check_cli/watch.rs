//! `check --watch` shows every change, whether or not a file event tells of it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::Value;
use sfnd_test_support::Sandbox;

use crate::{CLEAN, with_main};

const DEADLINE: Duration = Duration::from_secs(120);

struct Watch {
    child: Child,
    documents: Receiver<Value>,
}

impl Watch {
    fn of(sandbox: &Sandbox) -> Self {
        Self::start(sandbox.command(["check", "--watch", "--json", "--require-daemon"]))
    }

    fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, documents) = mpsc::channel();
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let watch = Self { child, documents };
        watch.until_errors(0);
        watch
    }

    /// Half-saved states may be shown on the way.
    #[track_caller]
    fn until_errors(&self, count: usize) {
        let start = Instant::now();
        while self.next(DEADLINE.saturating_sub(start.elapsed()))["summary"]["errors"] != count {}
    }

    #[track_caller]
    fn next(&self, deadline: Duration) -> Value {
        self.documents.recv_timeout(deadline).expect("a new result")
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn with_errors(count: usize) -> String {
    "class A { }\n".repeat(count)
}

#[test]
fn every_way_of_saving_is_seen_twice() {
    let sandbox = with_main(CLEAN);
    let watch = Watch::of(&sandbox);
    let (path, beside) = (sandbox.path("main.sfn"), sandbox.path("main.swap"));
    let ways: [&dyn Fn(String) -> std::io::Result<()>; 3] = [
        &|text| fs::write(&path, text),
        &|text| fs::write(&beside, text).and_then(|()| fs::rename(&beside, &path)),
        &|text| fs::remove_file(&path).and_then(|()| fs::write(&path, text)),
    ];
    for (count, save) in (1..).zip(ways.iter().flat_map(|way| [way, way])) {
        save(with_errors(count)).unwrap();
        watch.until_errors(count);
    }
}

#[test]
fn files_that_come_and_go_are_seen() {
    let sandbox = with_main(CLEAN);
    let watch = Watch::of(&sandbox);
    sandbox.write("new/deep/other.sfn", with_errors(2));
    watch.until_errors(2);
    fs::remove_dir_all(sandbox.path("new")).unwrap();
    watch.until_errors(0);
}

#[test]
fn a_change_that_raises_no_event_is_seen() {
    let sandbox = with_main(CLEAN);
    let unwatched = sandbox.root().with_file_name("link");
    fs::hard_link(sandbox.path("main.sfn"), &unwatched).unwrap();
    let watch = Watch::of(&sandbox);
    for count in [1, 2] {
        fs::write(&unwatched, with_errors(count)).unwrap();
        watch.until_errors(count);
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs user namespaces"]
fn a_watch_that_cannot_be_added_costs_one_warning_and_no_result() {
    let sandbox = with_main(CLEAN);
    let log = sandbox.root().with_file_name("stderr");
    // The limit belongs to the new namespace alone.
    let script = "echo 0 > /proc/sys/user/max_inotify_watches && exec \"$0\" check --watch --json --no-daemon";
    let mut command = Command::new("unshare");
    command.args([
        "--user",
        "--map-root-user",
        "sh",
        "-c",
        script,
        env!("CARGO_BIN_EXE_sfnd"),
    ]);
    command
        .current_dir(sandbox.root())
        .env("HOME", sandbox.path("home"));
    command.stderr(fs::File::create(&log).unwrap());
    let watch = Watch::start(command);
    for count in [1, 2] {
        sandbox.write("main.sfn", with_errors(count));
        watch.until_errors(count);
    }
    let warnings = fs::read_to_string(log).unwrap();
    assert_eq!(
        warnings.matches("file events are not available").count(),
        1,
        "{warnings}"
    );
}

#[test]
fn a_flood_of_events_hides_no_change_and_repeats_no_result() {
    let sandbox = with_main(CLEAN);
    let watch = Watch::of(&sandbox);
    for round in 0..10_000 {
        sandbox.write(format!("noise-{}.txt", round % 50), "");
    }
    sandbox.write("other.swap", with_errors(3));
    fs::rename(sandbox.path("other.swap"), sandbox.path("main.sfn")).unwrap();
    assert_eq!(watch.next(DEADLINE)["summary"]["errors"], 3);
}

#[test]
fn the_watch_outlives_its_daemon() {
    let sandbox = with_main(CLEAN);
    let watch = Watch::start(sandbox.command(["check", "--watch", "--json"]));
    sandbox.run(["stop"]).exits(0);
    sandbox.write("main.sfn", with_errors(1));
    watch.until_errors(1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_screen_shows_errors_first_and_never_overflows() {
    let asserts = "    assert 1 == 1;\n".repeat(20);
    let sandbox = with_main(CLEAN);
    sandbox.write("a_test.sfn", format!("test \"a\" {{\n{asserts}}}\n"));
    sandbox.write("z.sfn", with_errors(2));
    let screen = sfnd_test_support::Screen::show(
        &mut sandbox.command(["check", "-w", "--all-warnings"]),
        80,
        12,
    );
    let summary = "2 errors, 20 warnings; watching";
    let small = screen.until(&["no room for 21 more findings", summary]);
    assert!(small.starts_with("error[E0500]"), "{small}");
    assert!(small.lines().count() < 12, "{small}");

    screen.resize(80, 40);
    let large = screen.until(&["warning[W0210]", summary]);
    assert_eq!(large.matches("error[E0500]").count(), 2, "{large}");
    assert!((30..40).contains(&large.lines().count()), "{large}");
    assert!(large.lines().all(|it| it.chars().count() <= 80), "{large}");
}
