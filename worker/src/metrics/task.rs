//! How the events of a task's life change its figures.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mqferry_mq::Depth;
use parking_lot::Mutex;

use super::figures::{Figures, MOST_CAUSES, Phase, Reading, Run};
use super::histogram::{BATCH_SIZES, COMMIT_SECONDS};
use super::{Backlog, Cause, Tally};
use crate::clock;
use crate::config::{Config, Direction};
use crate::task::Peer;

/// A task that can measure its backlog does so more often than this.
const OWN_READING_INTERVAL: Duration = Duration::from_secs(15);
const OWN_READING_LIFE: Duration = Duration::from_secs(45);
/// One that is looked up after a scrape must last until the next.
const LOOKED_UP_READING_LIFE: Duration = Duration::from_secs(300);

thread_local! {
    static CURRENT: RefCell<Option<TaskMetrics>> = const { RefCell::new(None) };
}

#[derive(Clone, Default)]
pub(crate) struct TaskMetrics(Arc<Mutex<Figures>>);

impl TaskMetrics {
    /// Kafka clients that this thread makes from now on count towards this task, as they log in its span.
    pub fn claim_thread(&self) {
        CURRENT.set(Some(self.clone()));
    }

    /// Outside a task, they are shown nowhere.
    pub fn of_thread() -> Self {
        CURRENT.with_borrow(Clone::clone).unwrap_or_default()
    }

    pub(super) fn figures(&self) -> Figures {
        self.0.lock().clone()
    }

    pub fn started(&self, config: Arc<Config>) {
        let figures = &mut *self.0.lock();
        figures.restarts += u64::from(figures.phase == Phase::Ended);
        figures.enter(Phase::Running, config);
        let own_turn = Some(Instant::now() + OWN_READING_INTERVAL);
        (figures.depth.left_until, figures.lag.left_until) = (own_turn, own_turn);
    }

    pub fn paused(&self, config: Arc<Config>) {
        self.0.lock().enter(Phase::Paused, config);
    }

    pub fn ended(&self, has_failed: bool) {
        let figures = &mut *self.0.lock();
        (figures.phase, figures.run.waiting) = (Phase::Ended, None);
        figures.failures += u64::from(has_failed);
    }

    pub fn set_direction(&self, direction: Direction) {
        self.0.lock().direction = Some(direction);
    }

    pub fn moved(&self, tally: &Tally) {
        let figures = &mut *self.0.lock();
        figures.messages += tally.messages as u64;
        figures.bytes += tally.bytes as u64;
        figures.diverted.iter_mut().zip(tally.diverted).for_each(|(count, more)| *count += more);
        figures.latencies.add(&tally.latencies);
        if let Some(commit) = tally.commit {
            figures.batch_sizes.observe(&BATCH_SIZES, tally.size() as f64);
            figures.commits.observe(&COMMIT_SECONDS, commit.as_secs_f64());
        }
        if tally.size() > 0 {
            figures.last_success_ms = Some(clock::now_ms());
        }
    }

    pub fn count_error(&self, cause: impl Into<Cause>) {
        let (cause, errors) = (cause.into(), &mut self.0.lock().errors);
        let has_room = errors.len() < MOST_CAUSES || errors.contains_key(&cause);
        *errors.entry(if has_room { cause } else { cause.any_other() }).or_default() += 1;
    }

