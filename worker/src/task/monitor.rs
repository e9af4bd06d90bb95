//! Turns each event in a task's life into its status, its metrics and a bounded amount of log.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use mqferry_mq::MqError;
use parking_lot::Mutex;
use tracing::{Span, debug, error, info, warn};

use super::{Peer, Report, Reporter};
use crate::metrics::{Tally, TaskMetrics};
use crate::providers::Secrets;

/// An outage that lasts is logged again this often.
const REMINDER_INTERVAL: Duration = Duration::from_secs(300);

pub(crate) struct Monitor {
    report: Reporter,
    metrics: TaskMetrics,
    span: Span,
    /// MQ calls begun and ended, by all of the task's connections.
    mq_calls: [AtomicU64; 2],
    secrets: OnceLock<Arc<Secrets>>,
    /// Those of the last two readings since. The older may belong to a connection that is still open.
    later_secrets: Mutex<[Arc<Secrets>; 2]>,
    state: Mutex<State>,
}

struct State {
    waiting: Option<(Peer, String)>,
    /// By the number of the connection that each is about.
    warnings: BTreeMap<usize, String>,
    logged_at: Instant,
    /// Whether the log knows of the current wait.
    logged: bool,
    budget: LogBudget,
    bad_message_budget: LogBudget,
    has_noted_unknown_depth: bool,
    ended: bool,
}

impl Monitor {
    pub fn new(report: Reporter, metrics: TaskMetrics, span: Span) -> Self {
        report(Report::Running);
        let now = Instant::now();
        let state = State {
            waiting: None,
            warnings: BTreeMap::new(),
            logged_at: now,
            logged: false,
            budget: LogBudget::new(now),
            bad_message_budget: LogBudget::new(now),
            has_noted_unknown_depth: false,
            ended: false,
        };
        Self {
            report,
            metrics,
            span,
            mq_calls: Default::default(),
            secrets: OnceLock::new(),
            later_secrets: Mutex::default(),
            state: Mutex::new(state),
        }
    }

    /// The name under which a topic may be shown and stored.
    pub fn public_topic(&self, topic: &str) -> String {
        self.secrets.get().map_or_else(|| topic.into(), |secrets| secrets.hide_in_topic(topic))
    }

    pub fn metrics(&self) -> &TaskMetrics {
        &self.metrics
    }

    /// For a thread that is the task's until it ends. Its log lines and its Kafka clients are the task's.
    pub fn on_own_thread<T>(&self, work: impl FnOnce() -> T) -> T {
        self.metrics.claim_thread();
        self.span.in_scope(work)
    }

    /// From now on, these stay out of the status and the log.
    pub fn keep_secret(&self, secrets: Secrets) {
        self.secrets.get_or_init(|| secrets.put_in_use());
    }

    /// For references that were resolved again, to reconnect.
    pub fn keep_also_secret(&self, secrets: Secrets) {
        let mut later = self.later_secrets.lock();
        if *later[0] != secrets {
            *later = [secrets.put_in_use(), later[0].clone()];
        }
    }

    pub fn hide(&self, text: &str) -> String {
        let later = self.later_secrets.lock().clone();
        Secrets::hide_any(text, self.secrets.get().into_iter().chain(&later))
    }

    pub fn connected(&self, place: &str) {
        if self.state.lock().budget.spend(Instant::now()) {
            info!("Connection to MQ established: {}", self.hide(place));
        }
    }

    pub fn note_no_second_connection(&self, cause: &str) {
        if self.state.lock().budget.spend(Instant::now()) {
            info!("The backlog is moved without a second MQ connection: {}", self.hide(cause));
        }
    }

    pub fn note_unknown_depth(&self, cause: &MqError) {
        if !std::mem::replace(&mut self.state.lock().has_noted_unknown_depth, true) {
            info!("The queue's depth is not in the metrics: {}", self.hide(&cause.to_string()));
        }
    }

    pub fn moved(&self, tally: &Tally) {
        debug!("Moved {} messages, {} bytes", tally.messages, tally.bytes);
        self.metrics.moved(tally);
    }

    pub fn note_message(&self, is_asked_for: bool, line: impl FnOnce() -> String) {
        if is_asked_for {
            error!("{}", self.hide(&line()));
        } else if self.state.lock().bad_message_budget.spend(Instant::now()) {
            warn!("{}", self.hide(&line()));
        }
    }

    pub fn waiting(&self, peer: Peer, cause: &str) {
        self.wait_locked(&mut self.state.lock(), peer, cause);
    }

