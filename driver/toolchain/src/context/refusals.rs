//! What no choice of names can make right.

use sfnd_protocol::{BuildPlan, ByteRange, Call, DefaultValue, DefinitionId, Receiver};

use super::{Methods, Selection};

pub struct Refusal {
    pub message: String,
    /// Each is a module, a range in it and what stands there.
    pub places: Vec<(u32, ByteRange, &'static str)>,
    pub help: &'static str,
}

pub fn refusals(plan: &BuildPlan, selection: &Selection, methods: &Methods) -> Vec<Refusal> {
    let (module, code) = (selection.module, &plan.code[selection.module as usize]);
    let declared = |id: DefinitionId, label| (id.module, plan.definition(id).range, label);
    let clashes = code.clashes.iter().map(|clash| Refusal {
        message: format!("`{}` has two meanings here", clash.name),
        places: vec![
            (module, clash.range, ""),
            declared(clash.first, "one is declared here"),
            declared(clash.second, "and the other here"),
        ],
        help: "import the one that is meant, and the other under a new name with `as`",
    });
    let calls = methods
        .ambiguous
        .iter()
        .map(|(call, [first, second])| Refusal {
            message: format!("`sfn` cannot tell whose `{}` this is", call.name),
            places: vec![
                (module, call.call.range, ""),
                declared(*first, "this struct has one"),
                declared(*second, "and so has this"),
            ],
            help: "put the receiver in a variable, with its type written out",
        });
    let mut refusals = Vec::from_iter(clashes.chain(calls));

    let mut refuse_if_left_out = |owner: DefinitionId, default: &DefaultValue, call: Call| {
        let is_right_here = owner.module == module && !default.uses_parameter;
        if default.standalone_type.is_none()
            && !is_right_here
            && call.arguments <= default.parameter
        {
            refusals.push(Refusal {
                message: "`sfn` would read this default with the names of its caller".to_owned(),
                places: vec![
                    (module, call.range, "this call leaves the argument out"),
                    (owner.module, default.value, "the default is written here"),
                ],
                help: match default.uses_parameter {
                    true => "pass the argument, since a default cannot use another parameter",
                    false => "pass the argument, or give the parameter a type that is not generic",
                },
            });
        }
    };
    for (id, call) in code
        .names
        .iter()
        .filter_map(|it| it.meaning.zip(it.shortest_call))
    {
        let defaults = plan.definition(id).defaults.iter();
        (defaults.filter(|it| it.method.is_none())).for_each(|it| refuse_if_left_out(id, it, call));
    }
    for call in &code.method_calls {
        let owners = match &call.receiver {
            Receiver::Struct(owner) => std::slice::from_ref(owner),
            Receiver::Unknown => methods.owners.get(&*call.name).map_or(&[][..], |it| it),
            Receiver::Other => &[],
        };
        for &id in owners {
            let defaults = plan.definition(id).defaults.iter();
            let defaults = defaults.filter(|it| it.method.as_ref() == Some(&call.name));
            defaults.for_each(|it| refuse_if_left_out(id, it, call.call));
        }
    }
    refusals
}
