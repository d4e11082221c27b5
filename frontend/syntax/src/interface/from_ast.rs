//! Cuts a syntax tree down to its outline.

use super::*;
use crate::ast::{self, ExprKind, ItemKind, UnaryOperator};

impl From<&ast::Module<'_>> for Outline {
    fn from(module: &ast::Module<'_>) -> Outline {
        let Outline {
            mut interface,
            mut spans,
            is_damaged,
        } = Outline::default();
        let declarations = module.items.iter().filter_map(ast::Item::name);
        spans.declarations = declarations.map(|name| name.span).collect();
        spans.declarations.shrink_to_fit();
        interface
            .declarations
            .reserve_exact(spans.declarations.len());
        let imports = (module.items.iter()).filter(|it| matches!(it.kind, ItemKind::Import(_)));
        let import_count = imports.count();
        interface.imports.reserve_exact(import_count);
        spans.imports.reserve_exact(import_count);
        interface.doubtful_words = module.doubtful_words.iter().map(Name::new).collect();
        for item in module.items {
            match item.kind {
                ItemKind::Import(import) => {
                    interface.imports.push(Import {
                        specifier: import.specifier.into(),
                        reexport: import.reexport,
                        names: import.names.iter().map(Into::into).collect(),
                    });
                    spans.imports.push(ImportSpans {
                        specifier: import.specifier.span,
                        names: import.names.iter().map(|it| it.name.span).collect(),
                    });
                }
                ItemKind::Export(names) => {
                    interface.exports.extend(names.iter().map(Into::into));
                    spans.exports.extend(names.iter().map(|it| it.name.span));
                }
                _ => interface.declarations.extend(item.declaration()),
            }
        }
        uses::note(module, &mut interface.declarations);
        Outline {
            interface,
            spans,
            is_damaged,
        }
    }
}

impl ast::Item<'_> {
    /// What an interface keeps of this item; imports and export lists declare nothing.
    pub fn declaration(&self) -> Option<Declaration> {
        let kind = match self.kind {
            ItemKind::Import(_) | ItemKind::Export(_) | ItemKind::Error => return None,
            ItemKind::Function(function) => DeclarationKind::Function(function.into()),
            ItemKind::ExternFunction(function) => DeclarationKind::ExternFunction(function.into()),
            ItemKind::ExternVariable(variable) => DeclarationKind::ExternVariable(variable.into()),
            ItemKind::Global(variable) => DeclarationKind::Global(variable.into()),
            ItemKind::Struct(it) => DeclarationKind::Struct {
                type_parameters: each(it.type_parameters),
                implements: each(it.implements),
                fields: each(it.fields),
                methods: each(it.methods),
            },
            ItemKind::Enum(it) => DeclarationKind::Enum {
                type_parameters: each(it.type_parameters),
                variants: each(it.variants),
            },
            ItemKind::Interface(it) => DeclarationKind::Interface {
                type_parameters: each(it.type_parameters),
                methods: each(it.methods),
            },
            ItemKind::Alias(it) => DeclarationKind::Alias {
                type_parameters: each(it.type_parameters),
                target: it.target.ty.clone(),
            },
            ItemKind::Test(test) => {
                let effects = names(test.effects);
                match test.hook {
                    Some(hook) => DeclarationKind::Hook { hook, effects },
                    None => DeclarationKind::Test { effects },
                }
            }
        };
        Some(Declaration {
            name: self.name()?.into(),
            kind,
            decorators: each(self.decorators),
            exported: self.exported,
            is_incomplete: self.is_incomplete,
            is_flawed: self.flaw == ast::Flaw::OutsideBodies,
        })
    }
}

fn each<'n, Node, Kept: From<&'n Node>>(nodes: &'n [Node]) -> Box<[Kept]> {
    nodes.iter().map(Kept::from).collect()
}

fn names(effects: ast::Effects<'_>) -> Box<[Name]> {
    effects.names.iter().map(|&effect| effect.into()).collect()
}

fn type_of(annotation: Option<ast::Annotation<'_>>) -> Option<Type> {
    annotation.map(|annotation| annotation.ty.clone())
}

