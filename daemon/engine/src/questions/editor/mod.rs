//! The questions of editors. `sfnd-ide` answers them; this finds their files and spells the answers.

mod diagnose;
mod host;
mod reach;
mod resident;
mod slots;
mod spell;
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
use resident::Asking;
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
    ($($name:ident => |$asking:ident, $question:ident| $answer:expr,)*) => {
        $(impl Answerable for wire::$name {
            fn answer(&self, context: Context) -> Self::Answer {
                self.reply(&Asking::new(context))
            }
        }

        impl Reply for wire::$name {
            fn reply(&self, $asking: &Asking) -> Self::Answer {
                let $question = self;
                $answer
            }
        })*

        /// The evidence is empty unless the engine is a witness.
        fn answer(context: Context, question: &EditorQuestion) -> (Box<EditorAnswer>, Evidence) {
            let asking = Asking::new(context);
            let answer = match question {
                $(EditorQuestion::$name(it) => it.reply(&asking).map(EditorAnswer::$name),)*
            };
            (Box::new(answer.unwrap_or_else(EditorAnswer::Refused)), asking.into_evidence())
        }
    };
}

trait Reply: sfnd_protocol::Ask {
    fn reply(&self, asking: &Asking) -> Self::Answer;
}

answers! {
    Diagnose => |asking, it| Ok(diagnose::answer(asking, it)),
    Definition => |asking, it| asking.about(&it.subject, Nearby, |at| {
        Ok(at.targets(at.workspace.definition(at.cursor)?))
    }),
    TypeDefinition => |asking, it| asking.about(&it.subject, Nearby, |at| {
        Ok(at.targets(at.workspace.type_definition(at.cursor)?))
    }),
    Implementations => |asking, it| asking.about(&it.subject, Search(&it.within), |at| {
        Ok(at.targets(at.workspace.implementations(at.cursor)?))
    }),
    References => |asking, it| asking.about(&it.subject, Search(&it.within), |at| {
        Ok(at.speller.references(at.workspace.references(at.cursor)?))
    }),
    Highlights => |asking, it| asking.about(&it.subject, Nearby, |at| {
        Ok(at.speller.references(at.workspace.highlights(at.cursor)?))
    }),
    IncomingCalls => |asking, it| asking.about(&it.subject, Search(&it.within), |at| {
        Ok(at.speller.calls(at.workspace.incoming_calls(at.cursor)?))
    }),
    OutgoingCalls => |asking, it| asking.about(&it.subject, Nearby, |at| {
        Ok(at.speller.calls(at.workspace.outgoing_calls(at.cursor)?))
    }),
    Outline => |asking, it| asking.about_file(&it.path, 0, |at| {
        let entry = |it: ide::OutlineEntry| wire::OutlineEntry {
            symbol: at.speller.symbol(it.symbol),
            parent: it.parent,
        };
        Ok(ide::outline(at.path, at.text.as_str()).into_iter().map(entry).collect())
    }),
    WorkspaceSymbols => |asking, it| asking.search(&[], &it.within, |workspace, speller| {
        let symbols = workspace.workspace_symbols(&it.pattern).into_iter();
        Ok(symbols.map(|it| speller.symbol(it)).collect())
    }),
    PrepareRename => |asking, it| asking.about(&it.subject, Nearby, |at| {
        let ide::Renamable { name, span } = at.workspace.prepare_rename(at.cursor)?;
        Ok(wire::Renamable { name, range: at.text.range(span) })
    }),
    Rename => |asking, it| asking.confirming().about(&it.subject, Search(&it.within), |at| {
        let ide::Renaming { old_name, files } = at.workspace.rename(at.cursor, &it.new_name)?;
        Ok(wire::Renaming { old_name, files: at.speller.file_edits(files) })
    }),
    MoveFiles => |asking, it| move_files(asking.confirming(), it),
    Complete => |asking, it| asking.about_file(&it.path, it.offset, |at| {
        Ok(spell::completions(&at.text, at.workspace.complete(at.cursor)?))
    }),
    SignatureHelp => |asking, it| asking.about_file(&it.path, it.offset, |at| {
        Ok(at.workspace.signature_help(at.cursor)?.map(spell::signature))
    }),
    Hover => |asking, it| asking.about(&it.subject, Nearby, |at| {
        Ok(spell::description(&at.text, at.workspace.hover(at.cursor)?))
    }),
    InlayHints => |asking, it| asking.about_file(&it.path, it.start, |at| {
        let span = Span::new(at.cursor.offset, at.text.offset(it.end));
        let hints = at.workspace.inlay_hints(at.cursor.entry, span)?.into_iter();
        Ok(hints.map(|it| spell::hint(&at.text, it)).collect())
    }),
    SemanticTokens => |asking, it| asking.about_file(&it.path, it.start, |at| {
        let span = Span::new(at.cursor.offset, at.text.offset(it.end));
        let tokens = at.workspace.semantic_tokens(at.cursor.entry, span)?.into_iter();
        Ok(tokens.map(|it| spell::token(&at.text, it)).collect())
    }),
    Folds => |asking, it| asking.about_file(&it.path, 0, |at| {
        let folds = ide::folds(at.text.as_str()).into_iter();
        Ok(folds.map(|it| spell::fold(&at.text, it)).collect())
    }),
    Tests => |asking, it| asking.about_file(&it.path, 0, |at| {
        let tests = ide::tests(at.path, at.text.as_str()).into_iter();
        Ok(tests.map(|it| at.speller.symbol(it)).collect())
    }),
    Effects => |asking, it| asking.about(&it.subject, Nearby, |at| {
        Ok(at.speller.effects(at.workspace.effects(at.cursor)?))
    }),
}

fn move_files(asking: &Asking, question: &wire::MoveFiles) -> Result<Vec<wire::FileEdit>, Refusal> {
    let real = |it: &wire::Move| {
        Ok(ide::Move {
            from: asking.real_path(&it.from)?,
            to: asking.real_path(&it.to)?,
        })
    };
    let moves = (question.moves.iter().map(real)).collect::<Result<Vec<_>, Refusal>>()?;
    let moved = Vec::from_iter(moves.iter().map(|it| it.from.clone()));
    asking.search(&moved, &question.within, |workspace, speller| {
        Ok(speller.file_edits(workspace.move_files(&moves)?))
    })
}
