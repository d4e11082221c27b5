//! What a rename is of, and whether that is the user's to rename.

use sfnd_resolve::{AbsolutePath, CAPSULE_MANIFEST};
use sfnd_semantics::Declared;
use sfnd_syntax::{DeclarationKind, Span};

use crate::definition::Definition;
use crate::file::File;
use crate::names::{Meaning, Name, Site};
use crate::{Cursor, Location, Refusal, RefusalKind, SymbolKind, Workspace};

pub(super) struct Subject {
    pub name: sfnd_syntax::Name,
    /// The name at the cursor.
    pub origin: Span,
    /// More than one only for methods. Fields are of any variant.
    pub definitions: Vec<Definition>,
    /// The module whose `as` gives the name, if it is an alias.
    pub alias_in: Option<AbsolutePath>,
}

impl Subject {
    pub fn at(file: &File, offset: u32) -> Result<Self, Refusal> {
        let at_cursor = file.known_name_at(offset)?;
        let name = file.known_name_at(
            file.field_bound_to(at_cursor)
                .unwrap_or(at_cursor)
                .span
                .start,
        )?;
        let refuse = |kind, reason: &str| {
            let advice = match name.span == at_cursor.span {
                true => "",
                false => ", and a pattern binds a field by the field's own name: add a `let`",
            };
            Refusal::new(kind, format!("`{}` {reason}{advice}", name.text))
        };
        let alias_in = file.alias_module(name);
        let definition = file
            .definition(name.meaning)
            .map(Definition::in_any_variant);
        let definition = definition.ok_or_else(|| refuse(RefusalKind::ReadOnly, "is built in"))?;
        let Some(home) = alias_in.as_ref().or(definition.path()) else {
            return Err(refuse(RefusalKind::ReadOnly, "is built in"));
        };
        if let Some(reason) = fixed_by_language(name).filter(|_| alias_in.is_none()) {
            return Err(refuse(RefusalKind::ReadOnly, reason));
        }
        let is_visible = alias_in.is_none() && !matches!(definition, Definition::Local(_));
        let prelude = file.workspace.prelude(file.node).filter(|_| is_visible);
        if prelude.is_some_and(|it| it.modules.iter().any(|it| it.0 == *home)) {
            return Err(refuse(RefusalKind::ReadOnly, "belongs to the runtime"));
        }
        if !file.workspace.is_editable(home) {
            let reason = format!("belongs to a dependency ({home})");
            return Err(refuse(RefusalKind::ReadOnly, &reason));
        }
        Ok(Self {
            name: name.text.into(),
            origin: at_cursor.span,
            definitions: vec![definition],
            alias_in,
        })
    }

    /// Adds what must keep the same name, which takes a search.
    pub fn with_family(mut self, workspace: &Workspace, cursor: Cursor) -> Result<Self, Refusal> {
        match &self.definitions[0] {
            Definition::Member(owner, member) if member.kind == SymbolKind::Method => {
                self.definitions = workspace.method_family(owner, member)?;
            }
            Definition::Declaration(_) if self.alias_in.is_none() => {
                self.require_unlinked(workspace)?
            }
            _ => {}
        }
        let prelude = workspace.prelude(workspace.graph[cursor.entry].node);
        let is_runtime = |path: &AbsolutePath| {
            prelude.is_some_and(|it| it.modules.iter().any(|it| it.0 == *path))
        };
        for related in &self.definitions[1..] {
            if related.path().is_none_or(is_runtime) {
                let message = format!("`{}` implements an interface of the runtime", self.name);
                return Err(Refusal::new(RefusalKind::ReadOnly, message));
            }
        }
        Ok(self)
    }

