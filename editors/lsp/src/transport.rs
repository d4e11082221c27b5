//! Messages on a stream. The reader of `lsp-server` gives up at the first bad one, and allocates
//! whatever length it is told. This one finds the next header and goes on.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, RequestId};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::failure::Failure;

const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const LONGEST_HEADER: usize = 1024;

pub enum Incoming {
    Message(Message),
    /// With its id, or null if none can be made out.
    Malformed(Value, Failure),
}

/// `None` at the end of the stream.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let (mut length, mut has_header) = (None, false);
    loop {
        let Some(line) = end_of_line(input)? else {
            return Ok(None);
        };
        if line.is_empty() && has_header {
            break;
        }
        has_header |= !line.is_empty();
        // What precedes the name is the rest of a message that could not be read.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse::<u64>().ok();
        }
    }
    let Some(length) = length.filter(|it| *it <= MAX_MESSAGE_BYTES) else {
        let message = format!("a message needs a Content-Length of at most {MAX_MESSAGE_BYTES}");
        return Ok(Some(unparsable(message)));
    };
    let mut body = Vec::new();
    let is_whole = input.take(length).read_to_end(&mut body)? as u64 == length;
    Ok(is_whole.then(|| parse(&String::from_utf8_lossy(&body))))
}

pub fn write(output: &mut impl Write, message: &Value) -> io::Result<()> {
    let body = serde_json::to_string(message)?;
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    output.flush()
}

pub fn response(id: Value, outcome: Result<Value, Failure>) -> Value {
    let mut response = json!({ "jsonrpc": "2.0", "id": id });
    match outcome {
        Ok(result) => response["result"] = result,
        Err(it) => response["error"] = json!({ "code": it.code as i32, "message": it.message }),
    }
    response
}

/// As much of the next line as a header can be, trimmed and in lower case.
fn end_of_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        line.drain(..line.len().saturating_sub(LONGEST_HEADER));
        let mut piece = input.take(LONGEST_HEADER as u64);
        if piece.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
    }
    Ok(Some(
        String::from_utf8_lossy(&line).trim().to_ascii_lowercase(),
    ))
}

fn parse(body: &str) -> Incoming {
    let value = serde_json::from_str::<Value>(body)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(body)));
    let value = match value {
        Ok(value) => value,
        Err(error) => return unparsable(format!("the message is not JSON: {error}")),
    };
    let id = value
        .get("id")
        .filter(|it| it.is_string() || it.is_number());
    let id = id.cloned().unwrap_or_default();
    // With an id that is not understood, a request would pass for a notification.
    let is_plausible = value.is_object() && (id.is_null() || RequestId::deserialize(&id).is_ok());
    match serde_json::from_value(value) {
        Ok(message) if is_plausible => Incoming::Message(message),
        _ => {
            let message = "the message is not a request, a response or a notification";
            Incoming::Malformed(id, Failure::new(ErrorCode::InvalidRequest, message))
        }
    }
}

/// An editor can hold half of a UTF-16 pair. To drop its edit would put the two texts out of step.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let (mut mended, mut next) = (json.to_owned(), 0);
    for (at, _) in json.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
        match (unit(at), unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => next = at + 12,
            (Some(0xd800..=0xdfff), _) => mended.replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    mended
}

fn unparsable(message: String) -> Incoming {
    Incoming::Malformed(Value::Null, Failure::new(ErrorCode::ParseError, message))
}