impl From<ast::Ident<'_>> for Name {
    fn from(ident: ast::Ident<'_>) -> Name {
        Name::new(ident.name)
    }
}

impl From<&ast::Decorator<'_>> for Name {
    fn from(decorator: &ast::Decorator<'_>) -> Name {
        decorator.name.into()
    }
}

impl From<&ast::Annotation<'_>> for Type {
    fn from(annotation: &ast::Annotation<'_>) -> Type {
        annotation.ty.clone()
    }
}

impl From<&ast::ImportedName<'_>> for ImportedName {
    fn from(it: &ast::ImportedName<'_>) -> ImportedName {
        ImportedName {
            name: it.name.into(),
            alias: it.alias.map(Into::into),
        }
    }
}

impl From<&ast::Function<'_>> for Signature {
    fn from(function: &ast::Function<'_>) -> Signature {
        Signature {
            is_async: function.is_async,
            is_unsafe: function.is_unsafe,
            is_variadic: function.ellipsis.is_some(),
            type_parameters: each(function.type_parameters),
            parameters: each(function.parameters),
            return_type: type_of(function.return_type),
            effects: names(function.effects),
        }
    }
}

impl From<&ast::Function<'_>> for Method {
    fn from(function: &ast::Function<'_>) -> Method {
        Method {
            name: function.name.into(),
            decorators: each(function.decorators),
            signature: function.into(),
        }
    }
}

impl From<&ast::TypeParameter<'_>> for TypeParameter {
    fn from(it: &ast::TypeParameter<'_>) -> TypeParameter {
        TypeParameter {
            name: it.name.into(),
            bounds: each(it.bounds),
        }
    }
}

impl From<&ast::Parameter<'_>> for Parameter {
    fn from(it: &ast::Parameter<'_>) -> Parameter {
        Parameter {
            name: it.name.into(),
            ty: type_of(it.annotation),
            has_default: it.default.is_some(),
            change: None,
        }
    }
}

impl From<&ast::Field<'_>> for Field {
    fn from(it: &ast::Field<'_>) -> Field {
        Field {
            name: it.name.into(),
            mutable: it.mutable,
            ty: it.annotation.ty.clone(),
            reads: FieldReads::default(),
        }
    }
}

impl From<&ast::Variant<'_>> for Variant {
    fn from(it: &ast::Variant<'_>) -> Variant {
        Variant {
            name: it.name.into(),
            fields: each(it.fields),
        }
    }
}

impl From<&ast::Let<'_>> for Variable {
    fn from(it: &ast::Let<'_>) -> Variable {
        Variable {
            mutable: it.mutable,
            thread_local: it.thread_local,
            ty: type_of(it.annotation),
            literal_type: (it.value.filter(|_| it.annotation.is_none())).and_then(literal_type),
            is_scalar_literal: it.value.is_some_and(|value| {
                !matches!(value.kind, ExprKind::Struct(_) | ExprKind::Array(_))
                    && literal_type(value).is_some()
            }),
        }
    }
}

fn literal_type(value: &ast::Expr<'_>) -> Option<Type> {
    Some(match value.kind {
        ExprKind::Int(_) => Type::named("int"),
        ExprKind::Float(_) => Type::named("float"),
        ExprKind::String { .. } => Type::named("string"),
        ExprKind::Boolean(_) => Type::named("boolean"),
        ExprKind::Unary {
            operator: UnaryOperator::Negate,
            operand,
        } if matches!(operand.kind, ExprKind::Int(_) | ExprKind::Float(_)) => {
            literal_type(operand)?
        }
        ExprKind::Struct(&ast::StructLiteral {
            path: &[name],
            type_arguments,
            ..
        }) => Type::Named {
            name: name.into(),
            arguments: each(type_arguments),
        },
        ExprKind::Array([first, others @ ..]) => {
            let element = literal_type(first)?;
            let is_alike = |other: &&ast::Expr<'_>| literal_type(other).as_ref() == Some(&element);
            others
                .iter()
                .all(is_alike)
                .then(|| Type::Array(Box::new(element)))?
        }
        _ => return None,
    })
}
