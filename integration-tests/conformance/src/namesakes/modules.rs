//! Random modules whose names all come from one small pool.

use fastrand::Rng;

use super::expressions::{Names, Scope, literal};
use super::model::{Body, Entity, Function, Id, Parameter, Type, World};

/// For functions, constants, parameters and variables alike.
const VALUES: [&str; 9] = [
    "get", "make", "size", "open", "count", "K", "LIMIT", "next", "id",
];
const TYPES: [&str; 5] = ["Node", "Kind", "Item", "Error", "Box"];
const METHODS: [&str; 3] = ["size", "get", "next"];
const FIELDS: [&str; 4] = ["id", "count", "message", "K"];
const VARIANTS: [&str; 4] = ["Big", "Small", "Node", "Red"];

#[derive(Clone)]
pub struct Module {
    pub name: String,
    pub text: String,
    exports: Names,
}

pub struct Writer<'a> {
    rng: &'a mut Rng,
    world: &'a mut World,
    names: Names,
    exports: Names,
    text: String,
}

impl<'a> Writer<'a> {
    pub fn new(rng: &'a mut Rng, world: &'a mut World) -> Self {
        Self {
            rng,
            world,
            names: Names::new(),
            exports: Names::new(),
            text: String::new(),
        }
    }

    pub fn library(mut self, name: String, earlier: &[Module]) -> Module {
        (0..self.rng.usize(..4)).for_each(|_| self.import(earlier));
        (0..self.rng.usize(5..10)).for_each(|_| self.declare(true));
        (0..self.rng.usize(..2)).for_each(|_| self.pass_on(earlier));
        self.finish(name)
    }

    pub fn barrel(mut self, name: String, earlier: &[Module]) -> Module {
        (0..self.rng.usize(..2)).for_each(|_| self.declare(false));
        (0..self.rng.usize(3..8)).for_each(|_| self.pass_on(earlier));
        self.finish(name)
    }

    /// With what it must print.
    pub fn main(mut self, modules: &[Module]) -> (Module, String) {
        (0..self.rng.usize(5..11)).for_each(|_| self.import(modules));
        (0..self.rng.usize(..4)).for_each(|_| self.declare(false));
        let (mut printed, mut calls) = (String::new(), String::new());
        for step in 0..6 {
            let body = self.step(&mut printed);
            self.text += &format!("fn step{step}() ![io] {{\n{body}}}\n");
            calls += &format!(" step{step}();");
        }
        self.text += &format!("fn main() ![io] {{{calls} }}\n");
        (self.finish("main".to_owned()), printed)
    }

    fn finish(self, name: String) -> Module {
        let (text, exports) = (self.text, self.exports);
        Module {
            name,
            text,
            exports,
        }
    }

    fn import(&mut self, modules: &[Module]) {
        let taken = self.names.clone();
        if let Some((entry, local)) = self.entry(modules, &taken) {
            self.text += &format!("import {entry};\n");
            self.names.push(local);
        }
    }

    fn pass_on(&mut self, modules: &[Module]) {
        let taken = self.exports.clone();
        if let Some((entry, exported)) = self.entry(modules, &taken) {
            self.text += &format!("export {entry};\n");
            self.exports.push(exported);
        }
    }

