//! Which part of a query used what of a path, so that a change redoes only that part.

/// A part of a query that can be done again by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Manifests, projects and whatever no other stage claims. A change to it redoes everything.
    Setup,
    /// From the paths that were named to files.
    Discovery,
    /// Reading modules and following their imports.
    Linking,
    Prelude,
    Envelope,
    Collisions,
}

/// What can be asked of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aspect {
    /// Whether it is a file, a directory or neither.
    Existence,
    /// Which file it is. Many editors put a new one in its place when they save.
    Identity,
    Source,
    Manifest,
    Listing,
}

/// A set of pairs of a stage and an aspect.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Uses(pub(super) u32);

impl Stage {
    pub(super) const ALL: [Self; 6] = [
        Self::Setup,
        Self::Discovery,
        Self::Linking,
        Self::Prelude,
        Self::Envelope,
        Self::Collisions,
    ];
}

impl Aspect {
    const ALL: [Self; 5] = [
        Self::Existence,
        Self::Identity,
        Self::Source,
        Self::Manifest,
        Self::Listing,
    ];
}

const _: () = assert!(Stage::ALL.len() * Aspect::ALL.len() <= u32::BITS as usize);

impl Uses {
    pub(super) fn of(stage: Stage, aspect: Aspect) -> Self {
        Self(1 << (stage as usize * Aspect::ALL.len() + aspect as usize))
    }

    pub fn pairs(self) -> impl Iterator<Item = (Stage, Aspect)> {
        let all = Stage::ALL
            .into_iter()
            .flat_map(|stage| Aspect::ALL.map(|it| (stage, it)));
        all.filter(move |(stage, aspect)| self.0 & Self::of(*stage, *aspect).0 != 0)
    }

    pub(super) fn includes(self, aspect: Aspect) -> bool {
        self.pairs().any(|pair| pair.1 == aspect)
    }

    pub(super) fn filter(self, keeps: impl Fn(Aspect) -> bool) -> Self {
        let kept = self.pairs().filter(|pair| keeps(pair.1));
        Self(kept.map(|(stage, aspect)| Self::of(stage, aspect).0).sum())
    }
}
