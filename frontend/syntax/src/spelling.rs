//! "Did you mean".

use std::cell::Cell;

use crate::Diagnostic;

const LONGEST_NAME: usize = 64;
const COMPARISONS_FOR_A_FILE: u32 = 50_000;

/// The candidate that `written` is most likely a slip for, whatever their order.
pub fn closest<'c>(
    written: &str,
    candidates: impl IntoIterator<Item = &'c str>,
) -> Option<&'c str> {
    if written.len() > LONGEST_NAME {
        return None;
    }
    let tolerance = written.len().div_ceil(3).min(3);
    candidates
        .into_iter()
        .filter(|name| *name != written && name.len().abs_diff(written.len()) <= tolerance)
        .map(|name| match name.eq_ignore_ascii_case(written) {
            true => (0, name),
            false => (strsim::osa_distance(name, written), name),
        })
        .filter(|&(distance, _)| distance <= tolerance && distance < written.len())
        .min()
        .map(|(_, name)| name)
}

/// Finds the [`closest`] name for as long as one file's allowance of comparisons lasts, so that a
/// file with many names and many mistakes does not cost their product.
#[derive(Default)]
pub struct Speller {
    comparisons: Cell<u32>,
}

impl Speller {
    pub fn closest<'c>(
        &self,
        written: &str,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Option<&'c str> {
        closest(written, candidates.into_iter().take_while(|_| self.spend()))
    }

    /// Adds the closest candidate as help, if there is one.
    pub fn advise<'c>(
        &self,
        diagnostic: Diagnostic,
        written: &str,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Diagnostic {
        match self.closest(written, candidates) {
            Some(name) => diagnostic.with_help(format!("did you mean `{name}`?")),
            None => diagnostic,
        }
    }

    fn spend(&self) -> bool {
        self.comparisons.update(|it| it.saturating_add(1));
        self.comparisons.get() <= COMPARISONS_FOR_A_FILE
    }
}
