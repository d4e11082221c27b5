//! Whether one declaration reads files or starts processes, and which names and paths it mentions.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::ast::{Expr, ExprKind, Flaw, PatternKind};
use sfnd_syntax::{Arena, Name, Node, SyntaxTree, parse};

/// Parts of the names of the C library's and the runtime's functions, whose bodies we do not see.
const FILE_WORDS: [&str; 10] = [
    "open", "file", "dir", "stat", "access", "exists", "readlink", "realpath", "glob", "fs_",
];
const PROCESS_WORDS: [&str; 6] = ["system", "popen", "exec", "spawn", "fork", "process"];
/// How the members of `process` that start one begin.
const STARTERS: [&str; 3] = ["run", "spawn", "exec"];

/// What a declaration does itself, without what it calls.
#[derive(Debug, Default)]
pub struct Access {
    pub reads_files: bool,
    pub starts_processes: bool,
    /// Its strings and those of their words that may be paths.
    pub quoted: Vec<Name>,
    /// The other words of its strings. Only a shell would take one for a path.
    pub prose: Vec<Name>,
}

#[derive(Default)]
pub(crate) struct Mentions {
    pub access: Access,
    /// With whether it is called there.
    pub names: FxHashSet<(Name, bool)>,
}

impl Access {
    pub(crate) fn unknown() -> Self {
        Self {
            reads_files: true,
            starts_processes: true,
            ..Self::default()
        }
    }

    pub(crate) fn add_foreign_call(&mut self, name: &str) {
        let name = name.to_ascii_lowercase();
        self.reads_files |= FILE_WORDS.iter().any(|it| name.contains(it));
        self.starts_processes |= PROCESS_WORDS.iter().any(|it| name.contains(it));
    }
}

/// By the name of each declaration. One that does not parse may do anything.
pub(crate) fn scan(text: &str) -> FxHashMap<Name, Mentions> {
    let arena = Arena::new();
    let parsed = parse(&arena, text);
    let tree = SyntaxTree::new(text, &parsed);
    let mut all = FxHashMap::<Name, Mentions>::default();
    for item in parsed.module.items {
        let Some(name) = item.name() else {
            continue;
        };
        let mentions = all.entry(name.into()).or_default();
        (tree.descendants(Node::Item(item))).for_each(|it| mentions.add(it));
        if item.flaw != Flaw::None {
            (
                mentions.access.reads_files,
                mentions.access.starts_processes,
            ) = (true, true);
        }
    }
    all
}

impl Mentions {
    fn add(&mut self, node: Node<'_>) {
        match node {
            Node::Expr(it) => self.add_expression(it),
            Node::Decorator(it) => self.add_name(it.name.name, true),
            Node::Annotation(it) => it.names.iter().for_each(|it| self.add_name(it.name, false)),
            Node::Pattern(it) => match it.kind {
                PatternKind::Binding(name)
                | PatternKind::Destructure {
                    path: &[name, ..], ..
                } => self.add_name(name.name, false),
                _ => {}
            },
            _ => {}
        }
    }

    fn add_expression(&mut self, expression: &Expr<'_>) {
        match expression.kind {
            ExprKind::Name(name) => self.add_name(name, false),
            ExprKind::Call { callee, .. } => callee
                .as_name()
                .into_iter()
                .for_each(|it| self.add_name(it.name, true)),
            ExprKind::Serve(_) => self.add_name("serve", true),
            ExprKind::Struct(it) => {
                (it.path.iter().take(1)).for_each(|it| self.add_name(it.name, false))
            }
            ExprKind::Member { object, member } => match object.kind {
                ExprKind::Name("fs") => self.access.reads_files = true,
                ExprKind::Name("process") => {
                    self.access.starts_processes |=
                        STARTERS.iter().any(|it| member.name.starts_with(it))
                }
                _ => {}
            },
            ExprKind::String { text, .. } => self.add_string(text),
            _ => {}
        }
    }

    /// `Shape.Circle` mentions `Shape`.
    fn add_name(&mut self, name: &str, is_called: bool) {
        let head = name.split('.').next().unwrap_or(name);
        self.names.insert((head.into(), is_called));
    }

    fn add_string(&mut self, string: &str) {
        let words = string.split(|it: char| it.is_whitespace() || "\"'\\${}=;".contains(it));
        let is_phrase = string.contains(' ');
        for word in words.filter(|it| !it.is_empty()) {
            match is_phrase && !word.contains(['/', '.']) {
                true => self.access.prose.push(word.into()),
                false => self.access.quoted.push(word.into()),
            }
        }
        self.access.quoted.push(string.into());
    }
}
