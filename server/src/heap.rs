//! Keeps a worker's resident memory near what it uses.
//!
//! Kafka's clients come and go with each outage. glibc puts what outlives them among their blocks, so its heap creeps
//! upwards. jemalloc keeps each size apart, and here it serves the C libraries too.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use tikv_jemallocator::Jemalloc;

#[global_allocator]
static ALLOCATOR: Jemalloc = Jemalloc;

/// The threads' caches are small, because most of a worker's threads sleep, and only its own calls empty a thread's.
const SETTINGS: &CStr = c"narenas:2,tcache_max:1024,tcache_ncached_max:1-1024:8,\
    cache_oblivious:false,dirty_decay_ms:1000,max_background_threads:1";

// SAFETY: jemalloc reserves this name for a pointer to a C string, which it only reads. The string is static.
#[unsafe(export_name = "malloc_conf")]
static SETTINGS_POINTER: &c_char = unsafe { &*SETTINGS.as_ptr() };

/// Starts the thread that gives free pages back while the process is idle.
pub fn keep_small() {
    let mut is_on = true;
    let (name, value) = (c"background_thread".as_ptr(), (&raw mut is_on).cast());
    // SAFETY: this setting is one bool, which the call only reads.
    let error = unsafe { tikv_jemalloc_sys::mallctl(name, null_mut(), null_mut(), value, size_of::<bool>()) };
    if error != 0 {
        tracing::warn!("Free memory is given back only while the process is busy: error {error}");
    }
}
