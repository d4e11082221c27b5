//! Fields, methods and variants.

use sfnd_semantics::{Declared, Home, Member, Resolution, Ty};
use sfnd_syntax::ast::{ExprKind, Ident, ItemKind, PatternKind, Stmt, StmtKind};
use sfnd_syntax::{Node, Span, Token, TokenKind};

use super::{Completer, Completion, Nearness};
use crate::SymbolKind;
use crate::hover::member_signature;

impl<'a> Completer<'_, 'a> {
    /// After a dot.
    pub(super) fn members(&mut self, ancestors: &[Node<'a>]) -> Option<()> {
        let (file, model) = (self.file, &self.file.semantics.model);
        let (receiver, expected) = match ancestors {
            [_, Node::Expr(whole), ..] if let ExprKind::Member { object, .. } = whole.kind => {
                (file.semantics.ty(object), file.semantics.expected(whole))
            }
            // In the path of a literal, a pattern or a type.
            _ => {
                let dot = file.tree().token_before(self.typed.start)?;
                let owner = file.tree().token_before(dot.span.start)?;
                (model.global(owner.span.text(file.text))?.ty, Ty::Unknown)
            }
        };
        if let Ty::Static(&owner) = receiver {
            self.variants(model.instance(owner, &[]));
            for method in owner
                .method_names()
                .filter_map(|it| model.method(owner, it))
            {
                let nearness = if method.takes_self() {
                    Nearness::Ambient
                } else {
                    Nearness::File
                };
                self.offer_member(method, nearness, false);
            }
            return Some(());
        }
        if let Ty::Record(fields) = receiver.target() {
            for &(name, ty) in *fields {
                let spell =
                    move || Completion::new(name, SymbolKind::Field, format!("{name}: {ty}"));
                self.offer(name, Nearness::Local, spell);
            }
        }
        model.for_each_owner(receiver, &mut |owner| {
            let (declared, variant) = (owner.declared, owner.variant);
            for field in
                (declared.fields(variant)).filter_map(|it| model.field(declared, variant, &it.name))
            {
                let nearness =
                    self.nearness_of(model.member_type(field, owner), expected, Nearness::Local);
                self.offer_member(field, nearness, true);
            }
            let methods = declared
                .method_names()
                .filter_map(|it| model.method(declared, it));
            for method in methods.filter(|it| it.takes_self()) {
                self.offer_member(method, Nearness::File, true);
            }
        });
        Some(())
    }

    /// The fields that a literal or a pattern does not have yet.
    pub(super) fn field_names(&mut self) -> Option<()> {
        let (tree, semantics) = (self.file.tree(), &self.file.semantics);
        let token = tree
            .token_at(self.typed.end)
            .filter(|it| it.kind == TokenKind::Name)?;
        let (owner, variant, written): (_, _, Vec<&str>) = match tree.ancestors(token.span)[..] {
            [Node::Name(_), Node::FieldValue(_), Node::Expr(literal), ..] => {
                let (fields, variant) = match literal.kind {
                    ExprKind::Struct(it) => (it.fields, self.shape(it.path)?.1),
                    ExprKind::Object(fields) => (fields, None),
                    _ => return None,
                };
                let written = fields.iter().map(|it| it.name.name).collect();
                (semantics.ty(literal).declared()?, variant, written)
            }
            [
                Node::Name(_),
                Node::FieldPattern(_),
                Node::Pattern(pattern),
                ..,
            ] => {
                let PatternKind::Destructure { path, fields } = pattern.kind else {
                    return None;
                };
                let (owner, variant) = self.shape(path)?;
                (
                    owner,
                    variant,
                    fields.iter().map(|it| it.name.name).collect(),
                )
            }
            _ => self.stray_literal(token)?,
        };
        let unwritten = owner
            .fields(variant)
            .filter(|it| !written.contains(&it.name.as_str()));
        for field in unwritten.filter_map(|it| semantics.model.field(owner, variant, &it.name)) {
            self.offer_member(field, Nearness::Local, true);
        }
        Some(())
    }

    /// The struct of a `Name { ` that stands in no declaration, and the fields that are written so far.
    fn stray_literal(&self, word: Token) -> Option<(Declared<'a>, Option<u32>, Vec<&'a str>)> {
        let (file, tree) = (self.file, self.file.tree());
        let ancestors = tree.ancestors(word.span);
        let is_declaration =
            |it: &Node| matches!(it, Node::Item(it) if !matches!(it.kind, ItemKind::Error));
        let brace = file.open_brackets(word.span.start).next()?;
        if brace.kind != TokenKind::OpenBrace || ancestors.iter().any(is_declaration) {
            return None;
        }
        let (model, name) = (&file.semantics.model, tree.token_before(brace.span.start)?);
        let owner = model.declared_in(
            Home::Module(model.program.this()),
            name.span.text(file.text),
        )?;
        let inside = tree.tokens_in(Span::new(brace.span.end, word.span.start));
        let names = inside
            .windows(2)
            .filter(|it| it[1].kind == TokenKind::Colon);
        let written = names.map(|it| it[0].span.text(file.text)).collect();
        owner.is_struct().then_some((owner, None, written))
    }

    /// The struct, or the enum and its variant, that the path of a literal or a pattern names.
    fn shape(&self, path: &[Ident<'a>]) -> Option<(Declared<'a>, Option<u32>)> {
        match self.file.semantics.resolution_of(*path.last()?) {
            Resolution::Member(member) => Some((member.owner, member.variant_index())),
            Resolution::Global(sfnd_semantics::Global {
                ty: Ty::Static(owner),
                ..
            }) => Some((**owner, None)),
            _ => None,
        }
    }

    /// In `value.variant == "`.
    pub(super) fn variant_strings(&mut self, string: Token) -> Option<()> {
        let operator = self.file.tree().token_before(string.span.start)?;
        let read = self.file.tree().token_before(operator.span.start)?;
        let name = self
            .file
            .name_at(read.span.start)
            .ok()
            .filter(|it| it.text == "variant")?;
        let is_compared = matches!(operator.kind, TokenKind::Equal | TokenKind::NotEqual);
        if let (ExprKind::Member { object, .. }, true) = (name.expression?.kind, is_compared) {
            self.variants(self.file.semantics.ty(object));
        }
        Some(())
    }

    /// At the start of an arm.
    pub(super) fn patterns(&mut self, statement: &Stmt<'a>) {
        if let StmtKind::Match { scrutinee, .. } = statement.kind {
            self.qualified_variants(self.file.semantics.ty(scrutinee));
        }
        self.values(None);
    }

    /// Each variant of an enum, by its own name.
    pub(super) fn variants(&mut self, ty: Ty<'a>) {
        for variant in self.variants_of(ty) {
            self.offer_member(variant, Nearness::Local, false);
        }
    }

    /// Each as `Shape.Circle`, under the name that this file has for the enum.
    pub(super) fn qualified_variants(&mut self, ty: Ty<'a>) -> Option<()> {
        let model = &self.file.semantics.model;
        let owner = ty.target().declared().filter(|it| it.is_enum())?;
        let mut names = [owner.name()].into_iter().chain(model.top_level_names());
        let name = names.find(|it| model.global(it).and_then(|it| it.declared) == Some(owner))?;
        for variant in self.variants_of(ty) {
            let label = format!("{name}.{}", variant.name());
            self.offer(&label.clone(), Nearness::Expected, move || {
                Completion::new(&label, SymbolKind::Variant, member_signature(variant))
            });
        }
        Some(())
    }

    fn variants_of(&self, ty: Ty<'a>) -> Vec<&'a Member<'a>> {
        let model = &self.file.semantics.model;
        let of = |owner: Declared<'a>| {
            owner
                .variant_names()
                .filter_map(move |it| model.variant(owner, it))
        };
        ty.target().declared().into_iter().flat_map(of).collect()
    }

    fn offer_member(&mut self, member: &'a Member<'a>, nearness: Nearness, is_bound: bool) {
        self.offer(member.name(), nearness, move || {
            let skipped = usize::from(is_bound && member.takes_self());
            Completion::new(
                member.name(),
                SymbolKind::of_member(member),
                member_signature(member),
            )
            .calling(
                member
                    .as_method()
                    .map(|it| &it.signature.parameters[skipped..]),
            )
        });
    }
}
