//! Seeded programs whose output is known by construction.
//!
//! A flow carries a value of some type from a source, through a position, to a reader that prints
//! it. A construct is a whole small program. Either stands in a context, in one to three modules.

use fastrand::Rng;

use super::parts::{self, Part};
use super::program::{Code, Expected, Layout, Program};

/// One program in this many is a construct or a mistake.
const CONSTRUCT_SHARE: usize = 4;
const LAYOUTS: [Layout; 4] = [
    Layout::OneModule,
    Layout::OneModule,
    Layout::TwoModules,
    Layout::ThreeModules,
];

/// Each type meets each position once before any pair comes again, and so for the constructs.
pub fn programs(count: usize, seed: u64) -> Vec<Program> {
    let mut random = Rng::with_seed(seed);
    let positions = parts::of_kind("position");
    let pairs = (parts::of_kind("type").into_iter())
        .flat_map(|ty| positions.iter().map(move |&position| (ty, position)));
    let mut pairs: Vec<_> = pairs.collect();
    let mut constructs = [parts::of_kind("construct"), parts::of_kind("mistake")].concat();
    random.shuffle(&mut pairs);
    random.shuffle(&mut constructs);
    let program = |index: usize| {
        let rounds = index / CONSTRUCT_SHARE;
        let (name, code, expected) = match index % CONSTRUCT_SHARE {
            0 => construct(constructs[rounds % constructs.len()]),
            _ => {
                let (ty, position) = pairs[(index - rounds - 1) % pairs.len()];
                flow(&mut random, ty, position)
            }
        };
        // The first context is a plain function, where most code stands.
        let mut contexts = parts::of_kind("context");
        // A `try` would catch the failure of an assert.
        contexts.retain(|it| expected != Expected::Aborts || it.name != "try");
        let context = contexts[random
            .usize(..2 * contexts.len())
            .saturating_sub(contexts.len())];
        let (name, layout) = (
            format!("{name}, in a {}", context.name),
            pick(&mut random, &LAYOUTS),
        );
        Program::new(name, placed(code, context), layout, expected)
    };
    (0..count).map(program).collect()
}

fn construct(part: &Part) -> (String, Code, Expected) {
    let code = Code {
        declarations: part.all("declare").map(str::to_owned).collect(),
        local: part.all("local").map(str::to_owned).collect(),
        body: part.first("run").to_owned(),
    };
    let expected = match (part.all("prints").next(), part.all("aborts").next()) {
        (Some(lines), _) => printed(lines),
        (_, Some(_)) => Expected::Aborts,
        _ => Expected::Error,
    };
    (part.name.to_owned(), code, expected)
}

fn flow(random: &mut Rng, ty: &Part, position: &Part) -> (String, Code, Expected) {
    let mut sources = parts::of_kind("source");
    sources.retain(|it| ty.admits(it) && position.admits(it));
    let source = pick(random, &sources);
    let mut readers = parts::of_kind("reader");
    // Quotes cannot stand inside `${ }`.
    let reads_value = (position.first("run").split('`').nth(1)).is_some_and(|it| it.contains("$A"));
    if reads_value && source.name == "literal" && ty.first("value").contains('"') {
        readers.retain(|it| it.name != "direct");
    }
    let reader = pick(random, &readers);
    let uses: Vec<_> = ty.all("use").enumerate().collect();
    let (use_index, line) = pick(random, &uses);
    let (usage, output) = line.split_once(" ==> ").unwrap_or((line, ""));
    let reading = format!(
        "{} {}",
        reader.first("run"),
        usage.replace("$V", reader.first("value"))
    );

    let written = ty.first("is");
    let element = match written.contains(" | ") || written.starts_with("fn") {
        true => format!("({written})"),
        false => written.to_owned(),
    };
    let typed = |text: &str| {
        (text
            .replace("$A", ty.first("value"))
            .replace("$B", ty.first("another")))
        .replace("$T", written)
        .replace("$E", &element)
    };
    let filled = |text: &str| {
        let pieces = text
            .split('`')
            .enumerate()
            .map(|(index, piece)| match index % 2 {
                0 => piece.to_owned(),
                _ => reading.replace("$V", piece),
            });
        let text = pieces
            .collect::<String>()
            .replace("$A", source.first("value"));
        typed(&text.replace("$SOURCE", source.first("run")))
    };
    let mut texts = position.all("declare").chain(position.all("run"));
    let start = if texts.any(|it| it.contains("$SOURCE")) {
        ""
    } else {
        "$SOURCE "
    };
    let code = Code {
        declarations: (source.all("declare").map(typed))
            .chain(position.all("declare").map(filled))
            .collect(),
        local: Vec::new(),
        body: filled(&format!("{start}{}", position.first("run"))),
    };
    let name = format!(
        "{} from a {} source through {} to a {} reader, use {use_index}",
        ty.name, source.name, position.name, reader.name
    );
    (name, code, printed(output))
}

