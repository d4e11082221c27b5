//! Where declarations and statements end by their indentation. Only a second reading asks.

use super::Parser;
use super::recovery::Recovery;
use crate::Span;
use crate::ast::Hook;
use crate::lexer::TokenKind::*;
use crate::lexer::{KindSet, Lexer, kinds, line_end};

const CLOSERS: KindSet = kinds![CloseBrace, CloseParen, CloseBracket];

impl Parser<'_> {
    /// How far a token is indented, if it is the first of its line.
    pub(super) fn indentation(&self, token: usize) -> Option<usize> {
        let before = &self.text[..self.tokens[token].span.start as usize];
        let line_start = before.trim_end_matches([' ', '\t']);
        (line_start.is_empty() || line_start.ends_with(['\n', '\r']))
            .then_some(before.len() - line_start.len())
    }

    pub(super) fn at_line_start(&self) -> bool {
        self.indentation(self.position).is_some()
    }

    /// How far the line of the token in hand is indented.
    pub(super) fn line_indentation(&mut self) -> usize {
        let before = &self.text.as_bytes()[..self.span().start as usize];
        let line = &before[memchr::memrchr2(b'\n', b'\r', before).map_or(0, |at| at + 1)..];
        self.spend(line.len() / 64);
        line.iter()
            .take_while(|it| matches!(it, b' ' | b'\t'))
            .count()
    }

    /// Whether the tokens at hand are hard to read as anything but the start of a declaration.
    pub(super) fn at_declaration(&self) -> bool {
        let next = self.peek(1);
        match self.kind() {
            Fn | Struct | Enum | Type | Let | Extern | At => next.is_word(),
            Async | Unsafe => kinds![Fn, Async, Extern].contains(next),
            Import => kinds![OpenBrace, Star].contains(next),
            Export => next.is_word() || kinds![OpenBrace, Star, At].contains(next),
            Test => next.is_string(),
            _ if self.at_word("interface") || self.at_word("thread_local") => next.is_word(),
            _ => {
                kinds![OpenBrace, Bang].contains(next)
                    && Hook::ALL.iter().any(|hook| self.at_word(hook.keyword()))
            }
        }
    }

    /// Whether a keyword that begins a statement is at hand, and cannot be meant as a name.
    pub(super) fn at_statement_keyword(&self) -> bool {
        let next = self.peek(1);
        kinds![Let, Return, Assert, Throw, If, While, For, Match].contains(self.kind())
            && next >= Int
            && !kinds![As, Is, In].contains(next)
    }

    /// Whether the token in hand seems to belong to the declaration before it.
    pub(super) fn at_continuation(&self, margin: usize) -> bool {
        match self.indentation(self.position) {
            _ if self.at(End) => false,
            Some(indentation) => indentation > margin || CLOSERS.contains(self.kind()),
            None => !self.at_declaration(),
        }
    }

    /// The first declaration after the one in hand that starts a line, is indented no more than
    /// `margin` and is in no pair of braces. Or else the end.
    pub(super) fn find_next_declaration(&mut self, margin: usize) -> usize {
        let first = self.position;
        if self.peek(1) == At {
            self.eat(Export);
        }
        self.skip_decorators();
        if self.next_declaration <= self.position {
            loop {
                match self.at(OpenBrace) {
                    true => self.skip_token_tree(),
                    false => _ = self.advance(),
                }
                let at_margin = self
                    .indentation(self.position)
                    .is_some_and(|it| it <= margin);
                if self.at(End) || at_margin && self.at_declaration() {
                    break;
                }
            }
            self.spend(self.position - first);
            self.next_declaration = self.position;
        }
        self.position = first;
        self.next_declaration
    }

    /// Where the statement, arm or member in hand must end: at the `}` around it, or at the next line
    /// that is indented no more than its own and does not continue it.
    pub(super) fn find_end_by_layout(&mut self, own: usize) -> usize {
        let (first, starts_line) = (self.position, self.at_line_start());
        let may_own_a_stray_brace = starts_line && self.recovery == Recovery::ByLayout;
        self.skip_decorators();
        loop {
            let (last, from) = (self.kind(), self.position);
            self.skip_token_tree();
            if last == OpenBrace && self.took_an_outer_brace(own) {
                self.position = from + 1;
            }
            let indentation = self.indentation(self.position);
            let is_end = match self.kind() {
                End => true,
                CloseBrace => !may_own_a_stray_brace || indentation.is_some_and(|it| it < own),
                _ if last == Semicolon && !starts_line => true,
                Else | Catch | Finally | OpenBrace | CloseParen | CloseBracket | Dot | AndAnd
                | OrOr | Plus | Question | Colon | Arrow | FatArrow => {
                    indentation.is_some_and(|it| it < own)
                }
                _ => indentation.is_some_and(|it| it <= own),
            };
            if is_end {
                return std::mem::replace(&mut self.position, first);
            }
        }
    }

    /// Whether a `}` may be missing, and the one just taken is indented less than `own`.
    pub(super) fn took_an_outer_brace(&self, own: usize) -> bool {
        let last = self.position.saturating_sub(1);
        self.recovery == Recovery::ByLayout
            && self.tokens[last].kind == CloseBrace
            && self.indentation(last).is_some_and(|it| it < own)
    }

    fn skip_decorators(&mut self) {
        while self.at(At) && self.peek(1).is_word() {
            self.position += 2;
            if self.at(OpenParen)
                && let Some(close) = self.find_partner(OpenParen, CloseParen)
            {
                self.position = close + 1;
            }
        }
    }

    /// Looks from here up to `end` for a string that has lost its last quote, which turns the code after
    /// it into strings and the strings into code. Ends it with its line, and lexes the rest anew.
    pub(super) fn close_runaway_string(&mut self, end: usize) -> Option<Span> {
        let index = (self.position..end).find(|&index| self.is_runaway_string(index))?;
        let start = self.tokens[index].span.start;
        let cut = line_end(self.text.as_bytes(), start as usize);
        let span = Span::new(start, cut as u32);
        self.tokens.truncate(index);
        self.tokens.push(Lexer::within(self.text, span).next());
        let mut lexer = Lexer::new(self.text, cut);
        lexer.all(&mut self.tokens);
        self.open_comment = lexer.open_comment;
        self.next_declaration = 0;
        self.spend(self.text.len() - cut);
        Some(span)
    }

    /// A string may span lines, but then what follows it fits, and the text does not end in a string.
    fn is_runaway_string(&self, index: usize) -> bool {
        let token = self.tokens[index];
        if !token.kind.is_string() || !token.span.text(self.text).trim_end().contains('\n') {
            return false;
        }
        let last = self.tokens[self.tokens.len() - 2];
        let ends_in_a_string =
            last.kind.is_string() && !last.span.text(self.text)[1..].ends_with('"');
        let follower_fits = match self.tokens[index + 1].kind {
            Dot => self.tokens[index + 2].kind.is_word(),
            End | Semicolon | Comma | Colon | Question | Plus | Equal | NotEqual | AndAnd
            | OrOr | OpenBrace | As => true,
            kind => CLOSERS.contains(kind) || self.indentation(index + 1).is_some(),
        };
        ends_in_a_string || !follower_fits
    }
}
