//! From a file's bytes to the text that is analysed.

use sfnd_syntax::Span;

use crate::FileError;

/// Stands for one byte that is not UTF-8, so that all that follows keeps its offset and its column.
/// Like any letter outside ASCII, it is at home in a comment or a string, and an error elsewhere.
pub(crate) const SUBSTITUTE: char = '\u{1a}';
const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();
const UTF16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

/// The text without a byte-order mark. `sfn` reads bytes, so Latin-1 and its like are no fault. A file
/// in UTF-16, or one that is no text at all, comes with an error, and as much as can be shown.
pub fn decode(mut bytes: Vec<u8>) -> (String, Option<FileError>) {
    if bytes.starts_with(UTF8_MARK) {
        bytes.drain(..UTF8_MARK.len());
    }
    let error = match String::from_utf8(bytes) {
        Ok(text) => return (text, None),
        Err(error) => error,
    };
    let bytes = error.as_bytes();
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| SUBSTITUTE));
    }
    let is_text = !bytes.contains(&0) && !UTF16_MARKS.iter().any(|it| bytes.starts_with(it));
    let start = error.utf8_error().valid_up_to() as u32;
    let at = Span::new(start, start + 1);
    (text, (!is_text).then_some(FileError::NotUtf8 { at }))
}
