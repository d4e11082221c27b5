//! Each request as a question to the daemon, and its answer in the editor's terms.

mod annotations;
mod assistance;
mod edits;
mod formatting;
mod navigation;
mod symbols;
mod testing;

use std::fs;
use std::sync::Arc;

use lsp_server::{ErrorCode, Request};
use serde::Deserialize;
use serde_json::{Value, json};
use sfnd_engine::Answerable;
use sfnd_protocol::editor::{Refusal, RefusalKind, Subject};

use crate::diagnostics;
use crate::document::{Document, Name};
use crate::failure::{Failure, Outcome};
use crate::params::{AtPosition, CallHierarchyItem, InFile};
use crate::server::Server;
use crate::snapshot::{Columns, File, Snapshot, wire_path};
use crate::text::{BYTE_ORDER_MARK, Position, Range, Text};
use crate::uri;
pub use annotations::{TOKEN_MODIFIERS, TOKEN_TYPES};
pub use testing::{RUN_TEST, RUN_TEST_METHOD};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub server: &'a Server,
    pub snapshot: &'a Snapshot,
    pub request: &'a Request,
}

/// The part of a file that a request is about: a position, a range, or else all of it.
struct Target<'a> {
    context: Context<'a>,
    document: Arc<Document>,
    columns: Columns,
    start: u32,
    end: u32,
}

type Handler = fn(&Target) -> Outcome;

pub fn answer(context: Context) -> Outcome {
    let at = |handler| context.at_position(handler);
    let in_file = |handler| context.in_file(handler);
    match context.request.method.as_str() {
        "callHierarchy/incomingCalls" => context.at_item(navigation::incoming_calls),
        "callHierarchy/outgoingCalls" => context.at_item(navigation::outgoing_calls),
        "textDocument/codeAction" => in_file(edits::code_actions),
        "textDocument/codeLens" => in_file(testing::lenses),
        "textDocument/completion" => at(assistance::completion),
        "textDocument/definition" => at(navigation::definition),
        "textDocument/diagnostic" => {
            let items = in_file(pulled_diagnostics)?;
            Ok(json!({ "kind": "full", "items": items.as_array().unwrap_or(&Vec::new()) }))
        }
        "textDocument/documentHighlight" => at(navigation::highlights),
        "textDocument/documentSymbol" => in_file(symbols::of_file),
        "textDocument/foldingRange" => in_file(annotations::folds),
        "textDocument/formatting" => in_file(formatting::format),
        "textDocument/hover" => at(assistance::hover),
        "textDocument/implementation" => at(navigation::implementations),
        "textDocument/inlayHint" => in_file(annotations::inlay_hints),
        "textDocument/prepareCallHierarchy" => at(navigation::callable),
        "textDocument/prepareRename" => at(edits::prepare_rename),
        "textDocument/references" => at(navigation::references),
        "textDocument/rename" => at(edits::rename),
        "textDocument/semanticTokens/full" | "textDocument/semanticTokens/range" => {
            in_file(annotations::semantic_tokens)
        }
        "textDocument/signatureHelp" => at(assistance::signature_help),
        "textDocument/typeDefinition" => at(navigation::type_definition),
        "workspace/symbol" => symbols::of_workspace(context),
        "workspace/willRenameFiles" => edits::move_files(context),
        RUN_TEST_METHOD => testing::run(context),
        method => Err(Failure::new(
            ErrorCode::MethodNotFound,
            format!("there is no method {method}"),
        )),
    }
}

fn pulled_diagnostics(target: &Target) -> Outcome {
    let Context {
        server, snapshot, ..
    } = target.context;
    Ok(diagnostics::pull(server, snapshot, &target.document)?.into())
}

impl<'a> Context<'a> {
    fn param<T: Deserialize<'a>>(self, name: &str) -> Outcome<T> {
        let invalid = |error| Failure::new(ErrorCode::InvalidParams, format!("`{name}`: {error}"));
        T::deserialize(&self.request.params[name]).map_err(invalid)
    }

    fn at_position(self, handler: Handler) -> Outcome {
        let params = AtPosition::deserialize(&self.request.params)?;
        self.handle(
            params.text_document.uri,
            Some(point(params.position)),
            handler,
        )
    }

    fn at_item(self, handler: Handler) -> Outcome {
        let item: CallHierarchyItem = self.param("item")?;
        self.handle(item.uri, Some(point(item.selection_range.start)), handler)
    }

    fn in_file(self, handler: Handler) -> Outcome {
        let params = InFile::deserialize(&self.request.params)?;
        self.handle(params.text_document.uri, params.range, handler)
    }

    fn handle(self, uri: String, range: Option<Range>, handler: Handler) -> Outcome {
        // Editors ask about old revisions and untitled buffers too, and show every error.
        let Some(path) = uri::to_path(&uri) else {
            return Ok(Value::Null);
        };
        let open = self.snapshot.documents.get(&path);
        let (document, skipped) = match open {
            Some(document) => (document.clone(), 0),
            None => read(Name::new(uri, path))?,
        };
        let (text, encoding) = (&document.text, self.snapshot.editor.encoding);
        let offset = |position| (skipped + text.offset(position, encoding)) as u32;
        let (start, end) = range.map_or((0, u32::MAX), |it| (offset(it.start), offset(it.end)));
        handler(&Target {
            context: self,
            columns: self.snapshot.columns(open.map(|it| &**it)),
            start: start.min(end),
            end: start.max(end),
            document,
        })
    }
}

fn point(start: Position) -> Range {
    Range { start, end: start }
}

/// A file that is not open, as an editor would show it, and the bytes that this leaves out at its start.
fn read(name: Name) -> Outcome<(Arc<Document>, usize)> {
    let text = name.real.is_file().then(|| fs::read_to_string(&name.real));
    let Some(Ok(text)) = text else {
        let message = format!(
            "{} is neither open nor a readable file",
            name.path.display()
        );
        return Err(Failure::new(ErrorCode::InvalidParams, message));
    };
    let shown = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
    let document = Document::new(name, None, 0, Text::new(shown.to_owned()));
    Ok((Arc::new(document), text.len() - shown.len()))
}

impl Target<'_> {
    fn path(&self) -> String {
        wire_path(&self.document.name.real)
    }

    fn subject(&self) -> Subject {
        let (path, offset) = (self.path(), self.start);
        Subject::Offset { path, offset }
    }

    fn within(&self) -> Vec<String> {
        self.context.snapshot.within()
    }

    fn file(&self, real: &str) -> File<'_> {
        self.context.snapshot.file(real, Some(&self.document))
    }

    fn ask<Q: Answerable>(&self, question: Q) -> Outcome<Q::Answer> {
        let Context {
            server, snapshot, ..
        } = self.context;
        server.ask(snapshot, Some(&self.document), question)
    }

    /// To point at nothing is no error. Nor is a buffer whose directory has gone.
    fn show<Q, A>(&self, question: Q, render: impl FnOnce(A) -> Value) -> Outcome
    where
        Q: Answerable<Answer = Result<A, Refusal>>,
    {
        match self.ask(question)? {
            Ok(answer) => Ok(render(answer)),
            Err(it) if matches!(it.kind, RefusalKind::NoSymbol | RefusalKind::BadPlace) => {
                Ok(Value::Null)
            }
            Err(refusal) => Err(refusal.into()),
        }
    }
}
