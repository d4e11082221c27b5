//! Text that holds any bytes, so that a source in Latin-1 reaches `sfn` as it was saved.
//!
//! A byte that is not UTF-8 is held as a character at the very end of Unicode's private range.

use std::borrow::Cow;

const FIRST: u32 = 0x10_ff00;
/// The first byte of each such character.
const LEAD: u8 = 0xf4;

pub fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !may_hold_escapes(text)
    {
        return text.into();
    }
    let escape = |byte: u8| char::from_u32(FIRST + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                Some(_) => text.extend(character.to_string().bytes().filter_map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().copied().filter_map(escape));
    }
    text.into()
}

pub fn from_text(text: &str) -> Cow<'_, [u8]> {
    if !may_hold_escapes(text) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes.into()
}

fn may_hold_escapes(text: &str) -> bool {
    memchr::memchr(LEAD, text.as_bytes()).is_some()
}

fn escaped_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(FIRST)?.try_into().ok()
}

#[test]
fn any_bytes_come_back_as_they_were() {
    let lookalike = "\u{10ffe9}".as_bytes();
    for bytes in [
        b"",
        "café".as_bytes(),
        b"caf\xe9",
        b"\xf4\x8f\xbf",
        lookalike,
    ] {
        assert_eq!(from_text(&to_text(bytes)), bytes);
    }
    assert_eq!(to_text("café".as_bytes()), "café");
}
