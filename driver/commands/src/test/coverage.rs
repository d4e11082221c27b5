//! How often the tests called each function, for people and as LCOV.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use sfnd_protocol::{DeclaredFunction, ModuleFunctions, Plan, PlannedModule, question};
use sfnd_session::query;
use sfnd_toolchain::BuildError;
use sfnd_toolchain::coverage::CountsDirectory;

use crate::{Driver, Error};

/// How an LCOV file starts.
const OPENINGS: [&[u8]; 2] = [b"TN:", b"SF:"];

/// Modules with no function are left out.
pub struct Coverage(pub Vec<ModuleCoverage>);

pub struct ModuleCoverage {
    pub path: String,
    /// In source order, each with its calls.
    pub functions: Vec<(DeclaredFunction, u64)>,
}

/// The functions come from the sources, since a program need not hold those that nothing calls.
pub(super) struct Measurement<'p> {
    /// Each with the modules that the plan has for its file.
    declared: Vec<(ModuleFunctions, Vec<&'p PlannedModule>)>,
    pub directory: CountsDirectory,
}

impl<'p> Measurement<'p> {
    /// The plan must have its modules.
    pub fn begin(driver: &Driver, plan: &'p Plan) -> Result<Self, Error> {
        let paths = plan.groups.iter().map(|it| it.path.clone()).collect();
        let mut planned = HashMap::<&str, Vec<_>>::new();
        for module in &plan.modules {
            planned.entry(&module.path).or_default().push(module);
        }
        let mut declared = Vec::new();
        for file in driver.session.ask(&query(question::Functions { paths })?)? {
            let modules = planned.remove(&*file.path).unwrap_or_default();
            if modules.iter().any(|it| it.digest != file.digest) {
                return Err(BuildError::SourceChanged(file.path).into());
            }
            declared.extend((!file.functions.is_empty()).then_some((file, modules)));
        }
        let directory = CountsDirectory::create().map_err(Error::Counts)?;
        Ok(Self {
            declared,
            directory,
        })
    }

    pub fn finish(self) -> Result<Coverage, Error> {
        let counts = self.directory.read().map_err(Error::Counts)?;
        let modules = self.declared.into_iter().map(|(file, modules)| {
            let count = |function: DeclaredFunction| {
                let calls = modules
                    .iter()
                    .map(|it| counts.calls(it, &function.name))
                    .sum();
                (function, calls)
            };
            ModuleCoverage {
                path: file.path,
                functions: file.functions.into_iter().map(count).collect(),
            }
        });
        Ok(Coverage(modules.collect()))
    }
}

impl Coverage {
    pub(super) fn save(&self, path: &Path) -> Result<(), Error> {
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            let mut out = BufWriter::new(File::create(path)?);
            self.write_lcov(&mut out)?;
            out.flush()
        };
        write().map_err(|error| Error::LcovUnwritable(path.to_owned(), error))
    }

    /// `sfn`'s IR has no positions, so a function's only line is that of its name.
    fn write_lcov(&self, out: &mut impl Write) -> io::Result<()> {
        for ModuleCoverage { path, functions } in &self.0 {
            // The format has no escapes, and a path must not start a record of its own.
            writeln!(out, "TN:\nSF:{}", path.replace(['\n', '\r'], "\u{fffd}"))?;
            for (function, _) in functions {
                writeln!(out, "FN:{},{}", function.line, function.name)?;
            }
            for (function, calls) in functions {
                writeln!(out, "FNDA:{calls},{}", function.name)?;
            }
            let ran = functions.iter().filter(|it| it.1 > 0).count();
            writeln!(out, "FNF:{}\nFNH:{ran}", functions.len())?;
            // A line that declares several is covered if all of them are.
            let lines = functions.chunk_by(|one, next| one.0.line == next.0.line);
            let lines = lines.map(|it| (it[0].0.line, it.iter().map(|it| it.1).min().unwrap_or(0)));
            let lines = Vec::from_iter(lines);
            for (line, calls) in &lines {
                writeln!(out, "DA:{line},{calls}")?;
            }
            let hit = lines.iter().filter(|it| it.1 > 0).count();
            writeln!(out, "LF:{}\nLH:{hit}\nend_of_record", lines.len())?;
        }
        Ok(())
    }
}

/// Empties an earlier report, so that a run which does not finish leaves none. Refuses any other file.
pub(super) fn invalidate(path: &Path) -> Result<(), Error> {
    let unwritable = |error| Error::LcovUnwritable(path.to_owned(), error);
    let mut head = Vec::new();
    if path.is_file() {
        (File::open(path).and_then(|it| it.take(3).read_to_end(&mut head))).map_err(unwritable)?;
    }
    let is_report = head.is_empty() || OPENINGS.contains(&&head[..]);
    if !is_report || path.is_dir() || path.extension() == Some("sfn".as_ref()) {
        return Err(Error::NotLcov(path.to_owned()));
    }
    match head.is_empty() {
        true => Ok(()),
        false => fs::write(path, "").map_err(unwritable),
    }
}
