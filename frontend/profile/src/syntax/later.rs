//! The syntax that came after 0.10.

use sfnd_syntax::{Diagnostic, LaterForm, LaterForms, Parsed, Producer, Span};

use super::TOLERATED;
use crate::changes::later_has;
use crate::{Change, Dialect};

/// How a source of this dialect is to be parsed for a check.
pub fn forms(dialect: Dialect) -> LaterForms {
    match Change::CInterface.may_be_in(dialect) {
        true => LaterForms::Read,
        false => LaterForms::Refuse,
    }
}

/// Adds help to a finding that is due to a form which its dialect lacks, and gives the place of that form.
pub fn name_later_version(
    diagnostic: &mut Diagnostic,
    parsed: &Parsed<'_>,
    dialect: Dialect,
) -> Option<Span> {
    let span = (diagnostic.span).filter(|_| forms(dialect) == LaterForms::Refuse)?;
    let next = (parsed.later_forms).partition_point(|it| it.0.end < span.start);
    let (place, form) = (parsed.later_forms.get(next)).filter(|it| it.0.start <= span.end)?;
    diagnostic.help = Some(later_has(match form {
        LaterForm::Ellipsis => "variadic externs",
        LaterForm::QualifiedCast => "`as *const` and `as *mut`",
        LaterForm::OpenExport | LaterForm::FinalOpenExport => return None,
    }));
    Some(*place)
}

/// A later `sfn` is only known to take one at the end of a file.
pub(super) fn open_exports(
    parsed: &Parsed<'_>,
    dialect: Dialect,
) -> impl Iterator<Item = Diagnostic> {
    let read = (parsed.later_forms.iter()).filter(move |_| forms(dialect) == LaterForms::Read);
    read.filter(|it| it.1 == LaterForm::OpenExport)
        .map(|(span, _)| {
            let end = Span::new(span.end, span.end);
            Diagnostic::warning(TOLERATED, Producer::Parse, "this `export` has no `;`")
                .at(end)
                .with_help("`sfn` 0.10 loses the declaration after it, and a later one may too")
                .with_edit("add `;`", end, ";")
        })
}
