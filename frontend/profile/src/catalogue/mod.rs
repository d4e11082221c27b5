//! Every code that sfnd reports or passes on, from any stage, with an explanation and an example.
//!
//! In the text files, `== CODE Title` opens an entry and `-- path --` a file of its example.
//! `-- instead --` opens the first file as it should be written.

use std::sync::LazyLock;

/// The versions whose code generator is known to have the faults from D0421 on.
pub const FAULTY_SFN: &str = "`sfn` 0.10.4";

const PAGES: &[&str] = &[
    include_str!("lints.txt"),
    include_str!("syntax.txt"),
    include_str!("resolution.txt"),
    include_str!("types.txt"),
    include_str!("effects.txt"),
    include_str!("ownership.txt"),
    include_str!("later.txt"),
    include_str!("limits.txt"),
    include_str!("build.txt"),
    include_str!("generator.txt"),
];

#[derive(Debug)]
pub struct Entry {
    pub code: &'static str,
    pub title: &'static str,
    /// Already wrapped for an 80-column terminal.
    pub explanation: &'static str,
    /// Paths and their contents. Checking the first gives the code. Empty if only a build can.
    pub example: Vec<(&'static str, &'static str)>,
    /// For a fault of `sfn`'s: the first file as `sfn` can build it.
    pub instead: Option<&'static str>,
}

impl Entry {
    /// For a fault of `sfn`'s: what the example should print.
    pub fn prints(&self) -> Option<&'static str> {
        Some(self.instead?.rsplit_once("// Prints: ")?.1)
    }
}

/// Sorted by code.
pub fn entries() -> &'static [Entry] {
    static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
        let texts = PAGES.iter().flat_map(|page| page.split("\n== ").skip(1));
        let mut entries: Vec<_> = texts.filter_map(entry).collect();
        entries.sort_by_key(|entry| entry.code);
        entries
    });
    &ENTRIES
}

pub fn find(code: &str) -> Option<&'static Entry> {
    entries()
        .iter()
        .find(|it| it.code.eq_ignore_ascii_case(code))
}

fn entry(text: &'static str) -> Option<Entry> {
    let mut sections = text.split("\n-- ");
    let (heading, explanation) = sections.next()?.split_once('\n')?;
    let (code, title) = heading.split_once(' ')?;
    let files = sections.filter_map(|section| section.split_once(" --\n"));
    let mut example: Vec<_> = files.map(|(path, text)| (path, text.trim_end())).collect();
    Some(Entry {
        instead: example.pop_if(|it| it.0 == "instead").map(|it| it.1),
        code,
        title,
        explanation: explanation.trim(),
        example,
    })
}

/// Whether the edits of a finding with this code leave the meaning as it is, or give the only one
/// that the code can have. Others, such as "did you mean", are a guess.
pub fn has_safe_fix(code: &str) -> bool {
    let effects = ["E0400", "E0402"];
    let imports = ["E0013", "E0014", "E0420", "D0501"];
    let others = ["E0012", "E0306", "E0309", "D0314", "D0506"];
    [&effects[..], &imports, &others].concat().contains(&code) || code.starts_with("D04")
}
