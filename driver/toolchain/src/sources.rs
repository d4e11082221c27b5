//! The texts that a build compiles, as they were when it was planned.

use std::fs;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_cache::Digest;
use sfnd_protocol::PlannedModule;

use crate::{BuildError, bytes};

/// Past this many bytes, a text is read when it is needed rather than at the start.
const MOST_HELD: usize = 64 << 20;

pub struct Source {
    /// Without a byte-order mark, which `sfn` takes for code. It can hold any [bytes].
    pub text: Rc<str>,
    /// The start and end of each distinct word.
    words: Vec<(u32, u32)>,
}

pub struct Sources<'p> {
    modules: &'p [PlannedModule],
    held: FxHashMap<u32, Rc<Source>>,
}

impl<'p> Sources<'p> {
    pub fn read(
        modules: &'p [PlannedModule],
        wanted: impl IntoIterator<Item = u32>,
    ) -> Result<Self, BuildError> {
        let (mut held, mut size) = (FxHashMap::default(), 0);
        for module in wanted {
            if size < MOST_HELD && !held.contains_key(&module) {
                let source = Source::read(&modules[module as usize])?;
                size += source.text.len();
                held.insert(module, Rc::new(source));
            }
        }
        Ok(Self { modules, held })
    }

    pub fn get(&self, module: u32) -> Result<Rc<Source>, BuildError> {
        match self.held.get(&module) {
            Some(source) => Ok(source.clone()),
            None => Source::read(&self.modules[module as usize]).map(Rc::new),
        }
    }

    /// Roughly, for estimates.
    pub fn size(&self, module: u32) -> u64 {
        const TYPICAL: usize = 10_000;
        self.held.get(&module).map_or(TYPICAL, |it| it.text.len()) as u64
    }
}

impl Source {
    fn read(module: &PlannedModule) -> Result<Self, BuildError> {
        let saved = fs::read(&module.path).ok();
        let saved = saved.filter(|it| Digest::of_bytes(it).0 == module.digest);
        let saved = saved.ok_or_else(|| BuildError::SourceChanged(module.path.clone()))?;
        let text = bytes::to_text(&saved);
        Ok(Self::new(text.strip_prefix('\u{feff}').unwrap_or(&text)))
    }

    pub fn new(text: &str) -> Self {
        let mut seen = FxHashSet::default();
        let distinct = words(text).filter(|(_, word)| seen.insert(*word));
        let range = |(start, word): (usize, &str)| (start as u32, (start + word.len()) as u32);
        Self {
            words: distinct.map(range).collect(),
            text: text.into(),
        }
    }

    /// Every name that the module could refer to. Strings and comments count, so that this needs to
    /// know no syntax.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let word = |&(start, end): &(u32, u32)| &self.text[start as usize..end as usize];
        self.words.iter().map(word)
    }

    /// Whether it says `owner.member`.
    pub fn has_member(&self, owner: &str, member: &str) -> bool {
        let all = || words(&self.text);
        all()
            .zip(all().skip(1))
            .any(|((start, first), (next, second))| {
                (first, second) == (owner, member)
                    && self.text[start + first.len()..next].trim() == "."
            })
    }

    /// Every name that it could declare as a function.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        let all = || words(&self.text).map(|(_, word)| word);
        let pairs = all().zip(all().skip(1));
        pairs.filter_map(|(keyword, name)| (keyword == "fn").then_some(name))
    }
}

/// Each run of the characters that names are made of, and where it starts.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(is_part)?;
        end = start + bytes[start..].iter().take_while(|it| is_part(it)).count();
        Some((start, &text[start..end]))
    })
}
