//! The table that tells the reporter how each value lies in memory. `reporter.c` describes its rows.
//!
//! The plan says what a value is, and the IR how it is held. Where they disagree it is not shown.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use sfnd_protocol::{Record, ValueType};

use super::operands::Held;
use super::syntax::{self, float_bits, integer_bits, is_pointer, is_text};

/// As arguments of the reporter.
pub const TABLES: &str = "i32* @sfnd.rows, i8* @sfnd.names";
const WORD: usize = 8;
/// Of types within types, by value.
const DEEPEST: usize = 32;

/// In the order of the reporter's `enum Kind`.
#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Hidden,
    Signed,
    Unsigned,
    Float,
    Boolean,
    CString,
    Text,
    Pointer,
    Array,
    Record,
    Enum,
    Member,
}

#[derive(Clone, Copy, Default)]
struct Row {
    kind: Kind,
    size: usize,
    offset: usize,
    inner: usize,
    count: usize,
    name: usize,
}

/// One operand among the words that a failed assert passes.
pub struct Slot {
    /// In JSON.
    pub label: String,
    pub layout: usize,
    pub word: usize,
    /// The word that says whether it was evaluated.
    pub flag: Option<usize>,
}

pub struct Layouts<'a> {
    types: &'a [ValueType],
    /// The IR's named types.
    definitions: FxHashMap<&'a str, &'a str>,
    /// The first shows nothing.
    rows: Vec<Row>,
    known: FxHashMap<(u32, String), usize>,
    /// JSON texts, each ended by a zero.
    names: String,
}

const HIDDEN: usize = 0;

