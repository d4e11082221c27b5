//! From a program's marks and its exit to verdicts.
//!
//! A test passes only by a mark that says that it returned. A file has no failure only if every
//! selected test has a verdict, the harness reached its end, and the process then exited with 0.

use std::time::Duration;

use sfnd_runner::Exit;

use super::marks::{Event, Mark, Phase, Report};
use super::{Assertion, Details, HookFailure, Results, Skip, Status};
use crate::report::{Evidence, Message};

const NOT_REACHED: Status = Status::Skipped(Skip::AfterFailure);
/// What the runtime throws for a skip with no reason.
const BARE_SKIP: &str = "test skipped";

pub(super) struct Judge {
    results: Results,
    running: Option<Routine>,
    has_ended: bool,
    first_mark: Option<Duration>,
    last_mark: Duration,
    /// What the runtime has said of the running routine.
    failed_assert: Option<Assertion>,
    skip_reason: Option<String>,
    evidence: Evidence,
}

/// A test or a hook.
#[derive(Clone, Copy)]
struct Routine {
    phase: Phase,
    /// An index into the verdicts.
    verdict: Option<usize>,
}

impl Judge {
    pub fn new(selected: &[usize]) -> Self {
        Self {
            results: Results::skipping(selected, Skip::AfterFailure, None),
            running: None,
            has_ended: false,
            first_mark: None,
            last_mark: Duration::ZERO,
            failed_assert: None,
            skip_reason: None,
            evidence: Evidence::default(),
        }
    }

    pub fn hear(&mut self, report: Report) {
        match report {
            Report::Mark(mark) => self.mark(&mark),
            Report::FailedAssert(assertion) => self.failed_assert = Some(assertion),
            Report::SkipReason(reason) => self.skip_reason = Some(reason.to_owned()),
            Report::Message(Message::Unverified(it)) => self.results.left_out.push(it),
            Report::Message(message) => self.evidence.add(message),
        }
    }

    /// For a file that is a program, whose exit code is its verdict.
    pub fn finish_program(mut self, exit: &Exit) -> Results {
        if let Some(cause) = self.cause(exit) {
            self.results.crash = Some(Box::new(Assertion {
                details: Details::of(self.evidence),
                ..Assertion::saying(&cause)
            }));
        }
        self.results
    }

    fn cause(&self, exit: &Exit) -> Option<String> {
        match *exit {
            Exit::Signal(signal) => self.evidence.cause(Some(signal)),
            Exit::TimedOut => Some("timed out".to_owned()),
            _ => None,
        }
    }

    pub fn finish(mut self, exit: &Exit, duration: Duration) -> Results {
        let verdicts = &self.results.verdicts;
        let unjudged = verdicts.iter().position(|it| it.status == NOT_REACHED);
        let has_failure = verdicts.iter().any(|it| it.status == Status::Failed)
            || !self.results.hook_failures.is_empty();
        let is_explained = exit.success() || has_failure;
        if self.has_ended && self.running.is_none() && unjudged.is_none() && is_explained {
            return self.results;
        }
        let message = match (exit, exit.code()) {
            (Exit::TimedOut, code) => format!("test process timed out and exited with code {code}"),
            (_, 0) => "test process exited with code 0 before its tests had ended".to_owned(),
            (_, code) => {
                let cause = self.cause(exit).map(|it| it + "; ").unwrap_or_default();
                format!("{cause}test process exited with code {code}")
            }
        };
        // Outside any routine it was on its way to the next test, or else tearing down.
        let routine = self.running.unwrap_or(Routine {
            phase: unjudged.map_or(Phase::AfterAll, |_| Phase::Test),
            verdict: unjudged,
        });
        let before = self.first_mark.map(|it| self.last_mark.saturating_sub(it));
        self.charge_time(duration.saturating_sub(before.unwrap_or_default()));
        self.fail(routine, &message, true);
        self.results
    }

    fn mark(&mut self, mark: &Mark) {
        self.charge_time(mark.time.saturating_sub(self.last_mark));
        self.first_mark.get_or_insert(mark.time);
        self.last_mark = mark.time;
        let verdicts = &self.results.verdicts;
        let place = |case| verdicts.binary_search_by_key(&case, |it| it.case).ok();
        let routine = Routine {
            phase: mark.phase,
            verdict: mark.case.and_then(place),
        };
        if let (Some(unended), Event::Began | Event::Ended) = (self.running, mark.event) {
            self.fail(unended, "its verdict was lost", false);
        }
        match mark.event {
            Event::Returned if mark.phase == Phase::Test => self.pass(routine, mark.case),
            Event::Began | Event::Returned => {}
            Event::Skipped => self.skip(routine, mark.message),
            Event::Threw => self.fail(routine, mark.message, false),
            Event::Ended => self.has_ended = true,
        }
        self.running = (mark.event == Event::Began).then_some(routine);
        (self.failed_assert, self.skip_reason) = (None, None);
        self.evidence = Evidence::default();
    }

    fn pass(&mut self, routine: Routine, case: Option<usize>) {
        let mut left_out = self.results.left_out.iter();
        match left_out.find(|it| it.case.is_none() || it.case == case) {
            Some(assert) => {
                let reason = Some(Assertion::unverified(assert));
                self.give(routine, Status::Skipped(Skip::Unverified), reason);
            }
            None => self.give(routine, Status::Passed, None),
        }
    }

    fn charge_time(&mut self, time: Duration) {
        if let Some(verdict) = self.running.and_then(|it| it.verdict) {
            self.results.verdicts[verdict].duration += time;
        }
    }

