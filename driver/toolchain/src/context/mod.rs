//! What `sfn emit llvm` is shown of one module and of those around it.
//!
//! The plan says what each name means. Nothing here reads Sailfin: it only makes `sfn` agree.

mod assembly;
mod cutting;
mod excerpt;
mod fingerprint;
mod methods;
mod refusals;
mod rewrite;
mod selection;
pub mod symbols;

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::{BuildPlan, DefinitionId, PlannedModule};

use crate::places::is_runtime;
use assembly::Kind;
pub use assembly::{Assembly, Declaration};
pub use cutting::{Cut, LineMap, STUB_MARK};
pub use excerpt::{Excerpt, Half};
pub use fingerprint::fingerprint;
pub use methods::Methods;
pub use refusals::{Refusal, refusals};
pub use rewrite::{RENAMED, Rewritten, default_functions, own_name};
pub use selection::{Selection, Selections};

/// `sfn` takes a module's name in messages from what follows `/import-context/`.
pub const ROOT: &str = "./import-context";

/// The modules that have been staged so far.
pub struct Interfaces<'p> {
    plan: &'p BuildPlan,
    staged: FxHashMap<(u32, Half), Interface<'p>>,
}

struct Interface<'p> {
    declarations: FxHashMap<String, Declaration>,
    /// Directives from a later `sfn`.
    unknown: String,
    /// Of the names in its declarations.
    meanings: FxHashMap<Cow<'p, str>, DefinitionId>,
}

impl<'p> Interfaces<'p> {
    pub fn new(plan: &'p BuildPlan) -> Self {
        Self {
            plan,
            staged: FxHashMap::default(),
        }
    }

    pub fn has(&self, half: (u32, Half)) -> bool {
        self.staged.contains_key(&half)
    }

    pub fn add(&mut self, (module, half): (u32, Half), assembly: Assembly) {
        let code = &self.plan.code[module as usize];
        let names = code.names.iter();
        let mut interface = Interface {
            declarations: FxHashMap::default(),
            unknown: String::new(),
            meanings: names
                .filter_map(|it| Some((rewrite::given_name(self.plan, code, it), it.meaning?)))
                .collect(),
        };
        for declaration in assembly.declarations {
            if declaration.kind == Kind::Unknown {
                interface.unknown += &declaration.render("", |_| None, |_| false);
            } else {
                let name = declaration.name.clone();
                interface.declarations.entry(name).or_insert(declaration);
            }
        }
        self.staged.insert((module, half), interface);
    }

    /// The files below [`ROOT`]. Each of the selection's halves must have been added.
    pub fn context(
        &self,
        selection: &Selection,
        methods: &Methods,
        lowered_as: &str,
        is_test: bool,
    ) -> BTreeMap<String, String> {
        let shown = |module| self.shown(selection, methods, module);
        files(self.plan, selection, lowered_as, is_test, shown)
    }

    /// What a selection holds of one module.
    fn shown(&self, selection: &Selection, methods: &Methods, module: u32) -> String {
        let first = selection.shown.partition_point(|it| it.0.module < module);
        let shown = selection.shown[first..].iter();
        let (mut text, mut previous) = (String::new(), None);
        for (id, name) in shown.take_while(|it| it.0.module == module) {
            let interface = &self.staged[&(module, Half::of(self.plan.definition(*id).kind))];
            let rename = |name: &str| selection.type_name(*interface.meanings.get(name)?);
            if !text.contains(&interface.unknown) {
                text.insert_str(0, &interface.unknown);
            }
            let Some(declaration) = interface
                .declarations
                .get(&*rewrite::own_name(self.plan, *id))
            else {
                continue;
            };
            text += &declaration.render(name, rename, |it| methods.to_hide.contains(&(*id, it)));
            // Only a variable needs to be exported in order to be seen.
            if declaration.kind == Kind::Variable {
                text += &format!(".export \"\" {{ {name} }}\n");
            }
            if previous.replace(*id) != Some(*id) {
                let functions = rewrite::default_functions(self.plan, *id);
                let functions = functions.filter_map(|it| interface.declarations.get(&it.0));
                text.extend(functions.map(|it| it.render(&it.name, rename, |_| false)));
            }
        }
        text
    }
}

/// `shown` gives the declarations of each module.
fn files(
    plan: &BuildPlan,
    selection: &Selection,
    lowered_as: &str,
    is_test: bool,
    shown: impl Fn(u32) -> String,
) -> BTreeMap<String, String> {
    let modules = &plan.modules;
    let this = &modules[selection.module as usize];
    let slug = |module: u32| &modules[module as usize].slug;
    let imported = FxHashSet::from_iter(selection.imports.iter().map(|it| it.module));
    let checked = (!is_test && !is_runtime(this)).then(|| checked(modules, this));

    let mut files = BTreeMap::new();
    let (mut further, mut to_check, mut providers) = (String::new(), String::new(), String::new());
    let mut leader = None;
    for module in selection.modules() {
        let (slug, shown) = (slug(module), shown(module));
        let layouts = shown
            .split_inclusive('\n')
            .filter(|it| it.starts_with(".layout"));
        files.insert(format!("{slug}.layout-manifest"), layouts.collect());
        files.insert(
            format!("{slug}.sfn-asm"),
            format!(".module {slug}\n{shown}"),
        );
        let is_provider = this.providers.contains(&module);
        match is_provider || imported.contains(&module) {
            true => leader = leader.or(Some(slug)),
            false => further += &format!(".export \"{slug}\" {{ }}\n"),
        }
        if is_provider {
            providers += &listed(slug);
        }
        if checked.as_ref().is_none_or(|it| it.contains(&module)) {
            to_check += &listed(slug);
        }
    }
    // `sfn` loads what an import passes on as if that were imported too, so the first module
    // can lead it to all the others.
    if let Some(slug) = leader {
        *files.entry(format!("{slug}.sfn-asm")).or_default() += &further;
    }

    let lists = [("import-deps", to_check), ("implicit-deps", providers)];
    for (extension, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        files.insert(format!("{lowered_as}.{extension}"), list);
    }
    for import in &selection.imports {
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

/// The modules against which a module's calls are checked. `sfn` does not look through a barrel that
/// is imported by its path, and code that it builds must build here.
fn checked(modules: &[PlannedModule], this: &PlannedModule) -> FxHashSet<u32> {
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
