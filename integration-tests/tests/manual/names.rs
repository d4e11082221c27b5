//! The manual and the product have the same commands, flags and variables.
//!
//! A flag that stands alone is one of `sfnd`'s, unless its section is about another of our programs.
//! Write any other with its command, as in `sfn test --flag`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex_lite::Regex;
use sfnd_test_support::{Sandbox, sandbox};
use walkdir::WalkDir;

use crate::assert_none;
use crate::page::{Kind, Page, Part, manual, repository};

const PRODUCT: &[&str] = &[
    "cli/src",
    "client/session",
    "client/src",
    "daemon",
    "driver",
    "frontend",
    "protocol/src",
];
const OTHER_PROGRAMS: &[&str] = &["sfnd-bench", "sfnd-conformance"];

fn matches(pattern: &str, text: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    Vec::from_iter(pattern.captures_iter(text).map(|found| found[1].to_owned()))
}

fn flags(text: &str) -> Vec<String> {
    matches(r"(?:^|[\s\[])(--[a-z][a-z-]*)", text)
}

/// What `--help` reveals.
struct Binary {
    sandbox: Sandbox,
    /// The flags of each command, such as `cache prune`. The program itself is the empty one.
    commands: BTreeMap<String, Vec<String>>,
}

impl Binary {
    fn explore() -> Self {
        let (sandbox, mut commands) = (sandbox!(), BTreeMap::new());
        let mut unexplored = vec![String::new()];
        while let Some(command) = unexplored.pop() {
            let help = sandbox
                .run(command.split_whitespace().chain(["--help"]))
                .exits(0)
                .stdout;
            let list = matches(r"(?s)Commands:(.*?)\n\n", &help).concat();
            let below = matches(r"\n  (\w+)", &list)
                .into_iter()
                .filter(|it| it != "help");
            unexplored.extend(below.map(|name| format!("{command} {name}").trim().to_owned()));
            commands.insert(command, matches(r"\n  (?:-\w, |    )(--[a-z-]+)", &help));
        }
        Self { sandbox, commands }
    }

    /// Help leaves out aliases, so a flag that it does not list is tried.
    fn accepts(&self, command: &str, flag: &str) -> bool {
        let complaint = || {
            self.sandbox
                .run(command.split_whitespace().chain([flag, "--help"]))
                .stderr
        };
        self.commands[command].iter().any(|it| it == flag)
            || !complaint().contains("unexpected argument")
    }

    fn has(&self, flag: &str) -> bool {
        self.commands.values().flatten().any(|it| it == flag)
            || self
                .commands
                .keys()
                .any(|command| self.accepts(command, flag))
    }

    /// What is wrong with a line that is given without the name of the program.
    fn faults(&self, line: &str) -> Vec<String> {
        let mut command = String::new();
        for word in line.split_whitespace() {
            let longer = format!("{command} {word}").trim().to_owned();
            let prefix = format!("{command} ");
            let has_more =
                command.is_empty() || self.commands.keys().any(|it| it.starts_with(&prefix));
            if self.commands.contains_key(&longer) {
                command = longer;
            } else if has_more && word.chars().all(|c| c.is_ascii_lowercase()) {
                return vec![format!("there is no `sfnd {longer}`")];
            } else {
                break;
            }
        }
        (flags(line)
            .iter()
            .filter(|flag| !self.accepts(&command, flag)))
        .map(|flag| format!("`sfnd {command}` has no {flag}"))
        .collect()
    }

    fn faults_of(&self, page: &Page) -> Vec<String> {
        let mut faults = Vec::new();
        for section in page.parts.chunk_by(|_, next| next.kind != Kind::Heading) {
            let is_ours = !section
                .iter()
                .any(|part| OTHER_PROGRAMS.iter().any(|it| part.text.contains(it)));
            for part in section {
                let lines = invocations(part).into_iter();
                let mut found = Vec::from_iter(lines.flat_map(|line| self.faults(&line)));
                let first = part.text.split(' ').next().unwrap_or_default();
                if part.kind == Kind::Span && is_ours && first.starts_with("--") {
                    let unknown = flags(&part.text).into_iter().filter(|flag| !self.has(flag));
                    found.extend(unknown.map(|flag| format!("no command has {flag}")));
                } else if part.kind == Kind::Span
                    && is_ours
                    && part.text.contains(" --")
                    && self.commands.contains_key(first)
                {
                    found.extend(self.faults(&part.text));
                }
                faults.extend(found.iter().map(|fault| format!("{}: {fault}", part.place)));
            }
        }
        faults
    }
}

