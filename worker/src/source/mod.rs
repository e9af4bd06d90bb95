//! MQ to Kafka: how a batch is got and converted. Its two ways on from there have a module each.

mod at_least_once;
mod batch;
mod carrier;
mod courier;
mod dispatch;
mod drain;
mod forwarding;
mod helper;
mod intake;
mod overlap;
mod setting_aside;
mod staging;
mod turns;

use std::time::{Duration, Instant};

pub(crate) use at_least_once::AtLeastOnce;
use batch::{Batch, Blocker, Fate, Rerun};
use carrier::Carrier;
pub(crate) use courier::decode;
pub(crate) use drain::Couriers;
use intake::Intake;
use mqferry_mq::{Connection, Input, Message, MqError, Queue};
use mqferry_record::DataError;
use overlap::SIGN_OF_BACKLOG;
use rayon_core::ThreadPool;
pub(crate) use staging::Staging;

use crate::errors::Tolerance;
use crate::flow::{Fault, Place};
use crate::kafka::{Holdup, Record};
use crate::link::{Link, Session};
use crate::spec::SourceSpec;
use crate::task::{Context, Pace, Peer, Ration, Setback, Slice};

struct Source<'a, C> {
    spec: &'a SourceSpec,
    context: &'a Context,
    link: Link<'a>,
    carrier: C,
    ration: Ration<'a>,
    /// MQGET cannot be interrupted.
    slice: Slice,
    /// The spec's, unless that leaves no room in a unit of work.
    batch_size: usize,
    rerun: Option<Rerun>,
    has_dead_letter_topic: bool,
    has_met_segments: bool,
    has_filled_unit_of_work: bool,
    /// The last batch had one message, and so the next is likely to.
    is_trickling: bool,
    /// Kept while the task is busy. A new one would often start on the task's own core, and hold up its gets.
    helper_thread: Option<ThreadPool>,
}

/// The batch lives and dies with the connection whose unit of work holds its messages.
struct Work<'a> {
    session: Session<'a>,
    input: Queue,
    dead_letter_queue: Option<Queue>,
    batch: Batch,
}

/// Why a batch was not committed.
enum Trouble {
    Setback(Setback),
    Stopping,
}

impl<T: Into<Setback>> From<T> for Trouble {
    fn from(setback: T) -> Self {
        Self::Setback(setback.into())
    }
}

impl<'a, C: Carrier> Source<'a, C> {
    fn new(spec: &'a SourceSpec, link: Link<'a>, carrier: C, ration: Ration<'a>) -> Self {
        Self {
            spec,
            context: link.context,
            link,
            carrier,
            ration,
            slice: Slice::new(),
            batch_size: spec.batch_size,
            rerun: None,
            has_dead_letter_topic: false,
            has_met_segments: false,
            has_filled_unit_of_work: false,
            is_trickling: false,
            helper_thread: None,
        }
    }

    /// A batch that is staged has twice as many copies.
    fn batch_bytes(&self) -> usize {
        self.ration.batch_bytes() / if C::SENDS_AT_ONCE { 1 } else { 2 }
    }

    /// The input, and any dead-letter queue.
    fn open(
        &self,
        mq: &mut Connection,
        open_input: fn(&mut Connection, &Input) -> Result<Queue, MqError>,
    ) -> Result<(Queue, Option<Queue>), MqError> {
        let dead_letter_queue = match &self.spec.errors.tolerance {
            Tolerance::Queue(queue) => Some(mq.open_for_forwarding(queue)?),
            _ => None,
        };
        Ok((open_input(mq, &self.spec.input)?, dead_letter_queue))
    }

