//! The loops around the product's procedures. They decide nothing but which procedure comes next.

use std::collections::BTreeMap;

use bytes::Bytes;
use mqferry_delivery::directory::{self, State, Visitor};
use mqferry_delivery::notes::Home;
use mqferry_delivery::peers::{Staged, StateQueue};
use mqferry_delivery::sink::{self, Advance, Cursor};
use mqferry_delivery::source::{self, Custody, TakenOver};
use mqferry_delivery::stored::{Directory, Partition, Token};
use mqferry_delivery::{Halt, Slot, Stop, Wait};

use super::Client;
use super::calls::{Interrupt, KafkaCall, MqCall, Number, OwnCall, Peers, ask};
use super::scenario::{Flaw, Role, Scenario};

/// What a batch that is not whole turns into.
pub const DAMAGED: Number = Number::MAX;

/// What a sink keeps when it loses its connection. A source keeps nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Memory {
    cursors: BTreeMap<i32, Cursor>,
    pending: Vec<Number>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Procedure {
    Attach(Memory),
    Disconnect {
        tries_next_address: bool,
        then: Box<Self>,
    },
    BackOut {
        then: Box<Self>,
    },
    Stopped(Stop),
    /// It was deposed or it crashed, and its task is assigned elsewhere.
    Ended,

    Enrol {
        directory: Directory,
        at_rest: Vec<u32>,
    },
    Drain {
        leftovers: Vec<Slot>,
        own: Slot,
    },
    TakeOver(Slot),
    CheckAgain(TakenOver),
    Stage(Custody),
    /// A source's second thread.
    Send,

    Locate(Directory, Memory),
    Deliver(Directory, Memory),
}

pub struct Task<'a> {
    pub scenario: &'a Scenario,
    pub client: Client,
    pub peers: Peers<'a>,
}

type Outcome<T = Procedure> = Result<T, Halt<Interrupt>>;

pub fn visitor(id: u64, manager: u64, is_sink: bool) -> Visitor {
    let home = Home { queue: "S".into(), manager: "QM".into(), manager_id: manager.to_string() };
    Visitor { blank: Directory { id, is_sink, ..Directory::default() }, home }
}

impl Procedure {
    pub fn start() -> Self {
        Self::Attach(Memory::default())
    }

    pub fn after_disconnecting(self) -> Self {
        Self::Disconnect { tries_next_address: false, then: self.into() }
    }

    /// What follows this procedure when it halts.
    pub fn recover(&self, halt: Halt<Interrupt>, role: Role) -> Self {
        let memory = match self {
            Self::Attach(memory) | Self::Locate(_, memory) | Self::Deliver(_, memory) => memory.clone(),
            Self::BackOut { then } => return then.recover(halt, role),
            _ => Memory::default(),
        };
        match (halt, self) {
            (Halt::Stop(stop), _) => Self::Stopped(stop).after_disconnecting(),
            (Halt::Wait(Wait::Deposed(_)), _) if !role.is_assigned => Self::Ended.after_disconnecting(),
            (Halt::Wait(Wait::Elsewhere { .. }), _) => {
                Self::Disconnect { tries_next_address: true, then: Self::Attach(memory).into() }
            }
            (Halt::Wait(Wait::Outdated), Self::Locate(directory, _) | Self::Deliver(directory, _)) => {
                Self::BackOut { then: Self::Locate(directory.clone(), Memory::default()).into() }
            }
            (Halt::Wait(Wait::Outdated), _) => Self::start().after_disconnecting(),
            (Halt::Wait(_), Self::Locate(..) | Self::Deliver(..)) => {
                Self::BackOut { then: self.clone().into() }
            }
            _ => Self::Attach(memory).after_disconnecting(),
        }
    }
}

