//! The names that mean one definition.

use sfnd_resolve::NodeId;
use sfnd_syntax::Name;

use crate::definition::Definition;
use crate::file::{File, Focus};
use crate::names::{self, Meaning};
use crate::{Cursor, Location, Refusal, Role, Workspace};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub location: Location,
    pub role: Role,
}

impl Workspace<'_> {
    /// Every name whose definition is that of the name at the cursor, sorted by place.
    pub fn references(&self, cursor: Cursor) -> Result<Vec<Reference>, Refusal> {
        let (_, definition) = self.definition_at(cursor)?;
        let found = self.search_for(cursor, &definition, |file| file.references(&definition))?;
        let mut references = Vec::from_iter(found.into_iter().flatten());
        // The runtime's modules are not among those that are searched.
        if let Some(path) = definition.path()
            && !matches!(definition, Definition::Module(_))
            && self.module_at(path).is_none()
        {
            references.extend(self.symbols(&definition).into_iter().map(|it| Reference {
                location: it.location,
                role: Role::Declaration,
            }));
        }
        references.sort_by(|left, right| left.location.cmp(&right.location));
        Ok(references)
    }

    /// The references in the cursor's own file. A field in a pattern brings those of its local too.
    pub fn highlights(&self, cursor: Cursor) -> Result<Vec<Reference>, Refusal> {
        let (definitions, words) = self.at(cursor, |file, offset| {
            let name = file.known_name_at(offset)?;
            let here = file.names_in(name.span).iter();
            let definitions = Vec::from_iter(here.filter_map(|it| file.definition(it.meaning)));
            let listed = file.names().iter().filter(|it| it.role == Role::Import);
            let aliases =
                listed.filter(|it| definitions.iter().any(|wanted| file.means(it, wanted)));
            let words = Vec::from_iter(aliases.chain([name]).map(|it| Name::new(it.text)));
            Ok((definitions, words))
        })?;
        let node = self.graph[cursor.entry].node;
        let mut references = self.with_file(node, Focus::Words(&words), |file| {
            Vec::from_iter(definitions.iter().flat_map(|it| file.references(it)))
        })?;
        references.sort_by_key(|it| it.location.span);
        references.dedup_by_key(|it| it.location.span);
        Ok(references)
    }

    /// What `read` makes of each file that may refer to a definition, which the cursor is at a name of.
    pub(crate) fn search_for<R: Send + Sync>(
        &self,
        cursor: Cursor,
        definition: &Definition,
        read: impl Fn(&File<'_>) -> R + Sync,
    ) -> Result<Vec<R>, Refusal> {
        match definition {
            Definition::Local(declared) => {
                let node = self.graph[cursor.entry].node;
                let name = [Name::new(declared.span.text(&self.text(node)?))];
                Ok(vec![self.with_file(node, Focus::Words(&name), read)?])
            }
            Definition::Module(path) => {
                let imports_it = |node: &NodeId| {
                    let mut targets = self.graph[*node].targets();
                    targets.any(|it| self.graph[it].path == *path)
                };
                let importers = self.modules().iter().copied().filter(imports_it);
                (importers.map(|it| self.with_file(it, Focus::Words(&[]), &read))).collect()
            }
            Definition::Declaration(owner) => {
                self.search(self.modules(), &self.spellings(&owner.name), read)
            }
            Definition::Member(_, member) => {
                self.search(self.modules(), std::slice::from_ref(&member.name), read)
            }
        }
    }

    /// A name, and each alias that anything of that name is given anywhere.
    fn spellings(&self, name: &Name) -> Vec<Name> {
        let listed = self.interfaces().flat_map(|(_, interface)| {
            let imported = interface.imports.iter().flat_map(|it| &it.names);
            imported.chain(&interface.exports)
        });
        let aliases = Vec::from_iter(listed.filter_map(|it| Some((&it.name, it.alias.as_ref()?))));
        let (mut spellings, mut next) = (vec![name.clone()], 0);
        while let Some(known) = spellings.get(next).cloned() {
            for (_, alias) in aliases.iter().filter(|it| *it.0 == known) {
                if !spellings.contains(alias) {
                    spellings.push((*alias).clone());
                }
            }
            next += 1;
        }
        spellings
    }
}

impl<'a> File<'a> {
    pub fn means(&self, name: &names::Name<'a>, wanted: &Definition) -> bool {
        // Most names differ in their kind or their text, which costs less to find.
        let may_be = match (name.meaning, wanted) {
            (Meaning::Declaration(it), Definition::Declaration(owner)) => it.name() == owner.name,
            (_, Definition::Member(_, member)) => name.text == member.name,
            (_, Definition::Declaration(_)) => false,
            _ => true,
        };
        may_be && (self.definition(name.meaning)).is_some_and(|it| it.overlaps(wanted))
    }

    fn references(&self, definition: &Definition) -> Vec<Reference> {
        let names = self.names().iter().filter(|it| self.means(it, definition));
        let reference = |name: &names::Name| Reference {
            location: self.location(name.span),
            role: name.role,
        };
        names.map(reference).collect()
    }
}
