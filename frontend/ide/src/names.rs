//! Every name of a file, with what it means and how it is used.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_resolve::{Edge, NodeId};
use sfnd_semantics::{
    Body, Declared, Global, Home, LocalId, Member, MemberKind, ModuleId, Occurrence, Origin,
    Resolution,
};
use sfnd_syntax::Span;
use sfnd_syntax::ast::{Expr, ExprKind, Ident, ImportedName, ItemKind};

use crate::file::File;
use crate::outline::Part;

#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
    pub meaning: Meaning<'a>,
    pub role: Role,
    pub site: Site<'a>,
    /// The expression that is the name, or ends in it.
    pub expression: Option<&'a Expr<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Declaration,
    /// In an import or export list.
    Import,
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub(crate) enum Meaning<'a> {
    Local(LocalId),
    Declaration(Declared<'a>),
    Member(&'a Member<'a>),
    /// A field of an enum whose variant is not known, so that it is that of each variant.
    SharedField(&'a Member<'a>),
    Module(NodeId),
    Effect,
    /// It exists, but only its name is known.
    Builtin,
    /// It may be a member of anything.
    UnknownMember,
    Missing,
}

#[derive(Clone, Copy)]
pub(crate) enum Site<'a> {
    Code,
    Callee,
    /// A name in a list before any `as`, with the import that it is taken through.
    Listed {
        edge: Option<&'a Edge>,
        has_alias: bool,
    },
    /// After `as`.
    Alias,
}

impl<'a> Meaning<'a> {
    pub fn member(self) -> Option<&'a Member<'a>> {
        match self {
            Self::Member(member) | Self::SharedField(member) => Some(member),
            _ => None,
        }
    }
}

impl Name<'_> {
    /// Whether it gives a name at the top level of its file, or to those that import the file.
    pub fn binds_top_level(&self) -> bool {
        match self.site {
            Site::Alias => true,
            Site::Listed { has_alias, .. } => !has_alias,
            _ => {
                self.role == Role::Declaration
                    && matches!(self.meaning, Meaning::Declaration(it) if it.declaration.is_nameable())
            }
        }
    }
}

pub(crate) fn of<'a>(file: &File<'a>) -> Vec<Name<'a>> {
    let mut names = Names {
        file,
        found: Vec::new(),
    };
    names.lists();
    names.uses();
    for body in file.semantics.bodies() {
        names.declarations(body);
    }
    for (id, local) in file.semantics.locals() {
        names.add(local.name, Meaning::Local(id), Role::Declaration);
    }
    names.found.retain(|it| !it.span.is_empty());
    names.found.sort_by_key(|it| it.span.start);
    names.found
}

struct Names<'f, 'a> {
    file: &'f File<'a>,
    found: Vec<Name<'a>>,
}

impl<'a> Names<'_, 'a> {
    fn add(&mut self, name: Ident<'a>, meaning: Meaning<'a>, role: Role) -> &mut Name<'a> {
        self.found.push_mut(Name {
            text: name.name,
            span: name.span,
            meaning,
            role,
            site: Site::Code,
            expression: None,
        })
    }

    fn lists(&mut self) {
        let (file, graph) = (self.file, self.file.workspace.graph);
        let imports = graph[file.node].imports();
        let edges = FxHashMap::from_iter(imports.map(|it| (it.0.specifier.as_str(), it.1)));
        for item in file.parsed.module.items {
            match item.kind {
                ItemKind::Import(import) => {
                    let edge = edges.get(import.specifier.name).copied();
                    if let Some(target) = edge.and_then(Edge::target) {
                        self.add(import.specifier, Meaning::Module(target), Role::Import);
                    }
                    for listed in import.names {
                        let name = listed.name.name;
                        let found = edge.map(|it| graph.imported(it, name));
                        self.listed(listed, edge, file.imported_meaning(found, name));
                    }
                }
                ItemKind::Export(names) => {
                    for listed in names {
                        let name = listed.name.name;
                        let global = file.semantics.model.global(name);
                        let meaning = global.map(|it| file.global_meaning(it, name));
                        self.listed(listed, None, meaning.unwrap_or(Meaning::Missing));
                    }
                }
                _ => {}
            }
        }
    }

    fn listed(&mut self, listed: &ImportedName<'a>, edge: Option<&'a Edge>, meaning: Meaning<'a>) {
        let has_alias = listed.alias.is_some();
        self.add(listed.name, meaning, Role::Import).site = Site::Listed { edge, has_alias };
        if let Some(alias) = listed.alias {
            self.add(alias, meaning, Role::Import).site = Site::Alias;
        }
    }

    fn uses(&mut self) {
        let file = self.file;
        let (mut written, mut called) = (FxHashSet::default(), FxHashSet::default());
        file.semantics.for_each_expression(|it| match it.kind {
            ExprKind::Assign { target, .. } => _ = written.insert(target.id),
            ExprKind::Call { callee, .. } => _ = called.insert(callee.id),
            ExprKind::Serve(_) => _ = called.insert(it.id),
            ExprKind::Object(fields) if file.semantics.ty(it).nominal().is_none() => {
                for field in fields {
                    self.add(field.name, Meaning::UnknownMember, Role::Read);
                }
            }
            _ => {}
        });
        for occurrence in file.semantics.occurrences() {
            let name = self.add(occurrence.name, file.meaning(occurrence), Role::Read);
            name.expression = occurrence.expression;
            match occurrence.expression {
                Some(it) if written.contains(&it.id) => name.role = Role::Write,
                Some(it) if called.contains(&it.id) => name.site = Site::Callee,
                _ => {}
            }
        }
    }

    fn declarations(&mut self, body: &Body<'a>) {
        let (model, owner) = (&self.file.semantics.model, body.owner);
        for part in Part::all(body.item) {
            let Some(name) = part.name() else { continue };
            let member = match part {
                Part::Item(_) => None,
                Part::Method(..) => model.method(owner, name.name),
                Part::Variant(..) => model.variant(owner, name.name),
                Part::Field(_, variant, _) => model.field(owner, variant.map(|it| it.0), name.name),
            };
            let meaning = match part {
                Part::Item(_) => Meaning::Declaration(owner),
                _ => member.map_or(Meaning::Missing, Meaning::Member),
            };
            self.add(name, meaning, Role::Declaration);
            for &effect in part.effects() {
                self.add(effect, Meaning::Effect, Role::Read);
            }
        }
    }
}

