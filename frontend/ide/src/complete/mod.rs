//! What could be written at the cursor.
//!
//! Unfinished code is made whole by writing a placeholder at the cursor, and parsed like any other.

mod imports;
mod members;
mod paths;
mod scope;

use rustc_hash::FxHashSet;
use sfnd_resolve::EntryId;
use sfnd_rules::taxonomy::{PURE, ROOTS};
use sfnd_semantics::builtins;
use sfnd_syntax::ast::{ExprKind, ItemKind};
use sfnd_syntax::{Declaration, Node, Span, Token, TokenKind};

use crate::file::{File, Focus};
use crate::fuzzy::{self, Match};
use crate::words::is_word_byte;
use crate::{Cursor, Edit, Refusal, SymbolKind, Workspace};

const MOST_ITEMS: usize = 200;
/// Once a word is begun the next key asks again, and a menu shows a dozen.
const MOST_MATCHES: usize = 50;
const PLACEHOLDER: &str = "sfndCursor";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Completions {
    /// What an item replaces. It ends at the cursor.
    pub span: Span,
    /// Best first.
    pub items: Vec<Completion>,
    /// More typing may bring items that are not here.
    pub is_incomplete: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: SymbolKind,
    pub detail: String,
    /// The parameters that a call needs, if it is a function and no `(` follows.
    pub parameters: Option<Vec<String>>,
    pub import: Option<AutoImport>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AutoImport {
    pub specifier: String,
    pub edit: Edit,
}

/// How near to hand an item is, nearest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Nearness {
    /// It has the type that is expected.
    Expected,
    Local,
    File,
    Keyword,
    Ambient,
    Unimported,
    /// Of the runtime's inner modules.
    Internal,
}

/// Gathers the items that match. Only those that are kept are ever spelt out.
struct Completer<'f, 'a> {
    file: &'f File<'a>,
    entry: EntryId,
    /// What is typed so far.
    typed: Span,
    /// How long the text is that was written at the cursor.
    inserted: u32,
    offers: Vec<Offer<'f>>,
    is_incomplete: bool,
}

struct Offer<'f> {
    rank: (bool, Nearness, Match),
    spell: Box<dyn FnOnce() -> Completion + 'f>,
}

impl Workspace<'_> {
    pub fn complete(&self, cursor: Cursor) -> Result<Completions, Refusal> {
        let node = self.graph[cursor.entry].node;
        let text = self.text(node)?;
        let (before, after) = text.split_at(text.floor_char_boundary(cursor.offset as usize));
        let word = before
            .bytes()
            .rev()
            .take_while(|it| is_word_byte(*it))
            .count();
        let typed = Span::new((before.len() - word) as u32, before.len() as u32);
        let attempt = |inserted: &str, gather: fn(&mut Completer) -> Option<()>| {
            let text = [before, inserted, after].concat();
            File::with_text(self, node, &text, Focus::at(typed.start), |file| {
                let mut completer = Completer {
                    file,
                    entry: cursor.entry,
                    typed,
                    inserted: inserted.len() as u32,
                    offers: Vec::new(),
                    is_incomplete: false,
                };
                gather(&mut completer).map(|()| completer.finish())
            })
        };
        // A field's name reads as one only with a value after it.
        let rest = after.trim_start_matches(|it: char| it.is_ascii() && is_word_byte(it as u8));
        let may_be_field = rest.len() == after.len()
            && !rest.trim_start().starts_with([':', '.', '('])
            && may_begin_field(&before[..typed.start as usize]);
        let separator = if rest.trim_start().starts_with([',', '}']) {
            ""
        } else {
            ","
        };
        let as_field =
            |end: &str| attempt(&format!("{PLACEHOLDER}: 0{end}"), |it| it.field_names());
        // A literal that is still open takes the `}` of the block around it.
        let as_last_field = || {
            let is_open = sfnd_syntax::braces_at(&["{", &text, "\n}"].concat(), 0).is_none();
            is_open.then(|| as_field("}").or_else(|| as_field("};")))?
        };
        let found = may_be_field
            .then(|| as_field(separator).or_else(as_last_field))
            .flatten();
        let found = found.or_else(|| attempt(PLACEHOLDER, |it| it.anywhere()));
        Ok(found.unwrap_or(Completions {
            span: typed,
            ..Completions::default()
        }))
    }
}

/// A quick test, which spares most keystrokes a second parse.
fn may_begin_field(before: &str) -> bool {
    let before = before.trim_end();
    before.ends_with(['{', ',', '/'])
        || before
            .rsplit('\n')
            .next()
            .is_some_and(|it| it.contains("//"))
}

