//! The exactly-once protocols that `docs/delivery.md` explains, and what they store.
//!
//! Each procedure is a straight run of calls to the traits in [`peers`], with no clock, randomness or I/O of its own.
//! So the model checker in `tests` runs the very code that tasks do. After any error, the caller backs out.

pub mod directory;
mod halt;
pub mod ibm;
mod label;
pub mod notes;
pub mod peers;
pub mod sink;
pub mod source;
pub mod stored;

pub use halt::{Halt, Stop, Wait};
pub use label::{Label, Slot, StateId};
