//! Syntax errors as `sfn` grades them.
//!
//! `sfn check` reports only some of what the grammar forbids, and only in some places. The rest it
//! reads as the parser's first reading does, or leaves out of the program.

mod later;
mod unknown;

use rustc_hash::FxHashSet;
use sfnd_syntax::{
    Code, Context, Diagnostic, ErrorKind, MAX_HEIGHT, MAX_NESTING, Parsed, Producer, Severity,
    Span, SyntaxError, TokenKind, tokenize,
};

pub use later::{forms, name_later_version};
pub use unknown::{UNKNOWN_SYNTAX, unchecked};

use crate::Dialect;

/// A limit of ours was passed.
const LIMIT: Code = Code::new("D0201");
/// The grammar forbids it, but `sfn` builds it.
const TOLERATED: Code = Code::new("D0202");
/// The grammar forbids it and `sfn` cannot build it, though `sfn check` does not say so.
const UNBUILDABLE: Code = Code::new("D0203");
/// The grammar forbids it, and `sfn` leaves code out of the program without a word.
const DROPPED: Code = Code::new("D0204");

/// Past this many diagnostics warnings are not shown, and past twice as many neither are errors.
const MOST_WARNINGS: usize = 500;

/// In source order. `sfn` reports those whose producer is `Parse` before anything else, and those
/// whose producer is `Typecheck` among its type errors.
pub fn diagnostics(text: &str, parsed: &Parsed<'_>, dialect: Dialect) -> Vec<Diagnostic> {
    let unchecked = unchecked(text, parsed, dialect);
    let excused =
        FxHashSet::from_iter(unchecked.iter().flat_map(|it| &it.errors).map(|it| it.span));
    let mut found = Vec::new();
    for error in parsed
        .errors
        .iter()
        .filter(|it| !excused.contains(&it.span))
    {
        for (error, grade) in graded(text, error).into_iter().flatten() {
            let has_room = match (grade.severity, error.kind) {
                (_, ErrorKind::TooTangled) => true,
                (Severity::Error, _) => found.len() < 2 * MOST_WARNINGS,
                (Severity::Warning, _) => found.len() < MOST_WARNINGS,
            };
            if has_room {
                found.push(diagnostic(text, &error, grade));
            }
        }
    }
    found.extend(unchecked.iter().filter_map(|it| unknown::warning(text, it)));
    found.extend(later::open_exports(parsed, dialect));
    found.sort_by_key(|it| it.span.map(|span| span.start));
    found
}

#[derive(Clone, Copy)]
struct Grade {
    code: Code,
    producer: Producer,
    severity: Severity,
}

impl Grade {
    const WARNING: Grade = Grade {
        code: TOLERATED,
        producer: Producer::Parse,
        severity: Severity::Warning,
    };

    fn error(code: impl Into<Code>, producer: Producer) -> Grade {
        Grade {
            code: code.into(),
            producer,
            severity: Severity::Error,
        }
    }
}

/// One error may be reported twice, or not at all.
fn graded(text: &str, error: &SyntaxError) -> [Option<(SyntaxError, Grade)>; 2] {
    let alone = |error: SyntaxError| Some((error, grade(text, &error)));
    match error.kind {
        // `[int]` and `(int) -> int` have codes of their own, which the rules give.
        ErrorKind::MalformedType if error.span.text(text).starts_with(['[', '(']) => [None, None],
        ErrorKind::RemovedBlock if error.context == Context::TopLevel => [
            alone(SyntaxError {
                kind: ErrorKind::MalformedDeclaration,
                help: None,
                ..*error
            }),
            alone(*error),
        ],
        ErrorKind::MalformedInterpolation if generator_may_read(error.span.text(text)) => {
            let written = error.span.text(text);
            let start = error.span.end - written.trim_start().len() as u32;
            let span = Span::new(start, start + written.trim().len() as u32);
            let error = SyntaxError {
                kind: ErrorKind::MalformedExpression,
                span,
                fix: None,
                ..*error
            };
            [Some((error, Grade::WARNING)), None]
        }
        _ => [alone(*error), None],
    }
}

