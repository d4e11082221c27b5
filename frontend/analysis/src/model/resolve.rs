//! From types as they are written to types in the table.

use sfnd_syntax::{DeclarationKind, Signature, Type, TypeParameter};

use super::{Callable, Declared, Kind, List, Model, Nominal, Ty};
use crate::ModuleId;
use crate::scope::Scope;

/// How deep a type may go, through aliases too, before it is unknown.
const MAX_DEPTH: u32 = 32;

/// The types inside a declaration with more type parameters than this are unknown.
pub(crate) const MAX_TYPE_PARAMETERS: usize = 32;

/// Where a type is written, which decides what its names mean.
#[derive(Clone, Copy)]
struct Site<'s, 'a> {
    module: Option<ModuleId>,
    /// Those of the enclosing declaration, standing for `arguments`.
    parameters: &'a [TypeParameter],
    arguments: List,
    /// Those of a function, which stand for anything.
    free: &'a [TypeParameter],
    /// The same, inside a body.
    in_scope: Option<&'s Scope<'a, ()>>,
    depth: u32,
}

impl<'a> Site<'_, 'a> {
    fn inside(owner: Declared<'a>, arguments: List) -> Self {
        Site {
            module: owner.module,
            parameters: owner.declaration.type_parameters(),
            arguments,
            free: &[],
            in_scope: None,
            depth: 0,
        }
    }
}

impl<'a> Model<'a> {
    /// A type written in this file, where `type_parameters` are in scope.
    pub fn resolve(&mut self, written: &'a Type, type_parameters: &Scope<'a, ()>) -> Ty {
        let site = Site {
            module: Some(self.this),
            parameters: &[],
            arguments: List::default(),
            free: &[],
            in_scope: Some(type_parameters),
            depth: 0,
        };
        self.resolve_at(written, site)
    }

    /// A type written inside the declaration `owner`, whose type parameters stand for `arguments`.
    pub fn resolve_inside(
        &mut self,
        written: &'a Type,
        owner: Declared<'a>,
        arguments: List,
    ) -> Ty {
        self.resolve_once(written, Site::inside(owner, arguments))
    }

    /// The type of a function, or of a method of `owner` with its `self`.
    pub fn signature(
        &mut self,
        signature: &'a Signature,
        owner: Declared<'a>,
        arguments: List,
    ) -> Ty {
        let key = (std::ptr::from_ref(signature), arguments);
        if let Some(&known) = self.signatures.get(&key) {
            return known;
        }
        let site = Site {
            free: &signature.type_parameters,
            ..Site::inside(owner, arguments)
        };
        let parameters = &signature.parameters;
        let callable = Callable {
            parameters: self.list_of(parameters, |model, parameter| {
                model.resolve_optional(parameter.ty.as_ref(), site)
            }),
            required: signature.required() as u32,
            result: match &signature.return_type {
                Some(written) => self.resolve_at(written, site),
                None => Ty::VOID,
            },
            effects: &signature.effects,
        };
        let ty = self.add(Kind::Function(callable));
        self.signatures.insert(key, ty);
        ty
    }

    /// The type of the values of a struct, enum or interface.
    pub fn instance(&mut self, declared: Declared<'a>, arguments: List) -> Ty {
        let nominal = self.named(declared, declared.name(), arguments);
        self.add(Kind::Nominal(nominal))
    }

