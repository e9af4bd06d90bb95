//! No bytes make a decoder panic, and a newer version is refused. `MQFERRY_SEED` and `MQFERRY_CASES` choose other runs.

use std::fmt::Debug;

use bytes::Bytes;
use mqferry_delivery::notes::Gathering;
use mqferry_delivery::stored::{Batch, Directory, Marker, Part, Stored, Token};
use mqferry_delivery::{Label, Stop, ibm};

use crate::formats::{entry, fixture};
use crate::ibm_state::{SINK_STATE, SOURCE_KEY, source_state};

const ENTRIES: [&str; 2] = ["claim-entry.jsonl", "marker-entry.jsonl"];

/// Gives `accepts` damaged copies of `sample`, of which it must accept some and refuse some.
fn damage(sample: &[u8], accepts: impl Fn(&[u8]) -> bool) {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (mut random, cases) =
        (fastrand::Rng::with_seed(setting("MQFERRY_SEED", 1)), setting("MQFERRY_CASES", 5000));
    let pieces: [&[u8]; 6] = [&[0xff; 9], b"9223372036854775807", b"-", "é".as_bytes(), b"[", b"0"];
    let mut damaged = || {
        let mut bytes = sample.to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=bytes.len());
            let end = (start + random.usize(..3)).min(bytes.len());
            match random.u8(..8) {
                0 => bytes.truncate(start),
                1 => bytes = std::iter::repeat_with(|| random.u8(..)).take(start).collect(),
                2..5 => _ = bytes.splice(start..end, random.choice(pieces).unwrap().iter().copied()),
                _ => _ = bytes.splice(start..end, [random.u8(..)]),
            }
        }
        bytes
    };
    let accepted = (0..cases).filter(|_| accepts(&damaged())).count() as u64;
    assert!((1..cases).contains(&accepted), "{accepted} of {cases} were accepted");
}

fn check<T: Stored + PartialEq + Debug>(name: &str) {
    let sample = fixture(name);
    damage(&sample, |bytes| {
        let read = T::from_bytes(&Bytes::copy_from_slice(bytes));
        read.map(|value| assert_eq!(T::from_bytes(&value.to_bytes()), Ok(value))).is_ok()
    });
    let as_version = |version: u8| T::from_bytes(&[&[version], &sample[1..]].concat().into());
    (2..=u8::MAX).for_each(|newer| assert_eq!(as_version(newer), Err(Stop::NewerFormat(newer.into()))));
    assert_eq!(as_version(0), Err(Stop::Damaged));
    assert_eq!(T::from_bytes(&Bytes::new()), Err(Stop::Damaged));
}

fn gather(key: &[u8], value: &[u8]) -> Gathering {
    let mut gathering = Gathering::new("orders");
    gathering.add(key, Some(value));
    gathering
}

#[test]
fn messages_on_the_state_queue() {
    check::<Directory>("source-directory.bin");
    check::<Directory>("sink-directory.bin");
    check::<Token>("token.bin");
    check::<Part>("part.bin");
    check::<Batch>("batch.bin");
    check::<Marker>("marker.bin");
}

#[test]
fn a_label_is_ours_only_if_we_would_write_it() {
    for sample in fixture("labels.bin").chunks(24) {
        damage(sample, |bytes| {
            let id = std::array::from_fn(|at| bytes.get(at).copied().unwrap_or_default());
            Label::parse(id).inspect(|label| assert_eq!(label.to_bytes(), id)).is_some()
        });
    }
    assert_eq!(Label::parse([0; 24]), None);
}

#[test]
fn entries_in_the_offsets_topic() {
    for (key, value) in ENTRIES.map(entry) {
        damage(key.as_bytes(), |key| !gather(key, value.as_bytes()).keys().is_empty());
        damage(value.as_bytes(), |value| gather(key.as_bytes(), value).notes().is_ok());
        let read = |value: &str| gather(key.as_bytes(), value.as_bytes()).notes();
        assert_eq!(read(&value.replace(r#""version":1"#, r#""version":2"#)), Err(Stop::NewerFormat(2)));
        assert_eq!(read(r#"{"version":2}"#), Err(Stop::NewerFormat(2)));
        for damaged in ["", "{}", r#"{"version":0}"#, r#"{"version":1}"#, &"[".repeat(100_000)] {
            assert_eq!(read(damaged), Err(Stop::DamagedNote));
        }
    }
}

#[test]
fn ibms_state() {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    damage(source_state("IN_FLIGHT").as_bytes(), |bytes| ibm::SourceState::parse(&text(bytes)).is_some());
    damage(SINK_STATE.as_bytes(), |bytes| {
        ibm::parse_sink_state(&text(bytes)).map(|positions| ibm::sink_state(&positions)).is_some()
    });
    let offset = br#"{"sequence-id":7}"#;
    let sequence =
        |key: &[u8], value: &[u8]| ibm::committed_sequence("orders", "QM1/ORDERS", key, Some(value));
    damage(SOURCE_KEY, |key| sequence(key, offset).is_some());
    damage(offset, |value| sequence(SOURCE_KEY, value).flatten().is_some());
}
