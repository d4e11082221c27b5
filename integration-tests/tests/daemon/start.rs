//! Starting and finding the daemon.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use sfnd_test_support::{Run, procfs};

use crate::rig::*;

#[test]
fn the_first_query_starts_a_daemon_and_the_second_finds_it() {
    let rig = Rig::new();
    assert_eq!(rig.daemons(), []);
    rig.equals_cold(RESOLVE).exits(0);
    let first = rig.status();
    rig.equals_cold(RESOLVE);
    let second = rig.status();
    assert_eq!((second.pid, second.queries), (first.pid, 2));
    assert_eq!((first.files_parsed, second.files_parsed), (2, 2));
}

#[test]
fn no_daemon_leaves_no_state() {
    let rig = Rig::new();
    rig.cold(RESOLVE).exits(0);
    rig.run(&["status"]).exits(0);
    rig.run(&["stop"]).exits(0);
    assert!(!rig.state().exists());
}

#[test]
fn racing_clients_all_succeed_and_share_one_daemon() {
    let rig = Rig::new();
    let expected = rig.cold(RESOLVE);
    let clients: Vec<_> = (0..64)
        .map(|_| Process::spawn(&mut rig.warm_command(RESOLVE)))
        .collect();
    for client in clients {
        assert_eq!(client.finish(), expected);
    }
    let status = rig.status();
    assert_eq!((status.queries, status.files_parsed), (64, 2));
    assert_eq!(rig.log().matches("listens at").count(), 1);
}

#[test]
fn the_daemon_keeps_no_pipe_lock_session_or_secret_of_its_first_client() {
    let rig = Rig::new().with("API_TOKEN", "hunter2");
    // Descriptor 7 is a second copy of the output pipe, so this returns only once both are closed.
    let script = r#"exec 7>&1 8>held; flock 8; exec "$0" resolve --require-daemon src/main.sfn"#;
    Run::of(&mut rig.program("sh", &["-c", script, env!("CARGO_BIN_EXE_sfnd")])).exits(0);
    File::open(rig.path("held")).unwrap().try_lock().unwrap();

    let pid = rig.status().pid;
    assert_ne!(procfs::session(pid), procfs::session(std::process::id()));
    assert_eq!(
        fs::read_link(format!("/proc/{pid}/cwd")).unwrap(),
        Path::new("/")
    );
    assert!(
        !procfs::descriptors(pid)
            .iter()
            .any(|file| file.starts_with(rig.root()))
    );
    let environment = fs::read_to_string(format!("/proc/{pid}/environ")).unwrap();
    assert!(environment.contains("SFND_HOME") && !environment.contains("hunter2"));
}

#[test]
fn paths_too_long_for_a_socket_address_work_and_never_collide() {
    let rig = Rig::new();
    let deep = rig.path("d".repeat(150)).join("é ".repeat(50));
    let pids = ["a", "b"].map(|name| {
        let project = deep.join(name);
        rig.write(project.join("main.sfn"), format!("fn {name}() {{ }}\n"));
        let run = |arguments: &[&str]| {
            let mut command = rig.sfnd(arguments);
            command.current_dir(&project).env("TMPDIR", &project);
            Run::of(command.env("SFND_HOME", project.join("state")))
        };
        let answer = run(&["interface", "--json", "--require-daemon", "main.sfn"]);
        let (status, stopped) = (run(&["status", "--json"]), run(&["stop"]));
        assert_eq!(answer.exits(0).json()["declarations"][0]["name"], name);
        assert_mentions(&stopped.stdout, &["Stopped"]);
        assert!(Path::new(status.json()["endpoint"].as_str().unwrap()).starts_with(&project));
        status.json()["pid"].clone()
    });
    assert_ne!(pids[0], pids[1]);
}

