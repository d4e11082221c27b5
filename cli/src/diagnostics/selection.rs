//! Which findings a person is shown, so that those that matter are not lost among the rest.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use sfnd_protocol::Diagnostic;

use super::excerpt::print_excerpts_while;
use super::{OLDER_LANGUAGE, is_of_version};
use crate::output::{BOLD, WorkingDirectory, count};
use crate::screen::Screen;

const BARE_ASSERT: &str = "W0210";
const WARNINGS_OF_A_CODE: usize = 10;
/// For the note of what did not fit, the summary and the cursor.
const ROWS_BELOW_EXCERPTS: usize = 3;

pub struct Selection<'a> {
    pub shown: Vec<&'a Diagnostic>,
    /// What was left out, and how to see it.
    notes: Vec<String>,
}

impl<'a> Selection<'a> {
    pub fn of(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Self {
        Self {
            shown: diagnostics.into_iter().collect(),
            notes: Vec::new(),
        }
    }

    /// Says once that a version is unknown. For an old one, that stands for the findings in its sources.
    pub fn without_older_language(mut self) -> Self {
        let mut said = HashSet::new();
        let notices = self.shown.iter().filter(|it| it.code == OLDER_LANGUAGE);
        let roots: HashSet<_> = notices.map(|notice| root_of(notice)).collect();
        (self.shown).retain(|it| !is_of_version(it) || said.insert(&it.message));
        if roots.is_empty() {
            return self;
        }
        let is_doubtful = |path: &str| {
            let mut directories = path.match_indices('/').map(|(at, _)| Some(&path[..at]));
            path.ends_with(".sfn")
                && (roots.contains(&None) || directories.any(|it| roots.contains(&it)))
        };
        let doubtful = |it: &mut &Diagnostic| !super::is_of_setup(it) && is_doubtful(&it.path);
        let withheld = self.shown.extract_if(.., doubtful).count();
        if withheld > 0 {
            let findings = count(withheld, "finding");
            self.note(format!("{findings} in that code"), "--skip-toolchain-check");
        }
        self
    }

    /// Says once how many bare asserts there are. Under `sfnd test` they show their values.
    pub fn without_bare_asserts(mut self) -> Self {
        let folded = self
            .shown
            .extract_if(.., |it| it.code == BARE_ASSERT)
            .count();
        if folded > 0 {
            self.notes.push(format!(
                "{BARE_ASSERT} for {} not shown, as `sfnd test` shows their values; use --all-warnings",
                count(folded, "bare assert")
            ));
        }
        self
    }

    /// Keeps every error, and the first few warnings of each code.
    pub fn without_repeated_warnings(mut self) -> Self {
        // With no toolchain, each file that imports a standard capsule has the same to say.
        let most = |code: &str| {
            if code == "D0104" {
                1
            } else {
                WARNINGS_OF_A_CODE
            }
        };
        let mut totals = BTreeMap::<&str, usize>::new();
        self.shown.retain(|it| {
            it.is_error() || {
                let total = totals.entry(&it.code).or_default();
                *total += 1;
                *total <= most(&it.code)
            }
        });
        for (code, total) in totals {
            if total > most(code) {
                let noun = format!("more {code} warning");
                self.note(count(total - most(code), &noun), "--all-warnings");
            }
        }
        self
    }

    /// Errors first, and no more than leave the first one and the summary on the screen together.
    pub fn print_screenful(mut self, screen: Screen, cwd: &WorkingDirectory) -> io::Result<()> {
        self.shown.sort_by_key(|it| !it.is_error());
        let (mut used, reserved) = (0, ROWS_BELOW_EXCERPTS + self.notes.len());
        let shown = print_excerpts_while(self.shown.iter().copied(), cwd, |excerpt| {
            let is_first = used == 0;
            used += screen.rows_of(excerpt);
            is_first || used + reserved <= screen.rows
        })?;
        if shown < self.shown.len() {
            let rest = count(self.shown.len() - shown, "more finding");
            (self.notes).push(format!(
                "no room for {rest}; run without --watch to see more"
            ));
        }
        self.print_notes()
    }

    pub fn print_notes(&self) -> io::Result<()> {
        let mut notes = self.notes.iter();
        notes.try_for_each(|note| writeln!(anstream::stderr(), "{BOLD}note{BOLD:#}: {note}"))
    }

    fn note(&mut self, what: String, flag: &str) {
        self.notes.push(format!("{what} not shown; use {flag}"));
    }
}

/// The directory of the manifest with the pin. `None` for a toolchain, which compiles everything.
fn root_of(notice: &Diagnostic) -> Option<&str> {
    notice.location.as_ref()?;
    Some(notice.path.rsplit_once('/')?.0)
}
