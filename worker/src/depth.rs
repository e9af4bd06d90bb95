//! Measures a queue's depth on a task's own connection, at moments when the task is awake anyway.

use std::time::{Duration, Instant};

use mqferry_mq::{Connection, Depth, Destination, MqError, Queue};

/// While the depth changes, or the task waits.
const BUSY_INTERVAL: Duration = Duration::from_secs(2);
const CALM_INTERVAL: Duration = Duration::from_secs(10);
/// A queue manager logs each open that it refuses for want of authority.
pub(crate) const REFUSED_INTERVAL: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(crate) struct DepthGauge {
    queue: Option<Queue>,
    /// When it last measured, and what it found.
    last: Option<(Instant, Option<Depth>)>,
    has_changed: bool,
    is_refused: bool,
}

impl DepthGauge {
    /// It remembers a refusal.
    pub fn for_another_connection(&self) -> Self {
        Self { queue: None, ..*self }
    }

    pub fn is_due(&self, is_waiting: impl FnOnce() -> bool) -> bool {
        match self.last.map(|(at, _)| at.elapsed()) {
            None => true,
            Some(age) if self.is_refused => age >= REFUSED_INTERVAL,
            Some(age) => age >= CALM_INTERVAL || (age >= BUSY_INTERVAL && (self.has_changed || is_waiting())),
        }
    }

    /// `None` if the destination has no depth of its own.
    pub fn measure(
        &mut self,
        mq: &mut Connection,
        destination: &Destination,
    ) -> Result<Option<Depth>, MqError> {
        let outcome = self.inquire(mq, destination);
        let depth = outcome.as_ref().ok().copied().flatten();
        self.is_refused = outcome.as_ref().map_or_else(MqError::is_about_the_object, Option::is_none);
        self.has_changed = self.last.replace((Instant::now(), depth)).is_none_or(|(_, last)| last != depth);
        outcome
    }

    fn inquire(&mut self, mq: &mut Connection, destination: &Destination) -> Result<Option<Depth>, MqError> {
        if self.queue.is_none() {
            self.queue = mq.open_to_measure(destination)?;
        }
        let outcome = self.queue.as_ref().map(|queue| mq.measure(queue)).transpose();
        // After some errors only a new handle will do.
        if outcome.as_ref().is_err_and(|error| !error.may_have_lost_work()) {
            self.queue.take().map(|queue| mq.close(queue)).transpose()?;
        }
        outcome
    }
}
