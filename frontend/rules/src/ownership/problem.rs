//! What can go wrong with an owned value, a task or a channel.

use sfnd_syntax::{Diagnostic, Span};

use crate::wording::Writer;

pub struct Problem<'a> {
    pub kind: Kind,
    /// The variable. Empty if a handle escapes without being left in one.
    pub name: &'a str,
    pub span: Span,
    /// Where the value was given up, or where the variable is declared that outlives its nursery.
    pub other: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    UsedAfterMove,
    UsedAfterFree,
    ChangedAfterMove,
    SecondOwner,
    TaskConsumedTwice,
    LinearUnused,
    PassedToC,
    TaskEscapes,
    ChannelEscapes,
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        const ESCAPE: &str = "await each task, and finish with each channel, inside that `routine`";
        let name = self.name;
        let (message, note, help) = match self.kind {
            Kind::UsedAfterMove => (
                format!("`{name}` is used after it was moved"),
                "moved here",
                None,
            ),
            Kind::UsedAfterFree => (
                format!("`{name}` is used after it was freed"),
                "freed here",
                None,
            ),
            Kind::ChangedAfterMove => (
                format!("`{name}` is changed in place after it was moved"),
                "moved here",
                None,
            ),
            Kind::SecondOwner => (
                format!("`{name}` is given a second owner"),
                "moved here",
                None,
            ),
            Kind::TaskConsumedTwice => (
                format!(
                    "`{name}` no longer holds its task, which can be awaited or passed on only one time"
                ),
                "it gave the task up here",
                None,
            ),
            Kind::LinearUnused => (
                format!("the linear value `{name}` is never used"),
                "",
                Some("return it, pass it on or free it, in the block that declares it"),
            ),
            Kind::PassedToC => (
                format!("the owned value `{name}` is passed to C"),
                "",
                Some("make the call inside `unsafe { }`"),
            ),
            Kind::TaskEscapes | Kind::ChannelEscapes => {
                let noun = if self.kind == Kind::TaskEscapes {
                    "task"
                } else {
                    "channel"
                };
                (
                    format!("a {noun} escapes the `routine` that made it"),
                    "this outlives it",
                    Some(ESCAPE),
                )
            }
        };
        let mut diagnostic = writer.at(self.span, message);
        diagnostic.help = help.map(str::to_owned);
        match self.other {
            Some(other) if other == self.span => {
                diagnostic.with_related(other, "in an earlier turn of the loop")
            }
            Some(other) => diagnostic.with_related(other, note),
            None => diagnostic,
        }
    }
}
