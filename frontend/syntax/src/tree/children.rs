//! The children of each kind of node.

use super::Node;
use crate::ast::*;

/// In source order. A block or a list of effects that is not written is no child.
pub(super) fn of(node: Node<'_>) -> Vec<Node<'_>> {
    let mut children = Children(Vec::new());
    children.of_node(node);
    let Children(mut nodes) = children;
    nodes.retain(|it| !matches!(it, Node::Block(_) | Node::Effects(_)) || !it.span().is_empty());
    nodes.sort_by_key(Node::span);
    nodes
}

struct Children<'a>(Vec<Node<'a>>);

impl<'a> Children<'a> {
    fn add<T>(&mut self, wrap: fn(T) -> Node<'a>, nodes: impl IntoIterator<Item = T>) -> &mut Self {
        self.0.extend(nodes.into_iter().map(wrap));
        self
    }

    fn names(&mut self, names: impl IntoIterator<Item = &'a Ident<'a>>) -> &mut Self {
        self.add(Node::Name, names.into_iter().copied())
    }

    fn of_node(&mut self, node: Node<'a>) -> &mut Self {
        match node {
            Node::Module(items, _) => self.add(Node::Item, items),
            Node::Item(it) => self.add(Node::Decorator, it.decorators).of_item(it),
            Node::Decorator(it) => self
                .names([&it.name])
                .add(Node::DecoratorArgument, it.arguments),
            Node::DecoratorArgument(it) => self.names(&it.name).add(Node::Expr, [it.value]),
            Node::Import(it) => self
                .add(Node::ImportedName, it.names)
                .names([&it.specifier]),
            Node::ImportedName(it) => self.names([&it.name]).names(&it.alias),
            Node::Method(it) => self
                .add(Node::Decorator, it.decorators)
                .of_node(Node::Function(it)),
            Node::Function(it) => self
                .generic(&it.name, it.type_parameters)
                .add(Node::Parameter, it.parameters)
                .add(Node::Annotation, &it.return_type)
                .add(Node::Effects, [&it.effects])
                .add(Node::Block, [&it.body]),
            Node::Lambda(it) => self
                .add(Node::Parameter, it.parameters)
                .add(Node::Annotation, &it.return_type)
                .add(Node::Effects, [&it.effects])
                .add(Node::Block, [&it.body]),
            Node::TypeParameter(it) => self.names([&it.name]).add(Node::Annotation, it.bounds),
            Node::Parameter(Parameter {
                name,
                annotation,
                default: value,
                ..
            })
            | Node::Let(Let {
                name,
                annotation,
                value,
                ..
            }) => self
                .names([name])
                .add(Node::Annotation, annotation)
                .add(Node::Expr, *value),
            Node::Effects(it) => self.names(it.names),
            Node::Struct(it) => self
                .generic(&it.name, it.type_parameters)
                .add(Node::Annotation, it.implements)
                .add(Node::Field, it.fields)
                .add(Node::Method, it.methods),
            Node::Field(it) => self
                .names([&it.name])
                .add(Node::Annotation, [&it.annotation]),
            Node::Enum(it) => self
                .generic(&it.name, it.type_parameters)
                .add(Node::Variant, it.variants),
            Node::Variant(it) => self.names([&it.name]).add(Node::Field, it.fields),
            Node::Interface(it) => self
                .generic(&it.name, it.type_parameters)
                .names(it.fields)
                .add(Node::Method, it.methods),
            Node::Alias(it) => self
                .generic(&it.name, it.type_parameters)
                .add(Node::Annotation, [&it.target]),
            Node::Test(it) => self
                .names([&it.name])
                .add(Node::Effects, [&it.effects])
                .add(Node::Block, [&it.body]),
            Node::Annotation(it) => self.names(it.names),
            Node::Block(it) => self.add(Node::Stmt, it.statements),
            Node::Stmt(it) => self.add(Node::Decorator, it.decorators).of_statement(it),
            Node::Branch(it) => self
                .add(Node::Expr, [it.condition])
                .add(Node::Block, [&it.body]),
            Node::Catch(it) => self.names(&it.name).add(Node::Block, [&it.body]),
            Node::Arm(it) => self
                .add(Node::Pattern, [&it.pattern])
                .add(Node::Expr, it.guard)
                .add(Node::Block, [&it.body]),
            Node::Pattern(it) => match &it.kind {
                PatternKind::Wildcard => self,
                PatternKind::Binding(name) => self.names([name]),
                PatternKind::Value(value) => self.add(Node::Expr, [*value]),
                PatternKind::Destructure { path, fields } => {
                    self.names(*path).add(Node::FieldPattern, *fields)
                }
                PatternKind::Error { bindings } => self.names(*bindings),
            },
            Node::FieldPattern(it) => self.names([&it.name]).add(Node::Pattern, it.pattern),
            Node::Expr(it) => self.of_expression(it),
            Node::FieldValue(it) => self.names([&it.name]).add(Node::Expr, [it.value]),
            Node::Name(_) | Node::Skipped(_) => self,
        }
    }

