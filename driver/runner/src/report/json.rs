//! JSON Lines: a `start`, each `file` in order, any `difference`, and a `summary`.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use crate::{Captured, Event, Exit, Plan, Receipt, Reporter, Summary};

const PIECE: u64 = 64 << 10;

pub struct JsonLines<W>(pub W);

impl<W: Write + Send> Reporter for JsonLines<W> {
    fn report(&mut self, plan: &Plan, event: &Event) -> io::Result<()> {
        match event {
            Event::Started => {
                self.open(
                    "start",
                    json!({"total": plan.files.len(), "jobs": plan.width}),
                )?;
            }
            Event::Replayed { file, receipt } => self.file(&plan.files[*file].name, receipt)?,
            Event::Finished(summary) => self.summary(plan, summary)?,
            _ => return Ok(()),
        }
        self.close()
    }
}

impl<W: Write> JsonLines<W> {
    fn file(&mut self, name: &str, receipt: &Receipt) -> io::Result<()> {
        let status = match receipt.exit {
            _ if receipt.passed() => "pass",
            Exit::TimedOut => "timeout",
            _ => "fail",
        };
        let error = match &receipt.exit {
            Exit::Error { message, .. } => Some(message),
            _ => None,
        };
        let fields = json!({
            "file": name,
            "status": status,
            "exit_code": receipt.exit.code(),
            "signal": receipt.exit.signal_name(),
            "error": error,
            "retried_after": receipt.first_attempt.as_ref().map(|it| it.exit.code()),
            "leaked": receipt.leaked,
            "duration_ms": receipt.duration.map(milliseconds),
            "peak_rss_bytes": receipt.peak_rss,
        });
        self.open("file", fields)?;
        if let Some(first) = &receipt.first_attempt {
            self.stream("first_stdout", &first.stdout)?;
            self.stream("first_stderr", &first.stderr)?;
        }
        self.stream("stdout", &receipt.stdout)?;
        self.stream("stderr", &receipt.stderr)
    }

    fn summary(&mut self, plan: &Plan, summary: &Summary) -> io::Result<()> {
        let name = |file: usize| &plan.files[file].name;
        for finding in summary.findings.iter().flatten() {
            let mut fields = json!(finding.difference);
            fields["file"] = json!(name(finding.file));
            fields["cause"] = json!(finding.cause);
            self.open("difference", fields)?;
            self.close()?;
        }
        let verified = summary.broken_by_concurrency().next().is_none();
        let fields = json!({
            "passed": summary.passed,
            "failed": summary.failed.len(),
            "unfinished": summary.unfinished.len(),
            "failed_files": Vec::from_iter(summary.failed.iter().map(|(file, _)| name(*file))),
            "duration_ms": milliseconds(summary.wall),
            "floor_ms": milliseconds(summary.floor),
            "verified": summary.findings.as_ref().map(|_| verified),
            "exit_code": summary.exit_code(),
        });
        self.open("summary", fields)
    }

    /// Writes an object all but its closing brace, so that streams can follow.
    fn open(&mut self, event: &str, fields: impl Serialize) -> io::Result<()> {
        write!(self.0, "{{\"event\":\"{event}\",")?;
        self.inside_of(&fields)
    }

    fn close(&mut self) -> io::Result<()> {
        self.0.write_all(b"}\n")?;
        self.0.flush()
    }

    /// Writes output of any size as one string, piece by piece.
    fn stream(&mut self, key: &str, output: &Captured) -> io::Result<()> {
        write!(self.0, ",\"{key}\":\"")?;
        let (mut reader, mut piece) = (output.reader()?, Vec::new());
        while reader.by_ref().take(PIECE).read_to_end(&mut piece)? > 0 {
            // A piece must not end within a character.
            for _ in 0..3 {
                if let Some(&byte @ 0x80..0xc0) = reader.fill_buf()?.first() {
                    piece.push(byte);
                    reader.consume(1);
                }
            }
            self.inside_of(&String::from_utf8_lossy(&piece))?;
            piece.clear();
        }
        self.0.write_all(b"\"")
    }

    /// Writes an object or a string without its braces or quotes.
    fn inside_of(&mut self, value: &impl Serialize) -> io::Result<()> {
        let encoded = serde_json::to_vec(value)?;
        self.0.write_all(&encoded[1..encoded.len() - 1])
    }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}
