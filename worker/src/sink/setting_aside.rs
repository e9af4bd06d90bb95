//! What a sink does with a record that cannot be delivered.

use super::Sink;
use super::pending::Fate;
use crate::errors::{Diversion, Tolerance};
use crate::flow::Fault;
use crate::kafka::Holdup;
use crate::link::Session;
use crate::task::Setback;

impl Sink<'_> {
    pub(super) fn prepare_dead_letter_topic(&mut self) -> Result<(), Setback> {
        if let (Some(topic), false) = (self.spec.errors.dead_letter_topic(), self.has_dead_letter_topic) {
            topic.ensure(&self.spec.producer)?;
            self.has_dead_letter_topic = true;
        }
        Ok(())
    }

    pub(super) fn set_aside(&mut self, index: usize, fault: &Fault) {
        self.context.monitor.metrics().count_error(fault);
        let entry = &mut self.pending[index];
        let payload = entry.stored.value.as_deref().unwrap_or_default();
        match self.spec.errors.judge(fault, entry.describe(), payload, self.context) {
            Tolerance::Skip => entry.fate = Fate::Done(Diversion::Skipped),
            Tolerance::Topic(topic) => {
                entry.fate = Fate::AwaitingReceipt(fault.to_string());
                let letter = topic.of_record(&entry.stored, entry.position.offset, fault, self.context);
                self.outbox.push(index, letter);
            }
            Tolerance::None | Tolerance::Queue(_) => self.fail_at(index, fault),
        }
    }

    /// Nothing pending is put, and no offset moves, before Kafka has the dead letters among it.
    /// `false` means that the task is stopping.
    pub(super) fn await_dead_letters(&mut self, session: &mut Session) -> Result<bool, Setback> {
        while self.pending.iter().any(|entry| matches!(entry.fate, Fate::AwaitingReceipt(_))) {
            match self.outbox.settle(&mut || session.sample_depth()) {
                Ok(_receipt) => {
                    let awaiting = self
                        .pending
                        .iter_mut()
                        .filter(|entry| matches!(entry.fate, Fate::AwaitingReceipt(_)));
                    awaiting.for_each(|entry| entry.fate = Fate::Done(Diversion::DeadLetter));
                }
                Err(Holdup::Setback(setback)) => return Err(setback),
                Err(Holdup::Stopping) => return Ok(false),
                Err(Holdup::Refused { tag, topic, why }) => {
                    let cause =
                        if let Fate::AwaitingReceipt(cause) = &self.pending[tag].fate { cause } else { "" };
                    self.fail_at(tag, format!("{cause}. Nor can it go to dead-letter topic {topic}: {why}"));
                    self.outbox.clear();
                }
            }
        }
        Ok(true)
    }

    /// The task fails once it has delivered the records ahead of this one.
    fn fail_at(&mut self, index: usize, cause: impl std::fmt::Display) {
        self.read_error = Some(Setback::Fail(self.pending[index].last_words(cause)));
        self.pending.truncate(index);
    }
}