    fn generic(&mut self, name: &'a Ident<'a>, parameters: &'a [TypeParameter<'a>]) -> &mut Self {
        self.names([name]).add(Node::TypeParameter, parameters)
    }

    fn of_item(&mut self, item: &'a Item<'a>) -> &mut Self {
        match item.kind {
            ItemKind::Import(it) => self.add(Node::Import, [it]),
            ItemKind::Export(names) => self.add(Node::ImportedName, names),
            ItemKind::Function(it) | ItemKind::ExternFunction(it) => self.add(Node::Function, [it]),
            ItemKind::Global(it) | ItemKind::ExternVariable(it) => self.add(Node::Let, [it]),
            ItemKind::Struct(it) => self.add(Node::Struct, [it]),
            ItemKind::Enum(it) => self.add(Node::Enum, [it]),
            ItemKind::Interface(it) => self.add(Node::Interface, [it]),
            ItemKind::Alias(it) => self.add(Node::Alias, [it]),
            ItemKind::Test(it) => self.add(Node::Test, [it]),
            ItemKind::Error => self,
        }
    }

    fn of_statement(&mut self, statement: &'a Stmt<'a>) -> &mut Self {
        match statement.kind {
            StmtKind::Let(it) => self.add(Node::Let, [it]),
            StmtKind::Function(it) => self.add(Node::Function, [it]),
            StmtKind::Expr(it) | StmtKind::Throw(it) | StmtKind::Assert(it) => {
                self.add(Node::Expr, [it])
            }
            StmtKind::Return(value) => self.add(Node::Expr, value),
            StmtKind::If {
                branches,
                otherwise,
            } => self.add(Node::Branch, branches).add(Node::Block, otherwise),
            StmtKind::While { condition, body } => {
                self.add(Node::Expr, [condition]).add(Node::Block, [body])
            }
            StmtKind::For {
                target,
                iterable,
                body,
            } => self
                .add(Node::Pattern, [target])
                .add(Node::Expr, [iterable])
                .add(Node::Block, [body]),
            StmtKind::Match { scrutinee, arms } => {
                self.add(Node::Expr, [scrutinee]).add(Node::Arm, arms)
            }
            StmtKind::With { clauses, body } => self
                .add(Node::Expr, clauses.iter().copied())
                .add(Node::Block, [body]),
            StmtKind::Try {
                body,
                catch,
                finally,
            } => self
                .add(Node::Block, [body])
                .add(Node::Catch, catch)
                .add(Node::Block, finally),
            StmtKind::Loop(it)
            | StmtKind::Routine(it)
            | StmtKind::Unsafe(it)
            | StmtKind::Block(it) => self.add(Node::Block, [it]),
            StmtKind::Break | StmtKind::Continue | StmtKind::Error => self,
        }
    }

    fn of_expression(&mut self, expression: &'a Expr<'a>) -> &mut Self {
        match &expression.kind {
            ExprKind::Lambda(it) => return self.add(Node::Lambda, [*it]),
            ExprKind::Object(fields) => return self.add(Node::FieldValue, *fields),
            ExprKind::Struct(it) => {
                return self
                    .names(it.path)
                    .add(Node::Annotation, it.type_arguments)
                    .add(Node::FieldValue, it.fields);
            }
            ExprKind::Member { member, .. } => self.names([member]),
            ExprKind::Call { type_arguments, .. } => self.add(Node::Annotation, *type_arguments),
            ExprKind::Cast { target, .. } | ExprKind::Is { target, .. } => {
                self.add(Node::Annotation, [*target])
            }
            ExprKind::Channel { element, .. } => self.add(Node::Annotation, *element),
            _ => self,
        };
        expression.for_each_child(|child| self.0.push(Node::Expr(child)));
        self
    }
}
