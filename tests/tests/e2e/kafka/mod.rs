//! What a connector can ask of Kafka.

mod creation;
mod issuer;
mod java_client;
mod logins;
mod patterns;
mod refusals;
mod secured;

use mqferry_tests::peers;

/// Runs steps of `KafkaPeer.java`.
fn java_client(broker: &str, steps: impl IntoIterator<Item = String>) {
    let output = peers::java().arg(peers::source("KafkaPeer.java")).arg(broker).args(steps).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