    /// After a test has caught its own skip, the runtime takes whatever is thrown next for that skip.
    fn skip(&mut self, routine: Routine, thrown: &str) {
        let reason = self.skip_reason.take().unwrap_or_else(|| thrown.to_owned());
        match reason == thrown || reason.is_empty() && thrown == BARE_SKIP {
            true => {
                let reason = Some(Assertion::saying(&reason));
                self.give(routine, Status::Skipped(Skip::Declared), reason);
            }
            false => self.fail(routine, thrown, false),
        }
    }

    fn fail(&mut self, routine: Routine, message: &str, was_cut_short: bool) {
        let asserted = self.failed_assert.take().filter(|it| it.message == message);
        let details = Details::of(match std::mem::take(&mut self.evidence) {
            evidence if was_cut_short => evidence,
            evidence => evidence.of_throw(asserted.as_ref().map(|it| it.line)),
        });
        let verdicts = &mut self.results.verdicts;
        let hook = match routine.phase {
            Phase::BeforeAll => "before_all",
            Phase::AfterEach => "after_each",
            Phase::AfterAll => "after_all",
            Phase::BeforeEach | Phase::Test => {
                if let Some(verdict) = routine.verdict {
                    verdicts[verdict].was_cut_short = was_cut_short;
                }
                let reason = match routine.phase {
                    Phase::Test => asserted.unwrap_or_else(|| Assertion::saying(message)),
                    _ => Assertion::saying(&format!("hook before_each failed: {message}")),
                };
                return self.give(
                    routine,
                    Status::Failed,
                    Some(Assertion { details, ..reason }),
                );
            }
        };
        self.results.hook_failures.push(HookFailure {
            hook,
            case: routine.verdict.map(|it| verdicts[it].case),
            message: message.to_owned(),
            details,
            was_cut_short,
        });
        if routine.phase == Phase::BeforeAll && !was_cut_short {
            for verdict in verdicts {
                verdict.status = Status::Failed;
                verdict.assertion = Some(Assertion::saying("hook before_all failed"));
            }
        }
    }

    fn give(&mut self, routine: Routine, status: Status, reason: Option<Assertion>) {
        if let Some(verdict) = routine.verdict.map(|it| &mut self.results.verdicts[it]) {
            (verdict.status, verdict.assertion) = (status, reason);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Token, marks};
    use super::*;

    /// Of two tests. A word is a mark, as event, phase and place; `!` stands for a tab elsewhere.
    fn judge(stderr: &str, code: i32) -> Results {
        let line = |word: &str| match word.as_bytes() {
            [event, phase, case] => {
                let [event, phase, case] = [*event, *phase, *case].map(char::from);
                format!("\x1fSFND\tours\t1\t{event}\t{phase}\t{case}\tthrown\n")
            }
            _ => format!("\x1f{}", word.replace('!', "\t")),
        };
        let stderr = String::from_iter(stderr.split_whitespace().map(line));
        let (mut judge, token) = (Judge::new(&[0, 1]), Token("ours".to_owned()));
        marks::read(stderr.as_bytes(), &token, &mut Vec::new(), |it| {
            judge.hear(it)
        })
        .unwrap();
        judge.finish(&Exit::Code(code), Duration::ZERO)
    }

    fn describe(results: &Results) -> String {
        let tests = results.verdicts.iter().map(|it| match it.status {
            Status::Passed => "pass",
            Status::Failed => "fail",
            Status::Skipped(Skip::Declared) => "skip",
            Status::Skipped(_) => "unreached",
        });
        Vec::from_iter(tests.chain(results.hook_failures.iter().map(|it| it.hook))).join(" ")
    }

    #[test]
    fn each_way_to_end_has_its_verdicts() {
        for (stderr, code, expected) in [
            ("b20 p20 b21 p21 e4-", 0, "pass pass"),
            ("b20 f20 b11 s11 e4-", 1, "fail skip"),
            ("b0- f0- e4-", 1, "fail fail before_all"),
            // An exit with 0, at each point.
            ("", 0, "fail unreached"),
            ("b0-", 0, "unreached unreached before_all"),
            ("b10", 0, "fail unreached"),
            ("b20", 0, "fail unreached"),
            ("b20 p20 b30", 0, "pass unreached after_each"),
            ("b20 p20 b21", 0, "pass fail"),
            ("b20 p20 b21 p21 b4-", 0, "pass pass after_all"),
            ("b20 p20 b21 p21 e4-", 139, "pass pass after_all"),
            // Marks that are lost.
            ("b20 b21 p21 e4-", 0, "fail pass"),
            ("b20 p20 e4-", 0, "pass fail"),
            // Reports that are not the harness's.
            ("b20 SFND!other!1!p!2!0!", 0, "fail unreached"),
            ("b20 SFTR!1!test!pass!!!!0!0!", 0, "fail unreached"),
            (
                "b20 SFTR!1!test!fail!!!!0!0! p20 b21 p21 e4-",
                0,
                "pass pass",
            ),
            // A failure that the runtime takes for an earlier skip.
            (
                "b20 SFTR!1!test!skip!!!!0!0!stale s20 b21 p21 e4-",
                0,
                "fail pass",
            ),
        ] {
            assert_eq!(describe(&judge(stderr, code)), expected, "{stderr}");
        }
    }

    #[test]
    fn a_retry_mends_only_what_was_cut_short() {
        let passes = "b20 p20 b21 p21 e4-";
        for (first, second, expected) in [
            ("b20 p20 b21", passes, "pass pass"),
            ("b0-", passes, "pass pass"),
            ("b20 f20 b21", passes, "fail pass"),
            ("b20 p20 b30 f30 b21", passes, "pass pass after_each"),
            ("b20 p20 b21", "b20", "fail fail"),
        ] {
            let mut results = judge(second, if second == passes { 0 } else { 137 });
            results.keep_failures_of(&judge(first, 137));
            assert_eq!(describe(&results), expected, "{first}");
        }
    }
}
