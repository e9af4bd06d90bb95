//! Keeps a worker's resident memory near what it uses.
//!
//! glibc gives threads up to eight arenas for each core, and each arena stays as large as it has ever been. Kafka's clients
//! and their threads come and go with each outage, so in time every arena would reach a client's peak.
#![allow(unsafe_code)]

use std::time::Duration;

const TRIM_INTERVAL: Duration = Duration::from_secs(10);
const FEWEST_ARENAS: usize = 2;
const MOST_ARENAS: usize = 8;

/// To be called before any other thread starts.
pub fn keep_small() -> std::io::Result<()> {
    if std::env::var_os("MALLOC_ARENA_MAX").is_none() {
        let cores = std::thread::available_parallelism().map_or(FEWEST_ARENAS, usize::from);
        // SAFETY: the call takes only numbers.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, cores.clamp(FEWEST_ARENAS, MOST_ARENAS) as libc::c_int) };
    }
    let trim = || {
        loop {
            std::thread::sleep(TRIM_INTERVAL);
            // SAFETY: the call takes only a number, and gives back only pages that are free.
            unsafe { libc::malloc_trim(0) };
        }
    };
    std::thread::Builder::new().name("heap".into()).spawn(trim).map(drop)
}
