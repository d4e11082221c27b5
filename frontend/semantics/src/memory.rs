//! A program of a few texts, for tests and fuzzing.

use sfnd_syntax::{Declaration, Interface};

use crate::{Lookup, ModuleId, Program, Symbol};

/// The first file is the one in hand. `"./name"` leads to `name.sfn`, and there is no runtime.
pub struct MemoryProgram {
    modules: Vec<(String, Interface)>,
}

impl MemoryProgram {
    /// Takes each file's path and text.
    pub fn new<'t>(files: impl IntoIterator<Item = (&'t str, &'t str)>) -> Self {
        let module = |(path, text): (&str, &str)| {
            let specifier = format!("./{}", path.trim_end_matches(".sfn"));
            (specifier, sfnd_syntax::outline(text).interface)
        };
        MemoryProgram {
            modules: files.into_iter().map(module).collect(),
        }
    }

    fn declared(&self, module: usize, name: &str) -> Option<Symbol<'_>> {
        let mut declarations = self.modules.get(module)?.1.declarations.iter();
        Some(Symbol {
            module: ModuleId(module as u32),
            declaration: declarations.find(|it| it.is_nameable() && it.name == name)?,
        })
    }

    /// The module and the name from which `module` takes `name`.
    fn source(&self, module: usize, name: &str) -> Option<(Option<usize>, &str)> {
        self.modules
            .get(module)?
            .1
            .imports
            .iter()
            .find_map(|import| {
                let imported = import.names.iter().find(|it| it.local() == name)?;
                let target = self.modules.iter().position(|it| import.specifier == it.0);
                Some((target, imported.name.as_str()))
            })
    }
}

impl Program for MemoryProgram {
    fn this(&self) -> ModuleId {
        ModuleId(0)
    }

    fn lookup(&self, module: ModuleId, name: &str) -> Lookup<'_> {
        let (mut module, mut name) = (module.0 as usize, name);
        // Imports may run in a circle.
        for step in 0..=self.modules.len() {
            if let Some(symbol) = self.declared(module, name) {
                return Lookup::Found(symbol);
            }
            match self.source(module, name) {
                Some((Some(target), original)) => (module, name) = (target, original),
                None if step == 0 => return Lookup::Absent,
                _ => break,
            }
        }
        Lookup::Unresolved
    }

    fn is_imported_directly(&self, name: &str) -> bool {
        let source = self.source(0, name);
        source.is_some_and(|(module, name)| module.and_then(|it| self.declared(it, name)).is_some())
    }

    fn reachable(&self, name: &str) -> Vec<Symbol<'_>> {
        let others = 1..self.modules.len();
        others.filter_map(|it| self.declared(it, name)).collect()
    }

    fn prelude(&self, _: &str) -> Option<&Declaration> {
        None
    }

    fn has_runtime(&self) -> bool {
        false
    }
}