#[test]
fn a_relative_state_directory_means_the_same_to_the_daemon() {
    let rig = Rig::new();
    Run::of(rig.warm_command(RESOLVE).env("SFND_HOME", "../state")).exits(0);
    assert_eq!(rig.status().queries, 1);
}

#[test]
fn so_does_a_relative_home_or_temporary_directory() {
    let rig = Rig::new().with("SFND_HOME", "").with("TMPDIR", "tmp");
    for (home, expected) in [("home", "home"), ("capsule.toml", "tmp")] {
        let run = |mut command: Command| Run::of(command.env("HOME", home));
        let answer = run(rig.warm_command(RESOLVE));
        let status = run(rig.sfnd(&["status", "--json"]));
        run(rig.sfnd(&["stop"])).exits(0);
        answer.exits(0);
        let endpoint = status.json()["endpoint"].as_str().unwrap().to_owned();
        assert!(
            Path::new(&endpoint).starts_with(rig.path(expected)),
            "{endpoint}"
        );
    }
}

#[test]
fn a_stale_socket_and_a_recycled_pid_stop_nothing_and_harm_no_one() {
    let rig = Rig::new();
    let first = rig.start();
    kill(first.pid);
    let bystander = Process::spawn(Command::new("sleep").arg("600"));
    for suffix in [".lock", ".start", ".failures"] {
        fs::write(
            format!("{}{suffix}", first.endpoint),
            bystander.pid().to_string(),
        )
        .unwrap();
    }
    assert_eq!(rig.daemons(), []);
    rig.run(&["stop"]).exits(0);
    rig.equals_cold(RESOLVE).exits(0);
    assert_eq!(rig.status().started_because, "the last daemon was killed");
    assert!(is_alive(bystander.pid()));
}

#[test]
fn a_runtime_directory_that_others_can_enter_is_not_used() {
    let rig = Rig::new();
    let status = rig.start();
    let directory = rig.state().join("run");
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (mode(&directory), mode(status.endpoint.as_ref())),
        (0o700, 0o600)
    );
    assert_eq!(mode(status.log.as_ref()), 0o600);

    fs::set_permissions(&directory, Permissions::from_mode(0o777)).unwrap();
    let (warning, refusal) = (rig.falls_back(RESOLVE), rig.warm(RESOLVE));
    fs::set_permissions(&directory, Permissions::from_mode(0o700)).unwrap();
    assert_mentions(&warning, &["open to other users (mode 777)", "chmod 700"]);
    assert_mentions(&refusal.exits(2).stderr, &["open to other users"]);
    assert_eq!(rig.status().queries, 0);
}

#[test]
fn a_runtime_directory_that_is_a_link_is_not_used() {
    let rig = Rig::new();
    fs::create_dir(rig.state()).unwrap();
    symlink(rig.root(), rig.state().join("run")).unwrap();
    assert_mentions(&rig.falls_back(RESOLVE), &["not a directory"]);
}

#[test]
fn an_unusable_runtime_directory_gives_way_to_the_next() {
    let rig = Rig::new().with("SFND_HOME", "");
    rig.write("file", "");
    let loose = rig.outside("loose");
    fs::create_dir_all(loose.join("sfnd")).unwrap();
    fs::set_permissions(loose.join("sfnd"), Permissions::from_mode(0o755)).unwrap();
    let (usable, impossible, home) = (rig.outside("xdg"), rig.path("file/below"), rig.path("home"));
    let temporary = rig.outside("tmp");
    for (runtime, home, expected, warns) in [
        (&usable, &home, &usable, false),
        (&impossible, &home, &home, false),
        (&loose, &home, &home, true),
        (&impossible, &impossible, &temporary, false),
    ] {
        let run = |mut command: Command| {
            command.env("XDG_RUNTIME_DIR", runtime).env("HOME", home);
            Run::of(command.env("TMPDIR", &temporary))
        };
        let answer = run(rig.warm_command(RESOLVE));
        let status = run(rig.sfnd(&["status", "--json"]));
        run(rig.sfnd(&["stop"])).exits(0);
        assert_eq!(
            answer.exits(0).stderr.contains("open to other users"),
            warns
        );
        assert!(Path::new(status.json()["endpoint"].as_str().unwrap()).starts_with(expected));
    }
}

