//! The little that a build reads and changes in the LLVM IR that `sfn` writes.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytes;

/// From a symbol that is called to the one that is meant.
pub type Corrections = BTreeMap<String, String>;

pub struct Function<'a> {
    pub symbol: &'a str,
    /// Other objects can call it.
    pub is_public: bool,
    /// From its header up to the next function's.
    text: &'a str,
}

pub fn functions(ir: &str) -> impl Iterator<Item = Function<'_>> {
    let first = ir.strip_prefix("define ");
    let texts = first.unwrap_or(ir).split("\ndefine ");
    texts.skip(usize::from(first.is_none())).filter_map(|text| {
        Some(Function {
            symbol: symbol_at(text.split_once('@')?.1),
            is_public: !text.starts_with("internal ") && !text.starts_with("private "),
            text,
        })
    })
}

impl<'a> Function<'a> {
    pub fn mentions(&self, symbol: &str) -> bool {
        self.text.contains(symbol)
    }

    /// Those that some path from its entry leads to. `sfn` leaves others behind when it cannot
    /// lower a pattern or a jump.
    pub fn live_instructions(&self) -> Vec<&'a str> {
        let mut blocks = FxHashMap::<&str, Vec<&str>>::default();
        let (mut entry, mut open) = (None, Some(""));
        let lines = self.text.lines().skip(1).map(str::trim);
        for line in lines.take_while(|it| *it != "}") {
            let first = line.split(' ').next().unwrap_or_default();
            match (first.strip_suffix(':'), open) {
                _ if line.is_empty() || line.starts_with(';') => {}
                (Some(label), _) => open = Some(label),
                (None, Some(label)) => {
                    entry = entry.or(open);
                    blocks.entry(label).or_default().push(line);
                    open = open.filter(|_| !matches!(first, "ret" | "br" | "unreachable"));
                }
                (None, None) => {}
            }
        }
        let (mut live, mut pending) = (Vec::new(), Vec::from_iter(entry));
        while let Some(label) = pending.pop() {
            for line in blocks.remove(label).unwrap_or_default() {
                pending.extend(targets(line));
                live.push(line);
            }
        }
        live
    }
}

/// The labels to which an instruction may jump.
pub fn targets(instruction: &str) -> impl Iterator<Item = &str> {
    let code = if holds_text(instruction) {
        ""
    } else {
        instruction
    };
    code.split("label %").skip(1).map(symbol_at)
}

/// The symbol that an instruction calls.
pub fn callee(instruction: &str) -> Option<&str> {
    let (before, target) = instruction.split_once('@')?;
    let symbol = symbol_at(target);
    (before.contains("call ") && target[symbol.len()..].starts_with('(')).then_some(symbol)
}

/// The arguments of an instruction that calls a function, each with its type.
pub fn arguments<'a>(instruction: &'a str, callee: &str) -> Option<impl Iterator<Item = &'a str>> {
    let (_, target) = instruction
        .split_once('@')
        .filter(|_| !holds_text(instruction))?;
    let list = target.strip_prefix(callee)?.strip_prefix('(')?;
    Some(list.split([',', ')']).map(str::trim))
}

/// Makes the IR call other symbols. What it defines keeps its name.
pub fn redirected(ir: Vec<u8>, corrections: &Corrections) -> Vec<u8> {
    match corrections.is_empty() {
        true => ir,
        false => bytes::from_text(&redirect(&bytes::to_text(&ir), corrections)).into_owned(),
    }
}

fn redirect(ir: &str, corrections: &Corrections) -> String {
    let corrections = FxHashMap::from_iter(corrections.iter().map(|it| (&**it.0, &**it.1)));
    let defined = FxHashSet::from_iter(functions(ir).map(|it| it.symbol));
    let correct = |symbol| match corrections.get(symbol) {
        Some(meant) if !defined.contains(symbol) => *meant,
        _ => symbol,
    };
    let mut known = defined.clone();
    let mut redirected = String::with_capacity(ir.len());
    for line in ir.split_inclusive('\n') {
        let mut parts = line.split('@');
        let first = parts.next().unwrap_or_default();
        let declared = parts
            .clone()
            .next()
            .filter(|_| line.starts_with("declare "));
        if declared.is_some_and(|it| !known.insert(correct(symbol_at(it)))) {
            continue;
        }
        redirected.push_str(first);
        // A string holds no quote of its own, so a count of them tells text from code.
        let mut quotes = first.matches('"').count();
        for part in parts {
            let symbol = if quotes % 2 == 0 { symbol_at(part) } else { "" };
            redirected.extend(["@", correct(symbol), &part[symbol.len()..]]);
            quotes += part.matches('"').count();
        }
    }
    redirected
}

fn holds_text(instruction: &str) -> bool {
    instruction.contains('"')
}

/// The symbol or label that `text` starts with.
pub fn symbol_at(text: &str) -> &str {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.-".contains(byte);
    &text[..text.bytes().take_while(is_part).count()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_that_nothing_leads_to_is_not_live() {
        let ir = "define internal void @f() {\nentry:\n  br i1 %c, label %a, label %b\n\
                  a:\n  store [9 x i8] c\"label %c\\00\", ptr %p\n  ret void\n  call void @late()\n\
                  c:\n  call void @lost()\n  br label %b\nb: ; preds\n  call void @kept(i64 1, i64 2)\n}\n";
        let function = functions(ir).next().unwrap();
        assert_eq!((function.symbol, function.is_public), ("f", false));
        let live = function.live_instructions();
        let calls = |callee| {
            live.iter()
                .find_map(|it| arguments(it, callee))
                .map(Vec::from_iter)
        };
        assert_eq!(calls("kept"), Some(vec!["i64 1", "i64 2", ""]));
        assert_eq!(
            (calls("late"), calls("lost"), calls("kep")),
            (None, None, None)
        );
    }

    #[test]
    fn calls_are_redirected_at_once_and_strings_stay() {
        let ir = "declare void @a()\ndeclare void @b()\ndeclare void @c()\ndeclare void @d()\n\
                  define void @own() {\n  call void @a(ptr @b, ptr @ab, ptr @d)\n  store c\"@a\", ptr @c\n}\n";
        let corrections = [
            ("a", "b"),
            ("b", "a"),
            ("c", "b"),
            ("d", "own"),
            ("own", "a"),
        ];
        assert_eq!(
            redirect(ir, &corrections.map(|it| (it.0.into(), it.1.into())).into()),
            "declare void @b()\ndeclare void @a()\n\
             define void @own() {\n  call void @b(ptr @a, ptr @ab, ptr @own)\n  store c\"@a\", ptr @b\n}\n"
        );
    }
}
