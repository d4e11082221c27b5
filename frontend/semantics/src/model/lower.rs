//! From types as they are written to types.

use sfnd_syntax::{DeclarationKind, Signature, Type, TypeParameter};

use super::{Declared, Home, Model};
use crate::ty::Bindings;
use crate::{Callable, Parameter, Ty, Uniqueness};

/// How deep a type may go, through aliases too, before it is unknown.
const MAX_DEPTH: u32 = 32;

/// The types inside a declaration with more type parameters than this are unknown.
pub(crate) const MAX_TYPE_PARAMETERS: usize = 32;

/// What a name means if it is a type parameter in scope, or `Self`.
pub(crate) type TypeParameters<'s, 'a> = &'s dyn Fn(&'a str) -> Option<Ty<'a>>;

/// Where a type is written, which decides what its names mean.
#[derive(Clone, Copy)]
struct Site<'s, 'a> {
    home: Home,
    parameters: TypeParameters<'s, 'a>,
    depth: u32,
}

impl<'a> Model<'a> {
    /// A type written in a body of this file.
    pub(crate) fn lower(&self, written: &'a Type, parameters: TypeParameters<'_, 'a>) -> Ty<'a> {
        let site = Site {
            home: self.this,
            parameters,
            depth: 0,
        };
        self.lower_at(written, site)
    }

    /// A type written inside a declaration, whose type parameters are left in it.
    pub fn lower_inside(&self, written: &'a Type, owner: Declared<'a>) -> Ty<'a> {
        self.inside(owner, &[], 0, |site| self.lower_at(written, site))
    }

    /// The type of a declaration's name as an expression.
    pub fn type_of(&self, declared: Declared<'a>) -> Ty<'a> {
        match &declared.declaration.kind {
            DeclarationKind::Function(it) | DeclarationKind::ExternFunction(it) => {
                self.signature(it, declared)
            }
            DeclarationKind::Global(it) | DeclarationKind::ExternVariable(it) => {
                let written = it.ty.as_ref().or(it.literal_type.as_ref());
                written.map_or(Ty::Unknown, |it| self.lower_inside(it, declared))
            }
            DeclarationKind::Struct { .. } | DeclarationKind::Enum { .. } => {
                Ty::Static(self.keep(declared))
            }
            DeclarationKind::Alias { target, .. } => {
                let aliased = self.expand(declared, target, 0).declared();
                aliased.map_or(Ty::Unknown, |it| Ty::Static(self.keep(it)))
            }
            _ => Ty::Unknown,
        }
    }

    /// The type of a function, or of a method of `owner` with its `self`.
    pub(crate) fn signature(&self, signature: &'a Signature, owner: Declared<'a>) -> Ty<'a> {
        self.inside(owner, &signature.type_parameters, 0, |site| {
            self.signature_at(signature, site)
        })
    }

