//! Where a sink starts, given its marker and what operators and other programs have done to its group.

use std::collections::BTreeMap;

use mqferry_delivery::sink::Author::{AtLeastOnce, ExactlyOnce, Outsider};
use mqferry_delivery::sink::{self, Author, Cursor, Sighting, Stamp};
use mqferry_delivery::stored::{Directory, Inherited, Marker, Partition};
use mqferry_delivery::{Halt, Label, StateId, Stop, Wait, directory};

use crate::bench::{Bench, END, Outcome, SLOT, listing, stored, visitor};

const FIRST: i64 = 3;
const FALLBACK: i64 = 30;

fn partition() -> Partition {
    crate::formats::partition("orders", 0)
}

fn sighting(group: Option<(i64, Author)>) -> Sighting {
    Sighting {
        partition: partition(),
        topic_id: Some("0".into()),
        group,
        fallback: Some(FALLBACK),
        first: FIRST,
    }
}

fn stamp(state: u64, version: u64) -> Author {
    ExactlyOnce(Stamp { state: StateId(state), version })
}

fn at(next: i64) -> Marker {
    Marker {
        version: 5,
        next: Some(next),
        topic_id: Some("0".into()),
        overruled: None,
        has_delivered: true,
        ended_at: None,
    }
}

fn with(marker: Marker) -> Bench {
    let directory = Directory { partitions: vec![partition()], ..visitor().blank };
    Bench::new(&[listing(directory), stored(Label::Marker(SLOT), marker)])
}

fn locate(bench: &mut Bench, sighting: &Sighting) -> Outcome<Cursor> {
    let before = bench.messages().to_vec();
    let located = bench.run(|mut it| {
        let mut directory = directory::peek(&mut it)?.unwrap();
        sink::locate(&mut { it }, &mut it, &mut directory, sighting)
    });
    if located.as_ref().is_err_and(|halt| !matches!(halt, Halt::Stop(Stop::PastEnd { .. }))) {
        assert_eq!(bench.messages(), before);
    }
    located.map(|located| located.cursor)
}

fn start(bench: &mut Bench, sighting: &Sighting) -> Outcome<i64> {
    locate(bench, sighting).map(|cursor| cursor.next())
}

#[test]
fn a_new_marker_starts_at_the_furthest_position_known() {
    let cases = [
        (None, None, FALLBACK),
        (None, Some((10, Outsider)), 10),
        (None, Some((10, AtLeastOnce)), 10),
        (None, Some((10, stamp(2, 9))), 10),
        (Some(20), None, 20),
        (Some(20), Some((10, Outsider)), 20),
        (Some(20), Some((25, Outsider)), 25),
    ];
    for (ibms, group, expected) in cases {
        let inherited = Vec::from_iter(ibms.map(|next| Inherited { partition: partition(), next }));
        let mut bench = Bench::new(&[listing(Directory { inherited, ..visitor().blank })]);
        // The second is a restart before the group has followed.
        for _ in 0..2 {
            assert_eq!(start(&mut bench, &sighting(group)), Ok(expected), "{ibms:?} {group:?}");
        }
        assert_eq!(
            bench.messages()[0],
            listing(Directory { partitions: vec![partition()], ..visitor().blank })
        );
    }
    let nowhere = Sighting { fallback: None, ..sighting(None) };
    assert_eq!(
        start(&mut Bench::new(&[listing(visitor().blank)]), &nowhere),
        Err(Stop::NoStart(partition()).into())
    );
}

#[test]
fn a_marker_is_the_position_unless_kafka_contradicts_it() {
    let moved = |group| Err(Stop::Moved { partition: partition(), next: 20, group });
    let unused = Marker { has_delivered: false, ..at(20) };
    let cases = [
        (at(20), None, Ok(20)),
        (at(20), Some((10, stamp(1, 4))), Ok(20)),
        (at(20), Some((40, stamp(1, 4))), Ok(20)),
        (at(20), Some((25, stamp(1, 6))), Err(Stop::Restored("orders-0".into()))),
        (at(20), Some((20, Outsider)), Ok(20)),
        (at(20), Some((10, Outsider)), moved(10)),
        (at(20), Some((25, Outsider)), moved(25)),
        (unused.clone(), Some((10, Outsider)), moved(10)),
        (unused, Some((25, Outsider)), Ok(25)),
        (at(20), Some((10, AtLeastOnce)), Ok(20)),
        (at(20), Some((25, AtLeastOnce)), Ok(25)),
        (at(END), None, Ok(END)),
        (at(END + 1), None, Err(Stop::PastEnd { partition: partition(), next: END + 1, end: END })),
        (Marker { topic_id: Some("earlier".into()), ..at(20) }, None, Ok(FIRST)),
        (Marker { topic_id: None, ..at(20) }, None, Ok(20)),
        (Marker { next: None, ..at(20) }, None, Ok(FALLBACK)),
    ];
    for (marker, group, expected) in cases {
        let found = start(&mut with(marker.clone()), &sighting(group));
        assert_eq!(found, expected.map_err(Into::into), "{marker:?} {group:?}");
    }
}

#[test]
fn a_marker_that_was_past_the_end_stops_the_task_even_after_the_partition_has_grown() {
    let past_end = |next, end| Err(Stop::PastEnd { partition: partition(), next, end }.into());
    let mut bench = with(at(END + 1));
    assert_eq!(start(&mut bench, &sighting(None)), past_end(END + 1, END));
    assert_eq!(bench.messages(), with(Marker { version: 6, ended_at: Some(END), ..at(END + 1) }).messages());
    assert_eq!(start(&mut with(Marker { ended_at: Some(10), ..at(20) }), &sighting(None)), past_end(20, 10));
}

#[test]
fn a_task_follows_an_operator_who_moves_its_marker_back() {
    let mut bench = with(at(20));
    let mut cursors = BTreeMap::from([(0, locate(&mut bench, &sighting(None)).unwrap())]);
    let group = Some((20, ExactlyOnce(cursors[&0].stamp())));
    let advanced = bench.run(|mut it| {
        let mut directory = directory::peek(&mut it)?.unwrap();
        sink::set(&mut it, &mut directory, &partition(), (Some(10), Some("0".into())))?;
        sink::advance(&mut { it }, &mut it, &mut cursors, &[(0, 21)].into())
    });
    assert_eq!(advanced, Err(Wait::Outdated.into()));
    assert_eq!(start(&mut bench, &sighting(group)), Ok(10));
}

#[test]
fn a_cursor_does_not_outlive_its_state() {
    let cursor = locate(&mut with(at(20)), &sighting(None)).unwrap();
    let mut state =
        with(at(20)).run(|it| directory::find(&mut { it }, &mut { it }, &visitor())).unwrap().unwrap();
    assert_eq!(cursor.check::<()>(&state), Ok(()));
    state.directory.id += 1;
    assert_eq!(cursor.check::<()>(&state), Err(Wait::Outdated.into()));
}
