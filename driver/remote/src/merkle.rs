//! Files as the API's tree of directories, in its canonical form.

use std::collections::BTreeMap;

use crate::api::{Digest, Directory, DirectoryNode, FileNode};
use crate::content::Content;
use crate::fault::Fault;

pub struct Tree {
    pub root: Digest,
    /// Every file and directory, but for those of a tree that was grafted on.
    pub contents: Vec<Content>,
}

#[derive(Default)]
pub struct TreeBuilder {
    entries: BTreeMap<String, Entry>,
}

enum Entry {
    File { content: Content, runs: bool },
    Directory(TreeBuilder),
    Graft(Digest),
}

impl TreeBuilder {
    /// Of two files at one path, the later counts.
    pub fn add_file(&mut self, path: &str, content: Content, runs: bool) -> Result<(), Fault> {
        self.add(path, Entry::File { content, runs })
    }

    pub fn graft(&mut self, path: &str, tree: &Tree) -> Result<(), Fault> {
        self.add(path, Entry::Graft(tree.root.clone()))
    }

    pub fn build(self) -> Tree {
        let mut contents = Vec::new();
        let root = self.add_to(&mut contents);
        Tree { root, contents }
    }

    fn add(&mut self, path: &str, entry: Entry) -> Result<(), Fault> {
        let unfit = || Fault::Other(format!("{path} cannot be one of an action's inputs"));
        let mut names = Vec::from_iter(path.split('/').filter(|it| !matches!(*it, "" | ".")));
        let last = names
            .pop()
            .filter(|it| *it != ".." && !names.contains(&".."));
        let (last, mut directory) = (last.ok_or_else(unfit)?, self);
        for name in names {
            let inner = directory.entries.entry(name.to_owned());
            match inner.or_insert_with(|| Entry::Directory(Self::default())) {
                Entry::Directory(inner) => directory = inner,
                _ => return Err(unfit()),
            }
        }
        match directory.entries.insert(last.to_owned(), entry) {
            None | Some(Entry::File { .. }) => Ok(()),
            Some(_) => Err(unfit()),
        }
    }

    fn add_to(self, contents: &mut Vec<Content>) -> Digest {
        let mut directory = Directory::default();
        for (name, entry) in self.entries {
            let digest = Some(match entry {
                Entry::Directory(inner) => inner.add_to(contents),
                Entry::Graft(digest) => digest,
                Entry::File { content, runs } => {
                    directory.files.push(FileNode {
                        name,
                        digest: Some(content.digest.clone()),
                        is_executable: runs,
                        node_properties: None,
                    });
                    contents.push(content);
                    continue;
                }
            });
            directory.directories.push(DirectoryNode { name, digest });
        }
        let content = Content::of_message(&directory);
        let digest = content.digest.clone();
        contents.push(content);
        digest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn root(paths: &[&str]) -> Option<Digest> {
        let mut tree = TreeBuilder::default();
        for path in paths {
            (tree.add_file(path, Content::of_bytes(vec![1]), false)).ok()?;
        }
        Some(tree.build().root)
    }

    #[test]
    fn the_root_depends_on_the_files_and_not_on_their_order_or_spelling() {
        let plain = root(&["a/b", "a/c", "d"]).unwrap();
        assert_eq!(root(&["./d", "a//c", "a/b", "d"]).unwrap(), plain);
        assert_ne!(root(&["a/b", "c", "d"]).unwrap(), plain);
    }

    #[test]
    fn a_path_that_no_tree_can_hold_is_refused() {
        for paths in [
            &["../a"][..],
            &["a/.."],
            &["."],
            &["a", "a/b"],
            &["a/b", "a"],
        ] {
            assert_eq!(root(paths), None, "{paths:?}");
        }
    }
}
