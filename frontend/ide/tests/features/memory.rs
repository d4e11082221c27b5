//! A workspace of a fixture's files, at `/w`. Those below `home/` are installed, and not the user's.

use std::sync::{Arc, OnceLock};

use sfnd_fixture::Fixture;
use sfnd_ide::{Cursor, Host, Location, Words, Workspace};
use sfnd_resolve::{AbsolutePath, Files, MemoryFiles, Node, Prelude, Purpose, Resolver, Setup};

pub struct Memory {
    pub fixture: Fixture,
    files: MemoryFiles,
    prelude: OnceLock<Option<Prelude>>,
}

impl Memory {
    pub fn new(fixture: &str) -> Self {
        let fixture = Fixture::parse(fixture);
        let text = |it: &sfnd_fixture::File| (format!("/w/{}", it.path), it.text.clone());
        Self {
            files: fixture.files.iter().map(text).collect(),
            fixture,
            prelude: OnceLock::new(),
        }
    }

    /// The cursor is the fixture's, or else at the start of its first file.
    pub fn ask<R>(&self, question: impl FnOnce(&Workspace, Cursor) -> R) -> R {
        let files = &self.fixture.files;
        let file = files
            .iter()
            .find(|it| it.cursor.is_some())
            .unwrap_or(&files[0]);
        let mut paths = vec![absolute(&file.path)];
        let others = files.iter().map(|it| absolute(&it.path));
        paths.extend(others.filter(|it| it.ends_with(".sfn") && self.is_editable(it)));
        self.with_workspace(&paths, |workspace, entries| {
            let offset = file.cursor.unwrap_or(0) as u32;
            question(
                workspace,
                Cursor {
                    entry: entries[0],
                    offset,
                },
            )
        })
    }

    /// `lib.sfn:3 name`
    pub fn show(&self, location: &Location) -> String {
        let text = self.files.text(&location.path).unwrap();
        let line = text[..location.span.start as usize].matches('\n').count() + 1;
        format!(
            "{}:{line} {}",
            &location.path[3..],
            location.span.text(text)
        )
    }

    /// Each `// ^^^ note` of each file, sorted by place.
    pub fn notes(&self) -> Vec<(String, String)> {
        let mut notes = Vec::new();
        for file in &self.fixture.files {
            for (range, note) in file.range_notes() {
                let span = sfnd_syntax::Span::new(range.start as u32, range.end as u32);
                notes.push((
                    Location {
                        path: absolute(&file.path),
                        span,
                    },
                    note,
                ));
            }
        }
        notes.sort();
        Vec::from_iter(
            notes
                .into_iter()
                .map(|it| (self.show(&it.0), it.1.to_owned())),
        )
    }

    fn with_workspace<R>(
        &self,
        paths: &[AbsolutePath],
        read: impl FnOnce(&Workspace, &[sfnd_resolve::EntryId]) -> R,
    ) -> R {
        let setup = Setup {
            home: Some("/w/home".into()),
            runtime_root: Some("/w/home/runtime".into())
                .filter(|it: &String| self.files.has_directory(it)),
            ..Setup::default()
        };
        let mut resolver = Resolver::new(&self.files, &setup, Purpose::Check);
        let entries = Vec::from_iter(paths.iter().map(|it| resolver.add_entry(it)));
        let graph = resolver.finish();
        read(&Workspace::new(&graph, &entries, self), &entries)
    }
}

pub fn absolute(path: &str) -> AbsolutePath {
    AbsolutePath::new(&format!("/w/{path}")).unwrap()
}

impl Host for Memory {
    fn text(&self, path: &str) -> Option<Arc<String>> {
        Some(Arc::new(self.files.text(path).ok()?.to_owned()))
    }

    fn words(&self, node: &Node) -> Option<Arc<Words>> {
        Some(Arc::new(Words::of(&self.text(&node.path)?)))
    }

    fn prelude(&self, workspace: &sfnd_resolve::Workspace) -> Option<&Prelude> {
        self.prelude
            .get_or_init(|| Prelude::load(&self.files, workspace))
            .as_ref()
    }

    fn is_editable(&self, path: &str) -> bool {
        !path.starts_with("/w/home/")
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(work);
    }

    fn with_texts(
        &self,
        texts: &[(AbsolutePath, String)],
        entries: &[AbsolutePath],
        then: &mut dyn FnMut(&Workspace),
    ) {
        let mut after = Self {
            fixture: self.fixture.clone(),
            files: self.files.clone(),
            prelude: OnceLock::new(),
        };
        texts.iter().for_each(|it| after.files.write(&it.0, &it.1));
        after.with_workspace(entries, |workspace, _| then(workspace));
    }
}

/// An installed capsule `acme/text`, a runtime, and a manifest that depends on the first.
pub const INSTALLED: &str = r#"-- capsule.toml --
[capsule]
name = "me/app"
[dependencies]
"acme/text" = "1.0.0"
-- home/.sfn/cache/capsules/acme/text/1.0.0/capsule.toml --
[capsule]
name = "acme/text"
version = "1.0.0"
-- home/.sfn/cache/capsules/acme/text/1.0.0/src/mod.sfn --
export { shout } from "./loud";
export interface Show { fn show(self) -> string; }
-- home/.sfn/cache/capsules/acme/text/1.0.0/src/loud.sfn --
// Makes it louder.
export fn shout(text: string) -> string { return text; }
-- home/runtime/prelude.sfn --
enum Result<T, E> { Ok { value: T }, Err { error: E } }
fn clamp(value: int) -> int { return value; }
"#;
