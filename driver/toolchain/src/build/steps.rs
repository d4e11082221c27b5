//! The kinds of step: what each needs, and what it is expected to cost.

use rustc_hash::FxHashSet;
use sfnd_protocol::{BuildPlan, PlannedModule, Program, Target};
use sfnd_runner::Action;

use crate::context::Half;
use crate::parts::Group;
use crate::reach::Reach;
use crate::sources::Sources;
use crate::{Lowering, Profile, harness, is_library};

/// `sfn test` lowers a test file in a mode of its own, which accepts some code that the usual one does
/// not. `sfn emit` uses that mode for a slug that holds either of these.
pub const TEST_PREFIX: &str = "build/sailfin/test/";
const OTHER_TEST_MARK: &str = "compiler/tests/";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    /// Gives a module's interface, or half of it.
    Stage(u32, Option<Half>),
    /// Gives the IR of a unit, or of one of the build's parts.
    Emit(Unit, Option<u32>),
    /// Runs nothing: it gives as much of a unit's IR as is wanted.
    Lower(Unit),
    /// Runs nothing: it holds that IR to what the plan requires of it.
    Audit(Unit),
    Compile(Unit),
    Harness,
    /// Compiles what tells of failed asserts and crashes from inside a program.
    Reporter,
    Link(usize),
    /// Runs nothing: it records a target's program under the target's own key.
    Deliver(usize),
}

/// A test file that another imports is both a test and a module.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Unit {
    pub module: u32,
    /// The target whose tests it holds.
    pub test: Option<usize>,
}

/// A plan, read as steps.
#[derive(Clone, Copy)]
pub struct Steps<'p> {
    pub plan: &'p BuildPlan,
    pub profile: Profile,
    pub lowering: Lowering,
    pub reports_failures: bool,
}

impl Step {
    /// Whether there is another way if it fails. It then gives nothing, and nothing is said.
    pub fn is_tentative(self) -> bool {
        matches!(self, Self::Stage(_, Some(_)) | Self::Emit(_, Some(_)))
    }
}

impl Unit {
    pub fn of(module: u32) -> Self {
        Self { module, test: None }
    }
}

