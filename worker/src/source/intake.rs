//! Gets one batch's messages, until it is full, its time is up or the queue has no more.

use std::time::{Duration, Instant};

use mqferry_mq::{Message, MqError, Queue, Remedy};

use super::Work;
use super::batch::{Entry, Fate, Rerun};
use super::setting_aside::last_words;
use crate::link::Session;
use crate::spec::SourceSpec;
use crate::task::{Slice, Stop};

pub(super) struct Intake<'a> {
    pub spec: &'a SourceSpec,
    pub stop: &'a Stop,
    pub slice: Slice,
    pub first_wait: Duration,
    pub most_messages: usize,
    pub most_bytes: usize,
    pub rerun: Option<Rerun>,
    /// When the first message had been dealt with.
    pub started: Option<Instant>,
}

impl Intake<'_> {
    /// Adds a message to the batch, and gives its index. Its fate is open, unless a rerun recalls one.
    /// After `None` or an error it must not be asked again.
    pub fn take(&mut self, work: &mut Work) -> Result<Option<usize>, MqError> {
        let Work { session, input, batch, .. } = work;
        let index = batch.entries.len();
        let wait = if index == 0 { Some(self.first_wait) } else { self.next_wait() };
        let Some(wait) = wait.filter(|_| batch.has_room(self.most_messages, self.most_bytes)) else {
            return Ok(None);
        };
        match self.get(session, input, wait) {
            Ok(Some(message)) if message.descriptor.is_segment() && !input.joins_segments() => {
                input.join_segments();
                batch.block(index, None);
            }
            Ok(Some(message)) => {
                let recalled = self.rerun.as_mut().and_then(|rerun| rerun.recall(&message));
                batch.held_bytes += message.data.len();
                batch.entries.push(Entry { message, fate: recalled.unwrap_or(Fate::Open) });
                return Ok(Some(index));
            }
            Ok(None) => {}
            // What was got so far is still in the unit of work, and must be delivered.
            Err(error) if index > 0 && ends_batch_early(&error) => {
                batch.has_filled_unit_of_work |= error.remedy() == Remedy::CommitFirst;
            }
            // The server may have got the message before finding that the channel cannot carry it.
            Err(error) if error.remedy() == Remedy::RejectMessage => {
                batch.block(index, Some(last_words(self.spec, "The next message", error)));
            }
            Err(error) => return Err(error),
        }
        Ok(None)
    }

    pub fn take_all(&mut self, work: &mut Work) -> Result<(), MqError> {
        work.batch.entries.reserve(self.most_messages.saturating_sub(work.batch.entries.len()));
        while self.take(work)?.is_some() {}
        Ok(())
    }

    /// `None` once the batch's time is up.
    fn next_wait(&mut self) -> Option<Duration> {
        let Some(limit) = self.spec.batch_time_limit else { return Some(self.spec.next_message_wait) };
        let left = limit.checked_sub(self.started.get_or_insert_with(Instant::now).elapsed())?;
        Some(self.spec.next_message_wait.min(left))
    }

    fn get(
        &self,
        session: &mut Session,
        input: &Queue,
        mut wait: Duration,
    ) -> Result<Option<Message>, MqError> {
        while !self.stop.is_requested() {
            let slice = if wait.is_zero() { wait } else { wait.min(self.slice.length()) };
            wait -= slice;
            let message = session.call(|mq| mq.get(input, slice))?;
            if message.is_some() || wait.is_zero() {
                return Ok(message);
            }
        }
        Ok(None)
    }
}

fn ends_batch_early(error: &MqError) -> bool {
    matches!(error.remedy(), Remedy::WaitForQueue | Remedy::CommitFirst)
}
