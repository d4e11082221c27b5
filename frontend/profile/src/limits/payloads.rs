//! The room that a variant has for its fields. `sfn` measures a type from its own module alone, and
//! counts one word for whatever it does not find there or has met before in the same enum. It then
//! stores all of the value.

use sfnd_semantics::{Declared, FloatWidth, Home, IntWidth, Member, MemberKind, Ty};
use sfnd_syntax::Span;

use super::limit::{Finding, IMPORTED_PAYLOAD};
use super::view::View;

/// The types of Sailfin's own compiler, whose sizes the generator has built in.
const SIZED_BY_NAME: &str = "Block Decorator DecoratorArgument ElseBranch EnumField EnumInstance EnumType \
    EnumVariant EnumVariantDefinition Expression FieldDeclaration ForClause FunctionSignature MatchCase \
    MethodDeclaration NamedSpecifier ObjectField Parameter Program SourceSpan Statement StructField \
    TestDeclaration Token TokenKind TypeAnnotation TypeDescriptor TypeParameter WithClause";

/// How many types are measured for one field, so that no nest of them is slow.
const MOST_STEPS: u32 = 200;

#[derive(Clone, Copy)]
struct Extent {
    size: usize,
    align: usize,
}

const WORD: Extent = Extent::scalar(8);
const TAG: Extent = Extent::scalar(4);

impl Extent {
    const fn scalar(size: usize) -> Extent {
        Extent { size, align: size }
    }

    fn followed_by(self, next: Extent) -> Extent {
        Extent {
            size: self.size.next_multiple_of(next.align) + next.size,
            align: self.align.max(next.align),
        }
    }

    fn padded(self) -> Extent {
        Extent {
            size: self.size.next_multiple_of(self.align),
            ..self
        }
    }
}

#[derive(Clone, Copy)]
enum Measure {
    /// As `sfn` counts it in this module.
    Counted(Home),
    Stored,
}

struct Ruler<'v, 'r, 'a> {
    view: &'v View<'r, 'a>,
    /// A type inside itself is a pointer.
    open: Vec<Declared<'a>>,
    /// The types that have been counted, in the order of the enum's fields.
    met: Vec<Declared<'a>>,
    steps: u32,
}

impl<'a> Ruler<'_, '_, 'a> {
    /// None if the size is not known.
    fn of(&mut self, ty: Ty<'a>, measure: Measure) -> Option<Extent> {
        self.steps = self.steps.checked_sub(1)?;
        let declared = match (ty, measure) {
            (Ty::Boolean, _) => return Some(Extent::scalar(1)),
            (Ty::Int(IntWidth::I32), _) | (Ty::Float(FloatWidth::F32), Measure::Stored) => {
                return Some(Extent::scalar(4));
            }
            (Ty::Int(it), Measure::Stored) => return Some(Extent::scalar(it.bits() as usize / 8)),
            // The code, and what it captures.
            (Ty::Function(_), Measure::Stored) => return Some(WORD.followed_by(WORD)),
            (Ty::Nominal(it), _) if !it.declared.is_generic() && !it.declared.is_interface() => {
                it.declared
            }
            _ => return Some(WORD),
        };
        match measure {
            _ if self.open.contains(&declared) => Some(WORD),
            _ if SIZED_BY_NAME
                .split_whitespace()
                .any(|it| it == declared.name()) =>
            {
                None
            }
            Measure::Counted(home) if declared.home != home => Some(WORD),
            Measure::Counted(_) if self.met.contains(&declared) => Some(WORD),
            Measure::Counted(_) => {
                self.met.push(declared);
                self.whole(declared, measure)
            }
            Measure::Stored => {
                let met = std::mem::take(&mut self.met);
                let extent = self.whole(declared, measure);
                self.met = met;
                extent
            }
        }
    }

    fn whole(&mut self, declared: Declared<'a>, measure: Measure) -> Option<Extent> {
        self.open.push(declared);
        let extent = match declared.is_enum() {
            true => (0..declared.variants().len() as u32).try_fold(TAG, |most, variant| {
                let payload = self.fields(
                    declared,
                    Some(variant),
                    usize::MAX,
                    Measure::Counted(declared.home),
                )?;
                let tagged = TAG.followed_by(payload.padded());
                Some(Extent {
                    size: most.size.max(tagged.size),
                    align: most.align.max(tagged.align),
                })
            }),
            false => self.fields(declared, None, usize::MAX, measure),
        };
        self.open.pop();
        extent.map(Extent::padded)
    }

    /// Of the first `count` fields.
    fn fields(
        &mut self,
        owner: Declared<'a>,
        variant: Option<u32>,
        count: usize,
        measure: Measure,
    ) -> Option<Extent> {
        let mut fields = owner.fields(variant).take(count);
        fields.try_fold(Extent { size: 0, align: 1 }, |before, field| {
            let ty = self.view.semantics.model.lower_inside(&field.ty, owner);
            Some(before.followed_by(self.of(ty, measure)?))
        })
    }
}

/// A field of a variant is given its value.
pub(super) fn overflow<'a>(
    view: &View<'_, 'a>,
    span: Span,
    member: &'a Member<'a>,
) -> Option<Finding> {
    let (
        MemberKind::Field {
            field,
            variant: variant @ Some(index),
        },
        owner,
    ) = (member.kind, member.owner)
    else {
        return None;
    };
    let held = member.ty.declared().filter(|it| it.is_in_module())?;
    let mut ruler = Ruler {
        view,
        open: vec![owner],
        met: Vec::new(),
        steps: MOST_STEPS,
    };
    let counted = Measure::Counted(owner.home);
    let stored = ruler.of(member.ty, Measure::Stored)?.size;
    let count = owner.fields(variant).position(|it| it.name == field.name)?;
    for earlier in 0..index {
        ruler.fields(owner, Some(earlier), usize::MAX, counted)?;
    }
    let before = ruler.fields(owner, variant, count, counted)?;
    let is_repeated = ruler.met.contains(&held);
    let room = ruler.of(member.ty, counted)?;
    let excess = stored.checked_sub(room.size).filter(|it| *it > 0)?;
    let is_overwritten = owner.fields(variant).nth(count + 1).is_some();
    let end = TAG.followed_by(before.followed_by(room)).size + excess;
    ruler.met.clear();
    // Another variant may make room for it.
    if !is_overwritten && end <= ruler.whole(owner, counted)?.size {
        return None;
    }
    // The start is kept, which may be all that this file needs of an enum of its own.
    let is_harmful =
        is_overwritten || held.is_enum() || !view.sfn.is_own(owner) || view.reads_later_field(held);
    let limit = if is_harmful {
        IMPORTED_PAYLOAD
    } else {
        IMPORTED_PAYLOAD.suspected()
    };
    let (name, enumeration) = (held.name(), owner.name());
    let (reason, help) = match held.home == owner.home {
        true if is_repeated => (
            "an earlier field has that type too",
            format!("make the field a `{name}?`"),
        ),
        true => (
            "it holds a function, or a type of another module or of an earlier field",
            format!("make the field a `{name}?`"),
        ),
        false => (
            "another module declares it",
            format!("declare both in one module, or make the field a `{name}?`"),
        ),
    };
    let message =
        format!("`sfn` leaves too little room for `{name}` in `{enumeration}`, because {reason}");
    Some(limit.at(span, message, help).caused_by(field))
}
