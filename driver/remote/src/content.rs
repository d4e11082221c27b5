//! A blob as the API knows it: its SHA-256 and size, and where its bytes can be had.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use prost::Message;
use ring::digest::{Context, SHA256};

use crate::api::Digest;

#[derive(Clone)]
pub struct Content {
    pub digest: Digest,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Bytes(Arc<[u8]>),
    File(PathBuf),
}

impl Content {
    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self {
            digest: digest_of(&bytes),
            source: Source::Bytes(bytes.into()),
        }
    }

    pub fn of_message(message: &impl Message) -> Self {
        Self::of_bytes(message.encode_to_vec())
    }

    pub fn of_file(path: PathBuf) -> io::Result<Self> {
        let (mut file, mut buffer) = (File::open(&path)?, vec![0; 64 << 10]);
        let (mut hasher, mut size) = (Context::new(&SHA256), 0);
        while let length @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..length]);
            size += length;
        }
        Ok(Self::in_file(path, finish(hasher, size)))
    }

    pub fn in_file(path: PathBuf, digest: Digest) -> Self {
        let source = Source::File(path);
        Self { digest, source }
    }

    pub fn open(&self) -> io::Result<Reader> {
        Ok(Reader(match &self.source {
            Source::Bytes(bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
            Source::File(path) => Box::new(File::open(path)?.take(size_of(&self.digest))),
        }))
    }
}

pub struct Reader(Box<dyn Read + Send>);

impl Reader {
    /// Empty at the end.
    pub fn next_part(&mut self, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(limit as usize);
        self.0.by_ref().take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

pub fn digest_of(bytes: &[u8]) -> Digest {
    let mut hasher = Context::new(&SHA256);
    hasher.update(bytes);
    finish(hasher, bytes.len())
}

/// A negative one is too large for any limit.
pub fn size_of(digest: &Digest) -> u64 {
    digest.size_bytes as u64
}

/// A server's hash goes into resource names, so it must be no more than that.
pub fn is_well_formed(digest: &Digest) -> bool {
    digest.hash.len() == 64 && digest.hash.bytes().all(|it| it.is_ascii_hexdigit())
}

fn finish(hasher: Context, size: usize) -> Digest {
    let hash = hasher.finish();
    let digits = hash.as_ref().iter().flat_map(|it| [it >> 4, it & 15]);
    let digits = digits.filter_map(|it| char::from_digit(it.into(), 16));
    Digest {
        hash: digits.collect(),
        size_bytes: size as i64,
    }
}

#[test]
fn a_digest_is_sha256_in_lower_case() {
    let hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(digest_of(b"abc").hash, hash);
}
