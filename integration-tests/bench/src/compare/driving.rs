//! One test file and one package, through the toolchain.

use tempfile::TempDir;

use super::{Row, Targets, Testbed, ninja};
use crate::measure::{QUICK_ROUNDS, medians, settle, succeed};

const PROGRAM: &str = "its program, run by hand";

pub fn test(
    testbed: &Testbed,
    targets: &Targets,
    record: &mut dyn FnMut(Row),
) -> anyhow::Result<()> {
    let test = targets.test(testbed)?;
    let arguments = ["test", &test.entry];
    let name = |state| format!("test of {} modules, {state}", test.modules.len());
    let unchanged = || Ok(());

    testbed.empty_the_caches()?;
    record(Row::new(
        name("cold"),
        testbed.race(1, &arguments, &unchanged)?,
    ));

    let scratch = TempDir::with_prefix("sfnd-bench-")?;
    let mut program = testbed.by_hand(&testbed.programs(&arguments)?[0], scratch.path());
    let mut ours = testbed.ours(&arguments);
    settle();
    let [time, floor] = medians(
        QUICK_ROUNDS / 5,
        [&mut || succeed(&mut ours), &mut || succeed(&mut program)],
    )?;
    let times = (time, testbed.time_stock(&arguments)?);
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
    let (for_ours, for_stock) = (
        arguments("build/bench/ours"),
        arguments("build/bench/stock"),
    );
    let mut ours = testbed.ours(&for_ours);
    succeed(&mut ours)?;
    (testbed.stock(&for_stock).iter_mut()).try_for_each(succeed)?;

    let graph = ninja::Graph::of(set.paths().map(|path| testbed.workspace.join(path)))?;
    settle();
    let [time, floor] = medians(
        QUICK_ROUNDS / 5,
        [&mut || succeed(&mut ours), &mut || graph.build()],
    )?;
    let name = format!("build of {} modules, unchanged", set.modules.len());
    let times = (time, testbed.time_stock(&for_stock)?);
    record(Row::new(name, times).above("ninja with nothing to do", floor));
    Ok(())
}
