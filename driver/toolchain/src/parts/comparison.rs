//! Whether a module has the same IR in parts as it has whole.

use std::collections::{BTreeMap, BTreeSet};

use super::merge::{CAPTURES, NUMBERED};

/// The number of functions, or a name on which the two differ. Parts leave out what nothing names,
/// and the functions by which `sfn` passes an import on.
pub fn difference(whole: &str, parts: &str) -> Result<usize, String> {
    let (whole, parts) = (entities(whole), entities(parts));
    for (name, text) in &parts {
        let is_same = match whole.get(name) {
            Some(in_whole) => in_whole == text,
            // `sfn` declares a type for whatever follows a `%` in a declaration.
            None => text.ends_with("= type opaque"),
        };
        if !is_same {
            return Err(name.clone());
        }
    }
    let named = BTreeSet::from_iter(parts.values().flat_map(|it| words(it)));
    for (name, text) in whole.iter().filter(|it| !parts.contains_key(it.0)) {
        let is_public = (text.starts_with("define ") || text.starts_with('@'))
            && !["internal ", "private ", "external "]
                .iter()
                .any(|it| text.lines().take(1).any(|line| line.contains(it)));
        let is_relay = text.starts_with("define ")
            && text.lines().count() <= 5
            && !text.contains("block.entry");
        let is_named = named.contains(name.as_str());
        if (is_public && !is_relay) || (is_named && !text.ends_with("= type opaque")) {
            return Err(name.clone());
        }
    }
    Ok(parts
        .values()
        .filter(|it| it.starts_with("define "))
        .count())
}

/// By name, with what is numbered renamed in the order in which other functions come to it.
fn entities(ir: &str) -> BTreeMap<String, String> {
    let (mut found, mut lines) = (BTreeMap::new(), ir.lines());
    while let Some(line) = lines.next() {
        let mut text = line.to_owned();
        if line.starts_with("define ") {
            text.extend(
                lines
                    .by_ref()
                    .take_while(|it| *it != "}")
                    .flat_map(|it| ["\n", it]),
            );
        }
        let is_function = line.starts_with("define ") || line.starts_with("declare ");
        let name = words(line).find(|it| !is_function || it.starts_with('@'));
        if let Some(name) = name.filter(|_| !line.starts_with(';')) {
            found.entry(name.to_owned()).or_insert(text);
        }
    }
    let is_numbered = |name: &str| {
        NUMBERED
            .iter()
            .chain([&CAPTURES])
            .any(|it| name[1..].starts_with(it))
    };
    let mut order = Vec::from_iter(
        found
            .keys()
            .map(String::as_str)
            .filter(|it| !is_numbered(it)),
    );
    let (mut seen, mut followed, first) = (BTreeSet::new(), 0, order.len());
    while let Some(name) = order.get(followed) {
        let named = found.get(*name).into_iter().flat_map(|it| words(it));
        order.extend(named.filter(|it| is_numbered(it) && seen.insert(*it)));
        followed += 1;
    }
    let new = BTreeMap::from_iter(
        order[first..]
            .iter()
            .zip(0..)
            .map(|(it, place)| (*it, format!("{}numbered{place}", &it[..1]))),
    );
    let rename = |text: &str| {
        let (mut renamed, mut rest) = (String::new(), text);
        for (old, new) in words(text).filter_map(|it| new.get_key_value(it)) {
            let (before, after) = rest.split_once(old).unwrap_or((rest, ""));
            renamed.extend([before, new]);
            rest = after;
        }
        renamed + rest
    };
    found
        .iter()
        .map(|(name, text)| (rename(name), rename(text)))
        .collect()
}

/// Each name with its sigil, outside strings.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |it: char| it.is_ascii_alphanumeric() || "@%!_$.-".contains(it);
    let code = text.lines().flat_map(|line| line.split('"').step_by(2));
    let words = code.flat_map(move |it| it.split(move |it| !is_part(it)));
    words.filter(|it| it.starts_with(['@', '%', '!']))
}

#[test]
fn only_numbering_and_what_nothing_names_may_differ() {
    let module = |number: u32, value: u32| {
        format!(
            "define void @f() {{\nblock.entry:\n  call void @sfn_lambda_{number}(ptr @s)\n}}\n\
             define void @sfn_lambda_{number}() {{\nblock.entry:\n  ret i64 {value}\n}}\n"
        )
    };
    let constant = "@s = private constant i8 0\n";
    let (whole, parts) = (
        module(4, 1) + constant + "@unused = private constant i8 0\n",
        module(0, 1),
    );
    assert_eq!(difference(&whole, &(parts.clone() + constant)), Ok(2));
    assert_eq!(difference(&whole, &parts), Err("@s".to_owned()));
    assert!(difference(&whole, &(module(0, 2) + constant)).is_err());
    assert!(difference(&whole, "").is_err());
}
