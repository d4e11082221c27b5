//! Giving a symbol another name, in every file that spells it.

mod clashes;
mod subject;
mod trial;
mod twins;
mod uncertain;

use sfnd_syntax::{Name, Span, TokenKind};

use crate::definition::Definition;
use crate::file::File;
use crate::{Cursor, Edit, FileEdit, Refusal, RefusalKind, Workspace};
use subject::Subject;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Renamable {
    pub name: String,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Renaming {
    pub old_name: String,
    /// Sorted by path.
    pub files: Vec<FileEdit>,
}

/// What one file that holds the old or the new name has to do with a rename.
struct Survey {
    edit: FileEdit,
    outcome: trial::Outcome,
    doubts: uncertain::Doubts,
    clash: Option<Refusal>,
}

impl Workspace<'_> {
    /// The name that a rename at the cursor would change. It searches nothing, so the rename may still be refused.
    pub fn prepare_rename(&self, cursor: Cursor) -> Result<Renamable, Refusal> {
        let subject = self.at(cursor, Subject::at)?;
        Ok(Renamable {
            name: subject.name.to_string(),
            span: subject.origin,
        })
    }

    /// At an alias, only the alias changes. A method takes those of its interfaces with it, and a
    /// field the locals that patterns bind to it, since those can have no other name.
    pub fn rename(&self, cursor: Cursor, new_name: &str) -> Result<Renaming, Refusal> {
        let subject = self.at(cursor, Subject::at)?;
        let mut renaming = Renaming {
            old_name: subject.name.to_string(),
            files: Vec::new(),
        };
        if subject.name == new_name {
            return Ok(renaming);
        }
        validate(new_name)?;
        let subject = subject.with_family(self, cursor)?;
        let words = [subject.name.clone(), Name::new(new_name)];
        let own = [self.graph[cursor.entry].node];
        let modules = match subject.definitions[..] {
            [Definition::Local(_)] => &own,
            _ => self.modules(),
        };
        let mut surveys =
            self.search(modules, &words, |file| Survey::of(file, &subject, new_name))?;
        surveys.sort_by(|left, right| left.edit.path.cmp(&right.edit.path));
        if let Some(clash) = surveys.iter_mut().find_map(|it| it.clash.take()) {
            return Err(clash);
        }
        for survey in &surveys {
            if let Some(first) = survey.edit.edits.first() {
                self.require_editable(&survey.edit.path, first.span, &subject.name)?;
            }
        }
        self.require_certainty(&subject, surveys.iter().map(|it| &it.doubts))?;
        self.require_no_twin(&subject)?;
        self.try_out(&surveys, &words)?;
        let files = surveys.into_iter().map(|it| it.edit);
        renaming.files = files.filter(|it| !it.edits.is_empty()).collect();
        Ok(renaming)
    }
}

impl Survey {
    fn of(file: &File, subject: &Subject, new_name: &str) -> Self {
        let renamed = Vec::from_iter(
            file.names()
                .iter()
                .filter(|it| subject.is_named_by(file, it)),
        );
        let mut edits = Vec::from_iter(renamed.iter().map(|it| Edit {
            span: it.span,
            replacement: new_name.to_owned(),
        }));
        edits.dedup();
        Self {
            edit: FileEdit {
                path: file.path().clone(),
                edits,
            },
            outcome: trial::Outcome::expected(file, subject, new_name),
            doubts: uncertain::Doubts::of(file, subject),
            clash: clashes::first(file, &renamed, new_name),
        }
    }
}

fn validate(name: &str) -> Result<(), Refusal> {
    let tokens = Vec::from_iter(sfnd_syntax::tokenize(name));
    let word = tokens
        .first()
        .filter(|it| it.span.range() == (0..name.len()));
    let fault = match word.map(|it| it.kind) {
        Some(TokenKind::Name) if matches!(name, "_" | "self" | "Self") => {
            "has a meaning of its own"
        }
        Some(TokenKind::Name) => return Ok(()),
        Some(kind) if kind.is_word() || matches!(kind, TokenKind::True | TokenKind::False) => {
            "is a keyword"
        }
        _ => "is no name: use letters, digits and `_`, and begin with no digit",
    };
    let message = format!("`{}` {fault}", name.escape_debug());
    Err(Refusal::new(RefusalKind::InvalidName, message))
}
