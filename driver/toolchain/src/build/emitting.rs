//! The two steps that `sfn emit` runs.

use sfnd_cache::BuildDir;

use super::steps::{Step, Unit};
use super::{Build, StepError};
use crate::bytes;
use crate::context::{self, Methods, Refusal, Rewritten, refusals};
use crate::recipe::{Input, OUTPUT, Recipe};
use crate::sources::Lines;
use crate::tools::RUNTIME_ROOT;

const SOURCE: &str = "source.sfn";
const REFUSAL_CODE: &str = "D0603";

impl<'p> Build<'p> {
    pub(super) fn stage(&self, module: u32) -> Result<Recipe<'p>, StepError> {
        self.emit(Unit::of(module), &Methods::default(), &["native"])
    }

    pub(super) fn lower(
        &mut self,
        unit: Unit,
        build_dir: &BuildDir,
    ) -> Result<Recipe<'p>, StepError> {
        let (plan, selection) = (self.steps.plan, self.selections.of(unit.module));
        let methods = Methods::of(plan, selection);
        let refusals = refusals(plan, selection, &methods);
        if !refusals.is_empty() {
            let texts = refusals.iter().map(|it| self.explain(it));
            return Err(StepError::Failed(texts.collect::<Result<_, _>>()?));
        }
        for module in selection.modules() {
            if !self.interfaces.has(module) {
                let blob = self.output(Step::Stage(module))?;
                let assembly = build_dir
                    .read(blob)
                    .and_then(|it| postcard::from_bytes(&it).ok());
                self.interfaces
                    .add(module, assembly.ok_or(StepError::Lost(blob))?);
            }
        }
        let mut recipe = self.emit(unit, &methods, &["--import-context", context::ROOT, "llvm"])?;
        let slug = self.steps.slug(unit);
        let files = self
            .interfaces
            .context(selection, &methods, &slug, unit.test.is_some());
        recipe.inputs.extend(files.into_iter().map(|(name, text)| {
            let label = match name.rsplit_once('.') {
                Some((slug, "sfn-asm")) => format!("what it uses of {slug}"),
                Some((_, "layout-manifest")) => "the layout of a type".to_owned(),
                _ => "its imports".to_owned(),
            };
            Input::text(label, format!("{}/{name}", context::ROOT), text)
        }));
        Ok(recipe)
    }

    fn emit(&self, unit: Unit, methods: &Methods, mode: &[&str]) -> Result<Recipe<'p>, StepError> {
        let (plan, slug) = (self.steps.plan, self.steps.slug(unit));
        let source = self.sources.get(unit.module)?;
        let given = Rewritten::of(plan, unit.module, &source, &methods.to_qualify);
        // `sfn` scans the whole runtime for the names that need no import, which takes longer than most
        // modules do. It is shown a runtime that declares just the ones that this module uses.
        let ambient = plan.code[unit.module as usize]
            .names
            .iter()
            .filter(|it| it.is_ambient);
        let qualifiers = methods.to_qualify.iter().map(|it| it.1);
        let mut names = Vec::from_iter(ambient.map(|it| it.name.as_str()).chain(qualifiers));
        names.sort_unstable();
        names.dedup();
        let prelude = String::from_iter(names.iter().flat_map(|name| ["fn ", name, "\n"]));

        let arguments = [
            &["emit", "--module-name", &slug, "--attempts", "1"][..],
            &["--no-validate", "--no-resolve-gate", "-o", OUTPUT],
            mode,
            &[SOURCE],
        ];
        Ok(Recipe {
            tool: &self.setup.toolchain.sfn,
            arguments: arguments.concat().into_iter().map(str::to_owned).collect(),
            inputs: vec![
                Input::text("its source", SOURCE, bytes::to_text(&given.bytes)),
                Input::text(
                    "the runtime's names",
                    format!("{RUNTIME_ROOT}/prelude.sfn"),
                    prelude,
                ),
            ],
        })
    }

    /// As `sfn` lays out its own errors, since the places are in several files.
    fn explain(&self, refusal: &Refusal) -> Result<String, StepError> {
        let mut text = format!("error[{REFUSAL_CODE}]: {}\n", refusal.message);
        for &(module, range, label) in &refusal.places {
            let (path, source) = (&self.steps.module(module).path, self.sources.get(module)?);
            let place = Lines::of(&source.bytes).location(source.range(range));
            let line = [place.before, place.marked, place.after].concat();
            if !label.is_empty() {
                text += &format!("note: {label}\n");
            }
            let (number, column) = (place.start.line, place.start.column);
            text += &format!("  --> {path}:{number}:{column}\n   | {}\n", line.trim());
        }
        Ok(text + &format!("help: {}\n", refusal.help))
    }
}
