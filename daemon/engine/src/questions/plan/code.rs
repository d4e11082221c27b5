//! From the frontend's references, which name modules and declarations, to the wire's, which number them.

use std::mem::take;

use rustc_hash::FxHashMap;
use sfnd_protocol::{self as wire, ByteRange, DefinitionId, DefinitionKind, ModuleCode};
use sfnd_references::{
    Assert, Call, Declaration, Extent, Generic, Kind, NameList, Operation, Receiver, References,
    Symbol, Trace,
};
use sfnd_resolve::NodeId;
use sfnd_syntax::{Name, Span};

/// `number` gives the number that a module has for the one at some place in `modules`.
pub fn numbered(
    mut modules: Vec<References>,
    number: impl Fn(usize, NodeId) -> Option<u32>,
) -> Vec<ModuleCode> {
    let definitions_of = |it: &mut References| {
        Definitions::of(take(&mut it.declarations), take(&mut it.outline.extents))
    };
    let mut definitions = Vec::from_iter(modules.iter_mut().map(definitions_of));
    let mut code = Vec::with_capacity(modules.len());
    for (place, references) in modules.into_iter().enumerate() {
        let mut find = |symbol: Symbol| {
            let module = number(place, symbol.module)?;
            let index = definitions[module as usize].index(symbol.name);
            Some(DefinitionId { module, index })
        };
        let names = references.names.into_iter().map(|it| wire::UsedName {
            name: it.name.into(),
            meaning: it.symbol.and_then(&mut find),
            is_built_in: it.is_built_in,
            is_ambient: it.is_ambient,
            respellings: it.respellings.into_iter().map(range).collect(),
            shadows: it.shadows.into_iter().map(range).collect(),
            shortest_call: it.shortest_call.map(call),
        });
        let names = names.collect();
        let clashes = references.clashes.into_iter().filter_map(|it| {
            let [first, second] = it.meanings.map(&mut find);
            Some(wire::Clash {
                name: it.name.into(),
                range: range(it.span),
                first: first?,
                second: second?,
            })
        });
        let clashes = clashes.collect();
        let imports = references.imports.into_iter().filter_map(|it| {
            Some(wire::BoundImport {
                name: it.name,
                module: number(place, it.module)?,
                renaming: it.renaming.map(range),
            })
        });
        let method_calls = references.method_calls.into_iter();
        let method_calls = method_calls.map(|it| wire::MethodCall {
            name: it.name.into(),
            call: call(it.call),
            receiver: match it.receiver {
                Receiver::Struct(it) => {
                    find(it).map_or(wire::Receiver::Unknown, wire::Receiver::Struct)
                }
                Receiver::Other => wire::Receiver::Other,
                Receiver::Unknown => wire::Receiver::Unknown,
            },
            indirect: it.indirect.map(|it| wire::Indirect {
                start: it.start,
                joint: range(it.joint),
            }),
        });
        code.push(ModuleCode {
            names,
            imports: imports.collect(),
            displaced_exports: references
                .displaced_exports
                .into_iter()
                .map(range)
                .collect(),
            definitions: Vec::new(),
            method_calls: method_calls.collect(),
            requirements: references.asserts.into_iter().map(requirement).collect(),
            traces: references.traces.into_iter().map(trace).collect(),
            clashes,
            lists: references.outline.lists.into_iter().map(list).collect(),
            division: match (
                references.outline.is_damaged,
                references.outline.is_indivisible,
            ) {
                (true, _) => wire::Division::Doubted,
                (false, true) => wire::Division::Indivisible,
                (false, false) => wire::Division::Free,
            },
            inspection: super::inspection::of(references.inspection),
        });
    }
    for (code, definitions) in code.iter_mut().zip(definitions) {
        code.definitions = definitions.all;
    }
    code
}

struct Definitions {
    all: Vec<wire::PlannedDefinition>,
    by_name: FxHashMap<Name, u32>,
}

