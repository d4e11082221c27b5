//! From the answers of `sfnd-ide` to the wire's.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sfnd_ide as ide;
use sfnd_protocol::editor as wire;
use sfnd_resolve::AbsolutePath;

use super::host::Host;
use super::text::Text;

/// For enums whose variants have the same names on both sides.
macro_rules! same_variant {
    ($value:expr, $name:ident { $($variant:ident),* }) => {
        match $value {
            $(ide::$name::$variant => wire::$name::$variant,)*
        }
    };
}

/// Converts places, in any of the files that an answer came from.
pub struct Converter<'a> {
    host: &'a Host<'a>,
    texts: RefCell<FxHashMap<AbsolutePath, Rc<Text>>>,
}

impl<'a> Converter<'a> {
    pub fn new(host: &'a Host<'a>) -> Self {
        let texts = RefCell::default();
        Self { host, texts }
    }

    pub fn text(&self, path: &AbsolutePath) -> Rc<Text> {
        let mut texts = self.texts.borrow_mut();
        let text = texts.entry(path.clone());
        text.or_insert_with(|| Rc::new(self.host.indexed_text(path)))
            .clone()
    }

    pub fn place(&self, location: &ide::Location) -> wire::Place {
        let text = self.text(&location.path);
        let range = text.range(location.span);
        wire::Place {
            path: location.path.to_string(),
            line_text: text.line_text(range.start.line).to_owned(),
            range,
        }
    }

    pub fn symbol(&self, symbol: ide::Symbol) -> wire::Symbol {
        wire::Symbol {
            place: self.place(&symbol.location),
            extent: self.text(&symbol.location.path).range(symbol.extent),
            name: symbol.name,
            kind: symbol_kind(symbol.kind),
            container: symbol.container,
            signature: symbol.signature,
        }
    }

    pub fn references(&self, references: Vec<ide::Reference>) -> Vec<wire::Reference> {
        let reference = |it: ide::Reference| wire::Reference {
            place: self.place(&it.location),
            role: same_variant!(
                it.role,
                Role {
                    Declaration,
                    Import,
                    Read,
                    Write
                }
            ),
        };
        references.into_iter().map(reference).collect()
    }

    pub fn calls(&self, calls: Vec<ide::Calls>) -> Vec<wire::Calls> {
        let range = |it: &ide::Location| self.text(&it.path).range(it.span);
        let convert = |it: ide::Calls| wire::Calls {
            sites: it.sites.iter().map(range).collect(),
            other: self.symbol(it.other),
        };
        calls.into_iter().map(convert).collect()
    }

    pub fn file_edits(&self, files: Vec<ide::FileEdit>) -> Vec<wire::FileEdit> {
        let file = |file: ide::FileEdit| {
            let text = self.text(&file.path);
            wire::FileEdit {
                path: file.path.to_string(),
                digest: self.host.digest(&file.path).map_or([0; 32], |it| it.0),
                edits: file.edits.into_iter().map(|it| edit(&text, it)).collect(),
            }
        };
        files.into_iter().map(file).collect()
    }

    pub fn effects(&self, trace: ide::EffectTrace) -> wire::EffectTrace {
        let call = |it: ide::EffectCall| wire::EffectCall {
            site: self.place(&it.site),
            callee: it.callee,
        };
        let chain = |it: ide::EffectChain| wire::EffectChain {
            effect: it.effect,
            is_declared: it.is_declared,
            calls: it.calls.into_iter().map(call).collect(),
        };
        wire::EffectTrace {
            effects: trace.effects.into_iter().map(chain).collect(),
            function: self.symbol(trace.function),
        }
    }

    pub fn refusal(&self, refusal: ide::Refusal) -> wire::Refusal {
        wire::Refusal {
            kind: same_variant!(
                refusal.kind,
                RefusalKind {
                    BadPlace,
                    NoSymbol,
                    Ambiguous,
                    ReadOnly,
                    InvalidName,
                    Conflict
                }
            ),
            places: refusal.places.iter().map(|it| self.place(it)).collect(),
            message: refusal.message,
        }
    }
}

pub fn completions(text: &Text, completions: ide::Completions) -> wire::Completions {
    let import = |it: ide::AutoImport| wire::AutoImport {
        specifier: it.specifier,
        edit: edit(text, it.edit),
    };
    let item = |it: ide::Completion| wire::Completion {
        label: it.label,
        kind: symbol_kind(it.kind),
        detail: it.detail,
        parameters: it.parameters,
        import: it.import.map(import),
    };
    wire::Completions {
        range: text.range(completions.span),
        items: completions.items.into_iter().map(item).collect(),
        is_incomplete: completions.is_incomplete,
    }
}

pub fn signature(signature: ide::Signature) -> wire::Signature {
    wire::Signature {
        label: signature.label,
        parameters: Vec::from_iter(signature.parameters.iter().map(|it| (it.start, it.end))),
        active_parameter: signature.active_parameter,
        comment: signature.comment,
    }
}

pub fn description(text: &Text, description: ide::Description) -> wire::Description {
    wire::Description {
        range: text.range(description.span),
        signature: description.signature,
        container: description.container,
        effects: description.effects,
        comment: description.comment,
    }
}

pub fn hint(text: &Text, hint: ide::InlayHint) -> wire::InlayHint {
    wire::InlayHint {
        at: text.point(hint.offset),
        kind: same_variant!(hint.kind, HintKind { Type, Parameter }),
        label: hint.label,
    }
}

pub fn token(text: &Text, token: ide::SemanticToken) -> wire::SemanticToken {
    wire::SemanticToken {
        range: text.range(token.span),
        kind: symbol_kind(token.kind),
        is_declaration: token.is_declaration,
        is_mutable: token.is_mutable,
        is_builtin: token.is_builtin,
    }
}

pub fn fold(text: &Text, fold: ide::Fold) -> wire::Fold {
    wire::Fold {
        range: text.range(fold.span),
        kind: same_variant!(
            fold.kind,
            FoldKind {
                Block,
                Comment,
                Imports
            }
        ),
    }
}

fn edit(text: &Text, edit: ide::Edit) -> wire::TextEdit {
    wire::TextEdit {
        range: text.range(edit.span),
        replacement: edit.replacement,
    }
}

#[rustfmt::skip]
fn symbol_kind(kind: ide::SymbolKind) -> wire::SymbolKind {
    same_variant!(kind, SymbolKind {
        Module, Namespace, Function, Method, Struct, Enum, Interface, TypeAlias, TypeParameter, Field,
        Variant, Global, Variable, Parameter, Test, Effect, Keyword
    })
}
