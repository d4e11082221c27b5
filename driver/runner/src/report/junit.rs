//! JUnit XML: a `testsuite` for each file, holding its cases or else the file as one case.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText};

use super::ReportFile;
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
            file: ReportFile::create(path)?,
            receipts: BTreeMap::new(),
        })
    }
}

impl Reporter for JUnit {
    fn report(&mut self, plan: &Plan, event: &Event) -> io::Result<()> {
        match event {
            Event::Replayed { file, receipt } => drop(self.receipts.insert(*file, receipt.clone())),
            Event::Finished(summary) => self.file.write(|out| {
                write_report(&mut *out, plan, &self.receipts, summary)?;
                out.write_all(b"\n").and_then(|()| out.flush())
            })?,
            _ => {}
        }
        Ok(())
    }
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
            line: None,
            status: CaseStatus::Failed,
            duration: Duration::ZERO,
            message: format!("its {aspect} differs between the serial and the concurrent run"),
        });
    }
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    let declaration = BytesDecl::new("1.0", Some("UTF-8"), None);
    xml.write_event(quick_xml::events::Event::Decl(declaration))?;
    let totals = totals(suites.iter().flat_map(|suite| &suite.cases), summary.wall);
    // The schema that Jenkins validates against does not allow this one here.
    let totals = totals.iter().filter(|(key, _)| *key != "skipped");
    xml.create_element("testsuites")
        .with_attribute(("name", "sfnd"))
        .with_attributes(totals.map(|(key, value)| (*key, value.as_str())))
        .write_inner_content(|xml| suites.iter().try_for_each(|suite| suite.write(xml)))?;
    Ok(())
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
            line: None,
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
            .with_attribute(("name", &*self.name));
        let element = element.with_attributes(totals.iter().map(|(key, value)| (*key, &**value)));
        element.write_inner_content(|xml| {
            if let Some(exit) = self.receipt.and_then(|it| it.retried_after.as_ref()) {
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
        let (message, line) = (legal(&case.message), case.line.map(|line| line.to_string()));
        xml.create_element("testcase")
            .with_attribute(("name", &*legal(&case.name)))
            .with_attributes([("classname", &*self.class_name()), ("file", &*self.name)])
            .with_attributes(line.as_deref().map(|line| ("line", line)))
            .with_attribute(("time", &*seconds(case.duration)))
            .write_inner_content(|xml| {
                let tag = match case.status {
                    CaseStatus::Passed => None,
                    CaseStatus::Failed => Some("failure"),
                    CaseStatus::Skipped => Some("skipped"),
                };
                if let Some(tag) = tag {
                    xml.create_element(tag)
                        .with_attribute(("message", message.lines().next().unwrap_or_default()))
                        .write_text_content(BytesText::new(&message))?;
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
        for (tag, output) in [
            ("system-out", &receipt.stdout),
            ("system-err", &receipt.stderr),
        ] {
            if !output.is_empty() {
                let text = legal(&output.excerpt(OUTPUT_LIMIT)?);
                xml.create_element(tag)
                    .write_text_content(BytesText::new(&text))?;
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
        ("skipped", count(CaseStatus::Skipped).to_string()),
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
