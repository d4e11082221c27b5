//! One file as `sfn` sees it. It keeps all loaded declarations in one table keyed by bare name, so
//! namesakes decide what it notices and what it links.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_rules::calls::Callee;
use sfnd_semantics::{Declared, Home, LocalKind, Origin, Resolution, Semantics};
use sfnd_syntax::{DeclarationKind, Signature, Type};

use crate::knowledge::Known;
use crate::{Change, Settings, Ties};

pub(crate) struct Sfn<'s, 'a> {
    pub text: &'s str,
    pub semantics: &'s Semantics<'a>,
    pub settings: &'a Settings,
    pub ties: RefCell<Ties>,
    /// Keyed by name.
    namesakes: RefCell<FxHashMap<&'a str, Rc<[Declared<'a>]>>>,
    /// Of every struct that the file declares or imports.
    method_names: OnceCell<FxHashSet<&'a str>>,
    /// By the id of each local.
    pub(crate) locals: OnceCell<Vec<Known<'a>>>,
}

/// Where a callee comes from, which decides how much `sfn check` knows of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Provenance<'a> {
    Own,
    /// Declared under this name. `sfn check` loses a function that is exported under another, but
    /// then no call of it builds, so a mistake in one is as severe.
    Provided(&'a str),
    Runtime,
    Builtin,
    Method,
    /// A variable or a field.
    Value,
}

impl<'s, 'a> Sfn<'s, 'a> {
    pub fn new(text: &'s str, semantics: &'s Semantics<'a>, settings: &'a Settings) -> Self {
        Sfn {
            text,
            semantics,
            settings,
            ties: RefCell::default(),
            namesakes: RefCell::default(),
            method_names: OnceCell::new(),
            locals: OnceCell::new(),
        }
    }

    pub fn may_have(&self, change: Change) -> bool {
        change.may_be_in(self.settings.dialect)
    }

    pub fn must_have(&self, change: Change) -> bool {
        change.must_be_in(self.settings.dialect)
    }

    pub fn is_own(&self, declared: Declared<'_>) -> bool {
        self.semantics.model.is_own(declared)
    }

    /// Every declaration of `name` among the other modules that `sfn` would load, imported or not.
    pub fn namesakes(&self, name: &'a str) -> Rc<[Declared<'a>]> {
        let mut namesakes = self.namesakes.borrow_mut();
        let found = namesakes.entry(name).or_insert_with(|| {
            let reached = self.semantics.model.program.reachable(name).into_iter();
            reached
                .map(Declared::from)
                .filter(|it| !self.is_own(*it))
                .collect()
        });
        found.clone()
    }

    /// Whether `sfn` could take another declaration for this one.
    pub fn is_ambiguous(&self, declared: Declared<'a>) -> bool {
        let is_own = self.is_own(declared) || !declared.is_in_module();
        usize::from(is_own) + self.namesakes(declared.name()).len() > 1
    }

    /// `sfn check` knows a fact of an imported function only if every loaded function of that name shares it.
    pub fn knows(&self, name: &'a str, fact: impl Fn(&Signature) -> bool) -> bool {
        let namesakes = self.namesakes(name);
        let mut functions = namesakes
            .iter()
            .filter_map(|it| it.defined_function())
            .peekable();
        functions.peek().is_some() && functions.all(fact)
    }

    /// Whether any struct that the file declares or imports has a method of this name.
    pub fn is_method_name(&self, name: &str) -> bool {
        let model = &self.semantics.model;
        let names = self.method_names.get_or_init(|| {
            let declared = model
                .top_level_names()
                .filter_map(|it| model.global(it)?.declared);
            declared
                .filter(|it| it.is_struct())
                .flat_map(Declared::method_names)
                .collect()
        });
        names.contains(name)
    }

    pub fn provenance(&self, callee: &Callee<'a>) -> Provenance<'a> {
        match (callee.declared, callee.resolution) {
            (None, _) => Provenance::Value,
            (Some((it, _)), _) if it.home == Home::Builtin => Provenance::Builtin,
            (Some((it, _)), _) if it.home == Home::Runtime && callee.method.is_none() => {
                Provenance::Runtime
            }
            _ if callee.method.is_some() => Provenance::Method,
            (Some((it, _)), Resolution::Global(global)) => match global.origin {
                Origin::Own(_) => Provenance::Own,
                Origin::Imported(_) | Origin::Implicit => Provenance::Provided(it.name()),
                Origin::Ambient => Provenance::Runtime,
            },
            _ => Provenance::Own,
        }
    }

    /// The functions whose calls `sfn check` checks in full: of this file, not extern and not generic.
    pub fn is_plain(&self, callee: &Callee<'a>) -> bool {
        self.provenance(callee) == Provenance::Own
            && callee.declared.is_some_and(|(declared, signature)| {
                declared.defined_function().is_some() && signature.type_parameters.is_empty()
            })
    }

    /// The annotation of a local, or of a global of this file.
    pub fn annotation_of(&self, variable: Resolution<'a>) -> Option<&'a Type> {
        match variable {
            Resolution::Local(id) => match self.semantics[id].kind {
                LocalKind::Let(it) => Some(it.annotation?.ty),
                LocalKind::Parameter(it) => Some(it.annotation?.ty),
                _ => None,
            },
            Resolution::Global(global) if global.is_own() => {
                match &global.declared?.declaration.kind {
                    DeclarationKind::Global(variable) => variable.ty.as_ref(),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
