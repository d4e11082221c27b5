//! The questions of editors. `sfnd-ide` answers them; this finds their files and converts the answers for the wire.

mod convert;
mod diagnose;
mod host;
mod polling;
mod reach;
mod resident;
mod subject;
mod surveyed;
mod text;

use std::sync::Arc;

use sfnd_ide as ide;
use sfnd_protocol::editor::{self as wire, EditorAnswer, EditorQuestion, Refusal};
use sfnd_protocol::evidence::Evidence;
use sfnd_protocol::{Answer, question};
use sfnd_syntax::Span;

use super::{Answerable, Context};
use crate::encode;
use reach::Reach::{Nearby, Search};
use resident::EditorQuery;
pub use resident::Resident;

impl Answerable for question::Editor {
    fn answer(&self, context: Context) -> Self::Answer {
        answer(context, &self.question).0
    }
}

/// As it is sent. No such answer is kept, since the next keystroke asks another question.
pub fn answer_encoded(context: Context, question: &EditorQuestion) -> Arc<[u8]> {
    let store = context.view.store;
    store.counters.answers_computed.add();
    let (answer, evidence) = answer(context, question);
    match store.is_witness {
        true => encode(&(Answer::Editor(answer), evidence)),
        false => encode(&Answer::Editor(answer)),
    }
}

/// Each row answers one question, for the wire and for a caller that knows its type.
macro_rules! answers {
    ($($name:ident => |$query:ident, $question:ident| $answer:expr,)*) => {
        $(impl Answerable for wire::$name {
            fn answer(&self, context: Context) -> Self::Answer {
                self.reply(&EditorQuery::new(context))
            }
        }

        impl Reply for wire::$name {
            fn reply(&self, $query: &EditorQuery) -> Self::Answer {
                let $question = self;
                $answer
            }
        })*

        /// The evidence is empty unless the engine is a witness.
        fn answer(context: Context, question: &EditorQuestion) -> (Box<EditorAnswer>, Evidence) {
            let query = EditorQuery::new(context);
            let answer = match question {
                $(EditorQuestion::$name(it) => it.reply(&query).map(EditorAnswer::$name),)*
            };
            (Box::new(answer.unwrap_or_else(EditorAnswer::Refused)), query.into_evidence())
        }
    };
}

trait Reply: sfnd_protocol::Ask {
    fn reply(&self, query: &EditorQuery) -> Self::Answer;
}

answers! {
    Diagnose => |query, it| Ok(diagnose::answer(query, it)),
    Definition => |query, it| query.about(&it.subject, Nearby, |at| {
        Ok(at.targets(at.workspace.definition(at.cursor)?))
    }),
    TypeDefinition => |query, it| query.about(&it.subject, Nearby, |at| {
        Ok(at.targets(at.workspace.type_definition(at.cursor)?))
    }),
    Implementations => |query, it| query.about(&it.subject, Search(&it.within), |at| {
        Ok(at.targets(at.workspace.implementations(at.cursor)?))
    }),
    References => |query, it| query.about(&it.subject, Search(&it.within), |at| {
        Ok(at.converter.references(at.workspace.references(at.cursor)?))
    }),
    Highlights => |query, it| query.about(&it.subject, Nearby, |at| {
        Ok(at.converter.references(at.workspace.highlights(at.cursor)?))
    }),
    IncomingCalls => |query, it| query.about(&it.subject, Search(&it.within), |at| {
        Ok(at.converter.calls(at.workspace.incoming_calls(at.cursor)?))
    }),
    OutgoingCalls => |query, it| query.about(&it.subject, Nearby, |at| {
        Ok(at.converter.calls(at.workspace.outgoing_calls(at.cursor)?))
    }),
    Outline => |query, it| query.about_file(&it.path, 0, |at| {
        let entry = |it: ide::OutlineEntry| wire::OutlineEntry {
            symbol: at.converter.symbol(it.symbol),
            parent: it.parent,
        };
        Ok(ide::outline(at.path, at.text.as_str()).into_iter().map(entry).collect())
    }),
    WorkspaceSymbols => |query, it| query.search(&[], &it.within, |workspace, converter| {
        let symbols = workspace.workspace_symbols(&it.pattern).into_iter();
        Ok(symbols.map(|it| converter.symbol(it)).collect())
    }),
    PrepareRename => |query, it| query.about(&it.subject, Nearby, |at| {
        let ide::Renamable { name, span } = at.workspace.prepare_rename(at.cursor)?;
        Ok(wire::Renamable { name, range: at.text.range(span) })
    }),
    Rename => |query, it| query.confirming().about(&it.subject, Search(&it.within), |at| {
        let ide::Renaming { old_name, files } = at.workspace.rename(at.cursor, &it.new_name)?;
        Ok(wire::Renaming { old_name, files: at.converter.file_edits(files) })
    }),
    MoveFiles => |query, it| move_files(query.confirming(), it),
    Complete => |query, it| query.about_file(&it.path, it.offset, |at| {
        Ok(convert::completions(&at.text, at.workspace.complete(at.cursor)?))
    }),
    SignatureHelp => |query, it| query.about_file(&it.path, it.offset, |at| {
        Ok(at.workspace.signature_help(at.cursor)?.map(convert::signature))
    }),
    Hover => |query, it| query.about(&it.subject, Nearby, |at| {
        Ok(convert::description(&at.text, at.workspace.hover(at.cursor)?))
    }),
    InlayHints => |query, it| query.about_file(&it.path, it.start, |at| {
        let span = Span::new(at.cursor.offset, at.text.offset(it.end));
        let hints = at.workspace.inlay_hints(at.cursor.entry, span)?.into_iter();
        Ok(hints.map(|it| convert::hint(&at.text, it)).collect())
    }),
    SemanticTokens => |query, it| query.about_file(&it.path, it.start, |at| {
        let span = Span::new(at.cursor.offset, at.text.offset(it.end));
        let tokens = at.workspace.semantic_tokens(at.cursor.entry, span)?.into_iter();
        Ok(tokens.map(|it| convert::token(&at.text, it)).collect())
    }),
    Folds => |query, it| query.about_file(&it.path, 0, |at| {
        let folds = ide::folds(at.text.as_str()).into_iter();
        Ok(folds.map(|it| convert::fold(&at.text, it)).collect())
    }),
    Tests => |query, it| query.about_file(&it.path, 0, |at| {
        let tests = ide::tests(at.path, at.text.as_str()).into_iter();
        Ok(tests.map(|it| at.converter.symbol(it)).collect())
    }),
    Effects => |query, it| query.about(&it.subject, Nearby, |at| {
        Ok(at.converter.effects(at.workspace.effects(at.cursor)?))
    }),
}

fn move_files(
    query: &EditorQuery,
    question: &wire::MoveFiles,
) -> Result<Vec<wire::FileEdit>, Refusal> {
    let real = |it: &wire::Move| {
        Ok(ide::Move {
            from: query.real_path(&it.from)?,
            to: query.real_path(&it.to)?,
        })
    };
    let moves = (question.moves.iter().map(real)).collect::<Result<Vec<_>, Refusal>>()?;
    let moved = Vec::from_iter(moves.iter().map(|it| it.from.clone()));
    query.search(&moved, &question.within, |workspace, converter| {
        Ok(converter.file_edits(workspace.move_files(&moves)?))
    })
}
