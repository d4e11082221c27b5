//! The fields, methods and variants of declared types, and of those that the language provides.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::{Declaration, DeclarationKind, Field, Method, Variant};

use super::{Declared, Home, Model};
use crate::ty::Bindings;
use crate::{Nominal, Ty, builtins};

#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub owner: Declared<'a>,
    pub kind: MemberKind<'a>,
    /// With the owner's type parameters left in it. A method's has its `self`.
    pub ty: Ty<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum MemberKind<'a> {
    /// Of a struct, or of the variant with this index.
    Field {
        field: &'a Field,
        variant: Option<u32>,
    },
    Method(&'a Method),
    Variant {
        variant: &'a Variant,
        index: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Space {
    /// Those of a struct, or of every variant of an enum: a value of an enum can be read as any.
    Fields,
    FieldsOf(u32),
    Methods,
    Variants,
}

/// Keyed by declaration and name, and filled one declaration at a time when it is first looked into.
#[derive(Default)]
pub(super) struct Members<'a> {
    indexed: FxHashSet<*const Declaration>,
    entries: FxHashMap<(*const Declaration, Space, &'a str), Entry<'a>>,
}

struct Entry<'a> {
    kind: MemberKind<'a>,
    /// Variants give this name to fields of different types.
    is_ambiguous: bool,
    typed: Cell<Option<&'a Member<'a>>>,
}

impl<'a> Member<'a> {
    pub fn name(&self) -> &'a str {
        match self.kind {
            MemberKind::Field { field, .. } => &field.name,
            MemberKind::Method(method) => &method.name,
            MemberKind::Variant { variant, .. } => &variant.name,
        }
    }

    pub fn as_field(&self) -> Option<&'a Field> {
        match self.kind {
            MemberKind::Field { field, .. } => Some(field),
            _ => None,
        }
    }

    pub fn as_method(&self) -> Option<&'a Method> {
        match self.kind {
            MemberKind::Method(method) => Some(method),
            _ => None,
        }
    }

    pub fn variant_index(&self) -> Option<u32> {
        match self.kind {
            MemberKind::Variant { index, .. } => Some(index),
            _ => None,
        }
    }

    /// Whether it is a method whose first parameter is `self`.
    pub fn takes_self(&self) -> bool {
        let first = self
            .as_method()
            .and_then(|it| it.signature.parameters.first());
        first.is_some_and(|it| it.name == "self")
    }
}

impl<'a> Members<'a> {
    #[cold]
    fn index(&mut self, owner: &'a Declaration) {
        for method in owner.methods() {
            self.add(
                owner,
                Space::Methods,
                &method.name,
                MemberKind::Method(method),
            );
        }
        match &owner.kind {
            DeclarationKind::Struct { fields, .. } => {
                self.add_fields(owner, Space::Fields, fields, None)
            }
            DeclarationKind::Enum { variants, .. } => {
                for (variant, index) in variants.iter().zip(0..) {
                    let kind = MemberKind::Variant { variant, index };
                    self.add(owner, Space::Variants, &variant.name, kind);
                    for space in [Space::Fields, Space::FieldsOf(index)] {
                        self.add_fields(owner, space, &variant.fields, Some(index));
                    }
                }
            }
            _ => {}
        }
    }

    fn add_fields(
        &mut self,
        owner: &'a Declaration,
        space: Space,
        fields: &'a [Field],
        variant: Option<u32>,
    ) {
        for field in fields {
            let entry = self.add(
                owner,
                space,
                &field.name,
                MemberKind::Field { field, variant },
            );
            if let MemberKind::Field { field: first, .. } = entry.kind {
                entry.is_ambiguous |= !std::ptr::eq(first, field) && first.ty != field.ty;
            }
        }
    }

    fn add(
        &mut self,
        owner: &'a Declaration,
        space: Space,
        name: &'a str,
        kind: MemberKind<'a>,
    ) -> &mut Entry<'a> {
        self.entries.entry((owner, space, name)).or_insert(Entry {
            kind,
            is_ambiguous: false,
            typed: Cell::new(None),
        })
    }
}

