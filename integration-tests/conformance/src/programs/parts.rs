//! The parts of which programs are made, read from the files in `parts/`.
//!
//! `KIND NAME` opens a part, and each indented `KEY TEXT` under it adds to it. Every `#` becomes a
//! suffix of one program's own, so that many programs can share a module and no name.

use std::sync::LazyLock;

const FILES: [&str; 6] = [
    include_str!("parts/shared.txt"),
    include_str!("parts/types.txt"),
    include_str!("parts/positions.txt"),
    include_str!("parts/contexts.txt"),
    include_str!("parts/constructs.txt"),
    include_str!("parts/mistakes.txt"),
];

pub struct Part {
    kind: &'static str,
    pub name: &'static str,
    entries: Vec<(&'static str, &'static str)>,
}

static PARTS: LazyLock<Vec<Part>> = LazyLock::new(|| {
    let mut parts: Vec<Part> = Vec::new();
    let lines = FILES.iter().flat_map(|file| file.lines());
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with("//")) {
        let (word, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        match parts.last_mut() {
            Some(part) if line.starts_with(' ') => part.entries.push((word, rest)),
            _ => parts.push(Part {
                kind: word,
                name: rest,
                entries: Vec::new(),
            }),
        }
    }
    parts
});

pub fn of_kind(kind: &str) -> Vec<&'static Part> {
    PARTS.iter().filter(|part| part.kind == kind).collect()
}

impl Part {
    pub fn all(&self, key: &str) -> impl Iterator<Item = &'static str> {
        let entries = self.entries.iter().filter(move |entry| entry.0 == key);
        entries.map(|entry| entry.1)
    }

    /// Empty if there is none.
    pub fn first(&self, key: &str) -> &'static str {
        self.all(key).next().unwrap_or_default()
    }

    /// Whether it makes a valid program together with `source`.
    pub fn admits(&self, source: &Part) -> bool {
        !self.first("never").split(' ').any(|it| it == source.name)
    }
}