    /// The same, where it is written as `name`.
    pub fn named(&self, declared: Declared<'a>, name: &str, arguments: List) -> Nominal<'a> {
        let is_generic = !declared.declaration.type_parameters().is_empty();
        Nominal {
            name: declared.name(),
            declared: Some(declared),
            arguments,
            is_erased: name != declared.name() || (is_generic && !self.is_own(declared)),
        }
    }

    fn resolve_optional(&mut self, written: Option<&'a Type>, site: Site<'_, 'a>) -> Ty {
        written.map_or(Ty::UNKNOWN, |written| self.resolve_at(written, site))
    }

    fn resolve_once(&mut self, written: &'a Type, site: Site<'_, 'a>) -> Ty {
        let key = (std::ptr::from_ref(written), site.arguments);
        if let Some(&known) = self.resolved.get(&key) {
            return known;
        }
        // An alias that leads back to itself finds this.
        self.resolved.insert(key, Ty::UNKNOWN);
        let ty = self.resolve_at(written, site);
        self.resolved.insert(key, ty);
        ty
    }

    fn resolve_at(&mut self, written: &'a Type, mut site: Site<'_, 'a>) -> Ty {
        site.depth += 1;
        if site.depth > MAX_DEPTH
            || site.parameters.len().max(site.free.len()) > MAX_TYPE_PARAMETERS
        {
            return Ty::UNKNOWN;
        }
        let kind = match written {
            Type::Named { name, arguments } => return self.resolve_name(name, arguments, site),
            Type::Moved(inner) => return self.resolve_at(inner, site),
            Type::Array(element) => Kind::Array(self.resolve_at(element, site)),
            Type::Optional(inner) => Kind::Optional(self.resolve_at(inner, site)),
            Type::Function(function) => Kind::Function(Callable {
                parameters: self.resolve_all(&function.parameters, site),
                required: function.parameters.len() as u32,
                result: self.resolve_optional(function.return_type.as_ref(), site),
                effects: &function.effects,
            }),
            _ => return Ty::UNKNOWN,
        };
        self.add(kind)
    }

    fn resolve_all(&mut self, written: &'a [Type], site: Site<'_, 'a>) -> List {
        self.list_of(written, |model, ty| model.resolve_at(ty, site))
    }

    fn resolve_name(&mut self, name: &'a str, arguments: &'a [Type], site: Site<'_, 'a>) -> Ty {
        if let Some(primitive) = Ty::of_primitive_name(name) {
            return primitive;
        }
        if name == "void" {
            return Ty::VOID;
        }
        let position =
            |parameters: &[TypeParameter]| parameters.iter().position(|it| it.name == name);
        if position(site.free).is_some() || site.in_scope.is_some_and(|it| it.find(name).is_some())
        {
            return Ty::UNKNOWN;
        }
        if let Some(index) = position(site.parameters) {
            return self.nth(site.arguments, index);
        }
        let is_owned = is_owned_name(name);
        self.has_owned_values |= is_owned;
        // The runtime's own `Task` and `Channel` structs are not what these names mean to a program.
        let declared = self.type_name(site.module, name);
        let declared = declared.filter(|it| !is_owned || it.module.is_some());
        match declared.map(|it| (it, &it.declaration.kind)) {
            Some((alias, DeclarationKind::Alias { target, .. })) => {
                self.expand(alias, target, site.depth)
            }
            Some((it, _)) if it.is_struct() || it.is_enum() || it.is_interface() => {
                let arguments = self.resolve_all(arguments, site);
                self.add(Kind::Nominal(self.named(it, name, arguments)))
            }
            _ if is_owned => {
                let arguments = self.resolve_all(arguments, site);
                self.add(Kind::Nominal(Nominal {
                    name,
                    declared: None,
                    arguments,
                    is_erased: false,
                }))
            }
            _ => Ty::UNKNOWN,
        }
    }

    fn expand(&mut self, alias: Declared<'a>, target: &'a Type, depth: u32) -> Ty {
        let site = Site {
            depth,
            ..Site::inside(alias, List::default())
        };
        let ty = self.resolve_once(target, site);
        // `sfn` sees through no alias. Only a declared type can carry the mark of that, so any other stays unknown.
        match self.kind(ty) {
            Kind::Nominal(nominal) if !is_owned_name(nominal.name) => {
                self.add(Kind::Nominal(Nominal {
                    is_erased: true,
                    ..nominal
                }))
            }
            _ => Ty::UNKNOWN,
        }
    }
}

fn is_owned_name(name: &str) -> bool {
    matches!(
        name,
        "Task" | "Channel" | "channel" | "Linear" | "Affine" | "OwnedBuf"
    )
}