impl<'a> File<'a> {
    fn meaning(&self, occurrence: Occurrence<'a>) -> Meaning<'a> {
        let object = occurrence.expression.and_then(|it| match it.kind {
            ExprKind::Member { object, .. } => Some(object),
            _ => None,
        });
        match occurrence.resolution {
            Resolution::Local(id) | Resolution::Uncapturable(id) => Meaning::Local(id),
            Resolution::Global(global) => self.global_meaning(global, occurrence.name.name),
            Resolution::Member(member) => {
                let known = |it| self.semantics.ty(it).target().nominal()?.variant;
                match member.kind {
                    MemberKind::Field { variant, .. }
                        if variant.is_some() && object.is_some_and(|it| known(it) != variant) =>
                    {
                        Meaning::SharedField(member)
                    }
                    _ => Meaning::Member(member),
                }
            }
            Resolution::Unknown if occurrence.name.name == "Self" => Meaning::Builtin,
            Resolution::Unknown => Meaning::UnknownMember,
            Resolution::Missing if object.is_some() => Meaning::Missing,
            // `sfn` finds a name that was never imported in any module that it has loaded.
            Resolution::Missing => {
                let loaded = self.semantics.model.program.reachable(occurrence.name.name);
                let first = loaded.first().map(|it| Meaning::Declaration((*it).into()));
                first.unwrap_or(Meaning::Missing)
            }
        }
    }

    pub fn global_meaning(&self, global: &Global<'a>, name: &'a str) -> Meaning<'a> {
        match (global.declared, global.origin) {
            (Some(declared), _) => Meaning::Declaration(declared),
            (None, Origin::Imported(original)) => {
                let found = self.workspace.graph.lookup(self.node, name, &mut |_| {});
                self.imported_meaning(found, original)
            }
            (None, _) => Meaning::Builtin,
        }
    }

    fn imported_meaning(
        &self,
        found: Option<sfnd_resolve::Meaning<'a>>,
        name: &'a str,
    ) -> Meaning<'a> {
        match found {
            Some(sfnd_resolve::Meaning::Declared(symbol)) => Meaning::Declaration(Declared {
                home: Home::Module(ModuleId(symbol.module.0)),
                declaration: symbol.declaration,
            }),
            // `sfn` gives the runtime's name to an import of one that its module lacks.
            Some(sfnd_resolve::Meaning::Absent { .. }) => {
                let declared = self.semantics.model.declared_in(Home::Runtime, name);
                declared.map_or(Meaning::Missing, Meaning::Declaration)
            }
            Some(sfnd_resolve::Meaning::Builtin) => {
                let declared = self.semantics.model.declared_in(Home::Runtime, name);
                declared.map_or(Meaning::Builtin, Meaning::Declaration)
            }
            _ => Meaning::Missing,
        }
    }
}