#[test]
fn with_nowhere_to_keep_state_the_answer_is_in_process() {
    let rig = Rig::new();
    let home = rig.path("capsule.toml/below");
    let rig = rig.with("SFND_HOME", home);
    assert_mentions(&rig.falls_back(RESOLVE), &["cannot write to", "SFND_HOME"]);
}

#[test]
fn a_second_serve_leaves_the_first_alone() {
    let rig = Rig::new();
    let first = rig.start();
    assert_mentions(&rig.run(&["serve"]).exits(2).stderr, &["already listens"]);
    assert_eq!(rig.start().pid, first.pid);
}

#[test]
fn serve_never_replaces_a_file_or_another_programs_socket() {
    let rig = Rig::new();
    rig.write("notes", "precious");
    rig.run(&["serve", "--socket", "notes"]).exits(2);
    assert_eq!(fs::read_to_string(rig.path("notes")).unwrap(), "precious");
    let _listener = std::os::unix::net::UnixListener::bind(rig.path("theirs")).unwrap();
    rig.run(&["serve", "--socket", "theirs"]).exits(2);
}

#[test]
fn the_files_of_long_gone_daemons_are_swept_away() {
    let rig = Rig::new();
    let directory = rig.state().join("run");
    sfnd_protocol::create_private_dir(&directory).unwrap();
    let long_ago = SystemTime::now() - Duration::from_secs(3 * 24 * 60 * 60);
    let create = |name: &str, modified| {
        let file = File::create(directory.join(name)).unwrap();
        file.set_modified(modified).unwrap();
        file
    };
    let own = |build: u8, suffix| format!("{build:016}-000000000000.sock.{suffix}");
    let files = [
        (own(1, "lock"), long_ago, false),
        (own(1, "stderr"), long_ago, false),
        (own(2, "lock"), SystemTime::now(), true),
        (own(3, "lock"), long_ago, true),
        ("service.sock.lock".into(), long_ago, true),
    ];
    let open = files
        .each_ref()
        .map(|(name, modified, _)| create(name, *modified));
    open[3].lock().unwrap();
    rig.start();
    rig.run(&["stop"]).exits(0);
    for (name, _, stays) in files {
        assert_eq!(directory.join(&name).exists(), stays, "{name}");
    }
}

#[test]
fn a_bad_setting_is_named() {
    for name in ["SFND_TIMEOUT", "SFND_MEMORY_BUDGET"] {
        let rig = Rig::new().with(name, "lots");
        assert_mentions(&rig.run(RESOLVE).exits(2).stderr, &[name, "lots"]);
    }
}

#[test]
fn a_setting_that_is_empty_is_unset_and_one_that_is_bad_is_named_by_serve_too() {
    let names = [
        "SFND_IDLE_TIMEOUT",
        "SFND_LOG",
        "SFND_MEMORY_BUDGET",
        "SFND_TIMEOUT",
    ];
    let rig = names
        .iter()
        .fold(Rig::new(), |rig, name| rig.with(name, ""))
        .with("SFND_SOCKET", "");
    for name in names {
        let refused = Run::of(rig.sfnd(&["serve"]).env(name, "lots")).exits(2);
        assert_mentions(&refused.stderr, &[name, "lots"]);
    }
    let daemon = Process::spawn(&mut rig.sfnd(&["serve"]));
    let rig = rig.with("SFND_TIMEOUT", "60");
    wait_until("the daemon listens", || rig.daemons().len() == 1);
    let status = rig.start();
    assert_eq!(
        (status.pid, status.memory_budget_bytes),
        (daemon.pid(), 1 << 30)
    );
}
