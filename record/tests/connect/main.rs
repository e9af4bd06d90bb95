//! Differential tests: the same seeded inputs go to Kafka Connect or the JDK, and to this crate.
//!
//! `MQFERRY_SEED` picks other inputs, and `MQFERRY_CASES` says how many each test makes.

// Clippy's exemption for tests does not reach their helpers.
#![allow(clippy::unwrap_used)]

mod charset;
mod harness;
mod json;
mod patterns;
pub mod support;
mod text;
mod transforms;
