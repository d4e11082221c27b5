//! Telling a file that concurrency breaks from one that never repeats itself.
//!
//! The serial run comes first. A file that behaves differently the first time ever, because it
//! fills a cache, then disagrees with its own reruns and is not blamed on concurrency.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use std::{io, mem};

use super::compare::{Aspect, Difference, Ignore, compare};
use super::{Suite, Tag};
use crate::{Job, Outcome, Task};

#[derive(Debug, Clone)]
pub struct Finding {
    pub file: usize,
    pub cause: Cause,
    /// For [`Cause::Concurrency`], the serial run and the concurrent one; else two serial runs.
    pub difference: Difference,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// It differs even between serial runs.
    Nondeterministic,
    /// Three serial runs agree on something that the concurrent run did otherwise.
    Concurrency,
}

#[derive(Default)]
pub(super) struct Verification {
    pub ignore: Vec<Ignore>,
    /// Files that are ready, and wait for the pool to fall idle.
    pub held: BTreeMap<usize, Job>,
    /// First attempts only, so that a retry cannot hide a crash.
    pub concurrent: BTreeMap<usize, Outcome>,
    pub serial_time: Duration,
    serial: BTreeMap<usize, (Job, Outcome)>,
}

impl Verification {
    pub fn ignoring(ignore: Vec<Ignore>) -> Self {
        Self {
            ignore,
            ..Self::default()
        }
    }
}

impl<A: Clone> Suite<A> {
    /// Runs the held files one by one, then queues them to run together. False if there are none.
    pub(super) fn run_held_files(&mut self) -> bool {
        let Some(mut verification) = self.verification.take() else {
            return false;
        };
        let (held, started) = (mem::take(&mut verification.held), Instant::now());
        for (&file, job) in &held {
            if let Some(outcome) = self.run_alone(file, job) {
                verification.serial.insert(file, (job.clone(), outcome));
            }
        }
        verification.serial_time += started.elapsed();
        self.verification = Some(verification);
        let any = !held.is_empty();
        for (file, job) in held {
            self.queue_file(file, job);
        }
        any
    }

    /// Reruns the files that differed. `None` if the run was stopped first.
    pub(super) fn verify(&mut self, runs: &Verification) -> io::Result<Option<Vec<Finding>>> {
        let mut findings = Vec::new();
        for (&file, concurrent) in &runs.concurrent {
            let Some((job, serial)) = runs.serial.get(&file) else {
                continue;
            };
            let against_serial =
                |aspect, other: &Outcome| compare(aspect, [serial, other], &runs.ignore);
            let mut suspects = Vec::new();
            for aspect in [Aspect::Exit, Aspect::Stdout, Aspect::Stderr] {
                suspects.extend(against_serial(aspect, concurrent)?.map(|found| (aspect, found)));
            }
            if suspects.is_empty() {
                continue;
            }
            let [Some(second), Some(third)] = [(); 2].map(|()| self.run_alone(file, job)) else {
                return Ok(None);
            };
            // Each aspect is judged apart: a file that prints the time may still fail only in company.
            let mut verdict = None;
            for (aspect, difference) in suspects {
                match against_serial(aspect, &second)?.or(against_serial(aspect, &third)?) {
                    Some(own) => verdict = verdict.or(Some((Cause::Nondeterministic, own))),
                    None => {
                        verdict = Some((Cause::Concurrency, difference));
                        break;
                    }
                }
            }
            findings.extend(verdict.map(|(cause, difference)| Finding {
                file,
                cause,
                difference,
            }));
        }
        Ok((!self.pool.is_stopped()).then_some(findings))
    }

    fn run_alone(&mut self, file: usize, job: &Job) -> Option<Outcome> {
        let mut job = job.clone();
        job.keep_scratch = crate::Keep::Never;
        let tag = Tag {
            task: Task::Check(file),
            action: None,
        };
        self.pool.submit(tag, job);
        let (_, outcome) = self.next_finished()?;
        (!self.pool.is_stopped()).then_some(outcome)
    }
}
