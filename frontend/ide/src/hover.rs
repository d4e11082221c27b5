//! What a name is, for a person to read.

use sfnd_resolve::path;
use sfnd_semantics::{Declared, LocalKind, Member, MemberKind, Ty};
use sfnd_syntax::{Arena, DeclarationKind, Node, Span, SyntaxTree};

use crate::file::File;
use crate::names::{Meaning, Name};
use crate::{Cursor, Refusal, RefusalKind, Workspace, outline};

/// Members that the description of a type lists.
const MOST_MEMBERS: usize = 24;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Description {
    pub span: Span,
    /// A declaration without its bodies, or a name with its type.
    pub signature: String,
    /// The type that has it, or the module if that is another.
    pub container: Option<String>,
    pub effects: Vec<String>,
    pub comment: Option<String>,
}

impl Workspace<'_> {
    pub fn hover(&self, cursor: Cursor) -> Result<Description, Refusal> {
        self.at(cursor, |file, offset| {
            let name = file.name_at(offset)?;
            let nothing = || {
                let message = format!("nothing is known of `{}`", name.text);
                Refusal::new(RefusalKind::NoSymbol, message)
            };
            Ok(Description {
                span: name.span,
                signature: file.signature(name).ok_or_else(nothing)?,
                container: file.container(name.meaning),
                effects: file
                    .effects_of(name)
                    .iter()
                    .map(|it| it.to_string())
                    .collect(),
                comment: file.comment(name.meaning),
            })
        })
    }
}

impl<'a> File<'a> {
    fn signature(&self, name: &Name<'a>) -> Option<String> {
        let ty = self.type_of(name);
        Some(match name.meaning {
            Meaning::Local(id) => {
                let mut local = self.semantics[id];
                local.ty = ty;
                self.local_symbol(&local).signature
            }
            Meaning::Declaration(declared) => match &declared.declaration.kind {
                DeclarationKind::Global(it) if it.ty.is_none() && !ty.is_unknown() => {
                    format!("{}: {ty}", declared.declaration.signature())
                }
                _ => with_members(declared),
            },
            Meaning::Member(member) | Meaning::SharedField(member) => match member.as_field() {
                Some(field) if ty.is_fully_known() && ty != member.ty => {
                    format!(
                        "{}{}: {ty}",
                        if field.mutable { "mut " } else { "" },
                        field.name
                    )
                }
                _ => member_signature(member),
            },
            Meaning::Module(_) => format!("from \"{}\"", name.text),
            Meaning::UnknownMember if !matches!(ty, Ty::Unknown) => format!("{}: {ty}", name.text),
            _ => return None,
        })
    }

    fn container(&self, meaning: Meaning<'a>) -> Option<String> {
        if let Some(member) = meaning.member() {
            return Some(member.owner.name().to_owned());
        }
        let definition = self.definition(meaning)?;
        let file = definition.path().filter(|it| *it != self.path())?;
        let node = match meaning {
            Meaning::Module(node) => Some(node),
            _ => self.module_of(meaning),
        };
        let slug = node.and_then(|it| self.workspace.graph[it].fixed_slug());
        Some(slug.map_or_else(|| path::file_name(file).to_owned(), |it| it.to_string()))
    }

    /// The comment above the declaration.
    pub fn comment(&self, meaning: Meaning<'a>) -> Option<String> {
        if let Meaning::Local(id) = meaning {
            return self.tree().comment_above(match self.semantics[id].kind {
                LocalKind::Let(it) => Node::Let(it),
                LocalKind::Function(it, _) => Node::Function(it),
                _ => return None,
            });
        }
        let definition = self.definition(meaning)?;
        if definition.path() == Some(self.path()) {
            let parts = definition.parts(self.parsed.module);
            return self.tree().comment_above(parts.first()?.node());
        }
        let (text, arena) = (self.workspace.host.text(definition.path()?)?, Arena::new());
        let parsed = outline::declarations(&arena, &text);
        let part = *definition.parts(parsed.module).first()?;
        SyntaxTree::new(&text, &parsed).comment_above(part.node())
    }
}

pub(crate) fn member_signature(member: &Member) -> String {
    match member.kind {
        MemberKind::Field { field, .. } => field.to_string(),
        MemberKind::Method(method) => method.to_string(),
        MemberKind::Variant { variant, .. } => variant.to_string(),
    }
}

fn with_members(declared: Declared) -> String {
    let (head, members) = (
        declared.declaration.signature(),
        declared.declaration.members(),
    );
    if members.is_empty() {
        return head;
    }
    let separator = if declared.is_enum() { ',' } else { ';' };
    let lines = members.iter().take(MOST_MEMBERS);
    let mut lines = String::from_iter(lines.map(|it| format!("    {it}{separator}\n")));
    if members.len() > MOST_MEMBERS {
        lines += &format!("    // and {} more\n", members.len() - MOST_MEMBERS);
    }
    format!("{head} {{\n{lines}}}")
}
