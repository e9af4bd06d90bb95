//! MQ is committed only after Kafka has acknowledged every record.

use std::time::Instant;

use mqferry_mq::Connection;

use super::turns::Turns;
use super::{Source, Trouble, Work};
use crate::kafka::Outbox;
use crate::link::Link;
use crate::spec::{Ahead, SourceSpec};
use crate::task::{Pace, Peer, Ration, Setback, Transfer};

/// The share of a batch's time that a second connection must be able to hide. Across a network, the gets take nearly all.
const LEAST_GAIN: f64 = 0.05;

pub(crate) struct AtLeastOnce<'a> {
    source: Source<'a, Outbox<'a>>,
    work: Option<Work<'a>>,
    ahead: Ahead,
    turns: Turns<'a>,
    /// The last step has left a batch that it got ahead.
    is_ahead: bool,
    /// A subscription that is not durable may hold messages, which disconnecting would discard.
    may_lose_backlog: bool,
}

impl Transfer for AtLeastOnce<'_> {
    fn step(&mut self) -> Result<(), Setback> {
        self.is_ahead = false;
        self.work.take_if(|work| {
            work.batch.is_empty() && !self.may_lose_backlog && self.source.link.is_outdated(&work.session)
        });
        // A smaller rerun would forget what Kafka has of the rest.
        if self.source.rerun.is_none() && self.work.as_ref().is_none_or(|work| work.batch.is_empty()) {
            self.source.ration.renew(0);
        }
        let mut work = self.work.take().map_or_else(|| self.connect(), Ok)?;
        let outcome = self.move_batch(&mut work);
        work.session.sample_depth();
        let standing = if work.batch.is_empty() { self.turns.end_run() } else { work.session.standing() };
        if standing.is_err() || work.session.is_in_doubt() || matches!(outcome, Err(Trouble::Stopping)) {
            self.source.carrier.clear();
            self.turns = Turns::default();
        } else {
            self.is_ahead = outcome.is_ok() && !work.batch.is_empty();
            self.work = Some(work);
        }
        match outcome {
            // The pause lets MQ back out a batch that was got ahead, which later messages would else overtake.
            Ok(()) => standing.map_err(|loss| Setback::wait(Peer::Mq, Pace::Outage, loss)),
            Err(Trouble::Stopping) => Ok(()),
            Err(Trouble::Setback(setback)) => Err(setback),
        }
    }

    /// A backout would lose nothing, but would count against each of those messages.
    fn finish(&mut self) {
        if self.is_ahead
            && let Err(setback) = self.step()
        {
            let line = || format!("The task's last batch is left to its next run: {}", setback.into_cause());
            self.source.context.monitor.note_message(false, line);
        }
    }
}

impl<'a> AtLeastOnce<'a> {
    /// `is_alone` says that it reads a queue, and that no other task or receiver of its connector does.
    pub fn new(spec: &'a SourceSpec, link: Link<'a>, ration: Ration<'a>, is_alone: bool) -> Self {
        let producer = spec.producer.clone();
        let producer = if spec.next_message_wait.is_zero() { producer.lingering() } else { producer };
        let outbox = Outbox::new(producer, link.context);
        Self {
            source: Source::new(spec, link, outbox, ration),
            work: None,
            ahead: if is_alone { spec.ahead } else { Ahead::Never },
            turns: Turns::default(),
            is_ahead: false,
            may_lose_backlog: false,
        }
    }

    fn connect(&mut self) -> Result<Work<'a>, Setback> {
        self.turns = Turns::default();
        let began_at = Instant::now();
        let (session, queues) = self.source.link.open(|mq| self.source.open(mq, Connection::open_input))?;
        if self.ahead != Ahead::Never {
            self.turns = Turns::after_connecting(began_at);
        }
        self.source.begin_work(session, queues)
    }

    fn move_batch(&mut self, work: &mut Work<'a>) -> Result<(), Trouble> {
        let began_at = Instant::now();
        if work.batch.is_empty() {
            self.may_lose_backlog = self.source.spec.input.is_fleeting();
            self.source.prepare_kafka()?;
            self.turns.begin_run(&mut self.source, work)?;
        }
        if work.batch.is_empty() {
            self.source.fill(work, self.source.slice.length())?;
            self.may_lose_backlog &= !work.batch.is_empty();
        } else {
            self.turns.send(&mut self.source, work)?;
        }
        let complete_at = Instant::now();
        let Some((batch, _receipt)) = self.source.settle(work)? else {
            self.turns.note_no_commit();
            return Ok(());
        };
        work.session.call(Connection::commit)?;
        batch.topics().iter().for_each(|topic| self.source.context.used_topic(topic));
        let waited = batch.early_wait + complete_at.elapsed();
        self.source.context.monitor.moved(&batch.tally(waited));
        let would_gain = self.ahead == Ahead::Always || waited >= began_at.elapsed().mul_f64(LEAST_GAIN);
        let is_full = batch.entries.len() == self.source.batch_size;
        self.turns.pass(work, (is_full && would_gain).then_some(batch.entries.len()));
        Ok(())
    }
}
