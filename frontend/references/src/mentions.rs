//! What the semantic layer knows of one declaration's names, sorted for a build.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_resolve::NodeId;
use sfnd_semantics::{
    Home, Local, LocalKind, Occurrence, Origin, Resolution, Semantics, Ty, visit,
};
use sfnd_syntax::Span;
use sfnd_syntax::ast::{Expr, ExprKind, Function, Ident, Item, ItemKind};

use crate::{Call, DefaultValue, Indirect, MethodCall, Receiver, Symbol};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// With this many arguments.
    Callee(u32),
    Value,
    Type,
    /// It may be no top-level name at all.
    Doubtful,
    /// After a dot, where a free function may stand in for a method.
    Method,
}

/// A name that no local binds.
#[derive(Debug, Clone, Copy)]
pub struct Mention<'a> {
    pub name: Ident<'a>,
    pub role: Role,
    pub is_in_signature: bool,
}

#[derive(Default)]
pub struct Mentions<'a> {
    pub names: Vec<Mention<'a>>,
    /// Wherever a local that [can be renamed](is_renamable) is used.
    pub variables: Vec<Ident<'a>>,
    /// Each before those in its receiver.
    pub method_calls: Vec<MethodCall>,
    pub defaults: Vec<DefaultValue>,
}

pub struct Reader<'s, 'a> {
    semantics: &'s Semantics<'a>,
    occurrences: Vec<Occurrence<'a>>,
    text: &'a str,
}

impl<'s, 'a> Reader<'s, 'a> {
    pub fn new(semantics: &'s Semantics<'a>, text: &'a str) -> Self {
        Self {
            semantics,
            occurrences: semantics.occurrences(),
            text,
        }
    }

