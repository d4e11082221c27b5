//! The import context that `sfn emit llvm` reads, written anew for each module.

mod interface;
mod reach;
mod renamed;
mod slice;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::PlannedModule;

pub use interface::Interface;
use interface::{Item, Kind};
pub use reach::Reach;

use crate::sources::{Source, words};

/// `sfn` takes a module's name in messages from what follows `/import-context/`.
pub const ROOT: &str = "./import-context";
/// Stands for all the modules of which only layouts are seen.
const LAYOUTS: &str = "sfnd-layouts";

/// The interfaces that have been staged so far.
pub struct Interfaces<'p> {
    modules: &'p [PlannedModule],
    loaded: FxHashMap<u32, Interface>,
    by_name: FxHashMap<String, Vec<Place>>,
    by_method: FxHashMap<String, Vec<Place>>,
    unknown: Vec<Place>,
}

#[derive(Debug, Clone, Copy)]
struct Place {
    module: u32,
    item: u32,
}

impl<'p> Interfaces<'p> {
    pub fn new(modules: &'p [PlannedModule]) -> Self {
        Self {
            modules,
            loaded: FxHashMap::default(),
            by_name: FxHashMap::default(),
            by_method: FxHashMap::default(),
            unknown: Vec::new(),
        }
    }

    pub fn has(&self, module: u32) -> bool {
        self.loaded.contains_key(&module)
    }

    pub fn add(&mut self, module: u32, interface: Interface) {
        for (item, declared) in (0..).zip(&interface.items) {
            let place = Place { module, item };
            if declared.kind == Kind::Unknown {
                self.unknown.push(place);
            }
            self.by_name
                .entry(declared.name.clone())
                .or_default()
                .push(place);
            for method in &declared.methods {
                self.by_method
                    .entry(method.clone())
                    .or_default()
                    .push(place);
            }
        }
        self.loaded.insert(module, interface);
    }

    /// The files below [`ROOT`]. Every module in `reach` must have been added.
    pub fn context(
        &self,
        module: u32,
        lowered_as: &str,
        source: &Source,
        reach: &Reach,
        is_test: bool,
    ) -> BTreeMap<String, String> {
        let this = &self.modules[module as usize];
        let slug = |module: u32| &self.modules[module as usize].slug;
        let mut shown = BTreeMap::<usize, Vec<&Item>>::from_iter(
            (0..reach.imported).map(|it| (it, Vec::new())),
        );
        for (position, item) in slice::slice(self, this, source, reach) {
            let module = reach.modules[position];
            shown
                .entry(position)
                .or_default()
                .push(self.item(Place { module, item }));
        }

        let leader = shown
            .keys()
            .next()
            .filter(|it| **it < reach.direct)
            .map(|it| reach.modules[*it]);
        // A provider that it takes nothing from is left out, so that editing one reaches only its users.
        let providers = shown
            .keys()
            .map(|it| reach.modules[*it])
            .filter(|it| this.providers.contains(it));
        let providers = String::from_iter(providers.map(|it| listed(slug(it))));
        let checked = reach.checked(self.modules, module, is_test);
        let mut files = BTreeMap::new();
        let (mut further, mut layouts, mut to_check) =
            (String::new(), String::new(), String::new());
        for (position, items) in shown {
            let module = reach.modules[position];
            let layout = items.iter().flat_map(|item| item.layout());
            if position >= reach.declaring {
                layouts.extend(layout);
                continue;
            }
            let slug = slug(module);
            files.insert(format!("{slug}.layout-manifest"), layout.collect());
            let foremost = match Some(module) == leader {
                true => renamed::declarations(self, this, source, reach),
                false => String::new(),
            };
            let assembly = format!(
                ".module {slug}\n{foremost}{}",
                self.assembly(module, &items)
            );
            files.insert(format!("{slug}.sfn-asm"), assembly);
            if position >= reach.direct {
                further += &format!(".export \"{slug}\" {{ }}\n");
            }
            if checked.contains(&module) {
                to_check += &listed(slug);
            }
        }
        if !layouts.is_empty() {
            further += &format!(".import \"{LAYOUTS}\" {{ }}\n");
            files.insert(format!("{LAYOUTS}.layout-manifest"), layouts);
        }
        // `sfn` loads what an import passes on as if that were imported too, so the first module
        // can lead it to all the others.
        if let Some(first) = leader {
            *files.entry(format!("{}.sfn-asm", slug(first))).or_default() += &further;
        }

        let lists = [("import-deps", to_check), ("implicit-deps", providers)];
        for (extension, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            files.insert(format!("{lowered_as}.{extension}"), list);
        }
        for import in &this.imports {
            let (expected, actual) = (
                expected_slug(lowered_as, &import.specifier),
                slug(import.module),
            );
            if !matches!(actual.strip_prefix(&expected), Some("" | "/mod")) {
                files.insert(format!("{expected}.slugalias"), actual.clone());
            }
        }
        files
    }

    fn item(&self, place: Place) -> &Item {
        &self.loaded[&place.module].items[place.item as usize]
    }

    fn assembly(&self, module: u32, items: &[&Item]) -> String {
        let mut text = String::from_iter(items.iter().map(|item| item.text.as_str()));
        // Only a variable needs to be exported in order to be seen.
        let variables = items.iter().filter(|item| item.kind == Kind::Variable);
        let variables = FxHashSet::from_iter(variables.map(|item| item.name.as_str()));
        for export in &self.loaded[&module].exports {
            if words(export).any(|(_, word)| variables.contains(word)) {
                text += &format!(".export \"\" {{ {export} }}\n");
            }
        }
        text
    }
}

/// Its symbols keep their plain names, and so every module can call them.
fn is_runtime(module: &PlannedModule) -> bool {
    module.slug.starts_with("runtime/")
}

fn listed(slug: &str) -> String {
    format!("{ROOT}/{slug}.sfn-asm\n")
}

/// Where `sfn` looks for an import: it goes by the importer's slug, not by its path.
fn expected_slug(importer: &str, specifier: &str) -> String {
    let importer = match importer.contains('/') {
        true => importer.to_owned(),
        false => importer.replace("__", "/"),
    };
    let mut parts = Vec::new();
    if specifier.starts_with("./") || specifier.starts_with("../") {
        parts.extend(importer.split('/'));
        parts.pop();
    }
    for part in specifier.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
