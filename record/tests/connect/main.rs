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

/// Well below a task's 8 MiB. Each frame on s390x has 160 bytes more.
const SMALL_STACK: usize = if cfg!(target_arch = "s390x") { 4 << 20 } else { 2 << 20 };
