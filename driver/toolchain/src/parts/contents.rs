//! What a module's IR gives to a program and what it takes, so that a link need not read it.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Members;
use super::entities::{Entities, Linkage, mentions};
use crate::ir::Corrections;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    /// `None` if it was lowered whole.
    pub members: Option<Members>,
    pub symbols: Vec<String>,
    /// Each public symbol that it defines, and those that this one needs.
    pub provided: Vec<(u32, Vec<u32>)>,
    /// Those that its initialisers need.
    pub roots: Vec<u32>,
}

impl Contents {
    pub fn of(ir: &str, corrections: &Corrections, members: Option<Members>) -> Self {
        let entities = Entities::read(ir);
        let (mut numbers, mut symbols) = (FxHashMap::default(), Vec::new());
        let mut number = |symbol| {
            *numbers.entry(symbol).or_insert_with(|| {
                symbols.push(str::to_owned(symbol));
                symbols.len() as u32 - 1
            })
        };
        let (mut provided, mut starts) = (Vec::new(), entities.unknown.clone());
        for entity in &entities.defined {
            match entity.linkage {
                Linkage::Public => {
                    let needed = needs(&entities, corrections, vec![entity.text]);
                    let needed = Vec::from_iter(needed.into_iter().map(&mut number));
                    provided.push((number(entity.symbol), needed));
                }
                Linkage::Appending => starts.push(entity.text),
                Linkage::Private | Linkage::Copied => {}
            }
        }
        let roots = needs(&entities, corrections, starts);
        let roots = roots.into_iter().map(number).collect();
        Self {
            members,
            symbols,
            provided,
            roots,
        }
    }

    pub fn covers(&self, wanted: &Members) -> bool {
        self.members
            .as_ref()
            .is_none_or(|it| it.is_superset(wanted))
    }
}

/// The public symbols that some texts name, directly or through private ones.
fn needs<'a>(
    entities: &Entities<'a>,
    corrections: &'a Corrections,
    mut texts: Vec<&'a str>,
) -> Vec<&'a str> {
    let (mut seen, mut needed) = (FxHashSet::default(), Vec::new());
    while let Some(text) = texts.pop() {
        for symbol in mentions(text).filter(|it| seen.insert(*it)) {
            let meant = || corrections.get(symbol).map_or(symbol, |it| it);
            match entities.get(symbol).or_else(|| entities.get(meant())) {
                Some(it) if it.linkage == Linkage::Public => needed.push(it.symbol),
                Some(it) => texts.push(it.text),
                None => needed.push(meant()),
            }
        }
    }
    needed
}

#[test]
fn needs_pass_through_private_symbols_and_corrections() {
    let ir = "@table = internal constant ptr @method\n\
              define void @f() {\n  call void @alias(ptr @table)\n}\n\
              define internal void @start() {\n  call void @register()\n}\n\
              @llvm.global_ctors = appending global ptr @start\n";
    let corrections = [("alias".to_owned(), "meant".to_owned())].into();
    let contents = Contents::of(ir, &corrections, None);
    let names = |it: &[u32]| Vec::from_iter(it.iter().map(|it| &*contents.symbols[*it as usize]));
    assert_eq!(contents.provided.len(), 1);
    assert_eq!(names(&contents.provided[0].1), ["f", "meant", "method"]);
    assert_eq!(names(&contents.roots), ["register"]);
}
