//! What is kept of one source text. It holds no path, so equal files share one.

use std::hash::BuildHasher;
use std::mem::{Discriminant, discriminant};
use std::sync::OnceLock;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use sfnd_syntax::{Declaration, DeclarationKind, Interface, Name, Outline, OutlineSpans};

use crate::Digest;
use crate::indexes::Role;

#[derive(Debug, Serialize, Deserialize)]
pub struct Source {
    /// Of the file's bytes.
    pub digest: Digest,
    outline: Outline,
    mentioned_effects: Vec<Name>,
    /// Hashed by the name that each introduces, which stays in the interface.
    #[serde(skip)]
    items: OnceLock<HashTable<Item>>,
    #[serde(skip)]
    listed: OnceLock<FxHashMap<Name, ListedAs>>,
    /// The exports whose names mean something private inside the module. Most modules have none.
    #[serde(skip)]
    displacing: OnceLock<FxHashMap<Name, Item>>,
    #[serde(skip)]
    interface_digest: OnceLock<Digest>,
    #[serde(skip)]
    exports_any: OnceLock<bool>,
}

/// What introduces a top-level name, by index into the interface.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    Declaration(u32),
    Import {
        import: u32,
        name: u32,
    },
    /// `export { a as b };`
    ExportAlias(u32),
}

/// How a name stands in the lists of `import` and `export` statements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListedAs {
    Mentioned,
    Exported,
}

impl Source {
    pub fn parse(digest: Digest, text: &str) -> Self {
        Self {
            digest,
            outline: sfnd_syntax::outline(text),
            mentioned_effects: mentioned_effects(text),
            items: OnceLock::new(),
            listed: OnceLock::new(),
            displacing: OnceLock::new(),
            interface_digest: OnceLock::new(),
            exports_any: OnceLock::new(),
        }
    }

    pub fn interface(&self) -> &Interface {
        &self.outline.interface
    }

    pub fn spans(&self) -> &OutlineSpans {
        &self.outline.spans
    }

    /// Whether a syntax error may have hidden an import or a declaration.
    pub fn is_damaged(&self) -> bool {
        self.outline.is_damaged
    }

    /// Unchanged by an edit to a body, a comment or the layout.
    pub fn interface_digest(&self) -> Digest {
        *(self.interface_digest).get_or_init(|| Digest::of_value(self.interface()))
    }

    /// The module's own declaration of a name.
    pub fn declaration(&self, name: &str) -> Option<&Declaration> {
        match self.item(name)? {
            Item::Declaration(index) => self.interface().declarations.get(index as usize),
            _ => None,
        }
    }

    /// Whether it exports some names, and not this function or type of its own.
    pub fn keeps_private(&self, name: &str) -> bool {
        let interface = self.interface();
        let is_plain =
            |it: &Declaration| !it.exported && !matches!(it.kind_name(), "global" | "alias");
        let exports_any =
            || !interface.exports.is_empty() || interface.declarations.iter().any(|it| it.exported);
        self.declaration(name).is_some_and(is_plain)
            && *self.exports_any.get_or_init(exports_any)
            && !self.lists_as_exported(name)
    }

    /// An upper bound on the bytes held, with the indexes of names built.
    pub fn weight(&self) -> usize {
        let interface = self.interface();
        let imported: usize = interface.imports.iter().map(|it| it.names.len()).sum();
        let index = 2 * size_of::<Item>() * (imported + interface.declarations.len());
        let listed = 2 * size_of::<(Name, ListedAs)>() * (imported + interface.exports.len());
        size_of::<Self>() + self.outline.heap_size() + index + listed
    }

    pub(crate) fn mentions_effect(&self, root: &str) -> bool {
        self.mentioned_effects.iter().any(|effect| effect == root)
    }

    /// What an importer gets by a name: what is exported so, before what is only called so inside.
    pub(crate) fn offered(&self, name: &str) -> Option<Item> {
        let displacing = self.displacing.get_or_init(|| {
            let interface = self.interface();
            let reexports = (0..).zip(&interface.imports).filter(|it| it.1.reexport);
            let passed_on = reexports.flat_map(|(import, it)| {
                (0..)
                    .zip(&it.names)
                    .map(move |(name, it)| (it.local(), Item::Import { import, name }))
            });
            let aliases = (0..)
                .zip(&interface.exports)
                .filter(|it| it.1.local() != &it.1.name);
            let aliases = aliases.map(|(index, it)| (it.local(), Item::ExportAlias(index)));
            let is_private = |name: &Name| match self.item(name) {
                Some(Item::Declaration(index)) => !interface.declarations[index as usize].exported,
                Some(Item::Import { import, .. }) => !interface.imports[import as usize].reexport,
                _ => false,
            };
            let displacing = passed_on.chain(aliases).filter(|it| is_private(it.0));
            displacing
                .map(|(name, item)| (name.clone(), item))
                .collect()
        });
        displacing.get(name).copied().or_else(|| self.item(name))
    }

    pub(crate) fn item(&self, name: &str) -> Option<Item> {
        let is_named = |item: &Item| self.name_of(*item) == name;
        self.items()
            .find(FxBuildHasher.hash_one(name), is_named)
            .copied()
    }

    /// Each top-level name once, with what introduces it.
    pub(crate) fn names(&self) -> impl Iterator<Item = (&Name, Item)> {
        self.items().iter().map(|item| (self.name_of(*item), *item))
    }

