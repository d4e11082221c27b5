//! Interprets a linked program. For a test program, it reports as the harness and the runtime do.

use std::path::Path;
use std::process::{self, Command, ExitCode};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::language::between;
use crate::{Outcome, quirk};

/// What the harness compiles to.
pub const HARNESS: &str = "define void @main() harness";
/// As endless as a test needs.
const ENDLESS: Duration = Duration::from_secs(300);

/// The left side of the last assert.
static COMPARED: AtomicI64 = AtomicI64::new(0);

/// If it `collects` garbage, only what `main` and the tests lead to must be defined.
pub fn check_symbols(program: &str, collects: bool) -> Outcome<()> {
    let table = program.lines().filter(|it| it.starts_with("@sfnd_tests"));
    let tests = table.flat_map(|it| it.split('@').skip(2));
    let mut needed = Vec::from_iter(tests.filter_map(|it| it.split([',', ']']).next()));
    needed.extend(calls(program).filter(|_| !collects).chain(["main"]));
    let mut followed = 0;
    while let Some(symbol) = needed.get(followed) {
        let undefined = format!("ld.lld: error: undefined symbol: {symbol}");
        for callee in calls(code(program, symbol).ok_or(undefined)?) {
            needed.extend((!needed.contains(&callee)).then_some(callee));
        }
        followed += 1;
    }
    Ok(())
}

fn calls(code: &str) -> impl Iterator<Item = &str> {
    let operations = code.split_whitespace();
    operations.filter_map(|it| it.strip_prefix("call:@")?.split(':').next())
}

pub fn program(program: &str, arguments: &[&str]) -> ExitCode {
    if quirk::is_fatal_to(program, program.contains(HARNESS)) {
        return ExitCode::from(70);
    }
    if !program.contains(HARNESS) {
        return ExitCode::from(u8::from(call(program, "main", &[]).is_none()));
    }
    let began = Instant::now();
    let (selection, token) = (arguments.first(), arguments.get(1).unwrap_or(&""));
    // Whole, so that no other writer comes between its parts.
    let report = |line: String| eprint!("{line}");
    let mark = |event: char, test: i64, message: &str| {
        let time = began.elapsed().as_nanos();
        report(format!(
            "\x1fSFND\t{token}\t{time}\t{event}\t2\t{test}\t{message}\n"
        ));
    };
    let constants = program
        .lines()
        .filter(|it| it.starts_with("@sfnd.unverified"));
    for text in constants.filter_map(|it| between(it, '"', '"')) {
        let text = text.trim_end_matches("\\00").replace("\\22", "\"");
        for message in text.split_terminator("\\0A") {
            mark('R', -1, message);
        }
    }
    for name in [
        "SAILFIN_TEST_SCRATCH",
        "SAILFIN_BIN",
        "SAILFIN_UPDATE_SNAPSHOTS",
        "SFND_SOCKET",
    ] {
        println!("{name}={}", env::var(name).unwrap_or_default());
    }
    // A file of this name in the working directory is something for a test to leave behind.
    if let Some(scratch) = env::var_os("SAILFIN_TEST_SCRATCH") {
        let _ = fs::copy("litter", Path::new(&scratch).join("litter"));
    }
    let table = program
        .lines()
        .find(|line| line.starts_with("@sfnd_tests"))
        .unwrap();
    let tests = between(table, '=', ']').unwrap().split('@').skip(1);
    let mut failed = false;
    for (place, test) in tests.enumerate() {
        if selection.is_some_and(|it| it.as_bytes()[place] == b'0') {
            continue;
        }
        mark('b', place as i64, "");
        if call(program, test.split(',').next().unwrap(), &[]).is_some() {
            mark('p', place as i64, "");
        } else {
            if quirk::is_probe(test) && program.contains("@sfnd_assert_failed") {
                let value = COMPARED.load(Relaxed) + i64::from(quirk::is("values"));
                let site = r#"{"module":"","position":{"line":1,"column":1}}"#;
                let operand = format!(r#"[{{"text":"left"}},{{"Signed":{value}}}]"#);
                mark('R', -1, &format!(r#"{{"Assert":[{site},[{operand}]]}}"#));
            }
            report("\x1fSFTR\t1\tassert\tfail\t\t\t\t1\t0\tassertion failed\n".to_owned());
            mark('f', place as i64, "assertion failed");
            failed = true;
        }
    }
    mark('e', -1, "");
    ExitCode::from(u8::from(failed))
}

fn code<'a>(program: &'a str, symbol: &str) -> Option<&'a str> {
    let header = format!("define void @{symbol}()");
    program.lines().find_map(|line| line.strip_prefix(&header))
}

/// `None` if an assertion failed. An integer is a value of one field.
fn call(program: &str, symbol: &str, parameters: &[Vec<i64>]) -> Option<Vec<i64>> {
    crate::counts::count(program, &format!("define void @{symbol}()"));
    let mut stack: Vec<Vec<i64>> = Vec::new();
    for operation in code(program, symbol).unwrap().split_whitespace() {
        let parts = Vec::from_iter(operation.split(':'));
        let number = || parts.last().unwrap().parse::<usize>().unwrap();
        let mut take = |count: usize| stack.split_off(stack.len() - count);
        let value = match parts[0] {
            "number" => vec![parts[1].parse().unwrap()],
            "parameter" => parameters[number()].clone(),
            "add" => vec![take(2).concat().iter().sum()],
            "pack" => take(number()).concat(),
            "field" => vec![take(1)[0][number()]],
            "call" => call(program, &parts[1][1..], &take(number()))?,
            "assert" => {
                let sides = take(2);
                COMPARED.store(sides[0].first().copied().unwrap_or_default(), Relaxed);
                (sides[0] == sides[1]).then(Vec::new)?
            }
            "print" => {
                println!("{}", take(1)[0][0]);
                continue;
            }
            "exit" => process::exit(number() as i32),
            "script" => {
                let status = Command::new("/bin/sh").arg(parts[1]).status().unwrap();
                vec![status.code().unwrap_or(-1).into()]
            }
            "loop" => {
                thread::sleep(ENDLESS);
                continue;
            }
            _ => process::abort(),
        };
        stack.push(value);
    }
    Some(stack.pop().unwrap_or_default())
}
