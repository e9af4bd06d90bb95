//! A stand-in for an IBM MQ queue manager, for demos and tests. `docs/sandbox.md` is its manual.
//!
//! - `manager` is the queue manager: MQ's rules, with no socket in sight.
//! - `selector` reads and evaluates message selectors.
//! - `mqsc` runs administrators' scripts against it.
//! - `wire` is the client channel's format, which `server` and `client` speak from either end.

mod client;
mod described;
mod fault;
mod hold;
mod ids;
mod manager;
mod mqsc;
mod names;
mod sandbox;
mod selector;
mod server;
mod test_message;
mod wildcard;
mod wire;

pub use client::SandboxMqi;
pub use fault::{Call, Failure, Fault, When};
pub use hold::{HeldCall, Hold};
pub use manager::{QueueStatus, Snapshot};
pub use mqsc::{MqscError, MqscReport};
pub use sandbox::{Options, Sandbox, StartError};
pub use test_message::TestMessage;

/// An `MQRC_*` code.
type Reason = i32;

/// How a call ended: `Ok` holds a warning or `MQRC_NONE`, and `Err` the reason for a failure.
type Outcome = Result<Reason, Reason>;

/// The most that MQ allows for any MAXMSGL.
const LARGEST_MESSAGE: i32 = 100 * 1024 * 1024;

/// Reasons that tell a client that its connection is gone.
const FATAL_REASONS: [Reason; 4] = [
    libmqm_sys::MQRC_CONNECTION_BROKEN,
    libmqm_sys::MQRC_Q_MGR_NOT_AVAILABLE,
    libmqm_sys::MQRC_Q_MGR_STOPPING,
    libmqm_sys::MQRC_CONNECTION_STOPPING,
];

/// The completion code and reason that the MQI reports for an outcome.
fn completion(outcome: Outcome) -> (i32, Reason) {
    match outcome {
        Ok(libmqm_sys::MQRC_NONE) => (libmqm_sys::MQCC_OK, libmqm_sys::MQRC_NONE),
        Ok(warning) => (libmqm_sys::MQCC_WARNING, warning),
        Err(reason) => (libmqm_sys::MQCC_FAILED, reason),
    }
}

fn require(condition: bool, otherwise: Reason) -> Result<(), Reason> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Whether `options` holds no more than one of the mutually exclusive options in `group`.
fn at_most_one(options: i32, group: i32) -> bool {
    (options & group).count_ones() <= 1
}
