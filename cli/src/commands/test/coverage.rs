//! The functions that no test ran.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;
use sfnd_commands::test::Coverage;

use super::report::Format;
use crate::output::{self, Inert, WorkingDirectory, count};

pub fn print(
    coverage: &Coverage,
    lcov: &Path,
    format: Format,
    cwd: &WorkingDirectory,
) -> io::Result<()> {
    let functions = coverage.0.iter().flat_map(|module| {
        let file = cwd.shorten(&module.path);
        module.functions.iter().map(move |it| (file, it))
    });
    let total = functions.clone().count();
    let not_run = functions.filter(|(_, it)| it.1 == 0);
    let not_run = Vec::from_iter(not_run.map(|(file, it)| (file, it.0.line, &it.0.name)));
    let (ran, lcov) = (total - not_run.len(), lcov.to_string_lossy());
    let mut out = output::plain();
    if format == Format::Json {
        let place = |(file, line, name)| json!({ "file": file, "line": line, "name": name });
        let not_run = Vec::from_iter(not_run.into_iter().map(place));
        let event = json!({
            "event": "coverage", "functions": total, "run": ran, "not_run": not_run, "lcov": lcov,
        });
        output::json_line(&mut out, &event)?;
        return out.flush();
    }
    if !not_run.is_empty() {
        writeln!(out, "\nno test ran:")?;
    }
    for (file, line, name) in not_run {
        writeln!(out, "  {}:{line}: {}", Inert(file), Inert(name))?;
    }
    // Rounded down, so that 100% means all.
    let share = (100 * ran).checked_div(total).map(|it| format!(" ({it}%)"));
    let (total, share) = (count(total, "function"), share.unwrap_or_default());
    writeln!(
        out,
        "coverage: {ran} of {total} ran{share}; wrote {}",
        Inert(&lcov)
    )?;
    out.flush()
}
