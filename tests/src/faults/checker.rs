//! Counts what a connector lost, duplicated and reordered, from its input and its output alone.

use std::collections::{BTreeMap, HashMap};

use super::message::Message;
use super::rig::{Connector, Record};
use super::traffic::Ledger;

/// One message of a connector's input.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub number: usize,
    /// Order is promised only within a stream.
    pub stream: Option<usize>,
    /// It may overtake those of a lower priority, and no others.
    pub priority: u8,
    pub may_expire: bool,
}

/// Each list has the first few numbers at fault, to look for in the logs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Examples {
    pub lost: Vec<usize>,
    pub duplicated: Vec<usize>,
    pub reordered: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub input: usize,
    pub delivered: usize,
    /// By the queue's other reader.
    pub taken: usize,
    /// Missing, and due to expire. From outside, these cannot be told from lost ones.
    pub expired: usize,
    pub lost: usize,
    pub duplicated: usize,
    /// Overtaken, on their first delivery.
    pub reordered: usize,
    /// Delivered, and like nothing in the input.
    pub damaged: usize,
    pub examples: Examples,
}

const EXAMPLES: usize = 10;

struct Entry {
    input: Input,
    position: usize,
    /// A sink's input has a number twice if a source has repeated it.
    due: usize,
    seen: usize,
}

/// `input` and `output` are in order. `None` is a body that is no numbered message's.
pub fn check(input: impl IntoIterator<Item = Input>, taken: &[usize], output: &[Option<usize>]) -> Tally {
    let mut tally = Tally { delivered: output.len(), ..Tally::default() };
    let mut entries = BTreeMap::new();
    for (position, input) in input.into_iter().enumerate() {
        entries.entry(input.number).or_insert(Entry { input, position, due: 0, seen: 0 }).due += 1;
        tally.input += 1;
    }

    // For each stream and priority, the furthest position that has been delivered.
    let mut furthest = HashMap::<usize, [usize; 10]>::new();
    for number in output {
        let Some(entry) = number.and_then(|number| entries.get_mut(&number)) else {
            tally.damaged += 1;
            continue;
        };
        entry.seen += 1;
        if let (1, Some(stream)) = (entry.seen, entry.input.stream) {
            let (furthest, priority) = (furthest.entry(stream).or_default(), entry.input.priority.into());
            if furthest[..=priority].iter().any(|position| *position > entry.position) {
                tally.reordered += 1;
                note(&mut tally.examples.reordered, entry.input.number);
            }
            furthest[priority] = entry.position.max(furthest[priority]);
        }
    }
    for number in taken {
        if let Some(entry) = entries.get_mut(number) {
            entry.seen += 1;
            tally.taken += 1;
        }
    }

    for (number, Entry { input, due, seen, .. }) in entries {
        if seen > due {
            tally.duplicated += seen - due;
            note(&mut tally.examples.duplicated, number);
        } else if input.may_expire {
            tally.expired += due - seen;
        } else if seen < due {
            tally.lost += due - seen;
            note(&mut tally.examples.lost, number);
        }
    }
    tally
}

fn note(examples: &mut Vec<usize>, number: usize) {
    if examples.len() < EXAMPLES {
        examples.push(number);
    }
}

/// `records` are all that Kafka has committed, with each partition's in order.
pub(super) fn check_all(seed: u64, ledger: &Ledger, records: &[Record]) -> [(&'static str, Tally); 3] {
    let source = |source: Connector| {
        let stream = (source == Connector::OrderedSource).then_some(0);
        let input = (0..ledger.sent).filter_map(|number| {
            let message = Message::numbered(seed, number);
            let input =
                Input { number, stream, priority: message.priority, may_expire: message.may_expire() };
            (message.source == source).then_some(input)
        });
        let output = records.iter().filter(|record| record.source == source).map(|record| record.number);
        check(input, &ledger.taken, &output.collect::<Vec<_>>())
    };
    let sink_input = records.iter().filter_map(|record| {
        let stream = record.partition * Connector::ALL.len() + record.source as usize;
        Some(Input { number: record.number?, stream: Some(stream), priority: 0, may_expire: false })
    });
    [
        ("Source, four tasks", source(Connector::Source)),
        ("Source, one task", source(Connector::OrderedSource)),
        ("Sink, four tasks", check(sink_input, &[], &ledger.arrived)),
    ]
}
