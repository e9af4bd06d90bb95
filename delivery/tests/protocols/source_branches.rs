//! What a source does with states that only damage or an operator brings about.

use mqferry_delivery::peers::Staged;
use mqferry_delivery::source::InDoubt::{Discard, Resend};
use mqferry_delivery::source::{self, InDoubt, Successor};
use mqferry_delivery::stored::{Directory, Part, Token};
use mqferry_delivery::{Label, Slot, Stop, Wait, directory};

use crate::bench::{Bench, Outcome, SLOT, listing, stored, visitor};
use crate::model::mq::{MAXMSGL, Message};

const OWNER: u64 = 9;
const HEIR: Successor = Successor { owner: OWNER, may_depose: true, in_doubt: None, accepts_restore: false };

fn part(sequence: u64) -> Message {
    stored(Label::Part(SLOT, sequence), Part { is_last: true, data: "batch".into() })
}

fn token(owner: u64, removed: u64, staged: u64) -> Message {
    stored(Label::Token(SLOT), Token { owner, removed, staged })
}

fn bench(messages: &[Message], marker: Option<u64>) -> Bench {
    let directory = listing(Directory { tokens: 1, ..visitor().blank });
    let mut bench = Bench::new(&[&[directory], messages].concat());
    bench.kafka.stable.reached.extend(marker.map(|reached| (SLOT, reached)));
    bench
}

/// Gives the parts that are to be sent, and Kafka's marker afterwards.
fn take_over(messages: &[Message], marker: Option<u64>, successor: Successor) -> Outcome<(Vec<u64>, u64)> {
    let mut bench = bench(messages, marker);
    let notes = bench.kafka.stable.clone();
    let taken = bench.run(|it| source::take_over(&mut { it }, &mut { it }, &mut { it }, SLOT, successor));
    let taken = taken
        .inspect_err(|_| assert_eq!((&bench.messages()[1..], &bench.kafka.stable), (messages, &notes)))?;
    let backlog = Vec::from_iter(taken.backlog.iter().map(|staged| staged.last));
    let token = token(OWNER, taken.reached, taken.reached + backlog.len() as u64);
    assert_eq!(
        bench.messages()[1..],
        Vec::from_iter([token].into_iter().chain(backlog.iter().copied().map(part)))
    );
    Ok((backlog, bench.kafka.stable.reached[&SLOT]))
}

fn choosing(in_doubt: Option<InDoubt>) -> Successor {
    Successor { in_doubt, ..HEIR }
}

#[test]
fn a_persons_choice_counts_only_where_kafkas_marker_cannot_decide() {
    let staged = [token(1, 2, 4), part(3), part(4)];
    let cases = [
        (Some(2), None, Ok((vec![3, 4], 2))),
        (Some(3), Some(Resend), Ok((vec![4], 3))),
        (Some(3), Some(Discard), Ok((vec![4], 3))),
        (Some(4), Some(Resend), Ok((vec![], 4))),
        (None, None, Err(Stop::MarkerGone(0))),
        (None, Some(Resend), Ok((vec![3, 4], 2))),
        (None, Some(Discard), Ok((vec![], 4))),
        (Some(1), None, Err(Stop::MarkerBehind { task: 0, removed: 2, reached: 1 })),
        (Some(1), Some(Resend), Ok((vec![3, 4], 2))),
        (Some(1), Some(Discard), Ok((vec![], 4))),
        (Some(5), Some(Resend), Err(Stop::Restored("task 0".into()))),
    ];
    for (marker, choice, expected) in cases {
        assert_eq!(
            take_over(&staged, marker, choosing(choice)),
            expected.map_err(Into::into),
            "{marker:?} {choice:?}"
        );
    }
    assert_eq!(take_over(&staged, Some(5), Successor { accepts_restore: true, ..HEIR }), Ok((vec![], 5)));
    assert_eq!(take_over(&[token(1, 4, 4)], None, HEIR), Ok((vec![], 4)));
}

