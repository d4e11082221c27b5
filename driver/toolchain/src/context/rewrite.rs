//! A module's source as `sfn` is given it. Every line keeps its number.
//!
//! | Written | Given | Since `sfn` |
//! |---|---|---|
//! | `import { a as b }` | `import {      b }` | follows few renamings. It is shown `a` as `b`. |
//! | `export { a } from` beside another `a` | `export {   } from` | would bring it into scope. |
//! | `make().size()` | `Node.size(make())` | would call the first `size` that it has. |
//! | A second name for a type | The first | takes two names for two types. |
//! | An alias like `char_at`, an `enum Error` | A new name | insists on its own meaning. |
//! | A local named like a global or a type | A new name | would read the global or the type. |
//! | `n: int = LIMIT` | A call of a new function that returns `LIMIT` | reads a default where the call is. |

use std::borrow::Cow;
use std::ops::Range;

use sfnd_protocol::{
    BuildPlan, ByteRange, DefaultValue, DefinitionId, DefinitionKind, Indirect, MethodCall,
    ModuleCode, PlannedDefinition, UsedName,
};

use super::symbols;
use crate::sources::Source;

/// Ends a name that `sfn` would take for another.
pub const RENAMED: &str = "_sfnd0";

/// A call to write as that of a function, and the name of its method's struct.
pub type Qualified<'a> = (&'a MethodCall, &'a str);

pub struct Rewritten {
    pub bytes: Vec<u8>,
    /// Each stretch of the source that was copied, and where it now starts.
    copies: Vec<(Range<usize>, usize)>,
    /// Each function that was added, after the index of the definition that it serves.
    pub(super) additions: Vec<(u32, Range<usize>)>,
}

struct Edit {
    range: Range<usize>,
    text: String,
}

impl Rewritten {
    pub fn of(plan: &BuildPlan, module: u32, source: &Source, calls: &[Qualified]) -> Self {
        let code = &plan.code[module as usize];
        let edits = edits(plan, code, source, calls);
        let of = |id: DefinitionId| default_functions(plan, id).map(move |it| (id.index, it));
        let defaults = Vec::from_iter(plan.definitions_of(module).flat_map(of));
        let mut rewritten = Self {
            bytes: Vec::with_capacity(source.bytes.len()),
            copies: Vec::new(),
            additions: Vec::new(),
        };
        let mut start = 0;
        for (_, (name, default)) in &defaults {
            let value = source.range(default.value);
            rewritten.copy(source, start..value.start, &edits);
            rewritten.write(&[name, "()", &line_breaks(source, default.value)]);
            start = value.end;
        }
        rewritten.copy(source, start..source.bytes.len(), &edits);
        for (index, (name, default)) in &defaults {
            let start = rewritten.bytes.len() + 1;
            let ty = default.standalone_type.unwrap_or_default();
            let parts = [
                ("() -> ", ty),
                (" ", default.effects),
                (" { return ", default.value),
            ];
            rewritten.write(&["\nfn ", name]);
            for (before, range) in parts {
                rewritten.write(&[before]);
                rewritten.copy(source, source.range(range), &edits);
            }
            rewritten.write(&["; }\n"]);
            let end = rewritten.bytes.len() - 1;
            rewritten.additions.push((*index, start..end));
        }
        rewritten.copies.sort_by_key(|it| it.0.start);
        rewritten
    }

    /// Where a byte of the source now is.
    pub fn offset(&self, original: usize) -> usize {
        self.find(original).unwrap_or(0)
    }

    /// Where a stretch of the source now is, unless one of its ends was replaced.
    pub(super) fn range(&self, original: Range<usize>) -> Option<Range<usize>> {
        let (start, last) = (
            self.find(original.start)?,
            self.find(original.end.checked_sub(1)?)?,
        );
        (start <= last).then_some(start..last + 1)
    }

    fn find(&self, original: usize) -> Option<usize> {
        let next = self.copies.partition_point(|it| it.0.start <= original);
        let copy = self.copies[..next].iter().rfind(|it| original < it.0.end);
        copy.map(|(range, start)| start + original - range.start)
    }

