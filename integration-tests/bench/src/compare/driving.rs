//! One test file and one package, through the toolchain.

use std::fs;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::row::Times;
use super::{Row, Targets, Testbed, ninja};
use crate::measure::{Contender, QUICK_ROUNDS, medians, settle, succeed};

const LEAST_TEST: &str = "one_line_test.sfn";
const PROGRAM: &str = "its program, run directly";

pub fn test(
    testbed: &Testbed,
    targets: &Targets,
    record: &mut dyn FnMut(Row),
) -> anyhow::Result<()> {
    let test = targets.test(testbed)?;
    let arguments = ["test", &test.entry];
    let name = |state| format!("test of {} modules, {state}", test.modules.len());
    let unchanged = || Ok(());

    let least = testbed.workspace.join(LEAST_TEST);
    fs::write(&least, "test \"adds\" { assert 1 + 1 == 2; }\n")?;
    testbed.empty_the_caches()?;
    let times = testbed.race(1, &["test", LEAST_TEST], &unchanged)?;
    record(Row::new("test of one line, cold".to_owned(), times));
    fs::remove_file(least)?;

    testbed.empty_the_caches()?;
    record(Row::new(
        name("cold"),
        testbed.race(1, &arguments, &unchanged)?,
    ));

    let scratch = TempDir::with_prefix("sfnd-bench-")?;
    let mut program = testbed.directly(&testbed.programs(&arguments)?[0], scratch.path());
    let (times, floor) = unchanged_times(testbed, &arguments, &arguments, &mut || {
        succeed(&mut program)
    })?;
    record(Row::new(name("unchanged"), times).above(PROGRAM, floor));

    let again = ["test", &test.entry, "--no-test-cache"];
    let times = testbed.race(testbed.rounds, &again, &unchanged)?;
    record(Row::new(name("after a test edit"), times).above(PROGRAM, floor));

    let edit = targets.edit(testbed, test.paths())?;
    let times = testbed.race(testbed.rounds, &arguments, &|| edit.make())?;
    record(Row::new(name("after a body edit"), times).above(PROGRAM, floor));
    Ok(())
}

pub fn build(
    testbed: &Testbed,
    targets: &Targets,
    record: &mut dyn FnMut(Row),
) -> anyhow::Result<()> {
    let (package, set) = targets.package(testbed)?;
    let arguments = |output| ["build", "-p", &package, "-o", output];
    let name = |state| format!("build of {} modules, {state}", set.modules.len());
    let (for_ours, for_stock) = (
        arguments("build/bench/ours"),
        arguments("build/bench/stock"),
    );
    testbed.empty_the_caches()?;
    record(Row::new(
        name("cold"),
        testbed.race(1, &for_stock, &|| Ok(()))?,
    ));

    let graph = ninja::Graph::of(set.paths().map(|path| testbed.workspace.join(path)))?;
    let (times, floor) = unchanged_times(testbed, &for_ours, &for_stock, &mut || graph.build())?;
    record(Row::new(name("unchanged"), times).above("ninja with nothing to do", floor));
    Ok(())
}

/// With that of a floor. Each tool's rounds are its own, so that none undoes another's output.
fn unchanged_times(
    testbed: &Testbed,
    for_ours: &[&str],
    for_stock: &[&str],
    floor: Contender,
) -> anyhow::Result<(Times, Duration)> {
    let mut time = |mut command: Command| {
        succeed(&mut command)?;
        settle();
        medians(
            QUICK_ROUNDS / 5,
            [&mut || succeed(&mut command), &mut *floor],
        )
    };
    let [ours, floor] = time(testbed.ours(for_ours))?;
    let times = Times {
        ours,
        earlier: (testbed.earlier(for_ours).map(time).transpose()?).map(|it| it[0]),
        stock: testbed.time_stock(for_stock)?,
    };
    Ok((times, floor))
}
