//! MQ's client channel, as far as the sandbox speaks it.
//!
//! Every exchange is a segment: a header, then a body whose integers are little-endian. Only a
//! client's very first segment may be big-endian, because it then adopts the server's order.

mod fields;
mod greeting;
mod segment;
mod strings;
mod structures;

use std::io;
use std::time::Duration;

pub use fields::{Reader, Writer};
pub use greeting::{ConnectCall, Credentials, Greeting, OWN_PRODUCT, UNKNOWN_CHANNEL};
pub use segment::{CONVERSATIONS_PER_SOCKET, Framing, Header, LARGEST_BODY, Receiver, Sender, flag, kind};

/// MQ's limit on the selectors of one MQINQ.
pub const MOST_SELECTORS: i32 = 256;

pub fn malformed(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}

/// How often a client sends a heartbeat. Zero turns them off.
pub fn heartbeat_interval(seconds: i32) -> Option<Duration> {
    u64::try_from(seconds).ok().filter(|&seconds| seconds > 0).map(Duration::from_secs)
}

/// How long either end bears silence: twice the heartbeat interval, but at most a minute more than it.
pub fn receive_timeout(heartbeat_seconds: i32) -> Option<Duration> {
    heartbeat_interval(heartbeat_seconds).map(|interval| interval + interval.min(Duration::from_secs(60)))
}
