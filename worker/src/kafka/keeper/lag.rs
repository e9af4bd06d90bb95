//! Measures a running consumer's lag. The keeper is free to, also while the task is stuck.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rdkafka::Offset;
use rdkafka::consumer::Consumer;

use super::{Duties, Keeper};
use crate::kafka::lag::Lag;
use crate::kafka::marks::{self, Marks};

/// While there is any. Without, it is measured when the keeper wakes for something else.
const INTERVAL: Duration = Duration::from_secs(2);
/// Short, because the last commit of a task that stops may wait behind the question.
const TIMEOUT: Duration = Duration::from_millis(750);

#[derive(Default)]
pub(super) struct LagGauge {
    measured_at: Option<Instant>,
    is_behind: bool,
    fetched_ends: Option<Marks>,
}

impl LagGauge {
    /// The last figure is from before the consumer could know of new records.
    pub fn doubt(&mut self) {
        self.is_behind = true;
    }

    pub fn due_or(&self, later: Instant) -> Instant {
        self.measured_at.filter(|_| self.is_behind).map_or(later, |at| later.min(at + INTERVAL))
    }
}

impl Keeper {
    pub fn note_holding(&self, is_holding: bool) {
        self.0.is_holding.store(is_holding, Ordering::Relaxed);
    }
}

impl Duties {
    /// `has_all` says that no partition is still to be found.
    pub(super) fn measure_lag(&mut self, has_all: bool) {
        if self.lag.measured_at.is_some_and(|at| at.elapsed() < INTERVAL) {
            return;
        }
        let metrics = self.native.context().metrics().clone();
        let can_know = !metrics.is_kafka_silent() && (has_all || !self.owned.is_empty());
        let lag = if can_know { self.current_lag() } else { None };
        (self.lag.measured_at, self.lag.is_behind) = (Some(Instant::now()), can_know && lag != Some(0));
        lag.into_iter().for_each(|lag| metrics.set_lag(lag));
    }

    fn current_lag(&mut self) -> Option<u64> {
        let mut nexts = self.named(&self.owned);
        let fetched: Marks =
            nexts.keys().filter_map(|at| Some((at.clone(), marks::fetched_end(&self.native, at)?))).collect();
        let is_unchanged = self.lag.fetched_ends.replace(fetched.clone()).as_ref() == Some(&fetched);
        let lag_to = |nexts: &Marks, ends: &Marks| Lag::between(nexts, ends).map(|lag| lag.total());
        if lag_to(&nexts, &fetched) != Some(0) {
            self.pass_markers(&mut nexts);
        }
        let lag = lag_to(&nexts, &fetched);
        // A consumer stops fetching while its records are not taken, and then knows of no new ones.
        if lag == Some(0) || !is_unchanged {
            return lag;
        }
        let ends = marks::look_up(&self.native, nexts.keys(), Offset::End, TIMEOUT);
        ends.ok().and_then(|ends| lag_to(&nexts, &ends)).or(lag)
    }

    /// Transactions' markers and aborted records have offsets, and are never delivered.
    fn pass_markers(&self, nexts: &mut Marks) {
        let read_to = self.assignment.positions().unwrap_or_default();
        if !self.shared.is_holding.load(Ordering::Relaxed) {
            for (at, position) in read_to {
                nexts.entry(at).and_modify(|next| *next = position.max(*next));
            }
        }
    }
}
