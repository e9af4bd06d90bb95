//! What a source does with a message that cannot be delivered.

use std::fmt::Display;

use mqferry_mq::{Message, Remedy};

use super::batch::{Batch, Fate};
use super::{Source, Trouble, Work};
use crate::errors::Tolerance;
use crate::flow::Fault;
use crate::kafka::Record;

impl Source<'_> {
    /// Gives the dead letter, if there is one to send.
    pub(super) fn set_aside(&self, batch: &mut Batch, index: usize, fault: &Fault) -> Option<Record> {
        let (spec, entry) = (self.spec, &mut batch.entries[index]);
        match spec.errors.judge(fault, describe(&entry.message), &entry.message.data, self.context) {
            Tolerance::None => self.block(batch, index, fault),
            Tolerance::Skip => entry.fate = Fate::Skipped,
            Tolerance::Queue(_) => entry.fate = Fate::ForQueue(fault.to_string()),
            Tolerance::Topic(topic) => {
                entry.fate = Fate::DeadLetterRecord(fault.to_string());
                return Some(topic.of_message(
                    &entry.message,
                    (&spec.queue, &spec.flow),
                    fault,
                    self.context,
                ));
            }
        }
        None
    }

    /// The puts are in the unit of work of the gets, so each message is always on one of the two queues.
    pub(super) fn forward_to_queue(&self, work: &mut Work) -> Result<(), Trouble> {
        let Work { session, dead_letter_queue: Some(queue), batch } = work else { return Ok(()) };
        for index in 0..batch.entries.len() {
            let entry = &mut batch.entries[index];
            let (Fate::ForQueue(cause), None) = (&entry.fate, &batch.blocker) else { continue };
            let error = match session.call(|mq, _| mq.forward(queue, &entry.message)) {
                Ok(()) => {
                    entry.fate = Fate::OnQueue;
                    continue;
                }
                Err(error) => error,
            };
            let cause = format!("{cause}. Nor can it go to the dead-letter queue: {error}");
            match error.remedy() {
                // Alone in a smaller batch, it may fit in the unit of work.
                Remedy::CommitFirst if index == 0 && batch.entries.len() > 1 => batch.block(1, cause),
                Remedy::CommitFirst | Remedy::RejectMessage => self.block(batch, index, cause),
                _ => return Err(error.into()),
            }
        }
        Ok(())
    }

    pub(super) fn block(&self, batch: &mut Batch, index: usize, cause: impl Display) {
        let entry = &mut batch.entries[index];
        entry.fate = Fate::Open;
        let cause = self.last_words(&describe(&entry.message), cause);
        batch.block(index, cause);
    }

    pub(super) fn last_words(&self, subject: &str, cause: impl Display) -> String {
        let (topic, queue) = (&self.spec.flow.topic, &self.spec.queue);
        format!("{subject} cannot be sent to topic {topic}, and stays on queue {queue}: {cause}")
    }
}

fn describe(message: &Message) -> String {
    format!("Message {} ({} bytes)", message.descriptor.message_id(), message.data.len())
}
