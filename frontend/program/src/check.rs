//! All the findings of one module, in `sfn`'s order: the parser's, the resolver's, then the rules'.

use rustc_hash::FxHashSet;
use sfnd_profile::syntax::{forms, name_later_version};
use sfnd_profile::{Consequence, Dialect, Graded, Settings, Ties};
use sfnd_rules::imports::Needs;
use sfnd_semantics::{Flawed, Semantics};
use sfnd_syntax::{Diagnostic, Parsed, Producer};

use crate::{ModuleContext, allow, import_lints, imports, missing_import, unknown_syntax};

pub struct Finding {
    pub diagnostic: Diagnostic,
    pub consequence: Consequence,
    /// So it is also reported when the module is only imported.
    pub affects_importers: bool,
}

impl From<Graded> for Finding {
    fn from(graded: Graded) -> Self {
        Finding {
            affects_importers: graded.diagnostic.is_error(),
            diagnostic: graded.diagnostic,
            consequence: graded.consequence,
        }
    }
}

pub fn check(context: &ModuleContext, text: &str, settings: &Settings) -> Vec<Finding> {
    let (nodes, types) = (sfnd_syntax::Arena::new(), sfnd_semantics::Arena::default());
    let parsed = sfnd_syntax::parse_with(&nodes, text, forms(settings.dialect));
    let semantics = infer(&types, &parsed, context, settings);
    check_part(
        context,
        text,
        &parsed,
        &semantics,
        settings,
        &Unread::default(),
    )
    .0
}

pub(crate) fn infer<'a>(
    types: &'a sfnd_semantics::Arena,
    parsed: &Parsed<'a>,
    context: &'a ModuleContext,
    settings: &Settings,
) -> Semantics<'a> {
    let flawed = match settings.dialect {
        Dialect::Unknown => Flawed::ByName,
        _ => Flawed::AsRead,
    };
    Semantics::with(types, parsed.module, context, flawed)
}

/// What stands in for the declarations whose bodies were left unread.
#[derive(Default)]
pub(crate) struct Unread<'a> {
    pub needs: Vec<&'a Needs>,
    pub uses: Vec<&'a imports::Use>,
}

pub(crate) fn check_part<'a>(
    context: &ModuleContext,
    text: &str,
    parsed: &Parsed<'a>,
    semantics: &Semantics<'a>,
    settings: &'a Settings,
    unread: &'a Unread<'a>,
) -> (Vec<Finding>, Ties) {
    let dialect = settings.dialect;
    let syntax_errors = sfnd_profile::syntax::diagnostics(text, parsed, dialect);
    let of_parser = syntax_errors
        .iter()
        .filter(|it| it.producer == Producer::Parse);
    let mut found =
        Vec::from_iter(of_parser.map(|it| Graded::of_syntax(it.clone(), dialect).into()));
    for fault in imports::grade(
        context,
        imports::faults(context),
        semantics,
        &unread.uses,
        dialect,
    ) {
        if !(fault.diagnostic.span).is_some_and(|it| parsed.module.is_recovered(it)) {
            found.push(Finding {
                consequence: match (fault.diagnostic.is_error(), fault.stops_a_build) {
                    (false, _) => Consequence::Tolerated,
                    (true, true) => Consequence::Unbuildable,
                    (true, false) => Consequence::Rejected,
                },
                affects_importers: fault.stops_a_build,
                diagnostic: fault.diagnostic,
            });
        }
    }
    let faulty = FxHashSet::from_iter(
        found
            .iter()
            .filter_map(|it| Some(it.diagnostic.span?.start)),
    );
    let (of_rules, mut ties) =
        sfnd_profile::check_part(text, semantics, &syntax_errors, settings, &unread.needs);
    for mut graded in of_rules {
        // A faulty import is not also an unused one.
        let start = graded.diagnostic.span.map(|it| it.start);
        if graded.diagnostic.producer == Producer::Lint
            && start.is_some_and(|it| faulty.contains(&it))
        {
            continue;
        }
        if let Some(name) = graded.not_imported.take() {
            graded.diagnostic =
                missing_import::advise(context, text, parsed.module, &name, graded.diagnostic);
        }
        found.push(graded.into());
    }
    let lints = import_lints::check(context, settings).into_iter();
    found.extend(lints.map(|diagnostic| Finding {
        diagnostic,
        consequence: Consequence::Tolerated,
        affects_importers: false,
    }));
    if dialect == Dialect::Unknown {
        unknown_syntax::drop_consequences(&mut found, context, text, parsed, &mut ties);
    }
    explain_later_forms(&mut found, parsed, dialect);
    drop_repeats(&mut found);
    allow::drop_allowed(&mut found, text, parsed, settings);
    (found, ties)
}

/// A form that the dialect lacks is one mistake, so beside its error its warnings go.
fn explain_later_forms(found: &mut Vec<Finding>, parsed: &Parsed<'_>, dialect: Dialect) {
    let explain = |it: &mut Finding| name_later_version(&mut it.diagnostic, parsed, dialect);
    let forms = Vec::from_iter(found.iter_mut().map(explain));
    let errors = (found.iter().zip(&forms)).filter(|it| it.0.diagnostic.is_error());
    let refused = FxHashSet::from_iter(errors.filter_map(|it| *it.1));
    let mut forms = forms.into_iter();
    found.retain(|it| {
        let form = forms.next().flatten();
        it.diagnostic.is_error() || !form.is_some_and(|it| refused.contains(&it))
    });
}

/// One mistake gives one finding: a slip of syntax that an error cites as its cause goes, and so
/// does each warning after the first that the standard capsules are not there.
fn drop_repeats(found: &mut Vec<Finding>) {
    let errors = found
        .iter()
        .map(|it| &it.diagnostic)
        .filter(|it| it.is_error());
    let causes = FxHashSet::from_iter(errors.filter_map(|it| Some(it.related.as_ref()?.span)));
    let mut has_missed_library = false;
    found.retain(|Finding { diagnostic: it, .. }| match it.producer {
        _ if it.is_error() => true,
        Producer::Parse => !it.span.is_some_and(|it| causes.contains(&it)),
        _ => it.code != "D0104" || !std::mem::replace(&mut has_missed_library, true),
    });
}
