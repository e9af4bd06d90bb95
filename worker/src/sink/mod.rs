//! Kafka to MQ, at least once: offsets advance only after the MQ commit.

mod pending;
mod setting_aside;

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use mqferry_mq::{Connection, MqError, Put, Queue, Remedy};
use mqferry_record::DataError;
use pending::{Entry, Fate};

use crate::errors::{Attempt, Diversion};
use crate::flow::Place;
use crate::kafka::{Consumer, Outbox, Position, Record, SeenTopics, Share};
use crate::link::{Link, Session};
use crate::metrics::Tally;
use crate::spec::{BATCH_BYTES, SinkSpec};
use crate::task::{Backoff, Context, Pace, Peer, Setback, Transfer};

/// How long an idle task takes to stop.
const POLL_SLICE: Duration = Duration::from_millis(500);
/// An idle task makes no MQ call of its own accord, and would not notice that MQ is gone or quiescing.
const IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(5);
/// A queue that is full for less than this is not worth a change of status.
const FULL_QUEUE_PATIENCE: Duration = Duration::from_millis(500);

pub(crate) struct Sink<'a> {
    spec: &'a SinkSpec,
    share: Share,
    context: &'a Context,
    link: Link<'a>,
    session: Option<Outlet<'a>>,
    /// Read from Kafka and not yet committed in MQ, in order. They outlive a connection, but not the consumer.
    pending: VecDeque<Entry>,
    consumer: Option<Consumer>,
    seen_topics: SeenTopics,
    /// For dead letters.
    outbox: Outbox<'a>,
    has_dead_letter_topic: bool,
    /// What ended the last read. It applies once `pending` is delivered.
    read_error: Option<Setback>,
    /// Asynchronous puts do not say which message failed, so after a failure each put waits for its answer.
    mode: Put,
    mq_seen_at: Instant,
}

/// A session, with each of the flow's destinations open.
struct Outlet<'a> {
    session: Session<'a>,
    queues: Vec<Queue>,
}

impl Outlet<'_> {
    /// A record that has no message needs no put.
    fn put(&mut self, entry: &Entry, mode: Put) -> Result<(), MqError> {
        let Fate::Put(message, destination) = &entry.fate else { return Ok(()) };
        self.session.call(|mq| mq.put(&self.queues[*destination], message, mode))
    }
}

impl Transfer for Sink<'_> {
    fn step(&mut self) -> Result<(), Setback> {
        self.session.take_if(|outlet| self.link.is_outdated(&outlet.session));
        let mut outlet = self.session.take().map_or_else(|| self.connect(), Ok)?;
        let outcome =
            self.prepare_dead_letter_topic().and_then(|()| self.take_consumer()).and_then(|consumer| {
                if self.pending.is_empty() {
                    self.read(&consumer);
                }
                let delivered = self.deliver(&mut outlet, &consumer);
                // A spent consumer is dropped only with nothing pending: its successor starts from the offsets.
                let hindrance = match delivered {
                    Ok(()) if self.pending.is_empty() => {
                        self.read_error.take().map_or_else(|| consumer.condition(), Err)?
                    }
                    _ => None,
                };
                self.consumer = Some(consumer);
                delivered?;
                hindrance.map_or(Ok(()), |cause| {
                    Err(Setback::wait(Peer::Kafka, Pace::Exactly(Duration::ZERO), cause))
                })
            });
        if !outlet.session.is_in_doubt() {
            self.session = Some(outlet);
        }
        outcome
    }
}

impl<'a> Sink<'a> {
    pub fn new(spec: &'a SinkSpec, share: Share, link: Link<'a>) -> Self {
        Self {
            spec,
            share,
            context: link.context,
            outbox: Outbox::new(spec.producer.clone(), link.context),
            has_dead_letter_topic: false,
            link,
            session: None,
            consumer: None,
            seen_topics: SeenTopics::default(),
            pending: VecDeque::new(),
            read_error: None,
            mode: Put::Asynchronous,
            mq_seen_at: Instant::now(),
        }
    }

