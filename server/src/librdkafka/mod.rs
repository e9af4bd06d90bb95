//! Mends faults of the Kafka client that no setting reaches. `build.rs` has the linker send the calls concerned here.
//!
//! Each relies on how one version works inside, so `Cargo.toml` pins the `rdkafka` and `rdkafka-sys` crates.
#![allow(unsafe_code)]

mod log_queue;
mod producer_wait;
