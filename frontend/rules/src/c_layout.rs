//! `@repr(C)`: its arguments, the fields that C can hold, and the size and alignment that it asserts.

use rustc_hash::FxHashMap;
use sfnd_syntax::ast::{
    Annotation, Decorator, DecoratorArgument, ExprKind, Flaw, Item, ItemKind, Struct,
};
use sfnd_syntax::{Diagnostic, Span, Type};

use crate::Context;
use crate::wording::Writer;

/// Of structs within structs. Nothing is said of a deeper one.
const MAX_DEPTH: u32 = 64;

/// Of each field, with its name.
type Offsets<'a> = Vec<(&'a str, u64)>;

pub enum Problem<'a> {
    /// With what is wrong there.
    Misused(Span, &'static str),
    NotForC(&'a Annotation<'a>),
    Differs {
        claim: Claim,
        actual: u64,
        offsets: Offsets<'a>,
    },
}

/// `size = 24` or `align = 8`.
#[derive(Clone, Copy)]
pub struct Claim {
    is_of_size: bool,
    bytes: u64,
    span: Span,
}

enum Argument {
    C,
    Packed,
    Claim(Claim),
}

#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    align: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum NoExtent {
    NotForC,
    HoldsItself,
    /// It is too deep or too large, or has a fault that is reported in its own place.
    Unknown,
}

/// The file's own `@repr` structs. Those of other modules can only be pointed to.
struct Layouts<'a> {
    structs: FxHashMap<&'a str, &'a Item<'a>>,
    /// By the struct's name.
    extents: FxHashMap<&'a str, Result<Extent, NoExtent>>,
}

pub(crate) fn check<'a>(context: &mut Context<'_, 'a>) {
    let items = context.semantics.module.items.iter();
    let marked = Vec::from_iter(items.filter(|it| it.decorators.iter().any(Decorator::is_repr)));
    let structs = marked.iter().filter_map(|item| match item.kind {
        ItemKind::Struct(it) if it.type_parameters.is_empty() => Some((it.name.name, *item)),
        _ => None,
    });
    let mut layouts = Layouts {
        structs: structs.collect(),
        extents: FxHashMap::default(),
    };
    for item in marked.iter().filter(|it| it.flaw != Flaw::OutsideBodies) {
        context.at_offset(item.span.start);
        let problems = match item.kind {
            ItemKind::Struct(it) if it.type_parameters.is_empty() => layouts.problems(item, it),
            ItemKind::Struct(it) => vec![Problem::Misused(
                it.name.span,
                "a generic struct has no one layout",
            )],
            ItemKind::Enum(it) => vec![Problem::Misused(
                it.name.span,
                "only a struct can have C's layout",
            )],
            _ => continue,
        };
        problems.into_iter().for_each(|it| context.report(it));
    }
}

