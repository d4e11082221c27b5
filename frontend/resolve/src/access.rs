//! Which tests may read files or start processes, and so depend on more than their sources.
//!
//! It follows the names that each declaration mentions, so importing one helper from a module does
//! not make a test do all that the module can. It errs towards yes: a mention counts as a call, a
//! type brings all its methods, and an import that leads nowhere may do anything.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::{DeclarationKind, Name, Token, TokenKind, tokenize};

use crate::{Edge, Graph, Meaning, NodeId, Source};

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

/// The declarations that some tests may run.
pub struct AccessGraph {
    accesses: Vec<Access>,
    users: Vec<Vec<usize>>,
    used: Vec<Vec<usize>>,
    tests: Vec<(NodeId, usize)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Part {
    /// Every declaration of a test file.
    Whole(NodeId),
    /// What runs because the module is linked: its variables' initialisers, and its imports'.
    Start(NodeId),
    Declaration(NodeId, Name),
}

#[derive(Default)]
struct Mentions {
    access: Access,
    /// With whether it is called there.
    names: FxHashSet<(Name, bool)>,
}

impl AccessGraph {
    pub fn new(
        graph: &Graph,
        tests: impl IntoIterator<Item = NodeId>,
        text_of: impl Fn(&str) -> Option<Arc<String>>,
    ) -> Self {
        let tests = Vec::from_iter(FxHashSet::from_iter(tests).into_iter().zip(0..));
        let mut parts = Vec::from_iter(tests.iter().map(|(test, _)| Part::Whole(*test)));
        let mut places = FxHashMap::from_iter(parts.iter().cloned().zip(0..));
        let (mut accesses, mut users) = (Vec::new(), vec![Vec::new(); parts.len()]);
        let mut scanned = FxHashMap::default();
        while let Some(part) = parts.get(accesses.len()) {
            let (access, used) = match part {
                Part::Whole(module) => (Access::default(), whole(graph, *module)),
                Part::Start(module) => (Access::default(), start(graph, *module)),
                Part::Declaration(module, name) => {
                    let node = &graph[*module];
                    let scan = || Some(scan(node.source.as_ref().ok()?, &text_of(&node.path)?));
                    let all = scanned.entry(*module).or_insert_with(scan).as_mut();
                    match all.and_then(|it| it.remove(name)) {
                        Some(mentions) => follow(graph, *module, mentions),
                        None => (Access::unknown(), Vec::new()),
                    }
                }
            };
            for part in used {
                let place = *places.entry(part.clone()).or_insert_with(|| {
                    parts.push(part);
                    users.push(Vec::new());
                    users.len() - 1
                });
                users[place].push(accesses.len());
            }
            accesses.push(access);
        }
        let mut used = vec![Vec::new(); users.len()];
        for (part, users) in users.iter().enumerate() {
            users.iter().for_each(|it| used[*it].push(part));
        }
        Self {
            accesses,
            users,
            used,
            tests,
        }
    }

    /// Those of all that one of the tests may run.
    pub fn accesses_of(&self, test: NodeId) -> impl Iterator<Item = &Access> {
        let start = self.tests.iter().filter(|it| it.0 == test);
        let mut pending = Vec::from_iter(start.map(|it| it.1));
        let mut reached = FxHashSet::from_iter(pending.iter().copied());
        while let Some(part) = pending.pop() {
            pending.extend(self.used[part].iter().filter(|it| reached.insert(**it)));
        }
        reached.into_iter().map(|it| &self.accesses[it])
    }

    /// The tests that may run a declaration in which `find` finds something, with one such find.
    pub fn tests_reaching<T: Copy>(
        &self,
        find: impl Fn(&Access) -> Option<T>,
    ) -> FxHashMap<NodeId, T> {
        let mut found = Vec::from_iter(self.accesses.iter().map(find));
        let mut pending = Vec::from_iter((0..found.len()).filter(|it| found[*it].is_some()));
        while let Some(part) = pending.pop() {
            for &user in &self.users[part] {
                if found[user].is_none() {
                    found[user] = found[part];
                    pending.push(user);
                }
            }
        }
        let tests = self.tests.iter();
        (tests.filter_map(|&(test, part)| Some((test, found[part]?)))).collect()
    }
}

impl Access {
    fn unknown() -> Self {
        Self {
            reads_files: true,
            starts_processes: true,
            ..Self::default()
        }
    }

