//! A declaration together with where it is.

use sfnd_syntax::{Declaration, DeclarationKind, Field, Signature, Variant};

use crate::{ModuleId, Symbol};

/// Where the names inside a declaration are looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    Module(ModuleId),
    Runtime,
    /// The language provides it, and no source declares it.
    Builtin,
}

#[derive(Clone, Copy, Debug)]
pub struct Declared<'a> {
    pub home: Home,
    pub declaration: &'a Declaration,
}

impl PartialEq for Declared<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.declaration, other.declaration)
            || (self.home == other.home && self.name() == other.name())
    }
}

impl Eq for Declared<'_> {}

impl<'a> From<Symbol<'a>> for Declared<'a> {
    fn from(symbol: Symbol<'a>) -> Self {
        Declared {
            home: Home::Module(symbol.module),
            declaration: symbol.declaration,
        }
    }
}

impl<'a> Declared<'a> {
    pub fn name(self) -> &'a str {
        &self.declaration.name
    }

    /// Whether a module of the program declares it, and not the runtime or the language.
    pub fn is_in_module(self) -> bool {
        matches!(self.home, Home::Module(_))
    }

    pub fn is_struct(self) -> bool {
        matches!(self.declaration.kind, DeclarationKind::Struct { .. })
    }

    pub fn is_enum(self) -> bool {
        matches!(self.declaration.kind, DeclarationKind::Enum { .. })
    }

    pub fn is_interface(self) -> bool {
        matches!(self.declaration.kind, DeclarationKind::Interface { .. })
    }

    pub fn is_generic(self) -> bool {
        !self.declaration.type_parameters().is_empty()
    }

    /// The signature of a function that is not extern.
    pub fn defined_function(self) -> Option<&'a Signature> {
        match &self.declaration.kind {
            DeclarationKind::Function(signature) => Some(signature),
            _ => None,
        }
    }

    pub fn variants(self) -> &'a [Variant] {
        match &self.declaration.kind {
            DeclarationKind::Enum { variants, .. } => variants,
            _ => &[],
        }
    }

    /// Those of a struct or of one variant. With no variant named, those of all an enum's variants.
    pub fn fields(self, variant: Option<u32>) -> impl Iterator<Item = &'a Field> {
        let (own, variants): (&[Field], &[Variant]) = match (&self.declaration.kind, variant) {
            (DeclarationKind::Struct { fields, .. }, _) => (fields, &[]),
            (_, None) => (&[], self.variants()),
            (_, Some(index)) => {
                let variant = self.variants().get(index as usize);
                (variant.map_or(&[], |it| &it.fields), &[])
            }
        };
        own.iter().chain(variants.iter().flat_map(|it| &it.fields))
    }

    pub fn method_names(self) -> impl Iterator<Item = &'a str> {
        self.declaration.methods().iter().map(|it| it.name.as_str())
    }

    pub fn variant_names(self) -> impl Iterator<Item = &'a str> {
        self.variants().iter().map(|variant| variant.name.as_str())
    }
}
