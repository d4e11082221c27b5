//! JUnit XML: a `testsuite` for each file, holding its cases or else the file as one case.
//!
//! It holds to the strictest schema in use, that of Jenkins's xUnit plugin (`junit-10.xsd`).

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use quick_xml::events::{BytesDecl, BytesText, Event as Xml};
use quick_xml::{Reader, Writer};

use super::file::{ReportFile, ReportKind};
use crate::{Case, CaseStatus, Event, Plan, Receipt, Reporter, Summary};

/// Of each stream. Parsers refuse very long text, and the whole of it was printed anyway.
const OUTPUT_LIMIT: u64 = 256 << 10;
/// Of each stream, within the failure of a whole file. GitLab shows that, and no output.
const FAILURE_LIMIT: u64 = 8 << 10;

pub struct JUnit {
    file: ReportFile,
    receipts: BTreeMap<usize, Arc<Receipt>>,
}

impl JUnit {
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: ReportFile::create(ReportKind::JUnit, path)?,
            receipts: BTreeMap::new(),
        })
    }
}

impl Reporter for JUnit {
    fn report(&mut self, plan: &Plan, event: &Event) -> io::Result<()> {
        match event {
            Event::Replayed { file, receipt } => drop(self.receipts.insert(*file, receipt.clone())),
            Event::Finished(summary) => {
                (self.file).write(|out| write_report(out, plan, &self.receipts, summary))?
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whoever wrote it, and even if it was cut short.
pub(super) fn is_report(head: impl BufRead) -> bool {
    let (mut reader, mut buffer) = (Reader::from_reader(head), Vec::new());
    loop {
        match reader.read_event_into(&mut buffer) {
            Ok(Xml::Start(root) | Xml::Empty(root)) => {
                return matches!(root.name().into_inner(), "testsuites" | "testsuite");
            }
            Ok(Xml::Text(text)) if text.trim().is_empty() => {}
            Ok(Xml::Decl(_) | Xml::Comment(_) | Xml::PI(_) | Xml::DocType(_)) => {}
            _ => return false,
        }
    }
}

pub(super) fn write_unfinished(out: impl Write) -> io::Result<()> {
    write_suites(out, &[TestSuite::unfinished_run()], Duration::ZERO)
}

struct TestSuite<'a> {
    name: String,
    receipt: Option<&'a Receipt>,
    cases: Vec<Case>,
}

fn write_report(
    out: impl Write,
    plan: &Plan,
    receipts: &BTreeMap<usize, Arc<Receipt>>,
    summary: &Summary,
) -> io::Result<()> {
    let files = plan.files.iter().enumerate();
    let mut suites: Vec<_> = files
        .map(|(index, file)| TestSuite::new(&file.name, receipts.get(&index).map(Arc::as_ref)))
        .collect::<io::Result<_>>()?;
    for finding in summary.broken_by_concurrency() {
        let aspect = finding.difference.aspect;
        suites[finding.file].cases.push(Case {
            name: "same under concurrency".to_owned(),
            status: CaseStatus::Failed,
            duration: Duration::ZERO,
            message: format!("its {aspect} differs between the serial and the concurrent run"),
        });
    }
    // Skipped files alone would pass for green.
    if summary.interrupt.is_some() || summary.failed.is_empty() && !summary.unfinished.is_empty() {
        suites.push(TestSuite::unfinished_run());
    }
    write_suites(out, &suites, summary.wall)
}

fn write_suites(mut out: impl Write, suites: &[TestSuite], time: Duration) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(&mut out, ' ', 2);
    let declaration = BytesDecl::new("1.0", Some("UTF-8"), None);
    xml.write_event(Xml::Decl(declaration))?;
    let totals = totals(suites.iter().flat_map(|suite| &suite.cases), time);
    // The schema does not allow this one here.
    let totals = totals.iter().filter(|(key, _)| *key != "skipped");
    xml.create_element("testsuites")
        .with_attribute(("name", "sfnd"))
        .with_attributes(totals.map(|(key, value)| (*key, value.as_str())))
        .write_inner_content(|xml| suites.iter().try_for_each(|suite| suite.write(xml)))?;
    out.write_all(b"\n").and_then(|()| out.flush())
}

impl<'a> TestSuite<'a> {
    fn new(name: &str, receipt: Option<&'a Receipt>) -> io::Result<Self> {
        let mut cases = receipt.map_or(Vec::new(), |receipt| receipt.cases.clone());
        let whole_file = match receipt {
            None => Some((CaseStatus::Skipped, "the run was stopped".to_owned())),
            // A failure that no case accounts for must still show.
            Some(it) if !it.passed() && it.count(CaseStatus::Failed) == 0 => {
                let [stdout, stderr] = [&it.stdout, &it.stderr].map(|it| it.excerpt(FAILURE_LIMIT));
                Some((
                    CaseStatus::Failed,
                    format!("{}\n{}{}", it.exit, stdout?, stderr?),
                ))
            }
            Some(_) => cases
                .is_empty()
                .then_some((CaseStatus::Passed, String::new())),
        };
        cases.extend(whole_file.map(|(status, message)| Case {
            name: name.to_owned(),
            status,
            duration: receipt.and_then(|it| it.duration).unwrap_or_default(),
            message,
        }));
        Ok(Self {
            name: legal(name),
            receipt,
            cases,
        })
    }

    fn unfinished_run() -> Self {
        Self {
            name: "sfnd".to_owned(),
            receipt: None,
            cases: vec![Case {
                name: "the run finishes".to_owned(),
                status: CaseStatus::Failed,
                duration: Duration::ZERO,
                message: "the run did not finish; its own output says why".to_owned(),
            }],
        }
    }

    fn first_attempt(&self) -> Option<&'a Receipt> {
        self.receipt?.first_attempt.as_deref()
    }

    /// Why a case that has not failed did so in the first attempt.
    fn first_failure(&self, case: &Case) -> Option<String> {
        let first = (self.first_attempt()).filter(|_| case.status != CaseStatus::Failed)?;
        if first.cases.is_empty() {
            return Some(first.exit.to_string());
        }
        Some(legal(
            &first
                .failed_cases()
                .find(|it| it.name == case.name)?
                .message,
        ))
    }

    /// Jenkins takes what follows the last dot for the class, which must not be the extension.
    fn class_name(&self) -> String {
        let stem = Path::new(&self.name).with_extension("");
        stem.to_string_lossy()
            .trim_start_matches(['.', '/'])
            .replace('/', ".")
    }

    fn write(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        let duration = self.receipt.and_then(|receipt| receipt.duration);
        let totals = totals(self.cases.iter(), duration.unwrap_or_default());
        let element = xml
            .create_element("testsuite")
            .with_attribute(("name", &*self.name))
            .with_attributes(self.receipt.map(|_| ("file", &*self.name)));
        let element = element.with_attributes(totals.iter().map(|(key, value)| (*key, &**value)));
        element.write_inner_content(|xml| {
            if let Some(exit) = self.first_attempt().map(|it| &it.exit) {
                xml.create_element("properties")
                    .write_inner_content(|xml| {
                        let retry = [("name", "retried_after"), ("value", &exit.to_string())];
                        xml.create_element("property")
                            .with_attributes(retry)
                            .write_empty()
                            .map(drop)
                    })?;
            }
            // CI pages show a case's own output, so a lone case carries the file's.
            let lone = self.cases.len() == 1;
            for case in &self.cases {
                self.write_case(xml, case, lone)?;
            }
            if lone { Ok(()) } else { self.write_output(xml) }
        })?;
        Ok(())
    }

    fn write_case(
        &self,
        xml: &mut Writer<impl Write>,
        case: &Case,
        with_output: bool,
    ) -> io::Result<()> {
        let message = legal(&case.message);
        xml.create_element("testcase")
            .with_attribute(("name", &*legal(&case.name)))
            .with_attribute(("classname", &*self.class_name()))
            .with_attribute(("time", &*seconds(case.duration)))
            .write_inner_content(|xml| {
                let tag = match case.status {
                    CaseStatus::Passed => None,
                    CaseStatus::Failed => Some("failure"),
                    CaseStatus::Skipped | CaseStatus::Unverified => Some("skipped"),
                };
                if let Some(tag) = tag {
                    xml.create_element(tag)
                        .with_attribute(("message", message.lines().next().unwrap_or_default()))
                        .write_text_content(BytesText::new(&message))?;
                }
                if let Some(message) = self.first_failure(case) {
                    xml.create_element("flakyFailure")
                        .with_attributes([("type", "crash"), ("message", &message)])
                        .write_empty()?;
                }
                if with_output {
                    self.write_output(xml)
                } else {
                    Ok(())
                }
            })?;
        Ok(())
    }

    fn write_output(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        let Some(receipt) = self.receipt else {
            return Ok(());
        };
        for (place, tag) in ["system-out", "system-err"].into_iter().enumerate() {
            let excerpt = |it: &Receipt| [&it.stdout, &it.stderr][place].excerpt(OUTPUT_LIMIT);
            let mut text = excerpt(receipt)?;
            if let Some(first) = self.first_attempt()
                && let earlier = excerpt(first)?
                && !earlier.is_empty()
            {
                text = format!("{earlier}\n[retried after: {}]\n{text}", first.exit);
            }
            if !text.is_empty() {
                xml.create_element(tag)
                    .write_text_content(BytesText::new(&legal(&text)))?;
            }
        }
        Ok(())
    }
}

fn totals<'a>(
    cases: impl Iterator<Item = &'a Case> + Clone,
    time: Duration,
) -> [(&'static str, String); 5] {
    let count = |status| cases.clone().filter(|case| case.status == status).count();
    [
        ("tests", cases.clone().count().to_string()),
        ("failures", count(CaseStatus::Failed).to_string()),
        ("errors", "0".to_owned()),
        (
            "skipped",
            (count(CaseStatus::Skipped) + count(CaseStatus::Unverified)).to_string(),
        ),
        ("time", seconds(time)),
    ]
}

fn seconds(duration: Duration) -> String {
    format!("{:.3}", duration.as_secs_f64())
}

/// XML 1.0 has no way at all to hold some characters, so they are spelt out.
fn legal(text: &str) -> String {
    let mut legal = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' | '\n' | '\r' => legal.push(character),
            ..' ' | '\u{fffe}' | '\u{ffff}' => legal.extend(character.escape_unicode()),
            _ => legal.push(character),
        }
    }
    legal
}
