//! What one declaration or method says, and what it uses.

use rustc_hash::FxHashSet;
use sfnd_references::{MethodCall, Receiver};
use sfnd_semantics::builtins;
use sfnd_syntax::{Name, Token, TokenKind};

use super::Module;
use crate::words::{Word, words};
use crate::{Part, PartKind, Use};

/// Parts of the names of the runtime's functions that look a type up by a string.
const REFLECTION: [&str; 4] = [
    "resolve_type",
    "resolve_runtime_type",
    "check_type",
    "type_registry",
];

impl Module<'_> {
    /// `mentioned` are the sorted indices of the names that its declaration uses other than as locals.
    pub(super) fn code(
        &self,
        kind: PartKind,
        name: Name,
        tokens: &[Token],
        mentioned: &[u32],
    ) -> Part {
        let (mut uses, mut meanings) = (FxHashSet::default(), Vec::new());
        let is_runtime = self.is_runtime(self.node);
        for word in words(self.text, tokens) {
            if word.is_member {
                uses.insert(self.member(&word));
            }
            if !is_runtime {
                uses.extend(runtime_uses(word.text));
            }
            let Some(&index) = self.names.get(word.text) else {
                continue;
            };
            let used = &self.references.names[index as usize];
            // `sfn` may take a local, or a name in a pattern, for what it hides.
            let hides = || match word.is_called {
                true => used.symbol.is_some(),
                false => self.kind_of(word.text).is_some(),
            };
            if mentioned.binary_search(&index).is_ok() || !word.is_member && hides() {
                meanings.push(self.meaning(used));
                uses.insert(match &used.symbol {
                    Some(symbol) => Use::Declaration(symbol.clone()),
                    None => Use::LinkedSymbol(used.name.clone()),
                });
            }
        }
        if !is_runtime {
            uses.extend(self.effects(tokens).map(Use::Effect));
        }
        // A failed assert tells its line and column. Nothing else in a program has a position.
        let asserts = tokens.iter().filter(|it| it.kind == TokenKind::Assert);
        let asserts = Vec::from_iter(asserts.map(|it| self.lines.position(it.span.start)));
        let contents = (self.spellings(tokens), meanings, asserts);
        self.part(kind, name, contents, uses.into_iter().collect())
    }

    fn member(&self, word: &Word) -> Use {
        let calls = &self.references.method_calls;
        let call = calls.binary_search_by_key(&word.start, |it| it.call.span.start);
        match call.ok().map(|it| &calls[it]) {
            Some(MethodCall {
                receiver: Receiver::Struct(owner),
                ..
            }) => Use::Method(owner.clone(), word.text.into()),
            Some(call) if is_uncertain(call) => Use::MethodOfAnyType(word.text.into()),
            _ => Use::MethodOfReachedTypes(word.text.into()),
        }
    }

    /// The words of each `![..]`.
    fn effects<'s>(&'s self, tokens: &'s [Token]) -> impl Iterator<Item = Name> + 's {
        let opens =
            |it: &[Token]| (it[0].kind, it[1].kind) == (TokenKind::Bang, TokenKind::OpenBracket);
        let lists = tokens.windows(2).enumerate().filter(move |it| opens(it.1));
        let listed = lists.flat_map(|(place, _)| {
            let is_inside = |it: &&Token| {
                it.kind.is_word() || matches!(it.kind, TokenKind::Comma | TokenKind::Dot)
            };
            tokens[place + 2..].iter().take_while(is_inside)
        });
        (listed.filter(|it| it.kind.is_word())).map(|it| it.span.text(self.text).into())
    }
}

/// Whether `sfn` will go by the method's name alone.
pub(super) fn is_uncertain(call: &MethodCall) -> bool {
    call.receiver == Receiver::Unknown && call.indirect.is_some()
}

/// What a word needs of the runtime if it is the built-in of that name, be its effects declared or not.
fn runtime_uses(word: &str) -> impl Iterator<Item = Use> {
    let methods = builtins::namespace(word)
        .into_iter()
        .flat_map(|it| it.methods());
    let of_intrinsic = builtins::intrinsic(word)
        .into_iter()
        .flat_map(|it| it.effects());
    let effects = methods
        .flat_map(|it| it.signature.effects.iter())
        .chain(of_intrinsic);
    let roots = effects.map(|it| Use::Effect(it.split('.').next().unwrap_or_default().into()));
    let reflects = word.contains("type") && REFLECTION.iter().any(|it| word.contains(it));
    roots.chain(reflects.then_some(Use::TypeRegistry))
}
