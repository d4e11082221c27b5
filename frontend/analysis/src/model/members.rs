//! The fields, methods and variants of declared types.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::{Declaration, DeclarationKind, Field, Method, Type, Variant};

use super::{Declared, Model, Nominal, Ty};

/// Which of a declaration's fields are meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    /// Those of a struct, or of every variant of an enum: a value of an enum can be read as any of them.
    All,
    Variant(u32),
}

type Owner = *const Declaration;

/// Filled one declaration at a time, when it is first looked into.
#[derive(Default)]
pub(super) struct Members<'a> {
    indexed: FxHashSet<Owner>,
    /// None where variants give one name different types.
    fields: FxHashMap<(Owner, Space, &'a str), Option<&'a Type>>,
    methods: FxHashMap<(Owner, &'a str), &'a Method>,
    variants: FxHashMap<(Owner, &'a str), u32>,
    field_names: FxHashMap<(Owner, Space), Rc<[&'a str]>>,
    /// Of every struct that the file declares or imports.
    method_names: Option<FxHashSet<&'a str>>,
}

impl<'a> Members<'a> {
    fn of(&mut self, declared: Declared<'a>) -> Owner {
        let owner = std::ptr::from_ref(declared.declaration);
        if self.indexed.insert(owner) {
            self.index(declared.declaration);
        }
        owner
    }

    #[cold]
    fn index(&mut self, declaration: &'a Declaration) {
        let owner = std::ptr::from_ref(declaration);
        for method in declaration.methods() {
            self.methods.entry((owner, &method.name)).or_insert(method);
        }
        match &declaration.kind {
            DeclarationKind::Struct { fields, .. } => self.index_fields(owner, Space::All, fields),
            DeclarationKind::Enum { variants, .. } => {
                for (variant, index) in variants.iter().zip(0..) {
                    self.variants.entry((owner, &variant.name)).or_insert(index);
                    self.index_fields(owner, Space::All, &variant.fields);
                    self.index_fields(owner, Space::Variant(index), &variant.fields);
                }
            }
            _ => {}
        }
    }

    fn index_fields(&mut self, owner: Owner, space: Space, fields: &'a [Field]) {
        for field in fields {
            let key = (owner, space, field.name.as_str());
            let ty = self.fields.entry(key).or_insert(Some(&field.ty));
            *ty = ty.filter(|&ty| std::ptr::eq(ty, &field.ty) || *ty == field.ty);
        }
    }
}

impl<'a> Declared<'a> {
    pub fn fields(self, space: Space) -> impl Iterator<Item = &'a Field> {
        let (own, variants): (&[Field], &[_]) = match (&self.declaration.kind, space) {
            (DeclarationKind::Struct { fields, .. }, _) => (fields, &[]),
            (DeclarationKind::Enum { variants, .. }, Space::All) => (&[], variants),
            (DeclarationKind::Enum { variants, .. }, Space::Variant(index)) => {
                (&variants[index as usize].fields, &[])
            }
            _ => (&[], &[]),
        };
        own.iter().chain(variants.iter().flat_map(|it| &it.fields))
    }

    pub fn field_names(self, space: Space) -> impl Iterator<Item = &'a str> {
        self.fields(space).map(|field| field.name.as_str())
    }

    pub fn method_names(self) -> impl Iterator<Item = &'a str> {
        self.declaration.methods().iter().map(|it| it.name.as_str())
    }

    pub fn variants(self) -> &'a [Variant] {
        match &self.declaration.kind {
            DeclarationKind::Enum { variants, .. } => variants,
            _ => &[],
        }
    }

    pub fn variant_names(self) -> impl Iterator<Item = &'a str> {
        self.variants().iter().map(|variant| variant.name.as_str())
    }
}

impl<'a> Model<'a> {
    /// The type of a field, or None if there is no such field.
    pub fn field(&mut self, owner: Nominal<'a>, space: Space, name: &'a str) -> Option<Ty> {
        let declared = owner.declared?;
        let key = (self.members.of(declared), space, name);
        Some(match *self.members.fields.get(&key)? {
            Some(written) => self.resolve_inside(written, declared, owner.arguments),
            None => Ty::UNKNOWN,
        })
    }

    /// In the order written. Variants may share a name.
    pub fn distinct_field_names(&mut self, owner: Declared<'a>, space: Space) -> Rc<[&'a str]> {
        let key = (self.members.of(owner), space);
        let names = self.members.field_names.entry(key).or_insert_with(|| {
            let mut seen = FxHashSet::default();
            owner
                .field_names(space)
                .filter(|it| seen.insert(*it))
                .collect()
        });
        names.clone()
    }

    /// Whether any struct that the file declares or imports has a method of this name.
    pub fn is_method_name(&mut self, name: &str) -> bool {
        let names = self.members.method_names.take().unwrap_or_else(|| {
            let globals = self.top_level.clone().into_iter();
            let declared = globals.filter_map(|it| self.global(it)?.declared);
            declared
                .filter(|it| it.is_struct())
                .flat_map(Declared::method_names)
                .collect()
        });
        self.members.method_names.insert(names).contains(name)
    }

    pub fn written_field(&mut self, owner: Declared<'a>, name: &'a str) -> Option<&'a Type> {
        let key = (self.members.of(owner), Space::All, name);
        *self.members.fields.get(&key)?
    }

    pub fn method(&mut self, owner: Declared<'a>, name: &'a str) -> Option<&'a Method> {
        let key = (self.members.of(owner), name);
        self.members.methods.get(&key).copied()
    }

    pub fn variant(&mut self, owner: Declared<'a>, name: &'a str) -> Option<Space> {
        let key = (self.members.of(owner), name);
        self.members.variants.get(&key).copied().map(Space::Variant)
    }
}
