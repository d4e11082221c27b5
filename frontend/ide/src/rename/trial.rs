//! Makes a rename in memory, and compares what each name means before and after.

use sfnd_resolve::AbsolutePath;
use sfnd_syntax::{Name, Span};

use super::{Subject, Survey};
use crate::definition::Definition;
use crate::file::File;
use crate::names::Meaning;
use crate::{Location, Refusal, RefusalKind, Workspace};

/// What each name of a file means, in order, and where it is.
pub(super) struct Outcome(Vec<(Option<Referent>, Span)>);

/// As a definition, but equal across an edit that moves text.
#[derive(PartialEq, Eq)]
enum Referent {
    Local(usize),
    Other(Definition),
}

impl Outcome {
    fn of(file: &File, adjust: impl Fn(Definition) -> Definition) -> Self {
        let referent = |meaning| match (meaning, file.definition(meaning)?) {
            (Meaning::Local(id), _) => Some(Referent::Local(id.index())),
            (_, Definition::Local(_)) => None,
            (_, other) => Some(Referent::Other(adjust(other.in_any_variant()))),
        };
        Self(Vec::from_iter(
            file.names()
                .iter()
                .map(|it| (referent(it.meaning), it.span)),
        ))
    }

    /// What each name must mean after the rename.
    pub fn expected(file: &File, subject: &Subject, new_name: &str) -> Self {
        let is_renamed =
            |it: &Definition| subject.alias_in.is_none() && subject.definitions.contains(it);
        Self::of(file, |mut definition| {
            let is_it = is_renamed(&definition);
            match &mut definition {
                Definition::Member(_, member) if is_it => member.name = new_name.into(),
                Definition::Declaration(owner) | Definition::Member(owner, _)
                    if owner.name == subject.name
                        && is_renamed(&Definition::Declaration(owner.clone())) =>
                {
                    owner.name = new_name.into();
                }
                _ => {}
            }
            definition
        })
    }

    /// Where the first name is that means something else in `other`.
    fn first_difference(&self, other: &Self) -> Option<Span> {
        let index = (self.0.iter().zip(&other.0)).position(|(one, other)| one.0 != other.0);
        let index = index.or((self.0.len() != other.0.len()).then_some(0))?;
        Some(self.0.get(index).map_or(Span::default(), |it| it.1))
    }
}

impl Workspace<'_> {
    /// `words` are the old name and the new, so the same declarations are inferred as before.
    pub(super) fn try_out(&self, surveys: &[Survey], words: &[Name; 2]) -> Result<(), Refusal> {
        let surveys = Vec::from_iter(
            surveys
                .iter()
                .filter(|it| self.host.is_editable(&it.edit.path)),
        );
        let entries = Vec::from_iter(surveys.iter().map(|it| it.edit.path.clone()));
        let edited = surveys
            .iter()
            .map(|it| &it.edit)
            .filter(|it| !it.edits.is_empty());
        let texts: Vec<(AbsolutePath, String)> = edited
            .map(|it| {
                (
                    it.path.clone(),
                    it.apply(&self.host.text(&it.path).unwrap_or_default()),
                )
            })
            .collect();
        let mut changed = Ok(Vec::new());
        self.host.with_texts(&texts, &entries, &mut |after| {
            let nodes = Vec::from_iter(after.entries.iter().map(|it| after.graph[*it].node));
            changed = after.search(&nodes, words, |file| {
                let index = entries.binary_search(file.path()).ok()?;
                let span = surveys[index]
                    .outcome
                    .first_difference(&Outcome::of(file, |it| it))?;
                Some(file.location(span))
            });
        });
        let changed: Vec<Location> = changed?.into_iter().flatten().collect();
        if changed.is_empty() {
            return Ok(());
        }
        let [old, new] = words;
        let message = format!("with `{old}` called `{new}`, a name would mean something else");
        Err(Refusal::new(RefusalKind::Conflict, message).at(changed))
    }
}
