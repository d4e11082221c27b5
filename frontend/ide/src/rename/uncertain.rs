//! Places that spell the old name, and that cannot be told to mean the subject or not to.

use sfnd_semantics::{Home, LocalId, Ty};
use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, StmtKind};
use sfnd_syntax::{Node, Span};

use super::Subject;
use crate::definition::{Definition, Owner};
use crate::file::File;
use crate::names::{Meaning, Name};
use crate::{Location, Refusal, RefusalKind, SymbolKind, Workspace, words};

#[derive(Default)]
pub(super) struct Doubts {
    /// In text that a syntax error has spoilt.
    spoilt: Vec<Location>,
    /// Members of values whose types are not known, or are several.
    untyped: Vec<Location>,
    /// Strings that spell a variant, and are not compared with any `.variant` where they stand.
    strings: Vec<Location>,
}

impl Doubts {
    pub fn of<'a>(file: &File<'a>, subject: &Subject) -> Self {
        let mut doubts = Self::default();
        let local_body = match &subject.definitions[0] {
            Definition::Local(it) => file.semantics.body_at(it.span.start),
            _ => None,
        };
        for start in words::find(file.text, &subject.name) {
            let span = Span::new(start, start + subject.name.len() as u32);
            let is_known = |it: &Name<'a>| file.definition(it.meaning).is_some();
            if file.parsed.module.contains_error(span)
                && local_body.is_none_or(|it| it.item.span.covers(span))
                && !file.names_in(span).iter().any(is_known)
                && file
                    .tree()
                    .token_at(start)
                    .is_some_and(|it| it.kind.is_word())
            {
                doubts.spoilt.push(file.location(span));
            }
        }
        if let Definition::Member(_, member) = &subject.definitions[0] {
            let untyped = file
                .names()
                .iter()
                .filter(|it| it.text == member.name && file.is_untyped(it, member.kind));
            doubts
                .untyped
                .extend(untyped.map(|it| file.location(it.span)));
            file.semantics.for_each_expression(|it| {
                if matches!(it.kind, ExprKind::String { text, .. } if text == member.name)
                    && member.kind == SymbolKind::Variant
                    && file.names_in(it.span).is_empty()
                {
                    doubts.strings.push(file.location(it.span));
                }
            });
        }
        // A string needs no type to come here, as a member does.
        if !doubts.untyped.is_empty() && !file.reaches(subject) {
            doubts.untyped.clear();
        }
        doubts
    }
}

impl Workspace<'_> {
    pub(super) fn require_certainty<'d>(
        &self,
        subject: &Subject,
        doubts: impl Iterator<Item = &'d Doubts> + Clone,
    ) -> Result<(), Refusal> {
        let name = &subject.name;
        let all = |of: fn(&Doubts) -> &Vec<Location>| {
            Vec::from_iter(doubts.clone().flat_map(of).cloned())
        };
        let refuse = |places: Vec<Location>, message| match places.is_empty() {
            true => Ok(()),
            false => Err(Refusal::new(RefusalKind::Conflict, message).at(places)),
        };
        refuse(
            all(|it| &it.spoilt),
            format!("a syntax error hides what `{name}` means here: mend it first"),
        )?;
        refuse(
            all(|it| &it.untyped),
            format!("this may be the same `{name}`, but its type is not known: declare it first"),
        )?;
        let strings = all(|it| &it.strings);
        if let (Definition::Member(owner, _), false) = (&subject.definitions[0], strings.is_empty())
        {
            let escapes = self.search(self.modules(), &["variant".into()], |it| {
                it.variant_escape(owner)
            })?;
            if let Some(escape) = escapes.into_iter().flatten().next() {
                let message = format!(
                    "a `.variant` of `{}` is passed on, and may be compared with the string \"{name}\"",
                    owner.name
                );
                return refuse([vec![escape], strings].concat(), message);
            }
        }
        Ok(())
    }
}

impl<'a> File<'a> {
    fn is_untyped(&self, name: &Name<'a>, kind: SymbolKind) -> bool {
        let object = name.expression.and_then(|it| match it.kind {
            ExprKind::Member { object, .. } => Some(self.semantics.ty(object).target()),
            _ => None,
        });
        let is_string = self.text[..name.span.start as usize].ends_with('"');
        match (name.meaning, object) {
            (_, Some(Ty::Union(_))) => kind != SymbolKind::Variant,
            // A record has fields of its own, and a namespace functions.
            (_, Some(Ty::Record(_) | Ty::Static(_) | Ty::Channel(_))) => false,
            (Meaning::UnknownMember, None) if is_string => kind == SymbolKind::Variant,
            (Meaning::UnknownMember, None) => kind != SymbolKind::Method,
            (Meaning::UnknownMember, Some(_)) => true,
            _ => false,
        }
    }

    /// Whether a value of one of the subject's types could come here.
    fn reaches(&self, subject: &Subject) -> bool {
        let graph = self.workspace.graph;
        let starts = graph
            .scope(self.node)
            .providers
            .iter()
            .copied()
            .chain([self.node]);
        let mut reached = starts.clone().chain(graph.reachable_from(starts));
        reached.any(|node| {
            subject
                .definitions
                .iter()
                .any(|it| it.path() == Some(&graph[node].path))
        })
    }

    /// The first `.variant` of an enum that goes where its comparisons cannot be seen.
    fn variant_escape(&self, of: &Owner) -> Option<Location> {
        let escapes = |name: &&Name<'a>| {
            let Some(
                read @ Expr {
                    kind: ExprKind::Member { object, .. },
                    ..
                },
            ) = name.expression
            else {
                return false;
            };
            name.text == "variant"
                && name
                    .meaning
                    .member()
                    .is_some_and(|it| it.owner.home == Home::Builtin)
                && (self.semantics.ty(object).target().declared())
                    .is_some_and(|it| self.owner(it) == *of)
                && self.escapes(read)
        };
        self.names()
            .iter()
            .find(escapes)
            .map(|it| self.location(it.span))
    }

    fn escapes(&self, value: &Expr) -> bool {
        let ancestors = self.tree().ancestors(value.span);
        let parent = ancestors.iter().find(|it| it.span() != value.span);
        let is_seen = |other: &Expr| match other.kind {
            ExprKind::String { .. } => true,
            ExprKind::Member { member, .. } => member.name == "variant",
            _ => false,
        };
        match parent {
            Some(Node::Stmt(statement)) => !matches!(statement.kind, StmtKind::Match { .. }),
            // Inference follows one copy, and sees nothing of a copy of that.
            Some(Node::Let(copy)) if !copy.mutable && value.as_name().is_none() => {
                let is_copy = |id: LocalId| self.semantics[id].name == copy.name;
                let uses = self
                    .names()
                    .iter()
                    .filter(|it| matches!(it.meaning, Meaning::Local(id) if is_copy(id)));
                ancestors.iter().all(|it| !matches!(it, Node::Block(_)))
                    || uses
                        .filter_map(|it| it.expression)
                        .any(|it| self.escapes(it))
            }
            Some(Node::Expr(parent)) => match parent.kind {
                ExprKind::Binary {
                    operator: BinaryOperator::Add,
                    ..
                }
                | ExprKind::String { .. } => false,
                ExprKind::Binary { left, right, .. } => {
                    !is_seen(if left.id == value.id { right } else { left })
                }
                ExprKind::Call { .. } => self
                    .call_parts(parent)
                    .is_none_or(|it| self.module_of(it.0.meaning).is_some()),
                _ => true,
            },
            _ => true,
        }
    }
}
