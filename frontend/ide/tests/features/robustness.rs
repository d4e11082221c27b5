use sfnd_ide::Cursor;
use sfnd_syntax::Span;

use crate::memory::Memory;

const SAMPLE: &str = r#"import { a as b, } from "./lib"; // é😀
@log enum E<T> { A { n: T }, B }
struct S implements I { x: int; fn m(self, k = 1) ![io.fs] { self.x = b(k, "é${ k }"); } }
test "t" { match e { E.A { n } if n is B => S { x: 1 }.m(fn(y) => y), _ => { } } }
"#;

/// Each prefix is a file in the middle of being typed, and is asked about at its end and within.
#[test]
fn no_question_panics_on_unfinished_text() {
    let mut answered = 0;
    for (end, _) in SAMPLE.char_indices().skip(1) {
        let memory = Memory::new(&format!(
            "{}\n\\ No newline at end of file\n-- lib.sfn --\nfn a() {{ }}\n",
            &SAMPLE[..end]
        ));
        memory.ask(|workspace, Cursor { entry, .. }| {
            for offset in [end as u32 / 2, end as u32, u32::MAX] {
                let cursor = Cursor { entry, offset };
                assert!(workspace.complete(cursor).unwrap().span.end <= end as u32);
                workspace.signature_help(cursor).unwrap();
                _ = (
                    workspace.hover(cursor),
                    workspace.highlights(cursor),
                    workspace.effects(cursor),
                );
                _ = (
                    workspace.type_definition(cursor),
                    workspace.incoming_calls(cursor),
                );
                answered += usize::from(workspace.rename(cursor, "fresh").is_ok());
            }
            workspace
                .inlay_hints(entry, Span::new(0, u32::MAX))
                .unwrap();
            workspace
                .semantic_tokens(entry, Span::new(0, u32::MAX))
                .unwrap();
        });
        sfnd_ide::folds(&SAMPLE[..end]);
    }
    assert!(answered > 50, "{answered}");
}
