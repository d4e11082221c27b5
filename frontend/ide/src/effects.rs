//! Why a function needs each of its effects.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_resolve::NodeId;
use sfnd_rules::taxonomy::{PURE, effect_covers as covers};
use sfnd_semantics::Ty;
use sfnd_syntax::Name;
use sfnd_syntax::ast::ExprKind;

use crate::definition::Definition;
use crate::file::{File, Focus};
use crate::{Cursor, Location, Refusal, Symbol, Workspace, names};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EffectTrace {
    pub function: Symbol,
    /// Those that it declares, then those that it lacks.
    pub effects: Vec<EffectChain>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EffectChain {
    pub effect: String,
    pub is_declared: bool,
    /// A shortest chain to a use of the effect. Failing that, one to a function that only declares
    /// it. Empty if nothing needs it.
    pub calls: Vec<EffectCall>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EffectCall {
    pub callee: String,
    pub site: Location,
}

/// A routine in a module of the program.
type Key = (NodeId, Definition);

/// A call of something that has effects.
struct Need {
    call: EffectCall,
    effects: Vec<Name>,
    /// `None` where the effect arises: the callee is built in, the runtime's, or a value.
    callee: Option<Key>,
}

struct Tracer<'t> {
    workspace: &'t Workspace<'t>,
    needs: FxHashMap<Key, Rc<[Need]>>,
}

impl Workspace<'_> {
    pub fn effects(&self, cursor: Cursor) -> Result<EffectTrace, Refusal> {
        let (node, function) = self.routine_of(cursor)?;
        let span = function.location.span;
        let (declared, needs): (Vec<Name>, Rc<[Need]>) = match node {
            Some(node) => self.with_file(node, Focus::Span(function.extent), |file| {
                let effects = file.routine_at(span.start).map_or(&[][..], |it| it.effects);
                (
                    effects.iter().map(|it| it.name.into()).collect(),
                    file.needs(&function),
                )
            })?,
            None => self.at(cursor, |file, offset| {
                Ok((
                    file.effects_of(file.name_at(offset)?).to_vec(),
                    Rc::default(),
                ))
            })?,
        };
        let mut effects = Vec::from_iter(declared.iter().filter(|it| *it != PURE));
        for needed in needs.iter().flat_map(|it| &it.effects) {
            if !effects.iter().any(|it| covers(it, needed)) {
                effects.push(needed);
            }
        }
        let mut tracer = Tracer {
            workspace: self,
            needs: FxHashMap::default(),
        };
        let chain = |effect: &Name| EffectChain {
            effect: effect.to_string(),
            is_declared: declared.contains(effect),
            calls: tracer.chain(&needs, effect),
        };
        let effects = effects.into_iter().map(chain).collect();
        Ok(EffectTrace { function, effects })
    }
}

impl Tracer<'_> {
    fn chain(&mut self, start: &Rc<[Need]>, effect: &str) -> Vec<EffectCall> {
        let mut queue = VecDeque::from([(start.clone(), Vec::new())]);
        let (mut seen, mut unused) = (FxHashSet::default(), None);
        while let Some((needs, chain)) = queue.pop_front() {
            let is_wanted = |it: &&Need| it.effects.iter().any(|it| covers(effect, it));
            let mut wanted = needs.iter().filter(is_wanted).peekable();
            if wanted.peek().is_none() {
                unused.get_or_insert_with(|| chain.clone());
            }
            for need in wanted {
                let longer = || [&chain[..], std::slice::from_ref(&need.call)].concat();
                match &need.callee {
                    None => return longer(),
                    Some(callee) if seen.insert(callee.clone()) => {
                        queue.push_back((self.needs(callee), longer()));
                    }
                    Some(_) => {}
                }
            }
        }
        unused.unwrap_or_default()
    }

    fn needs(&mut self, key: &Key) -> Rc<[Need]> {
        let (workspace, (node, definition)) = (self.workspace, key);
        let needs = self.needs.entry(key.clone()).or_insert_with(|| {
            let declared_at = match definition {
                Definition::Local(location) => Some((location.span, location.span)),
                _ => {
                    (workspace.symbols(definition).first()).map(|it| (it.location.span, it.extent))
                }
            };
            let needs = declared_at.and_then(|(span, extent)| {
                let read = |file: &File| Some(file.needs(&file.routine_at(span.start)?.symbol));
                workspace.with_file(*node, Focus::Span(extent), read).ok()?
            });
            needs.unwrap_or_default()
        });
        needs.clone()
    }
}

impl<'a> File<'a> {
    /// Those that a call of it needs.
    pub fn effects_of(&self, name: &names::Name<'a>) -> &'a [Name] {
        match (self.type_of(name).present(), name.meaning) {
            (Ty::Function(callable), _) => callable.effects,
            (_, names::Meaning::Declaration(declared)) => declared.declaration.effects(),
            _ => &[],
        }
    }

    fn needs(&self, routine: &Symbol) -> Rc<[Need]> {
        let need = |name: &names::Name<'a>| {
            let effects = self.effects_of(name).iter().filter(|it| *it != PURE);
            let effects = Vec::from_iter(effects.cloned());
            let has_body = match name.meaning {
                names::Meaning::Local(id) => {
                    matches!(
                        self.semantics[id].kind,
                        sfnd_semantics::LocalKind::Function(..)
                    )
                }
                names::Meaning::Declaration(it) => it.defined_function().is_some(),
                other => (other.member())
                    .is_some_and(|it| it.as_method().is_some() && it.owner.is_struct()),
            };
            let callee = match (name.expression.map(|it| it.kind), name.meaning.member()) {
                (Some(ExprKind::Member { .. }), Some(it)) => {
                    format!("{}.{}", it.owner.name(), name.text)
                }
                _ => name.text.to_owned(),
            };
            let site = self.location(name.span);
            let key = || {
                self.module_of(name.meaning)
                    .zip(self.definition(name.meaning))
            };
            (!effects.is_empty()).then(|| Need {
                call: EffectCall { callee, site },
                effects,
                callee: has_body.then(key).flatten(),
            })
        };
        self.callees(routine).filter_map(need).collect()
    }
}
