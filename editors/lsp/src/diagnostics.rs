//! Keeps the editor's diagnostics up to date.
//!
//! One thread checks each file as it is typed in. The other checks all open files and their importers
//! whenever typing pauses, and again from time to time, since not every editor watches the disk.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sfnd_protocol::Severity;
use sfnd_protocol::editor::{Diagnose, FileFindings, Finding};

use crate::document::Document;
use crate::failure::{Outcome, guarded};
use crate::notifications::Effect;
use crate::server::{Server, State};
use crate::snapshot::{Columns, Snapshot, wire_path};

const PAUSE_IN_TYPING: Duration = Duration::from_millis(150);
const SHORTEST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(10);
/// Looking for outside edits takes at most about one part in this many of the time.
const REST_FACTOR: u32 = 20;

/// What the editor shows, and what is yet to be checked.
#[derive(Default)]
pub struct Ledger {
    /// By path, as the editor spells it.
    open: HashMap<PathBuf, Vec<Value>>,
    /// By URI.
    importers: HashMap<String, Importer>,
    edited: BTreeSet<PathBuf>,
    last_change: Option<Instant>,
    refreshes: u64,
}

struct Importer {
    real: PathBuf,
    diagnostics: Vec<Value>,
}

pub fn note(server: &Server, state: &mut State, effect: Effect) {
    let (snapshot, ledger) = (&state.snapshot, &mut state.ledger);
    let pushes = !snapshot.editor.pulls_diagnostics;
    ledger.last_change = Some(Instant::now());
    match effect {
        Effect::Opened(path) => {
            let real = &snapshot.documents[&path].name.real;
            for (uri, _) in ledger.importers.extract_if(|_, it| it.real == *real) {
                publish(server, &uri, None, &[]);
            }
            ledger.edited.extend(pushes.then_some(path));
        }
        Effect::Edited(path) => ledger.edited.extend(pushes.then_some(path)),
        Effect::Closed(document) => {
            if ledger.open.remove(&document.name.path).is_some() && pushes {
                publish(server, &document.name.uri, None, &[]);
            }
        }
        Effect::Surroundings => {}
    }
}

pub fn follow_typing(server: &Server) {
    loop {
        let is_idle = |it: &mut State| it.ledger.edited.is_empty() && !it.has_ended;
        let state = server.changed.wait_while(server.state(), is_idle);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        if state.has_ended {
            return;
        }
        let (snapshot, edited) = (
            state.snapshot.clone(),
            std::mem::take(&mut state.ledger.edited),
        );
        drop(state);
        for document in edited.iter().filter_map(|it| snapshot.documents.get(it)) {
            match guarded(|| of_document(server, &snapshot, document)) {
                Ok(found) => {
                    let mut state = server.state();
                    if state.snapshot.is_current(document) {
                        publish(server, &document.name.uri, document.version, &found);
                        state.ledger.open.insert(document.name.path.clone(), found);
                    }
                }
                Err(failure) => server.log(&failure.message),
            }
        }
    }
}

pub fn follow_workspace(server: &Server) {
    let (mut began, mut cost, mut last_failure) = (Instant::now(), Duration::ZERO, None);
    while let Some(snapshot) = wait_for_turn(server, began, cost) {
        began = Instant::now();
        let question = Diagnose {
            files: Vec::from_iter(
                snapshot
                    .documents
                    .values()
                    .map(|it| wire_path(&it.name.real)),
            ),
            with_importers: true,
            within: snapshot.within(),
        };
        let found = match question.files.is_empty() {
            true => Ok(Vec::new()),
            false => guarded(|| Ok(server.ask(&snapshot, None, question)??)),
        };
        cost = began.elapsed();
        let failure = found.map(|it| show_all(server, &snapshot, &it)).err();
        let failure = failure.map(|it| it.message);
        if let Some(message) = failure.as_ref().filter(|_| failure != last_failure) {
            server.log(message);
        }
        last_failure = failure;
    }
}

/// For an editor that asks.
pub fn pull(server: &Server, snapshot: &Snapshot, document: &Document) -> Outcome<Vec<Value>> {
    let found = of_document(server, snapshot, document)?;
    let mut state = server.state();
    if snapshot.editor.pulls_diagnostics && state.snapshot.is_current(document) {
        (state.ledger.open).insert(document.name.path.clone(), found.clone());
    }
    Ok(found)
}

