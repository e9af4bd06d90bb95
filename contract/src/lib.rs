//! What IBM's manual promises, checked through the MQI alone. The sandbox's tests and `mqferry qualify` run it.
//!
//! A clause is a test: it panics if the promise is not kept.
#![allow(clippy::unwrap_used)]

mod calls;
pub mod clauses;
mod running;
mod scratch;
mod strings;
mod subject;

use std::thread;
use std::time::{Duration, Instant};

pub use calls::{Connection, Got, MD, Queue, complete};
use libmqm_sys::{self as mqi, MQCHAR};
pub use running::{Outcome, run_all};
pub use scratch::{SCRIPT, Scratch};
pub use strings::{queue_object, topic_object, unpadded};
pub use subject::Subject;

/// A call's completion code and reason.
pub type Completion = (i32, i32);

pub const OK: Completion = (mqi::MQCC_OK, mqi::MQRC_NONE);

/// How long anything may take before a test calls it a hang.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const fn failed(reason: i32) -> Completion {
    (mqi::MQCC_FAILED, reason)
}

pub const fn warning(reason: i32) -> Completion {
    (mqi::MQCC_WARNING, reason)
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

pub fn field<const N: usize>(text: &str) -> [MQCHAR; N] {
    assert!(text.len() <= N, "{text} is longer than {N} characters");
    std::array::from_fn(|index| *text.as_bytes().get(index).unwrap_or(&b' ') as MQCHAR)
}

/// Bytes with a prime period, so that a piece out of place shows.
pub fn pattern(length: usize) -> Vec<u8> {
    let mut bytes = Vec::from_iter(0..251).repeat(length / 251 + 1);
    bytes.truncate(length);
    bytes
}
