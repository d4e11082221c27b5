//! Two structs that are declared alike, where values of one are passed for the other.

use sfnd_semantics::{Declared, Ty};

use super::Subject;
use crate::definition::{Definition, Owner};
use crate::file::File;
use crate::{Location, Refusal, RefusalKind, SymbolKind, Workspace};

impl Workspace<'_> {
    /// They pass for each other only while they stay alike. It looks in the code that names the subject's struct.
    pub(super) fn require_no_twin(&self, subject: &Subject) -> Result<(), Refusal> {
        let owner = match &subject.definitions[0] {
            Definition::Member(owner, member) if member.kind == SymbolKind::Field => owner,
            Definition::Declaration(owner) if subject.alias_in.is_none() => owner,
            _ => return Ok(()),
        };
        let words = std::slice::from_ref(&owner.name);
        let found = self.search(self.modules(), words, |file| file.exchanges(owner))?;
        let places = found.concat();
        if places.is_empty() {
            return Ok(());
        }
        let message = format!(
            "`{}` is exchanged with another struct that is declared like it: use one of them",
            owner.name
        );
        Err(Refusal::new(RefusalKind::Conflict, message).at(places))
    }
}

impl<'a> File<'a> {
    fn exchanges(&self, owner: &Owner) -> Vec<Location> {
        let struct_in = |ty: Ty<'a>| match ty.target() {
            Ty::Array(element) => element.target().declared(),
            ty => ty.declared(),
        };
        let fields = |it: Declared<'a>| it.fields(None).map(|it| &it.name);
        let mut places = Vec::new();
        self.semantics.for_each_expression(|it| {
            if let Some(given) = struct_in(self.semantics.ty(it))
                && let Some(wanted) = struct_in(self.semantics.expected(it))
                && given != wanted
                && given.is_struct()
                && wanted.is_struct()
                && fields(given).eq(fields(wanted))
                && (self.owner(given) == *owner) != (self.owner(wanted) == *owner)
            {
                places.push(self.location(it.span));
            }
        });
        places
    }
}
