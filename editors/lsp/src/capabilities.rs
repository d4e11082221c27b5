//! What the editor says that it can do, and what it is offered in return.

use serde_json::{Value, json};

use crate::requests::{RUN_TEST, TOKEN_MODIFIERS, TOKEN_TYPES};
use crate::text::Encoding;

#[derive(Debug, Clone, Copy, Default)]
pub struct Editor {
    pub encoding: Encoding,
    /// It asks for the diagnostics of open files, and can be told to ask again. Without the latter it
    /// would miss what an edit does to other files, so it is sent them instead.
    pub pulls_diagnostics: bool,
    pub takes_versioned_edits: bool,
    pub takes_snippets: bool,
    pub takes_markdown: bool,
    pub takes_nested_symbols: bool,
    pub takes_label_offsets: bool,
}

impl Editor {
    pub fn new(capabilities: &Value) -> Self {
        let has = |pointer| capabilities.pointer(pointer) == Some(&Value::Bool(true));
        let lists = |pointer, item: &str| {
            let list = capabilities.pointer(pointer).and_then(Value::as_array);
            list.is_some_and(|list| list.iter().any(|it| it == item))
        };
        let encoding = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32]
            .into_iter()
            .find(|it| lists("/general/positionEncodings", it.name()));
        Self {
            encoding: encoding.unwrap_or_default(),
            pulls_diagnostics: capabilities["textDocument"]["diagnostic"].is_object()
                && has("/workspace/diagnostics/refreshSupport"),
            takes_versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            takes_snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            takes_markdown: lists("/textDocument/hover/contentFormat", "markdown"),
            takes_nested_symbols: has(
                "/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport",
            ),
            takes_label_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
        }
    }

    /// The result of `initialize`.
    pub fn offer(&self) -> Value {
        let moved =
            |glob, kind| json!({ "scheme": "file", "pattern": { "glob": glob, "matches": kind } });
        let mut capabilities = json!({
            "positionEncoding": self.encoding.name(),
            "textDocumentSync": { "openClose": true, "change": 2, "save": true },
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "codeLensProvider": {},
            "completionProvider": { "triggerCharacters": [".", "/", "\"", "["] },
            "executeCommandProvider": { "commands": [RUN_TEST] },
            "renameProvider": { "prepareProvider": true },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        });
        capabilities["semanticTokensProvider"] = json!({
            "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS },
            "full": true,
            "range": true,
        });
        capabilities["workspace"] = json!({
            "workspaceFolders": { "supported": true, "changeNotifications": true },
            "fileOperations": {
                "willRename": { "filters": [moved("**/*.sfn", "file"), moved("**", "folder")] },
            },
        });
        for plain in [
            "callHierarchyProvider",
            "definitionProvider",
            "documentFormattingProvider",
            "documentHighlightProvider",
            "documentSymbolProvider",
            "foldingRangeProvider",
            "hoverProvider",
            "implementationProvider",
            "inlayHintProvider",
            "referencesProvider",
            "typeDefinitionProvider",
            "workspaceSymbolProvider",
        ] {
            capabilities[plain] = true.into();
        }
        if self.pulls_diagnostics {
            capabilities["diagnosticProvider"] = json!({
                "identifier": "sfnd",
                "interFileDependencies": true,
                "workspaceDiagnostics": false,
            });
        }
        json!({
            "capabilities": capabilities,
            "serverInfo": { "name": "sfnd", "version": env!("CARGO_PKG_VERSION") },
        })
    }
}
