//! Text that stands in for a file: standard input, or a list of imports.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use bytesize::ByteSize;
use sfnd_protocol::UnsavedFile;
use sfnd_session::absolute;

/// As for a source on disk.
const LONGEST_TEXT: u64 = 64 << 20;

/// `SPECIFIER` or `SPECIFIER:NAME,NAME`, as an import declaration.
#[derive(Clone)]
pub struct Import(String);

impl Import {
    pub fn parse(argument: &str) -> anyhow::Result<Self> {
        let (specifier, names) = argument.rsplit_once(':').unwrap_or((argument, ""));
        ensure!(
            !specifier.is_empty()
                && !specifier.contains(|c: char| c.is_control() || "\"\\{}".contains(c)),
            "a specifier is not empty, and has no quote, brace, backslash or control character"
        );
        ensure!(
            (names.chars()).all(|c| c.is_alphanumeric() || "_, ".contains(c)),
            "after the `:` come names, with commas between them"
        );
        Ok(Self(format!(
            "import {{ {names} }} from \"{specifier}\";\n"
        )))
    }
}

pub fn from_imports(path: &Path, imports: &[Import]) -> anyhow::Result<UnsavedFile> {
    Ok(UnsavedFile {
        path: absolute(path)?,
        text: imports.iter().map(|import| import.0.as_str()).collect(),
    })
}

pub fn from_stdin(path: &Path) -> anyhow::Result<UnsavedFile> {
    let mut bytes = Vec::new();
    let read = io::stdin().take(LONGEST_TEXT + 1).read_to_end(&mut bytes);
    let length = read.context("cannot read standard input")? as u64;
    ensure!(
        length <= LONGEST_TEXT,
        "standard input is larger than the limit of {}",
        ByteSize(LONGEST_TEXT)
    );
    let (text, fault) = sfnd_resolve::decode(bytes);
    ensure!(
        fault.is_none(),
        "standard input is in UTF-16, or is not text; give it as UTF-8"
    );
    Ok(UnsavedFile {
        path: absolute(path)?,
        text,
    })
}

/// The file that `flag` gives the text of.
pub fn only<'a>(paths: &'a [PathBuf], flag: &str) -> anyhow::Result<&'a Path> {
    match paths {
        [path] if path.extension() == Some("sfn".as_ref()) => Ok(path),
        _ => bail!("{flag} stands in for one .sfn file; name it, even if it does not exist"),
    }
}
