//! Which members go to one process.
//!
//! A note on this machine remembers the groups of earlier builds, so that they can be found in the
//! cache again. Key: the name under which the module is lowered. It is a hint: a group is used only
//! if the cache has the key that it has now, and losing the note costs only time.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_cache::{Cache, Digest, Hasher};
use sfnd_protocol::BuildPlan;

use super::{Member, Members};
use crate::sources::Source;

/// Of a group, unless one member has more. Each process costs what some 200 do, and a change to one
/// member costs its whole group once.
pub const MOST_TOKENS: u32 = 2_400;
/// With more changed than this, nobody is editing them one at a time.
const MOST_ALONE: usize = 4;
/// Groups that are no longer used, and may be again on another branch.
const SPARE: usize = 64;

/// Short digests of a member's name and of its text.
type Stamp = (u64, u64);

pub struct Groupings {
    key: Digest,
    /// With the number of its tokens.
    members: FxHashMap<Member, (Stamp, u32)>,
    /// The latest first.
    earlier: Vec<Vec<Stamp>>,
}

pub struct Group {
    pub members: Members,
    pub tokens: u32,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Edited,
    /// It shared a process with a member that was edited.
    Regrouped,
    Other,
}

impl Groupings {
    pub fn read(cache: &Cache, plan: &BuildPlan, module: u32, slug: &str, source: &Source) -> Self {
        let mut members = FxHashMap::from_iter([(Member::Shared, ((0, 0), 0))]);
        for id in plan.definitions_of(module) {
            let (definition, member) = (plan.definition(id), Member::of(plan, id));
            let text = &source.bytes[source.range(definition.extent.range)];
            let name = short((definition.kind as u8, &definition.name));
            let ((_, digest), tokens) = members.entry(member).or_insert(((name, 0), 0));
            *digest = short((*digest, text));
            *tokens += definition.extent.tokens;
        }
        let key = Hasher::new("groups").add(slug).finish();
        Self {
            key,
            members,
            earlier: cache.note(key).unwrap_or_default(),
        }
    }

    /// The earlier groups whose members are all still there, unchanged. They may overlap.
    pub fn unchanged(&self) -> Vec<Group> {
        let by_stamp = FxHashMap::from_iter(self.members.iter().map(|it| (it.1.0, *it.0)));
        let found = self.earlier.iter().filter_map(|stamps| {
            let members = stamps.iter().map(|it| by_stamp.get(it).copied());
            Some(self.group(members.collect::<Option<_>>()?, Reason::Other))
        });
        found.filter(|it| !it.members.is_empty()).collect()
    }

    /// A member that was edited goes alone, since it will be again. The rest go in source order.
    pub fn divide(&self, wanted: Members, most_tokens: u32) -> Vec<Group> {
        let mut latest = FxHashMap::default();
        for (place, stamps) in self.earlier.iter().enumerate() {
            for (name, text) in stamps {
                latest.entry(*name).or_insert((*text, place));
            }
        }
        let before = |member: &Member| latest.get(&self.members[member].0.0).copied();
        let is_edited = |it: &Member| before(it).is_some_and(|old| old.0 != self.members[it].0.1);
        let (mut edited, mut rest): (Members, Members) = wanted.into_iter().partition(is_edited);
        if edited.len() > MOST_ALONE {
            rest.append(&mut edited);
        }
        let broken = FxHashSet::from_iter(edited.iter().filter_map(before).map(|it| it.1));
        let (mates, rest): (Members, Members) =
            (rest.into_iter()).partition(|it| before(it).is_some_and(|it| broken.contains(&it.1)));
        let alone = edited.into_iter().map(|it| [it].into());
        let mut groups = Vec::from_iter(alone.map(|it| self.group(it, Reason::Edited)));
        // Someone is waiting, and a core is free.
        groups.extend(self.pack(mates, most_tokens / 3, Reason::Regrouped));
        groups.extend(self.pack(rest, most_tokens, Reason::Other));
        groups
    }

    pub fn write<'a>(&self, cache: &Cache, used: impl Iterator<Item = &'a Members>) {
        let stamps =
            |members: &Members| Vec::from_iter(members.iter().map(|it| self.members[it].0));
        let mut groups = Vec::from_iter(used.map(stamps));
        let current = FxHashSet::from_iter(groups.clone());
        let spare = self.earlier.iter().filter(|it| !current.contains(*it));
        groups.extend(spare.take(SPARE).cloned());
        if groups != self.earlier {
            cache.set_note(self.key, &groups);
        }
    }

    fn pack(&self, members: Members, most: u32, reason: Reason) -> Vec<Group> {
        let mut groups = Vec::<Group>::new();
        for member in members {
            let tokens = self.members[&member].1;
            // What is shared is seldom worth a process of its own.
            let has_room = |it: &&mut Group| {
                it.tokens + tokens <= most || it.members.last() == Some(&Member::Shared)
            };
            match groups.last_mut().filter(has_room) {
                Some(group) => {
                    group.members.insert(member);
                    group.tokens += tokens;
                }
                None => groups.push(self.group([member].into(), reason)),
            }
        }
        groups
    }

    fn group(&self, members: Members, reason: Reason) -> Group {
        Group {
            tokens: members.iter().map(|it| self.members[it].1).sum(),
            members,
            reason,
        }
    }
}

fn short(value: impl std::hash::Hash) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = Digest::of_value(&value).0;
    u64::from_le_bytes([a, b, c, d, e, f, g, h])
}

#[test]
fn an_edited_member_goes_alone_and_only_its_group_is_broken_up() {
    let stamp = |index: u32, text| (u64::from(index) + 1, text);
    let texts = [0, 9, 0, 0, 0].into_iter().zip(0..);
    let members = texts.map(|(text, it)| (Member::Definition(it), (stamp(it, text), 300)));
    let groupings = Groupings {
        key: Digest([0; 32]),
        members: members.collect(),
        earlier: Vec::from(
            [&[0, 1, 2][..], &[3, 4]].map(|it| it.iter().map(|it| stamp(*it, 0)).collect()),
        ),
    };
    let of = |indices: &[u32]| Members::from_iter(indices.iter().copied().map(Member::Definition));
    let summary =
        |groups: Vec<Group>| Vec::from_iter(groups.into_iter().map(|it| (it.members, it.reason)));
    assert_eq!(
        summary(groupings.unchanged()),
        [(of(&[3, 4]), Reason::Other)]
    );
    assert_eq!(
        summary(groupings.divide(of(&[0, 1, 2]), MOST_TOKENS)),
        [(of(&[1]), Reason::Edited), (of(&[0, 2]), Reason::Regrouped)]
    );
}
