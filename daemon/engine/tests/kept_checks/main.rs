//! A check that is kept between queries: that it says what a new one would, and what it costs.

mod costs;
mod random_changes;
mod typing;

use std::fs;
use std::path::PathBuf;

use sfnd_engine::{Cancellation, Engine, Moment};
use sfnd_protocol::evidence::{Evidence, Sight};
use sfnd_protocol::{
    Answer, CheckReport, Environment, Goal, Query, Question, UnsavedFile, question,
};
use tempfile::TempDir;

const BUDGET: u64 = 1 << 30;

/// Real files, and an engine that stays.
struct Tree {
    _directory: TempDir,
    root: PathBuf,
    engine: Engine,
    environment: Environment,
    buffers: Vec<UnsavedFile>,
}

impl Tree {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        // A broken `../` import lists the directory above, which other tests must not change.
        let root = dunce::canonicalize(directory.path()).unwrap().join("root");
        Self {
            environment: Environment {
                home: root.join("home").to_str().map(str::to_owned),
                ..Environment::default()
            },
            _directory: directory,
            root,
            engine: Engine::new(BUDGET).witnessing(true),
            buffers: Vec::new(),
        }
    }

    fn path(&self, relative: &str) -> String {
        self.root.join(relative).to_str().unwrap().to_owned()
    }

    fn write(&self, relative: &str, text: impl AsRef<[u8]>) {
        let path = self.root.join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// As most editors save.
    fn write_by_renaming(&self, relative: &str, text: &str) {
        let temporary = format!("{relative}~");
        self.write(&temporary, text);
        fs::rename(self.path(&temporary), self.path(relative)).unwrap();
    }

    fn set_buffer(&mut self, relative: &str, text: Option<String>) {
        let path = self.path(relative);
        self.buffers.retain(|buffer| buffer.path != path);
        self.buffers
            .extend(text.map(|text| UnsavedFile { path, text }));
    }

    fn ask(&self, engine: &Engine, paths: &[&str], asked: Moment) -> (CheckReport, Evidence) {
        let query = Query {
            environment: self.environment.clone(),
            unsaved: self.buffers.clone(),
            question: Question::Check {
                paths: paths.iter().map(|path| self.path(path)).collect(),
                allow_bare_assert: false,
            },
        };
        let compute = || {
            engine
                .answer_encoded(&query, asked, &Cancellation::default())
                .unwrap()
        };
        let encoded = engine.recall(&query, asked).unwrap_or_else(compute);
        match postcard::from_bytes(&encoded).unwrap() {
            (Answer::Check(report), evidence) => (report, evidence),
            other => panic!("{other:?}"),
        }
    }

    /// The kept engine's plan of a build must equal a new engine's. Returns how many modules it
    /// has, and for how many the references were worked out.
    #[track_caller]
    fn plan(&self, paths: &[&str], when: &str) -> (usize, u64) {
        let query = Query {
            environment: self.environment.clone(),
            unsaved: self.buffers.clone(),
            question: question::Build {
                with_code: true,
                sfn_version: None,
                goal: Goal::Test,
                near: self.path(""),
                paths: paths.iter().map(|path| self.path(path)).collect(),
            },
        };
        let ask = |engine: &Engine| engine.answer(&query, &Cancellation::default()).unwrap();
        let linked_before = self.engine.statistics().files_linked;
        let warm = ask(&self.engine);
        assert_eq!(warm, ask(&Engine::new(BUDGET)), "{when}");
        let linked = self.engine.statistics().files_linked - linked_before;
        (warm.code.len(), linked)
    }

    /// The kept engine's report. It must equal a new engine's, and rest on all that that one saw.
    #[track_caller]
    fn check(&self, paths: &[&str], when: &str) -> CheckReport {
        let (warm, kept) = self.ask(&self.engine, paths, Moment::now());
        let (cold, seen) = self.ask(&Engine::new(BUDGET).witnessing(true), paths, Moment::now());
        assert_eq!(warm, cold, "{when}: {paths:?}");
        for sighting in seen.sightings {
            let is_kept = match sighting.sight {
                // The kept check may have read it at some time.
                Sight::File(_) | Sight::Directory(_) => {
                    kept.sightings.iter().any(|it| it.path == sighting.path)
                }
                _ => kept.sightings.contains(&sighting),
            };
            assert!(is_kept, "{when}: {paths:?}: {sighting:?}");
        }
        warm
    }
}
