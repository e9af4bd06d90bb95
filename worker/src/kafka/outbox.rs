//! Holds records until Kafka has acknowledged them all, through outages and new producers.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use mqferry_record::Text;

use super::health::Unusable;
use super::producer::{Delivery, Producer, Receipt, Refusal};
use super::witness::STUCK;
use super::{ProducerSettings, Record, admin};
use crate::task::{Context, Pace, Peer, Setback};

const FLUSH_SLICE: Duration = Duration::from_millis(250);
/// How long without an acknowledgement before the status says so, or a stopping task gives up.
const ACKNOWLEDGEMENT_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Outbox<'a> {
    settings: ProducerSettings,
    context: &'a Context,
    producer: Option<Producer>,
    letters: Vec<Letter>,
    /// The letters before this one are with the current producer.
    sent: usize,
    /// Kafka refuses a whole batch for one record, so after a refusal each waits for its own answer.
    one_by_one: bool,
    /// Nothing more may be sent before the last record is answered.
    awaits_answer: bool,
    /// The topic refused a size. Unless one record turns out too large, that was a Kafka batch's.
    suspects_batch_size: bool,
}

struct Letter {
    /// The caller's number for it.
    tag: usize,
    record: Record,
    ticket: Option<usize>,
}

/// Why [`Outbox::settle`] has no receipt yet.
pub(crate) enum Holdup {
    Setback(Setback),
    Stopping,
    /// Kafka will never take this record. All before it are acknowledged, and it has left the outbox.
    Refused {
        tag: usize,
        topic: Text,
        why: String,
    },
}

impl From<Setback> for Holdup {
    fn from(setback: Setback) -> Self {
        Self::Setback(setback)
    }
}

impl<'a> Outbox<'a> {
    pub fn new(settings: ProducerSettings, context: &'a Context) -> Self {
        Self {
            settings,
            context,
            producer: None,
            letters: Vec::new(),
            sent: 0,
            one_by_one: false,
            awaits_answer: false,
            suspects_batch_size: false,
        }
    }

    /// Fails while Kafka, or the topic if one is named, is known to be away. Creates the topic if told how.
    pub fn check_ready(&mut self, topic: Option<&Text>) -> Result<(), Setback> {
        self.producer()?;
        let Some(producer) = &mut self.producer else { return Ok(()) };
        let outcome = producer.prepare(topic, &self.settings, &self.context.stop)?;
        if !matches!(outcome, Err(Unusable::Brokers(_))) {
            producer.note_progress();
        } else if producer.is_stuck(topic, &self.settings, self.context) {
            self.discard_producer();
            return Err(Setback::wait(Peer::Kafka, Pace::Outage, STUCK));
        }
        // With records on their way, it is replaced only once they are seen to be stuck.
        if outcome.is_err() && self.sent == 0 && self.producer()?.is_refused() {
            self.discard_producer();
        }
        outcome.map_err(|cause| Setback::wait(Peer::Kafka, Pace::Outage, cause))
    }

    /// Sends at once if it can, so that Kafka works while MQ does.
    pub fn push(&mut self, tag: usize, record: Record) {
        self.letters.push(Letter { tag, record, ticket: None });
        if !self.awaits_answer && self.sent + 1 == self.letters.len() {
            // The letter stays unsent, and settling meets the same obstacle.
            drop(self.send_next());
        }
    }

    /// Sends without lingering, and waits a little. Only [`Self::settle`] tells what came of it.
    pub fn hurry(&self) {
        self.producer.iter().for_each(|producer| producer.wait_for_reports(FLUSH_SLICE));
    }

    /// Puts a record in the place of the one that was just refused.
    pub fn replace_refused(&mut self, tag: usize, record: Record) {
        self.letters.insert(0, Letter { tag, record, ticket: None });
    }

    /// Forgets every record. Those that were sent may still arrive.
    pub fn clear(&mut self) {
        self.letters.clear();
        self.suspects_batch_size = false;
        (self.sent, self.one_by_one) = (0, false);
    }

