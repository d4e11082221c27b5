//! One module of IR from those of its parts. Whatever is not as expected ends the attempt.
//!
//! Each member brings its own symbols and all that they name in its part, short of the stubs. So the
//! result does not depend on which members shared a part.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Member;
use super::entities::{Entities, Entity, Linkage, mentions, named};
use crate::audit::asserts::ASSERT_FAILURE;
use crate::context::{LineMap, STUB_MARK};

/// `sfn` numbers lambdas and inner functions through the module, and their captures alike.
pub(super) const NUMBERED: [&str; 2] = ["sfn_lambda_", "sfn_nested_"];
pub(super) const CAPTURES: &str = "sfn_closure_env_";
const ADAPTER: &str = ".__fnval_adapter";

pub struct LoweredPart {
    pub ir: String,
    /// With the symbols that each defines.
    pub members: Vec<(Member, Vec<String>)>,
    /// The symbols of what it was shown without a body.
    pub stubs: FxHashSet<String>,
    /// The module's functions that it was not shown. Lowered whole, a call of one of these names would
    /// go to that function, even if `sfn` had meant a built-in.
    pub hidden: FxHashSet<String>,
    pub lines: LineMap,
}

/// Why a module is lowered whole after all.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unproven {
    #[error("it cannot be cut where its definitions end")]
    Uncut,
    #[error("`sfn` refused a part of it, or warned of one")]
    Refused,
    #[error("the IR of a part has a line of an unknown form")]
    Unreadable,
    #[error("the IR of a part lacks `{0}`")]
    Missing(String),
    #[error("two parts disagree on `{0}`")]
    Conflict(String),
    #[error("a part needs `{0}`, which it was not shown")]
    Hidden(String),
    #[error("the audit found code missing from its parts")]
    Dropped,
}

struct Reader<'a> {
    part: &'a LoweredPart,
    entities: Entities<'a>,
    seen: FxHashSet<&'a str>,
    numbers: FxHashMap<u32, u32>,
}

/// `suffix` is what `sfn` adds to the module's symbols.
pub fn merge(parts: &[LoweredPart], suffix: &str) -> Result<String, Unproven> {
    let mut readers = Vec::from_iter(parts.iter().map(Reader::new));
    if readers.iter().any(|it| !it.entities.unknown.is_empty()) {
        return Err(Unproven::Unreadable);
    }
    let members = (parts.iter().enumerate())
        .flat_map(|(place, part)| part.members.iter().map(move |it| (it.0, (place, &it.1))));
    let (mut kept, mut declared, mut count) = (Vec::new(), BTreeMap::new(), 0);
    for (member, (place, symbols)) in BTreeMap::from_iter(members) {
        let reader = &mut readers[place];
        let own = reader.gather(member, symbols, &mut declared)?;
        let numbered = own.iter().filter(|it| !reader.is_written(it.symbol));
        let mut numbers =
            Vec::from_iter(numbered.filter_map(|it| Some(number(it.symbol, suffix)?.1)));
        numbers.sort_unstable();
        for number in numbers {
            reader.numbers.entry(number).or_insert_with(|| {
                count += 1;
                count - 1
            });
        }
        kept.extend(own.into_iter().map(|it| (place, it)));
    }

    let (mut body, mut defined) = (String::new(), FxHashMap::default());
    for (place, entity) in kept {
        let text = readers[place].in_whole(entity.text, suffix)?;
        let symbol = readers[place].renumbered(entity.symbol, suffix);
        match defined.get(&symbol) {
            Some(earlier) if *earlier == text => continue,
            Some(_) => return Err(Unproven::Conflict(symbol.into_owned())),
            None => body += &text,
        }
        defined.insert(symbol, text);
    }
    declared.retain(|symbol, _| !defined.contains_key(*symbol));
    let mut ir = String::from_iter(others(&readers)?);
    ir.extend(declared.into_values());
    Ok(ir + &body)
}

/// The module's name, and then its types and metadata.
fn others<'a>(
    readers: &[Reader<'a>],
) -> Result<impl Iterator<Item = Cow<'a, str>> + use<'a>, Unproven> {
    let is_opaque = |line: &str| line.trim_end().ends_with("= type opaque");
    let mut lines = BTreeMap::<_, Cow<str>>::new();
    for reader in readers {
        for &(name, line) in &reader.entities.others {
            let (name, line) = match captures(&name[1..]).map(|it| reader.numbers.get(&it)) {
                None => (Cow::from(name), Cow::from(line)),
                Some(None) => continue,
                Some(Some(number)) => {
                    let new = format!("%{CAPTURES}{number}");
                    let line = format!("{new}{}", &line[name.len()..]);
                    (new.into(), line.into())
                }
            };
            let key = (name != "source_filename", name);
            match lines.get(&key) {
                Some(earlier) if *earlier == line || is_opaque(&line) => {}
                Some(earlier) if !is_opaque(earlier) => {
                    return Err(Unproven::Conflict(key.1.into_owned()));
                }
                _ => _ = lines.insert(key, line),
            }
        }
    }
    Ok(lines.into_values())
}