    fn begin_work(&self, session: Session<'a>, queues: (Queue, Option<Queue>)) -> Result<Work<'a>, Setback> {
        let (input, dead_letter_queue) = queues;
        if dead_letter_queue.as_ref().is_some_and(|queue| queue.is_same_as(&input)) {
            return Err(Setback::Fail(
                "errors.deadletterqueue.queue.name leads to the queue that the source reads".into(),
            ));
        }
        let mut work = Work { session, input, dead_letter_queue, batch: Batch::default() };
        if self.has_met_segments {
            work.input.join_segments();
        }
        Ok(work)
    }

    /// Goes on with a batch that had to wait.
    fn resume(&mut self, work: &mut Work) -> Result<(), Trouble> {
        if !work.batch.entries.is_empty() {
            // Only the first message of a batch waits for room on a queue.
            self.forward(work, 0)?;
            self.drop_letters_behind_blocker(&work.batch, 0);
        }
        self.send_open(work)
    }

    /// Gives a batch that may be committed. One that may not is backed out.
    fn settle(&mut self, work: &mut Work) -> Result<Option<(Batch, C::Settled)>, Trouble> {
        if work.batch.is_empty() {
            return Ok(None);
        }
        self.slice.note_work();
        let settled = self.await_carrier(work)?;
        let mut batch = std::mem::take(&mut work.batch);
        self.has_filled_unit_of_work |= batch.has_filled_unit_of_work;
        self.is_trickling = batch.entries.len() == 1;
        let Some(Blocker { index, cause }) = batch.blocker.take() else {
            if batch.entries.iter().all(|entry| entry.fate.is_final()) {
                return Ok(Some((batch, settled)));
            }
            return Err(Setback::Fail(
                "A bug in mqferry left a message unsettled. Its batch is backed out".into(),
            )
            .into());
        };
        work.session.call(Connection::back_out)?;
        match (index, cause) {
            (0, Some(cause)) if self.spec.input.is_fleeting() => {
                let why = "The task waits, because its subscription is not durable: a stop discards this message and all behind it";
                return Err(Setback::wait(Peer::Mq, Pace::Outage, format!("{cause}. {why}")).into());
            }
            (0, Some(cause)) => return Err(Setback::Fail(cause).into()),
            (0, None) => {}
            _ => {
                self.rerun = Some(Rerun::of(if C::SENDS_AT_ONCE { batch.entries } else { Vec::new() }, index))
            }
        }
        Ok(None)
    }

    /// For when every message ahead of `index` is settled, and that one has no letter in the outbox.
    fn drop_letters_behind_blocker(&mut self, batch: &Batch, index: usize) {
        let has_letter = batch.entries[index].fate.has_record();
        if !has_letter && batch.blocker.as_ref().is_some_and(|blocker| blocker.index <= index + 1) {
            self.carrier.clear();
        }
    }

    /// No message is got while Kafka is known to be away.
    fn prepare_kafka(&mut self) -> Result<(), Setback> {
        let flow = &self.spec.flow;
        // Asking for a topic can create it, and a router may never write to this one.
        self.carrier.check_ready(Some(&flow.topic).filter(|_| !flow.stages.routes()))?;
        if let Some(topic) = self.spec.errors.dead_letter_topic().filter(|_| !self.has_dead_letter_topic) {
            topic.ensure(&self.spec.producer)?;
            self.has_dead_letter_topic = true;
        }
        Ok(())
    }

    fn fill(&mut self, work: &mut Work, first_wait: Duration) -> Result<(), Trouble> {
        self.helper_thread.take_if(|_| self.slice.is_idle());
        let mut intake = self.intake(first_wait);
        let outcome = self.fill_from(&mut intake, work);
        self.has_met_segments |= work.input.joins_segments();
        outcome
    }

    fn intake(&mut self, first_wait: Duration) -> Intake<'a> {
        let rerun = self.rerun.take();
        Intake {
            spec: self.spec,
            stop: &self.context.stop,
            slice: self.slice,
            first_wait,
            most_messages: rerun.as_ref().map_or(self.batch_size, |rerun| rerun.messages),
            most_bytes: self.batch_bytes(),
            rerun,
            started: None,
        }
    }

