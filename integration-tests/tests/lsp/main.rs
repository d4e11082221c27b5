//! `sfnd lsp` and `sfnd mcp`, through the real binaries and the real daemon.

#![cfg(unix)]

mod features;
mod formatting;
#[cfg(feature = "mcp")]
mod mcp;
mod messages;
mod neovim;
mod places;
mod scenarios;
mod typing;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use sfnd_test_support::{Editor, Sandbox, sandbox, uri};

const MAIN: &str = "app/src/main.sfn";
const RECEIPT: &str = "app/src/receipt.sfn";
const CART: &str = "libs/cart/src/mod.sfn";
const RATES: &str = "libs/money/src/rates.sfn";
const CLEAN: &str = "fn main() ![io.console] { print(\"a\"); }\n";
/// It lacks an effect.
const FAULTY: &str = "fn main() { print(\"a\"); }\n";

/// An editor on a sandbox. Files are named from its root, and places by the text that starts there.
struct Desk {
    editor: Editor,
    sandbox: Sandbox,
}

fn shop() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.copy_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/shop"));
    sandbox
}

fn start(sandbox: &Sandbox, folders: &[&Path], capabilities: Value) -> Editor {
    let mut editor = Editor::spawn(&mut sandbox.command(["lsp", "--require-daemon"]));
    editor.initialize(folders, capabilities);
    editor
}

/// In UTF-16.
fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({ "line": before.matches('\n').count(), "character": column })
}

fn span(text: &str, needle: &str) -> Value {
    let start = text.find(needle).unwrap();
    json!({ "start": position(text, start), "end": position(text, start + needle.len()) })
}

fn in_file(uri: &str) -> Value {
    json!({ "textDocument": { "uri": uri } })
}

fn at(uri: &str, text: &str, needle: &str) -> Value {
    with(in_file(uri), "position", span(text, needle)["start"].take())
}

fn with(mut params: Value, name: &str, value: impl Into<Value>) -> Value {
    params[name] = value.into();
    params
}

/// One field of each item.
#[track_caller]
fn each(list: &Value, pointer: &str) -> Vec<Value> {
    let items = list
        .as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"));
    Vec::from_iter(
        items
            .iter()
            .map(|it| it.pointer(pointer).cloned().unwrap_or_default()),
    )
}

fn apply(text: &str, edits: &Value) -> String {
    let offset = |at: &Value| {
        let mut boundaries = (0..=text.len()).filter(|it| text.is_char_boundary(*it));
        boundaries.find(|it| position(text, *it) == *at).unwrap()
    };
    let mut edited = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        edited.replace_range(range, edit["newText"].as_str().unwrap());
    }
    edited
}

#[track_caller]
fn wait_until_shown(editor: &mut Editor, uri: &str, has_some: bool) {
    editor.wait_for("the diagnostics change", |editor| {
        let shown = editor.published.get(uri)?["diagnostics"].as_array()?;
        (shown.is_empty() != has_some).then_some(())
    });
}

impl Desk {
    fn new(sandbox: Sandbox) -> Self {
        Self::with_capabilities(sandbox, json!({}))
    }

    fn with_capabilities(sandbox: Sandbox, capabilities: Value) -> Self {
        let editor = start(&sandbox, &[sandbox.root()], capabilities);
        Self { editor, sandbox }
    }

    fn uri(&self, file: &str) -> String {
        uri(&self.sandbox.path(file))
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.sandbox.path(file)).unwrap()
    }

    fn open(&mut self, file: &str) -> String {
        self.open_as(file, &self.read(file))
    }

    fn open_as(&mut self, file: &str, text: &str) -> String {
        let uri = self.uri(file);
        self.editor.open(&uri, text);
        uri
    }

    fn at(&self, file: &str, needle: &str) -> Value {
        at(&self.uri(file), &self.read(file), needle)
    }

    #[track_caller]
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.editor.ask(&format!("textDocument/{method}"), params)
    }

    #[track_caller]
    fn ask_at(&mut self, method: &str, file: &str, needle: &str) -> Value {
        self.ask(method, self.at(file, needle))
    }

    fn rename(&mut self, place: Value, name: &str) -> Value {
        self.editor
            .request("textDocument/rename", with(place, "newName", name))
    }

    #[track_caller]
    fn wait_until_shown(&mut self, file: &str, has_some: bool) {
        let uri = self.uri(file);
        wait_until_shown(&mut self.editor, &uri, has_some);
    }
}
