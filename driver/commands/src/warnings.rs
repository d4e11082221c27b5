//! The warnings of a module, kept until the build finds that the module has changed.

use std::collections::HashMap;
use std::sync::Mutex;

use sfnd_protocol::{BuildPlan, Diagnostic};

/// A first build compiles every file, and should not bury its result under their warnings.
const MOST_FILES: usize = 5;

#[derive(Default)]
pub(crate) struct PendingWarnings(Mutex<Pending>);

#[derive(Default)]
struct Pending {
    by_slug: HashMap<String, Vec<Diagnostic>>,
    files_shown: usize,
}

impl PendingWarnings {
    /// Takes the plan's warnings in place of any earlier ones.
    pub fn expect(&self, plan: &mut BuildPlan) {
        let mut by_path = HashMap::<_, Vec<_>>::new();
        for warning in plan.warnings.drain(..) {
            by_path
                .entry(warning.path.clone())
                .or_default()
                .push(warning);
        }
        let modules = plan.plan.modules.iter();
        let by_slug =
            modules.filter_map(|it| Some((it.slug.to_string(), by_path.remove(&it.path)?)));
        if let Ok(mut pending) = self.0.lock() {
            (pending.by_slug, pending.files_shown) = (by_slug.collect(), 0);
        }
    }

    /// Those of a module that is about to be compiled.
    pub fn take(&self, slug: &str) -> Option<Vec<Diagnostic>> {
        let mut pending = self
            .0
            .lock()
            .ok()
            .filter(|it| it.files_shown < MOST_FILES)?;
        let warnings = pending.by_slug.remove(slug)?;
        pending.files_shown += 1;
        Some(warnings)
    }
}
