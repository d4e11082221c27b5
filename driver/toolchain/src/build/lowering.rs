//! The step that gives a unit's IR: from one record, else from parts, else from the whole.
//!
//! It runs no process. It is taken from its start whenever what it waits for is done.
//!
//! Key of its record: the module's [fingerprint](crate::context::fingerprint), which stands for the
//! keys of all its processes. The record holds IR that passed the audit, and that IR's [`Contents`].
//! A later one with more members replaces it.

use std::io;

use sfnd_cache::{Blob, BuildDir, Digest, Hasher};
use sfnd_protocol::Division;

use super::steps::{Step, Unit};
use super::{ActionId, Build, StepError};
use crate::audit::asserts::ASSERT_FAILURE;
use crate::context::{self, Excerpt, Methods, symbols};
use crate::parts::{Contents, Group, Groupings, LoweredPart, Member, Members, Unproven, merge};
use crate::{EDITION, Lowering, bytes, recipe};

/// How far a unit has got.
#[derive(Default)]
pub struct Attempt {
    /// Unset until the cache has been searched for earlier ones.
    parts: Option<Vec<u32>>,
    pub unproven: Option<Unproven>,
    /// No record gives as much as is now wanted.
    has_missed: bool,
}

impl Build<'_> {
    pub(super) fn lower(
        &mut self,
        id: ActionId,
        unit: Unit,
        build_dir: &mut BuildDir,
    ) -> Result<(), StepError> {
        let step = Step::Lower(unit);
        let reuses = self.bypass(id, step, &self.setup.toolchain.sfn).is_none();
        if !self.attempts.contains_key(&unit) {
            let key = self.lowering_key(unit)?;
            self.keys.insert(step, key);
            self.attempts.insert(unit, Attempt::default());
        }
        if !self.attempts[&unit].has_missed {
            if reuses {
                if self.lower_from_record(id, unit, build_dir) {
                    return Ok(());
                }
                self.await_answer(id, self.lowering_query(id, unit), self.wait_of_compilers())?;
            }
            self.attempt(unit).has_missed = true;
            (self.setup.observer).missed(&self.steps.module(unit.module).slug);
        }
        if self.is_divisible(unit) {
            match self.lower_in_parts(id, unit, reuses, build_dir)? {
                Ok((ir, members)) if self.is_complete(unit, ir, Some(&members), build_dir) => {
                    return self.keep(id, unit, (ir, Some(members)), true, build_dir);
                }
                Ok(_) => self.attempt(unit).unproven = Some(Unproven::Dropped),
                Err(unproven) => self.attempt(unit).unproven = Some(unproven),
            }
        }
        let halves = self.selections.of(unit.module).halves();
        self.stage_all(id, halves, build_dir)?;
        let whole = Step::Emit(unit, None);
        self.wait_for(id, vec![whole])?;
        let ir = self.output(whole)?;
        // Warnings are kept with the process that gave them.
        let is_clean =
            !self.warnings.contains_key(&whole) && self.is_complete(unit, ir, None, build_dir);
        self.keep(id, unit, (ir, None), is_clean, build_dir)
    }

    fn is_divisible(&self, unit: Unit) -> bool {
        let code = &self.steps.plan.code[unit.module as usize];
        // The lines that such a module gives that function would be taken for those of asserts.
        let reports_asserts = code.names.iter().any(|it| it.name == ASSERT_FAILURE);
        code.division == Division::Free
            && !reports_asserts
            && !self.must_be_whole(unit)
            && self.attempts[&unit].unproven.is_none()
    }

    fn must_be_whole(&self, unit: Unit) -> bool {
        self.steps.lowering == Lowering::Whole || self.reach.is_wanted_whole(unit.module)
    }

    fn lowering_key(&mut self, unit: Unit) -> Result<Digest, StepError> {
        let (plan, selection) = (self.steps.plan, self.selections.of(unit.module));
        let methods = Methods::of(plan, selection);
        self.refuse_ambiguity(selection, &methods)?;
        let given = self.rewritten(unit, &methods)?;
        let lowered_as = (self.steps.slug(unit), unit.test.is_some());
        let fingerprint =
            context::fingerprint(plan, selection, &methods, &lowered_as, &self.sources)?;
        let is_doubted = plan.code[unit.module as usize].division == Division::Doubted;
        let mut key = Hasher::new(EDITION);
        key.add(self.setup.toolchain.sfn.digest)
            .add(&given.bytes)
            .add(fingerprint);
        key.add([self.steps.lowering == Lowering::Whole, is_doubted].map(u8::from));
        key.add(self.setup.toolchain.findings.changes_to_programs());
        Ok(key.finish())
    }

    /// Whether that could be done.
    pub(super) fn lower_from_record(
        &mut self,
        id: ActionId,
        unit: Unit,
        build_dir: &BuildDir,
    ) -> bool {
        let Some((ir, contents)) = self.recall(id, unit, build_dir) else {
            return false;
        };
        self.statistics.reused += 1;
        self.note_if_absent(id, ir);
        self.offer_makers(unit);
        self.give(id, unit, ir, contents);
        true
    }

    fn recall(&self, id: ActionId, unit: Unit, build_dir: &BuildDir) -> Option<(Blob, Contents)> {
        let query = self.lowering_query(id, unit);
        let &[ir, contents] = &*self.setup.cache.lookup_for(query.key, query.need)? else {
            return None;
        };
        let contents = postcard::from_bytes::<Contents>(&build_dir.read(contents)?).ok()?;
        let suffices = match self.must_be_whole(unit) {
            true => contents.members.is_none(),
            false => contents.covers(self.reach.wanted(unit.module)),
        };
        suffices.then_some((ir, contents))
    }

    fn lower_in_parts(
        &mut self,
        id: ActionId,
        unit: Unit,
        reuses: bool,
        build_dir: &mut BuildDir,
    ) -> Result<Result<(Blob, Members), Unproven>, StepError> {
        let (source, slug) = (self.sources.get(unit.module)?, self.steps.slug(unit));
        let groupings = Groupings::read(
            self.setup.cache,
            self.steps.plan,
            unit.module,
            &slug,
            &source,
        );
        if self.attempts[&unit].parts.is_none() {
            let earlier = if reuses {
                groupings.unchanged()
            } else {
                Vec::new()
            };
            let cached = self.cached_groups(id, unit, earlier, build_dir)?;
            let parts = cached.into_iter().map(|it| self.add_part(it)).collect();
            self.attempt(unit).parts = Some(parts);
        }
        let mut parts = self.attempts[&unit].parts.clone().unwrap_or_default();
        let missing = self.reach.wanted(unit.module) - &self.members_of(&parts);
        let groups = groupings.divide(missing, self.most_tokens);
        if !self.stage_for(id, unit, &groups, build_dir)? {
            return Ok(Err(Unproven::Uncut));
        }
        parts.extend(groups.into_iter().map(|it| self.add_part(it)));
        self.attempt(unit).parts = Some(parts.clone());
        self.wait_for(
            id,
            parts.iter().map(|it| Step::Emit(unit, Some(*it))).collect(),
        )?;

        let mut lowered = Vec::new();
        for &part in &parts {
            match self.read_part(unit, part, build_dir)? {
                Some(part) => lowered.push(part),
                None => return Ok(Err(Unproven::Refused)),
            }
        }
        let ir = match merge(&lowered, &symbols::suffix(&slug)) {
            Ok(ir) => ir,
            Err(unproven) => return Ok(Err(unproven)),
        };
        if self.setup.options.stores {
            let members = parts.iter().map(|it| &self.parts[*it as usize].members);
            groupings.write(self.setup.cache, members);
        }
        let (ir, _) = build_dir.add(&bytes::from_text(&ir)).map_err(unwritable)?;
        Ok(Ok((ir, self.members_of(&parts))))
    }

    /// Of some groups, the first that the cache has for each member.
    fn cached_groups(
        &mut self,
        id: ActionId,
        unit: Unit,
        mut groups: Vec<Group>,
        build_dir: &BuildDir,
    ) -> Result<Vec<Group>, StepError> {
        self.stage_for(id, unit, &groups, build_dir)?;
        let mut covered = Members::new();
        groups.retain(|group| {
            let is_cached = group.members.is_disjoint(&covered)
                && self
                    .emit_part(unit, &group.members)
                    .is_ok_and(|recipe| self.setup.cache.has(recipe::key(&recipe.ingredients())));
            covered.extend(group.members.iter().filter(|_| is_cached));
            is_cached
        });
        Ok(groups)
    }

    /// Waits for the interfaces that some groups are shown. False if one of them cannot be cut out.
    fn stage_for(
        &mut self,
        id: ActionId,
        unit: Unit,
        groups: &[Group],
        build_dir: &BuildDir,
    ) -> Result<bool, StepError> {
        let (plan, selection) = (self.steps.plan, self.selections.of(unit.module));
        let methods = Methods::of(plan, selection);
        let (source, given) = (
            self.sources.get(unit.module)?,
            self.rewritten(unit, &methods)?,
        );
        let mut halves = Vec::new();
        for group in groups {
            let excerpt = Excerpt::of_part(plan, selection, &methods, &group.members);
            let Some(cut) = excerpt.cut(&source, &given) else {
                return Ok(false);
            };
            halves.extend(selection.narrowed(&excerpt, &cut).halves());
        }
        self.stage_all(id, halves, build_dir).map(|()| true)
    }

    /// `None` if `sfn` refused it.
    fn read_part(
        &self,
        unit: Unit,
        part: u32,
        build_dir: &BuildDir,
    ) -> Result<Option<LoweredPart>, StepError> {
        let Some(&blob) = self.graph.outputs_of(Step::Emit(unit, Some(part))).first() else {
            return Ok(None);
        };
        let ir = build_dir.read(blob).ok_or(StepError::Lost(blob))?;
        let (plan, selection) = (self.steps.plan, self.selections.of(unit.module));
        let (members, slug) = (&self.parts[part as usize].members, self.steps.slug(unit));
        let methods = Methods::of(plan, selection);
        let excerpt = Excerpt::of_part(plan, selection, &methods, members);
        let cut = excerpt.cut(
            &*self.sources.get(unit.module)?,
            &self.rewritten(unit, &methods)?,
        );
        let defined_by = |id| symbols::defined_by(plan, id, &slug);
        let with_symbols = |member: &Member| {
            let definitions = member.definitions(plan, unit.module).into_iter();
            (*member, definitions.flat_map(defined_by).collect())
        };
        Ok(cut.map(|cut| LoweredPart {
            ir: bytes::to_text(&ir).into_owned(),
            members: members.iter().map(with_symbols).collect(),
            stubs: excerpt.stubs().flat_map(defined_by).collect(),
            hidden: excerpt.hidden().collect(),
            lines: cut.lines,
        }))
    }

    fn keep(
        &mut self,
        id: ActionId,
        unit: Unit,
        (ir, members): (Blob, Option<Members>),
        is_clean: bool,
        build_dir: &mut BuildDir,
    ) -> Result<(), StepError> {
        let text = build_dir.read(ir).ok_or(StepError::Lost(ir))?;
        let corrections = symbols::corrections(self.steps.plan, self.selections.of(unit.module));
        let contents = Contents::of(&bytes::to_text(&text), &corrections, members);
        if is_clean && self.setup.options.stores && self.setup.toolchain.sfn.is_identified() {
            let encoded = postcard::to_stdvec(&contents).map_err(io::Error::other);
            let encoded = encoded
                .and_then(|it| build_dir.add(&it))
                .map_err(unwritable)?;
            let file = build_dir.copy(ir).ok_or(StepError::Lost(ir))?;
            (self.setup.cache).store(self.keys[&Step::Lower(unit)], &[(ir, file), encoded]);
            self.note_makers(id, unit);
        }
        self.give(id, unit, ir, contents);
        Ok(())
    }

    fn give(&mut self, id: ActionId, unit: Unit, ir: Blob, contents: Contents) {
        let needs = self.reach.needs(contents);
        self.lowered.insert(unit, needs);
        self.attempt(unit).has_missed = false;
        self.graph.complete(id, vec![ir]);
    }

    fn add_part(&mut self, group: Group) -> u32 {
        self.parts.push(group);
        self.parts.len() as u32 - 1
    }

    fn members_of(&self, parts: &[u32]) -> Members {
        let groups = parts.iter().map(|it| &self.parts[*it as usize]);
        groups.flat_map(|it| &it.members).copied().collect()
    }

    fn attempt(&mut self, unit: Unit) -> &mut Attempt {
        self.attempts.entry(unit).or_default()
    }
}

fn unwritable(error: io::Error) -> StepError {
    StepError::Failed(format!("cannot keep its IR: {error}"))
}
