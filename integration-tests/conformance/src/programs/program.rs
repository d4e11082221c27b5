//! One generated program, and how its declarations are spread over modules.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::parts;

pub struct Program {
    /// The parts that it was made of.
    pub name: String,
    /// By module. `main` has the function `probe#`.
    modules: BTreeMap<&'static str, String>,
    pub expected: Expected,
}

#[derive(Clone, PartialEq)]
pub enum Expected {
    Prints(String),
    /// One of its asserts is false.
    Aborts,
    /// It is not valid, so only an error is right.
    Error,
}

/// What a program says, before it has modules.
pub struct Code {
    /// Declarations that another module can hold.
    pub declarations: Vec<String>,
    /// Imports and declarations that stay beside `body`.
    pub local: Vec<String>,
    pub body: String,
}

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    OneModule,
    /// All declarations are imported.
    TwoModules,
    /// The shared types are in a module that `main` imports only if it names one.
    ThreeModules,
}

impl Program {
    pub fn new(name: String, code: Code, layout: Layout, expected: Expected) -> Program {
        let local = code.local.join("\n");
        let main = format!("{local}\nfn probe#() ![io] {{\n{}\n}}\n", code.body);
        let shared = shared_declarations(&(code.declarations.join("\n") + &main));
        let groups = match layout {
            Layout::OneModule => vec![("main", [shared, code.declarations].concat())],
            Layout::TwoModules => vec![
                ("base", [shared, code.declarations].concat()),
                ("main", Vec::new()),
            ],
            Layout::ThreeModules => vec![
                ("base", shared),
                ("lib", code.declarations),
                ("main", Vec::new()),
            ],
        };
        let mut modules = BTreeMap::new();
        for (index, (module, declarations)) in groups.iter().enumerate() {
            let (prefix, rest) = match *module {
                "main" => ("", main.as_str()),
                _ => ("export ", ""),
            };
            let lines = declarations.iter().map(|it| format!("{prefix}{it}\n"));
            let text = lines.collect::<String>() + rest;
            if !text.is_empty() {
                modules.insert(*module, imports(&groups[..index], &text) + &text);
            }
        }
        Program {
            name: format!("{name}, {layout:?}"),
            modules,
            expected,
        }
    }

    /// The sources of one executable, by module. Its argument is the index of the program to run.
    pub fn combine(programs: &[&Program]) -> BTreeMap<&'static str, String> {
        let mut sources = BTreeMap::<_, String>::new();
        let mut main = "fn main(args: string[]) ![io] {\n".to_owned();
        for (index, program) in programs.iter().enumerate() {
            let suffix = format!("N{index}Z");
            for (module, text) in &program.modules {
                *sources.entry(*module).or_default() += &text.replace('#', &suffix);
            }
            _ = writeln!(main, "if args[1] == \"{index}\" {{ probe{suffix}(); }}");
        }
        *sources.entry("main").or_default() += &(main + "}\n");
        sources
    }
}

/// Those that `text` names, and those that they name.
fn shared_declarations(text: &str) -> Vec<String> {
    let parts = parts::of_kind("shared");
    let all: Vec<_> = parts.iter().flat_map(|it| it.all("declare")).collect();
    let (mut text, mut needed) = (text.to_owned(), Vec::new());
    // Each names only those before it.
    for declaration in all.into_iter().rev() {
        if mentions(&text, declared_name(declaration)) {
            text += declaration;
            needed.insert(0, declaration.to_owned());
        }
    }
    needed
}

fn imports(providers: &[(&str, Vec<String>)], text: &str) -> String {
    let mut lines = String::new();
    for (module, declarations) in providers {
        let names = declarations.iter().map(|it| declared_name(it));
        let names: Vec<_> = names.filter(|name| mentions(text, name)).collect();
        if !names.is_empty() {
            let names = names.join(", ");
            _ = writeln!(lines, "import {{ {names} }} from \"./{module}\";");
        }
    }
    lines
}

/// The first word that ends in `#`.
fn declared_name(declaration: &str) -> &str {
    let head = declaration.split_inclusive('#').next().unwrap_or_default();
    head.rsplit(' ').next().unwrap_or(head)
}

fn mentions(text: &str, name: &str) -> bool {
    let continues = |it: char| it.is_alphanumeric() || it == '_';
    (text.match_indices(name)).any(|(at, _)| !text[..at].ends_with(continues))
}
