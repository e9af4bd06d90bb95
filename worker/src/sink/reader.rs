//! A sink's consumer, and the next batch, which another thread converts while this one is put.

use std::collections::VecDeque;
use std::time::Duration;

use crate::flow::{Built, SinkFlow};
use crate::kafka::{Consumer, Position, Record};
use crate::task::{Setback, Stop, thread};

/// Like the consumer's own prefetch, what was read ahead counts as unread, and goes with the consumer.
pub(super) struct Reader {
    /// An error is the last.
    ahead: VecDeque<Result<Fetched, Setback>>,
    pub consumer: Consumer,
}

pub(super) struct Fetched {
    pub position: Position,
    pub stored: Record,
    /// What the flow gave, if it has run and passed. A fault is left for the task to find.
    pub built: Option<Option<Built>>,
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub records: usize,
    pub bytes: usize,
}

impl Reader {
    pub fn new(consumer: Consumer) -> Self {
        Self { ahead: VecDeque::new(), consumer }
    }

    /// After an error, it must not be asked again. Only a task that holds no record may wait.
    pub fn next(&mut self, wait: Duration, is_idle: bool) -> Option<Result<Fetched, Setback>> {
        if wait.is_zero() || !self.ahead.is_empty() {
            return self.ahead.pop_front().or_else(|| fetched(self.consumer.poll(wait)));
        }
        self.consumer.note_holding(false);
        fetched(self.consumer.await_record(wait, is_idle)).inspect(|_| self.consumer.note_holding(true))
    }

    /// Makes the record that was just taken the next again.
    pub fn unread(&mut self, position: Position, stored: Record) {
        self.ahead.push_front(Ok(Fetched { position, stored, built: None }));
    }

    /// Runs `work`, and meanwhile takes what has arrived.
    pub fn reading_ahead<T>(
        &mut self,
        flow: &SinkFlow,
        most: Limits,
        stop: &Stop,
        work: impl FnOnce(&Consumer) -> T,
    ) -> T {
        let Self { ahead, consumer } = self;
        if !ahead.is_empty() {
            return work(consumer);
        }
        let read = || {
            let (mut bytes, mut is_away) = (0, false);
            while ahead.len() < most.records && bytes < most.bytes && ahead.back().is_none_or(Result::is_ok) {
                if is_away || stop.is_requested() {
                    break;
                }
                let Some(next) = fetched(consumer.poll(Duration::ZERO)) else { break };
                ahead.push_back(next.map(|Fetched { position, stored, .. }| {
                    let built = flow.run(&stored, position.offset, &mut ());
                    let built = built.map_err(|fault| is_away = fault.is_outage()).ok();
                    bytes +=
                        stored.size().max(built.iter().flatten().map(|built| built.message.data.len()).sum());
                    Fetched { position, stored, built }
                }));
            }
        };
        let span = tracing::Span::current();
        std::thread::scope(|scope| {
            // If no thread can be had, the task reads for itself.
            drop(thread("read-ahead").spawn_scoped(scope, || span.in_scope(read)));
            work(consumer)
        })
    }
}

fn fetched(polled: Result<Option<(Position, Record)>, Setback>) -> Option<Result<Fetched, Setback>> {
    Some(polled.transpose()?.map(|(position, stored)| Fetched { position, stored, built: None }))
}
