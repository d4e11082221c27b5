//! From the symbols of a program back to its source.

use sfnd_protocol::{
    BuildPlan, ByteRange, DefinitionId, DefinitionKind, OperationKind, PlannedModule, Receiver,
};

use crate::build::TEST_PREFIX;
use crate::context::{RENAMED, symbols};
use crate::harness::{HOOKS, symbol_name};

const LAMBDA: &str = "sfn_lambda_";
const NESTED: &str = "sfn_nested_";
const USER_MAIN: &str = "sailfin_user_main__";
const INITIALISER: &str = "sailfin_module_init__";

pub struct Places<'p> {
    plan: &'p BuildPlan,
    /// Each module under each ending that its symbols may have, longest first.
    suffixes: Vec<(String, u32)>,
    /// The entry is the first.
    modules: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SourceFunction {
    pub module: u32,
    /// As a user would say it.
    pub name: String,
    /// Where it is declared.
    pub range: Option<ByteRange>,
    pub is_test: bool,
    definition: Option<u32>,
    method: Option<String>,
}

/// Its symbols keep their plain names, and so every module can call them.
pub fn is_runtime(module: &PlannedModule) -> bool {
    module.slug.starts_with("runtime/")
}

/// Which of its module's lambdas a symbol is, and how many there are among `all`. `sfn` numbers them
/// in the order of the source, with gaps.
pub fn lambda_place<'a>(
    symbol: &'a str,
    all: impl Iterator<Item = &'a str>,
) -> Option<(usize, usize)> {
    let parse = |it: &'a str| {
        let (number, module) = it.strip_prefix(LAMBDA)?.split_once("__")?;
        Some((number.parse::<usize>().ok()?, module))
    };
    let (own, module) = parse(symbol)?;
    let siblings = Vec::from_iter(all.filter_map(parse).filter(|it| it.1 == module));
    Some((
        siblings.iter().filter(|it| it.0 < own).count(),
        siblings.len(),
    ))
}

impl<'p> Places<'p> {
    /// The runtime's modules are left out.
    pub fn new(plan: &'p BuildPlan, modules: impl IntoIterator<Item = u32>) -> Self {
        let modules = modules.into_iter();
        let modules = Vec::from_iter(modules.filter(|it| !is_runtime(&plan.modules[*it as usize])));
        let mut suffixes = Vec::new();
        for &module in &modules {
            for prefix in ["", TEST_PREFIX] {
                let slug = format!("{prefix}{}", plan.modules[module as usize].slug);
                suffixes.push((format!("__{}", symbols::suffix(&slug)), module));
            }
        }
        suffixes.sort_by_key(|it| std::cmp::Reverse(it.0.len()));
        Self {
            plan,
            suffixes,
            modules,
        }
    }

    /// `None` for those of the runtime, of libraries, and of the compiler's own making.
    pub fn function(&self, symbol: &str) -> Option<SourceFunction> {
        let symbol = symbol.replace("__async_impl", "");
        // The optimiser numbers its copies after a dot, and a generic's type arguments follow a `$`.
        let symbol = symbol.split('.').next()?;
        let (head, arguments) = symbol.split_once('$').unwrap_or((symbol, ""));
        if let Some(slug) = head.strip_prefix(INITIALISER) {
            let letters = |it: &str| it.replace('_', "");
            let mut suffixes = self.suffixes.iter();
            let (_, module) = suffixes.find(|it| letters(&it.0) == letters(slug))?;
            return Some(SourceFunction::unplaced(*module, "the module's variables"));
        }
        if head == "main" || head.starts_with(USER_MAIN) {
            return self.declared(*self.modules.first()?, "main", "");
        }
        let mut suffixes = self.suffixes.iter();
        let Some((stem, module)) =
            suffixes.find_map(|(suffix, module)| Some((head.strip_suffix(suffix)?, *module)))
        else {
            // A name with `__` is its own symbol.
            let mut modules = self.modules.iter().filter(|_| head.contains("__"));
            return modules.find_map(|it| self.declared(*it, head, arguments));
        };
        if stem.starts_with(LAMBDA) {
            return Some(SourceFunction::unplaced(module, "a lambda"));
        }
        if let Some((name, _)) = stem.strip_prefix(NESTED).and_then(|it| it.rsplit_once('_')) {
            let all = self.plan.code[module as usize].inspection.methods.iter();
            let mut namesakes = all.filter(|it| it.owner.is_empty() && it.name == name);
            let only = namesakes.next().filter(|_| namesakes.next().is_none());
            return Some(SourceFunction {
                range: only.map(|it| it.range),
                ..SourceFunction::unplaced(module, name)
            });
        }
        let declared = self.declared(module, stem, arguments);
        Some(declared.unwrap_or_else(|| SourceFunction::unplaced(module, stem)))
    }

    /// Each call of one function that another can reach, in the order of its code.
    pub fn calls(&self, caller: &SourceFunction, callee: &SourceFunction) -> Vec<ByteRange> {
        let code = &self.plan.code[caller.module as usize];
        let module = callee.module;
        let meant = callee
            .definition
            .map(|index| DefinitionId { module, index });
        let is_callee = |kind| match (kind, &callee.method) {
            (OperationKind::Call(name), None) => code.names[name as usize].meaning == meant,
            (OperationKind::MethodCall(call), Some(method)) => {
                let call = &code.method_calls[call as usize];
                Some(call.receiver) == meant.map(Receiver::Struct) && call.name == *method
            }
            _ => false,
        };
        let traces = code.traces.iter().filter(|it| {
            (it.definition, &it.method) == (caller.definition, &caller.method)
                && caller.definition.is_some()
                && meant.is_some()
        });
        let operations = traces.flat_map(|it| &it.operations);
        Vec::from_iter(
            operations
                .filter(|it| is_callee(it.kind))
                .map(|it| it.range),
        )
    }

    fn declared(&self, module: u32, stem: &str, arguments: &str) -> Option<SourceFunction> {
        let code = &self.plan.code[module as usize];
        let stem = stem.replace(RENAMED, "");
        (code.definitions.iter().zip(0..)).find_map(|(definition, index)| {
            let name = &definition.name;
            let found = |shown: String| SourceFunction {
                range: Some(definition.range),
                is_test: definition.kind == DefinitionKind::Test,
                definition: Some(index),
                ..SourceFunction::unplaced(module, &shown)
            };
            match definition.kind {
                DefinitionKind::Function => (*name == stem).then(|| found(name.clone())),
                DefinitionKind::Test if stem.strip_prefix("hook") == Some(name) => {
                    HOOKS.contains(&name.as_str()).then(|| found(name.clone()))
                }
                DefinitionKind::Test => (stem.strip_prefix("test")? == symbol_name(name))
                    .then(|| found(format!("test \"{name}\""))),
                DefinitionKind::Type => {
                    let rest = stem.strip_prefix(name)?;
                    let methods = code.inspection.methods.iter().filter(|it| {
                        let is_generic = rest.is_empty() && arguments.ends_with(&it.name);
                        it.owner == *name && (it.name == rest || is_generic)
                    });
                    let method = methods.max_by_key(|it| it.name.len())?;
                    Some(SourceFunction {
                        range: Some(method.range),
                        method: Some(method.name.clone()),
                        ..found(format!("{name}.{}", method.name))
                    })
                }
                _ => None,
            }
        })
    }
}

impl SourceFunction {
    fn unplaced(module: u32, name: &str) -> Self {
        Self {
            module,
            name: name.to_owned(),
            range: None,
            is_test: false,
            definition: None,
            method: None,
        }
    }
}
