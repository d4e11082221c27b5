//! `sfnd test --watch`.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::process::ExitCode;

use sfnd_protocol::Target;

use super::{Arguments, once};
use crate::driving::Driver;
use crate::watch::{Alarm, clear_screen};

pub fn run(arguments: &Arguments, driver: &Driver) -> anyhow::Result<ExitCode> {
    let mut alarm = Alarm::new();
    let mut last_setup = None;
    let mut last_targets: HashMap<String, Target> = HashMap::new();
    let mut unproven: HashSet<String> = HashSet::new();
    loop {
        let (plan, sfn) = driver.plan(&arguments.paths, false)?;
        alarm.listen(
            plan.roots
                .iter()
                .chain(plan.groups.iter().map(|it| &it.path)),
        );
        let sfn = sfn.and_then(|path| driver.cache.identify(&path).ok());
        let setup = Some((sfn, plan.diagnostics));
        let is_new = |target: &&Target| {
            setup != last_setup || last_targets.get(&target.path) != Some(target)
        };
        let changed = Vec::from_iter(plan.targets.iter().filter(is_new).map(|it| it.path.clone()));
        if !changed.is_empty() || setup != last_setup {
            clear_screen()?;
            unproven.extend(changed);
            match once(arguments, driver, |target| unproven.contains(&target.path)) {
                Ok(ending) if ending.is_cut_short => return Ok(ending.code),
                Ok(ending) => unproven.retain(|path| !ending.passed.contains(path)),
                // What an edit broke, such as a pin, another can mend.
                Err(error) if last_setup.is_some() => writeln!(io::stderr(), "error: {error:#}")?,
                Err(error) => return Err(error),
            }
            driver.cache.close();
            writeln!(io::stderr(), "watching for changes; Ctrl-C ends")?;
        }
        last_targets = plan
            .targets
            .into_iter()
            .map(|it| (it.path.clone(), it))
            .collect();
        last_setup = setup;
        alarm.wait();
    }
}