    /// `{ a as b } from "./m"`, and what it names.
    fn entry(&mut self, modules: &[Module], taken: &Names) -> Option<(String, (&'static str, Id))> {
        let module = self.rng.choice(modules)?;
        let (name, id) = *self.rng.choice(&module.exports)?;
        let local = self.same_or_other(name, taken)?;
        let entry = format!("{{ {} }} from \"./{}\"", listed(name, local), module.name);
        Some((entry, (local, id)))
    }

    fn same_or_other(&mut self, name: &'static str, taken: &Names) -> Option<&'static str> {
        match taken.iter().any(|it| it.0 == name) || self.rng.u8(..4) == 0 {
            true if TYPES.contains(&name) => free(self.rng, &TYPES, taken),
            true => free(self.rng, &VALUES, taken),
            false => Some(name),
        }
    }

    fn declare(&mut self, may_export: bool) {
        let kind = self.rng.u8(..20);
        let pool = if kind < 7 { &TYPES[..] } else { &VALUES };
        // `Error` must go on meaning the prelude's in a module that has used it so.
        let is_free = |it: &&str| *it != "Error" || !self.text.contains("Result<");
        let Some(name) = free(self.rng, pool, &self.names).filter(is_free) else {
            return;
        };
        let Some((text, entity)) = (match kind {
            0..5 => self.structure(name),
            5..7 => Some(self.enumeration(name)),
            7..10 => self.constant(name),
            10 => self.failure(name),
            _ => self
                .function(name, None)
                .map(|it| (it.0, Entity::Function(it.1))),
        }) else {
            return;
        };
        let id = self.world.add(entity);
        self.names.push((name, id));
        let taken = self.exports.clone();
        let is_exported = may_export && self.rng.u8(..4) > 0;
        let exported = self.same_or_other(name, &taken).filter(|_| is_exported);
        self.exports.extend(exported.map(|it| (it, id)));
        self.text += &match exported {
            Some(it) if it == name && self.rng.bool() => format!("export {text}\n"),
            Some(it) => format!("{text}\nexport {{ {} }};\n", listed(name, it)),
            None => format!("{text} // not a {}\n", TYPES[self.rng.usize(..TYPES.len())]),
        };
    }

    fn constant(&mut self, name: &str) -> Option<(String, Entity)> {
        let ty = self.plain_type();
        let (value, spelt) = (literal(self.rng, ty)?, self.spell(ty)?);
        let text = format!("let {name}: {spelt} = {};", value.literal().text);
        Some((text, Entity::Constant(value)))
    }

    fn enumeration(&mut self, name: &str) -> (String, Entity) {
        let variants = some_of(self.rng, &VARIANTS, 2);
        (
            format!("enum {name} {{ {} }}", variants.join(", ")),
            Entity::Enum(variants),
        )
    }

    fn failure(&mut self, name: &str) -> Option<(String, Entity)> {
        let message = literal(self.rng, Type::Text)?.to_string();
        let text = format!(
            "fn {name}() -> Result<int, Error> {{ return Result.Err {{ error: Error {{ message: \"{message}\" }} }}; }}"
        );
        (self.names.iter().all(|it| it.0 != "Error")).then_some((text, Entity::Failure(message)))
    }

    fn structure(&mut self, name: &str) -> Option<(String, Entity)> {
        let (mut text, mut fields, mut methods) =
            (format!("struct {name} {{"), Vec::new(), Vec::new());
        for field in some_of(self.rng, &FIELDS, 2) {
            let ty = if self.rng.u8(..4) == 0 {
                self.any_type()
            } else {
                self.plain_type()
            };
            text += &format!(" {field}: {};", self.spell(ty)?);
            fields.push((field, ty));
        }
        // Its methods see its fields, and no other method.
        let bare = Entity::Struct {
            fields: fields.clone(),
            methods: Vec::new(),
        };
        let this = self.world.add(bare);
        for method in some_of(self.rng, &METHODS, 0) {
            if let Some((written, function)) = self.function(method, Some(this)) {
                text += &format!("\n    {written}");
                methods.push((method, function));
            }
        }
        Some((text + " }", Entity::Struct { fields, methods }))
    }

    fn function(&mut self, name: &str, receiver: Option<Id>) -> Option<(String, Function)> {
        let returns = if self.rng.bool() {
            self.any_type()
        } else {
            self.plain_type()
        };
        let mut locals = Vec::from_iter(receiver.map(|it| ("self", Type::Named(it))));
        let mut list = Vec::from_iter(receiver.map(|_| "self".to_owned()));
        let mut parameters = Vec::new();
        let count = self.rng.usize(..3);
        for (place, name) in some_of(self.rng, &VALUES, count)
            .into_iter()
            .take(count)
            .enumerate()
        {
            let ty = self.any_type();
            let mut scope = Scope::new(self.world, &self.names);
            let outside = Names::from_iter(
                scope
                    .visible()
                    .filter(|it| locals.iter().all(|local| local.0 != it.0)),
            );
            scope.names = &outside;
            let has_default = place + 1 == count && self.rng.bool();
            let default = scope.expression(self.rng, ty, 1).filter(|_| has_default);
            let value = default
                .as_ref()
                .map_or(String::new(), |it| format!(" = {}", it.text));
            list.push(format!("{name}: {}{value}", self.spell(ty)?));
            locals.push((name, ty));
            parameters.push(Parameter { ty, default });
        }
        let (written, body) = self.body(locals, returns)?;
        let text = format!(
            "fn {name}({}) -> {} {{ {written} }}",
            list.join(", "),
            self.spell(returns)?
        );
        Some((
            text,
            Function {
                parameters,
                returns,
                body,
            },
        ))
    }

    fn body(&mut self, locals: Vec<(&'static str, Type)>, returns: Type) -> Option<(String, Body)> {
        let scope = Scope {
            locals,
            ..Scope::new(self.world, &self.names)
        };
        if let Some(&(subject, ty @ Type::Named(id))) = scope.locals.first()
            && let Entity::Enum(variants) = &self.world.0[id]
        {
            let (mut arms, mut results) = (Vec::new(), Vec::new());
            for variant in variants {
                let (owner, result) = (
                    scope.spell(self.rng, ty)?,
                    scope.expression(self.rng, returns, 1)?,
                );
                arms.push(format!(
                    "{owner}.{variant} => {{ return {}; }}",
                    result.text
                ));
                results.push(result);
            }
            return Some((
                format!("match {subject} {{ {} }}", arms.join(", ")),
                Body::Match(results),
            ));
        }
        let value = scope.expression(self.rng, returns, 2)?;
        Some((format!("return {};", value.text), Body::Return(value)))
    }

    /// Statements that bind some variables and print something.
    fn step(&mut self, printed: &mut String) -> String {
        let (types, shown) = ([self.any_type(), self.any_type()], self.plain_type());
        let mut scope = Scope::new(self.world, &self.names);
        let (mut text, mut values) = (String::new(), Vec::new());
        for (name, id) in scope.visible().filter(|_| self.rng.u8(..3) == 0) {
            if let Entity::Failure(message) = &self.world.0[id] {
                text += &format!(
                    "    match {name}() {{ Result.Ok {{ value }} => print(\"ok\"), \
                     Result.Err {{ error }} => print(error.message) }}\n"
                );
                *printed += &format!("{message}\n");
            }
        }
        let results = scope.visible().filter_map(|it| match &self.world.0[it.1] {
            Entity::Function(function) => Some(function.returns),
            _ => None,
        });
        let result = self.rng.choice(Vec::from_iter(results)).unwrap_or(types[1]);
        for (name, ty) in some_of(self.rng, &VALUES, 2)
            .into_iter()
            .zip([types[0], result])
        {
            if let Some(value) = scope.expression(self.rng, ty, 2) {
                let is_annotated = self.rng.bool() || ty == Type::Int;
                let annotation = scope.spell(self.rng, ty).filter(|_| is_annotated);
                let annotation = annotation.map_or(String::new(), |it| format!(": {it}"));
                text += &format!("    let {name}{annotation} = {};\n", value.text);
                values.push(self.world.evaluate(&value, &values));
                scope.locals.push((name, ty));
            }
        }
        for ty in [Type::Int, shown] {
            if let Some(value) = scope.expression(self.rng, ty, 3) {
                text += &match value.text.contains(['"', '{']) {
                    true => format!(
                        "    {{ let shown = {}; print(\"${{shown}}\"); }}\n",
                        value.text
                    ),
                    false => format!("    print(\"${{{}}}\");\n", value.text),
                };
                *printed += &format!("{}\n", self.world.evaluate(&value, &values));
            }
        }
        text
    }

    fn plain_type(&mut self) -> Type {
        if self.rng.u8(..4) == 0 {
            Type::Text
        } else {
            Type::Int
        }
    }

    fn any_type(&mut self) -> Type {
        let named = Vec::from_iter(self.names.iter().filter(|it| TYPES.contains(&it.0)));
        let named = self.rng.choice(named).map(|it| Type::Named(it.1));
        named
            .filter(|_| self.rng.u8(..3) > 0)
            .unwrap_or_else(|| self.plain_type())
    }

    fn spell(&mut self, ty: Type) -> Option<&'static str> {
        Scope::new(self.world, &self.names).spell(self.rng, ty)
    }
}

fn free(rng: &mut Rng, pool: &[&'static str], taken: &Names) -> Option<&'static str> {
    let is_free = |name: &&str| taken.iter().all(|it| it.0 != *name);
    rng.choice(Vec::from_iter(pool.iter().copied().filter(is_free)))
}

/// At least so many, in any order.
fn some_of(rng: &mut Rng, pool: &[&'static str], fewest: usize) -> Vec<&'static str> {
    let mut chosen = pool.to_vec();
    rng.shuffle(&mut chosen);
    chosen.truncate(rng.usize(fewest..=pool.len()));
    chosen
}

fn listed(name: &str, local: &str) -> String {
    match name == local {
        true => name.to_owned(),
        false => format!("{name} as {local}"),
    }
}
