//! Lets a producer's thread sleep while it has records that must wait for Kafka's answer to earlier ones.
//!
//! librdkafka plans to wake at once whenever a batch is due, also if it may not send it yet. A slow or silent broker would so
//! cost a whole core for each task. It loses nothing by waiting, as a request to write or an answer to read wakes it too.

use std::ffi::c_void;

/// In librdkafka's microseconds. It bounds the delay if nothing else should wake the thread.
const LONGEST_WAIT: i64 = 20_000;

type Plan = unsafe extern "C" fn(*mut c_void, *const c_void, *mut i64, i64, i64, i32, i64) -> u8;

unsafe extern "C" {
    fn __real_rd_kafka_msgq_allow_wakeup_at(
        queue: *mut c_void,
        unsent: *const c_void,
        wake_at: *mut i64,
        now: i64,
        linger: i64,
        batch_records: i32,
        batch_bytes: i64,
    ) -> u8;
}

/// So that a link without `--wrap` fails, where it would only drop the function.
#[used]
static WRAPPER: Plan = __wrap_rd_kafka_msgq_allow_wakeup_at;

// SAFETY: the linker reserves this name for the purpose.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_rd_kafka_msgq_allow_wakeup_at(
    queue: *mut c_void,
    unsent: *const c_void,
    wake_at: *mut i64,
    now: i64,
    linger: i64,
    batch_records: i32,
    batch_bytes: i64,
) -> u8 {
    let mut due_at = i64::MAX;
    // SAFETY: the signature is that of the pinned version, and the queues are passed on untouched. The function only
    // lowers the time that it is given. `wake_at` is null, or a variable of the calling thread.
    unsafe {
        let is_due = __real_rd_kafka_msgq_allow_wakeup_at(
            queue,
            unsent,
            &mut due_at,
            now,
            linger,
            batch_records,
            batch_bytes,
        );
        if let Some(wake_at) = wake_at.as_mut() {
            *wake_at = (*wake_at).min(if due_at > now { due_at } else { now + LONGEST_WAIT });
        }
        is_due
    }
}
