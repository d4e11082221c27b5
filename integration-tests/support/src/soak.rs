//! Many clients, constant edits and a daemon that keeps being killed.
//!
//! Every answer is compared with one from `--no-daemon`. That stays possible while files change
//! because the edits are of two kinds. Shared files only gain a comment, which changes no answer.
//! Each client also has files of its own, in which it changes one name, which its answer must show.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};

use crate::{Run, procfs};

/// A command that takes longer has hung.
const DEADLINE: Duration = Duration::from_secs(120);
const MAX_ENTRIES: usize = 200;
const MAX_FAULTS: usize = 20;
const QUERIES_PER_SHARED_EDIT: usize = 50;

pub struct Soak<'a> {
    /// The binary with these arguments, set to run in the workspace with a state of its own.
    pub sfnd: &'a (dyn Fn(&[&str]) -> Command + Sync),
    /// A copy that may be changed.
    pub workspace: &'a Path,
    pub sources: &'a [PathBuf],
    pub clients: usize,
    pub queries: usize,
    pub kills: usize,
    pub seed: u64,
}

#[derive(Debug, Default)]
pub struct Report {
    pub queries: usize,
    pub edits: usize,
    pub kills: usize,
    pub slowest: Duration,
    pub faults: Vec<String>,
}

/// A query about shared files, and its answer once that is known.
struct Question {
    arguments: Vec<String>,
    expected: OnceLock<Run>,
}

struct State<'a> {
    soak: &'a Soak<'a>,
    questions: Vec<Question>,
    /// The numbers of the queries after which the daemon is killed.
    kills: Vec<usize>,
    killing: Mutex<()>,
    begun: AtomicUsize,
    /// The command that each client is waiting for.
    waiting: Vec<Mutex<Option<(u32, Instant)>>>,
    report: Mutex<Report>,
}

impl Soak<'_> {
    pub fn run(&self) -> io::Result<Report> {
        let mut random = Rng::with_seed(self.seed);
        let state = State {
            soak: self,
            questions: self.questions(&mut random),
            // The last daemon serves a tenth of the queries, so that a leak has time to show.
            kills: (0..self.kills)
                .map(|_| random.usize(..=self.queries * 9 / 10))
                .collect(),
            killing: Mutex::default(),
            begun: AtomicUsize::new(0),
            waiting: (0..self.clients).map(|_| Mutex::default()).collect(),
            report: Mutex::default(),
        };
        Run::of(&mut (self.sfnd)(&["start"])).exits(0);
        let idle_descriptors =
            procfs::descriptors(state.daemon().ok_or(io::ErrorKind::NotFound)?).len();

        thread::scope(|scope| {
            let state = &state;
            let spawn = |index| {
                let random = random.fork();
                scope.spawn(move || state.client(index, random))
            };
            let clients: Vec<_> = (0..self.clients).map(spawn).collect();
            while !clients.iter().all(|client| client.is_finished()) {
                state.end_hung_commands();
                thread::sleep(Duration::from_millis(20));
            }
            clients
                .into_iter()
                .try_for_each(|client| client.join().unwrap())
        })?;
        state.check_for_leaks(idle_descriptors);
        Ok(state.report.into_inner().unwrap())
    }

    fn questions(&self, random: &mut Rng) -> Vec<Question> {
        let entries = random.choose_multiple(self.sources, MAX_ENTRIES);
        let commands: [&[&str]; 4] = [
            &["resolve"],
            &["resolve", "--for", "test"],
            &["interface"],
            &["check"],
        ];
        let questions = entries.into_iter().flat_map(|entry| {
            let entry = entry.to_string_lossy();
            commands.map(|command| Question {
                arguments: [command, &["--json", &entry]]
                    .concat()
                    .into_iter()
                    .map(String::from)
                    .collect(),
                expected: OnceLock::new(),
            })
        });
        questions.collect()
    }
}