    pub fn read(&self, item: &'a Item<'a>) -> Mentions<'a> {
        let mut mentions = Mentions::default();
        let (mut callees, mut labels) = (FxHashMap::default(), FxHashSet::default());
        let occurrences = self.within(
            item.decorators
                .iter()
                .fold(item.span, |all, it| all.to(it.span)),
        );
        if !occurrences.is_empty() {
            visit::item(item, &mut |expression| match expression.kind {
                ExprKind::Call {
                    callee, arguments, ..
                } => {
                    callees.insert(callee.id, arguments.len() as u32);
                    let call = self.method_call(expression, callee, arguments.len() as u32);
                    mentions.method_calls.extend(call);
                }
                ExprKind::Object(fields) => labels.extend(fields.iter().map(|it| it.name.span)),
                ExprKind::Struct(it) => labels.extend(it.fields.iter().map(|it| it.name.span)),
                _ => {}
            });
        }
        let code = code_of(item);
        for &Occurrence {
            name,
            resolution,
            expression,
        } in occurrences
        {
            let arguments = expression.and_then(|it| callees.get(&it.id));
            let role = match (resolution, expression.map(|it| it.kind)) {
                (Resolution::Local(local) | Resolution::Uncapturable(local), _) => {
                    let is_renamable = is_renamable(&self.semantics[local]);
                    mentions.variables.extend(is_renamable.then_some(name));
                    continue;
                }
                (Resolution::Member(it), _) if it.owner.home != Home::Builtin => continue,
                (_, Some(ExprKind::Member { .. })) if arguments.is_some() => Role::Method,
                (Resolution::Member(_), _) => continue,
                (_, Some(ExprKind::Serve(arguments))) => Role::Callee(arguments.len() as u32),
                (_, Some(ExprKind::Name(_))) => {
                    arguments.map_or(Role::Value, |it| Role::Callee(*it))
                }
                (_, Some(_)) => continue,
                (_, None) if labels.contains(&name.span) => continue,
                (Resolution::Unknown, None) => Role::Doubtful,
                // A decorator.
                (_, None) if self.text[..name.span.start as usize].ends_with('@') => Role::Value,
                (_, None) => Role::Type,
            };
            let next = code.partition_point(|it| it.end <= name.span.start);
            let is_in_code = code.get(next).is_some_and(|it| it.start <= name.span.start);
            mentions.names.push(Mention {
                name: head(name),
                role,
                is_in_signature: expression.is_none() && role != Role::Value && !is_in_code,
            });
        }
        for function in functions_of(item) {
            let is_method = matches!(item.kind, ItemKind::Struct(_));
            mentions.defaults.extend(self.defaults(function, is_method));
        }
        mentions
    }

    /// Each use of a name of the runtime, of an implicit provider or of the language.
    pub fn ambient_names(&self) -> impl Iterator<Item = &'a str> {
        let is_ambient = |it: &&Occurrence| matches!(it.resolution, Resolution::Global(it) if matches!(it.origin, Origin::Ambient | Origin::Implicit));
        self.occurrences
            .iter()
            .filter(is_ambient)
            .map(|it| it.name.name)
    }

    fn within(&self, span: Span) -> &[Occurrence<'a>] {
        let place = |at: u32| {
            self.occurrences
                .partition_point(|it| it.name.span.start < at)
        };
        &self.occurrences[place(span.start)..place(span.end)]
    }

    fn defaults(&self, function: &Function<'a>, is_method: bool) -> Vec<DefaultValue> {
        let is_generic = |it: &Occurrence| matches!(it.resolution, Resolution::Local(it) if matches!(self.semantics[it].kind, LocalKind::TypeParameter));
        let is_parameter = |it: &Occurrence| {
            let is_name = it.expression.is_some_and(|it| it.as_name().is_some());
            let mut parameters = function.parameters.iter();
            is_name
                && matches!(it.resolution, Resolution::Missing)
                && parameters.any(|parameter| parameter.name.name == it.name.name)
        };
        let parameters = (0..).zip(function.parameters);
        let defaults = parameters.filter_map(|(place, parameter)| {
            let value = parameter.default?;
            let names = Some(self.within(value.span)).filter(|it| !it.is_empty())?;
            let uses_parameter = names.iter().any(is_parameter);
            let annotation = parameter.annotation.filter(|annotation| {
                let is_of_self = annotation.names.iter().any(|it| it.name == "Self");
                let mut all = names.iter().chain(self.within(annotation.span));
                !uses_parameter && !is_of_self && !all.any(is_generic)
            });
            Some(DefaultValue {
                method: is_method.then(|| function.name.name.into()),
                parameter: place,
                value: value.span,
                standalone_type: annotation.map(|it| it.span),
                uses_parameter,
                effects: function.effects.span,
            })
        });
        defaults.collect()
    }

    fn method_call(
        &self,
        call: &Expr<'a>,
        callee: &Expr<'a>,
        arguments: u32,
    ) -> Option<MethodCall> {
        let ExprKind::Member { object, member } = callee.kind else {
            return None;
        };
        let is_static = matches!(self.semantics.ty(object), Ty::Static(_));
        let receiver = match self.semantics.resolution(callee) {
            Resolution::Member(it) => match it.owner.home {
                Home::Module(module) if it.owner.is_struct() && it.as_method().is_some() => {
                    Receiver::Struct(Symbol {
                        module: NodeId(module.0),
                        name: it.owner.name().into(),
                    })
                }
                Home::Runtime if it.as_method().is_some() => Receiver::Unknown,
                _ if it.owner.is_interface() => Receiver::Unknown,
                _ => Receiver::Other,
            },
            Resolution::Missing => Receiver::Other,
            _ => Receiver::Unknown,
        };
        let is_typed_name = match self.semantics.local(object) {
            Some(local) => {
                let in_scope = self.semantics.locals_at(object.span.start);
                let namesakes = in_scope.filter(|it| it.1.name.name == local.name.name);
                is_renamable(local) && namesakes.count() < 2
            }
            None => object.as_name().is_some(),
        };
        let is_generic = self
            .semantics
            .ty(object)
            .target()
            .declared()
            .is_some_and(|it| it.is_generic());
        let before = self.text[..member.span.start as usize]
            .trim_end()
            .strip_suffix('.');
        let after = self.text[member.span.end as usize..]
            .trim_start()
            .strip_prefix('(');
        let indirect = before.zip(after).filter(|_| !is_typed_name && !is_generic);
        Some(MethodCall {
            name: member.name.into(),
            call: Call {
                arguments: arguments + u32::from(!is_static),
                span: member.span,
            },
            receiver,
            indirect: indirect.map(|(before, after)| Indirect {
                start: call.span.start,
                joint: Span::new(before.len() as u32, (self.text.len() - after.len()) as u32),
            }),
        })
    }
}

/// A field in a pattern must keep its name, and a bare pattern may be meant as a variant or a constant.
pub fn is_renamable(local: &Local) -> bool {
    matches!(
        local.kind,
        LocalKind::Let(_) | LocalKind::Parameter(_) | LocalKind::Element { .. } | LocalKind::Thrown
    )
}

/// `Shape` of `Shape.Circle`.
fn head(name: Ident) -> Ident {
    let (Span { start, .. }, name) = (name.span, name.name.split('.').next().unwrap_or_default());
    let span = Span::new(start, start + name.len() as u32);
    Ident { name, span }
}

fn functions_of<'a>(item: &Item<'a>) -> &'a [Function<'a>] {
    match item.kind {
        ItemKind::Function(it) | ItemKind::ExternFunction(it) => std::slice::from_ref(it),
        ItemKind::Struct(it) => it.methods,
        _ => &[],
    }
}

/// The parts of a declaration that its users do not see, in order.
fn code_of(item: &Item) -> Vec<Span> {
    match item.kind {
        ItemKind::Global(it) | ItemKind::ExternVariable(it) => vec![it.value_span],
        ItemKind::Test(_) => vec![item.span],
        _ => {
            let of_function = |it: &Function| {
                let defaults = it.parameters.iter().filter_map(|it| Some(it.default?.span));
                Vec::from_iter(defaults.chain([it.body.span]))
            };
            functions_of(item).iter().flat_map(of_function).collect()
        }
    }
}
