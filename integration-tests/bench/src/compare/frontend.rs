//! The workloads that need no toolchain of ours: `check` and `resolve`.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{fs, hint};

use anyhow::ensure;

use super::{Row, Targets, Testbed};
use crate::measure::{QUICK_ROUNDS, medians, peak_bytes, settle, succeed};
use crate::subject::sources;

const EMPTY: &str = "an empty process";
const READING: &str = "reading and hashing the files";

pub fn check(
    testbed: &Testbed,
    targets: &Targets,
    record: &mut dyn FnMut(Row),
) -> anyhow::Result<()> {
    // No `--json`, with which `sfn` keeps every file in memory and can run out of it.
    let paths = targets.check.iter().map(String::as_str);
    let arguments = Vec::from_iter(["check"].into_iter().chain(paths));
    let mut files = Vec::new();
    for path in &targets.check {
        files.extend(sources(&testbed.workspace.join(path))?);
    }
    let name = |state| format!("check {} files, {state}", files.len());

    // Its first run stages the interfaces. It keeps nothing else, so one time stands for all rows.
    let stock_bytes = (testbed.stock(&arguments).as_mut().map(peak_bytes)).transpose()?;
    let stock = testbed.time_stock(&arguments)?;

    // As many findings are printed as `sfn` prints.
    let arguments = [&arguments[..], &["--all-warnings"]].concat();
    let mut alone = testbed.ours_without_daemon(&arguments);
    let [time, floor] = medians(
        QUICK_ROUNDS / 10,
        [&mut || succeed(&mut alone), &mut || read_and_hash(&files)],
    )?;
    let row = Row::new(name("no daemon"), (time, stock)).above(READING, floor);
    record(row.taking(peak_bytes(&mut alone)?, stock_bytes));

    let (mut warm, mut empty) = (testbed.ours(&arguments), empty_process(testbed)?);
    succeed(&mut warm)?;
    let [time, floor] = medians(
        QUICK_ROUNDS,
        [&mut || succeed(&mut warm), &mut || succeed(&mut empty)],
    )?;
    record(Row::new(name("unchanged"), (time, stock)).above(EMPTY, floor));

    let edit = targets.edit(testbed, targets.check.iter())?;
    let mut edited = || edit.make().and_then(|()| succeed(&mut warm));
    let [time] = medians(QUICK_ROUNDS / 3, [&mut edited])?;
    record(Row::new(name("after a body edit"), (time, stock)).above(EMPTY, floor));
    Ok(())
}

pub fn resolve(
    testbed: &Testbed,
    targets: &Targets,
    record: &mut dyn FnMut(Row),
) -> anyhow::Result<()> {
    let test = targets.test(testbed)?;
    let arguments = |entry| ["resolve", "--json", "--for", "test", entry];
    let name = |state| format!("resolve a test of {} modules, {state}", test.modules.len());
    let (mut warm, mut empty) = (
        testbed.ours(&arguments(&test.entry)),
        empty_process(testbed)?,
    );
    settle();
    succeed(&mut warm)?;
    let [time, floor] = medians(
        QUICK_ROUNDS,
        [&mut || succeed(&mut warm), &mut || succeed(&mut empty)],
    )?;
    record(Row::new(name("unchanged"), (time, None)).above(EMPTY, floor));

    let files = sources(&testbed.workspace)?;
    let mut alone = testbed.ours_without_daemon(&arguments("."));
    // A workspace may hold fixtures that are meant to be broken.
    let mut every_test = || {
        let status = alone.stdout(Stdio::null()).status()?;
        ensure!(
            matches!(status.code(), Some(0 | 1)),
            "{alone:?} ended with {status}"
        );
        Ok(())
    };
    let [time, floor] = medians(
        QUICK_ROUNDS / 20,
        [&mut every_test, &mut || read_and_hash(&files)],
    )?;
    let name = "resolve every test, no daemon".to_owned();
    record(Row::new(name, (time, None)).above(READING, floor));
    Ok(())
}

/// With the same directory and environment as ours, so that both are started the same way.
fn empty_process(testbed: &Testbed) -> anyhow::Result<Command> {
    Ok(testbed.directly(&which::which("true")?, &testbed.workspace))
}

fn read_and_hash(files: &[PathBuf]) -> anyhow::Result<()> {
    for file in files {
        hint::black_box(blake3::hash(&fs::read(file)?));
    }
    Ok(())
}
