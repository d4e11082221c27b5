//! One test file and one package, through the toolchain.

use tempfile::TempDir;

use super::{Arena, Row, Targets, ninja};
use crate::measure::{QUICK_ROUNDS, medians, settle, succeed};

const PROGRAM: &str = "its program, run by hand";

pub fn test(arena: &Arena, targets: &Targets, record: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    let test = targets.test(arena)?;
    let arguments = ["test", &test.entry];
    let name = |state| format!("test of {} modules, {state}", test.modules.len());
    let unchanged = || Ok(());

    arena.empty_the_caches()?;
    record(Row::new(
        name("cold"),
        arena.race(1, &arguments, &unchanged)?,
    ));

    let scratch = TempDir::with_prefix("sfnd-bench-")?;
    let mut program = arena.by_hand(&arena.programs(&arguments)?[0], scratch.path());
    let mut ours = arena.ours(&arguments);
    settle();
    let [time, floor] = medians(
        QUICK_ROUNDS / 5,
        [&mut || succeed(&mut ours), &mut || succeed(&mut program)],
    )?;
    let times = (time, arena.time_stock(&arguments)?);
    record(Row::new(name("unchanged"), times).above(PROGRAM, floor));

    let again = ["test", &test.entry, "--no-test-cache"];
    let times = arena.race(arena.rounds, &again, &unchanged)?;
    record(Row::new(name("after a test edit"), times).above(PROGRAM, floor));

    let edit = targets.edit(arena, test.paths())?;
    let times = arena.race(arena.rounds, &arguments, &|| edit.make())?;
    record(Row::new(name("after a body edit"), times).above(PROGRAM, floor));
    Ok(())
}

pub fn build(arena: &Arena, targets: &Targets, record: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    let (package, set) = targets.package(arena)?;
    let arguments = |output| ["build", "-p", &package, "-o", output];
    let (for_ours, for_stock) = (
        arguments("build/bench/ours"),
        arguments("build/bench/stock"),
    );
    let mut ours = arena.ours(&for_ours);
    succeed(&mut ours)?;
    (arena.stock(&for_stock).iter_mut()).try_for_each(succeed)?;

    let graph = ninja::Graph::of(set.paths().map(|path| arena.workspace.join(path)))?;
    settle();
    let [time, floor] = medians(
        QUICK_ROUNDS / 5,
        [&mut || succeed(&mut ours), &mut || graph.build()],
    )?;
    let name = format!("build of {} modules, unchanged", set.modules.len());
    let times = (time, arena.time_stock(&for_stock)?);
    record(Row::new(name, times).above("ninja with nothing to do", floor));
    Ok(())
}
