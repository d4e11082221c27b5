//! The texts that changed sources had in a commit.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::thread;

use sfnd_protocol::{EarlierSource, frame};

use super::{GitError, Repository};

/// They travel in one request. Without its earlier text, a source only selects more.
pub const MOST_BYTES: usize = frame::MAX_REQUEST_BYTES / 2;

/// Of those among `names` that were plain files or were not there, as far as `room` bytes go.
pub fn earlier(
    repository: &Repository,
    base: &str,
    names: &[&str],
    room: &mut usize,
) -> Result<Vec<EarlierSource>, GitError> {
    let names = Vec::from_iter(names.iter().copied().filter(|it| it.ends_with(".sfn")));
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let listing = repository.git(&["ls-tree", "-r", "-t", "-z", "--full-tree", base])?;
    let entries = listing.split('\0').filter_map(|it| it.split_once('\t'));
    let entries = HashMap::<_, _>::from_iter(entries.map(|(fields, name)| (name, fields)));
    let (mut sources, mut blobs, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for name in names.into_iter().filter(|it| seen.insert(*it)) {
        let path = repository.path(name);
        let Some(fields) = entries.get(name) else {
            sources.push(EarlierSource { path, text: None });
            continue;
        };
        if let ["100644" | "100755", _, hash] = Vec::from_iter(fields.split(' '))[..] {
            blobs.push((path, hash));
        }
    }
    let texts = read(
        repository,
        &Vec::from_iter(blobs.iter().map(|it| it.1)),
        room,
    )?;
    for ((path, _), text) in blobs.into_iter().zip(texts) {
        sources.extend(text.is_some().then_some(EarlierSource { path, text }));
    }
    Ok(sources)
}

/// In one process. `None` for a blob that is missing, is not UTF-8 or has no room.
fn read(
    repository: &Repository,
    hashes: &[&str],
    room: &mut usize,
) -> Result<Vec<Option<String>>, GitError> {
    let mut command = repository.command(&["cat-file", "--batch"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut git = command.stderr(Stdio::null()).spawn()?;
    let pipes = git.stdin.take().zip(git.stdout.take());
    let texts = pipes.map(|(mut requests, replies)| {
        thread::scope(|scope| {
            scope.spawn(move || hashes.iter().try_for_each(|it| writeln!(requests, "{it}")));
            let mut replies = BufReader::new(replies);
            Vec::from_iter(hashes.iter().map(|_| next_blob(&mut replies, room)))
        })
    });
    git.wait()?;
    Ok(texts.unwrap_or_default())
}

fn next_blob(replies: &mut impl BufRead, room: &mut usize) -> Option<String> {
    let mut header = String::new();
    replies.read_line(&mut header).ok()?;
    let size: u64 = header.split_whitespace().nth(2)?.parse().ok()?;
    // A line break follows it.
    let (mut blob, mut bytes) = (replies.take(size + 1), Vec::new());
    let Some(left) = room.checked_sub(size.try_into().unwrap_or(usize::MAX)) else {
        _ = io::copy(&mut blob, &mut io::sink());
        return None;
    };
    *room = left;
    blob.read_to_end(&mut bytes).ok()?;
    (bytes.len() as u64 == size + 1).then(|| bytes.pop())?;
    String::from_utf8(bytes).ok()
}

#[test]
fn a_blob_that_is_missing_or_too_large_costs_no_other() {
    let mut replies =
        "a blob 2\nab\nb missing\nc blob 4\nc\nc\n\nd blob 1\nd\ne blob 0\n\n".as_bytes();
    let mut room = 3;
    let texts = [(); 5].map(|()| next_blob(&mut replies, &mut room));
    let texts = texts.each_ref().map(Option::as_deref);
    assert_eq!(texts, [Some("ab"), None, None, Some("d"), Some("")]);
}
