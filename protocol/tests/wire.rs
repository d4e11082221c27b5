//! Pins the bytes on the wire, and holds `docs/protocol.md` to the types.
//!
//! A failure here means that clients of the last version would misread this one: raise `VERSION`.
//! `UPDATE_EXPECT=1 cargo test -p sfnd-protocol` rewrites the list of types in the document.

use std::borrow::Cow;
use std::{env, fs};

use serde_reflection::{ContainerFormat, Format, Named, Tracer, TracerConfig, VariantFormat};
use sfnd_protocol::frame::{self, FrameError, MAX_REQUEST_BYTES};
use sfnd_protocol::*;

const DOCUMENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/protocol.md");

/// The bytes of the document's example with this name: the hexadecimal before each `#`.
fn example(name: &str) -> Vec<u8> {
    let document = fs::read_to_string(DOCUMENT).unwrap();
    let (_, rest) = document.split_once(&format!("```hex {name}\n")).unwrap();
    let lines = rest.lines().take_while(|line| *line != "```");
    let bytes = lines.flat_map(|line| line.split('#').next().unwrap().split_whitespace());
    bytes
        .map(|byte| u8::from_str_radix(byte, 16).unwrap())
        .collect()
}

#[test]
fn the_handshake_has_its_fixed_layout() {
    let build = BuildId(0x0807_0605_0403_0201);
    let hello = Hello {
        version: 0x0201,
        intent: Intent::Stop,
        build,
    };
    assert_eq!(
        &hello.to_bytes(),
        b"SFND\x01\x02\x02\0\x01\x02\x03\x04\x05\x06\x07\x08"
    );
    assert_eq!(Hello::from_bytes(hello.to_bytes()), Ok(hello));
    use Verdict::*;
    for (code, verdict) in (0..).zip([Accepted, Mismatch, Forbidden, Busy, Malformed, Managed]) {
        let greeting = Greeting::new(verdict, build);
        assert_eq!(greeting.to_bytes()[6], code);
        assert_eq!(Greeting::from_bytes(greeting.to_bytes()), Ok(greeting));
    }
    assert_eq!(
        Hello::from_bytes(*b"GET / HTTP/1.1\r\n"),
        Err(HandshakeError::Magic)
    );
}

#[test]
fn the_documented_request_is_what_a_client_sends() {
    let query = Query {
        environment: Environment {
            home: Some("/h".into()),
            ..Environment::default()
        },
        unsaved: Vec::new(),
        question: Question::Resolve {
            purpose: Purpose::Test,
            entries: vec!["/a.sfn".into()],
        },
    };
    let request = frame::encode(&Request::Query(Cow::Owned(query)), MAX_REQUEST_BYTES).unwrap();
    let hello = Hello::new(Intent::Query, BuildId::ANY).to_bytes();
    assert_eq!([&hello[..], &request].concat(), example("request"));
}

#[test]
fn the_documented_response_is_what_a_client_reads() {
    let module = |name: &str| Module {
        slug: name.into(),
        path: format!("/{name}.sfn"),
    };
    let answer = Answer::Resolve(Resolution {
        modules: vec![module("b")],
        entries: vec![ResolvedEntry {
            entry: module("a"),
            modules: vec![0],
            bindings: Vec::new(),
            diagnostics: Vec::new(),
        }],
    });
    let bytes = example("response");
    let (greeting, mut frames) = bytes.split_first_chunk().unwrap();
    assert_eq!(Greeting::from_bytes(*greeting).unwrap().version, VERSION);
    let payload = frame::read(&mut frames, 100).unwrap();
    assert_eq!(payload[0], Response::ANSWER_TAG);
    assert_eq!(frame::decode::<Answer>(&payload[1..]).unwrap(), answer);
    assert_eq!(
        frame::decode::<Response>(&payload).unwrap(),
        Response::Answer(answer)
    );
}

#[test]
fn a_frame_is_refused_by_its_header_and_must_be_whole() {
    let read = |mut bytes: &[u8]| frame::read(&mut bytes, 3);
    assert_eq!(read(&[3, 0, 0, 0, 7, 8, 9]).unwrap(), [7, 8, 9]);
    assert!(matches!(
        read(&[4, 0, 0, 0]),
        Err(FrameError::TooLarge {
            length: 4,
            limit: 3
        })
    ));
    assert!(matches!(read(&[3, 0, 0, 0, 7, 8]), Err(FrameError::Io(_))));
    assert!(matches!(
        frame::encode(&"four", 3),
        Err(FrameError::TooLarge { .. })
    ));

    let large = "x".repeat(5 * frame::TRUSTED_BYTES + 1);
    let bytes = frame::encode(&large, MAX_REQUEST_BYTES).unwrap();
    let payload = frame::read(&mut &bytes[..], MAX_REQUEST_BYTES).unwrap();
    assert!(frame::decode::<&str>(&payload).unwrap() == large);
}

#[test]
fn a_query_may_name_only_so_many_paths() {
    let decodes = |count| {
        let question = Question::Graph {
            paths: vec!["/".into(); count],
        };
        let bytes = frame::encode(&question, MAX_REQUEST_BYTES).unwrap();
        frame::decode::<Question>(&bytes[frame::HEADER_BYTES..]).map(drop)
    };
    assert!(decodes(MAX_PATHS).is_ok());
    assert!(matches!(decodes(MAX_PATHS + 1), Err(FrameError::Unfit)));
}

