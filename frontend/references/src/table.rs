//! Gives each name of a module its one meaning, and each declaration its names.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_resolve::{Edge, Meaning};
use sfnd_semantics::Semantics;
use sfnd_syntax::ast::{self, Ident, Item, ItemKind};
use sfnd_syntax::{DeclarationKind, Span, TokenKind, tokenize};

use crate::linker::{Found, Sight, is_built_in, kind};
use crate::mentions::{Mention, Mentions, Reader, Role, is_renamable};
use crate::{Call, Clash, Declaration, ImportedName, Kind, References, Symbol, UsedName};

pub struct Table<'a> {
    sight: &'a Sight<'a>,
    references: References,
    rows: FxHashMap<&'a str, Row>,
    /// The index of the first name for each type.
    types: FxHashMap<Symbol, u32>,
    variables: Vec<Ident<'a>>,
}

#[derive(Clone, Copy)]
struct Row {
    index: u32,
    /// The last role in which a meaning was sought for it, until one is found.
    sought_as: Option<Role>,
    is_respelt: bool,
}

impl<'a> Table<'a> {
    pub fn fill(sight: &'a Sight<'a>, semantics: &Semantics<'a>, text: &'a str) -> References {
        let mut table = Table {
            sight,
            references: References::default(),
            rows: FxHashMap::default(),
            types: FxHashMap::default(),
            variables: Vec::new(),
        };
        let items = semantics.module.items;
        let own = items.iter().filter(|it| kind_of(it) != Some(Kind::Test));
        for name in own.filter_map(Item::name) {
            let symbol = Symbol {
                module: sight.module,
                name: name.name.into(),
            };
            table.bind(name, symbol);
        }
        let reader = Reader::new(semantics, text);
        table.imports(items, &reader, text);
        let is_damaged =
            |it: &Item| it.flaw != ast::Flaw::None || semantics.module.contains_error(it.span);
        for item in items {
            table.declare(item, reader.read(item), is_damaged(item), text);
        }
        for body in semantics.bodies().iter().filter(|it| !is_damaged(it.item)) {
            let locals = body.locals().map(|it| &semantics[it]);
            let variables = locals.filter(|it| is_renamable(it));
            table.variables.extend(variables.map(|it| it.name));
        }
        table.note_shadows();
        table.references
    }

