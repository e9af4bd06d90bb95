//! The messages got in one MQ unit of work, and what is to become of each.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use mqferry_mq::Message;
use mqferry_record::Text;

use crate::clock;
use crate::errors::Diversion;
use crate::kafka::Record;
use crate::metrics::Tally;

#[derive(Default)]
pub(super) struct Batch {
    pub entries: Vec<Entry>,
    /// Of the messages or of their records, whichever are larger.
    pub held_bytes: usize,
    /// What the records in the carrier take beyond their messages.
    pub unsettled_growth: usize,
    /// How long it waited for Kafka before it was complete.
    pub early_wait: Duration,
    /// MQ has refused a get or a put, because of `MAXUMSGS`.
    pub has_filled_unit_of_work: bool,
    /// A message that can be neither delivered nor set aside, so this batch must not be committed.
    pub blocker: Option<Blocker>,
}

pub(super) struct Entry {
    pub message: Message,
    pub fate: Fate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// It has none yet, or is the blocker.
    Open,
    /// Its record, for this topic, is in the outbox or acknowledged.
    Record(Text),
    /// Likewise its dead letter, with the fault behind that.
    DeadLetterRecord(String),
    /// It is still to be put on that queue, for this fault.
    ForDeadLetterQueue(String),
    ForBackoutQueue(String),
    OnQueue,
    Filtered,
    Skipped,
}

impl Fate {
    /// Of a message that has passed the stages.
    pub fn of(record: Option<&Record>) -> Self {
        record.map_or(Self::Filtered, |record| Self::Record(record.topic.clone()))
    }

    pub fn has_record(&self) -> bool {
        matches!(self, Self::Record(_) | Self::DeadLetterRecord(_))
    }

    /// Whether MQ may let go of the message, once the outbox is empty.
    pub fn is_final(&self) -> bool {
        !matches!(self, Self::Open | Self::ForDeadLetterQueue(_) | Self::ForBackoutQueue(_))
    }
}

pub(super) struct Blocker {
    /// How many messages are ahead of it.
    pub index: usize,
    /// The task's last words. Without them, the message may pass at the head of a batch.
    pub cause: Option<String>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.blocker.is_none()
    }

    /// Whether its messages have only been got.
    pub fn is_untouched(&self) -> bool {
        !self.is_empty() && self.entries.iter().all(|entry| entry.fate == Fate::Open)
    }

    /// The first message that has no fate, from `from` on and ahead of any blocker.
    pub fn next_open(&self, from: usize) -> Option<usize> {
        let end = self.blocker.as_ref().map_or(self.entries.len(), |blocker| blocker.index);
        (from..end).find(|index| self.entries.get(*index).is_some_and(|entry| entry.fate == Fate::Open))
    }

    pub fn grow(&mut self, bytes: usize) {
        self.held_bytes += bytes;
        self.unsettled_growth += bytes;
    }

    pub fn has_room(&self, most_messages: usize, most_bytes: usize) -> bool {
        self.blocker.is_none() && self.entries.len() < most_messages && self.held_bytes < most_bytes
    }

    /// The earliest blocker counts.
    pub fn block(&mut self, index: usize, cause: Option<String>) {
        if self.blocker.as_ref().is_none_or(|known| index < known.index) {
            self.blocker = Some(Blocker { index, cause });
        }
    }

    /// For a batch that has just been committed, which took `commit`.
    pub fn tally(&self, commit: Duration) -> Tally {
        let (mut tally, now) = (Self::tally_of(self.entries.iter()), clock::now_ms());
        self.put_times().for_each(|sent| tally.note_latency(sent, now));
        tally.commit = Some(commit);
        tally
    }

    /// Of the messages that have a record.
    pub fn put_times(&self) -> impl Iterator<Item = Option<i64>> {
        let delivered = self.entries.iter().filter(|entry| matches!(entry.fate, Fate::Record(_)));
        delivered.map(|entry| entry.message.descriptor.put_time_ms())
    }

    /// For a batch whose records are counted later, when Kafka commits them.
    pub fn tally_without_records(&self) -> Tally {
        Self::tally_of(self.entries.iter().filter(|entry| !entry.fate.has_record()))
    }

    fn tally_of<'e>(entries: impl Iterator<Item = &'e Entry>) -> Tally {
        let mut tally = Tally::default();
        for Entry { message, fate } in entries {
            match fate {
                Fate::Filtered => tally.divert(Diversion::Filtered),
                Fate::Skipped => tally.divert(Diversion::Skipped),
                Fate::DeadLetterRecord(_) | Fate::OnQueue => tally.divert(Diversion::DeadLetter),
                _ => tally.deliver(message.data.len()),
            }
        }
        tally
    }

    pub fn topics(&self) -> BTreeSet<String> {
        let mut topics: Vec<&Text> = Vec::new();
        for entry in &self.entries {
            match &entry.fate {
                Fate::Record(topic) if topics.last() != Some(&topic) => topics.push(topic),
                _ => {}
            }
        }
        topics.into_iter().map(Text::to_string).collect()
    }
}

/// A commit covers all that was got. So to leave only a blocker on the queue, its batch is backed out, and
/// those ahead of it are got again and committed. Kafka has their records already.
pub(super) struct Rerun {
    pub messages: usize,
    acknowledged: VecDeque<Entry>,
}

impl Rerun {
    pub fn of(mut entries: Vec<Entry>, ahead: usize) -> Self {
        entries.truncate(ahead);
        entries.retain(|entry| entry.fate.has_record());
        Self { messages: ahead, acknowledged: entries.into() }
    }

    /// The fate that `message` had, if it had one. Those before it have gone to another reader, or expired.
    pub fn recall(&mut self, message: &Message) -> Option<Fate> {
        let place = self.acknowledged.iter().position(|known| known.message.is_same_as(message))?;
        self.acknowledged.drain(..=place).next_back().map(|known| known.fate)
    }
}

#[cfg(test)]
mod tests {
    use mqferry_mq::jms::{Body, Sender};

    use super::*;

    fn entry(text: &'static str, fate: Fate) -> Entry {
        Entry { message: Sender::plain("Q".parse().unwrap()).message(Body::Text(text.into()), 0), fate }
    }

    #[test]
    fn a_batch_ends_at_its_count_or_its_bytes_but_takes_one_of_any_size() {
        let size = |bytes_each| {
            let mut batch = Batch::default();
            while batch.has_room(250, 4000) {
                batch.entries.push(entry("", Fate::Open));
                batch.held_bytes += bytes_each;
            }
            batch.entries.len()
        };
        assert_eq!([1, 1000, 40_000].map(size), [250, 4, 1]);
    }

    #[test]
    fn a_rerun_recalls_only_what_kafka_has_and_each_once() {
        let sent = || Fate::Record("t".into());
        let entries =
            vec![entry("a", sent()), entry("b", Fate::OnQueue), entry("c", sent()), entry("d", sent())];
        let mut rerun = Rerun::of(entries, 3);
        let recalled =
            ["x", "a", "a", "b", "c", "d"].map(|text| rerun.recall(&entry(text, Fate::Open).message));
        assert_eq!(recalled, [None, Some(sent()), None, None, Some(sent()), None]);

        let mut rerun = Rerun::of(vec![entry("taken", sent()), entry("b", sent())], 2);
        assert_eq!(rerun.recall(&entry("b", Fate::Open).message), Some(sent()));
    }
}