    /// A function whose name holds `__` keeps it as its symbol, where an `extern fn` can find it.
    fn require_unlinked(&self, workspace: &Workspace) -> Result<(), Refusal> {
        let is_extern =
            |it: &sfnd_syntax::Declaration| matches!(it.kind, DeclarationKind::ExternFunction(_));
        for &node in workspace
            .modules()
            .iter()
            .filter(|_| self.name.contains("__"))
        {
            let node = &workspace.graph[node];
            if node
                .source
                .iter()
                .filter_map(|it| it.declaration(&self.name))
                .any(is_extern)
            {
                let message = format!("{} links to `{}` by its name", node.path, self.name);
                return Err(Refusal::new(RefusalKind::Conflict, message));
            }
        }
        Ok(())
    }

    pub fn is_named_by<'a>(&self, file: &File<'a>, name: &Name<'a>) -> bool {
        name.text == self.name && {
            let name = file.field_bound_to(name).unwrap_or(name);
            self.definitions.iter().any(|it| file.means(name, it))
                && file.alias_module(name) == self.alias_in
        }
    }
}

/// Why a name cannot change, whoever declares it.
fn fixed_by_language(name: &Name) -> Option<&'static str> {
    let is_result = |it: Declared| it.is_enum() && it.name() == "Result";
    match name.meaning {
        Meaning::Module(_) => Some("is a module: move its file instead"),
        Meaning::Local(_) if name.text == "self" => Some("is what makes a function a method"),
        Meaning::Declaration(it) => match it.declaration.kind {
            DeclarationKind::ExternFunction(_) | DeclarationKind::ExternVariable(_) => {
                Some("is the symbol that the linker looks for")
            }
            DeclarationKind::Function(_) if matches!(it.name(), "main" | "native_cli_main") => {
                Some("is where a program starts")
            }
            _ if !it.declaration.is_nameable() => Some("is a test, which nothing refers to"),
            _ => is_result(it).then_some("is a name that `?` looks for"),
        },
        other => is_result(other.member()?.owner).then_some("is a name that `?` looks for"),
    }
}

impl<'a> File<'a> {
    /// For a local that a pattern binds, the field whose name it has.
    fn field_bound_to(&self, name: &Name<'a>) -> Option<&Name<'a>> {
        let Meaning::Local(id) = name.meaning else {
            return None;
        };
        let first = self.names_in(self.semantics[id].name.span).first();
        first.filter(|it| !matches!(it.meaning, Meaning::Local(_)))
    }

    /// The nearest module, on the way from a name to its declaration, that spells it so with `as`.
    fn alias_module(&self, name: &Name<'a>) -> Option<AbsolutePath> {
        let graph = self.workspace.graph;
        let Meaning::Declaration(_) = name.meaning else {
            return None;
        };
        let node = match name.site {
            Site::Alias => self.node,
            Site::Listed {
                edge: Some(edge), ..
            } => graph.alias_behind(edge, name.text)?,
            _ => graph.alias_in_scope(self.node, name.text)?,
        };
        Some(graph[node].path.clone())
    }
}

impl Workspace<'_> {
    /// A capsule that a project keeps in its own `capsules/` is a dependency too.
    pub(crate) fn is_editable(&self, path: &AbsolutePath) -> bool {
        let is_vendored = |(at, _): (usize, &str)| {
            let Some(node) = self.entries.first().map(|it| self.graph[*it].node) else {
                return false;
            };
            let members = &self.graph.scope(node).workspace.members;
            let holds = |root: &str| sfnd_resolve::path::below(root, path).is_some();
            !members
                .iter()
                .any(|it| it.root.len() > at && holds(&it.root))
                && (self.graph.files()).has_file(&format!("{}/{CAPSULE_MANIFEST}", &path[..at]))
                && path[at..].split('/').nth(4) == Some("src")
        };
        self.host.is_editable(path) && !path.match_indices("/capsules/").any(is_vendored)
    }

    pub(crate) fn require_editable(
        &self,
        path: &AbsolutePath,
        span: Span,
        name: &str,
    ) -> Result<(), Refusal> {
        if self.is_editable(path) {
            return Ok(());
        }
        let message = format!("`{name}` would have to change in a dependency too");
        let path = path.clone();
        Err(Refusal::new(RefusalKind::ReadOnly, message).at([Location { path, span }]))
    }
}
