//! Shards are disjoint, complete, and the same on every machine.

use sfnd_test_support::{Sandbox, sandbox};

use crate::assert_has;

fn files(names: impl IntoIterator<Item = char>) -> Sandbox {
    let sandbox = sandbox!();
    for name in names {
        sandbox.write(format!("t/{name}"), name.to_string());
    }
    sandbox
}

/// Each shard's files, as one letter each.
fn shards(sandbox: &Sandbox, count: usize, flags: &[&str]) -> Vec<String> {
    let shard = |index| {
        let shard = format!("--shard={index}/{count}");
        let run = sandbox.run([&["each", "t", &shard], flags, &["--", "cat"]].concat());
        run.exits(0).stdout
    };
    (1..=count).map(shard).collect()
}

#[test]
fn neither_directory_order_nor_history_moves_a_file() {
    for seed in 0..3 {
        let mut names: Vec<_> = ('a'..='k').collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut names);
        let sandbox = files(names);
        for _ in 0..2 {
            assert_eq!(shards(&sandbox, 3, &[]), ["adgj", "behk", "cfi"]);
        }
    }
}

#[test]
fn a_shard_may_be_empty() {
    assert_eq!(shards(&files('a'..='b'), 3, &[]), ["a", "b", ""]);
}

#[test]
fn the_heaviest_file_goes_to_the_lightest_shard() {
    let sandbox = files('a'..='e');
    // `c` is unlisted and `e` is listed as 0, so both weigh 2136.
    let table =
        "# note\npath\tweight\nt/a\t100\nt/b\t4300\nt/d\t28\nt/e\t0\nt/a\t9999\nt/gone\t5\n";
    let as_saved_on_windows = format!("\u{feff}{}\r\n", table.replace('\n', "\r\n"));
    for table in [table, &as_saved_on_windows, &table.replace('\n', "\r")] {
        sandbox.write("weights.tsv", table);
        assert_eq!(
            shards(&sandbox, 2, &["--shard-weights=weights.tsv"]),
            ["bd", "ace"]
        );
    }
}

#[test]
fn a_bad_table_is_refused_since_other_machines_may_have_a_good_one() {
    let sandbox = files('a'..='b');
    let run = || {
        sandbox.run([
            "each",
            "t",
            "--shard=1/2",
            "--shard-weights=w.tsv",
            "--",
            "cat",
        ])
    };
    assert_has(
        &run().exits(2).stderr,
        "cannot read the shard weights in w.tsv",
    );
    sandbox.write("w.tsv", "t/a\t1\nt/b 2\n");
    assert_has(
        &run().exits(2).stderr,
        "w.tsv:2: write a path, a tab and a whole number",
    );
}
