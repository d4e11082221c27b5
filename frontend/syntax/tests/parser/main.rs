//! The parser through its public interface.

mod limits;
mod nodes;
mod outlines;
mod recovery;
mod robustness;
mod trees;

use sfnd_syntax::{Arena, ErrorKind, SyntaxTree, parse};

/// A source that uses every form of the language.
const TOUR: &str = include_str!("tour.sfn");

fn errors(text: &str) -> Vec<ErrorKind> {
    parse(&Arena::new(), text)
        .errors
        .iter()
        .map(|it| it.kind)
        .collect()
}

/// Every tree that a test looks at is checked to be lossless.
fn with_tree<T>(text: &str, read: impl FnOnce(&SyntaxTree<'_>) -> T) -> T {
    let arena = Arena::new();
    let tree = SyntaxTree::new(text, &parse(&arena, text));
    tree.validate()
        .unwrap_or_else(|violation| panic!("{violation}:\n{text}"));
    read(&tree)
}
