//! Workflow commands, which GitHub Actions shows as annotations on a pull request.

use std::io::{self, Write};

use sfnd_protocol::Diagnostic;

use crate::output::{Inert, WorkingDirectory};

pub fn write(
    out: &mut impl Write,
    diagnostics: &[&Diagnostic],
    cwd: &WorkingDirectory,
) -> io::Result<()> {
    for diagnostic in diagnostics {
        let severity = super::severity_name(diagnostic.severity);
        write!(
            out,
            "::{severity} file={}",
            property(cwd.shorten(&diagnostic.path))
        )?;
        if let Some(location) = &diagnostic.location {
            let start = location.start;
            let last_column = start.column as usize + location.marked.len().saturating_sub(1);
            write!(
                out,
                ",line={0},endLine={0},col={1},endColumn={last_column}",
                start.line, start.column
            )?;
        }
        writeln!(
            out,
            ",title={}::{}",
            property(&diagnostic.code),
            data(&message(diagnostic))
        )?;
    }
    Ok(())
}

fn message(diagnostic: &Diagnostic) -> String {
    let places = diagnostic.location.iter().chain(&diagnostic.related);
    let labels =
        places.filter_map(|it| Some(format!("\nline {}: {}", it.start.line, it.label.as_ref()?)));
    let advice = super::advice(diagnostic).map(|advice| format!("\nhelp: {advice}"));
    std::iter::once(diagnostic.message.clone())
        .chain(labels)
        .chain(advice)
        .collect()
}

fn data(text: &str) -> String {
    Inert(
        &text
            .replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A"),
    )
    .to_string()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