fn grade(text: &str, error: &SyntaxError) -> Grade {
    use ErrorKind::*;
    // `sfn` checks the expressions in a lambda, but drops its malformed statements.
    let of_statement = |code: &'static str| match error.context {
        Context::TopLevel if error.kind != RemovedBlock => Grade::error(code, Producer::Parse),
        Context::TopLevel | Context::Body => Grade::error(code, Producer::Typecheck),
        Context::Lambda if error.span.text(text) != ";" => Grade::error(DROPPED, Producer::Parse),
        _ => Grade::WARNING,
    };
    let where_checked = |grade: Grade| match error.context {
        Context::TopLevel | Context::Body | Context::Lambda => grade,
        Context::Prototype | Context::Decorator | Context::Interpolation => Grade::WARNING,
    };
    let of_expression = |code: &'static str| where_checked(Grade::error(code, Producer::Typecheck));
    match error.kind {
        TooLarge | TooDeep | TooTangled => Grade::error(LIMIT, Producer::Parse),
        Unexpected(_)
        | Missing { .. }
        | Skipped { .. }
        | UnclosedComment
        | UnclosedBody
        | UnclosedMembers
        | WildcardImport
        | MalformedType
        | MalformedPattern => Grade::WARNING,
        UnclosedEffects | StrayClause | MalformedInterpolation => {
            where_checked(Grade::error(UNBUILDABLE, Producer::Parse))
        }
        UnfinishedDeclaration => Grade::error(DROPPED, Producer::Parse),
        RemovedBlock => of_statement("E0410"),
        MalformedDeclaration => of_statement("E0500"),
        UnclosedParameters { .. } => of_statement("E0501"),
        LetWithoutValue { .. } => of_statement("E0502"),
        FieldWithoutType { .. } => of_statement("E0503"),
        LetWithoutName => of_statement("E0504"),
        UnclosedFunction { .. } => of_statement("E0505"),
        MalformedStatement => of_statement("E0819"),
        TypedSpawn => of_expression("E0816"),
        MalformedExpression => of_expression("E0818"),
        IfAsValue => of_expression("E0834"),
        CharacterLiteral { .. } => of_expression("E0835"),
    }
}

/// `sfn` reads an interpolation only when it generates code, and then by looser rules: it takes any
/// type after `as` or `is`, a borrow and a number that ends in a dot.
fn generator_may_read(interpolation: &str) -> bool {
    use TokenKind::{Ampersand, As, Dot, Int, Is};
    let tokens = tokenize(interpolation);
    !interpolation.contains('\\')
        && (tokens.windows(2)).any(|pair| {
            matches!(
                (pair[0].kind, pair[1].kind),
                (As | Is | Ampersand, _) | (Int, Dot)
            )
        })
}

fn diagnostic(text: &str, error: &SyntaxError, grade: Grade) -> Diagnostic {
    let mut diagnostic = Diagnostic::error(grade.code, grade.producer, error.message(text))
        .with_severity(grade.severity)
        .at(error.span);
    diagnostic.help = error.help.map(str::to_owned);
    if let Some(cause) = error.cause {
        diagnostic = match cause.span.start == error.span.start {
            true => diagnostic.with_label(cause.label(text)),
            false => diagnostic.with_related(cause.span, cause.label(text)),
        };
    }
    if let Some(fix) = error.fix {
        let (span, replacement) = fix.edit();
        diagnostic = diagnostic.with_edit(fix.title(), span, replacement);
    }
    let spans_lines = |span: Span| span.text(text).contains('\n');
    match error.kind {
        ErrorKind::TooDeep => diagnostic.with_help(format!(
            "constructs may nest {MAX_NESTING} deep and chains may have {MAX_HEIGHT} links; move a part into a variable or a function"
        )),
        ErrorKind::Skipped { last, .. } => {
            let diagnostic = diagnostic.with_label("`sfn` ignores this");
            match spans_lines(error.span) {
                true => diagnostic.with_related(last, "and all up to here"),
                false => diagnostic,
            }
        }
        ErrorKind::IfAsValue => {
            diagnostic.with_suggestion("write `condition ? one : other`, or assign in each branch")
        }
        ErrorKind::CharacterLiteral { byte, expression } => {
            let diagnostic = diagnostic.with_suggestion(format!(
                "write its byte value, `{byte}`, or a string in double quotes"
            ));
            // `sfn` finds the literal only on an expression of one line.
            match spans_lines(expression) {
                true => diagnostic.at(expression).with_related(error.span, "this one"),
                false => diagnostic,
            }
        }
        ErrorKind::UnfinishedDeclaration => diagnostic.with_label("`sfn` would lose what follows this"),
        _ if grade.code == DROPPED => diagnostic.with_label("`sfn` would leave this statement out"),
        _ => diagnostic,
    }
}
