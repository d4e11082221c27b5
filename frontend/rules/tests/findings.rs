//! The rules alone: which kind of problem they find on which line, and at what kind of site.

use sfnd_fixture::Fixture;
use sfnd_rules::wording::Writer;
use sfnd_rules::{Finding, Options, Problem};
use sfnd_semantics::{Arena, MemoryProgram, Semantics};
use sfnd_syntax::{Code, LineIndex, Producer, Speller};

/// Holds the first file's `//~` notes to what `note` says of each finding.
fn check(text: &str, note: fn(&Finding) -> String) {
    let fixture = Fixture::parse(text);
    let main = &fixture.files[0];
    let program = MemoryProgram::new(fixture.files.iter().map(|it| (&*it.path, &*it.text)));
    let (nodes, types) = (sfnd_syntax::Arena::new(), Arena::default());
    let semantics = Semantics::of(
        &types,
        sfnd_syntax::parse(&nodes, &main.text).module,
        &program,
    );
    let writer = Writer {
        semantics: &semantics,
        text: &main.text,
        speller: &Speller::default(),
        code: Code::new("T0000"),
        producer: Producer::Typecheck,
    };
    let lines = LineIndex::new(&main.text);
    let line = |span: Option<sfnd_syntax::Span>| lines.position(span.unwrap().start).0;
    let findings = sfnd_rules::check(&semantics, Options::default(), &mut ());
    let mut found = Vec::from_iter(
        findings
            .iter()
            .map(|it| (line(it.problem.describe(&writer).span), note(it))),
    );
    found.sort_by_key(|it| it.0);
    let found = Vec::from_iter(found.iter().map(|(line, note)| (*line, note.as_str())));
    assert_eq!(found, main.line_notes());
}

fn topic(finding: &Finding) -> String {
    let topic = match finding.problem {
        Problem::Call(_) => "call",
        Problem::Effect(_) => "effect",
        Problem::Member(_) => "member",
        Problem::Name(_) => "name",
        Problem::Ownership(_) => "ownership",
        Problem::Slot(_) => "slot",
        _ => "other",
    };
    topic.to_owned()
}

#[test]
fn a_type_is_its_module_and_its_name() {
    check(
        r#"import { open, front } from "./door";
        struct Door { colour: string; }
        fn f(own: Door) {
            open(front());
            open(own); //~ slot
            let colour = front().colour; //~ member
        }
-- door.sfn --
export struct Door { width: int; }
export fn front() -> Door { return Door { width: 1 }; }
export fn open(door: Door) { }
"#,
        topic,
    );
}

#[test]
fn one_mistake_gives_one_finding() {
    check(
        r#"fn take(numbers: int[]) -> int { return 1; }
        fn f(kept: Affine<int>) {
            take(["a"]); //~ slot
            take(nope.field.other(1) + 1); //~ name
            take(); //~ call
            print("a"); //~ effect
            print("b");
            let first = kept;
            let second = kept; //~ ownership
        }"#,
        topic,
    );
}

#[test]
fn a_finding_knows_its_site() {
    check(
        r#"fn f() {
            let a = nope; //~ kept
            if nope { } //~ plain
            "${ nope }"; //~ interpolated
            return;
            nope; //~ dead
        }"#,
        |it| {
            let site = it.site;
            let marks = [
                (site.is_kept, "kept"),
                (site.in_interpolation, "interpolated"),
                (site.is_dead, "dead"),
            ];
            marks
                .iter()
                .find(|it| it.0)
                .map_or("plain", |it| it.1)
                .to_owned()
        },
    );
}