    /// Copies a stretch of the source, with the edits that lie within it.
    fn copy(&mut self, source: &Source, range: Range<usize>, edits: &[Edit]) {
        let first = edits.partition_point(|it| it.range.start < range.start);
        let mut start = range.start;
        for edit in edits[first..]
            .iter()
            .take_while(|it| it.range.start < range.end)
        {
            if start <= edit.range.start && edit.range.end <= range.end {
                self.copy_plainly(source, start..edit.range.start);
                self.write(&[&edit.text]);
                start = edit.range.end;
            }
        }
        self.copy_plainly(source, start..range.end);
    }

    fn copy_plainly(&mut self, source: &Source, range: Range<usize>) {
        self.copies.push((range.clone(), self.bytes.len()));
        self.bytes
            .extend(source.bytes.get(range).unwrap_or_default());
    }

    fn write(&mut self, texts: &[&str]) {
        self.bytes.extend(texts.iter().flat_map(|it| it.bytes()));
    }
}

/// In order.
fn edits(plan: &BuildPlan, code: &ModuleCode, source: &Source, calls: &[Qualified]) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut replace = |range, text| {
        let range = source.range(range);
        edits.push(Edit { range, text });
    };
    let renamings = code.imports.iter().filter_map(|it| it.renaming);
    for range in renamings.chain(code.displaced_exports.iter().copied()) {
        let blank = |byte: &u8| if *byte == b'\n' { '\n' } else { ' ' };
        replace(
            range,
            source.bytes[source.range(range)]
                .iter()
                .map(blank)
                .collect(),
        );
    }
    for used in &code.names {
        let respelling = given_name(plan, code, used);
        for &range in &used.respellings {
            replace(range, respelling.to_string());
        }
        for &range in &used.shadows {
            replace(range, format!("{}{RENAMED}", used.name));
        }
    }
    for (call, owner) in calls {
        if let Some(Indirect { start, joint }) = call.indirect {
            replace(
                ByteRange { start, end: start },
                format!("{owner}.{}(", call.name),
            );
            let comma = if call.call.arguments > 1 { ", " } else { "" };
            replace(joint, comma.to_owned() + &line_breaks(source, joint));
        }
    }
    edits.sort_by_key(|it| (it.range.start, it.range.end));
    edits
}

/// What a name is in the source that `sfn` is given.
pub fn given_name<'p>(plan: &BuildPlan, code: &'p ModuleCode, used: &'p UsedName) -> Cow<'p, str> {
    let is_type = used
        .meaning
        .is_some_and(|it| plan.definition(it).kind == DefinitionKind::Type);
    let synonyms = code.names.iter().filter(|it| it.meaning == used.meaning);
    let kept = match is_type && !used.respellings.is_empty() {
        true => synonyms
            .min_by_key(|it| !it.respellings.is_empty())
            .unwrap_or(used),
        false => used,
    };
    match kept.respellings.is_empty() {
        true => kept.name.as_str().into(),
        false => format!("{}{RENAMED}", kept.name).into(),
    }
}

/// The name under which a definition is staged and lowered in its own module.
pub fn own_name(plan: &BuildPlan, id: DefinitionId) -> Cow<'_, str> {
    let (code, definition) = (&plan.code[id.module as usize], plan.definition(id));
    let mut respelt = code.names.iter().filter(|it| !it.respellings.is_empty());
    let is_type = definition.kind == DefinitionKind::Type;
    match is_type
        .then(|| respelt.find(|it| it.respellings.contains(&definition.range)))
        .flatten()
    {
        Some(used) => given_name(plan, code, used),
        None => definition.name.as_str().into(),
    }
}

fn line_breaks(source: &Source, range: ByteRange) -> String {
    "\n".repeat(memchr::memchr_iter(b'\n', &source.bytes[source.range(range)]).count())
}

/// The functions that are added for a definition's defaults. `sfn` keeps a name with `__` as its symbol.
pub fn default_functions(
    plan: &BuildPlan,
    id: DefinitionId,
) -> impl Iterator<Item = (String, &DefaultValue)> {
    let PlannedDefinition { name, defaults, .. } = plan.definition(id);
    let slug = &plan.modules[id.module as usize].slug;
    let movable = defaults.iter().enumerate();
    let movable = movable.filter(|(_, it)| it.standalone_type.is_some());
    movable.map(move |(place, it)| {
        let suffix = symbols::suffix(slug);
        (format!("sfnd_default{place}_{name}__{suffix}"), it)
    })
}
