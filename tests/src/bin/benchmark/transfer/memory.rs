//! Readies the memory that the broker or the sandbox is about to fill.
//!
//! A hypervisor can take free pages back. The first write to each then costs more than all else that the receiver does,
//! and a run's rate depends on what the run before it happened to free.

use std::fs::File;
use std::io::Write;

use super::Load;

/// Linux gives back only free blocks that are larger.
const PIECE: usize = 4 << 20;
/// With many more, Linux would begin to write them to disk during the run.
const MOST_PIECES: usize = 100;

/// The sandbox runs in this process. Otherwise each of a sink's runs would have to wait for the sandbox's new pages.
#[cfg(target_env = "gnu")]
#[allow(unsafe_code)]
pub fn keep_own_heap() {
    // Only the first arena can keep all that is freed, and glibc takes no higher threshold.
    let settings = [(libc::M_ARENA_MAX, 1), (libc::M_TRIM_THRESHOLD, -1), (libc::M_MMAP_THRESHOLD, 32 << 20)];
    for (setting, value) in settings {
        // SAFETY: it takes two plain numbers, and the program has no other thread yet.
        assert_eq!(unsafe { libc::mallopt(setting, value) }, 1, "glibc refuses setting {setting}");
    }
    std::hint::black_box(Vec::from_iter((0..MOST_PIECES).map(|_| vec![1_u8; PIECE])));
}

/// Fills pieces of the page cache, and frees every other one. The rest keep those apart, until they are dropped.
#[must_use]
pub fn ready_for(load: &Load) -> Vec<File> {
    // Half as much again, for what is stored around each body.
    let pieces = (load.messages * load.bytes * 3 / 2).div_ceil(PIECE).min(MOST_PIECES);
    let content = vec![1; PIECE];
    let fill = || {
        let mut file = tempfile::tempfile().expect("a temporary file");
        file.write_all(&content).expect("there is room for it");
        file
    };
    let (kept, _freed): (Vec<_>, Vec<_>) = (0..pieces).map(|_| (fill(), fill())).unzip();
    kept
}
