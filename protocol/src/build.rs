//! Tells one build from another without reading either.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{env, fmt, fs, io};

/// Identifies an executable, whatever its version string says. Copies of it have the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BuildId(pub u64);

impl BuildId {
    /// What a client that is not `sfnd` itself sends: any build that speaks its protocol will do.
    pub const ANY: Self = Self(0);

    /// The linker's digest of this executable, which is already in memory, and its length.
    pub fn current() -> io::Result<Self> {
        // The link reaches the running file even after an upgrade has replaced it.
        let executable = if cfg!(target_os = "linux") {
            fs::metadata("/proc/self/exe")?
        } else {
            fs::metadata(env::current_exe()?)?
        };
        let mut hasher = DefaultHasher::new();
        executable.len().hash(&mut hasher);
        match buildid::build_id() {
            Some(digest) => digest.hash(&mut hasher),
            None => executable.modified()?.hash(&mut hasher),
        }
        Ok(Self(hasher.finish().max(1)))
    }
}

impl fmt::Display for BuildId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}
