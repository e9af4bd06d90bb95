//! One state of the whole system, and the steps that lead from it.

use bytes::Bytes;
use mqferry_delivery::Slot;
use mqferry_delivery::peers::Staged;
use mqferry_delivery::source::Successor;

use super::calls::{Answer, Call, KafkaCall, MqCall, Number, OwnCall};
use super::kafka::{Epoch, Kafka};
use super::mq::Mq;
use super::scenario::{Fault, Scenario};
use super::shared::Shared;
use super::tasks::Procedure;
use super::thread::Thread;
use super::{ABANDONED, Client};

const MAIN: usize = 0;
const SENDER: usize = 1;

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Run {
    pub threads: [Shared<Thread>; 2],
    owner: u64,
    may_depose: bool,
    address: usize,
    handed: Option<(Slot, Vec<Staged<Bytes>>)>,
    confirmed: u64,
}

impl Run {
    fn new(procedure: Procedure, owner: u64, client: Client, scenario: &Scenario) -> Self {
        let threads =
            [procedure, Procedure::Send].map(|first| Shared::new(Thread::new(first, client, scenario)));
        let address = scenario.roles[client].address;
        Self { threads, owner, may_depose: true, address, handed: None, confirmed: 0 }
    }

    pub fn procedure(&self) -> &Procedure {
        &self.threads[MAIN].procedure
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// A run's thread makes its next call.
    Call(Client, usize),
    /// Of a connection or a producer that was abandoned.
    MqCommitLands(Client),
    ConnectionEnds(Client),
    KafkaCommitLands(Client),
    TransactionTimesOut(Client),
    RequestArrives(usize),
    Backup,
    /// With the run and thread that it strikes, if any.
    Fault(Fault, Client, usize),
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct World {
    pub mq: Shared<Mq>,
    pub kafka: Shared<Kafka>,
    pub runs: Vec<Run>,
    faults_left: u8,
    pub has_lost_marker: bool,
    /// After a restore, the messages that Kafka had a record of by then.
    pub recorded_at_restore: Option<Vec<Number>>,
}

impl World {
    pub fn new(scenario: &Scenario) -> Self {
        let clients = 0..scenario.roles.len();
        let run = |client| Run::new(Procedure::start(), 1 + client as u64, client, scenario);
        let mut world = Self {
            mq: Shared::new(Mq::new(scenario)),
            kafka: Shared::new(Kafka::default()),
            runs: clients.clone().map(run).collect(),
            faults_left: scenario.budget,
            has_lost_marker: false,
            recorded_at_restore: None,
        };
        clients.for_each(|client| world.make_unseen_calls(client, scenario));
        while !scenario.starts_empty
            && matches!(world.runs[0].procedure(), Procedure::Attach(_) | Procedure::Enrol { .. })
        {
            world.take(Step::Call(0, MAIN), scenario);
        }
        world
    }

    pub fn next_call(&self, client: Client, thread: usize) -> Option<&Call> {
        self.runs[client].threads[thread].next.as_ref()
    }

    fn ready_call(&self, client: Client, thread: usize, scenario: &Scenario) -> Option<&Call> {
        self.next_call(client, thread).filter(|call| match call {
            Call::Kafka(call) => !self.kafka.would_block(call, scenario),
            Call::Own(OwnCall::Collect) => self.runs[client].handed.is_some(),
            _ => true,
        })
    }

    pub fn steps(&self, scenario: &Scenario, steps: &mut Vec<Step>) {
        let threads = (0..self.runs.len()).flat_map(|client| [(client, MAIN), (client, SENDER)]);
        let ready =
            threads.clone().filter(|&(client, thread)| self.ready_call(client, thread, scenario).is_some());
        steps.extend(ready.map(|(client, thread)| Step::Call(client, thread)));
        for (&client, connection) in self.mq.connections.range(ABANDONED..) {
            steps.push(Step::ConnectionEnds(client));
            steps.extend(connection.is_committing.then_some(Step::MqCommitLands(client)));
        }
        for (&client, producer) in self.kafka.producers.range(ABANDONED..) {
            steps.push(Step::TransactionTimesOut(client));
            steps.extend(producer.is_committing.then_some(Step::KafkaCommitLands(client)));
        }
        steps.extend((0..self.kafka.late.len()).map(Step::RequestArrives));
        for &fault in scenario.faults.iter().filter(|_| self.faults_left > 0) {
            let struck = threads.clone().filter(|&(client, thread)| self.can_strike(fault, client, thread));
            steps.extend(struck.map(|(client, thread)| Step::Fault(fault, client, thread)));
            if fault == Fault::Restore && self.mq.backup.is_none() && self.recorded_at_restore.is_none() {
                steps.push(Step::Backup);
            }
        }
    }

    fn can_strike(&self, fault: Fault, client: Client, thread: usize) -> bool {
        let call = self.next_call(client, thread);
        match fault {
            Fault::FailedCall => matches!(call, Some(Call::Mq(_) | Call::Kafka(_))),
            _ if thread != MAIN => false,
            Fault::Crash => call.is_some(),
            Fault::Cut | Fault::Failover => self.mq.connections.contains_key(&client),
            Fault::Timeout => self.kafka.producers.get(&client).is_some_and(|it| it.epoch == Epoch::Latest),
            _ if client != 0 => false,
            Fault::Neighbour => true,
            Fault::DeletedMarker => !self.kafka.stable.reached.is_empty(),
            Fault::Restore => self.mq.backup.is_some(),
            Fault::RecreatedTopic => self.kafka.generation < 2,
        }
    }

    pub fn take(&mut self, step: Step, scenario: &Scenario) {
        match step {
            Step::Call(client, thread) => {
                self.call(client, thread, scenario);
                self.make_unseen_calls(client, scenario);
            }
            Step::MqCommitLands(client) => self.mq.edit().land(client),
            Step::ConnectionEnds(client) => self.mq.edit().end(client),
            Step::KafkaCommitLands(client) => self.kafka.edit().commit(client),
            Step::TransactionTimesOut(client) => self.kafka.edit().abort(client),
            Step::RequestArrives(index) => self.kafka.edit().arrive(index),
            Step::Backup => self.mq.edit().back_up(),
            Step::Fault(fault, client, thread) => {
                self.faults_left -= 1;
                self.strike(fault, client, thread, scenario);
                self.make_unseen_calls(client, scenario);
            }
        }
        self.mq.seal();
        self.kafka.seal();
        self.runs.iter_mut().flat_map(|run| &mut run.threads).for_each(Shared::seal);
    }

    fn strike(&mut self, fault: Fault, client: Client, thread: usize, scenario: &Scenario) {
        match fault {
            Fault::Crash => {
                self.mq.edit().abandon(client, false);
                self.kafka.edit().abandon(client);
                let next =
                    if scenario.roles[client].is_assigned { Procedure::start() } else { Procedure::Ended };
                let owner = self.runs[client].owner + if scenario.is_sink { 0 } else { 10 };
                self.runs[client] = Run::new(next, owner, client, scenario);
            }
            Fault::FailedCall => {
                match self.next_call(client, thread).cloned() {
                    Some(Call::Mq(call)) => self.mq.edit().abandon(client, call == MqCall::Commit),
                    Some(Call::Kafka(call)) => self.kafka.edit().leave_in_doubt(client, &call),
                    _ => unreachable!(),
                }
                self.answer(client, thread, Answer::Failed, scenario);
            }
            Fault::Cut => self.mq.edit().end(client),
            Fault::Failover => {
                self.mq.edit().end(client);
                self.runs[client].address ^= 1;
            }
            Fault::Timeout => self.kafka.edit().abort(client),
            Fault::Neighbour => self.kafka.edit().open_neighbours_transaction(),
            Fault::DeletedMarker => {
                self.kafka.edit().stable.reached.clear();
                self.has_lost_marker = true;
            }
            Fault::Restore => {
                self.mq.edit().restore();
                let below_group = self.kafka.group.iter().flat_map(|(partition, offset)| {
                    self.kafka.records(*partition, scenario).take(offset.next as usize)
                });
                self.recorded_at_restore = Some(below_group.chain(self.kafka.committed.clone()).collect());
            }
            Fault::RecreatedTopic => self.kafka.edit().recreate_topic(),
        }
    }

    /// Nobody else can tell when these are made, so they need no step of their own.
    fn make_unseen_calls(&mut self, client: Client, scenario: &Scenario) {
        let is_unseen = |world: &Self, call: &Call| match call {
            Call::Own(OwnCall::Disconnect { .. }) => !world.mq.is_in_the_way(client),
            Call::Own(_) | Call::Mq(MqCall::Put(..) | MqCall::Deliver(_)) => true,
            Call::Kafka(KafkaCall::NewProducer(_) | KafkaCall::Write(_) | KafkaCall::Follow(..)) => true,
            Call::Kafka(KafkaCall::StillHave(_) | KafkaCall::End | KafkaCall::Fetch(..)) => {
                !scenario.faults.contains(&Fault::RecreatedTopic)
            }
            _ => false,
        };
        while let Some(thread) = [MAIN, SENDER].into_iter().find(|thread| {
            self.ready_call(client, *thread, scenario).is_some_and(|call| is_unseen(self, call))
        }) {
            self.call(client, thread, scenario);
        }
    }

    fn call(&mut self, client: Client, thread: usize, scenario: &Scenario) {
        let answer = match self.next_call(client, thread).unwrap().clone() {
            Call::Mq(call) => self.mq.edit().perform(client, &call, scenario),
            Call::Kafka(call) => self.kafka.edit().perform(client, &call, scenario),
            Call::Own(call) => self.perform(client, call, scenario),
        };
        self.answer(client, thread, answer, scenario);
    }

    fn answer(&mut self, client: Client, thread: usize, answer: Answer, scenario: &Scenario) {
        let threads = &mut self.runs[client].threads;
        threads[thread].edit().resume(answer, client, scenario);
        // The sender has failed, and the main thread recovers for both.
        if threads[SENDER].procedure != Procedure::Send {
            if !matches!(threads[MAIN].procedure, Procedure::Disconnect { .. }) {
                threads[MAIN] = threads[SENDER].clone();
            }
            self.stop_sender(client, scenario);
        }
    }

    fn stop_sender(&mut self, client: Client, scenario: &Scenario) {
        let run = &mut self.runs[client];
        run.threads[SENDER] = Shared::new(Thread::new(Procedure::Send, client, scenario));
        (run.handed, run.confirmed) = (None, 0);
    }

    fn perform(&mut self, client: Client, call: OwnCall, scenario: &Scenario) -> Answer {
        let run = &mut self.runs[client];
        match call {
            OwnCall::Connect => {
                self.mq.edit().connect(client, run.address);
                return Answer::Count(run.address as u64);
            }
            OwnCall::Disconnect { tries_next_address } => {
                run.address = (run.address + usize::from(tries_next_address)) % scenario.managers;
                self.mq.edit().end(client);
                self.kafka.edit().abandon(client);
                self.stop_sender(client, scenario);
            }
            OwnCall::Successor => {
                let Run { owner, may_depose, .. } = *run;
                return Answer::Successor(Successor {
                    owner,
                    may_depose,
                    in_doubt: None,
                    accepts_restore: false,
                });
            }
            OwnCall::BecomeOwner => run.may_depose = scenario.roles[client].is_assigned,
            OwnCall::Hand(slot, batches) => {
                if !batches.is_empty() {
                    run.handed.get_or_insert((slot, Vec::new())).1.extend(batches);
                }
            }
            OwnCall::Collect => return Answer::Batches(run.handed.take().unwrap()),
            OwnCall::Confirm(reached) => run.confirmed = reached,
            OwnCall::Confirmed => return Answer::Count(run.confirmed),
        }
        Answer::Done
    }
}
