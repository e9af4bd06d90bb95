//! Several worker processes on loopback.

mod activity;
mod faults;
mod load;
mod peers;
mod recovery;
mod scaling;

/// For tests in which no worker dies, so that a starved test machine cannot make it seem so.
const PATIENT: &str = "cluster.failure.timeout.ms=60000";