    /// Every name that it declares, imports or exports, some of them more than once.
    pub(crate) fn mentioned_names(&self) -> impl Iterator<Item = (&Name, Role)> {
        let interface = self.interface();
        let declared = interface.declarations.iter().filter(|it| it.is_nameable());
        let listed = (interface.imports.iter().flat_map(|it| &it.names)).chain(&interface.exports);
        let listed = listed.flat_map(|it| it.alias.iter().chain([&it.name]));
        (declared.map(|it| (&it.name, Role::Declared))).chain(listed.map(|it| (it, Role::Listed)))
    }

    /// Whether every import of either would be bound alike, as it is after an edit to a signature.
    pub(crate) fn binds_like(&self, other: &Self) -> bool {
        fn binding(it: &Declaration) -> (&Name, bool, Discriminant<DeclarationKind>) {
            (&it.name, it.exported, discriminant(&it.kind))
        }
        let (ours, theirs) = (self.interface(), other.interface());
        ours.imports == theirs.imports
            && ours.exports == theirs.exports
            && (ours.declarations.iter().map(binding)).eq(theirs.declarations.iter().map(binding))
    }

    /// Most lists are short, and reading one then costs less than indexing them all.
    pub(crate) fn lists_as_exported(&self, name: &str) -> bool {
        const SHORT_LIST: usize = 32;
        let Interface {
            imports, exports, ..
        } = self.interface();
        match imports.len().max(exports.len()) > SHORT_LIST || imports.iter().any(|it| it.reexport)
        {
            true => self.listed_as(name) == Some(ListedAs::Exported),
            false => exports.iter().any(|it| it.local() == name),
        }
    }

    pub(crate) fn listed_as(&self, name: &str) -> Option<ListedAs> {
        let listed = self.listed.get_or_init(|| {
            let interface = self.interface();
            let imported = interface.imports.iter().flat_map(|it| &it.names);
            let reexports = interface.imports.iter().filter(|it| it.reexport);
            let exported = reexports.flat_map(|it| &it.names).chain(&interface.exports);
            let mentioned = imported
                .chain(&interface.exports)
                .flat_map(|it| [&it.name, it.local()]);
            (mentioned.map(|name| (name.clone(), ListedAs::Mentioned)))
                .chain(exported.map(|it| (it.local().clone(), ListedAs::Exported)))
                .collect()
        });
        listed.get(name).copied()
    }

    fn name_of(&self, item: Item) -> &Name {
        let interface = self.interface();
        match item {
            Item::Declaration(index) => &interface.declarations[index as usize].name,
            Item::Import { import, name } => {
                interface.imports[import as usize].names[name as usize].local()
            }
            Item::ExportAlias(index) => interface.exports[index as usize].local(),
        }
    }

    /// A declaration hides an import, and the first of a kind hides the later ones.
    fn items(&self) -> &HashTable<Item> {
        self.items.get_or_init(|| {
            let interface = self.interface();
            let imported: usize = interface.imports.iter().map(|it| it.names.len()).sum();
            let mut items = HashTable::with_capacity(imported + interface.declarations.len());
            let hash = |item: &Item| FxBuildHasher.hash_one(self.name_of(*item).as_str());
            let mut add = |item| {
                let is_namesake = |other: &Item| self.name_of(*other) == self.name_of(item);
                items.entry(hash(&item), is_namesake, hash).or_insert(item);
            };
            for (index, declaration) in (0..).zip(&interface.declarations) {
                if declaration.is_nameable() {
                    add(Item::Declaration(index));
                }
            }
            for reexport in [false, true] {
                let statements = (0..).zip(&interface.imports);
                for (import, statement) in statements.filter(|it| it.1.reexport == reexport) {
                    for name in 0..statement.names.len() as u32 {
                        add(Item::Import { import, name });
                    }
                }
            }
            for (index, export) in (0..).zip(&interface.exports) {
                if export.alias.is_some() {
                    add(Item::ExportAlias(index));
                }
            }
            items
        })
    }
}

/// The root of each effect in any `![…]` text. `sfn` picks the parts of the runtime to link by this
/// measure, which also counts comments, strings and bodies.
fn mentioned_effects(text: &str) -> Vec<Name> {
    const LONGEST_LIST: usize = 256;
    const MOST_KINDS: usize = 64;
    let mut effects: Vec<Name> = Vec::new();
    for bang in memchr::memchr_iter(b'!', text.as_bytes()) {
        let Some(list) = text[bang + 1..].trim_ascii_start().strip_prefix('[') else {
            continue;
        };
        let list = &list[..list.floor_char_boundary(LONGEST_LIST)];
        let list = list.split_once(']').map_or(list, |(list, _)| list);
        for effect in list.split(',') {
            let root = effect.split('.').next().unwrap_or_default().trim();
            let is_word = !root.is_empty() && root.bytes().all(|it| it.is_ascii_lowercase());
            if is_word && effects.len() < MOST_KINDS && !effects.iter().any(|it| it == root) {
                effects.push(root.into());
            }
        }
    }
    effects
}

#[test]
fn an_export_counts_however_far_down_it_is() {
    let private = String::from_iter((0..2000).map(|it| format!("fn f{it}() {{}}\n")));
    let source = |text: &str| Source::parse(Digest::of_bytes(text.as_bytes()), text);
    assert!(!source(&private).keeps_private("f0"));
    assert!(source(&(private + "export fn last() {}")).keeps_private("f0"));
}
