//! A module's `.sfn-asm`, cut down to its declarations: no bodies and no positions.

use std::iter::Peekable;
use std::str::Lines;

use serde::{Deserialize, Serialize};

use crate::sources::words;

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interface {
    pub items: Vec<Item>,
    /// Each as written: `name` or `name as alias`.
    pub exports: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub kind: Kind,
    pub name: String,
    pub methods: Vec<String>,
    /// Whole lines, with any decorators.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Function,
    /// A struct or an enum.
    Data,
    /// An interface or an alias.
    Type,
    Variable,
    /// A directive from a later `sfn`. Every importer sees it.
    Unknown,
}

type Reader<'a> = Peekable<Lines<'a>>;

impl Interface {
    pub fn cut(assembly: &str) -> Self {
        let mut interface = Self::default();
        let mut lines = assembly.lines().peekable();
        let mut text = String::new();
        while let Some(line) = lines.next() {
            let (directive, rest) = split(line);
            let mut methods = Vec::new();
            let kind = match directive {
                "" | ";" | ".module" | ".import" | ".span" | ".init-span" => continue,
                ".export" => {
                    let list = rest.rsplit_once('{').map_or("", |(_, list)| list);
                    let names = list.trim_end_matches('}').split(',').map(str::trim);
                    (interface.exports)
                        .extend(names.filter(|it| !it.is_empty()).map(str::to_owned));
                    continue;
                }
                ".decorator" => {
                    statement(line, &mut lines, &mut text);
                    continue;
                }
                ".fn" | ".test" => {
                    routine(line, &mut lines, &mut text);
                    Kind::Function
                }
                ".struct" | ".enum" | ".interface" => {
                    methods = block(line, &mut lines, &mut text);
                    if directive == ".interface" {
                        Kind::Type
                    } else {
                        Kind::Data
                    }
                }
                _ => {
                    statement(line, &mut lines, &mut text);
                    match directive {
                        ".let" | ".extern-var" => Kind::Variable,
                        ".type" => Kind::Type,
                        _ => Kind::Unknown,
                    }
                }
            };
            interface.items.push(Item {
                kind,
                name: name(rest),
                methods,
                text: std::mem::take(&mut text),
            });
        }
        interface
    }
}

impl Item {
    /// Its text, as if it had been declared under another name.
    pub fn called(&self, name: &str) -> Option<String> {
        let lines = self.text.split_inclusive('\n');
        let decorators = lines.take_while(|it| !matches!(split(it).0, ".fn" | ".let"));
        let header = decorators.map(str::len).sum::<usize>();
        let (start, _) = words(&self.text[header..])
            .skip(1)
            .find(|(_, it)| *it == self.name)?;
        let (before, rest) = self.text.split_at(header + start);
        Some([before, name, &rest[self.name.len()..]].concat())
    }

    /// All that is seen of it by a module that imports it only through others.
    pub fn layout(&self) -> impl Iterator<Item = &str> {
        let lines = self.text.split_inclusive('\n');
        lines.filter(|line| self.kind == Kind::Data && line.starts_with(".layout"))
    }
}

fn split(line: &str) -> (&str, &str) {
    let line = line.trim();
    line.split_once(' ').unwrap_or((line, ""))
}

/// The last word before the parameters, the type or the value, which skips `async` and `mut`.
fn name(header: &str) -> String {
    let header = header.split(" implements ").next().unwrap_or(header);
    let head = header.split(['(', '<', ':', '=']).next().unwrap_or(header);
    words(head).last().map_or("", |(_, word)| word).to_owned()
}

fn is_end_of(opening: &str, line: &str) -> bool {
    split(line).0.strip_prefix(".end") == split(opening).0.strip_prefix('.')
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

fn routine<'a>(opening: &'a str, lines: &mut Reader<'a>, text: &mut String) {
    statement(opening, lines, text);
    let mut in_body = false;
    while let Some(line) = lines.next() {
        match split(line).0 {
            _ if is_end_of(opening, line) => return text.extend([line, "\n"]),
            ".meta" | ".param" if !in_body => statement(line, lines, text),
            ".span" => {}
            _ => in_body = true,
        }
    }
}

/// Returns the names of its methods.
fn block<'a>(opening: &'a str, lines: &mut Reader<'a>, text: &mut String) -> Vec<String> {
    statement(opening, lines, text);
    let mut methods = Vec::new();
    while let Some(line) = lines.next() {
        match split(line) {
            ("" | ".span" | ".init-span", _) => {}
            (".method", header) => {
                methods.push(name(header));
                routine(line, lines, text);
            }
            _ => statement(line, lines, text),
        }
        if is_end_of(opening, line) {
            break;
        }
    }
    methods
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assembly(body: &str, line: u32) -> String {
        format!(
            "; header\n.module shop/cart\n\n.import \"./rates\" {{ RATE }}\n\
             .span {line} 1 4 6\n.let mut NAMES : string[] = [\"a\",\n  \"b\"]\n\
             .struct Cart<T> implements Sized\n.layout struct name=Cart size=8\n    .field x: int\n\
             \x20   .method async total(self) -> int\n    .meta return int\n    .span {line} 1 1 1\n\
             \x20   .param self\n        {body}\n    .endmethod\n.endstruct\n\
             .decorator @traced\n.fn add(a: int) -> int\n.meta return int\n.param a: int\n\
             \x20   .span {line} 2 2 2\n    {body}\n.endfn\n.export \"\" {{ add, NAMES as ALL }}\n"
        )
    }

    #[test]
    fn bodies_and_positions_leave_no_trace() {
        let interface = Interface::cut(&assembly("ret 1", 1));
        assert_eq!(interface, Interface::cut(&assembly("eval print(\"(\")", 7)));
        let names = interface.items.iter().map(|it| (it.kind, it.name.as_str()));
        let expected = [
            (Kind::Variable, "NAMES"),
            (Kind::Data, "Cart"),
            (Kind::Function, "add"),
        ];
        assert_eq!(Vec::from_iter(names), expected);
        assert_eq!(interface.exports, ["add", "NAMES as ALL"]);
        assert_eq!(interface.items[1].methods, ["total"]);
    }

    #[test]
    fn declarations_stay_whole() {
        let items = Interface::cut(&assembly("ret 1", 1)).items;
        assert_eq!(
            items[0].text,
            ".let mut NAMES : string[] = [\"a\",\n  \"b\"]\n"
        );
        assert_eq!(
            String::from_iter(items[1].layout()),
            ".layout struct name=Cart size=8\n"
        );
        let add =
            ".decorator @traced\n.fn add(a: int) -> int\n.meta return int\n.param a: int\n.endfn\n";
        assert_eq!(items[2].text, add);
        assert_eq!(items[2].called("sum"), Some(add.replace("add", "sum")));
    }
}
