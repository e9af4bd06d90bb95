//! State queues that are not what a connector expects, and giving one up.

use mqferry_delivery::directory::{self, State};
use mqferry_delivery::notes::{Home, Notes};
use mqferry_delivery::peers::StateQueue;
use mqferry_delivery::stored::{Directory, Inherited, Part, Token};
use mqferry_delivery::{Halt, Label, Slot, StateId, Stop, Wait};

use crate::bench::{Bench, Outcome, SLOT, listing, stored, visitor};
use crate::formats::partition;
use crate::model::calls::Interrupt;
use crate::model::mq::Message;

fn own() -> Message {
    listing(visitor().blank)
}

fn token() -> Message {
    stored(Label::Token(SLOT), Token::default())
}

fn unclaimed(messages: &[Message]) -> Bench {
    let mut bench = Bench::new(messages);
    bench.kafka.stable.claim = None;
    bench
}

fn attach(bench: &mut Bench, inherited: Outcome<Vec<Inherited>>) -> Outcome<State> {
    bench.run(|it| directory::attach(&mut { it }, &mut { it }, &visitor(), |_| inherited))
}

fn assert_refused(mut bench: Bench, expected: impl Into<Halt<Interrupt>>) {
    let (mq, notes) = (bench.mq.clone(), bench.kafka.stable.clone());
    assert_eq!(attach(&mut bench, Err(Stop::Ibm("unreadable".into()).into())), Err(expected.into()));
    assert_eq!((bench.mq, bench.kafka.stable), (mq, notes));
}

#[test]
fn a_queue_that_holds_anything_else_is_left_untouched() {
    let blank = || visitor().blank;
    let anothers_token = stored(Label::Token(Slot { state: StateId(2), number: 0 }), Token::default());
    let cases = [
        (
            vec![listing(Directory { connector: "other".into(), ..blank() })],
            Stop::OtherConnector { kind: "source", name: "other".into() },
        ),
        (
            vec![listing(Directory { is_sink: true, ..blank() })],
            Stop::OtherConnector { kind: "sink", name: blank().connector },
        ),
        (vec![listing(Directory { offsets_topic: "old".into(), ..blank() })], Stop::OtherTopic("old".into())),
        (vec![own(), anothers_token], Stop::Foreign(String::new())),
        (vec![token()], Stop::Foreign(": it is mqferry's, but has no directory".into())),
        (vec![(Label::Directory, "\x02".into())], Stop::NewerFormat(2)),
        (vec![own(), (Label::Token(SLOT), "\x01\x09".into())], Stop::Damaged),
    ];
    cases.into_iter().for_each(|(messages, stop)| assert_refused(unclaimed(&messages), stop));
    for (messages, stop) in [(vec![own()], Stop::Stray), (vec![], Stop::Ibm("unreadable".into()))] {
        let mut bench = unclaimed(&messages);
        bench.has_foreign_message = true;
        assert_refused(bench, stop);
    }
}

#[test]
fn the_claim_says_why_its_directory_is_absent() {
    let cases: [(_, Halt<_>); 3] = [
        (visitor().home, Stop::Lost.into()),
        (Home { queue: "OLD".into(), ..visitor().home }, Stop::OtherQueue("OLD on QM".into()).into()),
        (
            Home { manager_id: "twin".into(), ..visitor().home },
            Wait::Elsewhere { manager: "QM".into(), manager_id: "twin".into() }.into(),
        ),
    ];
    for (home, halt) in cases {
        let claimed = |messages: &[Message]| {
            let mut bench = Bench::new(messages);
            bench.kafka.stable.claim.as_mut().unwrap().home = home.clone();
            bench
        };
        assert_refused(claimed(&[]), halt.clone());
        assert_refused(claimed(&[listing(Directory { id: 2, ..visitor().blank })]), halt);
        // As on a queue that several queue managers share.
        assert!(attach(&mut claimed(&[own()]), Ok(Vec::new())).is_ok());
    }
}

#[test]
fn an_absent_directory_proves_nothing_while_another_has_the_queue_open() {
    for mut bench in [Bench::new(&[]), unclaimed(&[])] {
        bench.add_reader();
        assert_refused(bench, Wait::InUse);
    }
}

#[test]
fn what_is_inherited_is_committed_with_the_directory() {
    let inherited = vec![Inherited { partition: partition("orders", 0), next: 42 }];
    let mut bench = unclaimed(&[]);
    bench.has_foreign_message = true;
    // The bench's foreign message cannot be got, so it is met again after the commit.
    assert_eq!(attach(&mut bench, Ok(inherited.clone())), Err(Stop::Stray.into()));
    assert_eq!(bench.messages(), [listing(Directory { inherited, ..visitor().blank })]);
}

#[test]
fn finding_makes_nothing() {
    let mut bench = unclaimed(&[]);
    assert_eq!(bench.run(|it| directory::find(&mut { it }, &mut { it }, &visitor())), Ok(None));
    assert_eq!((bench.messages(), &bench.kafka.stable), (&[][..], &Notes::default()));
}

fn release(bench: &mut Bench, commits: bool) -> Outcome<()> {
    bench.run(|mut it| {
        let state = directory::find(&mut { it }, &mut it, &visitor())?.unwrap();
        directory::seize(&mut it, &visitor(), state)?;
        directory::release(&mut { it }, &mut it)?;
        if commits { it.commit().map_err(Halt::Peer) } else { Ok(()) }
    })
}

#[test]
fn releasing_empties_the_queue_and_the_offsets_topic() {
    let mut bench = Bench::new(&[own(), token()]);
    bench.kafka.stable.reached.insert(SLOT, 0);
    assert_eq!(release(&mut bench, true), Ok(()));
    assert_eq!((bench.messages(), &bench.kafka.stable), (&[][..], &Notes::default()));
}

#[test]
fn a_release_that_is_cut_short_leaves_a_state_that_is_claimed_again() {
    let mut bench = Bench::new(&[own(), token()]);
    let notes = bench.kafka.stable.clone();
    assert_eq!(release(&mut bench, false), Ok(()));
    assert!(attach(&mut bench, Ok(Vec::new())).is_ok());
    assert_eq!((bench.messages(), &bench.kafka.stable), (&[own(), token()][..], &notes));
}

#[test]
fn a_state_that_is_in_use_or_has_parts_is_not_released() {
    let mut in_use = Bench::new(&[own()]);
    in_use.add_reader();
    let undrained = Bench::new(&[own(), token(), stored(Label::Part(SLOT, 1), Part::default())]);
    for (mut bench, halt) in [(in_use, Wait::InUse.into()), (undrained, Stop::Undrained.into())] {
        let (mq, notes) = (bench.mq.clone(), bench.kafka.stable.clone());
        assert_eq!(release(&mut bench, true), Err(halt));
        assert_eq!((bench.mq, bench.kafka.stable), (mq, notes));
    }
}
