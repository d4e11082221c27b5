//! Programs in which everything is known by identity, and what they evaluate to.

use std::fmt::{self, Display, Formatter};

/// An index into a [`World`].
pub type Id = usize;

#[derive(Default, Clone)]
pub struct World(pub Vec<Entity>);

#[derive(Clone)]
pub enum Entity {
    Constant(Value),
    Struct {
        fields: Vec<(&'static str, Type)>,
        methods: Vec<(&'static str, Function)>,
    },
    Enum(Vec<&'static str>),
    Function(Function),
    /// A function that returns the prelude's `Error`, with this message.
    Failure(String),
}

#[derive(Clone)]
pub struct Function {
    /// Without `self`.
    pub parameters: Vec<Parameter>,
    pub returns: Type,
    pub body: Body,
}

#[derive(Clone)]
pub struct Parameter {
    pub ty: Type,
    pub default: Option<Expr>,
}

#[derive(Clone)]
pub enum Body {
    Return(Expr),
    /// A result for each variant of the first parameter.
    Match(Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Int,
    Text,
    Named(Id),
}

#[derive(Clone)]
pub enum Value {
    Int(i64),
    Text(String),
    Struct(Vec<Value>),
    Variant(usize),
}

/// How it is written in its module, and what it means.
#[derive(Clone)]
pub struct Expr {
    pub text: String,
    pub kind: ExprKind,
}

#[derive(Clone)]
pub enum ExprKind {
    Value(Value),
    Local(usize),
    Sum(Box<[Expr; 2]>),
    Call(Id, Vec<Expr>),
    /// A struct, the place of its method, the receiver and the arguments.
    Method(Id, usize, Box<Expr>, Vec<Expr>),
    Field(Box<Expr>, usize),
    Construct(Vec<Expr>),
}

impl World {
    pub fn add(&mut self, entity: Entity) -> Id {
        self.0.push(entity);
        self.0.len() - 1
    }

    pub fn evaluate(&self, expression: &Expr, locals: &[Value]) -> Value {
        let all = |list: &[Expr]| Vec::from_iter(list.iter().map(|it| self.evaluate(it, locals)));
        match &expression.kind {
            ExprKind::Value(value) => value.clone(),
            ExprKind::Local(place) => locals[*place].clone(),
            ExprKind::Construct(fields) => Value::Struct(all(fields)),
            ExprKind::Sum(terms) => match all(&**terms).as_slice() {
                [Value::Int(left), Value::Int(right)] => Value::Int(left + right),
                _ => unreachable!("only integers are added"),
            },
            ExprKind::Field(object, place) => match self.evaluate(object, locals) {
                Value::Struct(mut fields) => fields.swap_remove(*place),
                _ => unreachable!("only structs have fields"),
            },
            ExprKind::Call(id, arguments) => match &self.0[*id] {
                Entity::Function(function) => self.call(function, None, all(arguments)),
                _ => unreachable!("only functions are called"),
            },
            ExprKind::Method(id, place, receiver, arguments) => match &self.0[*id] {
                Entity::Struct { methods, .. } => {
                    let receiver = self.evaluate(receiver, locals);
                    self.call(&methods[*place].1, Some(receiver), all(arguments))
                }
                _ => unreachable!("only structs have methods"),
            },
        }
    }

    fn call(&self, function: &Function, receiver: Option<Value>, given: Vec<Value>) -> Value {
        let defaults = function.parameters[given.len()..]
            .iter()
            .flat_map(|it| &it.default);
        let defaults = defaults.map(|it| self.evaluate(it, &[]));
        let locals = Vec::from_iter(receiver.into_iter().chain(given).chain(defaults));
        match (&function.body, locals.first()) {
            (Body::Return(value), _) => self.evaluate(value, &locals),
            (Body::Match(arms), Some(Value::Variant(tag))) => self.evaluate(&arms[*tag], &locals),
            _ => unreachable!("only enums are matched"),
        }
    }
}

impl Value {
    /// That of a constant.
    pub fn ty(&self) -> Type {
        match self {
            Self::Text(_) => Type::Text,
            _ => Type::Int,
        }
    }

    pub fn literal(&self) -> Expr {
        let text = match self {
            Self::Text(text) => format!("\"{text}\""),
            _ => self.to_string(),
        };
        let kind = ExprKind::Value(self.clone());
        Expr { text, kind }
    }
}

/// As it is printed.
impl Display for Value {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
            _ => unreachable!("only integers and strings are printed"),
        }
    }
}
