//! The text of an [`Excerpt`]. A definition keeps its columns and its own lines, but not its place, so
//! that nothing above it is part of its key.

use std::ops::Range;

use rustc_hash::FxHashSet;
use sfnd_protocol::{ByteRange, DefinitionId, DefinitionKind, NameList};

use super::{Excerpt, Rewritten, rewrite};
use crate::sources::{Lines, Source};

/// Stands in every stub, and so in its IR, where it shows that a stub is about to be taken for code.
pub const STUB_MARK: &str = "7310575174828190836";

pub struct Cut<'p> {
    pub bytes: Vec<u8>,
    pub lines: LineMap,
    /// Of the lists that it has.
    pub specifiers: FxHashSet<&'p str>,
}

/// The line at which each stretch starts in a cut, and in its module.
#[derive(Default)]
pub struct LineMap(pub Vec<(u32, u32)>);

impl LineMap {
    pub fn in_whole(&self, line: u32) -> Option<u32> {
        let next = self.0.partition_point(|it| it.0 <= line);
        let (in_cut, in_whole) = self.0[..next].last()?;
        Some(line - in_cut + in_whole)
    }
}

impl<'p> Excerpt<'p> {
    /// `given` is the whole module. `None` if a definition's ends cannot be found in it.
    pub fn cut(&self, source: &Source, given: &Rewritten) -> Option<Cut<'p>> {
        let (lists, specifiers) = self.lists(source);
        let mut cut = Cut {
            bytes: lists,
            lines: LineMap::default(),
            specifiers,
        };
        let lines = Lines::of(&given.bytes);
        let (mut counted, mut line) = (0, 1);
        let mut add = |range: Range<usize>, bodies: &[Range<usize>]| {
            line += memchr::memchr_iter(b'\n', &cut.bytes[counted..]).count() as u32;
            counted = cut.bytes.len();
            let position = lines.position(range.start);
            cut.lines.0.push((line, position.line));
            cut.bytes
                .resize(counted + position.column as usize - 1, b' ');
            let mut start = range.start;
            for body in bodies {
                cut.bytes.extend(given.bytes.get(start..body.start)?);
                let stub = format!("{{ let sfnd_stub: int = {STUB_MARK}; loop {{ }} }}");
                cut.bytes.extend(stub.bytes());
                start = body.end;
            }
            cut.bytes.extend(given.bytes.get(start..range.end)?);
            cut.bytes.push(b'\n');
            Some(())
        };
        let moved = |range: &ByteRange| given.range(source.range(*range));
        for index in &self.own {
            let extent = &self.code().definitions[*index as usize].extent;
            let stubbed = extent.bodies.iter().filter(|_| !self.kept.contains(index));
            let stubbed = stubbed.map(moved).collect::<Option<Vec<_>>>()?;
            add(moved(&extent.range)?, &stubbed)?;
        }
        for (_, range) in given.additions.iter().filter(|it| self.own.contains(&it.0)) {
            add(range.clone(), &[])?;
        }
        Some(cut)
    }

    fn lists(&self, source: &Source) -> (Vec<u8>, FxHashSet<&'p str>) {
        let code = self.code();
        let bound = FxHashSet::from_iter(code.imports.iter().map(|it| it.name));
        let imports = &self.plan.modules[self.module as usize].imports;
        // `sfn` comes to other modules only through one that is imported.
        let leader = imports.first().map(|it| it.specifier.as_str());
        let (mut text, mut specifiers) = (Vec::new(), FxHashSet::default());
        for list in &code.lists {
            let entries = list.entries.iter().filter_map(|&(range, name)| {
                let mut displaced = code.displaced_exports.iter();
                let written = || source.bytes[source.range(range)].to_vec();
                match name {
                    _ if displaced.any(|it| it.start == range.start) => None,
                    _ if list.specifier.is_none() => self.exports(name?).then(written),
                    Some(name) if bound.contains(&name) => self.shows_name(name).then(|| {
                        let used = &code.names[name as usize];
                        rewrite::given_name(self.plan, code, used)
                            .as_bytes()
                            .to_vec()
                    }),
                    // It leads to nothing that we know, and `sfn` may make something of it.
                    _ => Some(written()),
                }
            });
            let (entries, specifier) = (Vec::from_iter(entries), list.specifier.as_deref());
            let leads = specifier.is_some() && (self.has_every_import || specifier == leader);
            if leads || !entries.is_empty() {
                specifiers.extend(specifier);
                text.extend(statement(list, &entries));
            }
        }
        for &index in self.assumed.difference(&self.own) {
            let module = self.module;
            let name = rewrite::own_name(self.plan, DefinitionId { module, index });
            text.extend(format!("import {{ {name} }} from \"./types\";\n").bytes());
        }
        (text, specifiers)
    }

    /// Only a function's symbol can depend on whether it is exported.
    fn exports(&self, name: u32) -> bool {
        self.code().names[name as usize].meaning.is_some_and(|it| {
            let is_function = self.plan.definition(it).kind == DefinitionKind::Function;
            is_function && it.module == self.module && self.shows(it)
        })
    }
}

fn statement(list: &NameList, entries: &[Vec<u8>]) -> Vec<u8> {
    let opening = if list.is_export {
        "export { "
    } else {
        "import { "
    };
    let from = (list.specifier.as_ref()).map(|it| format!(" from \"{it}\""));
    let closing = format!(" }}{};\n", from.unwrap_or_default());
    [
        opening.as_bytes(),
        &entries.join(&b", "[..]),
        closing.as_bytes(),
    ]
    .concat()
}
