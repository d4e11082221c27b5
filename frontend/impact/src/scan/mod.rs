//! Cuts one module into parts.

mod code;
mod module_facts;

use rustc_hash::FxHashMap;
use sfnd_references::{Kind, References, Symbol, UsedName};
use sfnd_resolve::{Digest, Graph, NodeId, Prelude};
use sfnd_syntax::ast::{Decorator, Item, ItemKind};
use sfnd_syntax::{Arena, DeclarationKind, LineIndex, Name, Span, Token, tokenize};

use crate::{Initialiser, Part, PartKind, Use, initialisers, words};

pub struct ScannedModule {
    pub(crate) node: NodeId,
    /// In source order, and then the facts about the module.
    pub(crate) parts: Vec<Part>,
    /// Its functions' symbols are their plain names.
    pub(crate) is_runtime: bool,
}

struct Module<'a> {
    graph: &'a Graph<'a>,
    node: NodeId,
    prelude: Option<&'a Prelude>,
    text: &'a str,
    tokens: Vec<Token>,
    lines: LineIndex,
    references: &'a References,
    /// Indices into the references' names.
    names: FxHashMap<&'a str, u32>,
}

impl ScannedModule {
    /// `text` and `references` are the module's, and `errors` are the codes of those that `check` finds in it.
    pub fn new(
        graph: &Graph,
        node: NodeId,
        text: &str,
        prelude: Option<&Prelude>,
        mut references: References,
        errors: &[String],
    ) -> Self {
        (references.method_calls).sort_by_key(|it| it.call.span.start);
        let names = references.names.iter().map(|it| it.name.as_str());
        let module = Module {
            graph,
            node,
            prelude,
            text,
            tokens: tokenize(text),
            lines: LineIndex::new(text),
            references: &references,
            names: names.zip(0..).collect(),
        };
        let arena = Arena::new();
        let parsed = sfnd_syntax::parse(&arena, text);
        let declared = parsed.module.items.iter();
        let declared =
            declared.filter(|it| !matches!(it.kind, ItemKind::Import(_) | ItemKind::Export(_)));
        let mut parts = Vec::new();
        for (item, declaration) in declared.zip(&references.declarations) {
            let mut mentioned = [&declaration.signature[..], &declaration.body].concat();
            mentioned.sort_unstable();
            module.add_parts(item, &mentioned, &mut parts);
        }
        let facts = module.facts(&parsed, &parts, errors);
        parts.extend(facts);
        Self {
            node,
            parts,
            is_runtime: module.is_runtime(node),
        }
    }
}

impl Module<'_> {
    fn add_parts<'t>(&self, item: &Item<'t>, mentioned: &[u32], parts: &mut Vec<Part>) {
        let name = Name::from(item.name().map_or("", |it| it.name));
        let span = with_decorators(item.span, item.decorators);
        let mut tokens = words::within(&self.tokens, span).to_vec();
        let kind = match item.kind {
            ItemKind::Struct(it) => {
                let spans = it.methods.iter();
                let spans = Vec::from_iter(spans.map(|it| with_decorators(it.span, it.decorators)));
                for (method, span) in it.methods.iter().zip(&spans) {
                    let kind = PartKind::Method {
                        owner: name.clone(),
                        name: method.name.name.into(),
                    };
                    let path = format!("{name}.{}", method.name.name).into();
                    let tokens = words::within(&self.tokens, *span);
                    let mut part = self.code(kind, path, tokens, mentioned);
                    part.uses.push(Use::Declaration(self.own(&name)));
                    parts.push(part);
                }
                tokens.retain(|token| {
                    let next = spans.partition_point(|it| it.end <= token.span.start);
                    !spans.get(next).is_some_and(|it| it.covers(token.span))
                });
                PartKind::Type
            }
            ItemKind::Enum(_) | ItemKind::Interface(_) | ItemKind::Alias(_) => PartKind::Type,
            ItemKind::Global(it) => {
                let is_type = |name: &str| self.kind_of(name) == Some(Kind::Type);
                PartKind::Variable(initialisers::classify(it.value, is_type))
            }
            // It defines a symbol, which any object may use.
            ItemKind::ExternVariable(it) if it.value.is_some() => {
                PartKind::Variable(Initialiser::Effectful)
            }
            ItemKind::ExternFunction(_) | ItemKind::ExternVariable(_) => PartKind::Extern,
            _ => PartKind::Function,
        };
        let mut part = self.code(kind, name.clone(), &tokens, mentioned);
        if let ItemKind::ExternFunction(_) | ItemKind::ExternVariable(_) = item.kind {
            // It may spell out what `sfn` makes of a function's name and module.
            let mangled = name.find("__").map(|end| &name[..end + 2]);
            let symbols = [&*name].into_iter().chain(mangled);
            (part.uses).extend(symbols.map(|it| Use::LinkedSymbol(it.into())));
        }
        parts.push(part);
    }

    fn part(
        &self,
        kind: PartKind,
        name: Name,
        contents: impl std::hash::Hash,
        uses: Vec<Use>,
    ) -> Part {
        Part {
            module: self.node,
            digest: Digest::of_value(&(self.graph[self.node].key(), &kind, &name, contents)),
            kind,
            name,
            uses,
        }
    }

    fn own(&self, name: &str) -> Symbol {
        Symbol {
            module: self.node,
            name: name.into(),
        }
    }

    /// The same in every graph.
    fn meaning<'u>(&'u self, used: &'u UsedName) -> impl std::hash::Hash + 'u {
        let symbol = used.symbol.as_ref();
        let symbol = symbol.map(|it| (self.graph[it.module].key(), &it.name));
        (&used.name, symbol)
    }

    /// Only `Type` and `Variable` are told.
    fn kind_of(&self, name: &str) -> Option<Kind> {
        let used = &self.references.names[*self.names.get(name)? as usize];
        let symbol = used.symbol.as_ref()?;
        let source = self.graph[symbol.module].source.as_ref().ok()?;
        match source.declaration(&symbol.name)? {
            it if it.as_function().is_some() => None,
            it => Some(match it.kind {
                DeclarationKind::Global(_) | DeclarationKind::ExternVariable(_) => Kind::Variable,
                _ => Kind::Type,
            }),
        }
    }

    fn is_runtime(&self, node: NodeId) -> bool {
        let capsule = self.graph[node].capsule.as_ref();
        capsule.is_some_and(|it| it.is_runtime())
    }

    fn spellings<'s>(&'s self, tokens: &'s [Token]) -> Vec<&'s str> {
        tokens.iter().map(|it| it.span.text(self.text)).collect()
    }
}

fn with_decorators(span: Span, decorators: &[Decorator]) -> Span {
    let start = decorators.iter().map(|it| it.span.start).min();
    Span::new(span.start.min(start.unwrap_or(u32::MAX)), span.end)
}