    /// The same for a nested function, which also sees the type parameters around it.
    pub(crate) fn nested_signature(
        &self,
        signature: &'a Signature,
        outer: TypeParameters<'_, 'a>,
    ) -> Ty<'a> {
        let home = self.this;
        let parameters =
            |name| (self.parameter(&signature.type_parameters, home, name)).or_else(|| outer(name));
        let site = Site {
            home,
            parameters: &parameters,
            depth: 0,
        };
        self.signature_at(signature, site)
    }

    /// A struct or an interface with its own type parameters as arguments: the type of `self`.
    pub(crate) fn self_type(&self, owner: Declared<'a>) -> Ty<'a> {
        let parameters = owner.declaration.type_parameters().iter();
        let arguments = parameters.map(|it| self.parameter_type(it, owner.home));
        self.instance(owner, self.list(arguments))
    }

    pub(crate) fn parameter_type(&self, declaration: &'a TypeParameter, home: Home) -> Ty<'a> {
        Ty::Parameter(self.keep(Parameter { declaration, home }))
    }

    /// The interfaces that bound a type parameter.
    pub fn bounds(&self, parameter: &'a Parameter<'a>) -> impl Iterator<Item = Ty<'a>> {
        let is_itself = move |name| parameter.declaration.name == name;
        let parameters = move |name: &'a str| is_itself(name).then_some(Ty::Parameter(parameter));
        parameter.declaration.bounds.iter().map(move |bound| {
            let site = Site {
                home: parameter.home,
                parameters: &parameters,
                depth: 0,
            };
            self.lower_at(bound, site)
        })
    }

    pub(crate) fn lower_claims(&self, written: &'a [Type], owner: Declared<'a>) -> &'a [Ty<'a>] {
        let key = std::ptr::from_ref(owner.declaration);
        if let Some(known) = self.claims.borrow().get(&key) {
            return known;
        }
        let claims = self.list(written.iter().map(|it| self.lower_inside(it, owner)));
        self.claims.borrow_mut().insert(key, claims);
        claims
    }

    fn inside(
        &self,
        owner: Declared<'a>,
        of_method: &'a [TypeParameter],
        depth: u32,
        lower: impl FnOnce(Site<'_, 'a>) -> Ty<'a>,
    ) -> Ty<'a> {
        let (home, of_owner) = (owner.home, owner.declaration.type_parameters());
        let has_self = owner.is_struct() || owner.is_interface();
        let parameters = |name| match name {
            "Self" if has_self => Some(self.self_type(owner)),
            _ => (self.parameter(of_method, home, name))
                .or_else(|| self.parameter(of_owner, home, name)),
        };
        lower(Site {
            home,
            parameters: &parameters,
            depth,
        })
    }

    fn parameter(&self, list: &'a [TypeParameter], home: Home, name: &str) -> Option<Ty<'a>> {
        if list.len() > MAX_TYPE_PARAMETERS {
            return Some(Ty::Unknown);
        }
        let found = list.iter().find(|it| it.name == name)?;
        Some(self.parameter_type(found, home))
    }

    fn signature_at(&self, signature: &'a Signature, site: Site<'_, 'a>) -> Ty<'a> {
        let parameters = signature.parameters.iter().map(|it| match &it.ty {
            Some(written) => self.lower_at(written, site),
            None if it.name == "self" => (site.parameters)("Self").unwrap_or(Ty::Unknown),
            None => Ty::Unknown,
        });
        let written = signature.return_type.as_ref();
        let result = match written.map_or(Ty::Void, |it| self.lower_at(it, site)) {
            result if signature.is_async && result != Ty::Void => Ty::Task(self.keep(result)),
            result => result,
        };
        Ty::Function(self.keep(Callable {
            parameters: self.list(parameters),
            required: signature.required() as u32,
            is_variadic: signature.is_variadic,
            result,
            effects: &signature.effects,
        }))
    }

    fn lower_at(&self, written: &'a Type, mut site: Site<'_, 'a>) -> Ty<'a> {
        site.depth += 1;
        if site.depth > MAX_DEPTH {
            return Ty::Unknown;
        }
        let lower = |written: &'a Type| self.lower_at(written, site);
        match *written {
            Type::Named {
                ref name,
                ref arguments,
            } => self.lower_name(name, arguments, site),
            Type::Moved(ref inner) => lower(inner),
            Type::Array(ref element) => Ty::Array(self.keep(lower(element))),
            Type::Optional(ref inner) => self.optional(lower(inner)),
            Type::Pointer {
                qualifier,
                ref pointee,
            } => {
                let pointee = self.keep(match (lower(pointee), pointee.name()) {
                    (Ty::Unknown, Some(name)) => Ty::Opaque(self.keep(name)),
                    (pointee, _) => pointee,
                });
                Ty::Pointer { qualifier, pointee }
            }
            Type::Reference {
                mutable,
                ref referent,
            } => Ty::Reference {
                mutable,
                referent: self.keep(lower(referent)),
            },
            Type::Function(ref function) => self.bounded(Ty::Function(self.keep(Callable {
                parameters: self.list(function.parameters.iter().map(lower)),
                required: function.parameters.len() as u32,
                is_variadic: false,
                result: function.return_type.as_ref().map_or(Ty::Void, lower),
                effects: &function.effects,
            }))),
            Type::Union(ref members) => self.union(members.iter().map(lower)),
            Type::Tuple(ref parts) => {
                self.bounded(Ty::Tuple(self.keep(self.list(parts.iter().map(lower)))))
            }
            Type::Record(ref fields) => {
                let fields = fields.iter().map(|(name, it)| (name.as_str(), lower(it)));
                self.bounded(Ty::Record(self.keep(self.list(fields))))
            }
            Type::Intersection(_) | Type::Malformed(_) => Ty::Unknown,
        }
    }

    fn lower_name(&self, name: &'a str, arguments: &'a [Type], site: Site<'_, 'a>) -> Ty<'a> {
        if let Some(ty) = Ty::primitive(name).or_else(|| (site.parameters)(name)) {
            return ty;
        }
        let arguments = self.list(arguments.iter().map(|it| self.lower_at(it, site)));
        let declared = self.declared_in(site.home, name);
        if let Some(ty) = self.owned_type(name, arguments, declared) {
            return ty;
        }
        match declared.map(|it| (it, &it.declaration.kind)) {
            Some((alias, DeclarationKind::Alias { target, .. })) => {
                let bindings = Bindings::new(alias.declaration.type_parameters(), arguments);
                bindings.apply(self, self.expand(alias, target, site.depth))
            }
            Some((it, _)) if it.is_struct() || it.is_enum() || it.is_interface() => {
                self.instance(it, arguments)
            }
            _ if name == "null" => Ty::Null,
            _ if matches!(name, "opaque" | "OwnedBuf") => Ty::Opaque(self.keep(name)),
            _ => Ty::Unknown,
        }
    }

    /// The runtime's own `Task` and `Channel` structs are not what these names mean to a program.
    fn owned_type(
        &self,
        name: &'a str,
        arguments: &'a [Ty<'a>],
        declared: Option<Declared<'a>>,
    ) -> Option<Ty<'a>> {
        let inner = arguments.first().unwrap_or(&Ty::Unknown);
        let ty = match name {
            "Task" if arguments.is_empty() => Some(Ty::Opaque(&"Task")),
            "Task" => Some(Ty::Task(inner)),
            "Channel" | "channel" => Some(Ty::Channel(inner)),
            "Linear" => Some(Ty::Owned(Uniqueness::Linear, inner)),
            "Affine" => Some(Ty::Owned(Uniqueness::Affine, inner)),
            "OwnedBuf" => None,
            _ => return None,
        };
        self.note_owned_value();
        let is_program_type =
            |it: Declared| it.is_in_module() && it.declaration.as_function().is_none();
        ty.filter(|_| !declared.is_some_and(is_program_type))
    }

    fn expand(&self, alias: Declared<'a>, target: &'a Type, depth: u32) -> Ty<'a> {
        let key = std::ptr::from_ref(target);
        if let Some(&known) = self.aliases.borrow().get(&key) {
            return known;
        }
        // An alias that leads back to itself finds this.
        self.aliases.borrow_mut().insert(key, Ty::Unknown);
        let ty = self.bounded(self.inside(alias, &[], depth, |site| self.lower_at(target, site)));
        self.aliases.borrow_mut().insert(key, ty);
        ty
    }
}
