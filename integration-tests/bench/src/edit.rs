//! An edit inside one function, which changes no interface.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::ensure;
use sfnd_syntax::ast::ItemKind;

/// The file is put back when this is dropped.
pub struct BodyEdit {
    path: PathBuf,
    original: String,
    offset: usize,
}

impl BodyEdit {
    /// Takes the file of median size among those that have a function.
    pub fn of_median(files: Vec<PathBuf>) -> anyhow::Result<Self> {
        let mut candidates = Vec::new();
        for path in files {
            let text = fs::read_to_string(&path)?;
            let first = bodies(&text).first().copied();
            candidates.extend(first.map(|offset| (path, text, offset)));
        }
        ensure!(!candidates.is_empty(), "there is no function to edit");
        candidates.sort_by_key(|(_, text, _)| text.len());
        let (path, original, offset) = candidates.swap_remove(candidates.len() / 2);
        Ok(Self {
            path,
            original,
            offset,
        })
    }

    /// Each function of the files is as likely as any other, and none comes twice.
    pub fn at_random(files: Vec<PathBuf>, count: usize, seed: u64) -> anyhow::Result<Vec<Self>> {
        let mut candidates = Vec::new();
        for path in &files {
            let offsets = bodies(&fs::read_to_string(path)?);
            candidates.extend(offsets.into_iter().map(|offset| (path, offset)));
        }
        ensure!(
            candidates.len() >= count,
            "there are not {count} functions to edit"
        );
        fastrand::Rng::with_seed(seed).shuffle(&mut candidates);
        let edit = |&(path, offset): &(&PathBuf, usize)| {
            Ok(Self {
                path: path.clone(),
                original: fs::read_to_string(path)?,
                offset,
            })
        };
        candidates[..count].iter().map(edit).collect()
    }

    /// Starts the function with a statement that no cache has seen.
    pub fn make(&self) -> anyhow::Result<()> {
        let (before, after) = self.original.split_at(self.offset);
        let value = SystemTime::UNIX_EPOCH.elapsed()?.as_micros();
        let edited = format!("{before}\nlet edited_by_the_benchmark: int = {value};{after}");
        Ok(fs::write(&self.path, edited)?)
    }
}

impl Drop for BodyEdit {
    fn drop(&mut self) {
        let _ = fs::write(&self.path, &self.original);
    }
}

/// Where the statements of each function start.
fn bodies(text: &str) -> Vec<usize> {
    let arena = sfnd_syntax::Arena::new();
    let items = sfnd_syntax::parse(&arena, text).module.items;
    let starts = items.iter().filter_map(|item| match item.kind {
        ItemKind::Function(function) if !function.body.statements.is_empty() => {
            Some(function.body.span.start as usize + 1)
        }
        _ => None,
    });
    starts.collect()
}
