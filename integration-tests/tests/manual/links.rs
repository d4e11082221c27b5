//! Every relative link leads to a file and a heading, and every test that is cited exists.

use std::fs;

use regex_lite::Regex;
use walkdir::WalkDir;

use crate::assert_none;
use crate::page::{Kind, Page, manual, repository};

/// As GitHub derives it.
fn anchor(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    String::from_iter(heading.to_lowercase().chars().filter(is_kept)).replace(' ', "-")
}

fn broken_links(page: &Page) -> Vec<String> {
    let is_sound = |link: &str| {
        let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
        let target = match file {
            "" => page.path.clone(),
            file => page.path.parent().unwrap().join(file),
        };
        let has_heading = || {
            (Page::read(&target).all(Kind::Heading)).any(|heading| anchor(&heading.text) == wanted)
        };
        repository().join(&target).exists() && (wanted.is_empty() || has_heading())
    };
    (page.all(Kind::Link))
        .filter(|link| !link.text.contains("://") && !is_sound(&link.text))
        .map(|link| format!("{}: {} leads nowhere", link.place, link.text))
        .collect()
}

#[test]
fn every_link_leads_somewhere() {
    assert_none(manual().iter().flat_map(broken_links));
}

#[test]
fn a_missing_file_or_heading_is_noticed() {
    let links =
        "[a](install.md#in-place-of-sfn) [b](gone.md) [c](install.md#gone) ![d](../gone.svg)";
    assert_eq!(broken_links(&Page::parse("docs/new.md", links)).len(), 3);
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = Page::read("README.md");
    let is_linked = |page: &Page| readme.all(Kind::Link).any(|it| page.path == *it.text);
    let pages = manual().into_iter().filter(|page| page.path != readme.path);
    assert_none(
        (pages.filter(|page| !is_linked(page)))
            .map(|page| format!("README.md does not link to {}", page.path.display())),
    );
}

#[test]
fn every_test_that_a_guarantee_cites_exists() {
    let citation = Regex::new(r"^(\w+)::(\w+)$").unwrap();
    let files = WalkDir::new(repository().join("integration-tests/tests"));
    let files = Vec::from_iter(files.into_iter().map(|entry| entry.unwrap().into_path()));
    let page = Page::read("docs/guarantees.md");
    assert_none(page.all(Kind::Span).filter_map(|span| {
        let (_, [module, test]) = citation.captures(&span.text)?.extract();
        let mut modules = files
            .iter()
            .filter(|it| it.ends_with(format!("{module}.rs")));
        let declaration = format!("fn {test}()");
        let exists = modules.any(|it| fs::read_to_string(it).unwrap().contains(&declaration));
        (!exists).then(|| format!("{}: there is no test {}", span.place, span.text))
    }));
}
