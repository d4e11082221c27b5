//! Declarations, of this file and of others: what their names mean and what types they have.
//! All is worked out on first use, so the program is asked only about what the file mentions.

mod declared;
mod lower;
mod members;
mod names;

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use sfnd_syntax::ast::Module;
use sfnd_syntax::{Declaration, Type};

pub use declared::{Declared, Home};
pub(crate) use lower::MAX_TYPE_PARAMETERS;
pub use members::{Member, MemberKind};
pub use names::{Global, Origin};

use crate::{Nominal, Program, Ty};

/// A type of more parts than this is unknown, which bounds every walk over one.
const MAX_PARTS: u32 = 256;

/// Owns the types and declarations of one file's [`Semantics`](crate::Semantics).
#[derive(Default)]
pub struct Arena {
    values: bumpalo::Bump,
    declarations: typed_arena::Arena<Declaration>,
}

pub struct Model<'a> {
    pub program: &'a dyn Program,
    this: Home,
    arena: &'a Arena,
    flawed: Flawed,
    names: names::Names<'a>,
    members: RefCell<members::Members<'a>>,
    /// Keyed by where an alias's target is written. Its type parameters are left in it.
    aliases: RefCell<FxHashMap<*const Type, Ty<'a>>>,
    /// Keyed by the struct.
    claims: RefCell<FxHashMap<*const Declaration, &'a [Ty<'a>]>>,
    has_owned_values: Cell<bool>,
}

/// What is known of a declaration that [is flawed](sfnd_syntax::Declaration::is_flawed).
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flawed {
    /// All that was read of it.
    AsRead,
    /// Only its name, since the flaw may be syntax that changes its meaning.
    ByName,
}

impl Flawed {
    fn trusts(self, declaration: &sfnd_syntax::Declaration) -> bool {
        self == Flawed::AsRead || !declaration.is_flawed
    }
}

impl<'a> Model<'a> {
    pub(crate) fn new(
        arena: &'a Arena,
        module: Module<'a>,
        program: &'a dyn Program,
        flawed: Flawed,
    ) -> Self {
        let this = Home::Module(program.this());
        Model {
            program,
            this,
            arena,
            names: names::Names::new(arena, module, this, flawed),
            flawed,
            members: RefCell::default(),
            aliases: RefCell::default(),
            claims: RefCell::default(),
            has_owned_values: Cell::new(false),
        }
    }

    /// Whether the file in hand declares it.
    pub fn is_own(&self, declared: Declared<'_>) -> bool {
        declared.home == self.this
    }

    /// Whether a task, a channel or an owned type has turned up.
    pub fn has_owned_values(&self) -> bool {
        self.has_owned_values.get()
    }

    pub(crate) fn note_owned_value(&self) {
        self.has_owned_values.set(true);
    }

    /// The type of the values of a struct, an enum or an interface.
    pub fn instance(&self, declared: Declared<'a>, arguments: &'a [Ty<'a>]) -> Ty<'a> {
        let ty = Ty::Nominal(self.keep(Nominal {
            declared,
            arguments,
            variant: None,
        }));
        if arguments.is_empty() {
            ty
        } else {
            self.bounded(ty)
        }
    }

    pub(crate) fn optional(&self, inner: Ty<'a>) -> Ty<'a> {
        match inner {
            Ty::Optional(_) | Ty::Null | Ty::Any => inner,
            _ => Ty::Optional(self.keep(inner)),
        }
    }

    /// The union of `members`, in which `null` makes an optional.
    pub(crate) fn union(&self, members: impl IntoIterator<Item = Ty<'a>>) -> Ty<'a> {
        let (mut distinct, mut may_be_null) = (Vec::new(), false);
        for member in members {
            may_be_null |= matches!(member, Ty::Null | Ty::Optional(_));
            let parts = match member.present() {
                Ty::Null => &[],
                Ty::Union(&parts) => parts,
                _ if distinct.len() > MAX_PARTS as usize => return Ty::Unknown,
                ref part => &[*part][..],
            };
            for part in parts {
                if !distinct.contains(part) {
                    distinct.push(*part);
                }
            }
        }
        let ty = match distinct[..] {
            [] => Ty::Null,
            [only] => only,
            _ => self.bounded(Ty::Union(self.keep(self.list(distinct.into_iter())))),
        };
        if may_be_null { self.optional(ty) } else { ty }
    }

    /// `ty`, unless it is too large. A function's parameters are not counted, only what is in each.
    pub(crate) fn bounded(&self, ty: Ty<'a>) -> Ty<'a> {
        fn spend(ty: Ty<'_>, left: &mut u32) {
            *left = left.saturating_sub(1);
            if *left > 0 {
                ty.for_each_part(&mut |part| spend(part, left));
            }
        }
        let mut left = MAX_PARTS + ty.callable().map_or(0, |it| 8 * it.parameters.len() as u32);
        spend(ty, &mut left);
        if left == 0 { Ty::Unknown } else { ty }
    }

    #[inline]
    pub(crate) fn keep<T: Copy>(&self, value: T) -> &'a T {
        self.arena.values.alloc(value)
    }

    pub(crate) fn list<T: Copy>(&self, items: impl ExactSizeIterator<Item = T>) -> &'a [T] {
        self.arena.values.alloc_slice_fill_iter(items)
    }
}
