//! Imports and export lists.

use super::Parser;
use crate::ast::{Ident, Import, ImportedName, ItemKind};
use crate::lexer::TokenKind::{As, CloseBrace, Comma, End, OpenBrace, Semicolon, Star};
use crate::lexer::kinds;
use crate::{ErrorKind, Expected, LaterForm, Span};

impl<'a> Parser<'a> {
    pub(super) fn import(&mut self) -> ItemKind<'a> {
        let keyword = self.advance();
        if self.at(Star) {
            return self.wildcard(keyword, false);
        }
        let names = self.imported_names();
        if !self.eat_word("from") {
            self.report_unexpected(Expected::From);
        }
        let specifier = self.specifier();
        self.import_item(keyword, false, names, specifier)
    }

    pub(super) fn export(&mut self) -> ItemKind<'a> {
        let keyword = self.advance();
        if self.at(Star) {
            return self.wildcard(keyword, true);
        }
        let names = self.imported_names();
        if !self.eat_word("from") {
            if !self.kind().is_string() {
                if !self.admits_open_export(keyword) {
                    self.skip_rest_of_item();
                }
                return ItemKind::Export(names);
            }
            self.report_unexpected(Expected::From);
        }
        let specifier = self.specifier();
        self.import_item(keyword, true, names, specifier)
    }

    fn import_item(
        &self,
        keyword: Span,
        reexport: bool,
        names: &'a [ImportedName<'a>],
        specifier: Ident<'a>,
    ) -> ItemKind<'a> {
        ItemKind::Import(self.alloc(Import {
            specifier,
            reexport,
            names,
            span: keyword.to(self.gap()),
        }))
    }

    fn admits_open_export(&mut self, keyword: Span) -> bool {
        let form = match self.kind() {
            End => LaterForm::FinalOpenExport,
            _ if self.at_declaration() => LaterForm::OpenExport,
            _ => return false,
        };
        self.admits(form, keyword.to(self.gap()))
    }

    /// `* [as name] from "x";` names a module, and nothing in it.
    fn wildcard(&mut self, keyword: Span, reexport: bool) -> ItemKind<'a> {
        self.report(ErrorKind::WildcardImport, self.span());
        let end = self.find(kinds![Semicolon]);
        let string = (self.position..end).find(|&index| self.tokens[index].kind.is_string());
        self.skip_until(string.unwrap_or(end));
        let first = self.position;
        self.position += usize::from(string.is_some());
        let specifier = self.unquoted(self.span_from(first));
        self.skip_until(end);
        self.advance();
        self.import_item(keyword, reexport, &[], specifier)
    }

    fn imported_names(&mut self) -> &'a [ImportedName<'a>] {
        self.eat_or_report(OpenBrace);
        let mut names = self.list(4);
        while self.kind().is_word() {
            let name = self.any_token();
            let mut alias = None;
            if self.eat(As) {
                alias = self.kind().is_word().then(|| self.any_token());
                if alias.is_none() {
                    self.report_unexpected(Expected::Name);
                }
            }
            names.push(ImportedName {
                name,
                alias,
                span: name.span.to(self.gap()),
            });
            if !self.eat(Comma) && self.kind().is_word() {
                self.report_missing(Comma);
            }
        }
        self.eat_or_report(CloseBrace);
        if self.eat(CloseBrace) {
            self.report_skipped(self.position - 1, Expected::FromOrSemicolon);
        }
        names.into_bump_slice()
    }

    /// The specifier and the `;`. If it is no string, all up to the next `;` is taken for it.
    fn specifier(&mut self) -> Ident<'a> {
        let first = self.position;
        if self.kind().is_string() {
            self.advance();
        } else {
            self.report_unexpected(Expected::Specifier);
            self.position = self.find(kinds![Semicolon]);
        }
        let specifier = self.unquoted(self.span_from(first));
        self.eat_or_report(Semicolon);
        specifier
    }

    fn skip_rest_of_item(&mut self) {
        if !matches!(self.kind(), Semicolon | End) {
            let first = self.position;
            self.position = self.find(kinds![Semicolon]);
            self.report_skipped(first, Expected::Token(Semicolon));
            self.advance();
        } else {
            self.eat_or_report(Semicolon);
        }
    }

    /// A specifier that has lost a quote runs on to the next one, so only its first line is kept.
    fn unquoted(&self, span: Span) -> Ident<'a> {
        let first_line = span.text(self.text).lines().next().unwrap_or_default();
        Ident {
            name: first_line.trim_matches('"'),
            span,
        }
    }
}
