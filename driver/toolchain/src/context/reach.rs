//! Which modules a module can see when it is lowered, and how much of each.

use rustc_hash::FxHashSet;
use sfnd_protocol::PlannedModule;

/// `sfn` gives a module the layouts of those up to this many imports beyond its own.
const LAYOUT_DEPTH: usize = 3;

/// In the order in which `sfn` would load them, since the first of a name wins.
#[derive(Debug, Default)]
pub struct Reach {
    pub modules: Vec<u32>,
    pub imported: usize,
    /// This many are imported, or are implicit providers: `sfn` finds them by itself.
    pub direct: usize,
    /// This many show their declarations, and the others only their layouts.
    pub declaring: usize,
}

impl Reach {
    /// A test file sees the declarations of all that it reaches, as it does under `sfn test`.
    pub fn of(modules: &[PlannedModule], module: u32, is_test: bool) -> Self {
        let of = |module: u32| &modules[module as usize];
        let targets = |module, reexport| {
            let imports = of(module).imports.iter();
            imports
                .filter(move |it| it.reexport == reexport)
                .map(|it| it.module)
        };
        let mut seen = FxHashSet::default();
        let mut reach = Self::default();
        let imported = of(module).imports.iter().map(|it| it.module);
        reach.modules.extend(imported.filter(|it| seen.insert(*it)));
        reach.imported = reach.modules.len();
        reach
            .modules
            .extend(of(module).providers.iter().filter(|it| seen.insert(**it)));
        reach.direct = reach.modules.len();

        let (mut depth, mut start) = (0, 0);
        while start < reach.modules.len() && (is_test || depth < LAYOUT_DEPTH) {
            let mut end = start;
            while let Some(&next) = reach.modules.get(end) {
                (reach.modules).extend(targets(next, true).filter(|it| seen.insert(*it)));
                end += 1;
            }
            if depth == 0 || is_test {
                reach.declaring = end;
            }
            for index in start..end {
                let imported = targets(reach.modules[index], false);
                reach.modules.extend(imported.filter(|it| seen.insert(*it)));
            }
            (depth, start) = (depth + 1, end);
        }
        reach
    }

    /// Those against which the module's calls are checked. `sfn` does not look through a barrel
    /// that is imported by its path, and code that it builds must build here.
    pub fn checked(&self, modules: &[PlannedModule], module: u32, is_test: bool) -> FxHashSet<u32> {
        let this = &modules[module as usize];
        if is_test || super::is_runtime(this) {
            return self.modules[..self.declaring].iter().copied().collect();
        }
        let by_name = this
            .imports
            .iter()
            .filter(|it| !it.specifier.starts_with('.'));
        let mut pending = Vec::from_iter(by_name.map(|it| it.module));
        let mut checked = FxHashSet::default();
        while let Some(next) = pending.pop() {
            if checked.insert(next) {
                let passed_on = modules[next as usize]
                    .imports
                    .iter()
                    .filter(|it| it.reexport);
                pending.extend(passed_on.map(|it| it.module));
            }
        }
        checked.extend(this.imports.iter().map(|it| it.module));
        checked
    }
}
