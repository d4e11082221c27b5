//! Which waiting job starts next.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Job;

type Rank = (Reverse<u64>, u64);

/// Jobs start by priority. One that waits for memory holds back every other job that needs some,
/// so that lighter ones cannot starve it; jobs that declare none go past.
pub struct Queue<T> {
    weighted: BTreeMap<Rank, (T, Job)>,
    weightless: BTreeMap<Rank, (T, Job)>,
    submitted: u64,
    budget: u64,
    in_use: u64,
}

impl<T> Queue<T> {
    pub fn new(budget: Option<u64>) -> Self {
        Self {
            weighted: BTreeMap::new(),
            weightless: BTreeMap::new(),
            submitted: 0,
            budget: budget.unwrap_or(u64::MAX),
            in_use: 0,
        }
    }

    pub fn push(&mut self, tag: T, job: Job) {
        self.submitted += 1;
        let rank = (Reverse(job.priority), self.submitted);
        match job.memory {
            0 => self.weightless.insert(rank, (tag, job)),
            _ => self.weighted.insert(rank, (tag, job)),
        };
    }

    /// Takes the next job and charges its memory. One beyond the whole budget runs on its own.
    pub fn pop(&mut self) -> Option<(T, Job)> {
        let rival = self.weightless.keys().next();
        let weighted_is_next = self.weighted.iter().next().is_some_and(|(rank, (_, job))| {
            let fits = self.in_use == 0 || job.memory <= self.budget.saturating_sub(self.in_use);
            fits && rival.is_none_or(|rival| rank < rival)
        });
        let (_, (tag, job)) = match weighted_is_next {
            true => self.weighted.pop_first()?,
            false => self.weightless.pop_first()?,
        };
        self.in_use += job.memory;
        Some((tag, job))
    }

    pub fn release(&mut self, memory: u64) {
        self.in_use -= memory;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue(budget: u64, jobs: &[(char, u64, u64)]) -> Queue<char> {
        let mut queue = Queue::new(Some(budget));
        for &(tag, priority, memory) in jobs {
            let job = Job {
                priority,
                memory,
                ..Job::default()
            };
            queue.push(tag, job);
        }
        queue
    }

    fn startable(queue: &mut Queue<char>) -> String {
        std::iter::from_fn(|| Some(queue.pop()?.0)).collect()
    }

    #[test]
    fn priority_then_arrival_decides() {
        let jobs = [('a', 1, 0), ('b', 5, 1), ('c', 5, 0), ('d', 9, 0)];
        assert_eq!(startable(&mut queue(10, &jobs)), "dbca");
    }

    #[test]
    fn a_job_that_waits_for_memory_is_passed_only_by_weightless_ones() {
        let mut queue = queue(10, &[('a', 9, 6), ('b', 8, 6), ('c', 7, 1), ('d', 6, 0)]);
        assert_eq!(startable(&mut queue), "ad");
        queue.release(6);
        assert_eq!(startable(&mut queue), "bc");
    }

    #[test]
    fn a_job_beyond_the_budget_runs_alone() {
        let mut queue = queue(10, &[('a', 9, 50), ('b', 8, 1)]);
        assert_eq!(startable(&mut queue), "a");
        queue.release(50);
        assert_eq!(startable(&mut queue), "b");
    }
}
