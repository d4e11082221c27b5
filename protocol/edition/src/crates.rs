//! Which of the workspace's crates one of them is built from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use toml::de::{DeTable, DeValue};

pub const MANIFEST: &str = "Cargo.toml";

/// Their directories: the crate's own, and then the others by name.
pub fn with_dependencies(directory: &Path, except: &[&str]) -> io::Result<Vec<PathBuf>> {
    let mut members = members(directory)?;
    members.retain(|name, _| !except.contains(&name.as_str()));
    let (mut found, mut pending) = (BTreeMap::new(), vec![directory.to_owned()]);
    while let Some(directory) = pending.pop() {
        let text = fs::read_to_string(directory.join(MANIFEST))?;
        let manifest = parse(&text)?;
        let by_target = entries(get(&manifest, "target")).map(|(_, it)| it);
        let tables = by_target.chain([&manifest]);
        for (name, _) in tables.flat_map(|it| entries(get(it, "dependencies"))) {
            if let Some(path) = members.remove(name) {
                pending.push(path.clone());
                found.insert(name.to_owned(), path);
            }
        }
    }
    let own = [directory.to_owned()];
    Ok(own.into_iter().chain(found.into_values()).collect())
}

/// The directory of each crate that the workspace names by its path.
fn members(within: &Path) -> io::Result<BTreeMap<String, PathBuf>> {
    for root in within.ancestors() {
        let text = fs::read_to_string(root.join(MANIFEST)).unwrap_or_default();
        if let Some(workspace) = get(&parse(&text)?, "workspace") {
            let members = entries(get(workspace, "dependencies")).filter_map(|(name, it)| {
                Some((name.to_owned(), root.join(get(it, "path")?.as_str()?)))
            });
            return Ok(members.collect());
        }
    }
    Err(io::Error::other("the crate is in no workspace"))
}

fn parse(text: &str) -> io::Result<DeValue<'_>> {
    let table = DeTable::parse(text).map_err(|it| io::Error::other(it.to_string()))?;
    Ok(DeValue::Table(table.into_inner()))
}

fn get<'a, 'i>(table: &'a DeValue<'i>, key: &str) -> Option<&'a DeValue<'i>> {
    Some(table.as_table()?.get(key)?.get_ref())
}

fn entries<'a, 'i>(
    table: Option<&'a DeValue<'i>>,
) -> impl Iterator<Item = (&'a str, &'a DeValue<'i>)> {
    let entries = table.and_then(DeValue::as_table).into_iter().flatten();
    entries.map(|(key, value)| (key.get_ref().as_ref(), value.get_ref()))
}
