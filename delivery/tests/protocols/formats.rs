//! Version 1 of each stored format, both ways. Queues hold these across upgrades, so a fixture never changes.
//!
//! `protoc` encoded the protocol buffers, and Python's `struct` and `json` the rest.

use bytes::Bytes;
use mqferry_delivery::notes::{Claim, Entry, Gathering, Home, Notes, claim_entry, marker_entry};
use mqferry_delivery::stored::*;
use mqferry_delivery::{Label, Slot, StateId};

const STATE: StateId = StateId(0x0123_4567_89ab_cdef);
const SLOT: Slot = Slot { state: STATE, number: 258 };
const BEYOND_32_BITS: u64 = 5_000_000_000;

pub fn fixture(name: &str) -> Bytes {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap().into()
}

pub fn entry(name: &str) -> Entry {
    let text = String::from_utf8(fixture(name).into()).unwrap();
    text.trim_end().split_once('\n').map(|(key, value)| (key.into(), value.into())).unwrap()
}

pub fn partition(topic: &str, number: i32) -> Partition {
    Partition { topic: topic.into(), number }
}

fn check<T: Stored + PartialEq + std::fmt::Debug>(name: &str, value: T) {
    assert_eq!(value.to_bytes(), fixture(name));
    assert_eq!(T::from_bytes(&fixture(name)), Ok(value));
}

fn read((key, value): Entry) -> Notes {
    let mut gathering = Gathering::new("orders");
    gathering.add(key.as_bytes(), Some(value.as_bytes()));
    gathering.notes().unwrap()
}

#[test]
fn labels() {
    let labels =
        [Label::Directory, Label::Token(SLOT), Label::Part(SLOT, BEYOND_32_BITS), Label::Marker(SLOT)];
    let stored = fixture("labels.bin");
    assert_eq!(labels.map(Label::to_bytes).concat(), stored);
    assert_eq!(Vec::from_iter(stored.as_chunks().0.iter().copied().map(Label::parse)), labels.map(Some));
}

#[test]
fn a_sources_directory() {
    let directory = Directory {
        id: STATE.0,
        connector: "orders".into(),
        offsets_topic: "connect-offsets".into(),
        transactional_prefix: "connect-orders".into(),
        tokens: 4,
        ..Directory::default()
    };
    check("source-directory.bin", directory);
}

#[test]
fn a_sinks_directory() {
    let directory = Directory {
        id: STATE.0,
        connector: "zahlungen-ü".into(),
        is_sink: true,
        offsets_topic: "connect-offsets".into(),
        partitions: vec![partition("orders", 0), partition("orders", 300)],
        inherited: vec![Inherited { partition: partition("refunds", 1), next: BEYOND_32_BITS as i64 }],
        ..Directory::default()
    };
    check("sink-directory.bin", directory);
}

#[test]
fn a_token() {
    check("token.bin", Token { owner: 0xfedc_ba98_7654_3210, removed: 299, staged: BEYOND_32_BITS });
}

#[test]
fn a_part() {
    check("part.bin", Part { is_last: true, data: Bytes::from_static(b"\0\xffabc") });
}

#[test]
fn a_batch_keeps_null_apart_from_empty_and_zero() {
    let header =
        |name: &str, value: Option<&'static str>| Header { name: name.into(), value: value.map(Bytes::from) };
    let full = Record {
        topic: "orders".into(),
        partition: Some(0),
        timestamp: Some(1_700_000_000_000),
        key: Some(Bytes::new()),
        value: Some(Bytes::from_static(b"\0\xff")),
        headers: vec![header("a", Some("1")), header("empty", Some("")), header("null", None)],
        message_bytes: 1024,
        is_dead_letter: false,
    };
    let bare = Record { topic: "dead".into(), is_dead_letter: true, ..Record::default() };
    check("batch.bin", Batch { records: vec![full, bare] });
}

#[test]
fn a_marker() {
    let marker = Marker {
        version: 7,
        next: Some(0),
        topic_id: Some("b8tRS7h4TJ2Vt43Dp85v2A".into()),
        overruled: Some(BEYOND_32_BITS as i64),
        has_delivered: true,
        ended_at: Some(3),
    };
    check("marker.bin", marker);
}

#[test]
fn a_claim_in_the_offsets_topic() {
    let home = Home {
        queue: "ORDERS.STATE".into(),
        manager: "QM1".into(),
        manager_id: "QM1_2024-01-02_03.04.05".into(),
    };
    let claim = Claim { state: STATE, home };
    assert_eq!(claim_entry("orders", &claim, 255), entry("claim-entry.jsonl"));
    assert_eq!(read(entry("claim-entry.jsonl")), Notes { claim: Some(claim), ..Notes::default() });
}

#[test]
fn a_marker_in_the_offsets_topic() {
    assert_eq!(marker_entry("orders", SLOT, BEYOND_32_BITS), entry("marker-entry.jsonl"));
    assert_eq!(
        read(entry("marker-entry.jsonl")),
        Notes { claim: None, reached: [(SLOT, BEYOND_32_BITS)].into() }
    );
}
