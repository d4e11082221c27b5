//! A lens above each test, and the command that runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use lsp_server::ErrorCode;
use serde_json::json;
use sfnd_protocol::editor::{Symbol, Tests};

use super::{Context, Target};
use crate::failure::{Failure, Outcome};
use crate::text::BYTE_ORDER_MARK;
use crate::{child, uri};

/// Its arguments are the file's URI and the test's name.
pub const RUN_TEST: &str = "sfnd.runTest";
pub const RUN_TEST_METHOD: &str = "workspace/executeCommand";

/// The rest of the output is in the editor's log.
const LINES_SHOWN: usize = 12;

pub fn lenses(target: &Target) -> Outcome {
    let lens = |test: &Symbol| {
        let arguments = [&target.document.name.uri, &test.name];
        json!({
            "range": target.columns.range(test.place.range),
            "command": { "title": "Run test", "command": RUN_TEST, "arguments": arguments },
        })
    };
    let path = target.path();
    target.show(Tests { path }, |found: Vec<_>| {
        found.iter().map(lens).collect()
    })
}

pub fn run(context: Context) -> Outcome {
    let invalid = |message| Failure::new(ErrorCode::InvalidParams, message);
    if context.param::<&str>("command")? != RUN_TEST {
        return Err(invalid("there is no such command"));
    }
    let (uri, name): (&str, &str) = context.param("arguments")?;
    let path = uri::to_path(uri).filter(|it| it.is_file());
    let path = path.ok_or_else(|| invalid("a test must be in a file on disk"))?;
    if let Some(open) = context.snapshot.documents.get(&path) {
        let saved = fs::read_to_string(&path).unwrap_or_default();
        let [saved, shown] = [&saved, open.text.as_str()]
            .map(|it| it.trim_start_matches(BYTE_ORDER_MARK).trim_end().lines());
        if !saved.eq(shown) {
            return Err(Failure::refused(
                "tests run from the disk: save the file first",
            ));
        }
    }
    let mut command = Command::new(&context.server.options.sfnd);
    command.args(["test", "-k", name]).arg(&path);
    command.current_dir(project_directory(context, &path));
    let child::Finished { status, output } = child::run(context, &mut command, None)?;
    context.server.log(&output);
    let lines = Vec::from_iter(output.lines());
    let end = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
    let message = match status.success() {
        true => json!({ "type": 3, "message": format!("{name}: passed") }),
        false => json!({ "type": 1, "message": format!("{name}: failed\n{end}") }),
    };
    context.server.notify("window/showMessage", message);
    Ok(json!({ "passed": status.success() }))
}

/// Where the user would type the command: in the editor's folder, or else beside the file.
fn project_directory<'a>(context: Context<'a>, file: &'a Path) -> &'a Path {
    let folder = context
        .snapshot
        .folders
        .keys()
        .rfind(|it| file.starts_with(it));
    folder
        .map(|it| it.as_path())
        .or(file.parent())
        .unwrap_or(file)
}
