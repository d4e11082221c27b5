//! A module's record hides the actions that it was made by. A command that fills a remote cache offers
//! those too, so that a checkout which edits the module can still use most of them.
//!
//! They are noted on this machine. Key: that of the module's record.

use sfnd_cache::{Digest, Hasher};

use super::records::Records;
use super::steps::{Step, Unit};
use super::{ActionId, Build};

impl Build<'_> {
    pub(super) fn note_makers(&self, id: ActionId, unit: Unit) {
        // It did not wait for the interfaces that had been read already.
        let halves = self.selections.of(unit.module).halves().into_iter();
        let staged = halves.map(|(module, half)| Step::Stage(module, Some(half)));
        let needs = self.graph.get(id).needs.iter();
        let steps = needs.map(|it| self.graph.get(*it).step).chain(staged);
        let records = steps.filter_map(|step| {
            let (key, stores) = (*self.keys.get(&step)?, false);
            Some(Records { step, key, stores })
        });
        let mut keys = Vec::from_iter(records.flat_map(Records::keys));
        keys.sort_unstable_by_key(|it| it.0);
        keys.dedup();
        self.setup.cache.set_note(self.makers_key(unit), &keys);
    }

    pub(super) fn offer_makers(&self, unit: Unit) {
        let cache = self.setup.cache;
        if self.setup.remote.is_some_and(|it| it.writes()) {
            let keys = cache.note::<Vec<Digest>>(self.makers_key(unit));
            for key in keys.into_iter().flatten() {
                // What is found is offered.
                cache.lookup(key);
            }
        }
    }

    fn makers_key(&self, unit: Unit) -> Digest {
        let record = self.keys[&Step::Lower(unit)];
        Hasher::new("makers").add(record).finish()
    }
}
