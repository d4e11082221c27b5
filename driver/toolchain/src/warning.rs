//! A tool's warning, in a form that any checkout can show again without a plan of the modules.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sfnd_protocol::{Plan, PlannedModule, Target};

#[derive(Serialize, Deserialize)]
pub struct Warning {
    /// The text, cut wherever it gives its module's path.
    parts: Vec<String>,
    slug: String,
    /// The way from the target's file to the module: so many steps up, and then a path. `None` for a
    /// module elsewhere, such as the runtime's.
    route: Option<(usize, PathBuf)>,
}

impl Warning {
    pub fn new(plan: &Plan, target: &Target, module: Option<&PlannedModule>, text: &str) -> Self {
        let parts = match module {
            Some(module) => text.split(&module.path).map(str::to_owned).collect(),
            None => vec![text.to_owned()],
        };
        let is_ours = |directory: &Path| plan.roots.iter().any(|it| directory.starts_with(it));
        let route = module.and_then(|module| {
            let ancestors = Path::new(&target.path).ancestors().enumerate().skip(1);
            let mut ancestors = ancestors.take_while(|(_, it)| is_ours(it));
            let below = |directory| Path::new(&module.path).strip_prefix(directory).ok();
            ancestors.find_map(|(steps, it)| Some((steps, below(it)?.to_owned())))
        });
        let slug = module.map(|it| it.slug.clone()).unwrap_or_default();
        Self { parts, slug, route }
    }

    pub fn text(&self, target: &Target) -> String {
        let path = self.route.as_ref().and_then(|(steps, rest)| {
            Some(Path::new(&target.path).ancestors().nth(*steps)?.join(rest))
        });
        match path.filter(|it| it.is_file()) {
            Some(path) => self.parts.join(&path.to_string_lossy()),
            None => self.parts.join(&self.slug),
        }
    }
}