    pub fn set_waiting(&self, awaited: Option<Peer>) {
        let run = &mut self.0.lock().run;
        run.waiting = awaited;
        // A task also waits for a Kafka that answers, as when a topic is missing.
        if awaited == Some(Peer::Kafka) && run.kafka_is_silent {
            run.kafka_is_connected = run.kafka_is_connected.and(Some(false));
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.0.lock().run.waiting.is_some()
    }

    pub fn mq_connected(&self) -> OpenConnection {
        let figures = &mut *self.0.lock();
        figures.run.mq_connections += 1;
        if let Some(fewer) = figures.run.lost_mq_connections.checked_sub(1) {
            figures.run.lost_mq_connections = fewer;
            figures.mq_reconnects += 1;
        }
        OpenConnection(self.clone())
    }

    pub fn set_mq_silent(&self, is_silent: bool) {
        self.0.lock().run.mq_is_silent = is_silent;
    }

    pub fn kafka_answered(&self) {
        let figures = &mut *self.0.lock();
        figures.run.kafka_is_silent = false;
        figures.kafka_reconnects += u64::from(figures.run.kafka_is_connected.replace(true) == Some(false));
    }

    pub fn kafka_did_not_answer(&self) {
        self.0.lock().run.kafka_is_silent = true;
    }

    pub fn is_kafka_silent(&self) -> bool {
        self.0.lock().run.kafka_is_silent
    }

    pub fn set_resting(&self, is_resting: bool) {
        self.0.lock().run.is_resting = is_resting;
    }

    /// As the task has just measured it, or failed to.
    pub fn set_depth(&self, depth: Option<Depth>) {
        self.0.lock().depth = Reading::new(depth, OWN_READING_LIFE, OWN_READING_INTERVAL);
    }

    pub fn set_lag(&self, lag: u64) {
        self.0.lock().lag = Reading::new(Some(lag), OWN_READING_LIFE, OWN_READING_INTERVAL);
    }

    /// As it was looked up from outside the task, which is not to be done again for `rest`.
    pub fn offer_depth(&self, depth: Option<Depth>, rest: Duration) {
        let figures = &mut *self.0.lock();
        if figures.cannot_measure(Backlog::Depth) {
            figures.depth = Reading::new(depth, LOOKED_UP_READING_LIFE, rest);
        }
    }

    pub fn offer_lag(&self, lag: Option<u64>, rest: Duration) {
        let figures = &mut *self.0.lock();
        if figures.cannot_measure(Backlog::Lag) {
            figures.lag = Reading::new(lag, LOOKED_UP_READING_LIFE, rest);
        }
    }

    pub(super) fn config_if_due(&self, backlog: Backlog) -> Option<Arc<Config>> {
        let figures = self.0.lock();
        let left_until = match backlog {
            Backlog::Depth => figures.depth.left_until,
            Backlog::Lag => figures.lag.left_until,
        };
        let is_due = figures.cannot_measure(backlog) && left_until.is_none_or(|at| at <= Instant::now());
        is_due.then(|| figures.config.clone())
    }
}

impl Figures {
    fn enter(&mut self, phase: Phase, config: Arc<Config>) {
        // It may name another queue, or other topics.
        if self.config != config {
            (self.depth, self.lag, self.direction) = Default::default();
        }
        (self.phase, self.config, self.run) = (phase, config, Run::default());
    }

    /// Whether the task may have no client for the peer that knows, although that peer is not what it waits for.
    fn cannot_measure(&self, backlog: Backlog) -> bool {
        match backlog {
            Backlog::Lag if self.direction == Some(Direction::Source) => false,
            _ if self.phase != Phase::Running => true,
            Backlog::Depth => self.run.waiting == Some(Peer::Kafka) && self.run.mq_connections == 0,
            Backlog::Lag => self.run.waiting == Some(Peer::Mq),
        }
    }
}

/// Counts as a connection to MQ until it is dropped.
pub(crate) struct OpenConnection(TaskMetrics);

impl Drop for OpenConnection {
    fn drop(&mut self) {
        let run = &mut self.0.0.lock().run;
        run.mq_connections = run.mq_connections.saturating_sub(1);
        run.lost_mq_connections += 1;
    }
}

#[cfg(test)]
mod tests {
    use mqferry_mq::{Call, Login, MqError};

    use super::*;

    #[test]
    fn any_number_of_reasons_makes_only_so_many_series_and_none_goes_uncounted() {
        let metrics = TaskMetrics::default();
        for reason in (0..1000).chain([0]) {
            metrics.count_error(&MqError { call: Call::Get, reason, object: "Q".into(), login: Login::None });
        }
        let errors = metrics.figures().errors;
        assert_eq!((errors.len(), errors.values().sum::<u64>()), (MOST_CAUSES + 1, 1001));
        assert_eq!(errors.iter().find(|(cause, _)| cause.code == Some(0)).unwrap().1, &2);
    }

    #[test]
    fn resuming_is_no_restart_and_a_second_receiver_no_reconnect() {
        let metrics = TaskMetrics::default();
        metrics.started(Arc::default());
        let (first, second) = (metrics.mq_connected(), metrics.mq_connected());
        drop(first);
        drop((metrics.mq_connected(), second));
        metrics.ended(true);
        metrics.started(Arc::default());
        drop(metrics.mq_connected());
        metrics.ended(false);
        metrics.paused(Arc::default());
        metrics.started(Arc::default());
        let Figures { restarts, failures, mq_reconnects, .. } = metrics.figures();
        assert_eq!((restarts, failures, mq_reconnects), (1, 1, 1));
    }

    #[test]
    fn an_old_reading_is_left_out() {
        let reading = |life| Reading::new(Some(7), life, Duration::ZERO).current();
        assert_eq!([reading(Duration::ZERO), reading(OWN_READING_LIFE)], [None, Some(7)]);
    }
}
