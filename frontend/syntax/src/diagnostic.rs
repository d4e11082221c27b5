//! The one diagnostic type of the frontend.

use crate::{Code, Producer, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub producer: Producer,
    pub message: String,
    /// Starts where `sfn` puts the same finding.
    pub span: Option<Span>,
    /// Shown beside the carets.
    pub label: Option<String>,
    /// Another place in the same file that explains the finding.
    pub related: Option<Related>,
    pub help: Option<String>,
    pub suggestion: Option<Suggestion>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Related {
    pub span: Span,
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Suggestion {
    pub message: String,
    /// Empty when the fix cannot be made mechanically.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    pub fn error(code: impl Into<Code>, producer: Producer, message: impl Into<String>) -> Self {
        Diagnostic {
            code: code.into(),
            severity: Severity::Error,
            producer,
            message: message.into(),
            span: None,
            label: None,
            related: None,
            help: None,
            suggestion: None,
        }
    }

    pub fn warning(code: impl Into<Code>, producer: Producer, message: impl Into<String>) -> Self {
        Diagnostic::error(code, producer, message).with_severity(Severity::Warning)
    }

    pub fn at(self, span: Span) -> Self {
        Diagnostic {
            span: Some(span),
            ..self
        }
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Diagnostic { severity, ..self }
    }

    pub fn with_label(self, label: impl Into<String>) -> Self {
        Diagnostic {
            label: Some(label.into()),
            ..self
        }
    }

    pub fn with_related(self, span: Span, label: impl Into<String>) -> Self {
        Diagnostic {
            related: Some(Related {
                span,
                label: label.into(),
            }),
            ..self
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Diagnostic {
            help: Some(help.into()),
            ..self
        }
    }

    /// A suggestion in words alone.
    pub fn with_suggestion(self, message: impl Into<String>) -> Self {
        let suggestion = Suggestion {
            message: message.into(),
            edits: Vec::new(),
        };
        Diagnostic {
            suggestion: Some(suggestion),
            ..self
        }
    }

    /// A suggestion to replace `span`.
    pub fn with_edit(
        self,
        message: impl Into<String>,
        span: Span,
        replacement: impl Into<String>,
    ) -> Self {
        let edits = vec![Edit {
            span,
            replacement: replacement.into(),
        }];
        Diagnostic {
            suggestion: Some(Suggestion {
                message: message.into(),
                edits,
            }),
            ..self
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