impl<'p> Steps<'p> {
    pub fn module(self, module: u32) -> &'p PlannedModule {
        &self.plan.modules[module as usize]
    }

    pub fn target(self, target: usize) -> &'p Target {
        &self.plan.targets[target]
    }

    pub fn program(self, target: usize) -> &'p Program {
        static NONE: Program = Program {
            entry: 0,
            modules: Vec::new(),
            runtime: Vec::new(),
        };
        self.target(target).program.as_ref().unwrap_or(&NONE)
    }

    pub fn entry(self, target: usize) -> Unit {
        Unit {
            module: self.program(target).entry,
            test: (self.profile == Profile::Test).then_some(target),
        }
    }

    /// All that its imports lead to, nearest first.
    pub fn reached(self, unit: Unit) -> Vec<u32> {
        let (mut reached, mut seen) = (Vec::new(), FxHashSet::default());
        let (mut next, mut followed) = (Some(unit.module), 0);
        while let Some(module) = next {
            let imported = self.module(module).imports.iter().map(|it| it.module);
            reached.extend(imported.filter(|it| seen.insert(*it)));
            (next, followed) = (reached.get(followed).copied(), followed + 1);
        }
        reached
    }

    /// The name under which a unit is lowered. A test file that its own imports import must keep
    /// the one by which they call it.
    pub fn slug(self, unit: Unit) -> String {
        let slug = &self.module(unit.module).slug;
        let is_unmarked_test = unit.test.is_some() && !slug.contains(OTHER_TEST_MARK);
        match is_unmarked_test && !self.reached(unit).contains(&unit.module) {
            true => format!("{TEST_PREFIX}{slug}"),
            false => slug.clone(),
        }
    }

    /// Those that are known from the start. [`Step::Lower`] and [`Step::Link`] find more.
    pub fn needs(self, step: Step, reach: &Reach) -> Vec<Step> {
        let units = |modules: &'p [u32]| modules.iter().copied().map(Unit::of);
        let audited = |unit: Unit| {
            let code = &self.plan.code[unit.module as usize];
            let has_requirements = !code.requirements.is_empty() || !code.traces.is_empty();
            [Step::Lower(unit)]
                .into_iter()
                .chain(has_requirements.then_some(Step::Audit(unit)))
        };
        match step {
            Step::Stage(..) | Step::Emit(..) | Step::Lower(_) | Step::Harness | Step::Reporter => {
                Vec::new()
            }
            Step::Audit(unit) => vec![Step::Lower(unit)],
            Step::Compile(unit) => audited(unit).collect(),
            Step::Link(target) if self.lowering == Lowering::Reached => {
                let runtime = FxHashSet::from_iter(&self.program(target).runtime);
                let needed = |step| match step {
                    Step::Compile(unit) if reach.wanted(unit.module).is_empty() => None,
                    // More of it will be wanted, once the IR of the others shows what.
                    Step::Compile(unit) if runtime.contains(&unit.module) => {
                        Some(Step::Lower(unit))
                    }
                    _ => Some(step),
                };
                self.objects(target)
                    .into_iter()
                    .filter_map(needed)
                    .collect()
            }
            Step::Link(target) => self.objects(target),
            // A library is its entry's object, but an error in any of its modules fails it.
            Step::Deliver(target) if is_library(self.target(target)) => {
                let others = units(&self.program(target).modules).flat_map(audited);
                [Step::Compile(self.entry(target))]
                    .into_iter()
                    .chain(others)
                    .collect()
            }
            Step::Deliver(target) => vec![Step::Link(target)],
        }
    }

    /// In `sfn`'s link order, which is the order in which modules initialise their variables.
    pub fn objects(self, target: usize) -> Vec<Step> {
        let program = self.program(target);
        let compile = |module: &u32| Step::Compile(Unit::of(*module));
        let mut objects = Vec::from_iter(program.runtime.iter().map(compile));
        let place = if self.profile == Profile::Test {
            0
        } else {
            objects.len()
        };
        objects.insert(place, Step::Compile(self.entry(target)));
        objects.extend(program.modules.iter().map(compile));
        if self.profile == Profile::Test && harness::is_used_by(&self.target(target).tests) {
            objects.push(Step::Harness);
        }
        objects.extend(self.reports_failures.then_some(Step::Reporter));
        objects
    }

    pub fn module_of(self, step: Step) -> Option<u32> {
        match step {
            Step::Stage(module, _) => Some(module),
            Step::Emit(unit, _) | Step::Lower(unit) | Step::Audit(unit) | Step::Compile(unit) => {
                Some(unit.module)
            }
            Step::Link(target) | Step::Deliver(target) => Some(self.program(target).entry),
            Step::Harness | Step::Reporter => None,
        }
    }

    pub fn describe(self, step: Step) -> Action {
        let name = match self.module_of(step) {
            Some(module) => &self.module(module).slug,
            None if step == Step::Reporter => "the failure reporter",
            None => "the test harness",
        };
        let category = match step {
            Step::Stage(..) => "stage",
            Step::Emit(..) | Step::Lower(_) => "lower",
            Step::Audit(_) => "audit",
            Step::Compile(_) | Step::Harness | Step::Reporter => "compile",
            Step::Link(_) | Step::Deliver(_) => "link",
        };
        let name = name.to_owned();
        Action { category, name }
    }

    /// Microseconds, and bytes of memory. Both grow with the source, and only their order matters much.
    pub fn cost(self, step: Step, sources: &Sources, parts: &[Group]) -> (u64, u64) {
        const BYTES_PER_TOKEN: u64 = 8;
        let size = match step {
            Step::Emit(_, Some(part)) => u64::from(parts[part as usize].tokens) * BYTES_PER_TOKEN,
            _ => self.module_of(step).map_or(0, |it| sources.size(it)),
        };
        let (time, time_per_byte, memory_per_byte) = match step {
            Step::Stage(_, Some(_)) => (10_000, 1, 500),
            Step::Stage(_, None) => (10_000, 15, 8_000),
            Step::Emit(..) | Step::Lower(_) => (20_000, 40, 10_000),
            Step::Compile(_) if self.profile == Profile::Release => (50_000, 50, 2_000),
            Step::Compile(_) | Step::Harness | Step::Reporter => (50_000, 5, 1_000),
            Step::Link(_) => (100_000, 0, 0),
            Step::Audit(_) | Step::Deliver(_) => (0, 0, 0),
        };
        (
            time + size * time_per_byte,
            (128 << 20) + size * memory_per_byte,
        )
    }
}