impl State<'_> {
    fn client(&self, index: usize, mut random: Rng) -> io::Result<()> {
        let directory = self.soak.workspace.join(format!("soak-{index}"));
        fs::create_dir(&directory)?;
        let (main, util) = (directory.join("main.sfn"), directory.join("util.sfn"));
        let name = |number: usize| format!("soak_{number:010}");
        let rename = |name: &str| {
            fs::write(
                &util,
                format!("export fn {name}() -> int ![io] {{\n    return 1;\n}}\n"),
            )?;
            fs::write(
                &main,
                format!("import {{ {name} }} from \"./util\";\nfn f() {{\n    {name}();\n}}\n"),
            )
        };
        let placeholder = name(9_999_999_999);
        rename(&placeholder)?;
        let own = ["resolve", "check"].map(|command| {
            let arguments = [command, "--json", &main.to_string_lossy()].map(String::from);
            let template = self.ask(index, &arguments, "--no-daemon");
            assert!(template.stdout.contains(&placeholder), "{template:?}");
            (arguments, template)
        });

        loop {
            let number = self.begun.fetch_add(1, Relaxed);
            if number >= self.soak.queries || self.report.lock().unwrap().faults.len() >= MAX_FAULTS
            {
                return Ok(());
            }
            if number.is_multiple_of(QUERIES_PER_SHARED_EDIT) {
                self.add_comment(&mut random, &directory, number)?;
            }
            if random.usize(..5) == 0 {
                let (arguments, template) = &own[random.usize(..own.len())];
                rename(&name(number))?;
                self.report.lock().unwrap().edits += 1;
                let stdout = template.stdout.replace(&placeholder, &name(number));
                self.expect(
                    index,
                    arguments,
                    &Run {
                        stdout,
                        ..template.clone()
                    },
                );
            } else {
                let question = &self.questions[random.usize(..self.questions.len())];
                let cold = || self.ask(index, &question.arguments, "--no-daemon");
                self.expect(
                    index,
                    &question.arguments,
                    question.expected.get_or_init(cold),
                );
            }
            for _ in self.kills.iter().filter(|&&due| due == number) {
                self.kill(index, &own[0].0);
            }
        }
    }

    /// Only a file that ends in a whole line is touched, and it is replaced in one step.
    fn add_comment(&self, random: &mut Rng, scratch: &Path, number: usize) -> io::Result<()> {
        let path = &self.soak.sources[random.usize(..self.soak.sources.len())];
        let mut bytes = fs::read(path)?;
        if bytes.ends_with(b"\n") {
            bytes.extend(format!("// {number}\n").bytes());
            fs::write(scratch.join("next"), bytes)?;
            fs::rename(scratch.join("next"), path)?;
            self.report.lock().unwrap().edits += 1;
        }
        Ok(())
    }

    fn expect(&self, client: usize, arguments: &[String], expected: &Run) {
        let began = Instant::now();
        let run = self.ask(client, arguments, "--require-daemon");
        let mut report = self.report.lock().unwrap();
        report.queries += 1;
        report.slowest = report.slowest.max(began.elapsed());
        if run != *expected {
            report
                .faults
                .push(format!("{arguments:?} gave {run:?}, not {expected:?}"));
        }
    }

    fn ask(&self, client: usize, arguments: &[String], mode: &str) -> Run {
        let mut command = (self.soak.sfnd)(&[]);
        command
            .args(arguments)
            .arg(mode)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        *self.waiting[client].lock().unwrap() = Some((child.id(), Instant::now()));
        let run = Run::from(child.wait_with_output().unwrap());
        *self.waiting[client].lock().unwrap() = None;
        run
    }

    fn end_hung_commands(&self) {
        for waiting in &self.waiting {
            if let Some((pid, _)) = waiting
                .lock()
                .unwrap()
                .take_if(|(_, began)| began.elapsed() > DEADLINE)
            {
                kill(pid);
                self.fault(format!("a command hung for {DEADLINE:?}"));
            }
        }
    }

    fn daemon(&self) -> Option<u32> {
        let status = Run::of(&mut (self.soak.sfnd)(&["status", "--json"])).json_lines();
        if status.len() > 1 {
            self.fault(format!("{} daemons ran at once", status.len()));
        }
        Some(status.first()?["pid"].as_u64()? as u32)
    }

    /// Asks `query` if there is no daemon to kill, which starts one.
    fn kill(&self, client: usize, query: &[String]) {
        let _alone = self.killing.lock().unwrap();
        let is_killed = comes_true(|| match self.daemon() {
            Some(pid) => kill(pid) && comes_true(|| !procfs::is_alive(pid)),
            None => {
                self.ask(client, query, "--require-daemon");
                false
            }
        });
        self.report.lock().unwrap().kills += usize::from(is_killed);
    }

    fn check_for_leaks(&self, idle_descriptors: usize) {
        if let Some(pid) = self.daemon()
            && !comes_true(|| procfs::descriptors(pid).len() <= idle_descriptors)
        {
            self.fault(format!(
                "descriptors leaked: {:?}",
                procfs::descriptors(pid)
            ));
        }
        Run::of(&mut (self.soak.sfnd)(&["stop"])).exits(0);
        let log = Run::of(&mut (self.soak.sfnd)(&["logs", "--lines", "1000000"])).stdout;
        let writers = log
            .lines()
            .filter_map(|line| line.strip_prefix('[')?.split_once(']'));
        let daemons: BTreeSet<u32> = writers.filter_map(|(pid, _)| pid.parse().ok()).collect();
        // A pid that has been reused no longer holds a file of this state directory.
        let log_path = Run::of(&mut (self.soak.sfnd)(&["logs", "--path"])).stdout;
        let state = Path::new(&log_path).ancestors().nth(2).unwrap();
        let is_orphan = |pid| {
            procfs::descriptors(pid)
                .iter()
                .any(|file| file.starts_with(state))
        };
        for pid in daemons {
            if !comes_true(|| !is_orphan(pid)) {
                self.fault(format!("the daemon {pid} was left running"));
            }
        }
        if log.contains("panicked") {
            self.fault("a daemon panicked".into());
        }
    }

    fn fault(&self, fault: String) {
        self.report.lock().unwrap().faults.push(fault);
    }
}

fn kill(pid: u32) -> bool {
    Pid::from_raw(pid as i32).is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok())
}

fn comes_true(holds: impl Fn() -> bool) -> bool {
    let began = Instant::now();
    while !holds() {
        if began.elapsed() > DEADLINE / 4 {
            return false;
        }
        thread::sleep(Duration::from_millis(20));
    }
    true
}
