//! The parts that stand for a whole module.

use std::collections::BTreeSet;

use sfnd_references::{Kind, UsedName};
use sfnd_resolve::Meaning;
use sfnd_semantics::builtins;
use sfnd_syntax::{Name, Parsed};

use super::Module;
use super::code::is_uncertain;
use crate::{Part, PartKind, Use, words};

/// The compiler uses a module's types of these names for `?` and `throw`.
const SUPPLIED_TYPES: [&str; 2] = ["Result", "Error"];
/// `sfn` leaves these names, and those that hold `__`, as they are in a symbol.
const ENTRY_POINTS: [&str; 2] = ["main", "native_cli_main"];

impl Module<'_> {
    pub(super) fn facts<'t>(
        &'t self,
        parsed: &Parsed<'t>,
        declared: &[Part],
        errors: &[String],
    ) -> Vec<Part> {
        let tokens = self.spellings(&self.tokens);
        let whole = self.part(PartKind::Whole, Name::default(), tokens, Vec::new());
        let calls = self.references.method_calls.iter();
        let uncertain = BTreeSet::from_iter(calls.filter(|it| is_uncertain(it)).map(|it| &it.name));
        let uncertain = uncertain.into_iter().map(|name| {
            let uses = vec![Use::MethodOfAnyType(name.clone())];
            self.part(
                PartKind::UncertainCall(name.clone()),
                Name::default(),
                (),
                uses,
            )
        });
        let facts = [self.context(declared), whole].into_iter().chain(uncertain);
        (facts
            .chain(self.linkage(parsed))
            .chain(self.errors(parsed, errors)))
        .collect()
    }

    /// Generated code calls helpers and the C library by name, and so meets the module's namesakes
    /// and externs. A name that is imported from the compiler has no declaration to be its meaning.
    fn context(&self, declared: &[Part]) -> Part {
        let is_namesake = |used: &&UsedName| {
            let name = used.name.as_str();
            let is_known = || {
                builtins::is_helper(name)
                    || SUPPLIED_TYPES.contains(&name)
                    || self.prelude.is_some_and(|it| it.get(name).is_some())
            };
            (used.symbol.as_ref()).is_some_and(|it| !self.is_runtime(it.module) && is_known())
        };
        let mut namesakes = Vec::from_iter(self.references.names.iter().filter(is_namesake));
        namesakes.sort_by_key(|it| &it.name);
        let symbols = namesakes.iter().filter_map(|it| it.symbol.clone());
        let mut uses = Vec::from_iter(symbols.map(Use::Declaration));
        let externs = declared.iter().filter(|it| it.kind == PartKind::Extern);
        let externs = BTreeSet::from_iter(externs.map(|it| it.digest.0));

        let supplied = self.imports(|it| matches!(it, Meaning::Builtin));
        uses.extend(supplied.iter().map(|it| Use::LinkedSymbol(it.1.clone())));
        let meanings = Vec::from_iter(namesakes.iter().map(|it| self.meaning(it)));
        self.part(
            PartKind::Context,
            Name::default(),
            (meanings, externs, supplied),
            uses,
        )
    }

    /// What could fail a link or a build, or replace a symbol of the C library. Most modules have none.
    fn linkage<'t>(&'t self, parsed: &Parsed<'t>) -> Option<Part> {
        let functions = self.references.declarations.iter();
        let functions = functions.filter(|it| it.kind == Kind::Function);
        let names = functions.map(|it| it.name.as_str());
        let symbols =
            BTreeSet::from_iter(names.filter(|it| it.contains("__") || ENTRY_POINTS.contains(it)));
        let reserved = symbols.iter().filter(|it| it.starts_with("__"));
        let uses = reserved.map(|it| Use::Declaration(self.own(it))).collect();
        let unbound = self.imports(|it| !matches!(it, Meaning::Declared(_) | Meaning::Builtin));
        let allowances = self.allowances(parsed);
        let is_inert = symbols.is_empty() && unbound.is_empty() && allowances.is_empty();
        let contents = (&symbols, unbound, allowances);
        (!is_inert).then(|| self.part(PartKind::Linkage, Name::default(), contents, uses))
    }

    fn errors(&self, parsed: &Parsed, errors: &[String]) -> Option<Part> {
        let source = self.graph[self.node].source.as_ref().ok();
        let is_sound = source.is_some()
            && errors.is_empty()
            && parsed.errors.is_empty()
            && self.references.clashes.is_empty();
        let contents = (source.map(|it| it.digest), errors);
        (!is_sound).then(|| self.part(PartKind::Errors, Name::default(), contents, Vec::new()))
    }

    /// Each code that a comment allows, with the tokens of the line on which it does.
    fn allowances<'t>(&'t self, parsed: &Parsed<'t>) -> Vec<(&'t str, Vec<&'t str>)> {
        if !self.text.contains("sfnd") {
            return Vec::new();
        }
        let mut allowed = Vec::from_iter(sfnd_program::allowed_lines(self.text, parsed));
        allowed.sort_unstable();
        let code_on = |line| self.spellings(words::within(&self.tokens, self.lines.line(line)));
        (allowed
            .into_iter()
            .map(|(line, code)| (code, code_on(line))))
        .collect()
    }

    /// The specifier, name and local name of each import with such a meaning.
    fn imports(&self, is_wanted: fn(Meaning) -> bool) -> BTreeSet<(&str, &Name, &Name)> {
        let imports = self.graph[self.node].imports();
        let wanted = imports.flat_map(|(import, edge)| {
            let names = import.names.iter();
            let names = names.filter(move |it| is_wanted(self.graph.imported(edge, &it.name)));
            names.map(|it| (import.specifier.as_str(), &it.name, it.local()))
        });
        wanted.collect()
    }
}
