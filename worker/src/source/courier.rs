//! Writes staged batches to Kafka, and finds out which record it refuses, if any.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use mqferry_delivery::peers::{Staged, Transactions};
use mqferry_delivery::stored::{self, Batch, Directory, Stored};
use mqferry_delivery::{Slot, Stop, notes, source};
use mqferry_record::DataError;
use parking_lot::Mutex;

use crate::clock;
use crate::errors::{DeadLetterTopic, Diversion};
use crate::exactly_once::{ExactlyOnce, Failure};
use crate::flow::Place;
use crate::kafka::{self, Record, Refusal, Transactional, Unwritten};
use crate::metrics::Tally;
use crate::spec::SourceSpec;
use crate::task::{Context, Pace, Peer, Setback};

/// What earlier producers have learnt. A refusal spends its producer, and names no record.
#[derive(Default)]
pub(crate) struct Lessons {
    /// Up to this part of each token, every record waits for its own answer.
    careful_until: BTreeMap<Slot, u64>,
    /// Why each was refused, by its batch and its place there, and whether its dead letter was too.
    refused: BTreeMap<(Slot, u64, usize), (String, bool)>,
    /// The last record that passed by itself. Those up to it need not wait again, so each attempt gets further.
    passed: Option<(Slot, u64, usize)>,
    /// The broker measures a whole Kafka batch against the topic's limit.
    pub batch_bytes: Option<usize>,
}

pub(crate) struct Courier {
    producer: Transactional,
    slot: Slot,
    settings: ExactlyOnce,
    dead_letters: Option<DeadLetterTopic>,
    lessons: Arc<Mutex<Lessons>>,
    pub(super) context: Context,
}

impl Courier {
    pub fn new(
        (spec, settings): (&SourceSpec, &ExactlyOnce),
        directory: &Directory,
        slot: Slot,
        lessons: &Arc<Mutex<Lessons>>,
        context: &Context,
    ) -> Result<Self, Setback> {
        let mut producer = spec.producer.clone();
        lessons.lock().batch_bytes.into_iter().for_each(|bytes| producer.limit_batches(bytes));
        let id = format!("{}-{}", directory.transactional_prefix, slot.number);
        Ok(Self {
            producer: Transactional::new(&producer, id, context)?,
            slot,
            settings: settings.clone(),
            dead_letters: spec.errors.dead_letter_topic().cloned(),
            lessons: lessons.clone(),
            context: context.clone(),
        })
    }

    /// Whether a transaction should hold no more than one batch, so that it ends in time.
    pub fn is_careful(&self) -> bool {
        self.lessons.lock().careful_until.contains_key(&self.slot)
    }

    /// One transaction. After an error this courier is spent.
    /// Put times are not staged, so a batch that an earlier run left has none.
    pub fn deliver(&mut self, batches: &[Staged<Batch>], put_times: &[Vec<i64>]) -> Result<(), Failure> {
        let (slot, started) = (self.slot, Instant::now());
        source::send(self, slot, batches).inspect_err(|_| self.producer.try_to_abort())?;
        let (mut lessons, mut tally, mut topics) = (self.lessons.lock(), Tally::default(), BTreeSet::new());
        let now = clock::now_ms();
        put_times.iter().flatten().for_each(|sent| tally.note_latency(Some(*sent), now));
        tally.commit = Some(started.elapsed());
        for Staged { last, batch } in batches {
            for (index, record) in batch.records.iter().enumerate() {
                if record.is_dead_letter || lessons.refused.remove(&(slot, *last, index)).is_some() {
                    tally.divert(Diversion::DeadLetter);
                } else {
                    tally.deliver(record.message_bytes as usize);
                    topics.insert(&record.topic);
                }
            }
            lessons.careful_until.retain(|careful, until| *careful != slot || *until > *last);
        }
        topics.into_iter().for_each(|topic| self.context.used_topic(topic));
        self.context.monitor.moved(&tally);
        Ok(())
    }

    /// The record, or its dead letter if Kafka has refused it.
    fn record_for(
        &self,
        staged: &stored::Record,
        refusal: Option<&(String, bool)>,
    ) -> Result<Record, Setback> {
        let record = Record::from(staged);
        match (refusal, &self.dead_letters) {
            (None, _) => Ok(record),
            (Some((why, false)), Some(topic)) if !staged.is_dead_letter => {
                Ok(topic.of_staged(record, &Place::PRODUCE.fault(DataError::new(why.clone())), &self.context))
            }
            (Some((why, _)), _) => Err(Setback::Fail(format!(
                "A record of {} bytes cannot be sent to topic {}: {why}. It stays staged on state queue {}, ahead of \
                 later ones, until Kafka takes it or errors.deadletterqueue.topic.name names a topic that does",
                record.size(),
                record.topic,
                self.settings.state_queue
            ))),
        }
    }