    fn wait_locked(&self, state: &mut State, peer: Peer, cause: &str) {
        let is_new = state.waiting.as_ref().is_none_or(|(old_peer, old)| *old_peer != peer || old != cause);
        let now = Instant::now();
        if state.ended {
            return;
        }
        self.metrics.set_waiting(Some(peer));
        if !is_new && now - state.logged_at < REMINDER_INTERVAL {
            return;
        }
        let text = format!("Waiting for {peer}: {}", self.hide(cause));
        if state.budget.spend(now) {
            warn!(parent: &self.span, "{text}");
            (state.logged_at, state.logged) = (now, true);
        }
        if is_new {
            state.waiting = Some((peer, cause.into()));
            self.show(state);
        }
    }

    pub fn flowing(&self) {
        let mut state = self.state.lock();
        if let Some((peer, _)) = state.waiting.take() {
            if std::mem::take(&mut state.logged) {
                info!("No longer waiting for {peer}");
            }
            self.metrics.set_waiting(None);
            self.show(&state);
        }
    }

    /// Keeps a warning in the status, also while messages flow, until that connection has none.
    pub fn warn(&self, connection: usize, warning: Option<String>) {
        let mut state = self.state.lock();
        if state.ended || state.warnings.get(&connection) == warning.as_ref() {
            return;
        }
        state.warnings.remove(&connection);
        if let Some(warning) = warning {
            if state.budget.spend(Instant::now()) {
                warn!(parent: &self.span, "{}", self.hide(&warning));
            }
            state.warnings.insert(connection, warning);
        }
        self.show(&state);
    }

    fn show(&self, state: &State) {
        let waiting =
            state.waiting.iter().map(|(peer, cause)| format!("Waiting for {peer}: {}", self.hide(cause)));
        let warnings = state.warnings.values().map(|warning| format!("Warning: {}", self.hide(warning)));
        let trace = Vec::from_iter(waiting.chain(warnings)).join("\n");
        (self.report)(if trace.is_empty() { Report::Running } else { Report::Waiting(trace) });
    }

    pub fn ended(&self, failure: Option<String>) {
        self.state.lock().ended = true;
        self.metrics.ended(failure.is_some());
        if let Some(cause) = failure.map(|cause| self.hide(&cause)) {
            error!(parent: &self.span, "Task failed: {cause}");
            (self.report)(Report::Failed(cause));
        }
    }

    /// Runs a call that blocks for as long as MQ is silent, where the watchdog can see it.
    pub fn calling_mq<T>(&self, call: impl FnOnce() -> T) -> T {
        let [begun, ended] = &self.mq_calls;
        begun.fetch_add(1, Ordering::Relaxed);
        let result = call();
        ended.fetch_add(1, Ordering::Relaxed);
        result
    }

    /// A number that stays the same for as long as MQ is called and no call ends.
    pub(super) fn current_mq_call(&self) -> Option<u64> {
        let [begun, ended] = self.mq_calls.each_ref().map(|count| count.load(Ordering::Relaxed));
        (begun > ended).then_some(ended)
    }

    pub(super) fn mq_is_silent(&self) {
        let mut state = self.state.lock();
        // A known cause says more than this one.
        if state.waiting.as_ref().is_none_or(|(peer, _)| *peer != Peer::Mq) {
            self.wait_locked(&mut state, Peer::Mq, "the queue manager is not answering");
        }
    }
}

/// Keeps a flapping connection from filling the log: a burst of lines, then one a minute.
struct LogBudget {
    /// When the lines spent so far will have been earned back.
    repaid_at: Instant,
}

impl LogBudget {
    const BURST: u32 = 8;
    const LINE: Duration = Duration::from_secs(60);

    fn new(now: Instant) -> Self {
        Self { repaid_at: now }
    }

    fn spend(&mut self, now: Instant) -> bool {
        let repaid_at = self.repaid_at.max(now) + Self::LINE;
        let affordable = repaid_at <= now + Self::LINE * Self::BURST;
        if affordable {
            self.repaid_at = repaid_at;
        }
        affordable
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flapping_logs_a_burst_and_then_a_line_a_minute() {
        let start = Instant::now();
        let mut budget = LogBudget::new(start);
        let lines =
            (0..36_000).filter(|tenth| budget.spend(start + Duration::from_millis(100 * tenth))).count();
        assert_eq!(lines, 8 + 59);
    }
}
