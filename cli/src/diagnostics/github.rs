//! Workflow commands, which GitHub Actions shows as annotations on a pull request.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

use sfnd_protocol::Diagnostic;

use crate::output::{Inert, WorkingDirectory};

pub fn write(out: &mut impl Write, diagnostics: &[&Diagnostic]) -> io::Result<()> {
    let root = WorkingDirectory::at(repository_root().as_deref());
    for diagnostic in diagnostics {
        let severity = super::severity_name(diagnostic.severity);
        write!(
            out,
            "::{severity} file={}",
            property(root.shorten(&diagnostic.path))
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

/// GitHub takes paths from the top of the repository that it checked out, wherever a step runs.
fn repository_root() -> Option<PathBuf> {
    let here = env::current_dir().ok()?;
    let workspace = env::var_os("GITHUB_WORKSPACE").and_then(|it| dunce::canonicalize(it).ok());
    let mut repositories = here.ancestors().filter(|it| it.join(".git").exists());
    let root = match &workspace {
        // The outermost, since the others are its submodules. A checkout may also have no `.git`.
        Some(workspace) if here.starts_with(workspace) => {
            let within = repositories.take_while(|it| it.starts_with(workspace));
            within.last().unwrap_or(workspace)
        }
        _ => repositories.next().unwrap_or(&here),
    };
    Some(root.to_owned())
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
