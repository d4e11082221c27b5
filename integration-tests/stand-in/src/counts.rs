//! Keeps the counts of a program that was built for coverage, as a record for each call.

use std::fs::OpenOptions;
use std::io::Write;
use std::{env, process};

/// `header` starts a function's line. The call that counts it follows, and its record is further on.
pub fn count(program: &str, header: &str) -> Option<()> {
    let pattern = env::var("SFND_COUNTS").ok()?;
    let mut lines = program.lines().skip_while(|it| !it.starts_with(header));
    let call = lines.nth(1)?.split_once("@sfnd_counts.add([2 x i64]* ")?;
    let record = format!("{} = ", call.1.strip_suffix(')')?);
    let record = lines.find(|it| it.starts_with(&record))?;
    let id = record.split_once("[i64 ")?.1.split_once(',')?.0;
    let bytes = [id.parse::<i64>().ok()?, 1].map(i64::to_ne_bytes).concat();
    let path = pattern.replace("XXXXXX", &process::id().to_string());
    let file = OpenOptions::new().create(true).append(true).open(path);
    file.ok()?.write_all(&bytes).ok()
}
