//! What the commands that ask one question and print its answer have in common.

use std::process::ExitCode;

use clap::ValueEnum;
use serde::Serialize;
use sfnd_engine::Answerable;
use sfnd_protocol::{Diagnostic, Module, Purpose, Query, UnsavedFile};
use sfnd_session::query;

use crate::daemon_args::DaemonArgs;
use crate::diagnostics::severity_name;
use crate::output::WorkingDirectory;

#[derive(clap::Args)]
pub struct Asking {
    /// Print JSON Lines
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    daemon: DaemonArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum For {
    Check,
    Test,
    Build,
}

impl Asking {
    pub fn ask<Q: Answerable>(&self, question: Q) -> anyhow::Result<Q::Answer> {
        self.ask_about(None, question)
    }

    pub fn ask_about<Q: Answerable>(
        &self,
        unsaved: Option<UnsavedFile>,
        question: Q,
    ) -> anyhow::Result<Q::Answer> {
        let unsaved = Vec::from_iter(unsaved);
        Ok(self.daemon.open()?.ask(&Query {
            unsaved,
            ..query(question)?
        })?)
    }
}

impl From<For> for Purpose {
    fn from(purpose: For) -> Self {
        match purpose {
            For::Check => Self::Check,
            For::Test => Self::Test,
            For::Build => Self::Build,
        }
    }
}

pub fn exit_code<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> ExitCode {
    ExitCode::from(u8::from(diagnostics.into_iter().any(Diagnostic::is_error)))
}

#[derive(Serialize)]
pub struct JsonModule<'a> {
    slug: &'a str,
    path: &'a str,
}

impl<'a> JsonModule<'a> {
    pub fn new(module: &'a Module, cwd: &WorkingDirectory) -> Self {
        Self {
            slug: &module.slug,
            path: cwd.shorten(&module.path),
        }
    }
}

#[derive(Serialize)]
pub struct JsonDiagnostic<'a> {
    code: &'a str,
    severity: &'a str,
    file: &'a str,
    line: Option<u32>,
    column: Option<u32>,
    message: &'a str,
    help: Option<&'a str>,
}

impl<'a> JsonDiagnostic<'a> {
    pub fn all(diagnostics: &'a [Diagnostic], cwd: &WorkingDirectory) -> Vec<Self> {
        let new = |diagnostic: &'a Diagnostic| {
            let start = diagnostic.location.as_ref().map(|location| location.start);
            let suggestion = diagnostic.suggestion.as_ref().map(|it| it.message.as_str());
            Self {
                code: &diagnostic.code,
                severity: severity_name(diagnostic.severity),
                file: cwd.shorten(&diagnostic.path),
                line: start.map(|start| start.line),
                column: start.map(|start| start.column),
                message: &diagnostic.message,
                help: diagnostic.help.as_deref().or(suggestion),
            }
        };
        diagnostics.iter().map(new).collect()
    }
}
