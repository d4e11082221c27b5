//! Identities that outlive a tree. They hold no position, so an edit elsewhere leaves them equal.

use sfnd_syntax::Name;

use crate::{Declared, Home, LocalId, Member, MemberKind, Resolution, Semantics};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeclarationId {
    pub home: Home,
    pub name: Name,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DefinitionId {
    Declaration(DeclarationId),
    /// Variants of one enum that have a field of the same name share it, since `value.name` reads any.
    Field(DeclarationId, Name),
    Method(DeclarationId, Name),
    Variant(DeclarationId, Name),
    /// The locals of a declaration are counted in the order in which they come into scope.
    Local(DeclarationId, u32),
}

impl Declared<'_> {
    pub fn id(self) -> DeclarationId {
        DeclarationId {
            home: self.home,
            name: self.declaration.name.clone(),
        }
    }
}

impl Member<'_> {
    pub fn id(&self) -> DefinitionId {
        let (owner, name) = (self.owner.id(), Name::new(self.name()));
        match self.kind {
            MemberKind::Field { .. } => DefinitionId::Field(owner, name),
            MemberKind::Method(_) => DefinitionId::Method(owner, name),
            MemberKind::Variant { .. } => DefinitionId::Variant(owner, name),
        }
    }
}

impl<'a> Semantics<'a> {
    /// What a name is, whichever file uses it and under whatever alias.
    pub fn id(&self, resolution: Resolution<'a>) -> Option<DefinitionId> {
        match resolution {
            Resolution::Local(local) | Resolution::Uncapturable(local) => self.local_id(local),
            Resolution::Global(global) => Some(DefinitionId::Declaration(global.declared?.id())),
            Resolution::Member(member) => Some(member.id()),
            Resolution::Missing | Resolution::Unknown => None,
        }
    }

    fn local_id(&self, local: LocalId) -> Option<DefinitionId> {
        let body = self.body_at(self[local].name.span.start)?;
        let ordinal = local.0.checked_sub(body.locals.start)?;
        Some(DefinitionId::Local(body.owner.id(), ordinal))
    }
}