    fn write_carefully(&mut self, Staged { last, batch }: &Staged<Batch>) -> Result<(), Setback> {
        for (index, staged) in batch.records.iter().enumerate() {
            let place = (self.slot, *last, index);
            let known = self.lessons.lock().refused.get(&place).cloned();
            let record = self.record_for(staged, known.as_ref())?;
            let is_proven = self
                .lessons
                .lock()
                .passed
                .is_some_and(|passed| (passed.0, passed.1) == (self.slot, *last) && index < passed.2);
            let sent = self.producer.send(&record);
            let refusal = match sent.and_then(|()| if is_proven { Ok(()) } else { self.producer.flush() }) {
                Ok(()) if is_proven => continue,
                Ok(()) => {
                    self.lessons.lock().passed = Some(place);
                    continue;
                }
                // It may be about any of them, so all are tried again.
                Err(Unwritten::Refused(_))
                    if self
                        .lessons
                        .lock()
                        .passed
                        .take_if(|passed| passed.2 >= index && (passed.0, passed.1) == (self.slot, *last))
                        .is_some() =>
                {
                    return Err(Setback::wait(
                        Peer::Kafka,
                        Pace::Queue,
                        "it has refused a record that it took before",
                    ));
                }
                Err(Unwritten::Setback(setback)) => return Err(setback),
                Err(Unwritten::Refused(refusal)) => refusal,
            };
            let settings = self.producer.settings();
            let why = refusal.explain(settings, || kafka::topic_size_limit(settings, &record.topic.to_str()));
            let finding = match known {
                Some((first, _)) => {
                    (format!("{first}. Nor can it go to dead-letter topic {}: {why}", record.topic), true)
                }
                None => (why, false),
            };
            self.context
                .monitor
                .metrics()
                .count_error(&Place::PRODUCE.fault(DataError::new(finding.0.clone())));
            self.record_for(staged, Some(&finding))?;
            let cause = format!(
                "a record for topic {} is due for the dead-letter topic: {}",
                record.topic, finding.0
            );
            self.lessons.lock().refused.insert(place, finding);
            return Err(Setback::wait(Peer::Kafka, Pace::Queue, cause));
        }
        Ok(())
    }

    fn write_all(&mut self, batches: &[Staged<Batch>]) -> Result<(), Setback> {
        let mut records = batches.iter().flat_map(|staged| &staged.batch.records);
        let sent = records.try_for_each(|record| self.producer.send(&record.into()));
        let refusal = match sent.and_then(|()| self.producer.flush()) {
            Ok(()) => return Ok(()),
            Err(Unwritten::Setback(setback)) => return Err(setback),
            Err(Unwritten::Refused(refusal)) => refusal,
        };
        let mut lessons = self.lessons.lock();
        lessons.careful_until.extend(batches.last().map(|staged| (self.slot, staged.last)));
        if refusal == Refusal::TooLargeForTopic {
            let settings = self.producer.settings();
            let topics =
                BTreeSet::from_iter(batches.iter().flat_map(|it| &it.batch.records).map(|it| &it.topic));
            let lowest =
                topics.into_iter().filter_map(|topic| kafka::topic_size_limit(settings, topic)).min();
            lessons.batch_bytes = Some(lowest.unwrap_or(settings.batch_bytes() / 2));
        }
        Err(Setback::wait(
            Peer::Kafka,
            Pace::Queue,
            "it has refused a transaction, whose records are tried one by one",
        ))
    }
}

impl Transactions for Courier {
    type Error = Failure;
    type Batch = Batch;

    fn fence(&mut self) -> Result<(), Failure> {
        Ok(self.producer.fence()?)
    }

    fn write(&mut self, batches: &[Staged<Batch>]) -> Result<(), Failure> {
        match self.is_careful() {
            true => Ok(batches.iter().try_for_each(|staged| self.write_carefully(staged))?),
            false => Ok(self.write_all(batches)?),
        }
    }

    fn mark(&mut self, slot: Slot, reached: u64) -> Result<(), Failure> {
        let (topic, (key, value)) =
            (&self.settings.offsets_topic, notes::marker_entry(&self.context.id.connector, slot, reached));
        match self.producer.send(&topic.record(key, Some(value))).and_then(|()| self.producer.flush()) {
            Ok(()) => Ok(()),
            Err(Unwritten::Setback(setback)) => Err(setback.into()),
            Err(Unwritten::Refused(refusal)) => {
                let why = refusal.explain(self.producer.settings(), || None);
                let cause = format!("a marker cannot be written to offsets topic {}: {why}", topic.name);
                Err(Setback::wait(Peer::Kafka, Pace::Outage, cause).into())
            }
        }
    }

    fn commit(&mut self) -> Result<(), Failure> {
        Ok(self.producer.commit()?)
    }
}

pub(crate) fn decode(backlog: Vec<Staged<bytes::Bytes>>) -> Result<Vec<Staged<Batch>>, Stop> {
    backlog
        .into_iter()
        .map(|Staged { last, batch }| Ok(Staged { last, batch: Batch::from_bytes(&batch)? }))
        .collect()
}

impl From<&stored::Record> for Record {
    fn from(staged: &stored::Record) -> Self {
        Self {
            topic: staged.topic.as_str().into(),
            partition: staged.partition,
            timestamp: staged.timestamp,
            key: staged.key.clone(),
            value: staged.value.clone(),
            headers: staged
                .headers
                .iter()
                .map(|header| (header.name.as_str().into(), header.value.clone()))
                .collect(),
        }
    }
}

impl From<Record> for stored::Record {
    fn from(Record { topic, partition, timestamp, key, value, headers }: Record) -> Self {
        let headers =
            headers.into_iter().map(|(name, value)| stored::Header { name: name.to_string(), value });
        Self {
            topic: topic.to_string(),
            partition,
            timestamp,
            key,
            value,
            headers: headers.collect(),
            ..Self::default()
        }
    }
}
