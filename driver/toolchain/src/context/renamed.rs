//! Functions and constants under the names by which one module knows them.
//!
//! `sfn` follows one kind of renaming: after `import { a as b }` it gives `b` the signature of the
//! first function `a` that it has, from whichever module. Of any other it finds nothing, and may then
//! drop an `assert` in silence. What is written here is loaded before all else.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::{PlannedBinding, PlannedModule};

use super::{Interfaces, Item, Kind, Reach};
use crate::sources::Source;

/// Only those that `sfn` would get wrong: it objects to some names that are declared a second time.
pub fn declarations(
    interfaces: &Interfaces,
    this: &PlannedModule,
    source: &Source,
    reach: &Reach,
) -> String {
    let renamed = this.bindings.iter().filter(|it| is_renamed(it));
    let owners = FxHashMap::from_iter(renamed.map(|it| (it.declared.as_str(), it.module)));
    if owners.is_empty() {
        return String::new();
    }
    let mut ambiguous =
        FxHashSet::from_iter(source.functions().filter(|it| owners.contains_key(it)));
    let is_namesake = |it: &&PlannedBinding| {
        owners
            .get(&*it.declared)
            .is_some_and(|owner| *owner != it.module)
    };
    ambiguous.extend(
        this.bindings
            .iter()
            .filter(is_namesake)
            .map(|it| &*it.declared),
    );

    let in_sight = FxHashSet::from_iter(&reach.modules[..reach.declaring]);
    let (mut text, mut written) = (String::new(), FxHashSet::default());
    for binding in this
        .bindings
        .iter()
        .filter(|it| in_sight.contains(&it.module))
    {
        let Some(item) = interfaces.bound(binding, [Kind::Function, Kind::Variable]) else {
            continue;
        };
        let is_followed = binding.is_import_alias && item.kind == Kind::Function;
        let is_lost = is_renamed(binding) && !is_followed || ambiguous.contains(&*binding.declared);
        let local = &binding.local;
        if is_lost && written.insert(local) {
            text.extend(item.called(local));
            if item.kind == Kind::Variable {
                text += &format!(".export \"\" {{ {local} }}\n");
            }
        }
    }
    text
}

impl Interfaces<'_> {
    /// A type's name is part of its layout and of its methods' symbols, so it cannot be given another.
    /// Says so of the first renamed one of which `is_at_fault` holds, given its new name and its text.
    pub fn object_to_renamed_type(
        &self,
        module: u32,
        is_at_fault: impl Fn(&str, &str) -> bool,
    ) -> Option<String> {
        let bindings = self.modules[module as usize].bindings.iter();
        let PlannedBinding {
            local, declared, ..
        } = bindings.filter(|it| is_renamed(it)).find(|it| {
            let item = self.bound(it, [Kind::Data, Kind::Type]);
            item.is_some_and(|item| is_at_fault(&it.local, &item.text))
        })?;
        Some(format!(
            "`sfn` cannot rename a type; import `{declared}` as it is, not as `{local}`"
        ))
    }

    fn bound(&self, binding: &PlannedBinding, kinds: [Kind; 2]) -> Option<&Item> {
        let places = self.by_name.get(&binding.declared)?.iter();
        let declared = places.filter(|it| it.module == binding.module);
        declared
            .map(|it| self.item(*it))
            .find(|it| kinds.contains(&it.kind))
    }
}

fn is_renamed(binding: &PlannedBinding) -> bool {
    binding.local != binding.declared
}
