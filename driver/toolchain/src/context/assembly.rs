//! A typed model of a module's `.sfn-asm`: its declarations, without bodies or positions, and the
//! places in each where a name stands.

use std::iter::Peekable;
use std::ops::Range;
use std::str::Lines;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assembly {
    pub declarations: Vec<Declaration>,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    pub kind: Kind,
    pub name: String,
    /// Whole lines, with any decorators.
    text: String,
    /// In order.
    slots: Vec<(Slot, Range<u32>)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Function,
    /// A struct, an enum, an interface or an alias.
    Type,
    Variable,
    /// A directive from a later `sfn`. Every importer sees it.
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Slot {
    OwnName,
    Method,
    /// A name in a type.
    Type,
}

type Reader<'a> = Peekable<Lines<'a>>;

impl Assembly {
    pub fn read(text: &str) -> Self {
        let (mut declarations, mut next) = (Vec::new(), Declaration::default());
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            match directive(line) {
                "" | ";" | ".module" | ".import" | ".export" | ".span" | ".init-span" => continue,
                ".decorator" => {
                    next.add(line, &mut lines);
                    continue;
                }
                ".fn" => next.add_routine(line, &mut lines),
                ".struct" | ".enum" | ".interface" => next.add_block(line, &mut lines),
                _ => next.add(line, &mut lines),
            }
            declarations.push(std::mem::take(&mut next));
        }
        Self { declarations }
    }
}

impl Declaration {
    /// Its text under another name. `rename` gives the new name of each type that has one, and a
    /// method that `is_hidden` gets a name that nothing calls.
    pub fn render<'n>(
        &self,
        name: &str,
        rename: impl Fn(&str) -> Option<&'n str>,
        is_hidden: impl Fn(&str) -> bool,
    ) -> String {
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (slot, range) in &self.slots {
            let (start, end) = (range.start as usize, range.end as usize);
            let written = &self.text[start..end];
            text.push_str(&self.text[copied..start]);
            text.push_str(match slot {
                Slot::OwnName => name,
                Slot::Method => written,
                Slot::Type => rename(written).unwrap_or(written),
            });
            if *slot == Slot::Method && is_hidden(written) {
                text.push_str(super::RENAMED);
            }
            copied = end;
        }
        text + &self.text[copied..]
    }

    fn add_block<'a>(&mut self, opening: &'a str, lines: &mut Reader<'a>) {
        self.add(opening, lines);
        while let Some(line) = lines.next() {
            match directive(line) {
                "" | ".span" | ".init-span" => {}
                ".method" => self.add_routine(line, lines),
                _ => self.add(line, lines),
            }
            if is_end_of(opening, line) {
                break;
            }
        }
    }

    fn add_routine<'a>(&mut self, opening: &'a str, lines: &mut Reader<'a>) {
        self.add(opening, lines);
        let mut in_body = false;
        while let Some(line) = lines.next() {
            match directive(line) {
                _ if is_end_of(opening, line) => return self.add(line, lines),
                ".meta" | ".param" if !in_body => self.add(line, lines),
                ".span" => {}
                _ => in_body = true,
            }
        }
    }

    /// Adds one directive, and notes its slots.
    fn add<'a>(&mut self, line: &'a str, lines: &mut Reader<'a>) {
        let start = self.text.len();
        statement(line, lines, &mut self.text);
        let mut cursor = Cursor {
            text: &self.text,
            at: start + line.len() - line.trim_start().len() + directive(line).len(),
        };
        let declares = match directive(line) {
            ".fn" => Some(Kind::Function),
            ".struct" | ".enum" | ".interface" | ".type" => Some(Kind::Type),
            ".let" | ".extern-var" => Some(Kind::Variable),
            _ => None,
        };
        let (own, types) = match directive(line) {
            _ if declares.is_some() => (cursor.name(), cursor.types()),
            ".method" => (cursor.name(), cursor.types()),
            ".sig" | ".param" | ".field" | ".variant" => {
                cursor.name();
                (None, cursor.types())
            }
            ".meta" if cursor.eat("return") || cursor.eat("generics") => (None, cursor.types()),
            ".layout" if cursor.skip_past(" type=") => (None, cursor.until(" offset=").types()),
            ".layout" if cursor.skip_past(" name=") => (cursor.name(), Vec::new()),
            _ => return,
        };
        if let Some((kind, name)) = declares.zip(own.clone()) {
            (self.kind, self.name) = (kind, self.text[name].to_owned());
        }
        let is_method = directive(line) == ".method";
        let own = own.map(|it| {
            (
                if is_method {
                    Slot::Method
                } else {
                    Slot::OwnName
                },
                it,
            )
        });
        let slots = own
            .into_iter()
            .chain(types.into_iter().map(|it| (Slot::Type, it)));
        (self.slots).extend(slots.map(|(slot, it)| (slot, it.start as u32..it.end as u32)));
    }
}

