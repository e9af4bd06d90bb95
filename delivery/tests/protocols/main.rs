//! The exactly-once protocols under a model checker, and their formats and rarer branches by example.

// Clippy exempts test functions, but not their helpers.
#![allow(clippy::unwrap_used)]

mod model;
mod sink_model;
mod source_model;