impl Definitions {
    fn of(declarations: Vec<Declaration>, extents: Vec<Extent>) -> Self {
        let mut by_name = FxHashMap::default();
        for (index, it) in (0..)
            .zip(&declarations)
            .filter(|it| it.1.kind != Kind::Test)
        {
            by_name.entry(it.name.clone()).or_insert(index);
        }
        let all = declarations
            .into_iter()
            .zip(extents)
            .map(definition)
            .collect();
        Self { all, by_name }
    }

    /// A name that was not seen is declared somewhere in the text that does not parse.
    fn index(&mut self, name: Name) -> u32 {
        *self.by_name.entry(name).or_insert_with_key(|name| {
            let unknown = |it: &&wire::PlannedDefinition| it.kind == DefinitionKind::Unknown;
            let unknown = self
                .all
                .iter()
                .filter(unknown)
                .filter(|it| it.name.is_empty());
            let signature = unknown.flat_map(|it| it.signature.clone()).collect();
            self.all.push(wire::PlannedDefinition {
                name: name.to_string(),
                kind: DefinitionKind::Unknown,
                range: ByteRange::default(),
                signature,
                body: Vec::new(),
                methods: Vec::new(),
                defaults: Vec::new(),
                extent: wire::Extent::default(),
            });
            self.all.len() as u32 - 1
        })
    }
}

fn definition((declaration, extent): (Declaration, Extent)) -> wire::PlannedDefinition {
    let defaults = declaration.defaults.into_iter();
    let defaults = defaults.map(|it| wire::DefaultValue {
        method: it.method.map(String::from),
        parameter: it.parameter,
        value: range(it.value),
        standalone_type: it.standalone_type.map(range),
        uses_parameter: it.uses_parameter,
        effects: range(it.effects),
    });
    wire::PlannedDefinition {
        name: declaration.name.into(),
        kind: match declaration.kind {
            Kind::Function => DefinitionKind::Function,
            Kind::ExternFunction => DefinitionKind::ExternFunction,
            Kind::Type => DefinitionKind::Type,
            Kind::Variable => DefinitionKind::Variable,
            Kind::Test => DefinitionKind::Test,
            Kind::Unknown => DefinitionKind::Unknown,
        },
        range: range(declaration.span),
        signature: declaration.signature,
        body: declaration.body,
        methods: declaration.methods.into_iter().map(String::from).collect(),
        defaults: defaults.collect(),
        extent: wire::Extent {
            range: range(extent.span),
            bodies: extent.bodies.into_iter().map(range).collect(),
            outer_words: extent.outer_words,
            inner_words: extent.inner_words,
            tokens: extent.tokens,
            has_effect: extent.has_effect,
        },
    }
}

fn list(list: NameList) -> wire::NameList {
    let entries = list.entries.into_iter();
    wire::NameList {
        is_export: list.is_export,
        specifier: list.specifier,
        entries: entries.map(|(span, name)| (range(span), name)).collect(),
    }
}

fn requirement(assert: Assert) -> wire::Requirement {
    wire::Requirement {
        kind: wire::RequirementKind::Assert,
        range: range(assert.span),
        definition: assert.declaration,
        generic: assert.generic.map(|generic| match generic {
            Generic::Function => wire::GenericCode::Function,
            Generic::Method(name) => wire::GenericCode::Method(name.into()),
        }),
    }
}

fn trace(trace: Trace) -> wire::Trace {
    let operation = |(operation, span)| wire::Operation {
        kind: match operation {
            Operation::Call(name) => wire::OperationKind::Call(name),
            Operation::MethodCall(call) => wire::OperationKind::MethodCall(call),
            Operation::Condition => wire::OperationKind::Condition,
            Operation::Loop => wire::OperationKind::Loop,
            Operation::Arm => wire::OperationKind::Arm,
        },
        range: range(span),
    };
    wire::Trace {
        definition: trace.declaration,
        method: trace.method.map(String::from),
        operations: trace.operations.into_iter().map(operation).collect(),
    }
}

fn call(call: Call) -> wire::Call {
    wire::Call {
        arguments: call.arguments,
        range: range(call.span),
    }
}

pub fn range(Span { start, end }: Span) -> ByteRange {
    ByteRange { start, end }
}
