//! MQ is committed only after Kafka has acknowledged every record.

use std::time::Instant;

use mqferry_mq::Connection;

use super::{Source, Trouble, Work};
use crate::kafka::Outbox;
use crate::link::Link;
use crate::spec::SourceSpec;
use crate::task::{Ration, Setback, Transfer};

pub(crate) struct AtLeastOnce<'a> {
    source: Source<'a, Outbox<'a>>,
    work: Option<Work<'a>>,
    /// A subscription that is not durable may hold messages, which disconnecting would discard.
    may_lose_backlog: bool,
}

impl Transfer for AtLeastOnce<'_> {
    fn step(&mut self) -> Result<(), Setback> {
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
        if work.session.is_in_doubt() || matches!(outcome, Err(Trouble::Stopping)) {
            self.source.carrier.clear();
        } else {
            self.work = Some(work);
        }
        match outcome {
            Ok(()) | Err(Trouble::Stopping) => Ok(()),
            Err(Trouble::Setback(setback)) => Err(setback),
        }
    }
}

impl<'a> AtLeastOnce<'a> {
    pub fn new(spec: &'a SourceSpec, link: Link<'a>, ration: Ration<'a>) -> Self {
        let producer = spec.producer.clone();
        let producer = if spec.next_message_wait.is_zero() { producer.lingering() } else { producer };
        let outbox = Outbox::new(producer, link.context);
        Self { source: Source::new(spec, link, outbox, ration), work: None, may_lose_backlog: false }
    }

    fn connect(&self) -> Result<Work<'a>, Setback> {
        let (session, queues) = self.source.link.open(|mq| self.source.open(mq, Connection::open_input))?;
        self.source.begin_work(session, queues)
    }

    fn move_batch(&mut self, work: &mut Work) -> Result<(), Trouble> {
        if work.batch.is_empty() {
            self.may_lose_backlog = self.source.spec.input.is_fleeting();
            self.source.prepare_kafka()?;
            self.source.fill(work, self.source.slice.length())?;
            self.may_lose_backlog &= !work.batch.is_empty();
        } else {
            self.source.resume(work)?;
        }
        let complete_at = Instant::now();
        let Some((batch, _receipt)) = self.source.settle(work)? else { return Ok(()) };
        work.session.call(Connection::commit)?;
        batch.topics().iter().for_each(|topic| self.source.context.used_topic(topic));
        self.source.context.monitor.moved(&batch.tally(complete_at.elapsed()));
        Ok(())
    }
}