impl<'a> Layouts<'a> {
    fn problems(&mut self, item: &'a Item<'a>, declared: &'a Struct<'a>) -> Vec<Problem<'a>> {
        let (mut problems, mut claims) = (Vec::new(), Vec::new());
        for decorator in item.decorators.iter().filter(|it| it.is_repr()) {
            let (mut is_c, earlier) = (false, problems.len());
            for written in decorator.arguments {
                match argument(written) {
                    Ok(Argument::C) => is_c = true,
                    Ok(Argument::Packed) => {}
                    Ok(Argument::Claim(claim)) => claims.push(claim),
                    Err(reason) => problems.push(Problem::Misused(written.span, reason)),
                }
            }
            if !is_c && problems.len() == earlier {
                problems.push(Problem::Misused(
                    decorator.span,
                    "`@repr` needs the argument `C`",
                ));
            }
        }
        // First, so that a struct which holds itself is found to.
        let _ = self.of_struct(declared.name.name, 0);
        let annotations = declared.fields.iter().map(|it| &it.annotation);
        let unfit = annotations
            .filter(|it| (self.of_type(it.ty, 0)).is_err_and(|why| why != NoExtent::Unknown));
        problems.extend(unfit.map(Problem::NotForC));
        if problems.is_empty()
            && let Ok((extent, offsets)) = self.place(item, declared, 0)
        {
            for claim in claims {
                let actual = if claim.is_of_size {
                    extent.size
                } else {
                    extent.align
                };
                if actual != claim.bytes {
                    let offsets = offsets.clone();
                    problems.push(Problem::Differs {
                        claim,
                        actual,
                        offsets,
                    });
                }
            }
        }
        problems
    }

    fn place(
        &mut self,
        item: &'a Item<'a>,
        declared: &'a Struct<'a>,
        depth: u32,
    ) -> Result<(Extent, Offsets<'a>), NoExtent> {
        let decorators = item.decorators.iter().filter(|it| it.is_repr());
        let mut arguments = decorators.flat_map(|it| it.arguments);
        let is_packed = arguments.any(|it| matches!(argument(it), Ok(Argument::Packed)));
        let (mut size, mut align, mut offsets) = (0u64, 1, Vec::new());
        for field in declared.fields {
            let extent = self.of_type(field.annotation.ty, depth)?;
            let step = if is_packed { 1 } else { extent.align };
            let offset = size
                .checked_next_multiple_of(step)
                .ok_or(NoExtent::Unknown)?;
            size = offset.checked_add(extent.size).ok_or(NoExtent::Unknown)?;
            align = align.max(step);
            offsets.push((field.name.name, offset));
        }
        let size = size
            .checked_next_multiple_of(align)
            .ok_or(NoExtent::Unknown)?;
        Ok((Extent { size, align }, offsets))
    }

    /// Every target of the language has 64 bits, and aligns a number to its size.
    fn of_type(&mut self, ty: &'a Type, depth: u32) -> Result<Extent, NoExtent> {
        let size = match (ty, ty.name()) {
            (Type::Pointer { .. }, _) | (_, Some("i64" | "u64" | "isize" | "usize" | "f64")) => 8,
            (_, Some("i32" | "u32" | "f32")) => 4,
            (_, Some("i16" | "u16" | "f16" | "bf16")) => 2,
            (_, Some("i8" | "u8")) => 1,
            (_, Some(name)) if ty.arguments().is_empty() => return self.of_struct(name, depth + 1),
            _ => return Err(NoExtent::NotForC),
        };
        Ok(Extent { size, align: size })
    }

    fn of_struct(&mut self, name: &'a str, depth: u32) -> Result<Extent, NoExtent> {
        if let Some(known) = self.extents.get(name) {
            return *known;
        }
        let item = *self.structs.get(name).ok_or(NoExtent::NotForC)?;
        let is_known = depth < MAX_DEPTH && item.flaw != Flaw::OutsideBodies;
        let (ItemKind::Struct(declared), true) = (item.kind, is_known) else {
            return Err(NoExtent::Unknown);
        };
        self.extents.insert(name, Err(NoExtent::HoldsItself));
        let extent = match self.place(item, declared, depth) {
            Err(NoExtent::NotForC) => Err(NoExtent::Unknown),
            placed => placed.map(|it| it.0),
        };
        self.extents.insert(name, extent);
        extent
    }
}

/// A claim is written `size = 24` or `size: 24`.
fn argument(written: &DecoratorArgument<'_>) -> Result<Argument, &'static str> {
    const UNKNOWN: &str = "`@repr` takes `C`, `packed`, `size = N` and `align = N`";
    let (key, value) = match (written.name, written.value.kind) {
        (Some(key), _) => (key, written.value),
        (None, ExprKind::Name("C")) => return Ok(Argument::C),
        (None, ExprKind::Name("packed")) => return Ok(Argument::Packed),
        (
            None,
            ExprKind::Assign {
                operator: None,
                target,
                value,
                ..
            },
        ) => (target.as_name().ok_or(UNKNOWN)?, value),
        _ => return Err(UNKNOWN),
    };
    match (key.name, value.as_int::<u64>()) {
        ("size" | "align", None) => Err("this needs a number of bytes, written out"),
        ("align", Some(bytes)) if !bytes.is_power_of_two() => Err("an alignment is a power of two"),
        ("size" | "align", Some(bytes)) => Ok(Argument::Claim(Claim {
            is_of_size: key.name == "size",
            bytes,
            span: written.span,
        })),
        _ => Err(UNKNOWN),
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        match self {
            Problem::Misused(span, reason) => writer.at(*span, *reason),
            Problem::NotForC(Annotation { ty, span, .. }) => (writer
                .at(*span, format!("`{ty}` has no layout in C")))
            .with_help(match ty.name() {
                Some("bool" | "boolean") => "use `u8`",
                Some("int") => "use `i64`",
                Some("float" | "number") => "use `f64`",
                _ => "use a sized number, a pointer, or another `@repr(C)` struct of this file",
            }),
            Problem::Differs {
                claim,
                actual,
                offsets,
            } => {
                let noun = if claim.is_of_size {
                    "size"
                } else {
                    "alignment"
                };
                let places = offsets.iter().map(|(name, at)| format!("`{name}` at {at}"));
                let message = format!("this struct's {noun} is {actual}, not {}", claim.bytes);
                let help = format!("its fields lie so: {}", Vec::from_iter(places).join(", "));
                writer.at(claim.span, message).with_help(help)
            }
        }
    }
}
