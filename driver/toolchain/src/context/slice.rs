//! The declarations that one module needs: those that it names, and those that these name in turn.
//!
//! Leaving out the rest is what keeps a namesake from displacing the declaration that was meant,
//! and an edit from reaching modules that it cannot affect. It also spares `sfn` most of its work.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::PlannedModule;

use super::{Interfaces, Item, Kind, Place, Reach, is_runtime};
use crate::sources::{Source, words};

/// The compiler supplies these types unless a module in sight declares them.
const ALWAYS_NAMED: [&str; 2] = ["Result", "Error"];

/// Each is a position in the [`Reach`] and an index into that module's items.
pub type Slice = BTreeSet<(usize, u32)>;

struct Slicer<'a> {
    interfaces: &'a Interfaces<'a>,
    this: &'a PlannedModule,
    reach: &'a Reach,
    positions: FxHashMap<u32, usize>,
    kept: Slice,
    unread: Vec<Place>,
}

pub fn slice(
    interfaces: &Interfaces,
    this: &PlannedModule,
    source: &Source,
    reach: &Reach,
) -> Slice {
    let mut slicer = Slicer {
        interfaces,
        this,
        reach,
        positions: reach.modules.iter().copied().zip(0..).collect(),
        kept: Slice::new(),
        unread: Vec::new(),
    };
    let bound = this.bindings.iter().map(|it| it.declared.as_str());
    for word in source.words().chain(bound).chain(ALWAYS_NAMED) {
        slicer.keep_functions(word);
        slicer.keep_others(word, None);
        // Where `sfn` cannot tell a receiver's type, it goes by the method's name.
        let owners = interfaces.by_method.get(word).into_iter().flatten();
        for &place in owners {
            if slicer.shows_declarations(place.module) {
                slicer.keep(place);
            }
        }
    }
    for &place in &interfaces.unknown {
        if slicer.shows_declarations(place.module) {
            slicer.keep(place);
        }
    }
    slicer.follow();
    slicer.kept
}

impl<'a> Slicer<'a> {
    fn follow(&mut self) {
        let mut followed = FxHashSet::default();
        while let Some(place) = self.unread.pop() {
            let item = self.interfaces.item(place);
            let lines: Vec<&str> = match self.shows_declarations(place.module) {
                true => vec![&item.text],
                false => item.layout().collect(),
            };
            for text in lines {
                for (start, word) in words(text) {
                    // A default value or a constant may call a function.
                    let is_called = text[start + word.len()..].starts_with('(');
                    if is_called && word != item.name && !item.methods.iter().any(|it| it == word) {
                        self.keep_functions(word);
                    }
                    if followed.insert((place.module, word)) {
                        self.keep_others(word, Some(place.module));
                    }
                }
            }
        }
    }

    /// A function that the module does not import stays in sight, since existing code calls some.
    /// It goes only where it would hide the one that is imported, or a built-in.
    fn keep_functions(&mut self, name: &str) {
        let candidates = self.in_sight(name, |item| item.kind == Kind::Function);
        let bound = bound_in(self.this, name, &candidates);
        let hides_builtin = |place: &Place| {
            let owner = &self.interfaces.modules[place.module as usize];
            let is_meant = is_runtime(owner) || self.this.providers.contains(&place.module);
            !is_meant && owner.namesakes.iter().any(|it| it == name)
        };
        let kept = match bound.is_empty() {
            true => candidates
                .into_iter()
                .filter(|it| !hides_builtin(it))
                .collect(),
            false => bound,
        };
        kept.into_iter().for_each(|place| self.keep(place));
    }

    /// A name means what it does in the module that wrote it, where that can be told.
    fn keep_others(&mut self, name: &str, writer: Option<u32>) {
        let candidates = self.in_sight(name, |item| item.kind != Kind::Function);
        if candidates.is_empty() {
            return;
        }
        let mut meant = candidates.clone();
        meant.retain(|place| Some(place.module) == writer);
        if meant.is_empty() {
            let writer = writer.map_or(self.this, |it| &self.interfaces.modules[it as usize]);
            meant = bound_in(writer, name, &candidates);
        }
        let kept = if meant.is_empty() { candidates } else { meant };
        kept.into_iter().for_each(|place| self.keep(place));
    }

    fn in_sight(&self, name: &str, is_wanted: impl Fn(&Item) -> bool) -> Vec<Place> {
        let declared = self.interfaces.by_name.get(name).into_iter().flatten();
        let visible = declared.filter(|place| {
            let item = self.interfaces.item(**place);
            let is_shown = |it: &usize| *it < self.reach.declaring || item.kind == Kind::Data;
            is_wanted(item) && self.positions.get(&place.module).is_some_and(is_shown)
        });
        visible.copied().collect()
    }

    fn shows_declarations(&self, module: u32) -> bool {
        (self.positions.get(&module)).is_some_and(|it| *it < self.reach.declaring)
    }

    fn keep(&mut self, place: Place) {
        if self
            .kept
            .insert((self.positions[&place.module], place.item))
        {
            self.unread.push(place);
        }
    }
}

fn bound_in(module: &PlannedModule, name: &str, candidates: &[Place]) -> Vec<Place> {
    let is_bound = |place: &&Place| {
        let mut bindings = module.bindings.iter();
        bindings.any(|it| it.module == place.module && it.declared == name)
    };
    candidates.iter().filter(is_bound).copied().collect()
}
