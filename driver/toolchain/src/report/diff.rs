//! How two strings differ, where that is not plain from seeing them.

use std::time::Duration;

use similar::TextDiff;

use super::values::{cut, escape};

/// Bytes of the longest string that needs no help.
const SHORT: usize = 32;
/// Bytes around the first difference.
const BEFORE: usize = 24;
const AFTER: usize = 40;
const MOST_LINES: usize = 24;
/// In characters.
const LONGEST_LINE: usize = 120;
const PATIENCE: Duration = Duration::from_millis(500);

pub fn describe(labels: [&str; 2], sides: [&[u8]; 2]) -> Vec<String> {
    let [left, right] = sides;
    let has_lines = sides.iter().all(|it| it.contains(&b'\n'));
    if left == right || (!has_lines && sides.iter().all(|it| it.len() <= SHORT)) {
        return Vec::new();
    }
    let same = left.iter().zip(right).take_while(|it| it.0 == it.1).count();
    let column = same - memchr::memrchr(b'\n', &left[..same]).map_or(0, |it| it + 1);
    let legend = format!("- {}, + {}", cut(labels[0], 40), cut(labels[1], 40));
    match has_lines && column < LONGEST_LINE - AFTER {
        true => [
            vec![format!("they differ in these lines ({legend}):")],
            by_line(sides),
        ]
        .concat(),
        false => [
            vec![format!("they differ from byte {same} on ({legend}):")],
            around(sides, same),
        ]
        .concat(),
    }
}

fn by_line(sides: [&[u8]; 2]) -> Vec<String> {
    let [left, right] = sides.map(|it| Vec::from_iter(it.split(|it| *it == b'\n')));
    let diff = TextDiff::configure().timeout(PATIENCE).clone();
    let [left, right] =
        [left, right].map(|it| Vec::from_iter(it.iter().map(|it| escape(it, "\\"))));
    let [left, right] = [&left, &right].map(|it| Vec::from_iter(it.iter().map(String::as_str)));
    let diff = diff.diff_slices(&left, &right);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(2) {
        lines.extend(
            group
                .first()
                .map(|it| format!("  @ line {}", it.old_range().start + 1)),
        );
        for change in group.iter().flat_map(|it| diff.iter_changes(it)) {
            let line = cut(change.value(), LONGEST_LINE);
            // A space at the end cannot be seen.
            let end = if line.ends_with(' ') { "⏎" } else { "" };
            lines.push(
                format!("  {} {line}{end}", change.tag())
                    .trim_end()
                    .to_owned(),
            );
        }
    }
    if lines.len() > MOST_LINES {
        let rest = lines.drain(MOST_LINES - 1..).count();
        lines.push(format!("  … and {rest} more lines"));
    }
    lines
}

fn around(sides: [&[u8]; 2], same: usize) -> Vec<String> {
    // The start of the character that holds a byte.
    let floor = |bytes: &[u8], at: usize| {
        let is_inner = |at: &usize| bytes.get(*at).is_some_and(|it| it & 0xc0 == 0x80);
        (at.saturating_sub(3)..=at)
            .rev()
            .find(|it| !is_inner(it))
            .unwrap_or(at)
    };
    let (start, middle) = (
        floor(sides[0], same.saturating_sub(BEFORE)),
        floor(sides[0], same),
    );
    let opening = if start > 0 { "…" } else { "\"" };
    let shared = format!("{opening}{}", escape(&sides[0][start..middle], "\"\\"));
    let line = |sign, side: &[u8]| {
        let end = floor(side, side.len().min(middle + AFTER));
        let closing = if end < side.len() { "…" } else { "\"" };
        format!(
            "  {sign} {shared}{}{closing}",
            escape(&side[middle..end], "\"\\")
        )
    };
    let caret = format!("    {}^", " ".repeat(shared.chars().count()));
    vec![line('-', sides[0]), line('+', sides[1]), caret]
}

#[cfg(test)]
mod tests {
    fn diff(left: &str, right: &str) -> String {
        super::describe(["a", "b"], [left.as_bytes(), right.as_bytes()]).join("\n")
    }

    #[test]
    fn a_long_line_is_shown_where_it_differs() {
        assert_eq!(diff("abc", "abd"), "");
        let [start, end] = ["é", "z"].map(|it| it.repeat(500));
        let shown = diff(&format!("{start}à{end}"), &format!("{start}á"));
        let (shared, caret) = ("é".repeat(12), " ".repeat(13));
        let expected = format!(
            "they differ from byte 1001 on (- a, + b):\n  - …{shared}à{}…\n  + …{shared}á\"\n    {caret}^",
            &end[..38]
        );
        assert_eq!(shown, expected);
    }

    #[test]
    fn lines_are_compared_and_counted() {
        let shown = diff("1\n2\n3\n4\n5\n", "1\n2\n3\n4 \n5\r\n");
        let expected = "they differ in these lines (- a, + b):\n  @ line 2\n    2\n    3\n  - 4\n  - 5\n  + 4 ⏎\n  + 5\\r\n";
        assert_eq!(shown, expected);
        let shown = diff(&"a\n".repeat(500), &"b\n".repeat(500));
        assert!(
            shown.lines().count() == 25 && shown.ends_with("more lines"),
            "{shown}"
        );
    }
}
