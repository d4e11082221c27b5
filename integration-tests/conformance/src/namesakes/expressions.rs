//! Random expressions of a given type, from what one place in a module can name.

use fastrand::Rng;

use super::model::{Entity, Expr, ExprKind, Function, Id, Type, Value, World};

pub type Names = Vec<(&'static str, Id)>;

pub struct Scope<'a> {
    pub world: &'a World,
    pub names: &'a Names,
    /// They hide the module's names.
    pub locals: Vec<(&'static str, Type)>,
}

#[derive(Clone, Copy)]
enum Choice<'a> {
    Local(usize),
    Named(&'static str, Id),
    Field(Id, usize, &'static str),
    Method(Id, usize, &'a (&'static str, Function)),
    Sum,
}

impl<'a> Scope<'a> {
    pub fn new(world: &'a World, names: &'a Names) -> Self {
        let locals = Vec::new();
        Self {
            world,
            names,
            locals,
        }
    }

    /// `None` if no way was found to make one.
    pub fn expression(&self, rng: &mut Rng, ty: Type, depth: u32) -> Option<Expr> {
        let mut choices = self.choices(ty, depth);
        rng.shuffle(&mut choices);
        let made = choices
            .into_iter()
            .take(4)
            .find_map(|it| self.make(rng, it, depth));
        made.or_else(|| literal(rng, ty).map(|it| it.literal()))
    }

    /// One of the module's names for it.
    pub fn spell(&self, rng: &mut Rng, ty: Type) -> Option<&'static str> {
        match ty {
            Type::Int => Some("int"),
            Type::Text => Some("string"),
            Type::Named(id) => {
                let names = Vec::from_iter(self.names.iter().filter(|it| it.1 == id));
                rng.choice(names).map(|it| it.0)
            }
        }
    }

    pub fn visible(&self) -> impl Iterator<Item = (&'static str, Id)> {
        let is_hidden = |name: &str| self.locals.iter().any(|it| it.0 == name);
        self.names
            .iter()
            .copied()
            .filter(move |it| !is_hidden(it.0))
    }

    fn choices(&self, ty: Type, depth: u32) -> Vec<Choice<'a>> {
        let locals = self.locals.iter().enumerate().filter(|it| it.1.1 == ty);
        let mut choices = Vec::from_iter(locals.map(|it| Choice::Local(it.0)));
        let mut receivers = Vec::from_iter(self.locals.iter().map(|it| it.1));
        for (name, id) in self.visible() {
            let gives = match &self.world.0[id] {
                Entity::Constant(value) => value.ty(),
                Entity::Function(function) if depth > 0 => function.returns,
                Entity::Struct { .. } | Entity::Enum(_) => Type::Named(id),
                _ => continue,
            };
            receivers.push(gives);
            choices.extend((gives == ty).then_some(Choice::Named(name, id)));
        }
        for receiver in receivers.into_iter().filter(|_| depth > 0) {
            if let Type::Named(id) = receiver
                && let Entity::Struct { fields, methods } = &self.world.0[id]
            {
                let fields = fields.iter().enumerate().filter(|it| it.1.1 == ty);
                choices.extend(fields.map(|(place, it)| Choice::Field(id, place, it.0)));
                let methods = methods.iter().enumerate().filter(|it| it.1.1.returns == ty);
                choices.extend(methods.map(|(place, it)| Choice::Method(id, place, it)));
            }
        }
        choices.extend((ty == Type::Int && depth > 0).then_some(Choice::Sum));
        choices
    }

    fn make(&self, rng: &mut Rng, choice: Choice, depth: u32) -> Option<Expr> {
        let below = depth.saturating_sub(1);
        let (text, kind) = match choice {
            Choice::Local(place) => (self.locals[place].0.to_owned(), ExprKind::Local(place)),
            Choice::Named(name, id) => return self.named(rng, name, id, below),
            Choice::Sum => {
                let left = self.expression(rng, Type::Int, below)?;
                let right = self.expression(rng, Type::Int, below)?;
                let text = format!("{} + {}", left.text, right.text);
                (text, ExprKind::Sum(Box::new([left, right])))
            }
            Choice::Field(id, place, name) => {
                let object = self.receiver(rng, id, below)?;
                (
                    format!("{}.{name}", object.text),
                    ExprKind::Field(object, place),
                )
            }
            Choice::Method(id, place, (name, method)) => {
                let object = self.receiver(rng, id, below)?;
                let (list, arguments) = self.arguments(rng, method, below)?;
                let text = format!("{}.{name}({list})", object.text);
                (text, ExprKind::Method(id, place, object, arguments))
            }
        };
        Some(Expr { text, kind })
    }

    /// `sfn` cannot lower a member of a literal in every place.
    fn receiver(&self, rng: &mut Rng, id: Id, depth: u32) -> Option<Box<Expr>> {
        let mut tries = (0..3).filter_map(|_| self.expression(rng, Type::Named(id), depth));
        tries
            .find(|it| !matches!(it.kind, ExprKind::Construct(_)))
            .map(Box::new)
    }

    fn named(&self, rng: &mut Rng, name: &str, id: Id, depth: u32) -> Option<Expr> {
        let (text, kind) = match &self.world.0[id] {
            Entity::Constant(value) => (name.to_owned(), ExprKind::Value(value.clone())),
            Entity::Enum(variants) => {
                let tag = rng.usize(..variants.len());
                (
                    format!("{name}.{}", variants[tag]),
                    ExprKind::Value(Value::Variant(tag)),
                )
            }
            Entity::Struct { fields, .. } => {
                let values = fields.iter().map(|it| self.expression(rng, it.1, depth));
                let values = values.collect::<Option<Vec<_>>>()?;
                let pairs = fields.iter().zip(&values);
                let pairs =
                    Vec::from_iter(pairs.map(|(it, value)| format!("{}: {}", it.0, value.text)));
                (
                    format!("{name} {{ {} }}", pairs.join(", ")),
                    ExprKind::Construct(values),
                )
            }
            Entity::Function(function) => {
                let (list, arguments) = self.arguments(rng, function, depth)?;
                (format!("{name}({list})"), ExprKind::Call(id, arguments))
            }
            Entity::Failure(_) => return None,
        };
        Some(Expr { text, kind })
    }

    fn arguments(
        &self,
        rng: &mut Rng,
        callee: &Function,
        depth: u32,
    ) -> Option<(String, Vec<Expr>)> {
        let uses_default = rng.u8(..4) > 0;
        let given = callee
            .parameters
            .iter()
            .filter(|it| it.default.is_none() || !uses_default);
        let arguments = given.map(|it| self.expression(rng, it.ty, depth));
        let arguments = arguments.collect::<Option<Vec<_>>>()?;
        let texts = Vec::from_iter(arguments.iter().map(|it| it.text.as_str()));
        Some((texts.join(", "), arguments))
    }
}

pub fn literal(rng: &mut Rng, ty: Type) -> Option<Value> {
    match ty {
        Type::Int => Some(Value::Int(rng.i64(1..1000))),
        Type::Text => Some(Value::Text(format!("t{}", rng.u32(..1000)))),
        Type::Named(_) => None,
    }
}