    fn add_foreign_call(&mut self, name: &str) {
        let name = name.to_ascii_lowercase();
        self.reads_files |= FILE_WORDS.iter().any(|it| name.contains(it));
        self.starts_processes |= PROCESS_WORDS.iter().any(|it| name.contains(it));
    }
}

fn declarations(graph: &Graph, module: NodeId, keep: fn(&DeclarationKind) -> bool) -> Vec<Part> {
    let all = graph[module].source.iter();
    let kept = (all.flat_map(|it| &it.interface().declarations)).filter(|it| keep(&it.kind));
    (kept.map(|it| Part::Declaration(module, it.name.clone()))).collect()
}

fn whole(graph: &Graph, test: NodeId) -> Vec<Part> {
    let mut parts = declarations(graph, test, |_| true);
    let providers = graph.scope(test).providers.iter().copied();
    parts.extend(providers.chain([test]).map(Part::Start));
    parts
}

fn start(graph: &Graph, module: NodeId) -> Vec<Part> {
    let mut parts = declarations(graph, module, |it| matches!(it, DeclarationKind::Global(_)));
    parts.extend(graph[module].targets().map(Part::Start));
    parts
}

fn follow(graph: &Graph, module: NodeId, mentions: Mentions) -> (Access, Vec<Part>) {
    let (mut access, mut used) = (mentions.access, Vec::new());
    for (name, is_called) in &mentions.names {
        match graph.lookup(module, name, &mut |_| {}) {
            Some(Meaning::Declared(symbol)) => match &symbol.declaration.kind {
                DeclarationKind::ExternFunction(_) => {
                    access.add_foreign_call(&symbol.declaration.name)
                }
                _ => used.push(Part::Declaration(
                    symbol.module,
                    symbol.declaration.name.clone(),
                )),
            },
            Some(Meaning::Builtin) => {
                let builtin = graph[module]
                    .imports()
                    .filter(|it| matches!(it.1, Edge::Builtin));
                for (import, _) in builtin {
                    for imported in import.names.iter().filter(|it| it.local() == name) {
                        access.add_foreign_call(&format!("{}_{}", import.specifier, imported.name));
                    }
                }
                access.add_foreign_call(name);
            }
            Some(Meaning::Unknown | Meaning::Circular) => {
                (access.reads_files, access.starts_processes) = (true, true)
            }
            Some(Meaning::Absent { .. }) | None if *is_called => access.add_foreign_call(name),
            Some(Meaning::Absent { .. }) | None => {}
        }
    }
    (access, used)
}

/// By declaration. Each is taken to run from its name to the name of the next.
fn scan(source: &Source, text: &str) -> FxHashMap<Name, Mentions> {
    let (tokens, starts) = (tokenize(text), &source.spans().declarations);
    let place = |offset| tokens.partition_point(|it| it.span.start < offset);
    let mut all = FxHashMap::<Name, Mentions>::default();
    for (index, declaration) in source.interface().declarations.iter().enumerate() {
        let start = starts.get(index).map_or(0, |it| place(it.end));
        let end = starts
            .get(index + 1)
            .map_or(tokens.len(), |it| place(it.start));
        let mentions = all.entry(declaration.name.clone()).or_default();
        let decorators = declaration.decorators.iter();
        mentions
            .names
            .extend(decorators.map(|it| (it.clone(), true)));
        let own = tokens.get(start..end).unwrap_or_default();
        mentions.add_code(text, own);
        for string in own.iter().filter(|it| it.kind.is_string()) {
            mentions.add_string(spelling(text, string));
        }
    }
    all
}

impl Mentions {
    fn add_code(&mut self, text: &str, tokens: &[Token]) {
        let kind = |place: usize| tokens.get(place).map(|it| it.kind);
        let mut is_in_list = false;
        for (place, token) in tokens.iter().enumerate() {
            match (token.kind, kind(place + 1)) {
                (TokenKind::Import | TokenKind::Export, Some(TokenKind::OpenBrace)) => {
                    is_in_list = true
                }
                (TokenKind::CloseBrace, _) => is_in_list = false,
                _ if is_in_list || !token.kind.is_word() => {}
                _ if place.checked_sub(1).and_then(kind) == Some(TokenKind::Dot) => {}
                (_, next) => {
                    let word = spelling(text, token);
                    let member = tokens
                        .get(place + 2)
                        .filter(|_| next == Some(TokenKind::Dot));
                    match (word, member.map(|it| spelling(text, it))) {
                        ("fs", Some(_)) => self.access.reads_files = true,
                        ("process", Some(member)) => {
                            self.access.starts_processes |=
                                STARTERS.iter().any(|it| member.starts_with(it))
                        }
                        _ => {}
                    }
                    (self.names).insert((word.into(), next == Some(TokenKind::OpenParen)));
                }
            }
        }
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
        self.access.quoted.push(string.trim_matches('"').into());
        for code in string.split("${").skip(1) {
            self.add_code(code, &tokenize(code));
        }
    }
}

fn spelling<'a>(text: &'a str, token: &Token) -> &'a str {
    let (start, end) = (token.span.start as usize, token.span.end as usize);
    text.get(start..end).unwrap_or_default()
}