    /// Calls `meanwhile` again and again while Kafka keeps it waiting.
    pub fn settle(&mut self, meanwhile: &mut dyn FnMut()) -> Result<Receipt, Holdup> {
        loop {
            let mut unsendable = None;
            while self.sent < self.letters.len() && unsendable.is_none() && !self.awaits_answer {
                unsendable = self.send_next()?;
            }
            let answers = self.await_answers(meanwhile)?;
            self.awaits_answer = false;
            let refusal = match answers {
                Ok(receipt) => {
                    self.letters.drain(..std::mem::take(&mut self.sent));
                    match unsendable {
                        Some(Refusal::TooLargeToSend) => {
                            return Err(self.refuse_first(Refusal::TooLargeToSend));
                        }
                        Some(refusal) => refusal,
                        None if self.letters.is_empty() => {
                            self.one_by_one = false;
                            if std::mem::take(&mut self.suspects_batch_size) {
                                self.settings.limit_batches(self.settings.batch_bytes() / 2);
                                self.discard_producer();
                            }
                            return Ok(receipt);
                        }
                        None => continue,
                    }
                }
                Err(refusal) => refusal,
            };
            self.discard_producer();
            match refusal {
                Refusal::Unavailable(cause) => {
                    return Err(Setback::wait(Peer::Kafka, Pace::Outage, cause).into());
                }
                refusal if self.one_by_one && !self.letters.is_empty() => {
                    return Err(self.refuse_first(refusal));
                }
                Refusal::TooLargeForTopic => self.suspects_batch_size = true,
                _ => {}
            }
            self.one_by_one = true;
        }
    }

    fn producer(&mut self) -> Result<&mut Producer, Setback> {
        let producer = match self.producer.take() {
            Some(producer) => producer,
            None => Producer::new(&self.settings, &self.context.id.to_string()).map_err(|cause| {
                // A store may be in the middle of being replaced.
                Setback::wait(Peer::Kafka, Pace::Outage, format!("the producer cannot be created: {cause}"))
            })?,
        };
        Ok(self.producer.insert(producer))
    }

    fn send_next(&mut self) -> Result<Option<Refusal>, Setback> {
        let topic = self.letters[self.sent].record.topic.clone();
        if !self.producer()?.knows(&topic) {
            self.check_ready(Some(&topic))?;
        }
        let (letter, producer) = (&mut self.letters[self.sent], self.producer.as_mut());
        let producer = producer.ok_or_else(gone)?;
        match producer.send(&letter.record) {
            Ok(sent) => {
                (letter.ticket, self.sent) = (Some(sent.ticket), self.sent + 1);
                self.awaits_answer = self.one_by_one || sent.is_first_in_partition;
            }
            Err(refusal) => return Ok(Some(refusal)),
        }
        Ok(None)
    }

    /// Waits through an outage, because a source's backout would make good messages look poisoned.
    fn await_answers(&mut self, meanwhile: &mut dyn FnMut()) -> Result<Result<Receipt, Refusal>, Holdup> {
        let (context, topic) = (self.context, self.letters.last().map(|last| last.record.topic.clone()));
        self.producer()?;
        let producer = self.producer.as_mut().ok_or_else(gone)?;
        let (mut fewest_pending, mut progress_at) = (usize::MAX, Instant::now());
        loop {
            match producer.flush(FLUSH_SLICE) {
                Delivery::Acknowledged(receipt) => {
                    producer.note_progress();
                    return Ok(Ok(receipt));
                }
                Delivery::Refused(refusal) => return Ok(Err(refusal)),
                Delivery::Pending { records } if records < fewest_pending => {
                    producer.note_progress();
                    (fewest_pending, progress_at) = (records, Instant::now());
                }
                Delivery::Pending { .. } if progress_at.elapsed() < ACKNOWLEDGEMENT_PATIENCE => {}
                Delivery::Pending { .. } if context.stop.is_requested() => return Err(Holdup::Stopping),
                Delivery::Pending { .. } if producer.is_refused() => {
                    return Ok(Err(Refusal::Unavailable(producer.explain_delay(&topic.unwrap_or_default()))));
                }
                Delivery::Pending { .. } if producer.is_stuck(topic.as_ref(), &self.settings, context) => {
                    return Ok(Err(Refusal::Unavailable(STUCK.into())));
                }
                Delivery::Pending { .. } => {
                    context
                        .monitor
                        .waiting(Peer::Kafka, &producer.explain_delay(&topic.clone().unwrap_or_default()));
                    meanwhile();
                }
            }
        }
    }

    /// What a spent producer got acknowledged is not sent again.
    fn discard_producer(&mut self) {
        let acknowledged: HashSet<usize> =
            self.producer.take().into_iter().flat_map(Producer::close).collect();
        self.letters
            .retain_mut(|letter| !letter.ticket.take().is_some_and(|ticket| acknowledged.contains(&ticket)));
        self.sent = 0;
    }

    fn refuse_first(&mut self, refusal: Refusal) -> Holdup {
        let Letter { tag, record: Record { topic, .. }, .. } = self.letters.remove(0);
        self.suspects_batch_size &= refusal != Refusal::TooLargeForTopic;
        let why =
            refusal.explain(&self.settings, || admin::topic_size_limit(&self.settings, &topic.to_str()));
        Holdup::Refused { tag, topic, why }
    }
}

fn gone() -> Setback {
    Setback::Fail("The Kafka producer is gone".into())
}
