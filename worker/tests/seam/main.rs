//! What a connector's config makes of MQCONNX, where the sandbox cannot follow. Expected values are those in IBM's
//! manual, and key repositories are read back by OpenSSL and keytool.

// Clippy exempts only the `#[test]` functions themselves.
#![allow(clippy::unwrap_used)]

mod configs;
mod confluent;
mod recorder;
mod refusals;
mod rotation;
mod stores;
mod structures;
