//! A tool as files that run on a machine where nothing is installed.
//!
//! It is started through its own loader, with its own libraries. So it runs the same whether a worker
//! makes the input root its `/` or a directory among its own files.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use object::Endianness;
use object::read::elf::{ElfFile64, ProgramHeader};
use sfnd_cache::Hasher;
use sfnd_relay::{TOOL_DIRECTORY, ToolFiles};

use super::command::inherited;
use super::program::binary_behind;
use super::{Tool, inspect};

pub struct Portable {
    pub files: ToolFiles,
    /// What comes before an action's arguments.
    pub start: Vec<String>,
    pub environment: Vec<(String, String)>,
}

/// Why a tool stays on this machine.
pub type Unportable = String;

impl Tool {
    pub fn portable(&self) -> Result<Portable, Unportable> {
        let program = &self.command.program;
        let binary = binary_behind(program).filter(|_| !self.is_wrapper());
        let binary = binary.ok_or_else(|| format!("{} is a wrapper", program.display()))?;
        self.pack(binary)
    }

    /// For clang: the compiler that its driver would start for these arguments, and what that would be
    /// given. A worker then reads no configuration of its own, and needs none of ours. `inputs` are
    /// the files that the arguments name.
    pub fn portable_compiler<'a>(
        &self,
        arguments: &[String],
        inputs: impl Iterator<Item = &'a str>,
        scratch: &Path,
    ) -> Result<Portable, Unportable> {
        let program = &self.command.program;
        let made = tempfile::tempdir_in(scratch).and_then(|directory| {
            for input in inputs {
                fs::write(directory.path().join(input), "")?;
            }
            Ok((directory.path().canonicalize()?, directory))
        });
        let (path, _directory) = made.map_err(|error| error.to_string())?;
        let mut command = inspect::command(program);
        command.envs(self.command.environment.iter().cloned());
        let listing = inspect::ask(command.current_dir(&path).arg("-###").args(arguments));
        let listing = listing.map_err(|error| error.to_string())?;
        let commands = listing.lines().filter(|it| it.starts_with(" \"")).count();
        match &inspect::last_command(&listing)[..] {
            [compiler, rest @ ..]
                if commands == 1 && rest.first().is_some_and(|it| it == "-cc1") =>
            {
                let (mut portable, here) = (self.pack(compiler.into())?, path.to_string_lossy());
                (portable.start).extend(rest.iter().map(|it| it.replace(&*here, ".")));
                Ok(portable)
            }
            _ => Err(format!(
                "{} does not compile in one process",
                program.display()
            )),
        }
    }

    fn pack(&self, binary: PathBuf) -> Result<Portable, Unportable> {
        let unusable =
            |error: &dyn Display| format!("{} cannot be read: {error}", binary.display());
        let real = binary.canonicalize().map_err(|it| unusable(&it))?;
        let bytes = fs::read(&real).map_err(|it| unusable(&it))?;
        let listing = match loader_of(&bytes).map_err(|it| unusable(&it))? {
            Some(loader) => inspect::ask(
                inspect::command(Path::new(&loader))
                    .arg("--list")
                    .arg(&real),
            ),
            None => Ok(String::new()),
        };
        let listing = listing.map_err(|error| error.to_string())?;
        let name = binary.file_name().unwrap_or_default().to_string_lossy();
        let mut files = vec![(format!("bin/{name}"), real.into())];
        let mut start = vec![format!("{TOOL_DIRECTORY}/bin/{name}")];
        for (name, path) in libraries(&listing) {
            let is_loader = name.starts_with('/');
            let name = name.rsplit('/').next().unwrap_or(name);
            if is_loader {
                let directory = format!("{TOOL_DIRECTORY}/lib");
                let loader = format!("{directory}/{name}");
                start.splice(..0, [loader, "--library-path".to_owned(), directory]);
            }
            files.push((format!("lib/{name}"), path.into()));
        }

        // The other inherited ones name places on this machine.
        let limits = inherited().filter(|(name, _)| name.starts_with("SAILFIN_"));
        let variables = limits.chain(self.command.environment.iter().cloned());
        let variables = variables.map(|(name, value)| (name, value.to_string_lossy().into_owned()));
        let temporary = ("TMPDIR".to_owned(), ".".to_owned());
        Ok(Portable {
            files: ToolFiles {
                digest: Hasher::default()
                    .add(self.digest)
                    .add_path(&binary)
                    .finish(),
                files,
            },
            start,
            // A wrapper's variables were for the driver that has already been asked.
            environment: (variables.filter(|_| !self.is_wrapper()))
                .chain([temporary])
                .collect(),
        })
    }
}

/// From what a loader lists: the name by which each is asked for, and its file. The loader's is a path.
fn libraries(listing: &str) -> impl Iterator<Item = (&str, &str)> {
    listing.lines().filter_map(|line| {
        let (line, _address) = line.trim().rsplit_once(" (0x")?;
        let (name, path) = line.split_once(" => ").unwrap_or((line, line));
        path.starts_with('/').then_some((name, path))
    })
}

/// `None` for a static program.
fn loader_of(program: &[u8]) -> object::Result<Option<String>> {
    let file = ElfFile64::<Endianness>::parse(program)?;
    let mut segments = file.elf_program_headers().iter();
    let loader = segments.find_map(|it| it.interpreter(file.endian(), program).transpose());
    Ok(loader
        .transpose()?
        .map(|it| String::from_utf8_lossy(it).into_owned()))
}

#[test]
fn libraries_are_read_from_glibcs_listing_and_from_musls() {
    let glibc = "\tlinux-vdso.so.1 (0x7f)\n\tlibm.so.6 => /my libs/libm.so.6 (0x7e)\n\t/lib64/ld.so.2 (0x7d)\n";
    assert_eq!(
        Vec::from_iter(libraries(glibc)),
        [
            ("libm.so.6", "/my libs/libm.so.6"),
            ("/lib64/ld.so.2", "/lib64/ld.so.2")
        ]
    );
    let musl = "\t/lib/ld-musl.so.1 (0x7f)\n\tlibc.musl.so.1 => /lib/ld-musl.so.1 (0x7f)\n";
    assert_eq!(libraries(musl).count(), 2);
}