/// The arguments of each `sfnd` command in a piece of code, up to any that are for a child.
fn invocations(part: &Part) -> Vec<String> {
    let text = part.text.replace("\\\n", " ");
    let lines = match &part.kind {
        Kind::Span => vec![text],
        Kind::Block(language) if language == "sh" => matches(r"(.+)", &text),
        Kind::Block(language) if language == "console" => matches(r"(?m)^\$ (.+)", &text),
        _ => Vec::new(),
    };
    let invocation = r"(?:^|[|&;] )(?:\w+=\S* )*sfnd ([^#&;]*?)(?: -- | \| |[#&;]|$)";
    Vec::from_iter(lines.iter().flat_map(|line| matches(invocation, line)))
}

/// All the code that these pages show.
fn code<'a>(pages: impl IntoIterator<Item = &'a Page>) -> String {
    let parts = pages.into_iter().flat_map(|page| &page.parts);
    let code = parts.filter(|part| matches!(part.kind, Kind::Span | Kind::Block(_)));
    code.map(|part| format!("{}\n", part.text)).collect()
}

/// The variables that stand as string literals in the Rust sources below these directories.
fn variables(directories: &[&str]) -> BTreeSet<String> {
    let files = directories
        .iter()
        .flat_map(|it| WalkDir::new(repository().join(it)));
    let files = files.map(|entry| entry.unwrap().into_path());
    let sources = files.filter(|path| path.extension() == Some("rs".as_ref()));
    let sources = String::from_iter(sources.map(|path| fs::read_to_string(path).unwrap()));
    let lines = sources
        .lines()
        .filter(|line| line.contains("\"SFND_") || line.contains("\"SAILFIN_"));
    BTreeSet::from_iter(matches(
        r#""((?:SFND|SAILFIN)_[A-Z_]+)""#,
        &String::from_iter(lines),
    ))
}

#[test]
fn every_command_and_flag_in_the_manual_exists() {
    let binary = Binary::explore();
    assert_none(manual().iter().flat_map(|page| binary.faults_of(page)));
}

#[test]
fn a_name_that_does_not_exist_is_noticed() {
    let binary = Binary::explore();
    for (markdown, faults) in [
        (
            "`sfnd cache prune --max-size 1`, `--json`, `sfn test --novel`, `sfnd each . -- ls --all`",
            0,
        ),
        (
            "`sfnd novel`, `sfnd cache novel`, `sfnd stop [--watch]`, `stop --watch`, `--novel`",
            5,
        ),
        ("```sh\nA=b sfnd check \\\n  --novel | wc --lines\n```", 1),
        ("```console\n$ true && sfnd novel\nsfnd prints this\n```", 1),
    ] {
        let found = binary.faults_of(&Page::parse("new.md", markdown));
        assert_eq!(found.len(), faults, "{found:?}");
    }
}

#[test]
fn every_command_and_flag_is_in_the_manual() {
    let (named, listed) = (
        flags(&code(&manual())),
        code([&Page::read("docs/commands.md")]),
    );
    let listed = listed.replace('[', "");
    let mut faults = Vec::new();
    for (command, flags) in Binary::explore().commands {
        if !listed.contains(&format!("sfnd {command}")) {
            faults.push(format!("docs/commands.md lacks `sfnd {command}`"));
        }
        let missing = flags.iter().filter(|flag| !named.contains(flag));
        faults.extend(missing.map(|flag| format!("no page names {flag} of `sfnd {command}`")));
    }
    assert_none(faults);
}

#[test]
fn every_variable_is_in_the_configuration_page() {
    let page = Page::read("docs/configuration.md");
    let named = BTreeSet::from_iter(matches(r"((?:SFND|SAILFIN)_[A-Z_]+)", &code([&page])));
    let used = variables(PRODUCT);
    assert!(used.contains("SFND_HOME"));
    assert_none(
        named
            .symmetric_difference(&used)
            .map(|name| match used.contains(name) {
                true => format!("docs/configuration.md lacks {name}"),
                false => format!("docs/configuration.md has {name}, which nothing uses"),
            }),
    );
}

#[test]
fn every_variable_of_ours_in_the_manual_exists() {
    let used = variables(
        &[
            PRODUCT,
            &[
                "integration-tests/tests/platform",
                "integration-tests/tests/toolchain",
            ],
        ]
        .concat(),
    );
    let named = matches(r"(SFND_[A-Z_]+)", &code(&manual()));
    assert_none(
        (named.iter().filter(|name| !used.contains(*name)))
            .map(|name| format!("nothing uses {name}")),
    );
}
