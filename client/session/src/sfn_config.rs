//! The user's own settings of an `sfn` later than 0.10.4, in `~/.sfn` or `SAILFIN_CONFIG_DIR`.

use std::path::PathBuf;
use std::{env, fs, io};

use toml::{Table, Value};

const HOST: &str = match cfg!(target_arch = "aarch64") {
    true => "aarch64-unknown-linux-gnu",
    false => "x86_64-unknown-linux-gnu",
};

/// As for `sfn`, a value that cannot be used counts as none.
#[derive(Debug, Default, PartialEq)]
pub struct SfnConfig {
    pub jobs: Option<usize>,
    pub cache_directory: Option<PathBuf>,
    /// For this machine.
    pub linker: Option<String>,
    /// What in the file may change a build in a way that we do not know.
    pub unknown: Option<String>,
}

impl SfnConfig {
    pub fn read() -> Self {
        let Some(path) = file("config.toml") else {
            return Self::default();
        };
        let mut config = match fs::read(&path) {
            Ok(bytes) => Self::parse(&String::from_utf8_lossy(&bytes)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::default(),
            Err(_) => Self::unreadable(),
        };
        config.unknown = (config.unknown).map(|it| format!("{it} in {}", path.display()));
        config
    }

    fn parse(text: &str) -> Self {
        let Ok(table) = text.trim_start_matches('\u{feff}').parse::<Table>() else {
            return Self::unreadable();
        };
        let mut config = Self::default();
        config.take(&[], &Value::Table(table));
        config
    }

    fn unreadable() -> Self {
        Self {
            unknown: Some("what cannot be read".to_owned()),
            ..Self::default()
        }
    }

    fn take(&mut self, key: &[&str], value: &Value) {
        let text = value.as_str().filter(|it| !it.is_empty());
        match (key, value) {
            (["build", "jobs"], _) => {
                let jobs = value.as_integer().or_else(|| text?.parse().ok());
                self.jobs = jobs.and_then(|it| it.try_into().ok()).filter(|it| *it > 0);
            }
            (["build", "cache-dir"], _) => {
                self.cache_directory = text.map(PathBuf::from).filter(|it| it.is_absolute());
            }
            (["target", HOST, "linker"], _) => self.linker = text.map(str::to_owned),
            // `cc` is for links on macOS, and the others are for downloads.
            (["target", HOST, "cc"] | ["registry"] | ["toolchain", "update-policy"], _) => {}
            (["target", triple], _) if *triple != HOST => {}
            (_, Value::Table(table)) => {
                for (name, value) in table {
                    self.take(&[key, &[name]].concat(), value);
                }
            }
            _ => self.unknown = Some(format!("`{}`", key.join("."))),
        }
    }
}

/// Whether `sfn toolchain default` has chosen a release for this machine, other than one that
/// `is_wanted`. Where the record's form is not as we expect, it has.
pub fn has_other_default(is_wanted: impl Fn(&str) -> bool) -> bool {
    let bytes = file("toolchain-default").and_then(|it| fs::read(it).ok());
    let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
    let is_part = |it: char| it.is_ascii_alphanumeric() || ".-+".contains(it);
    let mut lines = text.lines().filter(|it| it.contains(HOST));
    lines.any(|line| !line.split(|it| !is_part(it)).any(&is_wanted))
}

fn file(name: &str) -> Option<PathBuf> {
    let named = env::var_os("SAILFIN_CONFIG_DIR").filter(|it| !it.is_empty());
    let directory = named
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".sfn")));
    Some(directory?.join(name))
}

#[test]
fn a_value_that_cannot_be_used_is_none_and_a_key_that_is_not_known_is_named() {
    for (text, jobs, unknown) in [
        ("\u{feff}[build]\r\njobs = 3 # three\r\n", Some(3), None),
        ("[build]\njobs = \"3\"", Some(3), None),
        ("[build]\njobs = -1\ncache-dir = \"relative\"", None, None),
        (
            "[registry]\nurl = \"u\"\n[target.other]\nlinker = \"l\"\nnew = 1",
            None,
            None,
        ),
        ("[build]\nlto = true", None, Some("`build.lto`")),
        ("build = 1", None, Some("`build`")),
        ("[build", None, Some("what cannot be read")),
    ] {
        let expected = SfnConfig {
            jobs,
            unknown: unknown.map(str::to_owned),
            ..SfnConfig::default()
        };
        assert_eq!(SfnConfig::parse(text), expected, "{text}");
    }
}
