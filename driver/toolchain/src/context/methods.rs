//! Which method each call means. Unless the receiver is a variable, `sfn` goes by the
//! method's name alone and takes the first struct that has it, whatever the receiver is.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::{BuildPlan, DefinitionId, MethodCall, Receiver};

use super::Selection;
use super::rewrite::Qualified;

/// After a bare name `sfn` takes these for an array's, so it cannot build `Stack.push(stack, 1)`.
const ARRAY_METHODS: [&str; 2] = ["push", "concat"];

#[derive(Default)]
pub struct Methods<'s> {
    pub to_qualify: Vec<Qualified<'s>>,
    /// Methods that are never meant, and that would be taken for those of a string or an array.
    pub to_hide: FxHashSet<(DefinitionId, &'s str)>,
    /// Each with two structs that it may mean.
    pub ambiguous: Vec<(&'s MethodCall, [DefinitionId; 2])>,
    /// The structs in sight that have each method.
    pub owners: FxHashMap<&'s str, Vec<DefinitionId>>,
}

impl<'s> Methods<'s> {
    pub fn of(plan: &'s BuildPlan, selection: &'s Selection) -> Self {
        let (module, code) = (selection.module, &plan.code[selection.module as usize]);
        let mut methods = Self::default();
        let own = plan.definitions_of(module);
        for id in own.chain(selection.shown.iter().map(|it| it.0)) {
            for method in &plan.definition(id).methods {
                methods.owners.entry(method).or_default().push(id);
            }
        }
        let mut contested = FxHashSet::default();
        for call in code.method_calls.iter().filter(|it| it.indirect.is_some()) {
            let owners = methods.owners.get(&*call.name).map_or(&[][..], |it| it);
            match (call.receiver, owners) {
                (Receiver::Struct(_), [_]) if ARRAY_METHODS.contains(&&*call.name) => {}
                (Receiver::Struct(meant), _) => {
                    (methods.to_qualify).extend(selection.type_name(meant).map(|it| (call, it)));
                }
                (Receiver::Unknown, &[first, second, ..]) => {
                    methods.ambiguous.push((call, [first, second]));
                }
                (Receiver::Other, [_, ..]) => _ = contested.insert(&*call.name),
                _ => {}
            }
        }
        for name in contested {
            let calls = code.method_calls.iter().filter(|it| it.name == name);
            let unmeant = methods.owners[name].iter().filter(|id| {
                let may_mean = |it: &MethodCall| {
                    [Receiver::Unknown, Receiver::Struct(**id)].contains(&it.receiver)
                };
                !calls.clone().any(may_mean)
            });
            methods.to_hide.extend(unmeant.map(|id| (*id, name)));
        }
        methods
    }
}