    /// Re-exports come last, as they bring no name into scope that anything else does.
    fn imports(&mut self, items: &[Item<'a>], reader: &Reader<'_, 'a>, text: &str) {
        let statements = items.iter().filter_map(|item| match item.kind {
            ItemKind::Import(import) => Some(import),
            _ => None,
        });
        let (reexports, imports): (Vec<&ast::Import>, _) = statements.partition(|it| it.reexport);
        let edges = self.sight.linker.graph[self.sight.module].imports();
        let edges = FxHashMap::from_iter(edges.map(|(it, edge)| (it.specifier.as_str(), edge)));
        let mut in_scope = None;
        for import in imports.into_iter().chain(reexports) {
            let Some(edge) = edges.get(import.specifier.name) else {
                continue;
            };
            for (place, imported) in import.names.iter().enumerate() {
                let is_in_scope = import.reexport && {
                    let names = || self.rows.keys().copied().chain(reader.ambient_names());
                    let in_scope = in_scope.get_or_insert_with(|| FxHashSet::from_iter(names()));
                    in_scope.contains(imported.local().name)
                };
                self.import(
                    imported,
                    edge,
                    is_in_scope.then(|| entry(import, place, text)),
                );
            }
        }
    }

    fn note_shadows(&mut self) {
        for variable in &self.variables {
            let Some(row) = self.rows.get(variable.name) else {
                continue;
            };
            let used = &mut self.references.names[row.index as usize];
            let hidden = used
                .symbol
                .as_ref()
                .and_then(|it| self.sight.linker.declaration(it));
            if hidden.is_some_and(|it| matches!(kind(it), Kind::Variable | Kind::Type)) {
                used.shadows.push(variable.span);
            }
        }
    }

    /// `contested` is the entry of a re-export whose name is also in scope.
    fn import(&mut self, imported: &ast::ImportedName<'a>, edge: &Edge, contested: Option<Span>) {
        let (graph, local) = (self.sight.linker.graph, imported.local());
        let symbol = match graph.imported(edge, imported.name.name) {
            Meaning::Declared(it) => Some((it.module, it.declaration.name.as_str())),
            // `sfn` may know syntax that we do not.
            Meaning::Absent { module, name } => {
                self.sight.note_read(module);
                let is_damaged = graph[module]
                    .source
                    .as_ref()
                    .is_ok_and(|it| it.is_damaged());
                is_damaged.then_some((module, name))
            }
            Meaning::Builtin | Meaning::Unknown | Meaning::Circular => None,
        };
        let Some(((module, name), through)) = symbol.zip(edge.target()) else {
            self.mention(imported.name, Role::Doubtful);
            return;
        };
        self.sight.note_read(module);
        self.sight.note_read(through);
        let symbol = Symbol {
            module,
            name: name.into(),
        };
        let meaning = |row: &Row| self.references.names[row.index as usize].symbol.as_ref();
        if let Some(entry) = contested
            && self.rows.get(local.name).and_then(meaning) != Some(&symbol)
        {
            return self.references.displaced_exports.push(entry);
        }
        if let Some(name) = self.bind(local, symbol) {
            self.references.imports.push(ImportedName {
                name,
                module: through,
                renaming: (imported.alias)
                    .map(|it| Span::new(imported.name.span.start, it.span.start)),
            });
        }
    }

    /// `None` if the name already means something else.
    fn bind(&mut self, name: Ident<'a>, symbol: Symbol) -> Option<u32> {
        let index = self.row(name.name).index;
        let must_yield = self.must_yield(name.name, &symbol, index);
        match &self.references.names[index as usize].symbol {
            None => self.settle(name.name, symbol),
            Some(earlier) if *earlier == symbol => {}
            Some(earlier) => {
                self.clash(name, [earlier.clone(), symbol]);
                return None;
            }
        }
        if must_yield {
            self.references.names[index as usize]
                .respellings
                .push(name.span);
            self.rows
                .entry(name.name)
                .and_modify(|it| it.is_respelt = true);
        }
        Some(index)
    }

    /// Whether the compiler has a meaning of its own for a name, which this one could not replace.
    fn must_yield(&self, name: &str, symbol: &Symbol, index: u32) -> bool {
        let Some(declaration) = self.sight.linker.declaration(symbol) else {
            return false;
        };
        match (name, &declaration.kind) {
            ("Error", DeclarationKind::Enum { .. })
            | ("Result", DeclarationKind::Struct { .. }) => true,
            _ if declaration.as_function().is_none() || symbol.name == name => false,
            _ => self.references.names[index as usize].is_ambient || is_built_in(name),
        }
    }

    fn declare(
        &mut self,
        item: &Item<'a>,
        mut mentions: Mentions<'a>,
        is_damaged: bool,
        text: &'a str,
    ) {
        let Some(kind) = kind_of(item) else {
            return;
        };
        if is_damaged {
            let is_in_signature = kind == Kind::Unknown || item.flaw == ast::Flaw::OutsideBodies;
            mentions
                .names
                .extend(words(item.span, text).map(|name| Mention {
                    name,
                    role: Role::Doubtful,
                    is_in_signature,
                }));
        }
        let (mut signature, mut body) = (Vec::new(), Vec::new());
        for mention in mentions.names {
            let index = self.mention(mention.name, mention.role);
            match mention.is_in_signature {
                true => signature.push(index),
                false => body.push(index),
            }
        }
        for names in [&mut signature, &mut body] {
            names.sort_unstable();
            names.dedup();
        }
        let methods = match item.kind {
            ItemKind::Struct(it) => it.methods,
            _ => &[],
        };
        let name = item.name();
        // A use that did not parse would keep its name.
        self.variables
            .extend(mentions.variables.iter().filter(|_| !is_damaged));
        self.references.method_calls.extend(mentions.method_calls);
        self.references.declarations.push(Declaration {
            name: name.map_or("", |it| it.name).into(),
            kind,
            span: name.map_or(item.span, |it| it.span),
            signature,
            body,
            methods: methods.iter().map(|it| it.name.name.into()).collect(),
            defaults: mentions.defaults,
        });
    }

    fn mention(&mut self, name: Ident<'a>, role: Role) -> u32 {
        let row = self.row(name.name);
        let is_same = |it: Role| std::mem::discriminant(&it) == std::mem::discriminant(&role);
        let is_unknown = self.references.names[row.index as usize].symbol.is_none();
        if is_unknown && !row.sought_as.is_some_and(is_same) {
            self.rows
                .entry(name.name)
                .and_modify(|it| it.sought_as = Some(role));
            self.seek(name, role, row.index);
        }
        let used = &mut self.references.names[row.index as usize];
        if self.rows[name.name].is_respelt && !matches!(role, Role::Method | Role::Doubtful) {
            used.respellings.push(name.span);
        }
        if let Role::Callee(arguments) = role
            && used.shortest_call.is_none_or(|it| arguments < it.arguments)
        {
            let span = name.span;
            used.shortest_call = Some(Call { arguments, span });
        }
        row.index
    }

    /// For a name that the module neither declares nor imports.
    fn seek(&mut self, name: Ident<'a>, role: Role, index: u32) {
        let Sight { linker, module, .. } = self.sight;
        let on_read = &mut |it| self.sight.note_read(it);
        if let Some(Meaning::Declared(it)) = linker.graph.lookup(*module, name.name, on_read) {
            self.references.names[index as usize].is_ambient = true;
            let symbol = Symbol {
                module: it.module,
                name: it.declaration.name.clone(),
            };
            return self.settle(name.name, symbol);
        }
        match self.sight.find(name.name, role) {
            Found::Nothing => {}
            Found::One(it) => self.settle(name.name, it.symbol()),
            Found::BuiltIn(it) => {
                self.references.names[index as usize].is_built_in = true;
                self.settle(name.name, it.symbol());
            }
            Found::Two(both) => self.clash(name, both.map(|it| it.symbol())),
        }
    }

    fn settle(&mut self, name: &'a str, symbol: Symbol) {
        let index = self.row(name).index;
        let declaration = self.sight.linker.declaration(&symbol);
        if declaration.is_some_and(|it| kind(it) == Kind::Type) {
            let first = *self.types.entry(symbol.clone()).or_insert(index);
            self.rows
                .entry(name)
                .and_modify(|it| it.is_respelt = first != index);
        }
        self.references.names[index as usize].symbol = Some(symbol);
    }

    fn clash(&mut self, name: Ident<'a>, meanings: [Symbol; 2]) {
        let clashes = &mut self.references.clashes;
        if clashes.last().is_none_or(|it| it.name != name.name) {
            clashes.push(Clash {
                name: name.name.into(),
                span: name.span,
                meanings,
            });
        }
    }

    fn row(&mut self, name: &'a str) -> Row {
        *self.rows.entry(name).or_insert_with(|| {
            self.references.names.push(UsedName {
                name: name.into(),
                symbol: None,
                is_built_in: false,
                is_ambient: self.sight.prelude.is_some_and(|it| it.get(name).is_some()),
                respellings: Vec::new(),
                shadows: Vec::new(),
                shortest_call: None,
            });
            Row {
                index: self.references.names.len() as u32 - 1,
                sought_as: None,
                is_respelt: false,
            }
        })
    }
}

/// `None` for what declares nothing.
pub fn kind_of(item: &Item) -> Option<Kind> {
    Some(match item.kind {
        ItemKind::Import(_) | ItemKind::Export(_) => return None,
        ItemKind::Function(_) => Kind::Function,
        ItemKind::ExternFunction(_) => Kind::ExternFunction,
        ItemKind::Global(_) | ItemKind::ExternVariable(_) => Kind::Variable,
        ItemKind::Test(_) => Kind::Test,
        ItemKind::Error => Kind::Unknown,
        ItemKind::Struct(_) | ItemKind::Enum(_) | ItemKind::Interface(_) | ItemKind::Alias(_) => {
            Kind::Type
        }
    })
}

/// From the start of an entry in a list to that of the next, or to the brace.
fn entry(import: &ast::Import, place: usize, text: &str) -> Span {
    let Span { start, end } = import.names[place].span;
    let brace = || end + text[end as usize..].find('}').unwrap_or(0) as u32;
    Span::new(
        start,
        import
            .names
            .get(place + 1)
            .map_or_else(brace, |it| it.span.start),
    )
}

/// Each word that could be a name, in text that does not parse.
fn words(span: Span, text: &str) -> impl Iterator<Item = Ident<'_>> {
    let tokens = tokenize(span.text(text)).into_iter();
    let names = tokens.filter(|it| it.kind == TokenKind::Name);
    names.map(move |token| {
        let span = Span::new(span.start + token.span.start, span.start + token.span.end);
        let name = span.text(text);
        Ident { name, span }
    })
}
