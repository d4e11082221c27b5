//! How two answers to one case compare.

use std::collections::BTreeMap;

use crate::case::{Answered, Build, Finding, Outcome};

const MOST_FINDINGS_SHOWN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    BothAccept,
    SameErrors,
    MoreErrors,
    SharedCode,
    Uncoded,
    OtherCode,
    Missed,
    Unbuildable,
    OnlyWarned,
    Disputed,
    FalseError,
}

use Verdict::*;

impl Verdict {
    pub fn of(theirs: &Answered, ours: &Outcome) -> Self {
        let stock = &theirs.outcome;
        match (stock.passes(), ours.passes(), theirs.build) {
            (true, true, Some(Build::Fails)) => OnlyWarned,
            (true, true, _) => BothAccept,
            (true, false, Some(Build::Fails)) => Unbuildable,
            (true, false, Some(Build::Links)) => FalseError,
            (true, false, _) => Disputed,
            (false, true, _) => Missed,
            (false, false, _) if stock.errors.is_empty() => Uncoded,
            (false, false, _) => Self::of_errors(&stock.errors, &ours.errors),
        }
    }

    fn of_errors(theirs: &[Finding], ours: &[Finding]) -> Self {
        let mut rest = ours.iter();
        if theirs
            .iter()
            .all(|theirs| rest.any(|ours| is_same(theirs, ours)))
        {
            if theirs.len() == ours.len() {
                SameErrors
            } else {
                MoreErrors
            }
        } else if theirs
            .iter()
            .any(|theirs| ours.iter().any(|ours| ours.code == theirs.code))
        {
            SharedCode
        } else {
            OtherCode
        }
    }

    fn describe(self) -> &'static str {
        match self {
            BothAccept => "both accept",
            SameErrors => "both reject, with the same errors",
            MoreErrors => "both reject; sfnd adds errors to sfn's",
            SharedCode => "both reject; a code is shared, but errors or places differ",
            Uncoded => "both reject; sfn gives no code",
            OtherCode => "OTHER CODE: both reject, with no code in common",
            Missed => "MISSED: only sfn rejects",
            Unbuildable => "only sfnd rejects, and sfn cannot build it",
            OnlyWarned => "sfnd only warns, though sfn cannot build it",
            Disputed => "DISPUTED: only sfnd rejects, and it is not known whether sfn can link it",
            FalseError => "FALSE ERROR: only sfnd rejects, and sfn builds it",
        }
    }

    pub fn print(self, theirs: &Answered, ours: &Outcome, line: u32) {
        if matches!(self, BothAccept | SameErrors) {
            return;
        }
        let case = &theirs.case;
        println!(
            "{}\n  {}:{line} {}",
            self.describe(),
            case.file.escape_debug(),
            case.kind.escape_debug()
        );
        if case.is_mutant() {
            println!(
                "  edit: {} bytes at {} become {:.60}",
                case.delete,
                case.offset,
                format!("{:?}", case.insert)
            );
        }
        if let Some(build) = theirs.build {
            println!("  build: {build:?}");
        }
        println!("  sfn exits with {}", theirs.outcome.exit_code);
        print_findings("sfn ", &theirs.outcome.errors);
        print_findings(
            "sfnd",
            if self == OnlyWarned {
                &ours.warnings
            } else {
                &ours.errors
            },
        );
        println!();
    }
}

/// We may give a place where `sfn` gives none.
fn is_same(theirs: &Finding, ours: &Finding) -> bool {
    let fits = |theirs: Option<u32>, ours| theirs.is_none() || theirs == ours;
    theirs.code == ours.code && fits(theirs.line, ours.line) && fits(theirs.column, ours.column)
}

fn print_findings(checker: &str, findings: &[Finding]) {
    for finding in findings.iter().take(MOST_FINDINGS_SHOWN) {
        let place: String = [finding.line, finding.column]
            .into_iter()
            .flatten()
            .map(|it| format!(":{it}"))
            .collect();
        println!(
            "  {checker} {}{place} {}",
            finding.code.escape_debug(),
            finding.message.escape_debug()
        );
    }
    if findings.len() > MOST_FINDINGS_SHOWN {
        println!(
            "  {checker} and {} more",
            findings.len() - MOST_FINDINGS_SHOWN
        );
    }
}

#[derive(Default)]
pub struct Totals(BTreeMap<Verdict, usize>);

impl Totals {
    pub fn add(&mut self, verdict: Verdict) {
        *self.0.entry(verdict).or_default() += 1;
    }

    pub fn agreed(&self) -> bool {
        self.count(&[OtherCode, Missed, Disputed, FalseError]) == 0
    }

    pub fn print(&self) {
        for (verdict, count) in &self.0 {
            println!("{count:>6}  {}", verdict.describe());
        }
        let caught = self.count(&[SameErrors, MoreErrors, SharedCode, Uncoded]);
        let rejected = caught + self.count(&[OtherCode, Missed]);
        if rejected > 0 {
            let share = 100.0 * caught as f64 / rejected as f64;
            println!(
                "sfnd rejects {caught} of the {rejected} that sfn rejects ({share:.1}%), with one of its codes if it gives any"
            );
        }
    }

    fn count(&self, verdicts: &[Verdict]) -> usize {
        verdicts
            .iter()
            .filter_map(|verdict| self.0.get(verdict))
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Case;

    fn outcome(errors: &[(&str, Option<u32>)]) -> Outcome {
        let finding = |&(code, line): &(&str, _)| Finding {
            code: code.into(),
            line,
            ..Finding::default()
        };
        Outcome {
            exit_code: (!errors.is_empty()).into(),
            errors: errors.iter().map(finding).collect(),
            warnings: Vec::new(),
        }
    }

    #[test]
    fn each_pair_of_answers_gets_its_verdict() {
        let (a, moved, b) = (("E1", Some(1)), ("E1", Some(2)), ("E2", Some(1)));
        let cases: [(&[_], &[_], _, _); 11] = [
            (&[], &[], None, BothAccept),
            (&[("E1", None)], &[a], None, SameErrors),
            (&[a], &[b, a], None, MoreErrors),
            (&[a], &[moved], None, SharedCode),
            (&[a, b], &[b, a], None, SharedCode),
            (&[a], &[b], None, OtherCode),
            (&[a], &[], None, Missed),
            (&[], &[a], Some(Build::Fails), Unbuildable),
            (&[], &[a], Some(Build::Lowers), Disputed),
            (&[], &[a], Some(Build::Links), FalseError),
            (&[], &[], Some(Build::Fails), OnlyWarned),
        ];
        for (theirs, ours, build, verdict) in cases {
            let theirs = Answered {
                build,
                ..Answered::new(Case::unchanged("a.sfn".into()), outcome(theirs))
            };
            assert_eq!(Verdict::of(&theirs, &outcome(ours)), verdict);
        }
    }
}
