//! Stamps on Unix, where no program can set a file's change time.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::StatFs;

use crate::Stamp;

pub fn stamp(_path: &Path, metadata: &Metadata) -> Stamp {
    let time = |seconds: i64, nanoseconds| {
        let whole = seconds.saturating_mul(1_000_000_000);
        whole.saturating_add(nanoseconds).cast_unsigned()
    };
    Stamp {
        device: metadata.dev(),
        inode: metadata.ino(),
        size: metadata.size(),
        modified: time(metadata.mtime(), metadata.mtime_nsec()),
        changed: time(metadata.ctime(), metadata.ctime_nsec()),
    }
}

/// Whether the file system at `path` is known to show each write in the next `stat`. Network and FUSE
/// ones answer from a cache, FAT keeps no change time, and a read-only image has the times that its
/// maker chose.
///
/// The answer is not remembered by device, as the next mount may get the same number.
pub fn has_reliable_stamps(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|it| is_reliable(&it))
}

#[cfg(target_os = "linux")]
fn is_reliable(file_system: &StatFs) -> bool {
    const MAGIC_NUMBERS: [u32; 12] = [
        0x0000_ef53, // ext2, ext3 and ext4
        0x794c_7630, // overlay
        0x0102_1994, // tmpfs
        0x9123_683e, // Btrfs
        0x5846_5342, // XFS
        0x2fc1_2fc1, // ZFS
        0xf2f5_2010, // F2FS
        0xca45_1a4e, // bcachefs
        0x8584_58f6, // ramfs
        0x3153_464a, // JFS
        0x5265_4973, // ReiserFS
        0x0000_3434, // NILFS
    ];
    MAGIC_NUMBERS.contains(&(file_system.f_type as u32))
}

#[cfg(not(target_os = "linux"))]
fn is_reliable(file_system: &StatFs) -> bool {
    let name = file_system.f_fstypename.map(|it| it as u8);
    let name = name.split(|it| *it == 0).next().unwrap_or_default();
    matches!(name, b"apfs" | b"hfs" | b"zfs" | b"ufs" | b"tmpfs")
}