    fn connect(&self) -> Result<Outlet<'a>, Setback> {
        let (session, queues) = self
            .link
            .open(|mq| self.spec.flow.destinations().map(|to| mq.open(to, self.spec.access)).collect())?;
        Ok(Outlet { session, queues })
    }

    fn take_consumer(&mut self) -> Result<Consumer, Setback> {
        self.consumer.take().map_or_else(
            || {
                Consumer::new(
                    &self.spec.consumer,
                    &self.context.id.to_string(),
                    &self.spec.topics,
                    self.share,
                    self.seen_topics.clone(),
                )
                .map_err(|cause| {
                    Setback::wait(
                        Peer::Kafka,
                        Pace::Outage,
                        format!("the consumer cannot be created: {cause}"),
                    )
                })
            },
            Ok,
        )
    }

    /// Takes what has arrived, and never waits for a batch to fill.
    fn read(&mut self, consumer: &Consumer) {
        let (mut wait, mut bytes) = (POLL_SLICE, 0);
        while self.pending.len() < self.spec.consumer.poll_records()
            && bytes < BATCH_BYTES
            && self.read_error.is_none()
        {
            match consumer.poll(wait) {
                Ok(Some((position, stored))) => self.admit(position, stored),
                Ok(None) => break,
                Err(setback) => self.read_error = Some(setback),
            }
            bytes += self.pending.back().map_or(0, Entry::size);
            wait = Duration::ZERO;
        }
    }

    fn admit(&mut self, position: Position, stored: Record) {
        let convert = || self.spec.flow.run(&stored, position.offset, &mut ());
        let attempt = self.spec.errors.retry.attempt(&self.context.stop, convert);
        let mut entry = Entry { position, stored, fate: Fate::Done(Diversion::Filtered) };
        match attempt {
            Attempt::Passed(None) => self.pending.push_back(entry),
            Attempt::Passed(Some(built)) => {
                for notice in &built.notices {
                    self.context.monitor.note_message(false, || format!("{} {notice}", entry.describe()));
                }
                entry.fate = Fate::Put(built.message, built.destination);
                self.pending.push_back(entry);
            }
            Attempt::Failed(fault) => {
                self.pending.push_back(entry);
                self.set_aside(self.pending.len() - 1, &fault);
            }
            Attempt::Interrupted => {
                self.read_error = Some(Setback::wait(Peer::Kafka, Pace::Outage, "the task is stopping"));
            }
        }
    }

    /// Commits all of `pending`, in as many parts as the queue has room for.
    fn deliver(&mut self, outlet: &mut Outlet, consumer: &Consumer) -> Result<(), Setback> {
        if self.pending.is_empty() && self.mq_seen_at.elapsed() >= IDLE_CHECK_INTERVAL {
            outlet.session.call(|mq| mq.check_alive(self.link.destination, self.spec.access))?;
            self.mq_seen_at = Instant::now();
        }
        let (mut backoff, mut first_refused_at) = (Backoff::QUEUE, None);
        while self.await_dead_letters()? && !self.pending.is_empty() && !self.context.stop.is_requested() {
            let (committed, refusal) = match self.mode {
                Put::Asynchronous => self.put_all(outlet)?,
                Put::Synchronous => self.put_until_refused(outlet)?,
            };
            if committed > 0 {
                self.finish(committed, consumer);
                backoff.reset();
            }
            let Some(error) = refusal else { break };
            let refused_for = first_refused_at.get_or_insert_with(Instant::now).elapsed();
            match (std::mem::replace(&mut self.mode, Put::Synchronous), error.remedy()) {
                (Put::Asynchronous, _) => {}
                (_, Remedy::CommitFirst) if committed > 0 => {}
                (_, Remedy::RejectMessage) => {
                    self.set_aside(0, &Place::PUT.fault(DataError::new(error.to_string())))
                }
                _ => {
                    if refused_for >= FULL_QUEUE_PATIENCE {
                        self.context.monitor.waiting(Peer::Mq, &error.to_string());
                    }
                    self.context.stop.sleep(backoff.next());
                }
            }
        }
        if first_refused_at.is_none() {
            self.mode = Put::Asynchronous;
        }
        Ok(())
    }

    /// Lets go of the first `count` pending records, which MQ has committed or which need no put.
    fn finish(&mut self, count: usize, consumer: &Consumer) {
        let (mut tally, mut topics) = (Tally::default(), BTreeMap::new());
        consumer.delivered(self.pending.drain(..count).map(|entry| {
            entry.count(&mut tally);
            topics.entry(entry.position.topic).or_insert(entry.stored.topic);
            entry.position
        }));
        topics.values().for_each(|topic| self.context.used_topic(&topic.to_str()));
        self.context.monitor.moved(&tally);
        self.mq_seen_at = Instant::now();
    }

    /// Commits every pending message, or none and says why.
    fn put_all(&self, outlet: &mut Outlet) -> Result<(usize, Option<MqError>), MqError> {
        let outcome = self.pending.iter().try_for_each(|entry| outlet.put(entry, Put::Asynchronous));
        match outcome.and_then(|()| outlet.session.call(Connection::commit)) {
            Ok(()) => Ok((self.pending.len(), None)),
            Err(error) if outlet.session.is_in_doubt() => Err(error),
            // Later puts may have succeeded, and committing them would break the order.
            Err(error) => outlet.session.call(Connection::back_out).map(|()| (0, Some(error))),
        }
    }

    /// Commits the pending messages up to the first that the queue refuses.
    fn put_until_refused(&self, outlet: &mut Outlet) -> Result<(usize, Option<MqError>), MqError> {
        let mut accepted = 0;
        let refusal = self
            .pending
            .iter()
            .try_for_each(|entry| outlet.put(entry, Put::Synchronous).map(|()| accepted += 1));
        match refusal {
            Err(error) if outlet.session.is_in_doubt() => return Err(error),
            _ if accepted > 0 => outlet.session.call(Connection::commit)?,
            _ => {}
        }
        Ok((accepted, refusal.err()))
    }
}
