//! The state that IBM's connectors keep, in the forms that their release 3.0.0 writes.

use std::collections::BTreeMap;

use mqferry_delivery::Stop;
use mqferry_delivery::ibm::{SourceState, committed_sequence, parse_sink_state, sink_state};

use crate::formats::partition;

pub const SINK_STATE: &str = r#"{"orders-0":"41","orders-1":"7"}"#;
pub const SOURCE_KEY: &[u8] = br#"["orders",{"source":"QM1/ORDERS"}]"#;
const ID: &str = "414d5120514d312020202020202020200102030405060aff";

pub fn source_state(name: &str) -> String {
    format!(
        r#"{{"sequenceId":7,"messageIds":["ID:{ID}","ID:{}"],"lastKnownState":"{name}"}}"#,
        "01".repeat(24)
    )
}

#[test]
fn a_sources_state_lists_its_messages_in_order() {
    let message_ids = vec![*b"AMQ QM1         \x01\x02\x03\x04\x05\x06\x0a\xff", [1; 24]];
    for (name, is_delivered) in [("IN_FLIGHT", false), ("DELIVERED", true)] {
        let expected = Some(SourceState { sequence: 7, message_ids: message_ids.clone(), is_delivered });
        assert_eq!(SourceState::parse(&source_state(name)), expected);
        // As in the example that IBM's error text gives an administrator.
        assert_eq!(SourceState::parse(&source_state(name).replace("ID:", "")), expected);
    }
}

#[test]
fn anything_else_is_not_a_sources_state() {
    let changes = [
        ("IN_FLIGHT", "SENT"),
        (":7", ":-7"),
        ("sequenceId", "sequence"),
        ("messageIds", "ids"),
        ("0aff", "0af"),
        ("0aff", "0afg"),
        ("0aff", "0a+f"),
        ("0aff", "0aé"),
        (ID, &"0".repeat(48)),
    ];
    for (from, to) in changes {
        assert_eq!(SourceState::parse(&source_state("IN_FLIGHT").replace(from, to)), None, "{to}");
    }
    assert_eq!(SourceState::parse(SINK_STATE), None);
}

#[test]
fn kafkas_sequence_says_whether_a_batch_in_flight_arrived() {
    let cases = [
        (false, 7, Some(7), Some(true)),
        (false, 7, Some(6), Some(false)),
        (false, 1, None, Some(false)),
        (true, 7, Some(6), Some(true)),
        (true, 7, None, Some(true)),
        // IBM's connector would send these again.
        (false, 7, None, None),
        (false, 7, Some(8), None),
    ];
    for (is_delivered, sequence, committed, expected) in cases {
        let state = SourceState { sequence, message_ids: Vec::new(), is_delivered };
        match (state.is_in_kafka(committed, "offsets"), expected) {
            (Err(Stop::Ibm(cause)), None) => assert!(cause.contains("batch 7 in flight, but topic offsets")),
            (found, expected) => assert_eq!(found.map(Some), Ok(expected), "{state:?} {committed:?}"),
        }
    }
}

#[test]
fn only_this_sources_offset_counts() {
    let offset = Some(&br#"{"sequence-id":7}"#[..]);
    assert_eq!(committed_sequence("orders", "QM1/ORDERS", SOURCE_KEY, offset), Some(Some(7)));
    assert_eq!(committed_sequence("orders", "QM1/ORDERS", SOURCE_KEY, None), Some(None));
    assert_eq!(committed_sequence("refunds", "QM1/ORDERS", SOURCE_KEY, offset), None);
    assert_eq!(committed_sequence("orders", "QM2/ORDERS", SOURCE_KEY, offset), None);
}

#[test]
fn a_sinks_state_has_the_last_offset_delivered() {
    let cases = [
        (SINK_STATE, vec![(partition("orders", 0), 42), (partition("orders", 1), 8)]),
        (r#"{"eu-orders-2-10":"0"}"#, vec![(partition("eu-orders-2", 10), 1)]),
        ("{}", vec![]),
    ];
    for (text, positions) in cases {
        let positions = BTreeMap::from_iter(positions);
        assert_eq!(sink_state(&positions), text);
        assert_eq!(parse_sink_state(text), Some(positions));
    }
    assert_eq!(sink_state(&[(partition("orders", 0), 0)].into()), "{}");
}

#[test]
fn anything_else_is_not_a_sinks_state() {
    let overflowing = format!(r#"{{"orders-0":"{}"}}"#, i64::MAX);
    let malformed = ["", "[]", r#"{"orders":"1"}"#, r#"{"orders-x":"1"}"#, r#"{"orders-0":"-2"}"#];
    for text in malformed.into_iter().chain([&*overflowing, &source_state("DELIVERED")]) {
        assert_eq!(parse_sink_state(text), None, "{text}");
    }
}
