//! From a name to declarations: its own, its type's, and those that implement it.

use sfnd_semantics::{Declared, Ty};
use sfnd_syntax::{DeclarationKind, Span};

use crate::definition::{Definition, MemberName, Owner};
use crate::file::{File, Focus};
use crate::names::{Meaning, Name};
use crate::{Cursor, Refusal, RefusalKind, Symbol, SymbolKind, Workspace};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Targets {
    /// The name at the cursor.
    pub origin: Span,
    /// Empty for what is built in.
    pub symbols: Vec<Symbol>,
}

impl Workspace<'_> {
    /// Through aliases and re-exports.
    pub fn definition(&self, cursor: Cursor) -> Result<Targets, Refusal> {
        self.at(cursor, |file, offset| {
            let name = file.known_name_at(offset)?;
            Ok(Targets {
                origin: name.span,
                symbols: file.symbols(name.meaning),
            })
        })
    }

    /// Each declared type in the type of the name, outermost first.
    pub fn type_definition(&self, cursor: Cursor) -> Result<Targets, Refusal> {
        self.at(cursor, |file, offset| {
            let name = file.name_at(offset)?;
            let mut declared = Vec::new();
            match file.type_of(name) {
                Ty::Function(callable) => declared_types(callable.result, &mut declared),
                ty => declared_types(ty, &mut declared),
            }
            let symbols =
                (declared.into_iter()).flat_map(|it| file.symbols(Meaning::Declaration(it)));
            Ok(Targets {
                origin: name.span,
                symbols: symbols.collect(),
            })
        })
    }

    /// The structs that implement an interface, or their methods for one of its methods.
    pub fn implementations(&self, cursor: Cursor) -> Result<Targets, Refusal> {
        let (origin, definition) = self.definition_at(cursor)?;
        let (interface, method) = match &definition {
            Definition::Declaration(owner) => (Some(owner), None),
            Definition::Member(owner, member) => (Some(owner), Some(member)),
            _ => (None, None),
        };
        let claims = self.claims(method.map(|it| it.name.as_str()))?;
        let structs = claims.into_iter().filter(|it| Some(&it.1) == interface);
        let mut symbols = Vec::from_iter(structs.flat_map(|(owner, _)| {
            self.symbols(&match method {
                Some(method) => Definition::Member(owner, method.clone()),
                None => Definition::Declaration(owner),
            })
        }));
        symbols.sort_by(|left, right| left.location.cmp(&right.location));
        Ok(Targets { origin, symbols })
    }

    pub(crate) fn definition_at(&self, cursor: Cursor) -> Result<(Span, Definition), Refusal> {
        self.at(cursor, |file, offset| {
            let name = file.known_name_at(offset)?;
            let no_declaration = || {
                let message = format!("`{}` is built in", name.text);
                Refusal::new(RefusalKind::ReadOnly, message)
            };
            Ok((
                name.span,
                file.definition(name.meaning).ok_or_else(no_declaration)?,
            ))
        })
    }

    /// A method with all that must have its name: those of its interfaces, and of their other structs.
    pub(crate) fn method_family(
        &self,
        owner: &Owner,
        method: &MemberName,
    ) -> Result<Vec<Definition>, Refusal> {
        let claims = self.claims(Some(&method.name))?;
        let (mut family, mut next) = (vec![owner], 0);
        while let Some(&known) = family.get(next) {
            for (one, other) in claims
                .iter()
                .flat_map(|it| [(&it.0, &it.1), (&it.1, &it.0)])
            {
                if one == known && !family.contains(&other) {
                    family.push(other);
                }
            }
            next += 1;
        }
        let member = |owner: &Owner| Definition::Member(owner.clone(), method.clone());
        Ok(family.into_iter().map(member).collect())
    }

    /// Each struct with each interface that it implements. With a `method`, only where both have it.
    fn claims(&self, method: Option<&str>) -> Result<Vec<(Owner, Owner)>, Refusal> {
        let has_method = |it: &sfnd_syntax::Declaration| {
            method.is_none_or(|name| it.methods().iter().any(|it| it.name == name))
        };
        let is_candidate = |it: &sfnd_syntax::Declaration| {
            matches!(&it.kind, DeclarationKind::Struct { implements, .. } if !implements.is_empty())
                && has_method(it)
        };
        let mut claims = Vec::new();
        for (node, interface) in self.interfaces() {
            if !interface.declarations.iter().any(is_candidate) {
                continue;
            }
            self.with_file(node, Focus::Words(&["implements".into()]), |file| {
                let owners = file.semantics.bodies().iter().map(|it| it.owner);
                for owner in owners.filter(|it| is_candidate(it.declaration)) {
                    let implemented = file.semantics.model.implemented(owner).iter();
                    let interfaces = implemented.filter_map(|it| it.declared());
                    let interfaces = interfaces.filter(|it| has_method(it.declaration));
                    claims.extend(interfaces.map(|it| (file.owner(owner), file.owner(it))));
                }
            })?;
        }
        Ok(claims)
    }
}

impl<'a> File<'a> {
    pub fn known_name_at(&self, offset: u32) -> Result<&Name<'a>, Refusal> {
        let name = self.name_at(offset)?;
        let message = match name.meaning {
            Meaning::Missing => format!("`{}` is not declared", name.text),
            Meaning::UnknownMember => format!("the type that has `{}` is not known", name.text),
            _ => return Ok(name),
        };
        Err(Refusal::new(RefusalKind::NoSymbol, message))
    }

    /// Where it stands, so with what tests before it have shown.
    pub fn type_of(&self, name: &Name<'a>) -> Ty<'a> {
        let model = &self.semantics.model;
        let inferred = name.expression.map(|it| self.semantics.ty(it));
        inferred
            .filter(|it| !it.is_unknown())
            .unwrap_or_else(|| match name.meaning {
                Meaning::Local(id) => self.semantics[id].ty,
                Meaning::Member(member) | Meaning::SharedField(member) => member.ty,
                Meaning::Declaration(it) if it.is_interface() => model.instance(it, &[]),
                Meaning::Declaration(it)
                    if SymbolKind::of_declaration(it.declaration) == SymbolKind::Global =>
                {
                    model
                        .global(name.text)
                        .map_or(model.type_of(it), |it| it.ty)
                }
                Meaning::Declaration(it) => model.type_of(it),
                _ => Ty::Unknown,
            })
    }
}

fn declared_types<'a>(ty: Ty<'a>, found: &mut Vec<Declared<'a>>) {
    let declared = match ty {
        Ty::Static(declared) => Some(*declared),
        _ => ty.declared(),
    };
    found.extend(declared.filter(|it| !found.contains(it)));
    ty.for_each_part(&mut |part| declared_types(part, found));
}
