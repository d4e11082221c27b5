//! A module of LLVM IR as the named things that it is made of.

use rustc_hash::FxHashMap;

use crate::ir::symbol_at;

#[derive(Default)]
pub struct Entities<'a> {
    /// Functions and variables, in order.
    pub defined: Vec<Entity<'a>>,
    places: FxHashMap<&'a str, usize>,
    /// The line that declares each symbol of another module.
    pub declared: FxHashMap<&'a str, &'a str>,
    /// Types, metadata and the like: the name with its sigil, and the line.
    pub others: Vec<(&'a str, &'a str)>,
    /// Lines in no form that we know.
    pub unknown: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Entity<'a> {
    pub symbol: &'a str,
    /// Whole lines.
    pub text: &'a str,
    pub linkage: Linkage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Public,
    Private,
    /// Every module that needs it has a copy.
    Copied,
    /// The loader reads it, as it does the list of initialisers.
    Appending,
}

impl<'a> Entities<'a> {
    pub fn read(ir: &'a str) -> Self {
        let mut entities = Self::default();
        let mut rest = ir;
        while !rest.is_empty() {
            let end = match rest.starts_with("define ") {
                true => memchr::memmem::find(rest.as_bytes(), b"\n}").map(|it| it + 1),
                false => Some(0),
            };
            let end = end.and_then(|end| Some(end + rest[end..].find('\n')? + 1));
            let text;
            (text, rest) = rest.split_at(end.unwrap_or(rest.len()));
            entities.add(text);
        }
        entities
    }

    pub fn get(&self, symbol: &str) -> Option<Entity<'a>> {
        self.places.get(symbol).map(|it| self.defined[*it])
    }

    fn add(&mut self, text: &'a str) {
        let symbol = text.split_once('@').map_or("", |it| symbol_at(it.1));
        let (first, rest) = text.split_once(' ').unwrap_or((text.trim(), ""));
        let qualifiers = rest.strip_prefix("= ").unwrap_or(rest);
        let linkage = qualifiers.split(' ').next().unwrap_or_default();
        match first.as_bytes() {
            _ if text.trim_start().starts_with(';') || text.trim().is_empty() => {}
            [b'%' | b'!' | b'$', ..] | b"source_filename" if rest.starts_with("= ") => {
                self.others.push((first, text));
            }
            _ if symbol.is_empty() => self.unknown.push(text),
            b"declare" => _ = self.declared.entry(symbol).or_insert(text),
            [b'@', ..] if linkage == "external" => _ = self.declared.insert(symbol, text),
            b"define" | [b'@', ..] if !self.places.contains_key(symbol) => {
                self.places.insert(symbol, self.defined.len());
                self.defined.push(Entity {
                    symbol,
                    text,
                    linkage: match linkage {
                        "internal" | "private" => Linkage::Private,
                        "linkonce_odr" => Linkage::Copied,
                        "appending" => Linkage::Appending,
                        _ => Linkage::Public,
                    },
                });
            }
            _ => self.unknown.push(text),
        }
    }
}

impl Entity<'_> {
    /// The line by which another module would call this function.
    pub fn declaration(&self) -> Option<String> {
        let header = self.text.lines().next()?.strip_prefix("define ")?;
        let header = header.strip_prefix("internal ").unwrap_or(header);
        let start = header.find('@')?;
        let mut depth = 0;
        let end = header[start..].find(|it| {
            depth += i32::from(it == '(') - i32::from(it == ')');
            it == ')' && depth == 0
        })?;
        Some(format!("declare {}\n", &header[..=start + end]))
    }
}

/// Each symbol that some IR names outside its strings.
pub fn mentions(text: &str) -> impl Iterator<Item = &str> {
    named(text, b'@').map(|it| it.1)
}

/// Each name after a sigil, and where it starts.
pub fn named(text: &str, sigil: u8) -> impl Iterator<Item = (usize, &str)> {
    let mut is_quoted = false;
    memchr::memchr3_iter(sigil, b'"', b'\n', text.as_bytes()).filter_map(move |at| {
        // A string holds no quote or line break of its own.
        match text.as_bytes()[at] {
            b'"' => is_quoted = !is_quoted,
            b'\n' => is_quoted = false,
            _ if !is_quoted => return Some((at + 1, symbol_at(&text[at + 1..]))),
            _ => {}
        }
        None
    })
}

#[test]
fn strings_and_comments_name_nothing_and_strange_lines_are_kept_apart() {
    let ir = "; @note\n%P = type { i64 }\n@s = private constant [2 x i8] c\"@x\"\ndeclare void @far()\n\
              define internal void (i8*)* @f(i64 (i8*)* %g) alwaysinline {\n  call void @far(ptr @s)\n}\n\
              module asm \"x\"\n";
    let read = Entities::read(ir);
    assert_eq!(read.others, [("%P", "%P = type { i64 }\n")]);
    assert_eq!(read.unknown, ["module asm \"x\"\n"]);
    let [string, function] = ["s", "f"].map(|it| read.get(it).unwrap());
    assert_eq!(Vec::from_iter(mentions(string.text)), ["s"]);
    assert_eq!(Vec::from_iter(mentions(function.text)), ["f", "far", "s"]);
    assert_eq!(function.linkage, Linkage::Private);
    assert_eq!(
        function.declaration().unwrap(),
        "declare void (i8*)* @f(i64 (i8*)* %g)\n"
    );
}
