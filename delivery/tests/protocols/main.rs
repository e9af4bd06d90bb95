//! The exactly-once protocols under a model checker, and their formats and rarer branches by example.

// Clippy exempts test functions, but not their helpers.
#![allow(clippy::unwrap_used)]

mod bad_input;
mod bench;
mod directory_branches;
mod formats;
mod gathering;
mod ibm_state;
mod model;
mod sink_branches;
mod sink_model;
mod source_branches;
mod source_model;
