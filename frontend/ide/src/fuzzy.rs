//! How well a name matches what was typed.

/// Best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    Exact,
    Prefix,
    PrefixIgnoringCase,
    /// The letters are there in order, and the first begins a part of the name.
    Scattered,
    /// The letters are there in order.
    Loose,
}

pub(crate) fn matches(pattern: &str, name: &str) -> Option<Match> {
    let (pattern, name) = (pattern.as_bytes(), name.as_bytes());
    let Some(first) = pattern.first() else {
        return Some(Match::Prefix);
    };
    let holds_from = |start: usize| {
        let mut rest = name[start..].iter();
        (pattern.iter()).all(|wanted| rest.any(|it| it.eq_ignore_ascii_case(wanted)))
    };
    if !holds_from(0) {
        return None;
    }
    let begins_part = |at: usize| {
        at == 0
            || !name[at - 1].is_ascii_alphanumeric()
            || (name[at].is_ascii_uppercase() && !name[at - 1].is_ascii_uppercase())
    };
    let start = (0..name.len()).find(|&at| name[at].eq_ignore_ascii_case(first) && begins_part(at));
    Some(match &name[..pattern.len()] {
        _ if name == pattern => Match::Exact,
        head if head == pattern => Match::Prefix,
        head if head.eq_ignore_ascii_case(pattern) => Match::PrefixIgnoringCase,
        _ if start.is_some_and(holds_from) => Match::Scattered,
        _ => Match::Loose,
    })
}