impl<'a> Reader<'a> {
    fn new(part: &'a LoweredPart) -> Self {
        let symbols = part.members.iter().flat_map(|it| &it.1);
        Self {
            part,
            entities: Entities::read(&part.ir),
            seen: symbols.map(String::as_str).collect(),
            numbers: FxHashMap::default(),
        }
    }

    /// What a member brings. `declared` gains what that needs from elsewhere.
    fn gather(
        &mut self,
        member: Member,
        symbols: &[String],
        declared: &mut BTreeMap<&'a str, Cow<'a, str>>,
    ) -> Result<Vec<Entity<'a>>, Unproven> {
        let find =
            |it: &String| (self.entities.get(it)).ok_or_else(|| Unproven::Missing(it.clone()));
        let mut own = symbols.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        if member == Member::Shared {
            let variables = self
                .entities
                .defined
                .iter()
                .filter(|it| it.text.starts_with('@'));
            let visible = variables.filter(|it| it.linkage != Linkage::Private);
            own.extend(visible.filter(|it| self.seen.insert(it.symbol)));
        }
        let mut followed = 0;
        while let Some(&Entity { symbol, text, .. }) = own.get(followed) {
            followed += 1;
            if text.contains(STUB_MARK) {
                return Err(Unproven::Hidden(symbol.to_owned()));
            }
            for symbol in mentions(text).filter(|it| self.seen.insert(it)) {
                let declaration = match self.entities.get(symbol) {
                    Some(stub) if self.part.stubs.contains(symbol) => {
                        Some(stub.declaration().ok_or(Unproven::Unreadable)?.into())
                    }
                    _ if self.part.hidden.contains(symbol) => {
                        return Err(Unproven::Hidden(symbol.to_owned()));
                    }
                    Some(entity) => {
                        own.push(entity);
                        None
                    }
                    None => self.entities.declared.get(symbol).map(|it| Cow::from(*it)),
                };
                if let Some(declaration) = declaration {
                    declared.entry(symbol).or_insert(declaration);
                }
            }
        }
        Ok(own)
    }

    /// Whether a symbol is that of something in the source, however it looks.
    fn is_written(&self, symbol: &str) -> bool {
        let symbol = symbol.strip_suffix(ADAPTER).unwrap_or(symbol);
        let mut own = self.part.members.iter().flat_map(|it| &it.1);
        self.part.stubs.contains(symbol) || own.any(|it| it == symbol)
    }

    fn renumbered(&self, symbol: &'a str, suffix: &str) -> Cow<'a, str> {
        let found = number(symbol, suffix).filter(|_| !self.is_written(symbol));
        match found.and_then(|(before, old, after)| Some((before, self.numbers.get(&old)?, after)))
        {
            Some((before, new, after)) => format!("{before}{new}{after}").into(),
            None => symbol.into(),
        }
    }

    /// With the numbers and the lines that it has in the module.
    fn in_whole(&self, text: &'a str, suffix: &str) -> Result<Cow<'a, str>, Unproven> {
        let mut changes = Vec::new();
        for (at, symbol) in named(text, b'@') {
            if symbol == ASSERT_FAILURE {
                changes.push(self.assert_line(text, at).ok_or(Unproven::Unreadable)?);
            } else if let Cow::Owned(new) = self.renumbered(symbol, suffix) {
                changes.push((at, symbol.len(), new));
            }
        }
        for (at, name) in named(text, b'%').take_while(|_| !self.numbers.is_empty()) {
            if let Some(old) = captures(name) {
                let new = self.numbers.get(&old).ok_or(Unproven::Unreadable)?;
                changes.push((at, name.len(), format!("{CAPTURES}{new}")));
            }
        }
        if changes.is_empty() {
            return Ok(text.into());
        }
        changes.sort_unstable();
        let (mut changed, mut copied) = (String::with_capacity(text.len()), 0);
        for (at, length, new) in changes {
            changed.extend([&text[copied..at], &new]);
            copied = at + length;
        }
        Ok((changed + &text[copied..]).into())
    }

    /// The second argument of the call at `at`: its place, its length, and what it should be.
    fn assert_line(&self, text: &str, at: usize) -> Option<(usize, usize, String)> {
        let call = text[at..].lines().next()?;
        let number = call.split_once(',')?.1.strip_prefix(" double ")?;
        let digits = number.split_once(".0,")?.0;
        let line = self.part.lines.in_whole(digits.parse().ok()?)?;
        Some((
            at + call.len() - number.len(),
            digits.len(),
            line.to_string(),
        ))
    }
}

/// A numbered symbol, around its number.
fn number<'a>(symbol: &'a str, suffix: &str) -> Option<(&'a str, u32, &'a str)> {
    NUMBERED.iter().find(|it| symbol.starts_with(*it))?;
    let stem = symbol.strip_suffix(ADAPTER).unwrap_or(symbol);
    let bare = stem
        .strip_suffix(suffix)
        .and_then(|it| it.strip_suffix("__"));
    let stem = bare.unwrap_or(stem);
    let start = stem.rfind('_')? + 1;
    let number = stem[start..].parse().ok()?;
    Some((&symbol[..start], number, &symbol[stem.len()..]))
}

