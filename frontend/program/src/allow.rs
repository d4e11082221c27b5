//! Findings that the user has allowed: in a manifest, or by `// sfnd: allow D0306` on a line or above it.

use rustc_hash::FxHashSet;
use sfnd_profile::Settings;
use sfnd_syntax::{LineIndex, Parsed, SyntaxTree};

use crate::Finding;

pub(crate) const MARK: &str = "sfnd: allow";

pub(crate) fn drop_allowed(
    found: &mut Vec<Finding>,
    text: &str,
    parsed: &Parsed<'_>,
    settings: &Settings,
) {
    // What `sfn check` rejects stops every build, so it cannot be allowed.
    let is_binding = |it: &Finding| it.consequence == sfnd_profile::Consequence::Rejected;
    found.retain(|it| {
        is_binding(it)
            || !settings
                .allowed
                .iter()
                .any(|code| it.diagnostic.code == code.as_str())
    });
    if found.is_empty() || !text.contains(MARK) {
        return;
    }
    let (lines, allowed) = (LineIndex::new(text), allowed_lines(text, parsed));
    found.retain(|it| {
        let line = it.diagnostic.span.map(|it| lines.position(it.start).0);
        is_binding(it)
            || !line.is_some_and(|line| allowed.contains(&(line, it.diagnostic.code.as_str())))
    });
}

/// Each line and code that a comment allows. A comment that stands alone speaks of the next line.
pub fn allowed_lines<'t>(text: &'t str, parsed: &Parsed<'t>) -> FxHashSet<(u32, &'t str)> {
    let (tree, lines) = (SyntaxTree::new(text, parsed), LineIndex::new(text));
    let mut allowed = FxHashSet::default();
    for token in tree.tokens().iter().filter(|it| it.kind.is_trivia()) {
        let comment = token
            .span
            .text(text)
            .strip_prefix("//")
            .map(str::trim_start);
        let Some(codes) = comment.and_then(|it| it.strip_prefix(MARK)) else {
            continue;
        };
        let (line, column) = lines.position(token.span.start);
        let before = &lines.line(line).text(text)[..column as usize - 1];
        let line = line + u32::from(before.trim().is_empty());
        // A reason may follow the codes.
        let words = codes
            .split([' ', '\t', '\r', ',', ':'])
            .filter(|it| !it.is_empty());
        let codes = words.take_while(|it| it.ends_with(|last: char| last.is_ascii_digit()));
        allowed.extend(codes.map(|code| (line, code)));
    }
    allowed
}
