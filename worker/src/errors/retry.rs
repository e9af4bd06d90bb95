//! `errors.retry.*`: tries a record again for as long as its fault may pass.

use std::time::{Duration, Instant};

use crate::flow::Fault;
use crate::task::{Backoff, Stop};

/// As in Kafka Connect.
const FIRST_PAUSE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Retry {
    /// `None` is without end.
    pub timeout: Option<Duration>,
    pub longest_pause: Duration,
}

#[derive(Debug)]
pub(crate) enum Attempt<T> {
    Passed(T),
    Failed(Fault),
    /// The task was asked to stop, so nothing is known about the record.
    Interrupted,
}

impl Retry {
    pub fn attempt<T>(self, stop: &Stop, mut work: impl FnMut() -> Result<T, Fault>) -> Attempt<T> {
        let (mut backoff, mut first_failure) = (Backoff::new(FIRST_PAUSE, self.longest_pause), None);
        loop {
            let fault = match work() {
                Ok(done) => return Attempt::Passed(done),
                Err(fault) => fault,
            };
            let spent = first_failure.get_or_insert_with(Instant::now).elapsed();
            let left = self.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(spent));
            if left.is_zero() || !fault.error.is_retriable() {
                return Attempt::Failed(fault);
            }
            stop.sleep(backoff.next().min(left));
            if stop.is_requested() {
                return Attempt::Interrupted;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use mqferry_record::DataError;

    use super::*;
    use crate::flow::Place;

    /// The outcome and the number of tries, for work that passes at its fifth.
    fn run(timeout_ms: Option<u64>, pause_ms: u64, error: &DataError, stop: &Stop) -> (Attempt<()>, u32) {
        let timeout = timeout_ms.map(Duration::from_millis);
        let mut tries = 0;
        let outcome = Retry { timeout, longest_pause: Duration::from_millis(pause_ms) }.attempt(stop, || {
            tries += 1;
            if tries < 5 { Err(Place::PRODUCE.fault(error.clone())) } else { Ok(()) }
        });
        (outcome, tries)
    }

    #[test]
    fn only_a_retriable_fault_is_tried_again_and_only_within_the_timeout() {
        let (passing, lasting, stop) = (DataError::retriable("away"), DataError::new("bad"), Stop::default());
        assert!(matches!(run(None, 1, &passing, &stop), (Attempt::Passed(()), 5)));
        assert!(matches!(run(Some(600_000), 1, &passing, &stop), (Attempt::Passed(()), 5)));
        assert!(matches!(run(Some(0), 1, &passing, &stop), (Attempt::Failed(_), 1)));
        assert!(matches!(run(Some(1), 60_000, &passing, &stop), (Attempt::Failed(_), 1 | 2)));
        assert!(matches!(run(None, 1, &lasting, &stop), (Attempt::Failed(_), 1)));
    }

    #[test]
    fn a_stop_is_not_taken_for_a_failure() {
        let stop = Stop::default();
        stop.request();
        assert!(matches!(run(None, 60_000, &DataError::retriable("away"), &stop), (Attempt::Interrupted, 1)));
    }
}
