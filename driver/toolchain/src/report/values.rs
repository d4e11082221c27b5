//! The operands of a failed assert, in Sailfin's notation. Whatever they hold, the text is short and inert.

use std::fmt::Write;

use serde::Deserialize;

use super::diff;
use super::messages::Label;

/// In characters.
const LONGEST_VALUE: usize = 240;
const LONGEST_STRING: usize = 120;
const LONGEST_INNER_STRING: usize = 48;
const LONGEST_MESSAGE: usize = 400;

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub enum Value {
    /// Too deep, unreadable, or of a type with nothing to show.
    Hidden,
    Null,
    Boolean(bool),
    Signed(i64),
    Unsigned(u64),
    /// By their bits.
    Float32(u32),
    Float64(u64),
    /// Its first bytes, each as the character with its number, and how many there are in all.
    Text(String, usize),
    /// Likewise its first elements.
    List(Vec<Value>, usize),
    Record(String, Vec<(String, Value)>),
}

/// A line for each operand that says something, and then how strings that should be equal differ.
pub fn describe(operands: &[(Label, Value)]) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for (label, value) in operands {
        let line = match value.complaint() {
            Some(message) => format!("message: {}", cut(&escape(&message, ""), LONGEST_MESSAGE)),
            None if label.is_literal || *value == Value::Hidden => continue,
            None => format!("{} = {}", label.text, value.brief()),
        };
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    for (place, (left, a)) in operands.iter().enumerate() {
        let mut later = operands[place + 1..].iter();
        let other =
            later.find(|it| left.comparison.is_some() && it.0.comparison == left.comparison);
        if let Some((right, b)) = other
            && let Some((a, b)) = a.bytes().zip(b.bytes())
        {
            lines.extend(diff::describe([&left.text, &right.text], [&a, &b]));
        }
    }
    lines
}

impl Value {
    pub fn brief(&self) -> String {
        let mut text = String::new();
        self.write(&mut text, LONGEST_STRING);
        text
    }

    /// The message of a matcher of `sfn/test` that has failed.
    fn complaint(&self) -> Option<Vec<u8>> {
        let Self::Record(name, fields) = self else {
            return None;
        };
        let field = |wanted: &str| fields.iter().find(|it| it.0 == wanted).map(|it| &it.1);
        let has_failed = name == "MatchResult" && field("ok") == Some(&Self::Boolean(false));
        field("message").filter(|_| has_failed)?.bytes()
    }

    fn bytes(&self) -> Option<Vec<u8>> {
        match self {
            Self::Text(text, _) => Some(text.chars().map(|it| it as u8).collect()),
            _ => None,
        }
    }

    fn write(&self, text: &mut String, longest_string: usize) {
        let _ = match self {
            Self::Hidden => write!(text, "…"),
            Self::Null => write!(text, "null"),
            Self::Boolean(it) => write!(text, "{it}"),
            Self::Signed(it) => write!(text, "{it}"),
            Self::Unsigned(it) => write!(text, "{it}"),
            Self::Float32(bits) => write!(text, "{:?}", f32::from_bits(*bits)),
            Self::Float64(bits) => write!(text, "{:?}", f64::from_bits(*bits)),
            Self::Text(start, length) => {
                let bytes = start
                    .chars()
                    .take(4 * longest_string + 4)
                    .map(|it| it as u8);
                let bytes = Vec::from_iter(bytes);
                let whole = escape(&bytes, "\"\\");
                match cut(&whole, longest_string) {
                    shown if shown == whole && bytes.len() == *length => {
                        write!(text, "\"{shown}\"")
                    }
                    shown => write!(
                        text,
                        "\"{}…\" ({length} bytes)",
                        shown.trim_end_matches('…')
                    ),
                }
            }
            Self::List(items, length) => {
                text.push('[');
                let shown = write_each(text, items.iter().map(|it| (None, it)));
                match (length.saturating_sub(shown), shown) {
                    (0, _) => write!(text, "]"),
                    (_, 0) => write!(text, "…] ({length} in all)"),
                    _ => write!(text, ", …] ({length} in all)"),
                }
            }
            Self::Record(name, fields) if fields.is_empty() => write!(text, "{name}"),
            Self::Record(name, fields) => {
                text.extend([name, " { "]);
                match write_each(text, fields.iter().map(|it| (Some(&*it.0), &it.1))) {
                    shown if shown == fields.len() => write!(text, " }}"),
                    0 => write!(text, "… }}"),
                    _ => write!(text, ", … }}"),
                }
            }
        };
    }
}

/// Gives how many there was room for.
fn write_each<'a>(
    text: &mut String,
    items: impl Iterator<Item = (Option<&'a str>, &'a Value)>,
) -> usize {
    let mut shown = 0;
    for (name, value) in items {
        if text.len() >= LONGEST_VALUE {
            break;
        }
        text.push_str(if shown > 0 { ", " } else { "" });
        text.extend(name.into_iter().flat_map(|it| [it, ": "]));
        value.write(text, LONGEST_INNER_STRING);
        shown += 1;
    }
    shown
}

/// Spells out what is not printable or not UTF-8, and puts a backslash before each of `special`.
pub fn escape(bytes: &[u8], special: &str) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                _ if special.contains(character) => text.extend(['\\', character]),
                '"' | '\'' | '\\' => text.push(character),
                _ => text.extend(character.escape_debug()),
            }
        }
        text.extend(chunk.invalid().iter().map(|it| format!("\\x{it:02x}")));
    }
    text
}

pub fn cut(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(bytes: &[u8]) -> Value {
        Value::Text(
            bytes.iter().map(|it| char::from(*it)).collect(),
            bytes.len(),
        )
    }

    #[test]
    fn a_string_controls_nothing() {
        let value = text(b"\"a\\\x1b[2J\n\xff\xc3\xa9\xe2\x80\xae'");
        assert_eq!(value.brief(), r#""\"a\\\u{1b}[2J\n\xffé\u{202e}'""#);
    }

    #[test]
    fn whatever_is_large_is_cut() {
        let long = text(&[b'x'; 1 << 20]);
        assert_eq!(
            long.brief(),
            format!("\"{}…\" (1048576 bytes)", "x".repeat(120))
        );
        let record = Value::Record("R".to_owned(), vec![("f".to_owned(), long); 9]);
        let shown = Value::List(vec![record; 9], 5000).brief();
        assert!(
            shown.len() < 400 && shown.ends_with(", … }, …] (5000 in all)"),
            "{shown}"
        );
    }
}
