//! What the tests share.

#[allow(unsafe_code)]
mod calls;
mod relay;
#[allow(unsafe_code)]
mod strings;
#[allow(unsafe_code)]
mod subject;

use std::thread;
use std::time::{Duration, Instant};

use libmqm_sys::{self as mqi, MQCHAR};

pub use calls::{Connection, Endpoint, Got, MD, Queue};
pub use relay::Relay;
pub use strings::{queue_object, topic_object, unpadded};
pub use subject::{SCRIPT, subject};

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
