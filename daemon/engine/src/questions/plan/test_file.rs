//! The tests that a file declares.

use sfnd_protocol::{TestCase, TestFile};
use sfnd_resolve::Node;
use sfnd_syntax::ast::{ExprKind, Item, ItemKind};
use sfnd_syntax::{Arena, LineIndex};

use crate::view::View;

/// `None` if it cannot be read. Syntax errors are the compiler's to report.
pub fn read(view: &View, node: &Node) -> Option<TestFile> {
    node.source.as_ref().ok()?;
    let (arena, text) = (Arena::new(), view.text(&node.path)?);
    let lines = LineIndex::new(&text);
    let mut file = TestFile::default();
    for item in sfnd_syntax::parse(&arena, &text).module.items {
        match item.kind {
            ItemKind::Function(function) if function.name.name == "main" => file.has_main = true,
            ItemKind::Test(test) if test.hook.is_none() => file.cases.push(TestCase {
                name: test.name.name.to_owned(),
                line: lines.position(test.name.span.start).0,
                effects: (test.effects.names.iter().map(|it| it.name.to_owned())).collect(),
                tags: tags(item),
            }),
            _ => {}
        }
    }
    Some(file)
}

fn tags(item: &Item) -> Vec<String> {
    let decorators = item.decorators.iter().filter(|it| it.name.name == "tag");
    let arguments = decorators.flat_map(|decorator| decorator.arguments);
    let tags = arguments.filter_map(|argument| match argument.value.kind {
        ExprKind::String { text, .. } | ExprKind::Name(text) => Some(text.to_owned()),
        _ => None,
    });
    tags.collect()
}