#[test]
fn a_missing_part_stops_it_unless_kafka_has_it_or_it_is_given_up() {
    let staged = [token(1, 2, 4), part(4)];
    let gone = Err(Stop::PartGone { task: 0, sequence: 3 }.into());
    assert_eq!(take_over(&staged, Some(2), HEIR), gone);
    assert_eq!(take_over(&staged, Some(2), choosing(Some(Resend))), gone);
    assert_eq!(take_over(&staged, Some(2), choosing(Some(Discard))), Ok((vec![], 4)));
    assert_eq!(take_over(&staged, Some(3), HEIR), Ok((vec![4], 3)));
}

#[test]
fn a_batch_without_its_end_is_damage() {
    let unfinished = stored(Label::Part(SLOT, 1), Part { is_last: false, data: "bat".into() });
    assert_eq!(take_over(&[token(1, 0, 1), unfinished], Some(0), HEIR), Err(Stop::Damaged.into()));
}

#[test]
fn without_leave_to_depose_a_run_takes_only_its_own_token() {
    let meek = Successor { may_depose: false, ..HEIR };
    assert_eq!(take_over(&[token(OWNER, 0, 0)], Some(0), meek), Ok((vec![], 0)));
    assert_eq!(take_over(&[token(1, 0, 0)], Some(0), meek), Err(Wait::Deposed(0).into()));
}

#[test]
fn parts_shrink_until_they_fit() {
    let stage = |length| {
        let mut bench = bench(&[token(1, 0, 0)], Some(0));
        let batch = bytes::Bytes::from_iter((0..length).map(|at| at as u8));
        bench.run(|mut it| -> Outcome<u64> {
            let mut custody = source::take_over(&mut { it }, &mut { it }, &mut { it }, SLOT, HEIR)?.custody;
            let held = custody.hold(&mut it)?;
            let last = custody.commit(&mut it, held, 0, Some(batch.clone()))?;
            assert_eq!(source::read_backlog(&mut it, SLOT, 0, last)?, [Staged { last, batch }]);
            Ok(last)
        })
    };
    assert_eq!(stage(MAXMSGL / 2), Ok(1));
    assert_eq!(stage(MAXMSGL * 3), Ok(4));
    assert_eq!(stage(MAXMSGL * 2), Err(Stop::TooSmall(MAXMSGL).into()));
}

#[test]
fn mending_puts_back_only_a_token_that_parts_lack() {
    let cases = [
        (vec![part(3), part(4)], vec![token(Token::NOBODY, 2, 4), part(3), part(4)]),
        (vec![token(1, 1, 5), part(3)], vec![token(1, 1, 5), part(3)]),
        (vec![], vec![]),
    ];
    for (before, after) in cases {
        let mut bench = bench(&before, Some(2));
        let mended = bench.run(|mut it| {
            let state = directory::find(&mut { it }, &mut it, &visitor())?.unwrap();
            let state = directory::seize(&mut it, &visitor(), state)?;
            source::mend(&mut it, &state)
        });
        assert_eq!((mended, &bench.messages()[1..]), (Ok(()), &after[..]));
    }
}

#[test]
fn a_marker_beyond_any_token_of_this_state_shows_a_restore() {
    let unlisted = Slot { number: 1, ..SLOT };
    let of_another_state = Slot { state: mqferry_delivery::StateId(2), number: 0 };
    let cases = [
        (SLOT, 4, None),
        (SLOT, 5, Some("task 0")),
        (unlisted, 0, Some("task 1")),
        (of_another_state, 5, None),
    ];
    for (slot, reached, expected) in cases {
        let mut bench = bench(&[token(1, 4, 4)], None);
        bench.kafka.stable.reached.insert(slot, reached);
        let state = bench.run(|it| directory::find(&mut { it }, &mut { it }, &visitor())).unwrap().unwrap();
        assert_eq!(
            source::check_not_restored(&state).err(),
            expected.map(|task| Stop::Restored(task.into()))
        );
    }
}

#[test]
fn each_leftover_token_falls_to_one_task() {
    for (tokens, tasks) in (0..8).flat_map(|tokens| (1..8).map(move |tasks| (tokens, tasks))) {
        let directory = Directory { tokens, ..Directory::default() };
        let slots = (0..tasks).flat_map(|task| source::leftovers(&directory, task, tasks));
        let mut numbers = Vec::from_iter(slots.map(|slot| slot.number));
        numbers.sort();
        assert_eq!(numbers, Vec::from_iter(tasks..tokens));
    }
}
