//! From an edit inside one function to a test's verdict, over many functions.

use std::time::Duration;

use super::row::Times;
use super::{Row, Targets, Testbed};
use crate::edit::BodyEdit;
use crate::measure::percentile;

pub fn measure(
    testbed: &Testbed,
    targets: &Targets,
    record: &mut dyn FnMut(Row),
) -> anyhow::Result<()> {
    let test = targets.test(testbed)?;
    let arguments = ["test", &test.entry];
    testbed.race(1, &arguments, &|| Ok(()))?;

    let files = testbed.own_sources(test.paths())?;
    let mut times = Vec::new();
    for edit in BodyEdit::at_random(files, targets.edits, targets.seed)? {
        let with_stock = targets.stock_edits.is_none_or(|it| times.len() < it);
        times.push(testbed.race_some(1, &arguments, &|| edit.make(), with_stock)?);
    }
    for (name, percent) in [("median", 50), ("95th percentile", 95), ("worst", 100)] {
        let of = |time: fn(&Times) -> Option<Duration>| {
            let mut all = Vec::from_iter(times.iter().filter_map(time));
            (!all.is_empty()).then(|| percentile(&mut all, percent))
        };
        let times = Times {
            ours: of(|it| Some(it.ours)).unwrap_or_default(),
            stock: of(|it| it.stock),
            earlier: of(|it| it.earlier),
        };
        record(Row::new(
            format!("edit of {} random functions, {name}", targets.edits),
            times,
        ));
    }
    Ok(())
}