impl<'a> Model<'a> {
    /// A field of a struct, of one variant, or with none named, of any variant.
    pub fn field(
        &self,
        owner: Declared<'a>,
        variant: Option<u32>,
        name: &'a str,
    ) -> Option<&'a Member<'a>> {
        self.member(owner, variant.map_or(Space::Fields, Space::FieldsOf), name)
    }

    pub fn method(&self, owner: Declared<'a>, name: &'a str) -> Option<&'a Member<'a>> {
        self.member(owner, Space::Methods, name)
    }

    pub fn variant(&self, owner: Declared<'a>, name: &'a str) -> Option<&'a Member<'a>> {
        self.member(owner, Space::Variants, name)
    }

    /// A member's type in one instance of its owner.
    #[inline]
    pub fn member_type(&self, member: &Member<'a>, owner: &Nominal<'a>) -> Ty<'a> {
        match member.owner.declaration.type_parameters() {
            [] => member.ty,
            parameters => Bindings::new(parameters, owner.arguments).apply(self, member.ty),
        }
    }

    /// The declarations in which a dot after a value of this type looks, in order.
    /// False if it may have members that they do not tell of.
    pub fn for_each_owner(&self, ty: Ty<'a>, visit: &mut dyn FnMut(&Nominal<'a>)) -> bool {
        let mut builtin = |name, arguments| {
            if let Some(declaration) = builtins::members_of(name) {
                let home = Home::Builtin;
                visit(&Nominal {
                    declared: Declared { home, declaration },
                    arguments,
                    variant: None,
                });
            }
        };
        match ty.target() {
            Ty::String => builtin("String", &[]),
            Ty::Int(_) | Ty::Float(_) | Ty::Boolean => builtin("Scalar", &[]),
            Ty::Array(element) => builtin("Array", std::slice::from_ref(element)),
            Ty::Range => {
                builtin("Range", &[]);
                return false;
            }
            Ty::Channel(element) => {
                builtin("Channel", std::slice::from_ref(element));
                return false;
            }
            Ty::Nominal(nominal) if nominal.declared.is_enum() => {
                builtin("Enum", &[]);
                visit(nominal);
            }
            Ty::Nominal(nominal) => visit(nominal),
            Ty::Parameter(parameter) => {
                self.bounds(parameter)
                    .filter_map(Ty::nominal)
                    .for_each(visit);
                return false;
            }
            Ty::Union(members) => {
                members
                    .iter()
                    .for_each(|it| _ = self.for_each_owner(*it, visit));
                return false;
            }
            _ => return false,
        }
        !ty.target()
            .declared()
            .is_some_and(|it| it.declaration.is_incomplete)
    }

    fn member(&self, owner: Declared<'a>, space: Space, name: &'a str) -> Option<&'a Member<'a>> {
        let key = (std::ptr::from_ref(owner.declaration), space, name);
        if let Some(entry) = self.members.borrow().entries.get(&key) {
            return Some(
                entry
                    .typed
                    .get()
                    .unwrap_or_else(|| self.type_member(owner, entry)),
            );
        }
        let mut members = self.members.borrow_mut();
        if !members.indexed.insert(key.0) {
            return None;
        }
        members.index(owner.declaration);
        drop(members);
        self.member(owner, space, name)
    }

    #[cold]
    fn type_member(&self, owner: Declared<'a>, entry: &Entry<'a>) -> &'a Member<'a> {
        let kind = entry.kind;
        let ty = match kind {
            _ if entry.is_ambiguous => Ty::Unknown,
            MemberKind::Field { field, .. } => self.lower_inside(&field.ty, owner),
            MemberKind::Method(method) => self.signature(&method.signature, owner),
            MemberKind::Variant { .. } => self.self_type(owner),
        };
        let member = self.keep(Member { owner, kind, ty });
        entry.typed.set(Some(member));
        member
    }
}