pub fn findings(
    server: &Server,
    snapshot: &Snapshot,
    document: &Document,
) -> Outcome<Vec<Finding>> {
    let question = Diagnose {
        files: vec![wire_path(&document.name.real)],
        with_importers: false,
        within: Vec::new(),
    };
    let files = server.ask(snapshot, Some(document), question)??;
    Ok(files.into_iter().flat_map(|it| it.findings).collect())
}

pub fn render(finding: &Finding, uri: &str, columns: Columns) -> Value {
    let diagnostic = &finding.diagnostic;
    let help = diagnostic.help.as_ref().map(|it| format!("\nhelp: {it}"));
    let mut rendered = json!({
        "range": columns.range(finding.range),
        "severity": match diagnostic.severity {
            Severity::Error => 1,
            Severity::Warning => 2,
        },
        "code": diagnostic.code,
        "source": "sfnd",
        "message": format!("{}{}", diagnostic.message, help.unwrap_or_default()),
    });
    if let (Some(range), Some(related)) = (finding.related, &diagnostic.related) {
        rendered["relatedInformation"] = json!([{
            "location": { "uri": uri, "range": columns.range(range) },
            "message": related.label.as_deref().unwrap_or("see here"),
        }]);
    }
    rendered
}

fn render_all(findings: &[Finding], uri: &str, columns: Columns) -> Vec<Value> {
    findings.iter().map(|it| render(it, uri, columns)).collect()
}

fn of_document(server: &Server, snapshot: &Snapshot, document: &Document) -> Outcome<Vec<Value>> {
    let findings = findings(server, snapshot, document)?;
    Ok(render_all(
        &findings,
        &document.name.uri,
        snapshot.columns(Some(document)),
    ))
}

/// `None` once the editor has gone. The longer it has been silent, the rarer the turns.
fn wait_for_turn(server: &Server, last_turn: Instant, cost: Duration) -> Option<Arc<Snapshot>> {
    let mut state = server.state();
    while !state.has_ended {
        let due = match state.ledger.last_change {
            Some(change) if change >= last_turn => change + PAUSE_IN_TYPING,
            change => {
                let silence = change.map_or(Duration::MAX, |it| last_turn - it);
                let rest = (cost * REST_FACTOR).max(silence / 60);
                last_turn + cost + rest.clamp(SHORTEST_REST, LONGEST_REST)
            }
        };
        let Some(left) = due.checked_duration_since(Instant::now()) else {
            return Some(state.snapshot.clone());
        };
        let waited = server.changed.wait_timeout(state, left);
        state = waited.unwrap_or_else(PoisonError::into_inner).0;
    }
    None
}

/// Tells the editor only of what differs from what it shows.
fn show_all(server: &Server, snapshot: &Snapshot, found: &[FileFindings]) {
    let mut state = server.state();
    if state.snapshot.revision != snapshot.revision {
        return;
    }
    let (ledger, mut importers, mut is_stale) = (&mut state.ledger, HashMap::new(), false);
    for FileFindings { path, findings } in found {
        let file = snapshot.file(path, None);
        let diagnostics = render_all(findings, &file.uri, file.columns);
        let Some(document) = file.open else {
            if ledger.importers.get(&file.uri).map(|it| &it.diagnostics) != Some(&diagnostics) {
                publish(server, &file.uri, None, &diagnostics);
            }
            let real = Path::new(path).to_owned();
            importers.insert(file.uri, Importer { real, diagnostics });
            continue;
        };
        // An editor that pulls has no entry until it has asked.
        let shown = ledger.open.get(&document.name.path);
        let pulls = snapshot.editor.pulls_diagnostics;
        if shown.map_or(!pulls, |it| *it != diagnostics) {
            match pulls {
                true => is_stale = true,
                false => publish(server, &file.uri, document.version, &diagnostics),
            }
            ledger.open.insert(document.name.path.clone(), diagnostics);
        }
    }
    for uri in ledger
        .importers
        .keys()
        .filter(|it| !importers.contains_key(*it))
    {
        publish(server, uri, None, &[]);
    }
    ledger.importers = importers;
    if is_stale {
        ledger.refreshes += 1;
        let (id, method) = (ledger.refreshes, "workspace/diagnostic/refresh");
        server.send(json!({ "jsonrpc": "2.0", "id": id, "method": method }));
    }
}

fn publish(server: &Server, uri: &str, version: Option<i64>, diagnostics: &[Value]) {
    let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
    if let Some(version) = version {
        params["version"] = version.into();
    }
    server.notify("textDocument/publishDiagnostics", params);
}
