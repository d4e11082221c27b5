//! Shortens a backtrace, so that a recursion takes a few lines however deep it went.

/// The most functions in a round of recursion that is folded.
const LONGEST_ROUND: usize = 12;

#[derive(Debug, PartialEq)]
pub enum Entry<'a, T> {
    Frame(&'a T),
    /// So many more calls of the functions just before.
    Recursion(usize),
    /// So many calls of which nothing is known.
    Omitted(usize),
}

/// `omitted` frames lie between the `inner` and the `outer` ones.
pub fn fold<'a, T, F: PartialEq>(
    inner: &'a [T],
    mut omitted: usize,
    outer: &'a [T],
    function: impl Fn(&T) -> &F,
) -> Vec<Entry<'a, T>> {
    let frames = Vec::from_iter(inner.iter().chain(outer));
    let functions = Vec::from_iter(frames.iter().map(|it| function(it)));
    let (mut entries, mut next) = (Vec::new(), 0);
    while next < frames.len() {
        if next >= inner.len() && omitted > 0 {
            entries.push(Entry::Omitted(std::mem::take(&mut omitted)));
        }
        let rest = &functions[next..];
        let repeats = |round: &usize| {
            let rounds = rest.chunks_exact(*round).take(3);
            rounds.filter(|it| **it == rest[..*round]).count() == 3
        };
        let Some(round) = (1..=LONGEST_ROUND).find(repeats) else {
            entries.push(Entry::Frame(frames[next]));
            next += 1;
            continue;
        };
        // One more than a round shows each call that closes the circle.
        let (shown, length) = (
            round + 1,
            rest.iter()
                .take_while(|it| rest[..round].contains(it))
                .count(),
        );
        entries.extend(
            frames[next..next + shown]
                .iter()
                .map(|it| Entry::Frame(*it)),
        );
        next += length;
        let unseen = if next >= inner.len() {
            std::mem::take(&mut omitted)
        } else {
            0
        };
        entries.push(Entry::Recursion(length - shown + unseen));
    }
    entries
}

#[test]
fn a_recursion_is_shown_once_and_counted() {
    let folded = |inner: &str, omitted, outer: &str| {
        let entries = fold(inner.as_bytes(), omitted, outer.as_bytes(), |it| it).into_iter();
        String::from_iter(entries.map(|entry| match entry {
            Entry::Frame(it) => char::from(*it).to_string(),
            Entry::Recursion(calls) => format!("*{calls} "),
            Entry::Omitted(calls) => format!("?{calls} "),
        }))
    };
    assert_eq!(folded("aabt", 0, ""), "aabt");
    assert_eq!(folded("xaaaaabt", 0, ""), "xaa*3 bt");
    assert_eq!(folded("xabababa", 100, "abt"), "xaba*106 t");
    assert_eq!(folded("abc", 100, "dt"), "abc?100 dt");
}
