//! Frees the queue handle that the `rdkafka` crate leaks with every client.
//!
//! It is only 216 bytes, but clients come and go with each outage, task and read. Only this call sees the handle.

use std::ffi::{c_int, c_void};

unsafe extern "C" {
    fn __real_rd_kafka_set_log_queue(client: *mut c_void, queue: *mut c_void) -> c_int;
    fn rd_kafka_queue_destroy(queue: *mut c_void);
}

/// So that a link without `--wrap` fails, where it would only drop the function.
#[used]
static WRAPPER: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int = __wrap_rd_kafka_set_log_queue;

// SAFETY: the linker reserves this name for the purpose.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_rd_kafka_set_log_queue(client: *mut c_void, queue: *mut c_void) -> c_int {
    // SAFETY: the only caller is the crate, whose version is pinned for this. It passes a live client, and a new handle that
    // it forgets. librdkafka takes its own reference to the queue behind the handle.
    unsafe {
        let outcome = __real_rd_kafka_set_log_queue(client, queue);
        if !queue.is_null() {
            rd_kafka_queue_destroy(queue);
        }
        outcome
    }
}
