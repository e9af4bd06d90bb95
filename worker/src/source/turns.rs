//! With a long backlog, two connections take turns: one gets a batch while Kafka takes the other's.
//!
//! A batch that was got ahead is sent only after the one before it is committed. If that one is not, both are backed out.
//! So the order is kept, and a crash still repeats at most one batch.

use std::time::{Duration, Instant};

use mqferry_mq::{Connection, MqError};

use super::batch::Batch;
use super::helper::Helper;
use super::{Source, Trouble, Work};
use crate::kafka::Outbox;
use crate::task::Setback;

/// In messages of full batches in a row. A shorter backlog is not worth a connection.
const LONG_BACKLOG: usize = 1000;
/// The task waits while it connects, as it may have to for an address that does not answer.
const LONGEST_CONNECT: Duration = Duration::from_secs(3);
/// A run must end at times, because a task takes a new memory share or new certificates only while it holds no batch.
const TURNS_IN_A_RUN: usize = 40;
/// So that bursts do not each open a connection.
const KEPT_UNUSED: Duration = Duration::from_secs(5);

type Direct<'a> = Source<'a, Outbox<'a>>;

/// It belongs to the task's connection, and must go with that. The default never opens another.
#[derive(Default)]
pub(super) struct Turns<'a> {
    may_connect: bool,
    /// The connection whose turn is next.
    other: Option<Work<'a>>,
    /// What ended that connection.
    loss: Option<MqError>,
    backlog: usize,
    turns_left: usize,
    used_at: Option<Instant>,
}

impl<'a> Turns<'a> {
    pub fn after_connecting(began_at: Instant) -> Self {
        Self { may_connect: began_at.elapsed() < LONGEST_CONNECT, ..Self::default() }
    }

    /// For a task that holds no message. If it has a long backlog, this gets a batch and leaves it untouched.
    pub fn begin_run(&mut self, source: &mut Direct<'a>, work: &mut Work<'a>) -> Result<(), MqError> {
        if self.backlog < LONG_BACKLOG || !source.may_convert_late() {
            self.other.take_if(|_| self.used_at.is_none_or(|at| at.elapsed() > KEPT_UNUSED));
            return Ok(());
        }
        if self.other.is_none() && self.may_connect {
            let (began_at, monitor) = (Instant::now(), &source.context.monitor);
            self.other = open_other(source, work).map_err(|why| monitor.note_no_second_connection(&why)).ok();
            self.may_connect = self.other.is_some() && began_at.elapsed() < LONGEST_CONNECT;
        }
        if self.other.is_none() {
            return Ok(());
        }
        (self.turns_left, self.used_at) = (TURNS_IN_A_RUN, Some(Instant::now()));
        source.intake(Duration::ZERO).take_all(work)
    }

    /// Sends the batch that `work` holds, and meanwhile gets the next if it may.
    pub fn send(&mut self, source: &mut Direct<'a>, work: &mut Work) -> Result<(), Trouble> {
        let goes_on = work.batch.is_untouched()
            && work.batch.entries.len() == source.batch_size
            && source.may_convert_late()
            && !source.context.stop.is_requested()
            && self.turns_left > 0;
        let Some(other) = self.other.as_mut().filter(|other| goes_on && other.batch.is_empty()) else {
            return source.resume(work);
        };
        source.prepare_kafka()?;
        (self.turns_left, self.used_at) = (self.turns_left - 1, Some(Instant::now()));
        if work.input.joins_segments() {
            other.input.join_segments();
        }
        let (Batch { entries, early_wait, .. }, mut intake) =
            (&mut work.batch, source.intake(Duration::ZERO));
        let help = |mut helper: Helper<Outbox>| {
            helper.send(entries.iter().map(|entry| &entry.message));
            let sent_at = Instant::now();
            helper.carrier.hurry();
            *early_wait = sent_at.elapsed();
        };
        // An error that leaves the unit of work alone only ends the batch. If it lasts, a later get meets it.
        let (converted, gets) = source.with_helper(0, help, || intake.take_all(other));
        if other.session.is_in_doubt() {
            (self.other, self.loss) = (None, gets.err());
        }
        source.take_over(work, converted)
    }

    /// For when `work` has committed a batch, whose messages may count towards a backlog. It then holds the next, if one was got.
    pub fn pass(&mut self, work: &mut Work<'a>, counted: Option<usize>) {
        self.backlog = counted.map_or(0, |messages| self.backlog.saturating_add(messages));
        if let Some(other) = self.other.as_mut().filter(|other| !other.batch.is_empty()) {
            std::mem::swap(work, other);
        }
    }

    pub fn note_no_commit(&mut self) {
        self.backlog = 0;
    }

    /// For whenever the task holds no batch. One that is still ahead was behind a batch that was backed out.
    /// An error means that MQ may not have let go of it yet.
    pub fn end_run(&mut self) -> Result<(), MqError> {
        if let Some(other) = self.other.as_mut().filter(|other| !other.batch.is_empty()) {
            other.batch = Batch::default();
            other.session.call(Connection::back_out)?;
        }
        self.loss.take().map_or(Ok(()), Err)
    }
}

fn open_other<'a>(source: &Direct<'a>, first: &Work<'a>) -> Result<Work<'a>, String> {
    let open = |mq: &mut Connection| source.open(mq, Connection::open_input);
    let (session, queues) = source.link.open_beside(&first.session, open)?;
    if !queues.0.is_same_as(&first.input) {
        return Err("it leads to another queue manager or queue".into());
    }
    source.begin_work(session, queues).map_err(Setback::into_cause)
}
