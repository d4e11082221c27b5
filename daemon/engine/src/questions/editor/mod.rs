//! The questions of editors about names.

use sfnd_protocol::editor::{EditorAnswer, Refusal, RefusalKind};
use sfnd_protocol::question;

use super::{Answerable, Context};

impl Answerable for question::Editor {
    fn answer(&self, _: Context) -> Self::Answer {
        Box::new(EditorAnswer::Refused(Refusal {
            kind: RefusalKind::BadPlace,
            message: "this build does not answer an editor's questions".into(),
            places: Vec::new(),
        }))
    }
}
