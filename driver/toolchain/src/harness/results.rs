//! The verdicts in a test program's standard error.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use sfnd_protocol::TestFile;
use sfnd_runner::Outcome;

const SEPARATOR: u8 = 0x1f;
/// The runtime's record: version, kind, status, name, hook, file, line, column and message.
const RECORD: &[u8] = b"\x1fSFTR\t1\t";
/// The harness's mark: the place of the test that starts, and the time.
const MARK: &[u8] = b"\x1fSFND\t";
const LONGEST_LINE: u64 = 4 << 20;

#[derive(Debug, Default)]
pub struct Results {
    /// One for each test that was selected.
    pub verdicts: Vec<Verdict>,
    pub hook_failures: Vec<HookFailure>,
}

#[derive(Debug)]
pub struct Verdict {
    /// An index into the file's cases.
    pub case: usize,
    pub status: Status,
    /// With its `before_each` and `after_each`.
    pub duration: Duration,
    pub assertion: Option<Assertion>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    Skipped(Skip),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Skip {
    Declared,
    NotRun,
    AfterFailure,
    SetupFailed,
}

/// Why a test failed or was skipped.
#[derive(Debug, Clone, Default)]
pub struct Assertion {
    /// `None` if it did not come from an `assert`. The compiler may leave it empty.
    pub file: Option<String>,
    pub line: u32,
    pub column: u32,
    pub message: String,
}

#[derive(Debug)]
pub struct HookFailure {
    pub hook: String,
    pub case: Option<usize>,
    pub message: String,
}

struct Reader {
    results: Results,
    /// An index into the verdicts.
    running: Option<usize>,
    first_mark: Option<Duration>,
    last_mark: Duration,
    /// The last `assert` that failed in the running test.
    assertion: Option<Assertion>,
}

impl Results {
    pub fn not_built(selected: &[usize], message: &str) -> Self {
        Self::uniform(
            selected,
            Status::Skipped(Skip::SetupFailed),
            Some(Assertion::saying(message)),
        )
    }

    /// What the program printed for people goes on to `rest`.
    pub fn read(
        file: &TestFile,
        selected: &[usize],
        outcome: &Outcome,
        rest: &mut impl Write,
    ) -> io::Result<Self> {
        let mut reader = Reader {
            results: Self::uniform(selected, Status::Skipped(Skip::NotRun), None),
            running: None,
            first_mark: None,
            last_mark: Duration::ZERO,
            assertion: None,
        };
        let (mut stderr, mut line) = (outcome.stderr.reader()?, Vec::new());
        while (&mut stderr)
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)?
            > 0
        {
            // A test may leave its last line unfinished.
            let is_ours =
                |at: &usize| line[*at..].starts_with(RECORD) || line[*at..].starts_with(MARK);
            let start = memchr::memchr_iter(SEPARATOR, &line).find(is_ours);
            let (plain, ours) = line.split_at(start.unwrap_or(line.len()));
            rest.write_all(plain)?;
            let text = |bytes| {
                String::from_utf8_lossy(bytes)
                    .trim_end_matches('\n')
                    .to_owned()
            };
            if let Some(fields) = ours.strip_prefix(RECORD) {
                reader.record(&text(fields));
            } else if let Some(fields) = ours.strip_prefix(MARK) {
                reader.mark(&text(fields));
            }
            line.clear();
        }
        Ok(reader.finish(file, outcome))
    }

    fn uniform(selected: &[usize], status: Status, assertion: Option<Assertion>) -> Self {
        let verdict = |&case: &usize| Verdict {
            case,
            status,
            duration: Duration::ZERO,
            assertion: assertion.clone(),
        };
        Self {
            verdicts: selected.iter().map(verdict).collect(),
            hook_failures: Vec::new(),
        }
    }
}

impl Assertion {
    fn saying(message: &str) -> Self {
        Self {
            message: message.to_owned(),
            ..Self::default()
        }
    }
}

impl Reader {
    fn mark(&mut self, fields: &str) -> Option<()> {
        let (case, time) = fields.split_once('\t')?;
        let time = Duration::from_nanos(time.parse().ok()?);
        let verdicts = &mut self.results.verdicts;
        if let Some(running) = self.running {
            verdicts[running].duration = time.saturating_sub(self.last_mark);
        }
        let place = |case: usize| verdicts.binary_search_by_key(&case, |it| it.case).ok();
        self.running = case.parse().ok().and_then(place);
        self.first_mark.get_or_insert(time);
        (self.last_mark, self.assertion) = (time, None);
        Some(())
    }

    fn record(&mut self, fields: &str) -> Option<()> {
        let fields: [&str; 8] = Vec::from_iter(fields.splitn(8, '\t')).try_into().ok()?;
        let [kind, status, _, hook, file, line, column, message] = fields;
        let verdict = self.running.map(|it| &mut self.results.verdicts[it]);
        match kind {
            "assert" => {
                self.assertion = Some(Assertion {
                    file: Some(file.to_owned()),
                    line: line.parse().ok()?,
                    column: column.parse().ok()?,
                    message: message.to_owned(),
                });
            }
            "hook" => self.results.hook_failures.push(HookFailure {
                hook: hook.to_owned(),
                case: verdict.map(|it| it.case),
                message: message.to_owned(),
            }),
            _ => {
                let verdict = verdict?;
                let asserted = self.assertion.take().filter(|it| it.message == message);
                let reason = Some(asserted.unwrap_or_else(|| Assertion::saying(message)));
                (verdict.status, verdict.assertion) = match status {
                    "pass" => (Status::Passed, None),
                    "skip" => (Status::Skipped(Skip::Declared), reason),
                    _ => (Status::Failed, reason),
                };
            }
        }
        Some(())
    }

    fn finish(mut self, file: &TestFile, outcome: &Outcome) -> Results {
        let verdicts = &mut self.results.verdicts;
        let has_failure = verdicts.iter().any(|it| it.status == Status::Failed)
            || !self.results.hook_failures.is_empty();
        let is_explained = self.running.is_none() && has_failure;
        if let Some(running) = self.running {
            let before = self
                .last_mark
                .saturating_sub(self.first_mark.unwrap_or_default());
            verdicts[running].duration = outcome.duration.saturating_sub(before);
        }
        if outcome.exit.success() && file.has_main {
            verdicts
                .iter_mut()
                .for_each(|it| it.status = Status::Passed);
        }
        if outcome.exit.success() || is_explained || verdicts.is_empty() {
            return self.results;
        }
        // The program died: in a test, or else before the first or after the last.
        let not_run = Status::Skipped(Skip::NotRun);
        let next = verdicts.iter().position(|it| it.status == not_run);
        let blamed = self.running.or(next).unwrap_or(verdicts.len() - 1);
        let message = match outcome.exit.code() {
            code if outcome.exit == sfnd_runner::Exit::TimedOut => {
                format!("test process timed out and exited with code {code}")
            }
            code => format!("test process exited with code {code}"),
        };
        verdicts[blamed].status = Status::Failed;
        let uncaught = self.assertion.filter(|_| file.has_main);
        verdicts[blamed].assertion = Some(uncaught.unwrap_or_else(|| Assertion::saying(&message)));
        for verdict in verdicts.iter_mut().filter(|it| it.status == not_run) {
            verdict.status = Status::Skipped(Skip::AfterFailure);
        }
        self.results
    }
}