impl<'a> Layouts<'a> {
    pub fn new(ir: &[&'a str], types: &'a [ValueType]) -> Self {
        let definitions = ir.iter().filter(|it| it.starts_with('%'));
        Self {
            types,
            definitions: definitions
                .filter_map(|it| it.split_once(" = type "))
                .collect(),
            rows: vec![Row::default()],
            known: FxHashMap::default(),
            names: String::new(),
        }
    }

    /// The row for the words in which a value is passed, if there is anything to show.
    pub fn of_held(&mut self, ty: u32, held: &Held) -> Option<usize> {
        let row = match held {
            Held::Text(..) => self.of(ty, "{ptr, i64}"),
            Held::Value(it) if it.ty.starts_with('%') && !is_pointer(it.ty) => {
                self.extent(it.ty, 0)?;
                self.of(ty, &format!("{}*", it.ty))
            }
            Held::Value(it) => self.of(ty, it.ty),
        };
        (row != HIDDEN).then_some(row)
    }

    /// Gives the row of one assert.
    pub fn site(&mut self, name: &str, slots: Vec<Slot>, words: usize) -> usize {
        let members = Vec::from_iter(slots.iter().map(|it| Row {
            kind: Kind::Member,
            size: it.flag.map_or(0, |it| it * WORD),
            offset: it.word * WORD,
            inner: it.layout,
            name: self.name(&it.label),
            ..Row::default()
        }));
        let row = self.group(Kind::Record, name, members);
        self.rows.push(Row { size: words, ..row });
        self.rows.len() - 1
    }

    /// The IR of the tables.
    pub fn finish(self) -> String {
        let mut numbers = String::new();
        for it in &self.rows {
            for number in [
                it.kind as usize,
                it.size,
                it.offset,
                it.inner,
                it.count,
                it.name,
            ] {
                let _ = write!(numbers, "i32 {number}, ");
            }
        }
        let (rows, names) = (self.rows.len() * 6, self.names.len());
        let first = |table, ty: String, part| {
            format!(
                "@sfnd.{table} = private alias {part}, {part}* bitcast ({ty}* @sfnd.{table}.all to {part}*)\n"
            )
        };
        format!(
            "@sfnd.rows.all = private constant [{rows} x i32] [{}]\n\
             @sfnd.names.all = private constant {}\n{}{}",
            numbers.trim_end_matches([',', ' ']),
            syntax::bytes(&self.names),
            first("rows", format!("[{rows} x i32]"), "i32"),
            first("names", format!("[{names} x i8]"), "i8"),
        )
    }

    /// The row of a value that memory holds as `held`.
    fn of(&mut self, ty: u32, held: &str) -> usize {
        let key = (ty, held.to_owned());
        if let Some(row) = self.known.get(&key) {
            return *row;
        }
        // A type may lead back to itself.
        let place = self.rows.len();
        self.rows.push(Row::default());
        self.known.insert(key.clone(), place);
        match self.row(ty, held) {
            Some(row) => {
                self.rows[place] = row;
                place
            }
            None => {
                self.known.insert(key, HIDDEN);
                HIDDEN
            }
        }
    }

    fn row(&mut self, ty: u32, held: &str) -> Option<Row> {
        let plain = |kind, size: usize| Row {
            kind,
            size,
            ..Row::default()
        };
        let pointer = |inner| Row {
            inner,
            ..plain(Kind::Pointer, WORD)
        };
        let (integer, float) = (integer_bits(held), float_bits(held));
        let pointee = held.strip_suffix('*').unwrap_or_default();
        let types = self.types;
        Some(match *types.get(ty as usize)? {
            ValueType::Boolean | ValueType::Unknown if held == "i1" => plain(Kind::Boolean, 1),
            ValueType::Integer { bits, is_signed } if integer == Some(bits) => {
                let kind = if is_signed {
                    Kind::Signed
                } else {
                    Kind::Unsigned
                };
                plain(kind, usize::from(bits / 8))
            }
            ValueType::Unknown if held == "i64" => plain(Kind::Signed, WORD),
            ValueType::Float { .. } | ValueType::Unknown if float.is_some() => {
                plain(Kind::Float, usize::from(float? / 8))
            }
            ValueType::String | ValueType::Unknown if is_text(held) => plain(Kind::Text, 2 * WORD),
            ValueType::String if matches!(held, "i8*" | "ptr") => plain(Kind::CString, WORD),
            ValueType::Optional(inner) => match types.get(inner as usize)? {
                ValueType::Boolean | ValueType::Integer { .. } | ValueType::Float { .. }
                    if is_pointer(held) =>
                {
                    pointer(self.of(inner, pointee))
                }
                _ => (self.row(inner, held)).or(is_pointer(held).then(|| pointer(HIDDEN)))?,
            },
            ValueType::Array(element) => {
                let [data, "i64", ..] = syntax::fields(pointee)?[..] else {
                    return None;
                };
                let element_held = data.strip_suffix('*')?;
                Row {
                    inner: self.of(element, element_held),
                    ..plain(Kind::Array, self.extent(element_held, 0)?.0)
                }
            }
            ValueType::Struct(Record { ref name, .. }) | ValueType::Enum { ref name, .. }
                if is_pointer(held) =>
            {
                let named = format!("%{name}");
                let pointee = if pointee.starts_with('%') {
                    pointee
                } else {
                    &named
                };
                pointer(self.of(ty, pointee))
            }
            ValueType::Struct(ref record) => self.of_struct(record, held)?,
            ValueType::Enum {
                ref name,
                ref variants,
            } => self.of_enum(ty, name, variants, held)?,
            _ => return None,
        })
    }

    fn of_struct(&mut self, record: &Record, held: &str) -> Option<Row> {
        let fields = syntax::fields(self.definitions.get(held)?)?;
        (fields.len() == record.fields.len() || record.fields.is_empty()).then_some(())?;
        let (mut members, mut end) = (Vec::new(), 0usize);
        for (field, held) in record.fields.iter().zip(fields) {
            let (size, alignment) = self.extent(held, 0)?;
            let offset = end.next_multiple_of(alignment);
            let inner = self.of(field.ty, held);
            members.push(self.member(&field.name, offset, inner));
            end = offset + size;
        }
        Some(self.group(Kind::Record, &super::json(&record.name), members))
    }

    /// A tag of 32 bits, and from the next word on the fields, each in whole words.
    fn of_enum(&mut self, ty: u32, name: &str, variants: &[Record], held: &str) -> Option<Row> {
        let parts = syntax::fields(self.definitions.get(held)?)?;
        let room = self
            .extent(held, 0)
            .filter(|_| parts.first() == Some(&"i32"))?
            .0;
        let mut rows = Vec::new();
        for variant in variants {
            let (mut members, mut next) = (Vec::new(), Some(WORD));
            for field in &variant.fields {
                let held = self.in_variant(field.ty, field.is_generic || field.ty == ty);
                let size = held.as_ref().and_then(|it| self.extent(it, 0));
                let end = next
                    .zip(size)
                    .map(|(start, it)| start + it.0.next_multiple_of(WORD));
                let end = end.filter(|it| *it <= room);
                let inner = held
                    .filter(|_| end.is_some())
                    .map_or(HIDDEN, |it| self.of(field.ty, &it));
                members.push(self.member(&field.name, next.unwrap_or_default(), inner));
                next = end;
            }
            let name = super::json(&format!("{name}.{}", variant.name));
            rows.push(self.group(Kind::Record, &name, members));
        }
        Some(self.group(Kind::Enum, "null", rows))
    }

    /// How a variant holds a value. The IR does not say.
    fn in_variant(&self, ty: u32, is_boxed: bool) -> Option<String> {
        Some(match self.types.get(ty as usize)? {
            ValueType::Unknown | ValueType::Opaque => return None,
            ValueType::Boolean => "i1".to_owned(),
            ValueType::Integer { bits, .. } => format!("i{bits}"),
            ValueType::Float { bits: 32 } => "float".to_owned(),
            ValueType::Float { .. } => "double".to_owned(),
            ValueType::String => "i8*".to_owned(),
            ValueType::Array(element) => {
                let element = self.in_variant(*element, false);
                format!("{{ {}*, i64, i64 }}*", element.as_deref().unwrap_or("i8"))
            }
            ValueType::Optional(inner) => match self.in_variant(*inner, true) {
                Some(held) if is_pointer(&held) => held,
                held => held.unwrap_or("i8".to_owned()) + "*",
            },
            ValueType::Struct(Record { name, .. }) | ValueType::Enum { name, .. } => {
                format!("%{name}{}", if is_boxed { "*" } else { "" })
            }
        })
    }

    /// Size and alignment, as every 64-bit target of `sfn` has them.
    fn extent(&self, held: &str, depth: usize) -> Option<(usize, usize)> {
        if is_pointer(held) {
            return Some((WORD, WORD));
        }
        if let Some(bits) = integer_bits(held).or(float_bits(held)) {
            let size = usize::from(bits.div_ceil(8));
            return Some((size, size));
        }
        let depth = Some(depth + 1).filter(|it| *it < DEEPEST)?;
        if let Some(array) = held.strip_prefix('[') {
            let (count, element) = array.strip_suffix(']')?.split_once(" x ")?;
            let (size, alignment) = self.extent(element, depth)?;
            return Some((size.checked_mul(count.parse().ok()?)?, alignment));
        }
        let (mut size, mut alignment) = (0usize, 1);
        for field in syntax::fields(self.definitions.get(held).unwrap_or(&held))? {
            let extent = self.extent(field, depth)?;
            size = size.next_multiple_of(extent.1) + extent.0;
            alignment = alignment.max(extent.1);
        }
        Some((size.next_multiple_of(alignment), alignment))
    }

    fn member(&mut self, name: &str, offset: usize, inner: usize) -> Row {
        Row {
            kind: Kind::Member,
            offset,
            inner,
            name: self.name(&super::json(&name)),
            ..Row::default()
        }
    }

    /// Adds some rows side by side, and gives one that leads to them.
    fn group(&mut self, kind: Kind, name: &str, rows: Vec<Row>) -> Row {
        let (inner, count) = (self.rows.len(), rows.len());
        self.rows.extend(rows);
        Row {
            kind,
            inner,
            count,
            name: self.name(name),
            ..Row::default()
        }
    }

    fn name(&mut self, json: &str) -> usize {
        let start = self.names.len();
        self.names.extend([json, "\0"]);
        start
    }
}
