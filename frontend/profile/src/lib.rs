//! What `sfn` reports, what it lets pass and what it cannot build.
//!
//! The layers above say what is wrong with a program. `syntax` and `grade` give each of their findings
//! its code and severity. `stock` holds the rules that only `sfn check` has, and `limits`
//! those about valid code that its code generator gets wrong. `changes` says what later versions do otherwise.
//!
//! Invariants:
//! - Where `sfn check` is right, a finding has its code, its place and its turn.
//! - Any other error needs proof of what `sfn build` makes of the code. Without it a finding is a warning.
//! - No I/O. A diagnostic is a function of the semantics, the text and the [`Settings`].

pub mod catalogue;
mod changes;
mod effects;
mod grade;
mod knowledge;
mod limits;
mod report;
mod sfn;
mod stock;
pub mod syntax;
mod ties;
mod verdict;

use sfnd_rules::Options;
use sfnd_rules::imports::Needs;
use sfnd_semantics::Semantics;
use sfnd_syntax::{Diagnostic, Name};

pub use changes::Change;
pub use effects::{beyond_capabilities, capabilities, effects_used};
pub use sfnd_resolve::Dialect;
pub use ties::Ties;
pub use verdict::{Consequence, Graded};

use report::Reports;
use sfn::Sfn;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    /// `[capabilities] required` of the file's capsule. `None` allows every effect.
    pub capabilities: Option<Vec<Name>>,
    pub allow_bare_assert: bool,
    /// The codes that the manifests allow.
    pub allowed: Vec<Name>,
    /// The lints that they turn on.
    pub enabled: Vec<Name>,
    /// The file's own capsule and those that it declares. None if it has no manifest.
    pub dependencies: Option<Vec<Name>>,
    /// The file is of a capsule from outside the workspace, which the user cannot mend.
    pub is_foreign: bool,
    /// `SAILFIN_EFFECT_ENFORCE=warning`. Under `check`, no other value changes anything.
    pub effects_are_warnings: bool,
    pub dialect: Dialect,
}

/// All that follows the parser's and the resolver's findings, in `sfn`'s order. Of `syntax_errors`,
/// those that `sfn` reports among its type errors take their places there.
pub fn check<'a>(
    text: &str,
    semantics: &Semantics<'a>,
    syntax_errors: &[Diagnostic],
    settings: &'a Settings,
) -> Vec<Graded> {
    check_part(text, semantics, syntax_errors, settings, &[]).0
}

/// As [`check`], for the declarations whose bodies were read. `unread` stands in for the others.
pub fn check_part<'a>(
    text: &str,
    semantics: &Semantics<'a>,
    syntax_errors: &[Diagnostic],
    settings: &'a Settings,
    unread: &'a [&'a Needs],
) -> (Vec<Graded>, Ties) {
    let sfn = Sfn::new(text, semantics, settings);
    let reports = Reports::new(&sfn);
    let options = Options {
        capabilities: settings.capabilities.as_deref(),
        finds_style_lints: !settings.enabled.is_empty(),
        unread,
        ..Options::default()
    };
    let mut own_rules = (stock::Stock::new(&reports), limits::Limits::new(&reports));
    let findings = sfnd_rules::check(semantics, options, &mut own_rules);
    drop(own_rules);
    findings
        .into_iter()
        .for_each(|it| grade::finding(&reports, it));
    syntax_errors.iter().for_each(|it| reports.syntax_error(it));
    (reports.into_ordered(), sfn.ties.take())
}
