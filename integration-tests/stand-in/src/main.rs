//! A stand-in for the Sailfin toolchain. **It is not a compiler**: it knows sums of integers, one
//! declaration to a line, and its programs are text that it interprets itself.
//!
//! It acts as `sfn`, `clang`, `ld.lld`, `launcher` or `stand-in-run`, by the name that it is started under. It
//! takes the real ones' arguments, and copies into its output what they copy (constants, offsets and
//! arities), so a key that misses an input gives a wrong answer here too.
//!
//! Files beside it: each action is added to `log`; `version` replaces its version; and while `hold`
//! exists, an action whose name starts with one of its lines waits. A comment `/* warn: TEXT */` gives a warning.
//! `given-SLUG` has a module's bytes. `assert-mark` renames the function that a failed `assert` calls.
//! `linked` has the last link's arguments. `noise` is added to each program, as by a fault that no key could cover.
//! `quirk` names [one way](quirk) in which it differs from the `sfn` that sfnd knows. `prints` is what `sfn run` prints.
//!
//! It has no dependencies, so that tests can build it with `rustc` alone.

mod counts;
mod language;
mod lower;
mod object;
mod quirk;
mod run;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, thread};

type Outcome<T> = Result<T, String>;

const LONGEST_HOLD: Duration = Duration::from_secs(120);

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args());
    let role = Path::new(&arguments[0])
        .file_name()
        .unwrap()
        .to_str()
        .unwrap();
    let arguments = Vec::from_iter(arguments[1..].iter().map(String::as_str));
    let outcome = match role {
        "sfn" => sfn(&arguments),
        "clang" | "ld.lld" if arguments.contains(&"--version") => {
            println!("stand-in {role}");
            Ok(())
        }
        "launcher" => launch(&arguments),
        "clang" => clang(&arguments),
        "ld.lld" => link(&arguments),
        _ => return run::program(&read(arguments[0]), &arguments[1..]),
    };
    outcome.map_or_else(
        |message| {
            eprintln!("{message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn sfn(arguments: &[&str]) -> Outcome<()> {
    if arguments == ["--version"] {
        begin("ask sfn");
        println!(
            "sfn {}",
            fs::read_to_string(beside("version")).unwrap_or("0.10.4".into())
        );
        return Ok(());
    }
    if let (["run", source], Ok(usual)) = (arguments, fs::read_to_string(beside("prints"))) {
        let text = read(source);
        let promised = text.split_once("// Prints: ").map(|it| it.1.trim());
        println!("{}", promised.unwrap_or(&usual));
        return Ok(());
    }
    let ["emit", .., mode, source] = arguments else {
        println!("the stand-in was handed: {}", arguments.join(" "));
        return Ok(());
    };
    let slug = option(arguments, "--module-name");
    begin(&format!(
        "{} {slug}",
        if *mode == "native" { "stage" } else { "lower" }
    ));
    let text = read(source);
    quirk::before_emit(&text)?;
    fs::write(
        beside(&format!("given-{}", slug.replace('/', "-"))),
        fs::read(source).unwrap(),
    )
    .unwrap();
    for (index, line) in text.lines().enumerate() {
        if let Some(warning) =
            (line.split_once("/* warn: ")).and_then(|it| it.1.split(" */").next())
        {
            eprintln!("warning: {warning}\n  --> {slug}.sfn:{}:1", index + 1);
        }
    }
    // IR that a test supplies, for a module with more than sums in it.
    let name = slug.rsplit('/').next().unwrap();
    if let Ok(ir) = fs::read_to_string(beside(&format!("{name}.ll"))) {
        let output = match *mode {
            "native" => language::assembly(slug, &[]),
            _ => ir.replace("MODULE", &slug.replace('/', "__")),
        };
        write(option(arguments, "-o"), &output);
        return Ok(());
    }
    let items = language::parse(&text)?;
    let output = match *mode {
        "native" => language::assembly(slug, &items),
        _ => {
            let mark = fs::read_to_string(beside("assert-mark"));
            let mark = mark.as_deref().unwrap_or("runtime_assert_fail_fn");
            lower::module(slug, &items, option(arguments, "--import-context"), mark)?
        }
    };
    write(option(arguments, "-o"), &quirk::amend(&text, output));
    Ok(())
}

fn clang(arguments: &[&str]) -> Outcome<()> {
    if arguments.contains(&"-###") {
        begin("ask clang");
        let quoted = |path: PathBuf| format!(" {path:?}");
        let line = match arguments.iter().find_map(|it| it.strip_prefix("-Wl,")) {
            None => {
                let flags = arguments.iter().filter(|it| it.starts_with("-O"));
                let flags = String::from_iter(flags.map(|it| format!(" {it:?}")));
                let output = option(arguments, "-o");
                format!(
                    "{} \"-cc1\"{flags} \"-o\" {output:?}",
                    quoted(beside("clang"))
                )
            }
            Some(marker) => format!(
                "{} \"-o\" \"{}\"{} \"{marker}\"",
                quoted(beside("ld.lld")),
                option(arguments, "-o"),
                quoted(beside("start.o")),
            ),
        };
        let line = line + &String::from_iter(libraries(arguments).map(|it| format!(" {it:?}")));
        let home = beside("clang").parent().unwrap().display().to_string();
        eprintln!("stand-in clang\nTarget: sums\nInstalledDir: {home}\n{line}");
        return Ok(());
    }
    let arguments = arguments.strip_prefix(&["-cc1"]).unwrap_or(arguments);
    let ir = read(arguments.last().unwrap());
    let name = ir
        .lines()
        .find_map(|line| line.split_once("source_filename = ").map(|it| it.1))
        .unwrap();
    begin(&format!("compile {}", name.trim_matches('"')));
    let object = if name.contains("harness") {
        run::HARNESS
    } else {
        &ir
    };
    let object = object::write(&format!("{}\n{object}\n", arguments[0]));
    fs::write(option(arguments, "-o"), object).unwrap();
    Ok(())
}

/// What clang hands on to the linker of its own arguments and of `LIBRARY_PATH`.
fn libraries(arguments: &[&str]) -> impl Iterator<Item = String> {
    let directory = env::var("LIBRARY_PATH").map(|it| format!("-L{it}"));
    let given = arguments.iter().skip_while(|it| **it != "-o").skip(2);
    let given = given.flat_map(|it| it.trim_start_matches("-Wl,").split(','));
    let flavour = arguments.iter().find_map(|it| it.strip_prefix("-fuse-ld="));
    let flavour = flavour.map(|it| format!("--flavour={it}"));
    flavour
        .into_iter()
        .chain(directory)
        .chain(given.map(str::to_owned))
}

fn link(arguments: &[&str]) -> Outcome<()> {
    if arguments.contains(&"--verbose") {
        list_inputs(arguments);
        return Ok(());
    }
    begin("link");
    fs::write(beside("linked"), arguments.join(" ")).unwrap();
    let list = read(
        arguments
            .iter()
            .find_map(|it| it.strip_prefix('@'))
            .unwrap(),
    );
    let start = arguments
        .iter()
        .copied()
        .filter(|it| it.ends_with("start.o"));
    let objects = start.chain(list.lines().filter(|line| !line.starts_with('-')));
    let program = String::from_iter(objects.map(read).map(object::text));
    run::check_symbols(&program, arguments.contains(&"--gc-sections"))?;
    let output = option(arguments, "-o");
    let noise = fs::read_to_string(beside("noise")).unwrap_or_default();
    write(
        output,
        &format!("#!/usr/bin/env stand-in-run\n{program}{noise}"),
    );
    #[cfg(unix)]
    fs::set_permissions(output, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    Ok(())
}

/// As GNU's linker does, it has a directory of its own, and reads a file that no argument names.
fn list_inputs(arguments: &[&str]) {
    for name in arguments.iter().filter_map(|it| it.strip_prefix("-l")) {
        let path = beside(&format!("built-in/lib{name}.a"));
        let outcome = if path.exists() { "succeeded" } else { "failed" };
        println!("attempt to open {} {outcome}", path.display());
    }
    if let Some(file) = (arguments.iter()).find_map(|it| it.strip_prefix("--dependency-file=")) {
        let script = beside("default script").display().to_string();
        write(
            file,
            &format!("output: {0}\n\n{0}:\n", script.replace(' ', "\\ ")),
        );
    }
}

/// Runs the program that the file `chosen` names, as a version manager's binary does.
fn launch(arguments: &[&str]) -> Outcome<()> {
    let mut command = std::process::Command::new(fs::read_to_string(beside("chosen")).unwrap());
    let status = command.args(arguments).status().unwrap();
    status.success().then_some(()).ok_or(status.to_string())
}

fn begin(action: &str) {
    let mut log = OpenOptions::new()
        .create(true)
        .append(true)
        .open(beside("log"))
        .unwrap();
    let action = action.replace("build/sailfin/test/", "");
    log.write_all(format!("{action}\n").as_bytes()).unwrap();
    let began = Instant::now();
    let is_held = || {
        fs::read_to_string(beside("hold"))
            .is_ok_and(|it| it.split('\n').any(|it| action.starts_with(it)))
    };
    while is_held() {
        assert!(began.elapsed() < LONGEST_HOLD, "nothing released {action}");
        thread::sleep(Duration::from_millis(5));
    }
}

fn option<'a>(arguments: &[&'a str], name: &str) -> &'a str {
    arguments[arguments.iter().position(|it| *it == name).unwrap() + 1]
}

fn beside(name: &str) -> PathBuf {
    env::current_exe().unwrap().with_file_name(name)
}

fn read(path: &str) -> String {
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("{path}: {error}"));
    String::from_utf8_lossy(&bytes).into_owned()
}

fn write(path: &str, text: &str) {
    fs::write(path, text).unwrap();
}