    fn fill_from(&mut self, intake: &mut Intake, work: &mut Work) -> Result<(), Trouble> {
        while let Some(index) = intake.take(work)? {
            if work.batch.entries[index].fate == Fate::Open {
                self.send(work, index)?;
            }
            // Its record would else linger for the round trip that finds the queue empty.
            if index == 0 && self.is_trickling && self.spec.next_message_wait.is_zero() {
                let sent_at = Instant::now();
                self.carrier.hurry();
                work.batch.early_wait = sent_at.elapsed();
            }
            if index + 1 == SIGN_OF_BACKLOG && self.may_overlap(&work.batch, intake) {
                return self.fill_overlapping(work, intake);
            }
        }
        Ok(())
    }

    /// Deals with the messages that were got and still have no fate.
    fn send_open(&mut self, work: &mut Work) -> Result<(), Trouble> {
        let mut from = 0;
        while let Some(index) = work.batch.next_open(from) {
            if work.batch.unsettled_growth <= self.batch_bytes() {
                self.send(work, index)?;
                from = index + 1;
            } else if C::SENDS_AT_ONCE {
                // A backout would make room too, but could repeat what Kafka has.
                self.await_carrier(work)?;
                work.batch.unsettled_growth = 0;
            } else {
                work.batch.block(index, None);
            }
        }
        Ok(())
    }

    fn send(&mut self, work: &mut Work, index: usize) -> Result<(), Trouble> {
        let outcome = convert(self.spec, self.context, &work.batch.entries[index].message);
        self.dispose(work, index, outcome)
    }

    /// Gives a message its fate. All that are ahead of it have theirs.
    fn dispose(
        &mut self,
        work: &mut Work,
        index: usize,
        outcome: Result<Option<Record>, Fault>,
    ) -> Result<(), Trouble> {
        let record = match outcome {
            Ok(record) => {
                work.batch.entries[index].fate = Fate::of(record.as_ref());
                record
            }
            Err(fault) if !fault.is_outage() => self.set_aside(work, index, &fault)?,
            // Those ahead of it are committed first, so that none that Kafka has is held through the outage.
            Err(_) if index > 0 => {
                work.batch.block(index, None);
                None
            }
            Err(fault) => return Err(Setback::wait(Peer::Service, Pace::Outage, fault).into()),
        };
        let Some(record) = record else { return Ok(()) };
        work.batch.grow(growth(&work.batch.entries[index].message, &record));
        self.carrier.push(index, record);
        Ok(())
    }

    /// Covers every record of the batch, or every one ahead of its blocker.
    fn await_carrier(&mut self, work: &mut Work) -> Result<C::Settled, Trouble> {
        loop {
            let (index, topic, why) = match self.carrier.settle(&mut || work.session.sample_depth()) {
                Ok(settled) => return Ok(settled),
                Err(Holdup::Setback(setback)) => return Err(setback.into()),
                Err(Holdup::Stopping) => return Err(Trouble::Stopping),
                Err(Holdup::Refused { tag, topic, why }) => (tag, topic, why),
            };
            if let Fate::DeadLetterRecord(cause) = &work.batch.entries[index].fate {
                let cause = format!("{cause}. Nor can it go to dead-letter topic {topic}: {why}");
                self.treat_as_poison(work, index, cause)?;
            } else if let Some(letter) =
                self.set_aside(work, index, &Place::PRODUCE.fault(DataError::new(why)))?
            {
                self.carrier.replace_refused(index, letter);
            }
            self.drop_letters_behind_blocker(&work.batch, index);
        }
    }
}

fn convert(spec: &SourceSpec, context: &Context, message: &Message) -> Result<Option<Record>, Fault> {
    let mut notices = Vec::new();
    let outcome = spec.flow.run(message, &mut notices);
    for notice in notices {
        context.monitor.note_message(false, || format!("{} {notice}", setting_aside::describe(message)));
    }
    outcome
}

/// In bytes, beyond the message's own.
fn growth(message: &Message, record: &Record) -> usize {
    record.size().saturating_sub(message.data.len())
}
