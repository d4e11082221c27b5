//! From a question's subject to a cursor in a workspace.

use std::rc::Rc;

use sfnd_ide::{self as ide, Cursor, Workspace};
use sfnd_protocol::editor::{self as wire, Refusal, Subject};
use sfnd_resolve::{AbsolutePath, FileError, path};
use sfnd_syntax::LineIndex;

use super::convert::Converter;
use super::reach::{Reach, unreadable};
use super::resident::EditorQuery;
use super::text::Text;

/// A question's subject, with all that is needed to answer about it.
pub struct At<'a> {
    pub workspace: &'a Workspace<'a>,
    pub converter: &'a Converter<'a>,
    pub cursor: Cursor,
    pub path: &'a AbsolutePath,
    pub text: Rc<Text>,
}

enum Outcome<R> {
    Answered(R),
    /// A name is declared in a file that is no entry.
    Elsewhere(Subject),
    /// The file is newer than the last look at the disk.
    Unseen,
}

impl At<'_> {
    pub fn targets(&self, targets: ide::Targets) -> wire::Targets {
        wire::Targets {
            origin: Some(self.text.range(targets.origin)),
            symbols: Vec::from_iter(
                targets
                    .symbols
                    .into_iter()
                    .map(|it| self.converter.symbol(it)),
            ),
        }
    }
}

impl EditorQuery<'_> {
    pub fn about<R>(
        &self,
        subject: &Subject,
        reach: Reach,
        answer: impl Fn(&At) -> Result<R, ide::Refusal>,
    ) -> Result<R, Refusal> {
        let (Subject::Offset { path, .. }
        | Subject::Position { path, .. }
        | Subject::Name { near: path, .. }) = subject;
        if !matches!(subject, Subject::Offset { .. }) {
            self.confirming();
        }
        let around = [self.real_path(path)?];
        let [path] = &around;
        let is_directory =
            matches!(subject, Subject::Name { .. }) && self.files().has_directory(path);
        if !is_directory {
            self.require_source(path)?;
        }
        let reach = match reach {
            Reach::Nearby if is_directory => Reach::Search(&[]),
            _ => reach,
        };
        let outcome = self.with_workspace(&around, reach, |surveyed, workspace, converter| {
            let (file, offset) = match (subject, surveyed.entry(path)) {
                (Subject::Name { name, .. }, _) if is_directory => start_of(workspace.find(name)?),
                (_, None) => return Ok(Outcome::Unseen),
                (Subject::Name { name, .. }, Some(entry)) => {
                    start_of(workspace.find_in(entry, name)?)
                }
                (Subject::Offset { offset, .. }, _) => {
                    (path.clone(), converter.text(path).offset(*offset))
                }
                (Subject::Position { line, column, .. }, _) => (
                    path.clone(),
                    offset_of(path, converter.text(path).as_str(), *line, *column)?,
                ),
            };
            let text = converter.text(&file);
            let Some(entry) = surveyed.entry(&file) else {
                let (path, offset) = (file.to_string(), text.point(offset).offset);
                return Ok(Outcome::Elsewhere(Subject::Offset { path, offset }));
            };
            let (cursor, path) = (Cursor { entry, offset }, &file);
            answer(&At {
                workspace,
                converter,
                cursor,
                path,
                text,
            })
            .map(Outcome::Answered)
        })?;
        match (outcome, reach) {
            (Outcome::Answered(answer), _) => Ok(answer),
            (Outcome::Unseen, _) if self.is_confirming() => {
                Err(unreadable(path, &FileError::Missing))
            }
            (Outcome::Unseen, _) => self.confirming().about(subject, reach, answer),
            (Outcome::Elsewhere(subject), Reach::Nearby) => self.about(&subject, reach, answer),
            (Outcome::Elsewhere(subject), Reach::Search(within)) => {
                let within = [within, &[self.root_of(path).to_string()]].concat();
                self.about(&subject, Reach::Search(&within), answer)
            }
        }
    }

    pub fn about_file<R>(
        &self,
        path: &str,
        offset: u32,
        answer: impl Fn(&At) -> Result<R, ide::Refusal>,
    ) -> Result<R, Refusal> {
        let path = path.to_owned();
        self.about(&Subject::Offset { path, offset }, Reach::Nearby, answer)
    }

    fn require_source(&self, file: &AbsolutePath) -> Result<(), Refusal> {
        let fault = match file.ends_with(path::EXTENSION) {
            _ if self.files().has_directory(file) => FileError::NotAFile,
            _ if !self.files().has_file(file) => FileError::Missing,
            true => return Ok(()),
            false => FileError::NotASource,
        };
        Err(unreadable(file, &fault))
    }
}

fn start_of(location: ide::Location) -> (AbsolutePath, u32) {
    (location.path, location.span.start)
}

fn offset_of(path: &str, text: &str, line: u32, column: u32) -> Result<u32, ide::Refusal> {
    let span = LineIndex::new(text).line(line);
    let length = span.text(text).trim_end_matches(['\r', '\n']).len() as u32;
    match column
        .checked_sub(1)
        .filter(|it| line > 0 && !span.is_empty() && *it <= length)
    {
        Some(column) => Ok(span.start + column),
        None => Err(ide::Refusal::new(
            ide::RefusalKind::BadPlace,
            format!("{path} has no line {line} with a column {column}"),
        )),
    }
}