#[test]
fn every_path_of_every_question_must_be_absolute() {
    let one = || String::from("/p");
    let (many, purpose) = (|| vec![one(), one()], Purpose::Check);
    for question in [
        Question::Resolve {
            purpose,
            entries: many(),
        },
        Question::Interface { files: many() },
        Question::Check {
            paths: many(),
            allow_bare_assert: false,
        },
        Question::Why {
            purpose,
            entry: one(),
            slug: "slug".into(),
            path: one(),
        },
        Question::Graph { paths: many() },
        Question::Conflicts { paths: many() },
        Question::Affected {
            near: one(),
            within: many(),
            changed: many(),
        },
        Question::Plan {
            goal: Goal::Run,
            near: one(),
            paths: many(),
            with_modules: true,
        },
        Question::Impact {
            near: one(),
            within: many(),
            changed: many(),
            baseline: Some(Box::new(sfnd_protocol::Baseline {
                tracked: many(),
                ignored: many(),
                manifests: Vec::new(),
                sources: Vec::new(),
            })),
        },
    ] {
        let query = Query {
            environment: Environment {
                home: Some(one()),
                runtime_root: Some(one()),
                toolchain: Some(one()),
                ..Environment::default()
            },
            unsaved: vec![UnsavedFile {
                path: one(),
                text: "text".into(),
            }],
            question,
        };
        let bytes = &frame::encode(&query, MAX_REQUEST_BYTES).unwrap()[frame::HEADER_BYTES..];
        assert_eq!(frame::decode::<Query>(bytes).unwrap(), query);
        for slash in (0..bytes.len()).filter(|&index| bytes[index] == b'/') {
            let mut relative = bytes.to_vec();
            relative[slash] = b'x';
            let decoded = frame::decode::<Query>(&relative);
            assert!(matches!(decoded, Err(FrameError::Unfit)), "{decoded:?}");
        }
    }
}

#[test]
fn the_document_lists_every_type_as_it_is_encoded() {
    let mut tracer = Tracer::new(TracerConfig::default().default_string_value("/".into()));
    macro_rules! trace {
        ($($name:ty),*) => { $(tracer.trace_simple_type::<$name>().unwrap();)* };
    }
    // Each enum has to be named. The registry below fails if one is missing.
    trace!(
        EffectEnforcement,
        Purpose,
        Goal,
        editor::Subject,
        editor::EditorQuestion,
        Question,
        Request,
        Severity,
        Origin,
        editor::RefusalKind,
        editor::SymbolKind,
        editor::Role,
        editor::HintKind,
        editor::FoldKind,
        editor::EditorAnswer,
        ImpactReason,
        DefinitionKind,
        Division,
        OperandForm,
        ValueType,
        Receiver,
        RequirementKind,
        OperationKind,
        GenericCode,
        Answer,
        Failure,
        evidence::Sight,
        Response
    );
    let types: String = (tracer.registry().unwrap().iter())
        .map(|(name, container)| definition(name, container))
        .collect();

    let document = fs::read_to_string(DOCUMENT).unwrap();
    let (before, rest) = document.split_once("```types\n").unwrap();
    let (documented, after) = rest.split_once("```").unwrap();
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(DOCUMENT, format!("{before}```types\n{types}```{after}")).unwrap();
    } else {
        assert!(
            documented == types,
            "see the head of this file; the types are now:\n{types}"
        );
    }
}

fn definition(name: &str, container: &ContainerFormat) -> String {
    match container {
        ContainerFormat::Struct(members) => format!("{name} {}\n", fields(members)),
        ContainerFormat::Enum(variants) => {
            let variants = variants
                .iter()
                .map(|(index, Named { name, value })| match value {
                    VariantFormat::Unit => format!("    {index} {name}\n"),
                    VariantFormat::NewType(inner) => {
                        format!("    {index} {name}({})\n", spell(inner))
                    }
                    VariantFormat::Struct(members) => {
                        format!("    {index} {name} {}\n", fields(members))
                    }
                    other => panic!("no notation for {other:?}"),
                });
            format!("{name} is one of\n{}", String::from_iter(variants))
        }
        other => panic!("no notation for {other:?}"),
    }
}

fn fields(members: &[Named<Format>]) -> String {
    let members = members
        .iter()
        .map(|member| format!("{}: {}", member.name, spell(&member.value)));
    format!("{{ {} }}", Vec::from_iter(members).join(", "))
}

fn spell(format: &Format) -> String {
    match format {
        Format::TypeName(name) => name.clone(),
        Format::Option(inner) => format!("{}?", spell(inner)),
        Format::Seq(inner) => format!("[{}]", spell(inner)),
        Format::Tuple(items) => format!("({})", Vec::from_iter(items.iter().map(spell)).join(", ")),
        Format::TupleArray { content, size } => format!("[{}; {size}]", spell(content)),
        Format::Str => "string".into(),
        Format::Bool | Format::U8 | Format::U32 | Format::U64 => {
            format!("{format:?}").to_lowercase()
        }
        other => panic!("no notation for {other:?}"),
    }
}
