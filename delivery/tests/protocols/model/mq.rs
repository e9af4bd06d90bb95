//! Queue managers, each with a state queue and a source queue. Every get and put is under syncpoint.

use std::collections::BTreeMap;
use std::mem::take;

use bytes::Bytes;
use mqferry_delivery::Label;
use mqferry_delivery::peers::{Glimpse, Sharing};

use super::calls::{Answer, MqCall, Number};
use super::scenario::{Flaw, Scenario};
use super::{ABANDONED, Client};

pub const MAXMSGL: usize = 1000;

pub type Message = (Label, Bytes);

/// Messages on a manager's queues, or in a unit of work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Queues {
    /// By label, since nothing gets them in any other order.
    pub state: Vec<Message>,
    /// By number, so one that is backed out returns to its place.
    pub source: Vec<Number>,
}

impl Queues {
    fn add(&mut self, other: Self) {
        self.state.extend(other.state);
        self.state.sort_by_key(|(label, _)| *label);
        self.source.extend(other.source);
        self.source.sort();
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Connection {
    manager: usize,
    handle: Option<Sharing>,
    got: Queues,
    put: Vec<Message>,
    delivering: Vec<Number>,
    /// Its commit is on the way, and nobody will hear the answer.
    pub is_committing: bool,
    /// Only for [`Flaw::TakeAnswersAsExpected`].
    last_committed: BTreeMap<Label, Bytes>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mq {
    /// What nobody has locked.
    pub managers: Vec<Queues>,
    pub connections: BTreeMap<Client, Connection>,
    /// What the target queues' readers have seen, which no restore takes back.
    pub delivered: Vec<Number>,
    /// The managers on which a source queue was read or a target queue written, one bit each.
    pub used: u8,
    pub backup: Option<Queues>,
}

impl Mq {
    pub fn new(scenario: &Scenario) -> Self {
        let count = if scenario.is_sink { 0 } else { scenario.messages };
        let queues = |first| Queues { state: Vec::new(), source: (first..first + count).collect() };
        Self { managers: (0..).step_by(10).take(scenario.managers).map(queues).collect(), ..Self::default() }
    }

    pub fn connect(&mut self, client: Client, manager: usize) {
        self.connections.insert(client, Connection { manager, ..Connection::default() });
    }

    pub fn perform(&mut self, client: Client, call: &MqCall, scenario: &Scenario) -> Answer {
        let Some(mut connection) = self.connections.remove(&client) else {
            let is_hidden = scenario.has(Flaw::BrowseHidesACut) && *call == MqCall::Peek(Label::Directory);
            return if is_hidden { Answer::Data(None) } else { Answer::Failed };
        };
        let answer = self.perform_on(&mut connection, call, scenario);
        self.connections.insert(client, connection);
        answer
    }

    fn perform_on(&mut self, connection: &mut Connection, call: &MqCall, scenario: &Scenario) -> Answer {
        let queues = &mut self.managers[connection.manager];
        let place = |label| queues.state.iter().position(|(found, _)| found == label);
        match call {
            MqCall::Survey => {
                let glimpse = |(label, data): &Message| Glimpse { label: Some(*label), data: data.clone() };
                return Answer::Glimpses(queues.state.iter().map(glimpse).collect());
            }
            MqCall::Peek(label) => return Answer::Data(place(label).map(|at| queues.state[at].1.clone())),
            MqCall::Open(sharing) => {
                let others = self.connections.values().filter(|other| other.manager == connection.manager);
                let mut handles = others.filter_map(|other| other.handle);
                let is_free = handles.all(|handle| [handle, *sharing] == [Sharing::Shared; 2])
                    || scenario.has(Flaw::ExclusiveOpenAlwaysSucceeds);
                connection.handle = is_free.then_some(*sharing);
                return Answer::Flag(is_free);
            }
            MqCall::Close => connection.handle = None,
            MqCall::Take(label) => {
                assert!(connection.handle.is_some(), "a get of {label:?} without a handle");
                let message = place(label).map(|at| queues.state.remove(at));
                connection.got.state.extend(message.clone());
                let expected = connection.last_committed.get(label).cloned();
                return Answer::Data(message.map(|(_, data)| expected.unwrap_or(data)));
            }
            MqCall::Put(label, data) => {
                let fits = data.len() <= MAXMSGL;
                connection.put.extend(fits.then(|| (*label, data.clone())));
                return Answer::Flag(fits);
            }
            MqCall::Commit => {
                if scenario.has(Flaw::TakeAnswersAsExpected) {
                    let is_fence =
                        |(label, _): &&Message| matches!(label, Label::Token(_) | Label::Marker(_));
                    connection.last_committed.extend(connection.put.iter().filter(is_fence).cloned());
                }
                self.commit(connection);
            }
            MqCall::BackOut => {
                queues.add(take(&mut connection.got));
                (connection.put, connection.delivering) = Default::default();
            }
            MqCall::Get(count) => {
                let numbers = Vec::from_iter(queues.source.drain(..queues.source.len().min(*count)));
                connection.got.source.extend(&numbers);
                self.note_use(connection);
                return Answer::Numbers(numbers);
            }
            MqCall::Deliver(numbers) => {
                connection.delivering.extend(numbers);
                self.note_use(connection);
            }
        }
        Answer::Done
    }

    fn note_use(&mut self, connection: &Connection) {
        if self.managers.len() > 1 {
            self.used |= 1 << connection.manager;
        }
    }

    fn commit(&mut self, connection: &mut Connection) {
        connection.got = Queues::default();
        self.managers[connection.manager]
            .add(Queues { state: take(&mut connection.put), source: Vec::new() });
        self.delivered.append(&mut connection.delivering);
    }

    /// Backs out, and closes the handle.
    pub fn end(&mut self, client: Client) {
        if let Some(connection) = self.connections.remove(&client) {
            self.managers[connection.manager].add(connection.got);
        }
    }

    pub fn land(&mut self, client: Client) {
        let mut connection = self.connections.remove(&client).unwrap();
        self.commit(&mut connection);
    }

    /// The client has gone, and the queue manager has not noticed.
    pub fn abandon(&mut self, client: Client, is_committing: bool) {
        let matters = is_committing || self.is_in_the_way(client);
        if let Some(connection) = self.connections.remove(&client).filter(|_| matters) {
            let free = (ABANDONED..).find(|key| !self.connections.contains_key(key)).unwrap();
            self.connections.insert(free, Connection { is_committing, ..connection });
        }
    }

    pub fn is_in_the_way(&self, client: Client) -> bool {
        let holds = |it: &Connection| it.got != Queues::default() || it.handle == Some(Sharing::Exclusive);
        self.connections.get(&client).is_some_and(holds)
    }

    /// All that is committed, locked or not.
    pub fn contents(&self) -> impl Iterator<Item = &Queues> {
        self.managers.iter().chain(self.connections.values().map(|connection| &connection.got))
    }

    pub fn back_up(&mut self) {
        let mut backup = Queues::default();
        self.contents().for_each(|queues| backup.add(queues.clone()));
        self.backup = Some(backup);
    }

    pub fn restore(&mut self) {
        self.connections.clear();
        self.managers = vec![self.backup.take().unwrap()];
    }
}
