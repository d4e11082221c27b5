//! "Did you mean".

use std::cell::Cell;

use sfnd_syntax::Diagnostic;

const LONGEST_NAME: usize = 64;

/// Offers the nearest name for as long as one file's allowance of comparisons lasts, so that a file
/// with many names and many mistakes does not cost their product.
pub(crate) struct Speller {
    allowance: Cell<u32>,
}

impl Speller {
    pub fn new() -> Speller {
        Speller {
            allowance: Cell::new(50_000),
        }
    }

    /// Adds the candidate nearest to `written` as help, if one is near enough. The earliest wins a tie.
    pub fn advise<'c>(
        &self,
        diagnostic: Diagnostic,
        written: &str,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Diagnostic {
        let tolerance = written.len().div_ceil(3).min(3);
        let nearest = candidates
            .into_iter()
            .take_while(|_| written.len() <= LONGEST_NAME && self.spend())
            .filter(|name| *name != written && name.len().abs_diff(written.len()) <= tolerance)
            .map(|name| match name.eq_ignore_ascii_case(written) {
                true => (0, name),
                false => (strsim::osa_distance(name, written), name),
            })
            .filter(|&(distance, _)| distance <= tolerance && distance < written.len())
            .min_by_key(|&(distance, _)| distance);
        match nearest {
            Some((_, name)) => diagnostic.with_help(format!("did you mean `{name}`?")),
            None => diagnostic,
        }
    }

    fn spend(&self) -> bool {
        let left = self.allowance.get();
        self.allowance.set(left.saturating_sub(1));
        left > 0
    }
}
