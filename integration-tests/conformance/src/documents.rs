//! Asks whether `sfn` can compile the code blocks of Markdown pages that `sfnd check` passes.
//! Nothing that is built here is run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use sfnd_syntax::LineIndex;
use walkdir::WalkDir;

use crate::scratch::{Scratch, cause};

/// Of the blocks that pass, this many in a hundred must compile.
const REQUIRED_PERCENT: usize = 98;

#[derive(clap::Args)]
pub struct Options {
    /// Markdown files, or directories of them
    #[arg(required = true)]
    pages: Vec<PathBuf>,
}

pub fn run(options: &Options, sfnd: &Path, sfn: &Path) -> anyhow::Result<bool> {
    let (mut places, mut sources) = (Vec::new(), Vec::new());
    for entry in options
        .pages
        .iter()
        .flat_map(|it| WalkDir::new(it).sort_by_file_name())
    {
        let path = entry?.into_path();
        if path.extension().is_some_and(|it| it == "md" || it == "mdx") {
            for (line, code) in code_blocks(&std::fs::read_to_string(&path)?) {
                places.push(format!("{}:{line}", path.display()));
                sources.push(BTreeMap::from([("main", code)]));
            }
        }
    }
    let scratch = Scratch::new(sfnd, sfn)?;
    let (mut passed, mut compiled) = (0, 0);
    for ((place, source), errors) in places.iter().zip(&sources).zip(scratch.errors(&sources)?) {
        if errors.is_empty() {
            passed += 1;
            match failure(&scratch, &source["main"])? {
                Some(cause) => println!("DOES NOT COMPILE: {place}: {cause}"),
                None => compiled += 1,
            }
        }
    }
    println!("{:>6}  code blocks", sources.len());
    println!("{passed:>6}  pass `sfnd check`");
    println!("{compiled:>6}  of those compile");
    Ok(100 * compiled >= REQUIRED_PERCENT * passed)
}

/// Builds a block, with an empty `main` if it has none.
fn failure(scratch: &Scratch<'_>, code: &str) -> anyhow::Result<Option<String>> {
    let interface = sfnd_syntax::outline(code).interface;
    let has_main = interface.declarations.iter().any(|it| it.name == "main");
    let text = format!("{code}\n{}", if has_main { "" } else { "fn main() { }\n" });
    let directory = scratch.write("built", &BTreeMap::from([("main", text)]))?;
    let build = scratch.run(
        scratch.sfn,
        &["build", "main.sfn", "-o", "program"],
        &directory,
    )?;
    Ok((build.code != 0).then(|| cause(&build)))
}

/// Those in Sailfin, each with the line of its fence.
fn code_blocks(page: &str) -> Vec<(u32, String)> {
    let (lines, mut blocks, mut open) = (LineIndex::new(page), Vec::new(), None);
    for (event, range) in Parser::new(page).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info)))
                if matches!(info.split_whitespace().next(), Some("sfn" | "sailfin")) =>
            {
                open = Some((lines.position(range.start as u32).0, String::new()));
            }
            Event::Text(text) => open.iter_mut().for_each(|it| it.1 += &text),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_sailfin_blocks_are_taken_even_from_a_list() {
        let page = "```sh\nls\n```\n\n- item\n\n  ```sfn title=x\n  fn f() { }\n  ```\n";
        assert_eq!(super::code_blocks(page), [(7, "fn f() { }\n".to_owned())]);
    }
}
