//! What a path in a query must be, enforced while it is decoded.
//!
//! A relative path would mean something in the daemon's own directory. And a list takes many times
//! its encoded size in memory, so the limit on a frame does not bound it.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

/// In any one list of a query.
pub const MAX_PATHS: usize = 1 << 20;

struct Absolute(String);

impl<'de> Deserialize<'de> for Absolute {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let path = String::deserialize(from)?;
        match Path::new(&path).has_root() {
            true => Ok(Self(path)),
            false => Err(Error::custom("a path is relative")),
        }
    }
}

pub fn one<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(Absolute::deserialize(from)?.0)
}

pub fn optional<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<Absolute>::deserialize(from)?.map(|path| path.0))
}

pub fn many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let paths: Vec<Absolute> = bounded(from)?;
    Ok(paths.into_iter().map(|path| path.0).collect())
}

pub fn bounded<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    from.deserialize_seq(Bounded(PhantomData))
}

struct Bounded<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Bounded<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "at most {MAX_PATHS} paths")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            if items.len() == MAX_PATHS {
                return Err(Error::invalid_length(MAX_PATHS + 1, &self));
            }
            items.push(item);
        }
        Ok(items)
    }
}
