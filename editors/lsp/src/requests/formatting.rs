//! Formatting by the user's own `sfn fmt`, which is given a temporary copy of the buffer.

use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use serde_json::{Value, json};
use similar::{DiffTag, TextDiff};

use super::Target;
use crate::child;
use crate::failure::{Failure, Outcome};
use crate::text::{BYTE_ORDER_MARK, Encoding, Range, Text};

const TIME_LIMIT: Duration = Duration::from_secs(60);

pub fn format(target: &Target) -> Outcome {
    let (context, document) = (target.context, &target.document);
    let source = document.text.as_str().trim_start_matches(BYTE_ORDER_MARK);
    let formatted = run_formatter(target, &source.replace("\r\n", "\n"))?;
    // These edits carry no version, and would garble a text that has changed since.
    let was_open = context.snapshot.is_current(document);
    if was_open && !context.server.state().snapshot.is_current(document) {
        return Ok(Value::Null);
    }
    Ok(edits(
        &document.text,
        source,
        &formatted,
        context.snapshot.editor.encoding,
    ))
}

fn run_formatter(target: &Target, source: &str) -> Outcome<String> {
    let Some(sfn) = (target.context.server.options.find_sfn)() else {
        return Err(Failure::refused(
            "formatting needs `sfn`: put it on the PATH, or set SFND_TOOLCHAIN",
        ));
    };
    let no_copy =
        |error: io::Error| Failure::refused(format!("cannot use a temporary file: {error}"));
    let directory = tempfile::TempDir::with_prefix("sfnd-fmt-").map_err(no_copy)?;
    let copy = directory.path().join("buffer.sfn");
    fs::write(&copy, source).map_err(no_copy)?;
    let mut command = Command::new(sfn);
    command.args(["fmt", "--write"]).arg(&copy);
    // Where it runs decides which version of `sfn` the project pins.
    let home = target.document.name.real.parent().filter(|it| it.is_dir());
    command.current_dir(home.unwrap_or(directory.path()));
    let child::Finished { status, output } =
        child::run(target.context, &mut command, Some(TIME_LIMIT))?;
    if !status.success() {
        return Err(Failure::refused(format!(
            "`sfn fmt` ended with {status}: {output}"
        )));
    }
    fs::read_to_string(&copy).map_err(no_copy)
}

/// Only the lines that differ, so that cursors and marks stay. They end as the first line does.
fn edits(text: &Text, source: &str, formatted: &str, encoding: Encoding) -> Value {
    let is_crlf = source
        .split_once('\n')
        .is_some_and(|it| it.0.ends_with('\r'));
    let formatted = formatted.replace('\n', if is_crlf { "\r\n" } else { "\n" });
    let [old, new] =
        [source, formatted.as_str()].map(|it| Vec::from_iter(it.split_inclusive('\n')));
    let mut config = TextDiff::configure();
    let diff = config
        .timeout(Duration::from_secs(1))
        .diff_slices(&old, &new);
    let (mut edits, mut end) = (Vec::new(), text.as_str().len() - source.len());
    for (tag, old_lines, new_lines) in diff.ops().iter().map(|it| it.as_tag_tuple()) {
        let start = end;
        end += old[old_lines].iter().map(|it| it.len()).sum::<usize>();
        if tag != DiffTag::Equal {
            let [start, end] = [start, end].map(|it| text.position(it, encoding));
            edits
                .push(json!({ "range": Range { start, end }, "newText": new[new_lines].concat() }));
        }
    }
    edits.into()
}