impl<'f, 'a> Completer<'f, 'a> {
    fn anywhere(&mut self) -> Option<()> {
        let tree = self.file.tree();
        let token = tree.token_at(self.typed.end)?;
        let ancestors = tree.ancestors(token.span);
        if token.kind.is_string() {
            return match ancestors[..] {
                [Node::Name(_), Node::Import(_), ..] => self.paths(token.span.start + 1),
                _ => self.variant_strings(token),
            };
        }
        if !token.kind.is_word() {
            return None;
        }
        let previous = tree.token_before(token.span.start).map(|it| it.kind);
        if let Some(start) = self.effect_start(token, &ancestors) {
            self.typed.start = start;
            self.effects();
            return Some(());
        }
        if previous == Some(TokenKind::Dot) {
            return self.members(&ancestors);
        }
        match ancestors[..] {
            _ if previous == Some(TokenKind::As)
                && matches!(ancestors.get(1), Some(Node::ImportedName(_))) => {}
            [.., Node::Item(item), _]
                if matches!(item.kind, ItemKind::Import(_) | ItemKind::Export(_)) =>
            {
                self.listed_names(item);
            }
            [Node::Name(_), Node::Annotation(_), Node::Expr(test), ..]
                if matches!(test.kind, ExprKind::Is { .. }) =>
            {
                if let ExprKind::Is { operand, .. } = test.kind {
                    self.variants(self.file.semantics.ty(operand));
                }
                self.types();
            }
            [Node::Name(_), Node::Annotation(_), ..] | [Node::Annotation(_), ..] => self.types(),
            [
                Node::Name(_),
                Node::Pattern(_),
                Node::Arm(_),
                Node::Stmt(statement),
                ..,
            ]
            | [Node::Pattern(_), Node::Arm(_), Node::Stmt(statement), ..] => {
                self.patterns(statement)
            }
            [Node::Name(_), Node::Expr(_) | Node::Decorator(_), ..] => self.values(None),
            // The name of something new.
            [Node::Name(_), ..] => {}
            [Node::Expr(expression), ..] => self.values(Some(expression)),
            _ if ancestors.iter().any(|it| matches!(it, Node::Block(_))) => self.values(None),
            _ => self.keywords(scope::ITEM_KEYWORDS),
        }
        Some(())
    }

    /// Where the effect starts that a word is part of, dots and all.
    fn effect_start(&self, word: Token, ancestors: &[Node]) -> Option<u32> {
        let tree = self.file.tree();
        let bracket = self.file.open_brackets(word.span.start).next()?;
        let is_list = bracket.kind == TokenKind::OpenBracket
            && tree.token_before(bracket.span.start)?.kind == TokenKind::Bang
            && !matches!(ancestors.first(), Some(Node::Expr(_)));
        let before = self.file.text[..self.typed.end as usize].bytes().rev();
        let length = before
            .take_while(|it| is_word_byte(*it) || *it == b'.')
            .count();
        is_list.then_some(self.typed.end - length as u32)
    }

    fn effects(&mut self) {
        for effect in ROOTS.into_iter().chain([PURE]) {
            self.offer_word(effect, SymbolKind::Effect, Nearness::File);
        }
        let methods = builtins::namespaces().flat_map(|it| it.methods());
        let refined = methods.flat_map(|it| &it.signature.effects);
        for effect in std::collections::BTreeSet::from_iter(refined) {
            self.offer_word(effect, SymbolKind::Effect, Nearness::Ambient);
        }
    }

    fn keywords(&mut self, keywords: &'static [&'static str]) {
        for keyword in keywords {
            self.offer_word(keyword, SymbolKind::Keyword, Nearness::Keyword);
        }
    }

    fn pattern(&self) -> &'a str {
        self.typed.text(self.file.text)
    }

    /// The text after the word that is being written.
    fn rest(&self) -> &'a str {
        let rest = &self.file.text[self.typed.end as usize..];
        rest.trim_start_matches(|it: char| it.is_ascii() && is_word_byte(it as u8))
    }

    fn quality(&self, label: &str) -> Option<Match> {
        let quality = fuzzy::matches(self.pattern(), label)?;
        (quality != Match::Loose && !label.contains(PLACEHOLDER)).then_some(quality)
    }

    fn offer(&mut self, label: &str, nearness: Nearness, spell: impl FnOnce() -> Completion + 'f) {
        if let Some(quality) = self.quality(label) {
            self.offers.push(Offer {
                rank: (quality == Match::Scattered, nearness, quality),
                spell: Box::new(spell),
            });
        }
    }

    fn offer_word(&mut self, word: &'f str, kind: SymbolKind, nearness: Nearness) {
        self.offer(word, nearness, move || {
            Completion::new(word, kind, String::new())
        });
    }

    fn finish(mut self) -> Completions {
        self.offers.sort_by_key(|it| it.rank);
        let most = if self.typed.is_empty() {
            MOST_ITEMS
        } else {
            MOST_MATCHES
        };
        let is_incomplete = self.is_incomplete || self.offers.len() > most;
        let is_called = self.rest().starts_with('(');
        let mut seen = FxHashSet::default();
        let mut items = Vec::from_iter(self.offers.into_iter().take(most).map(|it| (it.spell)()));
        items.retain(|it| it.import.is_some() || seen.insert(it.label.clone()));
        for item in &mut items {
            item.parameters.take_if(|_| is_called);
        }
        Completions {
            span: self.typed,
            items,
            is_incomplete,
        }
    }
}

impl Completion {
    fn new(label: &str, kind: SymbolKind, detail: String) -> Self {
        Self {
            label: label.to_owned(),
            kind,
            detail,
            parameters: None,
            import: None,
        }
    }

    fn of_declaration(label: &str, declaration: &Declaration) -> Self {
        let kind = SymbolKind::of_declaration(declaration);
        let detail = match kind {
            SymbolKind::Namespace => String::new(),
            _ => declaration.signature(),
        };
        Self::new(label, kind, detail).calling(declaration.as_function().map(|it| &*it.parameters))
    }

    fn calling(mut self, parameters: Option<&[sfnd_syntax::Parameter]>) -> Self {
        self.parameters = parameters.map(|parameters| {
            let required = parameters.iter().take_while(|it| !it.has_default);
            required.map(|it| it.name.to_string()).collect()
        });
        self
    }
}
