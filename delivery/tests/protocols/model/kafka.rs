//! Kafka: transactions, one partition of the offsets topic, a source's output, and a sink's topic and group.

use std::collections::BTreeMap;

use mqferry_delivery::Slot;
use mqferry_delivery::notes::{Claim, Notes};
use mqferry_delivery::peers::Reach;
use mqferry_delivery::sink::{Author, Sighting, Stamp};

use super::calls::{Answer, KafkaCall, Number};
use super::scenario::{Flaw, Scenario};
use super::{ABANDONED, Client};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Note {
    Claim(Claim),
    Marker(Slot, u64),
    Neighbours,
}

impl Note {
    fn add_to(&self, notes: &mut Notes) {
        match self {
            Self::Claim(claim) => _ = notes.claim.get_or_insert_with(|| claim.clone()),
            Self::Marker(slot, reached) => _ = notes.reached.insert(*slot, *reached),
            Self::Neighbours => {}
        }
    }
}

/// Epochs only rise, so all that matters of one is whether it is the latest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Epoch {
    #[default]
    Unassigned,
    Latest,
    Fenced,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Producer {
    transactional_id: u32,
    pub epoch: Epoch,
    records: Vec<Number>,
    /// Its commit is on the way, and nobody will hear the answer.
    pub is_committing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupOffset {
    pub next: i64,
    stamp: Stamp,
}

/// A request that may arrive at any time, or never.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Late {
    Claim(Claim),
    Offset(Client, i32, GroupOffset),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kafka {
    /// The offsets topic below its last stable offset.
    pub stable: Notes,
    /// The rest, each with the producer whose open transaction it is in.
    unstable: Vec<(Note, Option<Client>)>,
    pub producers: BTreeMap<Client, Producer>,
    /// What a `read_committed` consumer sees of a source's topic.
    pub committed: Vec<Number>,
    /// How often the sink's topic was created again, which serves as its id.
    pub generation: Number,
    pub group: BTreeMap<i32, GroupOffset>,
    pub late: Vec<Late>,
}

impl Kafka {
    pub fn would_block(&self, call: &KafkaCall, scenario: &Scenario) -> bool {
        match call {
            KafkaCall::Read(Reach::Committed) => {
                !self.unstable.is_empty() && !scenario.has(Flaw::EndDoesNotWait)
            }
            KafkaCall::Fetch(_, positions) => positions.iter().all(|(_, next)| *next >= self.end(scenario)),
            _ => false,
        }
    }

    pub fn perform(&mut self, client: Client, call: &KafkaCall, scenario: &Scenario) -> Answer {
        let producer = self.producers.get_mut(&client).filter(|producer| producer.epoch == Epoch::Latest);
        match (call, producer) {
            (KafkaCall::Read(Reach::Uncommitted), _) if !scenario.has(Flaw::OpenTransactionsHideMarkers) => {
                let mut notes = self.stable.clone();
                self.unstable.iter().for_each(|(note, _)| note.clone().add_to(&mut notes));
                return Answer::Notes(notes);
            }
            (KafkaCall::Read(_), _) => return Answer::Notes(self.stable.clone()),
            (KafkaCall::Claim(claim), _) => self.append(Note::Claim(claim.clone()), None),
            (KafkaCall::Erase, _) => self.stable = Notes::default(),
            (KafkaCall::NewProducer(id), _) => {
                self.abandon(client);
                self.producers.insert(client, Producer { transactional_id: *id, ..Producer::default() });
            }
            (KafkaCall::Fence, _) => self.fence(client, scenario),
            (KafkaCall::Write(_) | KafkaCall::Mark(..) | KafkaCall::Commit, None) => return Answer::Failed,
            (KafkaCall::Write(numbers), Some(producer)) => producer.records.extend(numbers),
            (KafkaCall::Mark(slot, reached), _) => self.append(Note::Marker(*slot, *reached), Some(client)),
            (KafkaCall::Commit, _) => self.commit(client),
            (KafkaCall::StillHave(ids), _) => {
                let matches = ids.iter().all(|id| *id == self.generation.to_string());
                return Answer::Flag(matches || scenario.has(Flaw::TopicIdAlwaysMatches));
            }
            (KafkaCall::End, _) => return Answer::Count(self.end(scenario) as u64),
            (KafkaCall::Sight(partition), _) => {
                let group = self.group.get(&partition.number);
                return Answer::Sighting(Sighting {
                    partition: partition.clone(),
                    topic_id: Some(self.generation.to_string()),
                    group: group.map(|offset| (offset.next, Author::ExactlyOnce(offset.stamp))),
                    fallback: Some(0),
                    first: 0,
                });
            }
            (KafkaCall::Fetch(count, positions), _) => {
                let from = |&(partition, next): &(i32, i64)| {
                    self.records(partition, scenario).skip(next as usize).take(*count)
                };
                return Answer::Numbers(positions.iter().flat_map(from).collect());
            }
            (&KafkaCall::Follow(partition, next, stamp), _) => {
                self.late.retain(
                    |late| !matches!(late, Late::Offset(by, of, _) if (*by, *of) == (client, partition)),
                );
                self.late.push(Late::Offset(client, partition, GroupOffset { next, stamp }));
            }
        }
        Answer::Done
    }

    fn end(&self, scenario: &Scenario) -> i64 {
        (scenario.messages + self.generation).into()
    }

    /// Those of the sink's topic as it is now.
    pub fn records(&self, partition: i32, scenario: &Scenario) -> std::ops::Range<Number> {
        let first = 100 * self.generation + 10 * partition as Number;
        first..first + self.end(scenario) as Number
    }

    fn append(&mut self, note: Note, transaction: Option<Client>) {
        self.unstable.push((note, transaction));
        self.stabilize();
    }

    fn stabilize(&mut self) {
        let count = self.unstable.iter().take_while(|(_, transaction)| transaction.is_none()).count();
        self.unstable.drain(..count).for_each(|(note, _)| note.add_to(&mut self.stable));
    }

    fn fence(&mut self, client: Client, scenario: &Scenario) {
        let id = self.producers[&client].transactional_id;
        let is_earlier = |other: &Producer| other.transactional_id == id && other.epoch == Epoch::Latest;
        let earlier = self.producers.iter().find(|(_, other)| is_earlier(other)).map(|(key, _)| *key);
        if let Some(earlier) = earlier.filter(|_| !scenario.has(Flaw::KafkaDoesNotFence)) {
            self.abort(earlier);
        }
        self.producers.get_mut(&client).unwrap().epoch = Epoch::Latest;
    }

    pub fn commit(&mut self, client: Client) {
        self.committed.append(&mut self.producers.get_mut(&client).unwrap().records);
        self.hand_over(client, None);
        self.stabilize();
        if client >= ABANDONED {
            self.producers.remove(&client);
        }
    }

    /// As a newer epoch or a timeout does.
    pub fn abort(&mut self, client: Client) {
        self.producers.remove(&client);
        if client < ABANDONED {
            self.producers.insert(client, Producer { epoch: Epoch::Fenced, ..Producer::default() });
        }
        self.unstable.retain(|(_, transaction)| *transaction != Some(client));
        self.stabilize();
    }

    fn hand_over(&mut self, client: Client, heir: Option<Client>) {
        let own = self.unstable.iter_mut().filter(|(_, transaction)| *transaction == Some(client));
        own.for_each(|(_, transaction)| *transaction = heir);
    }

    fn hides_notes(&self, client: Client) -> bool {
        self.unstable.iter().any(|(_, transaction)| *transaction == Some(client))
    }

    pub fn has_hidden_note(&self) -> bool {
        self.unstable.iter().any(|(_, transaction)| transaction.is_none())
    }

    /// The client has gone. Its transaction stays open until it is fenced or times out.
    pub fn abandon(&mut self, client: Client) {
        let Some(producer) = self.producers.remove(&client) else { return };
        if producer.is_committing || self.hides_notes(client) {
            let heir = self.adopt(producer);
            self.hand_over(client, Some(heir));
        }
    }

    fn adopt(&mut self, producer: Producer) -> Client {
        let free = (ABANDONED..).find(|key| !self.producers.contains_key(key)).unwrap();
        self.producers.insert(free, producer);
        free
    }

    /// The answer to `call` was lost, or the request is still on its way.
    pub fn leave_in_doubt(&mut self, client: Client, call: &KafkaCall) {
        match (call, self.producers.get_mut(&client)) {
            (KafkaCall::Claim(claim), _) => self.late.push(Late::Claim(claim.clone())),
            (KafkaCall::Commit, Some(producer)) if producer.epoch == Epoch::Latest => {
                producer.is_committing = true;
                self.abandon(client);
            }
            _ => {}
        }
    }

    pub fn arrive(&mut self, index: usize) {
        match self.late.remove(index) {
            Late::Claim(claim) => self.append(Note::Claim(claim), None),
            Late::Offset(_, partition, offset) => _ = self.group.insert(partition, offset),
        }
    }

    pub fn open_neighbours_transaction(&mut self) {
        let neighbour = self.adopt(Producer { transactional_id: u32::MAX, ..Producer::default() });
        self.append(Note::Neighbours, Some(neighbour));
    }

    /// Kafka deletes a group's offsets with their topic.
    pub fn recreate_topic(&mut self) {
        self.generation += 1;
        self.group.clear();
        self.late.retain(|late| matches!(late, Late::Claim(_)));
    }
}
