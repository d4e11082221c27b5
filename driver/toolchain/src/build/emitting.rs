//! The processes of `sfn emit`, which stage and lower.

use super::steps::Unit;
use super::{Build, StepError};
use crate::bytes;
use crate::context::{self, Cut, Excerpt, Half, Methods, Refusal, Rewritten, Selection, refusals};
use crate::parts::{Members, Unproven};
use crate::recipe::{Input, OUTPUT, Recipe};
use crate::sources::Lines;
use crate::tools::RUNTIME_ROOT;

const SOURCE: &str = "source.sfn";
const LOWERING: [&str; 3] = ["--import-context", context::ROOT, "llvm"];
const REFUSAL_CODE: &str = "D0603";

impl<'p> Build<'p> {
    pub(super) fn stage(&self, module: u32, half: Option<Half>) -> Result<Recipe<'p>, StepError> {
        let (plan, unit) = (self.steps.plan, Unit::of(module));
        let given = self.rewritten(unit, &Methods::default())?;
        let Some(half) = half else {
            return Ok(self.emit(unit, &given.bytes, self.ambient_names(unit), &["native"]));
        };
        let excerpt = Excerpt::of_interface(plan, module, half);
        let cut = self.cut(unit, &excerpt, &given)?;
        Ok(self.emit(unit, &cut.bytes, excerpt.ambient_names(), &["native"]))
    }

    /// What it is shown must have been staged.
    pub(super) fn emit_whole(&self, unit: Unit) -> Result<Recipe<'p>, StepError> {
        let selection = self.selections.of(unit.module);
        let methods = Methods::of(self.steps.plan, selection);
        let given = self.rewritten(unit, &methods)?;
        let names = (self.ambient_names(unit)).chain(methods.to_qualify.iter().map(|it| it.1));
        let recipe = self.emit(unit, &given.bytes, names, &LOWERING);
        Ok(self.with_context(recipe, unit, selection, &methods))
    }

    /// The same.
    pub(super) fn emit_part(&self, unit: Unit, members: &Members) -> Result<Recipe<'p>, StepError> {
        let (plan, selection) = (self.steps.plan, self.selections.of(unit.module));
        let methods = Methods::of(plan, selection);
        let excerpt = Excerpt::of_part(plan, selection, &methods, members);
        let cut = self.cut(unit, &excerpt, &self.rewritten(unit, &methods)?)?;
        let qualified = methods.to_qualify.iter();
        let qualified = qualified.filter(|it| excerpt.holds(it.0.call.range));
        let names = (excerpt.ambient_names()).chain(qualified.map(|it| it.1));
        let recipe = self.emit(unit, &cut.bytes, names, &LOWERING);
        Ok(self.with_context(recipe, unit, &selection.narrowed(&excerpt, &cut), &methods))
    }

    pub(super) fn rewritten(&self, unit: Unit, methods: &Methods) -> Result<Rewritten, StepError> {
        let source = self.sources.get(unit.module)?;
        Ok(Rewritten::of(
            self.steps.plan,
            unit.module,
            &source,
            &methods.to_qualify,
        ))
    }

    pub(super) fn refuse_ambiguity(
        &self,
        selection: &Selection,
        methods: &Methods,
    ) -> Result<(), StepError> {
        let refusals = refusals(self.steps.plan, selection, methods);
        let texts = refusals.iter().map(|it| self.explain(it));
        match texts.collect::<Result<String, _>>()? {
            text if text.is_empty() => Ok(()),
            text => Err(StepError::Failed(text)),
        }
    }

    fn cut(
        &self,
        unit: Unit,
        excerpt: &Excerpt<'p>,
        given: &Rewritten,
    ) -> Result<Cut<'p>, StepError> {
        let cut = excerpt.cut(&*self.sources.get(unit.module)?, given);
        cut.ok_or_else(|| StepError::Failed(Unproven::Uncut.to_string()))
    }

    fn ambient_names<'n>(&self, unit: Unit) -> impl Iterator<Item = &'n str>
    where
        'p: 'n,
    {
        let names = self.steps.plan.code[unit.module as usize].names.iter();
        names.filter(|it| it.is_ambient).map(|it| it.name.as_str())
    }

    fn with_context(
        &self,
        mut recipe: Recipe<'p>,
        unit: Unit,
        selection: &Selection,
        methods: &Methods,
    ) -> Recipe<'p> {
        let slug = self.steps.slug(unit);
        let files = self
            .interfaces
            .context(selection, methods, &slug, unit.test.is_some());
        recipe.inputs.extend(files.into_iter().map(|(name, text)| {
            let label = match name.rsplit_once('.') {
                Some((slug, "sfn-asm")) => format!("what it uses of {slug}"),
                Some((_, "layout-manifest")) => "the layout of a type".to_owned(),
                _ => "its imports".to_owned(),
            };
            Input::text(label, format!("{}/{name}", context::ROOT), text)
        }));
        recipe
    }

    /// `sfn` scans the whole runtime for the names that need no import, which takes longer than most
    /// modules do. It is shown a runtime that declares just the `ambient` ones.
    fn emit<'n>(
        &self,
        unit: Unit,
        source: &[u8],
        ambient: impl Iterator<Item = &'n str>,
        mode: &[&str],
    ) -> Recipe<'p> {
        let (mut names, slug) = (Vec::from_iter(ambient), self.steps.slug(unit));
        names.sort_unstable();
        names.dedup();
        let prelude = String::from_iter(names.iter().flat_map(|name| ["fn ", name, "\n"]));

        let arguments = [
            &["emit", "--module-name", &slug, "--attempts", "1"][..],
            &["--no-validate", "--no-resolve-gate", "-o", OUTPUT],
            mode,
            &[SOURCE],
        ];
        Recipe {
            tool: &self.setup.toolchain.sfn,
            arguments: arguments.concat().into_iter().map(str::to_owned).collect(),
            inputs: vec![
                Input::text("its source", SOURCE, bytes::to_text(source)),
                Input::text(
                    "the runtime's names",
                    format!("{RUNTIME_ROOT}/prelude.sfn"),
                    prelude,
                ),
            ],
        }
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