/// Reads the operands of one directive.
struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl Cursor<'_> {
    /// The name that is declared, after any modifiers.
    fn name(&mut self) -> Option<Range<usize>> {
        let mut name = self.word()?;
        while matches!(&self.text[name.clone()], "async" | "mut" | "thread_local")
            && let Some(next) = self.word()
        {
            name = next;
        }
        Some(name)
    }

    /// Each name up to the end that is not a label, a member, an effect or part of a string. A value
    /// here is a literal, or a call of the function that [stands for a default](super::rewrite).
    fn types(&mut self) -> Vec<Range<usize>> {
        let mut names = Vec::new();
        while let Some(next) = self.rest().chars().next() {
            match self.word() {
                Some(word) => {
                    let is_member = self.text[..word.start].ends_with('.');
                    let is_label = self.rest().starts_with(':');
                    names.extend((!is_member && !is_label).then_some(word));
                }
                None if self.rest().starts_with("![") && self.skip_past("]") => {}
                None if next == '"' => self.at += string_length(self.rest()),
                None => self.at += next.len_utf8(),
            }
        }
        names
    }

    fn word(&mut self) -> Option<Range<usize>> {
        let start = self.text.len() - self.rest().trim_start().len();
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let length = self.text[start..].bytes().take_while(is_part).count();
        (length > 0).then(|| {
            self.at = start + length;
            start..self.at
        })
    }

    fn eat(&mut self, word: &str) -> bool {
        self.rest().trim_start().starts_with(word) && self.skip_past(word)
    }

    fn skip_past(&mut self, mark: &str) -> bool {
        let found = self.rest().find(mark);
        found.inspect(|it| self.at += it + mark.len()).is_some()
    }

    fn until(&self, mark: &str) -> Self {
        let end = self
            .rest()
            .find(mark)
            .map_or(self.text.len(), |it| self.at + it);
        Self {
            text: &self.text[..end],
            at: self.at,
        }
    }

    fn rest(&self) -> &str {
        &self.text[self.at..]
    }
}

fn directive(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default()
}

fn is_end_of(opening: &str, line: &str) -> bool {
    directive(line).strip_prefix(".end") == directive(opening).strip_prefix('.')
}

/// Of the string that `text` starts with, or else of all of it.
fn string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let is_end = |byte: u8| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    text.bytes()
        .position(is_end)
        .map_or(text.len(), |it| it + 1)
}

/// A line, and those that follow while one of its strings or brackets is open.
fn statement<'a>(mut line: &'a str, lines: &mut Reader<'a>, text: &mut String) {
    let (mut depth, mut in_string, mut escaped) = (0_i64, false, false);
    loop {
        text.extend([line, "\n"]);
        for byte in line.bytes() {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' => in_string = !in_string,
                b'(' | b'[' | b'{' if !in_string => depth += 1,
                b')' | b']' | b'}' if !in_string => depth -= 1,
                _ => {}
            }
        }
        // A directive always starts afresh, so that a stray quote cannot swallow a declaration.
        let continues =
            |next: &&str| (in_string || depth > 0) && !next.trim_start().starts_with('.');
        match lines.next_if(continues) {
            Some(next) => line = next,
            None => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assembly(body: &str, line: u32) -> Assembly {
        Assembly::read(&format!(
            "; header\n.module shop/cart\n\n.import \"./rates\" {{ RATE }}\n\
             .span {line} 1 4 6\n.let mut NAMES : string[] = [\"Item\",\n  \"b\"]\n\
             .struct Cart<T> implements Sized\n.layout struct name=Cart size=8\n\
             .layout field Item type=Item[] offset=0 size=8\n    .field mut Item: Item[]\n\
             \x20   .method async Item(self) -> Cart ![Item]\n    .meta return Cart\n    .span {line} 1 1 1\n\
             \x20   .param self\n        {body}\n    .endmethod\n.endstruct\n\
             .enum Slot\n    .variant Item {{ Item: Item }}\n.endenum\n\
             .decorator @traced\n.fn add(a: Item? = \"Item\") -> int\n.meta return int\n.param a: Item?\n\
             \x20   .span {line} 2 2 2\n    {body}\n.endfn\n.export \"\" {{ add, NAMES as ALL }}\n"
        ))
    }

    #[test]
    fn bodies_and_positions_leave_no_trace() {
        let read = assembly("ret 1", 1);
        assert_eq!(read, assembly("eval print(\"(\")", 7));
        let names = read
            .declarations
            .iter()
            .map(|it| (it.kind, it.name.as_str()));
        let expected = [
            (Kind::Variable, "NAMES"),
            (Kind::Type, "Cart"),
            (Kind::Type, "Slot"),
            (Kind::Function, "add"),
        ];
        assert_eq!(Vec::from_iter(names), expected);
    }

    #[test]
    fn only_its_own_name_and_the_names_of_types_are_replaced() {
        let rename = |name: &str| match name {
            "Item" => Some("Ware"),
            "Cart" => Some("New"),
            _ => None,
        };
        let read = assembly("ret 1", 1).declarations;
        let expected = [
            ".let mut New : string[] = [\"Item\",\n  \"b\"]\n",
            ".struct New<T> implements Sized\n.layout struct name=New size=8\n\
             .layout field Item type=Ware[] offset=0 size=8\n    .field mut Item: Ware[]\n\
             \x20   .method async Item(self) -> New ![Item]\n    .meta return New\n\
             \x20   .param self\n    .endmethod\n.endstruct\n",
            ".enum New\n    .variant Item { Item: Ware }\n.endenum\n",
            ".decorator @traced\n.fn New(a: Ware? = \"Item\") -> int\n.meta return int\n\
             .param a: Ware?\n.endfn\n",
        ];
        assert_eq!(
            Vec::from_iter(read.iter().map(|it| it.render("New", rename, |_| false))),
            expected
        );
        assert!(
            read[1]
                .render("New", rename, |_| true)
                .contains("async Item_sfnd0(self)")
        );
    }
}
