//! Knowing that a file is unchanged, without reading it again.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::os;

/// Some file systems keep time in steps of two seconds, so a file that changed less long ago may
/// change again under the same stamp.
const SETTLING_TIME: Duration = Duration::from_secs(2);
/// Reproducible images set every time to the epoch, give or take a time zone.
const EARLIEST_REAL_TIME: Duration = Duration::from_secs(24 * 60 * 60);

/// What `stat` says. Times are nanoseconds since the epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    pub modified: u64,
    pub changed: u64,
}

/// Equal for two paths to one file or directory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity(pub u64, pub u64);

impl Stamp {
    pub fn of(path: &Path, metadata: &Metadata) -> Self {
        os::stamp(path, metadata)
    }

    /// `None` if there is no such regular file. Links are followed.
    pub fn of_file(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(Metadata::is_file)?;
        Some(Self::of(path, &metadata))
    }

    pub fn identity(&self) -> Identity {
        Identity(self.device, self.inode)
    }

    /// Whether every change after `now` must give the file at `path` another stamp.
    pub fn can_vouch(&self, path: &Path, now: SystemTime) -> bool {
        self.has_real_times() && self.is_settled(now) && os::has_reliable_stamps(path)
    }

    /// If not, files with different contents can have this same stamp in two images.
    pub fn has_real_times(&self) -> bool {
        nanoseconds(self.changed) > EARLIEST_REAL_TIME.as_nanos()
    }

    /// Whether both are of one file with one size and time, as they are after a `chmod` or a new link.
    pub fn differs_only_in_status(&self, other: &Self) -> bool {
        Self {
            changed: other.changed,
            ..*self
        } == *other
    }

    fn is_settled(&self, now: SystemTime) -> bool {
        let now = now.duration_since(UNIX_EPOCH).unwrap_or_default();
        let latest = nanoseconds(self.modified).max(nanoseconds(self.changed));
        latest < now.saturating_sub(SETTLING_TIME).as_nanos()
    }
}

/// A time before the epoch counts as the epoch.
fn nanoseconds(time: u64) -> u128 {
    time.cast_signed().try_into().unwrap_or(0)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    const YEAR: u64 = 365 * 24 * 60 * 60;
    /// A `tmpfs`.
    const LOCAL: &str = "/dev/shm";

    fn can_vouch(path: &str, modified: u64, changed: u64) -> bool {
        let stamp = Stamp {
            device: 1,
            inode: 1,
            size: 1,
            modified: modified * 1_000_000_000,
            changed: changed * 1_000_000_000,
        };
        stamp.can_vouch(Path::new(path), UNIX_EPOCH + Duration::from_secs(2 * YEAR))
    }

    #[test]
    fn a_stamp_vouches_once_both_of_its_times_are_past() {
        assert!(can_vouch(LOCAL, YEAR, YEAR));
        assert!(!can_vouch(LOCAL, YEAR, 2 * YEAR - 1));
        assert!(!can_vouch(LOCAL, 3 * YEAR, YEAR));
    }

    #[test]
    fn a_stamp_whose_times_are_all_the_epoch_never_vouches() {
        for time in [0, 1, 8 * 60 * 60] {
            assert!(!can_vouch(LOCAL, time, time));
        }
        assert!(can_vouch(LOCAL, 1, YEAR));
    }

    #[test]
    fn a_stamp_never_vouches_on_a_file_system_that_is_not_known_to_keep_them() {
        assert!(!can_vouch("/proc/self/status", YEAR, YEAR));
        assert!(!can_vouch("/nowhere", YEAR, YEAR));
    }
}
