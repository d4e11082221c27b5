//! Splitting a list of files between machines, as `sfn test` splits it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fs, io};

use super::SuiteFile;

/// What stock gives a file that the table does not list.
const DEFAULT_WEIGHT: u64 = 2136;

/// The `index`th of `count`, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

/// Lines of `path<TAB>weight`, with `#` comments and an optional header.
#[derive(Debug, Default)]
pub struct Weights(HashMap<String, u64>);

#[derive(Debug, thiserror::Error)]
pub enum ShardError {
    #[error("write I/N with I from 1 to N, such as 2/3")]
    Syntax,
    // Were one machine to go on without the table, its shard would overlap the others'.
    #[error("cannot read the shard weights in {}", .0.display())]
    Unreadable(PathBuf, #[source] io::Error),
    #[error("{}:{line}: write a path, a tab and a whole number, not {text:?}", path.display())]
    Row {
        path: PathBuf,
        line: usize,
        text: String,
    },
}

impl FromStr for Shard {
    type Err = ShardError;

    fn from_str(text: &str) -> Result<Self, ShardError> {
        let (index, count) = text.split_once('/').ok_or(ShardError::Syntax)?;
        match (index.parse(), count.parse()) {
            (Ok(index), Ok(count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err(ShardError::Syntax),
        }
    }
}

impl Shard {
    /// Keeps this shard's files, in their order. The heaviest file goes to the lightest shard, and
    /// ties to the earlier of each; with no weights, that deals the files out in turn.
    pub fn select(self, files: &mut Vec<SuiteFile>, weights: &Weights) {
        let weighed = files.iter().map(|file| Reverse(weights.of(&file.name)));
        let mut order: Vec<_> = weighed.zip(0..).collect();
        order.sort();
        let shards = 1..=self.count.min(files.len());
        let mut loads: BinaryHeap<_> = shards.map(|shard| Reverse((0, shard))).collect();
        let mut owners = vec![0; files.len()];
        for (Reverse(weight), file) in order {
            if let Some(Reverse((load, shard))) = loads.pop() {
                owners[file] = shard;
                loads.push(Reverse((load + u128::from(weight), shard)));
            }
        }
        let mut owners = owners.into_iter();
        files.retain(|_| owners.next() == Some(self.index));
    }
}

impl Weights {
    pub fn read(path: &Path) -> Result<Self, ShardError> {
        let text = fs::read_to_string(path)
            .map_err(|error| ShardError::Unreadable(path.to_owned(), error))?;
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        let rows = lines.filter(|(row, _)| !row.trim().is_empty() && !row.starts_with('#'));
        let mut weights = HashMap::new();
        for (position, (row, line)) in rows.enumerate() {
            let fields = row.trim_end().split_once('\t');
            let is_header = |weight: &str| position == 0 && weight.starts_with(char::is_alphabetic);
            match fields.map(|(name, weight)| (name, weight, weight.trim().parse())) {
                // As in stock, a weight of 0 is no entry, and the first entry for a path counts.
                Some((_, _, Ok(0))) => {}
                Some((name, _, Ok(weight))) => {
                    let name = name.trim_start_matches("./").to_owned();
                    weights.entry(name).or_insert(weight);
                }
                Some((_, weight, Err(_))) if is_header(weight) => {}
                _ => {
                    let (path, text) = (path.to_owned(), row.chars().take(200).collect());
                    return Err(ShardError::Row { path, line, text });
                }
            }
        }
        Ok(Self(weights))
    }

    fn of(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(DEFAULT_WEIGHT)
    }
}
