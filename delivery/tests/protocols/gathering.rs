//! Reading the offsets topic, which others share, compaction thins and tombstones empty.

use mqferry_delivery::notes::{Claim, Entry, Gathering, Notes, claim_entry, marker_entry};
use mqferry_delivery::{StateId, Stop};

use crate::bench::{SLOT, visitor};

/// A key, and a value unless it is a tombstone.
type Record = (String, Option<String>);

fn claim(state: u64) -> Claim {
    Claim { state: StateId(state), home: visitor().home }
}

fn written((key, value): Entry) -> Record {
    (key, Some(value))
}

fn claimed(state: u64) -> Record {
    written(claim_entry("orders", &claim(state), state))
}

fn marked(reached: u64) -> Record {
    written(marker_entry("orders", SLOT, reached))
}

fn deleted((key, _): Record) -> Record {
    (key, None)
}

fn damaged((key, _): Record) -> Record {
    (key, Some("?".into()))
}

fn gather(records: &[Record]) -> Gathering {
    let mut gathering = Gathering::new("orders");
    records
        .iter()
        .for_each(|(key, value)| gathering.add(key.as_bytes(), value.as_deref().map(str::as_bytes)));
    gathering
}

#[test]
fn the_first_claim_and_the_last_marker_count() {
    let notes = |state: Option<u64>, reached: Option<u64>| {
        Ok(Notes { claim: state.map(claim), reached: reached.map(|last| (SLOT, last)).into_iter().collect() })
    };
    let cases = [
        (vec![claimed(2), marked(5), claimed(1), marked(3)], notes(Some(2), Some(3))),
        (vec![claimed(2), claimed(1), deleted(claimed(2))], notes(Some(1), None)),
        (vec![claimed(2), claimed(1), deleted(claimed(1))], notes(Some(2), None)),
        (vec![marked(5), deleted(marked(5))], notes(None, None)),
        (vec![deleted(marked(5)), deleted(claimed(1)), marked(0)], notes(None, Some(0))),
        (vec![damaged(marked(5)), marked(6)], notes(None, Some(6))),
        (vec![damaged(claimed(1)), deleted(claimed(1))], notes(None, None)),
        (vec![claimed(1), damaged(claimed(2))], notes(Some(1), None)),
        (vec![damaged(claimed(1)), claimed(2)], Err(Stop::DamagedNote)),
        (vec![marked(5), damaged(marked(5))], Err(Stop::DamagedNote)),
    ];
    for (records, expected) in cases {
        assert_eq!(gather(&records).notes(), expected, "{records:?}");
    }
}

#[test]
fn other_keys_are_neither_read_nor_deleted() {
    let gathering = gather(&[
        written(claim_entry("refunds", &claim(1), 1)),
        damaged(written(marker_entry("refunds", SLOT, 1))),
        written((r#"["orders",{"source":"QM1/ORDERS"}]"#.into(), r#"{"sequence-id":7}"#.into())),
        written((r#"["orders",null]"#.into(), "{}".into())),
        written(("not JSON".into(), "{}".into())),
    ]);
    assert_eq!((gathering.notes(), gathering.keys()), (Ok(Notes::default()), Vec::new()));
}

#[test]
fn no_other_claim_counts_while_the_keys_are_deleted() {
    let mut gathering =
        gather(&[claimed(2), claimed(1), claimed(3), claimed(4), deleted(claimed(4)), marked(1), marked(2)]);
    let keys = gathering.keys();
    assert_eq!(keys.len(), 4);
    for key in keys {
        assert_eq!(gathering.notes().unwrap().claim, Some(claim(2)));
        gathering.add(&key, None);
    }
    assert_eq!((gathering.notes(), gathering.keys()), (Ok(Notes::default()), Vec::new()));
}