fn captures(name: &str) -> Option<u32> {
    name.strip_prefix(CAPTURES)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A part whose one member calls a lambda and `other`, and stands at `line` of the module.
    fn part(index: u32, line: u32, [own, other]: [&str; 2], constant: &str) -> LoweredPart {
        let ir = format!(
            "source_filename = \"m\"\n%sfn_closure_env_0 = type {{ i{line} }}\ndeclare void @unused()\n\
             @.s = private constant {constant}\n\
             define void @{other}() {{\n  store i64 {STUB_MARK}\n}}\n\
             define void @{own}() {{\n  call void @{other}(ptr @sfn_lambda_0__m, ptr @.s)\n}}\n\
             define void @sfn_lambda_0__m(%sfn_closure_env_0* %e) {{\n\
             \x20 call void @{ASSERT_FAILURE}(i8* %a, double 3.0, double 5.0, i8* %b)\n}}\n"
        );
        LoweredPart {
            ir,
            members: vec![(Member::Definition(index), vec![own.to_owned()])],
            stubs: FxHashSet::from_iter([other.to_owned()]),
            hidden: FxHashSet::default(),
            lines: LineMap(vec![(2, line)]),
        }
    }

    #[test]
    fn lambdas_and_lines_take_their_numbers_in_the_module_and_stubs_go() {
        let parts = [part(1, 32, ["g", "h"], "1"), part(0, 8, ["f", "g"], "1")];
        let assert = |line| {
            format!("  call void @{ASSERT_FAILURE}(i8* %a, double {line}.0, double 5.0, i8* %b)")
        };
        let expected = format!(
            "source_filename = \"m\"\n%sfn_closure_env_0 = type {{ i8 }}\n%sfn_closure_env_1 = type {{ i32 }}\n\
             declare void @h()\n\
             define void @f() {{\n  call void @g(ptr @sfn_lambda_0__m, ptr @.s)\n}}\n\
             define void @sfn_lambda_0__m(%sfn_closure_env_0* %e) {{\n{}\n}}\n\
             @.s = private constant 1\n\
             define void @g() {{\n  call void @h(ptr @sfn_lambda_1__m, ptr @.s)\n}}\n\
             define void @sfn_lambda_1__m(%sfn_closure_env_1* %e) {{\n{}\n}}\n",
            assert(9),
            assert(33)
        );
        assert_eq!(merge(&parts, "m").unwrap(), expected);
    }

    #[test]
    fn what_cannot_be_proven_is_refused() {
        let refusal = |change: fn(&mut LoweredPart)| {
            let mut parts = [part(0, 8, ["f", "g"], "1"), part(1, 8, ["g", "f"], "1")];
            change(&mut parts[0]);
            merge(&parts, "m").unwrap_err()
        };
        let conflict = refusal(|it| *it = part(0, 8, ["f", "g"], "2"));
        assert_eq!(conflict, Unproven::Conflict(".s".into()));
        assert_eq!(refusal(|it| it.stubs.clear()), Unproven::Hidden("g".into()));
        assert_eq!(
            refusal(|it| _ = it.hidden.insert(".s".into())),
            Unproven::Hidden(".s".into())
        );
        assert_eq!(
            refusal(|it| it.members[0].1.push("x".into())),
            Unproven::Missing("x".into())
        );
        assert_eq!(
            refusal(|it| it.ir += "attributes #0 = {}\n"),
            Unproven::Unreadable
        );
        assert_eq!(
            refusal(|it| it.ir = it.ir.replace("3.0", "%line")),
            Unproven::Unreadable
        );
    }
}
