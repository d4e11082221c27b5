//! Which tests are asked for.

use sfnd_protocol::{Target, TestCase};

/// An empty text matches every test.
#[derive(Debug, Clone, Copy)]
pub struct Filter<'a> {
    /// A part of the test's name.
    pub name: &'a str,
    pub tag: &'a str,
}

impl Filter<'_> {
    /// The places of a file's tests that match.
    pub fn cases(self, target: &Target) -> Vec<usize> {
        let cases = target.tests.cases.iter().enumerate();
        let matching = cases.filter(|(_, case)| self.matches(case));
        matching.map(|(place, _)| place).collect()
    }

    /// Whether a file is run. One that cannot be read has no tests to match, and must not drop out
    /// for that.
    pub fn keeps(self, target: &Target) -> bool {
        !self.rules_out(target) || !target.unresolved.is_empty()
    }

    pub fn rules_out(self, target: &Target) -> bool {
        let is_given = !self.name.is_empty() || !self.tag.is_empty();
        is_given && !target.tests.cases.iter().any(|case| self.matches(case))
    }

    fn matches(self, case: &TestCase) -> bool {
        case.name.contains(self.name)
            && (self.tag.is_empty() || case.tags.iter().any(|it| it == self.tag))
    }
}
