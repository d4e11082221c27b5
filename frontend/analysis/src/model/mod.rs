//! What the names and types of one file mean. Every rule asks here, and everything is worked out
//! on first use, so the program is asked only about what the file mentions.

mod members;
mod names;
mod resolve;
mod types;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use sfnd_syntax::ast::Module;
use sfnd_syntax::{Declaration, Type};
use typed_arena::Arena;

pub(crate) use members::Space;
pub(crate) use names::{Declared, Global, Origin};
pub(crate) use resolve::MAX_TYPE_PARAMETERS;
pub(crate) use types::{Callable, Kind, List, Nominal, Ty};

use crate::{ModuleId, Program};

pub(crate) struct Model<'a> {
    program: &'a dyn Program,
    this: ModuleId,
    declarations: &'a Arena<Declaration>,
    /// This file's top-level and imported names, in source order.
    top_level: Vec<&'a str>,
    globals: FxHashMap<&'a str, names::Entry<'a>>,
    /// Type names as other modules see them.
    foreign: FxHashMap<(Option<ModuleId>, &'a str), Option<Declared<'a>>>,
    reachable: FxHashMap<&'a str, Rc<[Declared<'a>]>>,
    types: Vec<(Kind<'a>, u32)>,
    lists: Vec<Ty>,
    /// Keyed by where a type is written in a declaration, and that declaration's type arguments.
    resolved: FxHashMap<(*const Type, List), Ty>,
    signatures: FxHashMap<(*const sfnd_syntax::Signature, List), Ty>,
    members: members::Members<'a>,
    /// Whether a task, a channel or an owned type has turned up.
    pub has_owned_values: bool,
}

impl<'a> Model<'a> {
    pub fn new(
        module: Module<'a>,
        program: &'a dyn Program,
        declarations: &'a Arena<Declaration>,
    ) -> Self {
        let mut model = Model {
            program,
            this: program.this(),
            declarations,
            top_level: Vec::new(),
            globals: FxHashMap::default(),
            foreign: FxHashMap::default(),
            reachable: FxHashMap::default(),
            types: types::SIMPLE.iter().map(|&kind| (kind, 1)).collect(),
            lists: Vec::new(),
            resolved: FxHashMap::default(),
            signatures: FxHashMap::default(),
            members: members::Members::default(),
            has_owned_values: false,
        };
        model.declare_top_level(module);
        model
    }
}
