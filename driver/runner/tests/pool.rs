//! The parts of the pool that `sfnd each` does not reach.
#![cfg(unix)]

use sfnd_runner::{Cancel, Exit, Job, Keep, Outcome, Pool, PoolEvent, PoolOptions};

fn pool<T: Clone>(width: usize, memory_budget: Option<u64>) -> Pool<T> {
    let options = PoolOptions {
        width,
        memory_budget,
    };
    Pool::new(options).unwrap()
}

fn shell(script: &str) -> Job {
    Job::new("/bin/sh", ["-c", script])
}

fn run(job: Job) -> Outcome {
    let mut pool = pool(1, None);
    pool.submit((), job);
    pool.next_finished().unwrap().1
}

#[test]
fn a_job_made_ready_by_a_result_competes_for_the_freed_slot() {
    let mut pool = pool(1, None);
    let ranked = |priority| Job {
        priority,
        ..shell(":")
    };
    pool.submit("idle", ranked(1));
    pool.submit("compile", ranked(5));
    let mut order = Vec::new();
    while let Some((tag, outcome)) = pool.next_finished() {
        assert!(outcome.exit.success());
        order.push(tag);
        if tag == "compile" {
            pool.submit("link", ranked(4));
        }
    }
    assert_eq!(order, ["compile", "link", "idle"]);
}

#[test]
fn a_cancelled_job_ends_whether_it_runs_or_waits_and_the_others_go_on() {
    let (mut pool, cancel) = (pool(1, None), Cancel::default());
    for tag in ["runs", "waits"] {
        let cancel = Some(cancel.clone());
        pool.submit(
            tag,
            Job {
                cancel,
                ..shell("exec sleep 600")
            },
        );
    }
    pool.submit("other", shell(":"));
    assert!(matches!(
        pool.next_event(),
        Some(PoolEvent::Started("runs"))
    ));
    cancel.set();
    let exits = std::iter::from_fn(|| Some(pool.next_finished()?.1.exit));
    assert_eq!(
        Vec::from_iter(exits),
        [Exit::Cancelled, Exit::Cancelled, Exit::Code(0)]
    );
}

#[test]
fn a_waker_neither_keeps_a_job_from_starting_nor_loses_its_outcome() {
    let mut pool = pool(1, None);
    pool.submit((), shell("exit 3"));
    pool.waker().wake();
    assert!(matches!(
        pool.next_event_unless_woken(),
        Some(PoolEvent::Started(()))
    ));
    pool.waker().wake();
    assert_eq!(pool.next_finished().unwrap().1.exit, Exit::Code(3));
}

#[test]
fn running_jobs_stay_within_the_memory_budget() {
    let mut pool = pool(8, Some(100));
    for tag in 0..12 {
        let job = Job {
            memory: 40,
            ..shell(":")
        };
        pool.submit(tag, job);
    }
    let (mut running, mut finished) = (0, 0);
    while let Some(event) = pool.next_event() {
        match event {
            PoolEvent::Started(_) => running += 1,
            PoolEvent::Finished(..) => (running, finished) = (running - 1, finished + 1),
        }
        assert!(running <= 2);
    }
    assert_eq!(finished, 12);
}

#[test]
#[cfg(target_os = "linux")]
fn the_address_space_cap_is_in_force_from_the_start() {
    let outcome = run(Job {
        address_space: Some(1 << 30),
        ..shell("ulimit -v")
    });
    assert_eq!(outcome.stdout.excerpt(100).unwrap(), "1048576\n");
}

#[test]
fn peak_memory_is_the_childs() {
    let large = run(shell("dd if=/dev/zero of=/dev/null bs=100000000 count=1"));
    assert!(large.peak_rss >= 100_000_000, "{large:?}");
    assert!(run(shell(":")).peak_rss < 50_000_000);
}

#[test]
fn spilled_output_outlives_the_pool() {
    let outcome = run(shell("echo first; head -c 1000000 /dev/zero; echo final"));
    let excerpt = outcome.stdout.excerpt(12).unwrap();
    assert_eq!(excerpt, "first\n\n[1000000 bytes left out]\nfinal\n");
}

#[test]
fn a_failed_jobs_scratch_can_be_kept() {
    for (code, kept) in [(0, false), (3, true)] {
        let outcome = run(Job {
            scratch_variables: vec!["HERE"],
            keep_scratch: Keep::OnFailure,
            ..shell(&format!(": > \"$HERE/clue\"; exit {code}"))
        });
        assert_eq!(outcome.exit, Exit::Code(code));
        let scratch = outcome.scratch.unwrap();
        assert_eq!(scratch.join("clue").exists(), kept);
        let _ = std::fs::remove_dir_all(scratch.parent().unwrap());
    }
}

#[test]
fn a_missing_program_is_an_outcome_like_any_other() {
    assert_eq!(run(Job::new("/no/such/program", [""; 0])).exit.code(), 127);
}
