//! Suspends straight-line code between any two of its calls.
//!
//! A procedure is deterministic, so its arguments and the answers that it has had say where it is. To go on, it is run
//! again from the start with those answers, and the first call that has none returns an error.

use std::cell::RefCell;

use mqferry_delivery::Halt;

use super::Client;
use super::calls::{Answer, Call, Interrupt, Peers};
use super::scenario::Scenario;
use super::tasks::{Procedure, Task};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    pub procedure: Procedure,
    answers: Vec<Answer>,
    /// `None` when it has stopped or ended.
    pub next: Option<Call>,
}

impl Thread {
    pub fn new(procedure: Procedure, client: Client, scenario: &Scenario) -> Self {
        let mut thread = Self { procedure, answers: Vec::new(), next: None };
        thread.replay(client, scenario);
        thread
    }

    pub fn resume(&mut self, answer: Answer, client: Client, scenario: &Scenario) {
        self.answers.push(answer);
        self.replay(client, scenario);
    }

    fn replay(&mut self, client: Client, scenario: &Scenario) {
        self.next = None;
        while !matches!(self.procedure, Procedure::Stopped(_) | Procedure::Ended) {
            let answers = RefCell::new(self.answers.iter().cloned());
            let answer = |call| answers.borrow_mut().next().ok_or(Interrupt::Suspended(call));
            let task = Task { scenario, client, peers: Peers(&answer) };
            self.procedure = match task.run(self.procedure.clone()) {
                Ok(procedure) => procedure,
                Err(Halt::Peer(Interrupt::Suspended(call))) => return self.next = Some(call),
                Err(halt) => self.procedure.recover(halt, scenario.roles[client]),
            };
            self.answers.clear();
        }
    }
}
