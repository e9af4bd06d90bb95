//! Starts the built binary and its peers, for the end-to-end tests and the benchmarks.
//!
//! A helper that cannot do its job panics with the reason, so a missing peer fails the run.

pub mod broker;
pub mod built;
pub mod certificates;
pub mod connect;
pub mod faults;
pub mod fleet;
pub mod ibm;
pub mod jms;
pub mod kafka_proxy;
pub mod peers;
pub mod process;
pub mod relay;
pub mod rest;
pub mod route;
pub mod secure_broker;
pub mod topic;
pub mod transaction;
pub mod wait;
pub mod worker;
