//! What the four connectors make of bodies, properties and descriptors.

mod confluent;
mod exact;
mod groups;
mod ibm;
mod poison;
mod routing;

use mqferry_sandbox::TestMessage;
use mqferry_tests::route::Route;
use mqferry_tests::topic::Record;
use mqferry_tests::wait;

fn record(value: &str, headers: &[(&str, &str)]) -> Record {
    let headers = headers.iter().map(|(name, value)| (name.to_string(), Some(value.as_bytes().into())));
    Record { headers: headers.collect(), ..Record::of(value) }
}

#[track_caller]
fn take(route: &Route, queue: &str) -> TestMessage {
    wait::until_some(&format!("a message on {queue}"), || route.sandbox.take(queue))
}

/// A text, padded with zeros as in an MQMD.
fn id(text: &str) -> [u8; 24] {
    std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0))
}
