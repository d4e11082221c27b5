//! The functions of a module that a test could run.

use sfnd_syntax::ast::{self, ItemKind};
use sfnd_syntax::{Arena, LineIndex};

#[derive(Debug, PartialEq, Eq)]
pub struct Function {
    /// As `Struct.method` for a method.
    pub name: String,
    /// Of its name.
    pub line: u32,
}

/// In source order. Lambdas and inner functions are part of the function around them.
pub fn functions(text: &str) -> Vec<Function> {
    let (arena, lines) = (Arena::new(), LineIndex::new(text));
    let mut functions = Vec::new();
    let mut add = |owner: &str, function: &ast::Function| {
        functions.extend((!function.name.is_missing()).then(|| Function {
            name: format!("{owner}{}", function.name.name),
            line: lines.position(function.name.span.start).0,
        }));
    };
    for item in sfnd_syntax::parse(&arena, text).module.items {
        match item.kind {
            ItemKind::Function(it) => add("", it),
            ItemKind::Struct(it) => {
                let owner = format!("{}.", it.name.name);
                it.methods.iter().for_each(|it| add(&owner, it));
            }
            _ => {}
        }
    }
    functions
}