fn placed(mut code: Code, context: &Part) -> Code {
    let around = |text: &str| text.replace("$CODE", &code.body);
    code.local.extend(context.all("local").map(around));
    Code {
        body: around(context.first("run")),
        ..code
    }
}

/// `|` parts the lines.
fn printed(lines: &str) -> Expected {
    Expected::Prints(lines.replace('|', "\n") + "\n")
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

#[cfg(test)]
mod tests {
    use sfnd_profile::Settings;
    use sfnd_semantics::{Arena, MemoryProgram, Semantics};

    use super::*;

    #[test]
    fn every_placeholder_is_filled_and_every_valid_program_parses() {
        for program in programs(4000, 1) {
            for text in Program::combine(&[&program]).values() {
                let is_filled = ["$A", "$B", "$T", "$V", "$E", "$SOURCE", "$CODE", "`", "#"]
                    .iter()
                    .all(|it| !text.contains(it));
                assert!(is_filled, "{}:\n{text}", program.name);
                assert!(
                    !sfnd_syntax::outline(text).is_damaged,
                    "{}:\n{text}",
                    program.name
                );
            }
        }
    }

    /// The codes of the errors about `sfn`'s code generator in a construct's modules.
    fn limits(part: &Part, layout: Layout) -> String {
        let (name, code, expected) = construct(part);
        let sources = Program::combine(&[&Program::new(name, code, layout, expected)]);
        let mut codes = std::collections::BTreeSet::new();
        for (module, text) in &sources {
            let others = sources.iter().filter(|it| it.0 != module);
            let files = [(module, text)].into_iter().chain(others);
            let program = MemoryProgram::new(files.map(|(module, text)| (*module, text.as_str())));
            let (nodes, types) = (sfnd_syntax::Arena::new(), Arena::default());
            let semantics =
                Semantics::of(&types, sfnd_syntax::parse(&nodes, text).module, &program);
            let found = sfnd_profile::check(text, &semantics, &[], &Settings::default());
            let errors = found
                .iter()
                .map(|it| &it.diagnostic)
                .filter(|it| it.is_error());
            codes.extend(
                errors
                    .map(|it| it.code.as_str())
                    .filter(|it| it.starts_with("D04")),
            );
        }
        Vec::from_iter(codes).join(" ")
    }

    #[test]
    fn each_construct_meets_the_limits_that_it_names_and_no_other() {
        let mut wrong = Vec::new();
        for part in parts::of_kind("construct") {
            let alone = part.first("meets");
            let across = part.all("across-modules").next().unwrap_or(alone);
            for (layout, expected) in [(Layout::OneModule, alone), (Layout::ThreeModules, across)] {
                let found = limits(part, layout);
                if found != expected {
                    wrong.push(format!("{} {layout:?}: {found}", part.name));
                }
            }
        }
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    }
}