impl Task<'_> {
    pub fn run(&self, procedure: Procedure) -> Outcome {
        match procedure {
            Procedure::Attach(memory) => self.attach(memory),
            Procedure::Disconnect { tries_next_address, then } => self
                .peers
                .tell(OwnCall::Disconnect { tries_next_address })
                .map(|()| *then)
                .map_err(Halt::Peer),
            Procedure::BackOut { then } => self.peer().back_out().map(|()| *then).map_err(Halt::Peer),
            Procedure::Stopped(_) | Procedure::Ended => Ok(procedure),
            Procedure::Enrol { directory, at_rest } => self.enrol(directory, &at_rest),
            Procedure::Drain { leftovers, own } => self.drain(leftovers, own),
            Procedure::TakeOver(slot) => self.take_over(slot).map(Procedure::CheckAgain),
            Procedure::CheckAgain(taken) => self.begin(taken),
            Procedure::Stage(custody) => self.stage(custody),
            Procedure::Send => self.send_what_is_handed().map_err(Halt::Peer),
            Procedure::Locate(directory, memory) => self.locate(directory, memory),
            Procedure::Deliver(directory, memory) => self.deliver(directory, memory),
        }
    }

    fn role(&self) -> Role {
        self.scenario.roles[self.client]
    }

    fn peer(&self) -> Peers<'_> {
        self.peers
    }

    fn attach(&self, memory: Memory) -> Outcome {
        let manager = ask!(self.peers, OwnCall::Connect => Count).map_err(Halt::Peer)?;
        // As good as random, since a run makes one directory at most on each queue manager.
        let salt = if self.scenario.has(Flaw::StateIdIsReused) { 0 } else { manager };
        let visitor = visitor(1 + self.client as u64 + 10 * salt, manager, self.scenario.is_sink);
        let state = directory::attach(&mut self.peer(), &mut self.peer(), &visitor, |_| unreachable!())?;
        if self.scenario.is_sink {
            memory.cursors.values().try_for_each(|cursor| cursor.check(&state))?;
            return Ok(Procedure::Locate(state.directory, memory));
        }
        source::check_not_restored(&state)?;
        let State { directory, tokens, .. } = state;
        let leftovers = source::leftovers(&directory, self.role().task, self.role().tasks);
        let at_rest =
            leftovers.map(|slot| slot.number).filter(|at| tokens.get(at).is_some_and(Token::is_at_rest));
        Ok(Procedure::Enrol { at_rest: at_rest.collect(), directory })
    }

    fn enrol(&self, mut directory: Directory, at_rest: &[u32]) -> Outcome {
        let Role { task, tasks, .. } = self.role();
        source::enrol(&mut self.peer(), &mut directory, tasks)?;
        let leftovers =
            source::leftovers(&directory, task, tasks).filter(|slot| !at_rest.contains(&slot.number));
        Ok(Procedure::Drain { leftovers: leftovers.collect(), own: directory.slot(task) })
    }

    fn take_over(&self, slot: Slot) -> Outcome<TakenOver> {
        let successor = ask!(self.peers, OwnCall::Successor => Successor).map_err(Halt::Peer)?;
        self.peers.tell(KafkaCall::NewProducer(slot.number)).map_err(Halt::Peer)?;
        source::take_over(&mut self.peer(), &mut self.peer(), &mut self.peer(), slot, successor)
    }

    fn drain(&self, mut leftovers: Vec<Slot>, own: Slot) -> Outcome {
        let Some(slot) = leftovers.pop() else { return Ok(Procedure::TakeOver(own)) };
        let TakenOver { custody, reached, backlog } = self.take_over(slot)?;
        self.send(slot, &backlog).map_err(Halt::Peer)?;
        custody.give_up(&mut self.peer(), backlog.last().map_or(reached, |staged| staged.last))?;
        Ok(Procedure::Drain { leftovers, own })
    }

    fn begin(&self, TakenOver { custody, reached, backlog }: TakenOver) -> Outcome {
        let slot = custody.slot();
        self.peers.tell(OwnCall::BecomeOwner).map_err(Halt::Peer)?;
        self.peers.tell(OwnCall::Confirm(reached)).map_err(Halt::Peer)?;
        self.peers.tell(OwnCall::Hand(slot, backlog)).map_err(Halt::Peer)?;
        Ok(Procedure::Stage(custody))
    }

    fn stage(&self, mut custody: Custody) -> Outcome {
        let held = custody.hold(&mut self.peer())?;
        let numbers = ask!(self.peers, MqCall::Get(self.role().batch) => Numbers).map_err(Halt::Peer)?;
        let reached = ask!(self.peers, OwnCall::Confirmed => Count).map_err(Halt::Peer)?;
        let bytes =
            numbers.iter().flat_map(|number| std::iter::repeat_n(*number, self.scenario.message_bytes));
        let batch = Some(Bytes::from_iter(bytes)).filter(|batch| !batch.is_empty());
        let last = custody.commit(&mut self.peer(), held, reached, batch.clone())?;
        if let Some(batch) = batch {
            self.peers
                .tell(OwnCall::Hand(custody.slot(), vec![Staged { last, batch }]))
                .map_err(Halt::Peer)?;
        } else if last == reached && self.scenario.was_lowered_to(self.role().tasks) {
            // An old run may have taken a leftover token since it was drained.
            return Ok(Procedure::start().after_disconnecting());
        }
        Ok(Procedure::Stage(custody))
    }

    fn send_what_is_handed(&self) -> Result<Procedure, Interrupt> {
        let (slot, batches) = ask!(self.peers, OwnCall::Collect => Batches)?;
        self.send(slot, &batches)?;
        self.peers.tell(OwnCall::Confirm(batches.last().unwrap().last))?;
        Ok(Procedure::Send)
    }

    fn send(&self, slot: Slot, batches: &[Staged<Bytes>]) -> Result<(), Interrupt> {
        let length = self.scenario.message_bytes;
        let number = |bytes: &[u8]| if bytes == vec![bytes[0]; length] { bytes[0] } else { DAMAGED };
        let decode = |Staged { last, batch }: &Staged<Bytes>| Staged {
            last: *last,
            batch: batch.chunks(length).map(number).collect(),
        };
        source::send(&mut self.peer(), slot, &Vec::from_iter(batches.iter().map(decode)))
    }

    fn locate(&self, mut directory: Directory, mut memory: Memory) -> Outcome {
        let unplaced = self.role().partitions.iter().find(|number| !memory.cursors.contains_key(number));
        let Some(&number) = unplaced else { return Ok(Procedure::Deliver(directory, memory)) };
        let sight = KafkaCall::Sight(Partition { topic: "t".into(), number });
        let sighting = ask!(self.peers, sight => Sighting).map_err(Halt::Peer)?;
        let located = sink::locate(&mut self.peer(), &mut self.peer(), &mut directory, &sighting)?;
        memory.cursors.insert(number, located.cursor);
        Ok(Procedure::Locate(directory, memory))
    }

    fn deliver(&self, directory: Directory, mut memory: Memory) -> Outcome {
        let Memory { cursors, pending } = &mut memory;
        if pending.is_empty() {
            let positions = cursors.iter().map(|(number, cursor)| (*number, cursor.next())).collect();
            let fetch = KafkaCall::Fetch(self.role().batch, positions);
            *pending = ask!(self.peers, fetch => Numbers).map_err(Halt::Peer)?;
            return Ok(Procedure::Deliver(directory, memory));
        }
        let place = |record: &Number| (i32::from(record / 10 % 10), i64::from(record % 10));
        let moves =
            BTreeMap::from_iter(pending.iter().map(place).map(|(number, offset)| (number, offset + 1)));
        self.peers.tell(MqCall::Deliver(pending.clone())).map_err(Halt::Peer)?;
        let advance = sink::advance(&mut self.peer(), &mut self.peer(), cursors, &moves)?;
        if advance == Advance::Committed && self.scenario.commits_group_offsets {
            for (number, cursor) in moves.keys().map(|number| (*number, &cursors[number])) {
                self.peers
                    .tell(KafkaCall::Follow(number, cursor.next(), cursor.stamp()))
                    .map_err(Halt::Peer)?;
            }
        }
        pending.retain(|record| place(record).1 >= cursors[&place(record).0].next());
        Ok(Procedure::Deliver(directory, memory))
    }
}
